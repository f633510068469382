"""A world for dual Q-tables: a row of rooms, in which one part of the state may or may not be enough."""

from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.worlds.outcome import Outcome

ROOMS, SIGNS, DOORS = 6, 8, 4
MOST_STEPS = 200


@compiled
class DoorsWorld(NamedTuple):
    """One door of each room leads to the next, and the last room's to the goal. The rest are locked.

    A sign, drawn anew after every try, is the state's second component.
    """

    state: Floats
    """The room and the sign."""
    open_door: Ints
    """(rooms, signs)"""
    signs: Ints
    """Those that this episode will show."""
    steps: Ints

    @classmethod
    def of(cls, share: float) -> DoorsWorld:
        """In `share` of the rooms, evenly spread, the room alone decides the door; elsewhere, the sign."""
        rooms = np.arange(ROOMS)[:, None]
        by_room = np.floor((rooms + 1) * share) > np.floor(rooms * share)
        open_door = (rooms + np.where(by_room, 0, np.arange(SIGNS))) % DOORS
        return cls(np.zeros(2), open_door, np.zeros(MOST_STEPS + 1, np.int64), np.zeros(1, np.int64))

    @kernel
    def reset(self, rng: np.random.Generator) -> None:
        for step in range(len(self.signs)):
            self.signs[step] = int(rng.random() * SIGNS)
        self.state[0], self.state[1], self.steps[0] = 0.0, self.signs[0], 0

    @kernel
    def seconds(self) -> float:
        return float(self.steps[0])

    @kernel
    def step(self, action: int) -> tuple[float, Outcome]:
        room, sign = int(self.state[0]), int(self.state[1])
        self.steps[0] += 1
        if action == self.open_door[room, sign]:
            if room == ROOMS - 1:
                return 1.0, Outcome.GOAL
            self.state[0] += 1.0
        self.state[1] = self.signs[self.steps[0]]
        return 0.0, Outcome.TIME_OUT if self.steps[0] >= MOST_STEPS else Outcome.RUNNING
