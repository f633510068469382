"""Reads a legged robot's left and right, and its front, from where its joints are."""

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.robots.geometry import (
    ROOT,
    SKY,
    driven_joints,
    extents,
    is_planar,
    lineage,
    posed,
    root_rotation,
)

Mirror = dict[int, tuple[int, float]]
"""For an actuator that has a mirror image: which actuator that is, and the sign that mirrors its motion."""

_TOLERANCE = 0.04  # body lengths


def mirror_images(model: mujoco.MjModel, normal: Floats) -> Mirror:
    """Pairs the actuators across the plane with this normal, which is given in the root's frame.

    One that lies in the plane is its own image. The pose as drawn is used, as a keyframe may be mid-stride.
    """
    data, joints = posed(model, model.qpos0), driven_joints(model)
    normal = data.xmat[ROOT].reshape(3, 3) @ normal
    reflection = np.eye(3) - 2 * np.outer(normal, normal)
    anchors, axes = data.xanchor[joints] - data.xanchor[joints].mean(axis=0), data.xaxis[joints]
    # A reflection reverses the sense of a rotation.
    handedness = np.where(model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_HINGE, -1, 1)
    alignment = handedness[:, None] * (axes @ reflection @ axes.T)
    offsets = (anchors @ reflection)[:, None] - anchors
    distance = np.linalg.norm(offsets, axis=2) / extents(model, model.qpos0).max()
    depth = np.array([len(lineage(model, joint)) for joint in joints])
    alike = (depth[:, None] == depth) & (handedness[:, None] == handedness)
    matches = np.argwhere(alike & (distance < _TOLERANCE) & (abs(alignment) > 0.9)).tolist()
    mirror: Mirror = {}
    # A planar robot's two legs may coincide, so a joint is its own image only as a last resort.
    for one, other in sorted(matches, key=lambda pair: (pair[0] == pair[1], distance[*pair])):
        if one not in mirror and other not in mirror:
            sign = float(np.sign(alignment[one, other]))
            mirror[one], mirror[other] = (other, sign), (one, sign)
    return mirror


def find_forward(model: mujoco.MjModel, rest: Floats, head: str | None) -> Floats:
    """The level direction, in the root's frame, along which the resting robot is most symmetric."""
    data, rotation = posed(model, rest), root_rotation(model, rest)
    if is_planar(model):
        return rotation[0]
    joints = driven_joints(model)
    hips = data.xanchor[[joint for joint in joints if not np.isin(lineage(model, joint)[:-1], joints).any()]]
    to_head = data.xipos[model.body(head).id] - data.xipos[ROOT] if head else np.zeros(3)

    def promise(ahead: Floats) -> tuple[int, float, float]:
        """Where it is as symmetric fore and aft as left and right, the head or the longer side decides."""
        paired = len(mirror_images(model, rotation.T @ np.cross(SKY, ahead)))
        return paired, round(abs(float(to_head @ ahead)), 2), round(np.ptp(hips @ ahead), 2)

    level = [np.array([x, y, 0]) / np.hypot(x, y) for x, y, z in rotation.T if abs(z) < 0.75]
    ahead = max(level, key=promise)
    return rotation.T @ (-ahead if to_head @ ahead < -0.01 else ahead)
