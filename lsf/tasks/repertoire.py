"""A legged robot's action space: motions that other tasks have learned, frozen."""

import hashlib
from collections.abc import Sequence
from typing import cast

from lsf.control.controller import Primitive
from lsf.fusion.library import Module, Record
from lsf.robots.robot import Robot
from lsf.tasks.joints import Motion


def motions_by_role(library: Sequence[Record], robot: str) -> dict[str, Record]:
    """The finished maze actions of this robot. A later one replaces an earlier one with the same role."""
    return {
        record.about["role"]: record
        for record in library
        if record.robot == robot and record.about.get("role") and record.champion
    }


def digest(motions: dict[str, Record]) -> str:
    hashed = hashlib.sha256()
    for record in motions.values():
        for array in record.modules[str(record.champion)].arrays.values():
            hashed.update(array.tobytes())
    return hashed.hexdigest()[:16]


class Repertoire(Module):
    KIND = "repertoire"

    @classmethod
    def of(cls, motions: dict[str, Record]) -> Repertoire:
        return cls("primitives", {"roles": list(motions)})

    def primitives(self, library: Sequence[Record], robot: Robot) -> list[Primitive]:
        motions = motions_by_role(library, robot.identity)
        records = (motions[role] for role in self.setup["roles"])
        return [cast(Motion, record.modules[str(record.champion)]).primitive(robot) for record in records]
