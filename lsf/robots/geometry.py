"""Measures and places the body of a compiled, robot-only model."""

import mujoco
import numpy as np

from lsf.arrays import Floats, Ints

FLOOR_BIT, WALL_BIT = 1, 2
"""The contype of the floor and of walls. Higher bits are the robot's own."""
ROOT = 1
"""The root body's id: it follows the world."""
SKY = np.array([0.0, 0.0, 1.0])

_HUMANOID_LENGTH = 0.328
_Geom = mujoco.mjtGeom


def is_planar(model: mujoco.MjModel) -> bool:
    return bool(model.jnt_type[0] != mujoco.mjtJoint.mjJNT_FREE)


def driven_joints(model: mujoco.MjModel) -> Ints:
    """The joint of each actuator."""
    return model.actuator_trnid[:, 0].astype(np.int64)


def solid_geoms(model: mujoco.MjModel, bits: int = FLOOR_BIT) -> Ints:
    """The geoms that meet the floor, or whatever else `bits` stands for."""
    return np.flatnonzero(model.geom_conaffinity & bits)


def lineage(model: mujoco.MjModel, joint: int) -> list[int]:
    """The joints from the root's first out to this one."""
    joints, dof = [], model.jnt_dofadr[joint]
    while dof >= 0:
        joints.append(int(model.dof_jntid[dof]))
        dof = model.dof_parentid[dof]
    return list(dict.fromkeys(reversed(joints)))


def travel(model: mujoco.MjModel, joints: Ints, length: float) -> Floats:
    """What counts as one radian of each joint: for a slide, a quarter of the body length."""
    return np.where(model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_SLIDE, length / 4, 1.0)


def time_scale_of(length: float) -> float:
    """Under gravity, the motions of similar bodies slow down as the root of their size."""
    return round((length / _HUMANOID_LENGTH) ** 0.5, 3)


def trunk(model: mujoco.MjModel) -> int:
    """The root; or if it is a bare frame, the first body fixed to it that meets the floor."""
    bodies = model.geom_bodyid[solid_geoms(model)]
    return int(min(bodies[model.body_weldid[bodies] == ROOT], default=ROOT))


def posed(model: mujoco.MjModel, qpos: Floats) -> mujoco.MjData:
    data = mujoco.MjData(model)
    data.qpos = qpos
    mujoco.mj_kinematics(model, data)
    return data


def root_rotation(model: mujoco.MjModel, qpos: Floats) -> Floats:
    return posed(model, qpos).xmat[ROOT].reshape(3, 3).copy()


def reach(model: mujoco.MjModel, data: mujoco.MjData, directions: Floats, bits: int = FLOOR_BIT) -> Floats:
    """How far each solid geom extends along each direction (n, 3): shape (geoms, n)."""
    rows = []
    for geom in solid_geoms(model, bits):
        local = directions @ data.geom_xmat[geom].reshape(3, 3)
        size, kind = model.geom_size[geom], int(model.geom_type[geom])
        if kind == _Geom.mjGEOM_SPHERE:
            extent = size[0] * np.linalg.norm(local, axis=1)
        elif kind == _Geom.mjGEOM_CAPSULE:
            extent = size[0] * np.linalg.norm(local, axis=1) + size[1] * abs(local[:, 2])
        elif kind == _Geom.mjGEOM_CYLINDER:
            extent = size[0] * np.hypot(local[:, 0], local[:, 1]) + size[1] * abs(local[:, 2])
        elif kind == _Geom.mjGEOM_ELLIPSOID:
            extent = np.linalg.norm(local * size, axis=1)
        elif kind == _Geom.mjGEOM_MESH:
            mesh = model.geom_dataid[geom]
            vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
            extent = (vertices @ local.T).max(axis=0)
        else:
            extent = abs(local) @ size
        rows.append(directions @ data.geom_xpos[geom] + extent)
    return np.array(rows)


def extents(model: mujoco.MjModel, qpos: Floats) -> Floats:
    """The robot's size along the world's x, y and z."""
    farthest = reach(model, posed(model, qpos), np.vstack([np.eye(3), -np.eye(3)])).max(axis=0)
    return farthest[:3] + farthest[3:]


def diameter(model: mujoco.MjModel, qpos: Floats) -> float:
    """The width of the smallest upright cylinder around the world's z axis that holds the robot."""
    angles = np.radians(np.arange(360))
    directions = np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])
    return 2 * float(reach(model, posed(model, qpos), directions, FLOOR_BIT | WALL_BIT).max())


def grounded(model: mujoco.MjModel, qpos: Floats, forward: Floats | None = None) -> Floats:
    """The same pose on the floor at the origin, turned so that the root's axis `forward` heads along +x."""
    qpos = qpos.copy()
    if forward is not None and not is_planar(model):
        x, y, _ = root_rotation(model, qpos) @ forward
        if np.hypot(x, y) > 0.1:  # the standing humanoid's points up
            half = -np.arctan2(y, x) / 2
            mujoco.mju_mulQuat(qpos[3:7], np.array([np.cos(half), 0, 0, np.sin(half)]), qpos[3:7].copy())
    data = posed(model, qpos)
    depth = reach(model, data, -SKY[None]).max()
    # A settled pose sinks in a little, and lifting it out would start every episode with a drop.
    is_resting = 0 <= depth < 0.002 * extents(model, qpos).max()
    shift = np.array([*-data.xpos[ROOT, :2], 0 if is_resting else depth])
    if is_planar(model):
        slides = np.flatnonzero(model.jnt_type[:3] == mujoco.mjtJoint.mjJNT_SLIDE)
        qpos[slides] += np.linalg.lstsq(data.xaxis[slides].T, shift)[0]
    else:
        qpos[:3] += shift
    return qpos
