"""Reads a legged robot's left and right, and its front, from where its joints are."""

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.robots.geometry import (
    ROOT,
    SKY,
    driven_joints,
    is_planar,
    length_of,
    lineage,
    posed,
    root_rotation,
)

Images = dict[int, tuple[int, float]]
"""For an actuator that has a mirror image: which actuator that is, and the sign that mirrors its motion."""

_TOLERANCE = 0.04  # body lengths


def mirror_images(model: mujoco.MjModel, qpos: Floats, normal: Floats) -> Images:
    """Pairs the actuators, in a pose, across the plane whose normal is given in the root's frame.

    One that lies in the plane is its own image.
    """
    data, joints = posed(model, qpos), driven_joints(model)
    normal = data.xmat[ROOT].reshape(3, 3) @ normal
    reflection = np.eye(3) - 2 * np.outer(normal, normal)
    anchors, axes = data.xanchor[joints] - data.xanchor[joints].mean(axis=0), data.xaxis[joints]
    # A reflection reverses the sense of a rotation.
    handedness = np.where(model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_HINGE, -1, 1)
    alignment = handedness[:, None] * (axes @ reflection @ axes.T)
    offsets = (anchors @ reflection)[:, None] - anchors
    # Where along its axis a hinge is anchored hardly matters.
    offsets -= 0.7 * axes * (offsets * axes).sum(axis=2, keepdims=True) * (handedness < 0)[:, None]
    distance = np.linalg.norm(offsets, axis=2) / length_of(model, qpos)
    depth = np.array([len(lineage(model, joint)) for joint in joints])
    alike = (depth[:, None] == depth) & (handedness[:, None] == handedness)
    matches = np.argwhere(alike & (distance < _TOLERANCE) & (abs(alignment) > 0.9)).tolist()
    mirror: Images = {}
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
    hips = np.flatnonzero([not np.isin(lineage(model, joint)[:-1], joints).any() for joint in joints])
    size = length_of(model, rest)
    to_head = (data.xipos[model.body(head).id] - data.xipos[ROOT]) / size if head else np.zeros(3)

    def promise(ahead: Floats) -> tuple[float, ...]:
        """Where it is as symmetric fore and aft as left and right, the head or the longer side decides."""
        # The pose as drawn counts most, as a keyframe may be mid-stride.
        drawn, resting = (
            mirror_images(model, q, rotation.T @ np.cross(SKY, ahead)) for q in (model.qpos0, rest)
        )
        abreast = sum(drawn[hip][0] != hip for hip in drawn.keys() & hips)
        span = np.ptp(data.xanchor[joints[hips]] @ ahead) / size
        return len(drawn), abreast, len(resting), round(abs(float(to_head @ ahead)), 1), round(span, 1)

    level = [np.array([x, y, 0]) / np.hypot(x, y) for x, y, z in rotation.T if abs(z) < 0.75]
    ahead = max(level, key=promise)
    return rotation.T @ (-ahead if to_head @ ahead < -0.05 else ahead)
