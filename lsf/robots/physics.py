"""A summary of all that decides how a robot moves, and what differs between two such summaries."""

import hashlib
import json
from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from lsf.arrays import Floats, Ints
from lsf.robots.contacts import BOX
from lsf.robots.geometry import ROOT, driven_joints

type Physics = dict[str, dict[str, list[float]]]
"""Aspect → the part that it belongs to → numbers. JSON holds it. Names, looks and numerics do not count."""

_DIGITS = 5
_NOISE = 1e-5
_PHYSICS_FLAGS = sum(
    getattr(mujoco.mjtDisableBit, f"mjDSBL_{flag}").value
    for flag in ("EQUALITY", "FRICTIONLOSS", "LIMIT", "SPRING", "DAMPER", "FILTERPARENT")
)


def summarise(model: mujoco.MjModel) -> Physics:
    """The physics of a model that holds one robot, and perhaps its floor."""
    option, dofs, servos = model.opt, model.jnt_dofadr, driven_joints(model)
    bodies, links = np.arange(ROOT, model.nbody), np.arange(ROOT + 1, model.nbody)
    joints, tendons = range(model.njnt), range(model.ntendon)
    collides = (model.geom_contype | model.geom_conaffinity) != 0
    collides[model.pair_geom1] = collides[model.pair_geom2] = True
    geoms, rank = np.flatnonzero(collides), np.cumsum(collides)
    drawn = [
        each
        for each in geoms.tolist()
        if model.geom_bodyid[each] and not model.geom(each).name.startswith(BOX)
    ]
    frames = _matrices(model.body_iquat).reshape(-1, 3, 3)
    inertias = frames * model.body_inertia[:, None] @ frames.mT
    spring_rests = model.qpos_spring[model.jnt_qposadr] * (model.jnt_stiffness != 0)

    def of(prefix: str, names: str) -> list[Floats]:
        return [getattr(model, f"{prefix}_{name}") for name in names.split()]

    def table(kind: str, indices: Sequence[int] | Ints, *columns: Floats) -> dict[str, list[float]]:
        rows = np.column_stack([_rounded(column[list(indices)]) for column in columns])
        names = [getattr(model, kind)(index).name or f"{kind} {index}" for index in indices]
        return dict(zip(names, rows.tolist(), strict=True))

    def by_servo(*columns: Floats) -> dict[str, list[float]]:
        rows = table("actuator", range(model.nactuator), *columns).values()
        return {model.joint(joint).name: row for joint, row in zip(servos, rows, strict=True)}

    def whole(*values: ArrayLike) -> dict[str, list[float]]:
        return {"": _rounded(np.hstack(values, dtype=float)).tolist()}

    overrides = option.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE
    override = [option.o_margin, option.o_solref, option.o_solimp, option.o_friction] if overrides else []
    cone = option.cone, option.impratio, option.noslip_iterations, option.fricmix, option.solmix
    contact = "margin gap solref solimp adhesion"
    return {
        "gravity": whole(option.gravity),
        "air": whole(option.density, option.viscosity, option.wind),
        "options": whole(option.disableflags & _PHYSICS_FLAGS, *cone, *override),
        "link position": table(
            "body", links, model.body_pos, _matrices(model.body_quat), model.body_parentid
        ),
        "shape": table("geom", drawn, *of("geom", "size pos type"), _matrices(model.geom_quat)),
        "mass": table("body", bodies, model.body_mass),
        "inertia": table("body", bodies, inertias.reshape(-1, 9), *of("body", "ipos gravcomp")),
        "joint axis": table("joint", joints, *of("jnt", "axis pos type")),
        "joint range": table("joint", joints, model.jnt_range * model.jnt_limited[:, None]),
        "joint stop": table("joint", joints, *of("jnt", "solref solimp margin")),
        "joint damping": table("joint", joints, *(each[dofs] for each in of("dof", "damping dampingpoly"))),
        "joint friction": table("joint", joints, model.dof_frictionloss[dofs]),
        "joint spring": table(
            "joint", joints, spring_rests, *of("jnt", "stiffness stiffnesspoly springyield")
        ),
        "armature": table("joint", joints, model.dof_armature[dofs]),
        "torque range": by_servo(model.actuator_forcerange * model.actuator_gear[:, :1]),
        "target range": by_servo(model.actuator_ctrlrange * model.actuator_ctrllimited[:, None]),
        "servo gains": by_servo(model.actuator_gainprm[:, 0], -model.actuator_biasprm[:, 2]),
        "actuator dynamics": by_servo(
            model.actuator_dynprm * (model.actuator_dyntype[:, None] != 0),
            model.actuator_gainprm[:, 1:],
            model.actuator_biasprm * (model.actuator_biastype[:, None] != mujoco.mjtBias.mjBIAS_AFFINE),
            *of("actuator", "delay armature damping"),
        ),
        "friction": table("geom", geoms, model.geom_friction),
        "contact": table("geom", geoms, *of("geom", f"contype conaffinity condim priority {contact}")),
        "contact pair": table(
            "pair",
            range(model.npair),
            rank[model.pair_geom1],
            rank[model.pair_geom2],
            *of("pair", f"dim friction {contact}"),
        ),
        "excluded contact": table(
            "exclude", range(model.nexclude), *np.divmod(model.exclude_signature, 2**16)
        ),
        "tendon": table(
            "tendon",
            tendons,
            *of("tendon", "range stiffness damping frictionloss armature lengthspring invweight0"),
        ),
        "equality": table(
            "equality", range(model.neq), *of("eq", "type obj1id obj2id active0 data solref solimp")
        ),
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
            (name, was, now)
            for was, (name, now) in zip(before, after.items(), strict=True)
            if not _agree(was, now)
        ]:
            name, was, now = changed[0]
            values = f" ({_shown(now)}, was {_shown(was)})" if len(now) <= 3 else ""
            others = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
            phrases.append(f"{aspect}{f' of {name!r}' if name else ''}{values}{others}")
    return phrases


def _agree(old: list[float], new: list[float]) -> bool:
    """Whether they differ by no more than rounding, as after a file was saved with six digits."""
    return np.allclose(old, new, rtol=10.0 ** (1 - _DIGITS) * 2, atol=_NOISE * min(1.0, max(map(abs, old))))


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
    values = np.where(abs(values) > 1e-12 * abs(values).max(initial=0).clip(max=1), values, 0.0)
    return np.reshape([float(f"{value:.{_DIGITS}g}") for value in values.flat], values.shape)
