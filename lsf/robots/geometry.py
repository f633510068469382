"""Measures and places the body of a compiled, robot-only model."""

import math

import mujoco
import numpy as np

from lsf.arrays import Floats, Ints

FLOOR_BIT, WALL_BIT = 1, 2
"""The contype of the floor and of walls. Higher bits are the robot's own."""
ROOT = 1
"""The root body's id: it follows the world."""
SKY = np.array([0.0, 0.0, 1.0])
EARTH_GRAVITY = 9.81
NEAR_FLOOR = 0.1
"""A limb that ends within this many body lengths of the floor is a leg."""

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


def carried_geoms(model: mujoco.MjModel, joint: int) -> Ints:
    """The solid geoms that a joint moves."""
    geoms = solid_geoms(model)
    links = model.body_weldid[model.geom_bodyid[geoms]]
    last_joints = model.body_jntadr[links] + model.body_jntnum[links] - 1
    return geoms[[joint in lineage(model, last) for last in last_joints]]


def limbs(model: mujoco.MjModel, joints: Ints) -> list[list[int]]:
    """The unbranched chains of `joints` that end in a tip, from the trunk outwards, as indices into them."""
    ids = joints.tolist()
    chains = [[ids.index(each) for each in lineage(model, joint) if each in ids] for joint in ids]
    tips = [chain for chain in chains if not any(chain[-1] in other[:-1] for other in chains)]
    return [[each for each in chain if sum(each in tip for tip in tips) == 1] for chain in tips]


def travel(model: mujoco.MjModel, joints: Ints, length: float) -> Floats:
    """What counts as one radian of each joint: for a slide, a quarter of the body length."""
    return np.where(model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_SLIDE, length / 4, 1.0)


def time_scale_of(length: float, gravity: float) -> float:
    """The motions of similar bodies slow down as the root of their size over gravity, in any units."""
    return round(math.sqrt(length / _HUMANOID_LENGTH * EARTH_GRAVITY / gravity), 3)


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


def reach(
    model: mujoco.MjModel, data: mujoco.MjData, directions: Floats, geoms: Ints | None = None
) -> Floats:
    """How far each geom, by default each solid one, extends along each direction (n, 3): (geoms, n)."""
    rows = []
    for geom in solid_geoms(model) if geoms is None else geoms:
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


def lowest_point(model: mujoco.MjModel, data: mujoco.MjData, joint: int) -> Floats:
    """The lowest point of the solid geoms that a joint moves; with none, its body's centre of mass."""
    if not (geoms := carried_geoms(model, joint)).size:
        return data.xipos[model.jnt_bodyid[joint]].copy()
    # The gradient of a shape's reach in a direction is its farthest point that way.
    tilt = 0.05 * np.eye(3)[:2]
    reaches = reach(model, data, np.vstack([tilt, -tilt, np.zeros(3)]) - SKY, geoms)
    ahead, left, behind, right, down = reaches.max(axis=0)
    return np.array([(ahead - behind) / 0.1, (left - right) / 0.1, -down])


def length_of(model: mujoco.MjModel, qpos: Floats) -> float:
    """The robot's largest extent. Its links' centres count too, as some links may not collide."""
    data, axes = posed(model, qpos), np.vstack([np.eye(3), -np.eye(3)])
    farthest = np.vstack([reach(model, data, axes), data.xipos[model.body_mass > 0] @ axes.T]).max(axis=0)
    return float((farthest[:3] + farthest[3:]).max())


def diameter(model: mujoco.MjModel, qpos: Floats) -> float:
    """The width of the smallest upright cylinder around the world's z axis that holds the robot."""
    angles = np.radians(np.arange(360))
    directions = np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])
    geoms = solid_geoms(model, FLOOR_BIT | WALL_BIT)
    return 2 * float(reach(model, posed(model, qpos), directions, geoms).max())


def floor_margins(model: mujoco.MjModel) -> Floats:
    """The height at which each solid geom first feels the model's own floor; zero if it has none."""
    margins = np.zeros(model.ngeom)
    if model.body_geomnum[0]:
        margins = model.geom_margin + model.geom_margin[0]
        for first, second, margin in zip(model.pair_geom1, model.pair_geom2, model.pair_margin, strict=True):
            if 0 in (first, second):
                margins[first + second] = margin
        if model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE:
            margins[:] = model.opt.o_margin
    return margins[solid_geoms(model)]


def grounded(model: mujoco.MjModel, qpos: Floats, forward: Floats | None = None, sunk: float = 0.0) -> Floats:
    """The same pose on the floor at the origin, turned so that the root's axis `forward` heads along +x.

    A pose that is in the floor by less than the share `sunk` of its size keeps its height: it has settled
    there, and lifting it out would start every episode with a drop.
    """
    qpos = qpos.copy()
    if forward is not None and not is_planar(model):
        x, y, _ = root_rotation(model, qpos) @ forward
        if np.hypot(x, y) > 0.1:  # the standing humanoid's points up
            half = -np.arctan2(y, x) / 2
            mujoco.mju_mulQuat(qpos[3:7], np.array([np.cos(half), 0, 0, np.sin(half)]), qpos[3:7].copy())
    data = posed(model, qpos)
    depth = (reach(model, data, -SKY[None])[:, 0] + floor_margins(model)).max()
    is_resting = 0 <= depth < sunk * length_of(model, qpos)
    shift = np.array([*-data.xpos[ROOT, :2], 0 if is_resting else depth])
    if is_planar(model):
        slides = np.flatnonzero(model.jnt_type[:3] == mujoco.mjtJoint.mjJNT_SLIDE)
        qpos[slides] += np.linalg.lstsq(data.xaxis[slides].T, shift)[0]
    else:
        qpos[:3] += shift
    return qpos
