"""Finds the robot in a compiled model, and refuses what lsf cannot teach to move."""

from collections.abc import Collection, Iterable

import mujoco
import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.robots.geometry import EARTH_GRAVITY, FLOOR_BIT, ROOT, SKY, WALL_BIT, posed, solid_geoms

MAX_DRIVEN_JOINTS = 64
MAX_JOINTS = 256
UNNAMED = "unnamed_"
"""The start of the names that unnamed elements are given."""

_NAMES_SHOWN = 4
_MOST_RADIANS = 6.5
_LONGEST, _SHORTEST = 15.0, 0.02  # m
_LEAST_DENSITY = 3.0
"""Mass over length cubed: robots have tens of kg/m³, and under 1 in g/cm³."""

_Joint, _Transmission = mujoco.mjtJoint, mujoco.mjtTrn


class ElementError(InputError):
    """A mistake in one element of a model, whose file and line the reader of the model can add."""

    def __init__(self, message: str, kind: str = "", name: str = "", info: str = "") -> None:
        super().__init__(message)
        self.kind, self.name, self.info = kind, name, info


def label(model: mujoco.MjModel, kind: str, index: int) -> str:
    """An element as a message names it."""
    name = getattr(model, kind)(index).name
    return f"{kind} {name!r}" if name and not name.startswith(UNNAMED) else f"an unnamed {kind}"


def refusal(model: mujoco.MjModel, kind: str, index: int, fault: str) -> ElementError:
    """The error whose message is the element's label and then `fault`."""
    return ElementError(f"{label(model, kind, index)} {fault}", kind, getattr(model, kind)(index).name)


def listed(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    names = list(dict.fromkeys(names))
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {len(names) - _NAMES_SHOWN} more" * (
        len(names) > _NAMES_SHOWN
    )


def active_actuators(model: mujoco.MjModel) -> list[int]:
    """Those that `actuatorgroupdisable` leaves."""
    groups = model.actuator_group.tolist()
    return [
        each for each, group in enumerate(groups) if group < 0 or not model.opt.disableactuator >> group & 1
    ]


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
    gear = float(model.actuator_gear[model.actuator_outadr[actuator], 0])
    if not arms:
        means = _Transmission(kind).name.removeprefix("mjTRN_").lower().replace("tendon", "spatial tendon")
        fault = f"acts through a {means}; put it on a joint or a fixed tendon, or remove it"
    elif many := [joint for joint in arms if not has_one_axis(model)[joint]]:
        fault = (
            f"drives {label(model, 'joint', many[0])}, which has several axes; "
            "use one hinge and one actuator per axis"
        )
    elif gear == 0 or not any(arms.values()):
        fault = "has a gear of 0, so it exerts nothing; set its gear or remove it"
    else:
        return {joint: arm * gear for joint, arm in arms.items() if arm}
    raise refusal(model, "actuator", actuator, fault)


def has_one_axis(model: mujoco.MjModel) -> NDArray[np.bool]:
    """Which joints are hinges or slides."""
    return np.isin(model.jnt_type, (_Joint.mjJNT_HINGE.value, _Joint.mjJNT_SLIDE.value))


def find_root(model: mujoco.MjModel, driven: Collection[int]) -> int:
    """The root body of the one robot that the joints `driven` belong to."""
    root, *others = np.unique(model.body_rootid[model.jnt_bodyid[list(driven)]]).tolist()
    if others:
        subjects = f"{label(model, 'body', root)} and {label(model, 'body', others[0])}"
        raise InputError(f"actuators drive both {subjects}; keep one robot")
    count = np.count_nonzero(model.body_rootid[model.jnt_bodyid] == root)
    if len(driven) > MAX_DRIVEN_JOINTS or count > MAX_JOINTS:
        limits = f"the limits are {MAX_JOINTS} and {MAX_DRIVEN_JOINTS}"
        raise refusal(model, "body", root, f"has {count} joints, {len(driven)} of them actuated; {limits}")
    _check_options(model)
    if model.nflex:
        raise InputError("the model has a <flex>; lsf simulates rigid bodies only, so remove it")
    _check_root_joints(model, root, driven)
    return root


def _check_options(model: mujoco.MjModel) -> None:
    flags = model.opt.disableflags
    gravity = model.opt.gravity * (not flags & mujoco.mjtDisableBit.mjDSBL_GRAVITY)
    if gravity[2] >= 0 or gravity[:2].any():
        raise InputError(f"<option> makes gravity {(gravity + 0).tolist()}; it must be on and point along -z")
    for flag in ("constraint", "contact", "actuation"):
        if flags & getattr(mujoco.mjtDisableBit, f"mjDSBL_{flag.upper()}"):
            raise InputError(f'<flag {flag}="disable"/> leaves it no way to walk; remove that flag')


def _check_root_joints(model: mujoco.MjModel, root: int, driven: Collection[int]) -> None:
    joints = np.flatnonzero(model.jnt_bodyid == root).tolist()
    if not joints:
        raise refusal(
            model, "body", root, "is fixed to the world, so it cannot travel; give it a <freejoint/>"
        )
    if model.jnt_type[joints[0]] != _Joint.mjJNT_FREE and plane_normal(model, root) is None:
        raise refusal(
            model, "body", root, "is the root, and its joints let it move neither freely nor in an upright "
            "plane; give it a <freejoint/>, or slides along x and z and a hinge about y",
        )  # fmt: skip
    for joint in set(driven).intersection(joints):
        raise refusal(
            model, "joint", joint, "is the root's, so its actuator pushes against the world; remove that"
        )


def check_angle_unit(model: mujoco.MjModel, driven: Collection[int], in_degrees: bool) -> None:
    """Refuses ranges that were written in radians but are read as degrees, MJCF's default."""
    hinges = [
        each for each in driven if model.jnt_limited[each] and model.jnt_type[each] == _Joint.mjJNT_HINGE
    ]
    if in_degrees and hinges and np.degrees(abs(model.jnt_range[hinges])).max() < _MOST_RADIANS:
        low, high = np.degrees(model.jnt_range[hinges[0]])
        raise refusal(
            model, "joint", hinges[0], f"turns from {low:g} to {high:g} degrees, and no hinge turns much "
            'more, so the ranges look like radians; add <compiler angle="radian"/>',
        )  # fmt: skip


def check_length_unit(length: float, mass: float, gravity: float) -> None:
    """Refuses a size that only a unit of length other than gravity's would explain."""
    metres = length * EARTH_GRAVITY / gravity
    subject = f"the robot is {length:.4g} long under a gravity of {gravity:g}, so"
    otherwise = "If its size is meant, give the robot setting time_scale"
    if length > _LONGEST and metres > _LONGEST:
        unit, factor = ("millimetres", 1000) if length > 10 * _LONGEST else ("centimetres", 100)
        raise InputError(
            f"{subject} it seems drawn in {unit} with gravity in metres; draw it in metres, or set "
            f'<option gravity="0 0 {-EARTH_GRAVITY * factor:g}"/> and use that unit throughout. {otherwise}'
        )
    if gravity > 10 * EARTH_GRAVITY and metres < _SHORTEST and mass / length**3 > _LEAST_DENSITY:
        raise InputError(
            f"{subject} it seems drawn in metres with gravity in a smaller unit; "
            f'set <option gravity="0 0 {-EARTH_GRAVITY}"/>. {otherwise}'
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
        model.nbody > ROOT
        and (model.body_rootid[ROOT:] == ROOT).all()
        and not model.body(ROOT).name.startswith(UNNAMED)
        and (model.geom_bodyid >= ROOT).all()
        and not (model.geom_contype & (FLOOR_BIT | WALL_BIT)).any()
        and solid_geoms(model).size
        and solid_geoms(model, WALL_BIT).size
        and mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_KEY, "home") >= 0
    )
