"""The poses that an imported robot may rest in: its file's keyframes, or else likely ones."""

from dataclasses import dataclass

import mujoco
import numpy as np

from lsf.arrays import Floats, Ints
from lsf.errors import InputError, unknown
from lsf.robots import geometry
from lsf.robots.actuators import stated_targets
from lsf.robots.checks import ElementError, has_one_axis, label
from lsf.robots.geometry import NEAR_FLOOR, ROOT

STANDING = "standing"
"""The keyframe in which every imported robot is upright, whether or not it stays so without balancing."""

_REST_NAMES = ("home", "stand", STANDING, "rest", "default")
_PAST_STOP = 0.1
"""Stops are soft, so a recorded pose may be beyond one by this many radians."""
_MOST_PRELOAD = 1.0
"""A keyframe's target may press a joint against its stop, from this many radians beyond it."""
_BEND = 0.5  # rad


@dataclass(frozen=True, eq=False)
class Pose:
    qpos: Floats
    targets: Floats


def stated_poses(
    given: mujoco.MjModel, with_controls: set[str], model: mujoco.MjModel, joints: Ints, wanted: str | None
) -> tuple[dict[str, Pose], str | None, list[str]]:
    """The keyframes of `given` for the robot alone, the name of the one to rest in, and notes."""
    keys = {key.name: key for key in map(given.key, range(given.nkey)) if key.name}
    if wanted not in (None, "home", STANDING, *keys):
        raise unknown("keyframe", str(wanted), dict.fromkeys([*keys, "home", STANDING]))
    choices = (wanted, "stand" if wanted == STANDING else None, *_REST_NAMES, *keys)
    rest = next((name for name in choices if name in keys), None)
    ids = np.array([given.joint(model.joint(joint).name).id for joint in range(model.njnt)])
    poses, notes = {}, []
    for name, key in keys.items():
        parts = np.split(key.qpos, given.jnt_qposadr[1:])
        qpos = np.concatenate([parts[joint] for joint in ids])
        stated = stated_targets(given, key.ctrl) if name in with_controls else {}
        targets = np.array([stated.get(ids[joint], qpos[model.jnt_qposadr[joint]]) for joint in joints])
        aimed = qpos.copy()
        aimed[model.jnt_qposadr[joints]] = targets
        if fault := _out_of_range(model, qpos, _PAST_STOP) or _out_of_range(model, aimed, _MOST_PRELOAD):
            if name in (rest, wanted):
                raise ElementError(f"the keyframe {name!r} {fault}", "key", name)
            notes.append(f"Dropped the keyframe {name!r}, which {fault}.")
            continue
        poses[name] = Pose(geometry.grounded(model, qpos), targets)
    return poses, rest, notes


def _ranged_joints(model: mujoco.MjModel) -> Ints:
    return np.flatnonzero(model.jnt_limited & has_one_axis(model) & (model.jnt_bodyid != ROOT))


def _out_of_range(model: mujoco.MjModel, qpos: Floats, radians: float) -> str | None:
    if not np.isfinite(qpos).all():
        raise InputError("a keyframe holds a number that is not finite")
    for joint in _ranged_joints(model):
        (low, high), value = model.jnt_range[joint], qpos[model.jnt_qposadr[joint]]
        is_hinge = model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_HINGE
        slack = radians * (1 if is_hinge else high - low)
        # A keyframe that leaves qpos out has the pose as drawn, which need not be in range.
        if not low - slack <= value <= high + slack and not np.array_equal(qpos, model.qpos0):
            in_degrees = is_hinge and abs(value) > np.pi and low - slack <= np.radians(value) <= high + slack
            return (
                f"puts {label(model, 'joint', joint)} at {value:g}, outside its range {low:.3g} to {high:.3g}"
                + "; it seems to be in degrees, but a keyframe is always in radians" * bool(in_degrees)
            )
    return None


def likely_poses(model: mujoco.MjModel, joints: Ints) -> list[Pose]:
    """The pose as drawn with its knees bent; the pose as drawn; and all joints at mid-range.

    In each, a joint that is drawn outside its range is at mid-range.
    """
    ranged = _ranged_joints(model)
    addresses, (low, high) = model.jnt_qposadr[ranged], model.jnt_range[ranged].T
    drawn, middle = model.qpos0.copy(), model.qpos0.copy()
    middle[addresses] = (low + high) / 2
    inside = (low - 0.05 <= drawn[addresses]) & (drawn[addresses] <= high + 0.05)
    drawn[addresses] = np.where(inside, drawn[addresses].clip(low, high), middle[addresses])
    poses = {qpos.tobytes(): qpos for qpos in (_crouched(model, joints, drawn), drawn, middle)}
    return [Pose(geometry.grounded(model, qpos), qpos[model.jnt_qposadr[joints]]) for qpos in poses.values()]


def _crouched(model: mujoco.MjModel, joints: Ints, start: Floats) -> Floats:
    """Bends each knee that is drawn at or beyond a stop, and keeps its foot where it is drawn."""
    drawn = geometry.posed(model, geometry.grounded(model, model.qpos0))
    length, qpos = geometry.length_of(model, model.qpos0), drawn.qpos.copy()
    qpos[model.jnt_qposadr[_ranged_joints(model)]] = start[model.jnt_qposadr[_ranged_joints(model)]]
    is_bent = False
    for limb in (joints[limb] for limb in geometry.limbs(model, joints)):
        foot = geometry.lowest_point(model, drawn, limb[-1])
        (low, high), angles = model.jnt_range[limb].T, drawn.qpos[model.jnt_qposadr[limb]]
        hinges = model.jnt_limited[limb] & (model.jnt_type[limb] == mujoco.mjtJoint.mjJNT_HINGE)
        room = np.minimum(angles - low, high - angles)
        knees = np.flatnonzero(hinges & (room < 0.3) & (high - low > 3 * _BEND))
        if foot[2] < NEAR_FLOOR * length and knees.size and (knee := knees[-1]) > 0:
            if room[knee] >= -0.05:
                inwards = np.sign((low + high)[knee] / 2 - angles[knee])
                qpos[model.jnt_qposadr[limb[knee]]] = angles[knee] + inwards * _BEND
            _place_foot(model, drawn, qpos, limb, knee, foot, length)
            is_bent = True
    return qpos if is_bent else start


def _place_foot(
    model: mujoco.MjModel,
    drawn: mujoco.MjData,
    qpos: Floats,
    limb: Ints,
    knee: int,
    foot: Floats,
    length: float,
) -> None:
    """Moves the limb's other joints in `qpos` by Gauss-Newton steps. A foot with an ankle stays level."""
    body, free = model.jnt_bodyid[limb[-1]], np.delete(limb, knee)
    frame, addresses = drawn.xmat[body].reshape(3, 3), model.jnt_qposadr[free]
    limits = np.where(model.jnt_limited[free, None], model.jnt_range[free], [-np.inf, np.inf]).T
    has_ankle, (moves, turns) = knee < len(limb) - 1, np.zeros((2, 3, model.nv))
    for _ in range(20):
        data = geometry.posed(model, qpos)
        mujoco.mj_comPos(model, data)
        rotation = data.xmat[body].reshape(3, 3) @ frame.T
        point = data.xpos[body] + rotation @ (foot - drawn.xpos[body])
        mujoco.mj_jac(model, data, moves, turns, point, body)
        errors = np.append(
            (foot - point)[:2] / length, has_ankle * np.cross(rotation.T, np.eye(3)).sum(axis=0) / 2
        )
        slopes = np.vstack([moves[:2] / length, has_ankle * turns])[:, model.jnt_dofadr[free]]
        step = np.linalg.solve(slopes.T @ slopes + 1e-3 * np.eye(len(free)), slopes.T @ errors)
        qpos[addresses] = np.clip(qpos[addresses] + step.clip(-0.3, 0.3), *limits)
