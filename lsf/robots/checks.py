"""Finds the robot in a compiled model, and refuses what lsf cannot teach to move."""

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.robots.geometry import FLOOR_BIT, ROOT, SKY, WALL_BIT, posed, solid_geoms

MAX_DRIVEN_JOINTS = 64
MAX_JOINTS = 256

_Joint, _Transmission = mujoco.mjtJoint, mujoco.mjtTrn


def label(model: mujoco.MjModel, kind: str, index: int) -> str:
    """An element as a message names it."""
    name = getattr(model, kind)(index).name
    return f"{kind} {name!r}" if name else f"{kind} number {index} (unnamed)"


def fixed_tendon(model: mujoco.MjModel, tendon: int) -> dict[int, float]:
    """The coefficient of each joint; empty for a spatial tendon."""
    wraps = range(model.tendon_adr[tendon], model.tendon_adr[tendon] + model.tendon_num[tendon])
    on_joint = model.wrap_type == mujoco.mjtWrap.mjWRAP_JOINT
    return {int(model.wrap_objid[wrap]): float(model.wrap_prm[wrap]) for wrap in wraps if on_joint[wrap]}


def moment_arms(model: mujoco.MjModel, actuator: int) -> dict[int, float]:
    """The torque at each joint per unit of an actuator's force."""
    kind, target = int(model.actuator_trntype[actuator]), int(model.actuator_trnid[actuator, 0])
    arms: dict[int, float] = {}
    if kind in (_Transmission.mjTRN_JOINT, _Transmission.mjTRN_JOINTINPARENT):
        arms = {target: 1.0}
    elif kind == _Transmission.mjTRN_TENDON:
        arms = fixed_tendon(model, target)
    subject = label(model, "actuator", actuator)
    if not arms:
        means = _Transmission(kind).name.removeprefix("mjTRN_").lower().replace("tendon", "spatial tendon")
        raise InputError(
            f"{subject} acts through a {means}; put it on a joint or a fixed tendon, or remove it"
        )
    for joint in arms:
        if int(model.jnt_type[joint]) not in (_Joint.mjJNT_HINGE, _Joint.mjJNT_SLIDE):
            raise InputError(
                f"{subject} drives {label(model, 'joint', joint)}, which has several axes; "
                "use one hinge and one actuator per axis"
            )
    if model.actuator_gear[actuator, 0] == 0:
        raise InputError(f"{subject} has a gear of 0, so it exerts nothing; set its gear or remove it")
    return {joint: arm * model.actuator_gear[actuator, 0] for joint, arm in arms.items() if arm}


def find_root(model: mujoco.MjModel) -> int:
    """The root body of the one robot that the actuators drive."""
    driven = {joint for actuator in range(model.nactuator) for joint in moment_arms(model, actuator)}
    if not driven:
        raise InputError("the model has no <actuator>; give each joint that should move a motor or a servo")
    root, *others = np.unique(model.body_rootid[model.jnt_bodyid[list(driven)]]).tolist()
    subject = label(model, "body", root)
    if others:
        raise InputError(
            f"actuators drive both {subject} and {label(model, 'body', others[0])}; keep one robot"
        )
    count = np.count_nonzero(model.body_rootid[model.jnt_bodyid] == root)
    if len(driven) > MAX_DRIVEN_JOINTS or count > MAX_JOINTS:
        raise InputError(
            f"{subject} has {count} joints, {len(driven)} of them actuated; "
            f"the limits are {MAX_JOINTS} and {MAX_DRIVEN_JOINTS}"
        )
    gravity = model.opt.gravity * (not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_GRAVITY)
    if gravity[2] >= 0 or gravity[:2].any():
        raise InputError(f"<option> makes gravity {(gravity + 0).tolist()}; it must be on and point along -z")
    if model.nflex:
        raise InputError("the model has a <flex>; lsf simulates rigid bodies only, so remove it")
    _check_root_joints(model, root, driven)
    return root


def _check_root_joints(model: mujoco.MjModel, root: int, driven: set[int]) -> None:
    subject, joints = label(model, "body", root), np.flatnonzero(model.jnt_bodyid == root).tolist()
    if not joints:
        raise InputError(f"{subject} is fixed to the world, so it cannot travel; give it a <freejoint/>")
    if model.jnt_type[joints[0]] != _Joint.mjJNT_FREE and plane_normal(model, root) is None:
        raise InputError(
            f"the joints of the root {subject} let it move neither freely nor in an upright plane; "
            "give it a <freejoint/>, or slides along x and z and a hinge about y"
        )
    for joint in driven.intersection(joints):
        raise InputError(
            f"an actuator pushes the root's {label(model, 'joint', joint)} against the world; remove it"
        )


def plane_normal(model: mujoco.MjModel, root: int) -> Floats | None:
    """The normal of the upright plane in which the root's two slides and hinge move it, if they do."""
    joints = np.flatnonzero(model.jnt_bodyid == root)
    axes, kinds = posed(model, model.qpos0).xaxis[joints], model.jnt_type[joints]
    slides, hinges = axes[kinds == _Joint.mjJNT_SLIDE], axes[kinds == _Joint.mjJNT_HINGE]
    if (len(joints), len(slides), len(hinges)) != (3, 2, 1):
        return None
    normal = hinges[0]
    return normal if abs(np.cross(*slides) @ normal) > 0.99 and abs(normal @ SKY) < 0.01 else None


def stands_alone(model: mujoco.MjModel) -> bool:
    """Whether the model is one named robot with lsf's contact bits and a `home` keyframe, and no scene."""
    return bool(
        (model.body_rootid[ROOT:] == ROOT).all()
        and model.body(ROOT).name
        and (model.geom_bodyid >= ROOT).all()
        and not (model.geom_contype & (FLOOR_BIT | WALL_BIT)).any()
        and solid_geoms(model).size
        and solid_geoms(model, WALL_BIT).size
        and mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_KEY, "home") >= 0
    )
