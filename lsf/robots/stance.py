"""How a legged robot stands in one pose: which way it faces, its legs and feet, and its mirror image."""

from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np

from lsf.arrays import Floats, Ints
from lsf.robots import geometry
from lsf.robots.geometry import NEAR_FLOOR, ROOT, SKY
from lsf.robots.symmetry import mirror_images

_SOLE = 0.015
"""A foot is the geoms that reach within this many body lengths of a leg's lowest point."""


@dataclass(frozen=True, eq=False)
class Leg:
    servos: Ints
    """Indices into ctrl, from the trunk outwards."""
    foot: str
    """The body that holds the lowest geom."""
    geoms: tuple[str, ...]
    """The geoms that it stands on."""
    centre: Floats
    """The mean of those geoms' centres, in the frame of `foot`."""
    position: Floats
    """Its lowest point: ahead of the root, to its left, and above the floor."""


class Mirror(NamedTuple):
    """The mirror image of joint speeds, or of angles from a symmetric pose, x is `signs * x[order]`."""

    order: Ints
    signs: Floats

    @classmethod
    def of_lists(cls, lists: list[list[float]]) -> Mirror:
        return cls(np.array(lists[0], np.int64), np.array(lists[1], float))

    def lists(self) -> list[list[float]]:
        """The form in which a module's setup holds it."""
        return [self.order.tolist(), self.signs.tolist()]


@dataclass(frozen=True, eq=False)
class Stance:
    forward: Floats
    up: Floats
    """Unit vectors of the root's frame that point ahead and to the sky."""
    height: float
    """Of the root above the floor."""
    legs: tuple[Leg, ...]
    """The limbs that reach the floor: front to back, and left before right."""
    mirror: Mirror | None
    """None unless every servo has an image in this pose."""

    @classmethod
    def of(
        cls, model: mujoco.MjModel, qpos: Floats, forward: Floats, length: float, head: str | None
    ) -> Stance:
        """`qpos` is on the floor at the origin, and heads along +x."""
        data = geometry.posed(model, qpos)
        up = data.xmat[ROOT].reshape(3, 3).T @ SKY
        images = mirror_images(model, qpos, geometry.root_rotation(model, qpos)[1])
        mirror = None
        if len(images) == model.nu:
            order, signs = zip(*(images[servo] for servo in range(model.nu)), strict=True)
            mirror = Mirror(np.array(order), np.array(signs))
        legs = tuple(leg for leg in _legs(model, data, length) if leg.foot != head)
        return cls(forward, up, float(data.xpos[ROOT, 2]), legs, mirror)


def _legs(model: mujoco.MjModel, data: mujoco.MjData, length: float) -> tuple[Leg, ...]:
    joints, legs = geometry.driven_joints(model), []
    for limb in geometry.limbs(model, joints):
        geoms = geometry.carried_geoms(model, joints[limb[-1]])
        point = geometry.lowest_point(model, data, joints[limb[-1]])
        if geoms.size and point[2] < NEAR_FLOOR * length:
            heights = -geometry.reach(model, data, -SKY[None], geoms)[:, 0]
            sole, foot = (
                geoms[heights < point[2] + _SOLE * length],
                model.geom_bodyid[geoms[heights.argmin()]],
            )
            centre = (data.geom_xpos[sole].mean(axis=0) - data.xpos[foot]) @ data.xmat[foot].reshape(3, 3)
            names = tuple(model.geom(geom).name for geom in sole)
            legs.append(Leg(np.array(limb), model.body(foot).name, names, centre, point))
    # Rows are told apart by gaps, since the two feet of a row are never exactly abreast.
    legs.sort(key=lambda leg: -leg.position[0])
    rows = np.cumsum(np.diff([leg.position[0] for leg in legs], prepend=np.inf) < -NEAR_FLOOR * length)
    return tuple(legs[index] for index in np.lexsort(([-leg.position[1] for leg in legs], rows)))
