"""Derives a legged robot's joint sets from its legs and its mirror symmetry."""

import itertools
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.robots.geometry import NEAR_FLOOR, driven_joints, limbs, lowest_point, posed, root_rotation, travel
from lsf.robots.settings import CoordinateSettings, JointSetSettings
from lsf.robots.symmetry import Images, mirror_images

Column = dict[int, float]
"""A coordinate: the sign with which it drives each actuator."""

_STEERING = ("all", "legs", "steer")
_SPAN = 0.8  # rad either side of the origin
_NARROWEST_SPAN = 0.2  # rad
_TRIAL_MOVE = 0.5  # rad


@dataclass(frozen=True)
class _Leg:
    row: int
    """Counted from the front."""
    side: int
    """1 on the left, -1 on the right."""
    moves: tuple[tuple[int, float], ...]
    """The actuator and sign that swing the foot forward, then those that lift it."""

    @property
    def phase(self) -> int:
        """Neighbours step in turn, as in a trot or a tripod gait."""
        return self.side * (-1) ** self.row


@dataclass(frozen=True, eq=False)
class JointSetFinder:
    """A robot at rest, heading along +x. `room` (nu, 2) is how far each target may fall and rise."""

    model: mujoco.MjModel
    rest: Floats
    room: Floats
    length: float

    def joint_sets(self) -> dict[str, JointSetSettings]:
        """trot ⊂ steer ⊂ legs ⊂ all, and bound ⊂ legs, mirrored; less any that is empty or a repeat."""
        mirror = mirror_images(self.model, self.model.qpos0, root_rotation(self.model, self.rest)[1])
        legs = self._legs(mirror)
        candidates = {
            "all": [{actuator: 1.0} for actuator in range(self.model.nu)],
            "legs": _tied(legs, lambda leg: leg),
            "mirrored": _mirrored(mirror, self.model.nu),
            "bound": _tied(legs, lambda leg: leg.row),
            "trot": _tied(legs, lambda leg: None, in_turn=True),
            "steer": _tied(legs, lambda leg: leg.side, in_turn=True),
        }
        sets, seen = {}, []
        for name, columns in candidates.items():
            coordinates = [self._coordinate(column) for column in columns]
            couplings = {frozenset((each.joint, *each.coupled.items())) for each in coordinates}
            # Joints that rest against their stops cannot move in opposite senses.
            is_cramped = any(
                len(column) > 1 and np.ptp(self._span(column)) < _NARROWEST_SPAN for column in columns
            )
            if columns and couplings not in seen and not is_cramped:
                seen.append(couplings)
                sets[name] = JointSetSettings(coordinates=tuple(coordinates), steers=name in _STEERING)
        return dict(reversed(sets.items()))

    def _radian(self) -> Floats:
        return travel(self.model, driven_joints(self.model), self.length)

    def _span(self, column: Column) -> tuple[float, float]:
        """The radians through which the first joint may move with all the others in range."""
        signs = np.array(list(column.values()))[:, None]
        room = np.sort((self.room / self._radian()[:, None])[list(column)] * signs * signs[0])
        centre = np.clip(0, *room[0])
        return max(room[:, 0].max(), centre - _SPAN), min(room[:, 1].min(), centre + _SPAN)

    def _coordinate(self, column: Column) -> CoordinateSettings:
        names = [self.model.joint(joint).name for joint in driven_joints(self.model)]
        (first, *others), radian = column, self._radian()
        coupled = {
            names[each]: float(column[each] * column[first] * radian[each] / radian[first]) for each in others
        }
        low, high = self._span(column)
        span = (float(low * radian[first]), float(max(high, low + 1e-6) * radian[first]))
        return CoordinateSettings(joint=names[first], span=span, coupled=coupled)

    def _legs(self, mirror: Images) -> list[_Leg]:
        data, joints = posed(self.model, self.rest), driven_joints(self.model)
        ends = [
            (limb, lowest_point(self.model, data, joints[limb[-1]])) for limb in limbs(self.model, joints)
        ]
        standing = [(limb, foot) for limb, foot in ends if foot[2] < NEAR_FLOOR * self.length] or ends
        legs: list[_Leg] = []
        for limb, foot in sorted(standing, key=lambda each: -each[1][0]):
            if any(leg.moves[0][0] in limb for leg in legs):
                continue
            side = -1 if foot[1] < -0.01 * self.length else 1
            row, moves = len({leg.row for leg in legs}), self._swing_and_lift(data, limb, foot)
            legs.append(_Leg(row, side, moves))
            # A leg's twin moves as its mirror image, if it is a whole limb.
            twin = [mirror[actuator][0] for actuator in limb if actuator in mirror]
            if len(twin) == len(limb) and twin != limb and twin in [each for each, _ in ends]:
                images = tuple((mirror[actuator][0], sign * mirror[actuator][1]) for actuator, sign in moves)
                legs.append(_Leg(row, -side, images))
        return sorted(legs, key=lambda leg: (leg.row, -leg.side))

    def _swing_and_lift(
        self, data: mujoco.MjData, limb: list[int], foot: Floats
    ) -> tuple[tuple[int, float], ...]:
        swing, lift = {}, {}
        for actuator in limb:
            angles = np.clip(_TRIAL_MOVE * self._radian()[actuator] * np.array([-1, 1]), *self.room[actuator])
            back, forth = (self._shift(data, actuator, foot, angle) for angle in angles)
            swing[actuator] = forth[0] - back[0]
            # Of two ways to raise a foot, prefer the one that trails it to the one that splays it.
            rises = [z - 0.2 * abs(y) - 0.01 * x for x, y, z in (back, forth)]
            lift[actuator] = max(*rises, 1e-6) * (1 if rises[1] > rises[0] else -1)
        pairs = itertools.permutations(limb, min(2, len(limb)))
        best = max(pairs, key=lambda pair: abs(swing[pair[0]] * lift[pair[-1]]))
        return tuple(
            (each, float(np.copysign(1, role[each]))) for each, role in zip(best, (swing, lift), strict=False)
        )

    def _shift(self, data: mujoco.MjData, actuator: int, point: Floats, amount: float) -> Floats:
        """How a point moves when the actuator's joint does."""
        joint = driven_joints(self.model)[actuator]
        axis, arm = data.xaxis[joint], point - data.xanchor[joint]
        if self.model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE:
            return amount * axis
        tangent = np.cross(axis, arm)
        return np.sin(amount) * tangent + (1 - np.cos(amount)) * np.cross(axis, tangent)


def _tied(legs: list[_Leg], group: Callable[[_Leg], Hashable], in_turn: bool = False) -> list[Column]:
    """One swing and one lift coordinate for each group of legs."""
    columns: dict[Hashable, Column] = {}
    for leg in legs:
        for role, (actuator, sign) in enumerate(leg.moves):
            columns.setdefault((group(leg), role), {})[actuator] = sign * (leg.phase if in_turn else 1)
    return list(columns.values())


def _mirrored(mirror: Images, count: int) -> list[Column]:
    """Every motion that equals its mirror image."""
    images = [(actuator, *mirror[actuator]) for actuator in range(count) if actuator in mirror]
    return [
        {one: 1.0, other: sign} for one, other, sign in images if one < other or (one == other and sign > 0)
    ]
