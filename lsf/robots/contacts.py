"""Gives an imported robot lsf's contact bits, and keeps how it meets its file's floor."""

import mujoco
import numpy as np
from numpy.typing import NDArray

from lsf.errors import InputError
from lsf.robots import mjcf
from lsf.robots.checks import label, refusal
from lsf.robots.geometry import FLOOR_BIT, WALL_BIT, posed

BOX = "lsf_box_"
"""The start of the name of a box that stands in for a link with no shape."""

_OWN_BITS = 29
_Geom = mujoco.mjtGeom


def find_floor(model: mujoco.MjModel) -> int | None:
    """The file's own floor: a fixed plane that faces up, or else a fixed geom that is named as one."""
    data, fixed = posed(model, model.qpos0), np.flatnonzero(model.body_weldid[model.geom_bodyid] == 0)
    solid = [geom for geom in fixed.tolist() if _collides(model)[geom]]
    planes = [each for each in solid if model.geom_type[each] == _Geom.mjGEOM_PLANE]
    level = [each for each in planes if data.geom_xmat[each, 8] > 0.9]
    named = [each for each in solid if model.geom(each).name.lower() in ("floor", "ground", "terrain")]
    return next(iter(level + named), None)


def floor_attributes(spec: mujoco.MjSpec, floor: int | None) -> dict[str, mjcf.Value]:
    """The contact parameters of the file's floor, or those that a plane added to the file would have."""
    geom = spec.default.geom if floor is None else next(each for each in spec.geoms if each.id == floor)
    keys = ("priority", "friction", "solref", "solimp", "margin", "gap", "adhesion")
    condim = max(3, geom.condim) if floor is None else geom.condim
    return {"condim": condim} | {key: np.copy(getattr(geom, key)).tolist() for key in keys}


def set_contact_bits(spec: mujoco.MjSpec, model: mujoco.MjModel, root: int, floor: int | None) -> list[str]:
    """What met the floor meets lsf's, all that collides meets walls, and the robot meets itself as before.

    Returns notes on what it adds.
    """
    own = model.body_rootid[model.geom_bodyid] == root
    grounded = own & _meets_floor(spec, model, floor)
    if not grounded.any():
        means = "collides" if floor is None else f"collides with {label(model, 'geom', floor)}"
        raise refusal(
            model, "body", root, f"has no geom that {means}, so it would fall through the floor; "
            "give its feet and trunk a contype and conaffinity of 1",
        )  # fmt: skip
    bare = _bare_links(model, root, grounded)
    links = model.body_weldid[model.geom_bodyid]
    for link in bare:
        simple = (links == link) & (model.geom_type != _Geom.mjGEOM_MESH)
        grounded |= simple if simple.any() else links == link
    kinds, affinities = _own_bits(model.geom_contype * own, model.geom_conaffinity * own)
    affinities |= FLOOR_BIT * grounded | WALL_BIT * (grounded | _collides(model))
    for geom in spec.geoms:
        geom.contype, geom.conaffinity = kinds[geom.id], affinities[geom.id]

    notes, shapeless = [], set(model.body_weldid[model.body_rootid == root]) - set(links)
    if bare:
        notes.append(
            "Its trunk did not collide. Now it, and each link that carries no foot, meets the floor."
        )
        for body in np.flatnonzero(np.isin(model.body_weldid, list(shapeless)) & (model.body_mass > 0)):
            _add_box(spec, model, int(body), FLOOR_BIT | WALL_BIT if model.body_weldid[body] in bare else 0)
        if shapeless:
            notes.append(f"Gave {len(shapeless)} links that have no shape the box that has their inertia.")
    return notes


def _collides(model: mujoco.MjModel) -> NDArray[np.bool]:
    collides = (model.geom_contype | model.geom_conaffinity) != 0
    collides[model.pair_geom1] = collides[model.pair_geom2] = True
    return collides


def _meets_floor(spec: mujoco.MjSpec, model: mujoco.MjModel, floor: int | None) -> NDArray[np.bool]:
    if floor is None:
        return _collides(model)
    kinds, affinities = model.geom_contype, model.geom_conaffinity
    meets = (kinds & affinities[floor] | affinities & kinds[floor]) != 0
    ground = model.body(model.geom_bodyid[floor]).name
    for exclude in spec.excludes:
        if ground in (names := (exclude.bodyname1, exclude.bodyname2)):
            meets[np.isin(model.geom_bodyid, [model.body(name).id for name in names])] = False
    meets[model.pair_geom1[model.pair_geom2 == floor]] = True
    meets[model.pair_geom2[model.pair_geom1 == floor]] = True
    return meets


def _bare_links(model: mujoco.MjModel, root: int, grounded: NDArray[np.bool]) -> list[int]:
    """If the trunk passes through the floor: it, and the links that carry nothing that does not.

    The legs stay as they are, so that a walk is the same as in the file.
    """
    carriers = set(model.body_weldid[model.geom_bodyid[grounded]].tolist())
    if root in carriers:
        return []
    for body in range(model.nbody - 1, root, -1):
        if body in carriers:
            carriers.add(int(model.body_weldid[model.body_parentid[body]]))
    return sorted(set(model.body_weldid[model.body_rootid == root].tolist()) - carriers | {root})


def _own_bits(kinds: NDArray[np.int32], affinities: NDArray[np.int32]) -> NDArray[np.int64]:
    """The same collisions in the bits above the floor's and the walls', less idle and repeated bits."""
    masks = np.array([kinds, affinities])
    planes = {plane.tobytes(): plane for bit in range(32) if (plane := masks >> bit & 1).any(axis=1).all()}
    if len(planes) > _OWN_BITS:
        raise InputError(f"its geoms use {len(planes)} bits of contype; the limit is {_OWN_BITS}")
    return sum(
        (plane << bit for bit, plane in enumerate(planes.values(), 2)), np.zeros(masks.shape, np.int64)
    )


def _add_box(spec: mujoco.MjSpec, model: mujoco.MjModel, body: int, affinity: int) -> None:
    name, inertia = model.body(body).name, model.body_inertia[body]
    halves = np.sqrt(
        1.5 * np.maximum(inertia.sum() - 2 * inertia, 0.01 * inertia.max()) / model.body_mass[body]
    )
    geom = spec.body(name).add_geom(name=BOX + name, type=_Geom.mjGEOM_BOX, size=halves, contype=0)
    geom.conaffinity, geom.pos, geom.quat = affinity, model.body_ipos[body], model.body_iquat[body]
    geom.meshname, geom.fromto[0], geom.alt.type = "", np.nan, mujoco.mjtOrientation.mjORIENTATION_QUAT
