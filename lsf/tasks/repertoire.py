"""A legged robot's action space: frozen motions that other tasks have learned, or commands to a walk."""

import hashlib
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from lsf.arrays import Floats
from lsf.control.controller import Controller, Primitive
from lsf.fusion.library import OURS, Module, Record
from lsf.robots.robot import Robot
from lsf.tasks.joints import Motion

WALK = "a walk"
_COMMANDS = {
    "ahead": (0.9, 0.0, 0.0),
    "slow": (0.45, 0.0, 0.0),
    "bend": (0.85, 0.0, 0.35),
    "arc": (0.55, 0.0, 0.9),
    "turn": (0.0, 0.0, 0.9),
    "slant": (0.65, 0.6, 0.0),
    "sidestep": (0.0, 0.8, 0.0),
}
"""Shares of a walk's largest commands. Those that go to the left are offered to the right as well."""
_ADVANCE, _LARGEST_TURN, _LEAST_SECONDS = 0.5, 1.0, 0.5
"""A command holds for this share of a passage, and turns by at most so many radians. Any shorter time
would be mostly the change from the last command."""


def motions_by_role(library: Sequence[Record], robot: str) -> dict[str, Record]:
    """The finished maze actions of this robot. A later one replaces an earlier one with the same role."""
    return {
        record.about["role"]: record
        for record in library
        if record.robot == robot and record.about.get("role") and record.champion
    }


def walk_of(library: Sequence[Record], robot: str) -> Record | None:
    """This robot's latest finished motion that takes commands."""
    finished = (each for each in reversed(library) if each.robot == robot and each.champion)
    return next((each for each in finished if _setup(each).get("takes_commands")), None)


def _setup(record: Record) -> dict[str, Any]:
    return record.modules[str(record.champion)].setup


def _motion(record: Record) -> Motion:
    return cast(Motion, record.modules[str(record.champion)])


def sources(library: Sequence[Record], robot: str) -> dict[str, Record]:
    """What the robot acts with: a walk, unless it has learned a motion with a role since."""
    walk, motions = walk_of(library, robot), motions_by_role(library, robot)
    own = [library.index(each) for each in motions.values() if each.origin != OURS]
    return {WALK: walk} if walk and library.index(walk) > max(own, default=-1) else motions


def digest(motions: dict[str, Record]) -> str:
    hashed = hashlib.sha256()
    for record in motions.values():
        for array in _motion(record).arrays.values():
            hashed.update(array.tobytes())
    return hashed.hexdigest()[:16]


def commands(walk: Record, unit: float) -> tuple[dict[str, Floats], float]:
    """The walk's commands by name, and the seconds that each holds, for passages `unit` metres wide."""
    largest = np.array(_setup(walk).get("command_range", (1.0, 1.0, 1.0)))
    seconds = max(_ADVANCE * unit / (_COMMANDS["ahead"][0] * largest[0]), _LEAST_SECONDS)
    largest[2] = min(largest[2], _LARGEST_TURN / seconds)
    named: dict[str, Floats] = {}
    for name, shares in _COMMANDS.items():
        sides = {"-left": (1, 1, 1), "-right": (1, -1, -1)} if any(shares[1:]) else {"": (1, 1, 1)}
        named |= {name + side: largest * shares * signs for side, signs in sides.items()}
    return named, seconds


class Repertoire(Module):
    """`setup` has the actions' names as `roles`, and for a walk the `commands` and their `seconds`."""

    KIND = "repertoire"

    @classmethod
    def of(cls, motions: dict[str, Record], unit: float) -> Repertoire:
        if WALK not in motions:
            return cls("primitives", {"roles": list(motions)})
        named, seconds = commands(motions[WALK], unit)
        listed = [command.tolist() for command in named.values()]
        return cls("primitives", {"roles": list(named), "commands": listed, "seconds": seconds})

    def primitives(self, library: Sequence[Record], robot: Robot) -> list[Primitive]:
        if "commands" not in self.setup:
            motions = motions_by_role(library, robot.identity)
            return [_motion(motions[role]).primitive(robot) for role in self.setup["roles"]]
        controller = _motion(sources(library, robot.identity)[WALK]).compiled_controller(robot)
        ticks, memory = round(self.setup["seconds"] / controller.period), np.zeros(controller.memory_size)
        # They share one memory, so the walk goes on from one command into the next.
        return [
            Primitive(controller, np.array(each), ticks, memory, False) for each in self.setup["commands"]
        ]

    def get_up(self, library: Sequence[Record], robot: Robot) -> Controller | None:
        """What a walking robot does after a fall, if it has learned anything."""
        rising = [
            each for each in library if each.robot == robot.identity and "seconds_to_rise" in each.figures
        ]
        return _motion(rising[-1]).compiled_controller(robot) if rising and "commands" in self.setup else None
