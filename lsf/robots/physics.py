"""A summary of all that decides how a robot moves, and what differs between two such summaries."""

import hashlib
import json

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from lsf.arrays import Floats
from lsf.robots.geometry import ROOT, driven_joints, solid_geoms

type Physics = dict[str, dict[str, list[float]]]
"""Aspect → the part that it belongs to → numbers. JSON holds it. Names, looks and numerics do not count."""

_DIGITS = 5


def summarise(model: mujoco.MjModel) -> Physics:
    """The physics of a model that holds one robot and nothing else."""
    option, dofs, servos = model.opt, model.jnt_dofadr, driven_joints(model)
    bodies, links = np.arange(ROOT, model.nbody), np.arange(ROOT + 1, model.nbody)
    joints = np.arange(model.njnt)
    geoms = np.union1d(solid_geoms(model, -1), np.flatnonzero(model.geom_contype))
    frames = _matrices(model.body_iquat).reshape(-1, 3, 3)
    inertias = frames * model.body_inertia[:, None] @ frames.mT
    springs = model.jnt_stiffness, model.qpos_spring[model.jnt_qposadr] * (model.jnt_stiffness != 0)

    def table(kind: str, indices: ArrayLike, *columns: ArrayLike) -> dict[str, list[float]]:
        rows = np.column_stack([_rounded(np.asarray(column)[np.asarray(indices)]) for column in columns])
        names = [getattr(model, kind)(index).name or f"{kind} {index}" for index in np.asarray(indices)]
        return dict(zip(names, rows.tolist(), strict=True))

    def by_servo(*columns: ArrayLike) -> dict[str, list[float]]:
        rows = table("actuator", range(model.nactuator), *columns).values()
        return {model.joint(joint).name: row for joint, row in zip(servos, rows, strict=True)}

    return {
        "gravity": {"": _rounded(option.gravity).tolist()},
        "air": {"": [option.density, option.viscosity, *option.wind.tolist()]},
        "link position": table(
            "body", links, model.body_pos, _matrices(model.body_quat), model.body_parentid
        ),
        "shape": table(
            "geom", geoms, model.geom_size, model.geom_pos, _matrices(model.geom_quat), model.geom_type
        ),
        "mass": table("body", bodies, model.body_mass),
        "inertia": table("body", bodies, inertias.reshape(-1, 9), model.body_ipos, model.body_gravcomp),
        "joint axis": table("joint", joints, model.jnt_axis, model.jnt_pos, model.jnt_type),
        "joint range": table("joint", joints, model.jnt_range * model.jnt_limited[:, None]),
        "joint damping": table("joint", joints, model.dof_damping[dofs], model.dof_frictionloss[dofs]),
        "joint spring": table("joint", joints, *springs),
        "armature": table("joint", joints, model.dof_armature[dofs]),
        "torque range": by_servo(model.actuator_forcerange * model.actuator_gear[:, :1]),
        "servo gains": by_servo(model.actuator_gainprm[:, 0], 0 - model.actuator_biasprm[:, 2]),
    }


def digest(physics: Physics) -> str:
    """Twelve characters that are equal for equal numbers, whatever the parts are named."""
    numbers = {aspect: list(parts.values()) for aspect, parts in physics.items() if parts}
    return hashlib.sha256(json.dumps(numbers, sort_keys=True).encode()).hexdigest()[:12]


def differences(old: Physics, new: Physics) -> list[str]:
    """One phrase for each aspect that differs, such as "mass of 'trunk' (3, was 2.4)"."""
    phrases = []
    for aspect in {**old, **new}:
        before, after = list(old.get(aspect, {}).values()), new.get(aspect, {})
        if len(before) != len(after):
            phrases.append(f"{aspect} ({len(after)} parts, was {len(before)})")
        elif changed := [
            (name, was, now) for was, (name, now) in zip(before, after.items(), strict=True) if was != now
        ]:
            name, was, now = changed[0]
            values = f" ({_shown(now)}, was {_shown(was)})" if len(now) <= 3 else ""
            others = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
            phrases.append(f"{aspect}{f' of {name!r}' if name else ''}{values}{others}")
    return phrases


def _shown(numbers: list[float]) -> str:
    return " ".join(f"{number:g}" for number in numbers)


def _matrices(quaternions: Floats) -> Floats:
    """A rotation has two quaternions, but one matrix."""
    matrices = np.empty((len(quaternions), 9))
    for matrix, quaternion in zip(matrices, quaternions, strict=True):
        mujoco.mju_quat2Mat(matrix, quaternion)
    return matrices


def _rounded(values: Floats) -> Floats:
    """To five digits of each value, and to zero what is only rounding error in any units."""
    values = np.where(abs(values) > 1e-12 * abs(values).max(initial=1.0), values, 0.0)
    return np.reshape([float(f"{value:.{_DIGITS}g}") for value in values.flat], values.shape)
