"""Joint sets: a few coordinates that drive all of a robot's servos (the paper's DoF configurations)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsf.arrays import Floats, Ints
from lsf.errors import unknown
from lsf.robots.settings import JointSetSettings

_LEVELS_BY_SIZE = {1: 9, 2: 7, 3: 5, 4: 4, 5: 3}
_PACKED_UNITS = 600


@dataclass(frozen=True, eq=False)
class JointSet:
    """Servo targets = origin + matrix @ u, and u = q[read] - origin[read]."""

    name: str
    matrix: Floats
    """(nu, m); row read[i] is the i-th unit row."""
    origin: Floats
    """(nu,)"""
    read: Ints
    """(m,) the actuator whose joint gives each coordinate."""
    low: Floats
    high: Floats
    """(m,) the span of each coordinate."""
    levels: int | None
    """Centres per coordinate, if the basis is a grid."""
    units: int | None
    """Centres in all, if the basis is packed."""
    steers: bool = True

    @classmethod
    def build(cls, name: str, settings: JointSetSettings, joints: Sequence[str], origin: Floats) -> JointSet:
        """`joints` names the joint of each actuator."""
        size = len(settings.coordinates)
        matrix = np.zeros((len(joints), size))
        for column, coordinate in enumerate(settings.coordinates):
            for joint, coefficient in {coordinate.joint: 1.0, **coordinate.coupled}.items():
                if joint not in joints:
                    raise unknown(f"actuated joint in joint set {name!r}:", joint, joints)
                matrix[joints.index(joint), column] = coefficient
        read = np.array([joints.index(coordinate.joint) for coordinate in settings.coordinates])
        low, high = np.array([coordinate.span for coordinate in settings.coordinates]).T.copy()
        levels = None if settings.units else settings.levels or _LEVELS_BY_SIZE.get(size)
        units = None if levels else settings.units or _PACKED_UNITS
        return cls(name, matrix, origin, read, low, high, levels, units, settings.steers)

    @classmethod
    def from_table(cls, table: dict[str, Any]) -> JointSet:
        fields: dict[str, Any] = {k: np.array(v) if isinstance(v, list) else v for k, v in table.items()}
        return cls(**fields)

    def table(self) -> dict[str, Any]:
        """What JSON can hold."""
        return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(self).items()}

    @property
    def size(self) -> int:
        return len(self.read)

    def contains(self, other: JointSet) -> bool:
        """Whether this set can give every target that `other` can."""
        directions = np.column_stack([other.matrix, other.origin - self.origin])
        return np.allclose(self.matrix @ directions[self.read], directions)

    def lift(self, other: JointSet, u: Floats) -> Floats:
        """The coordinates `u` (..., other.size) of a set that this one contains, as this set's."""
        return (other.origin + u @ other.matrix.T - self.origin)[..., self.read]

    def project(self, targets: Floats) -> Floats:
        """The coordinates whose targets are nearest to `targets` (..., nu), by least squares."""
        return (targets - self.origin) @ np.linalg.pinv(self.matrix).T
