"""A world for dual Q-tables: an open grid, whose cell is in the state's first component or its second."""

from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.worlds.outcome import Outcome

SIGNS = 8
MOST_STEPS = 2000
ACTIONS = ("east", "north", "west", "south")


@compiled
class SignedGrid(NamedTuple):
    """A walk from a corner to the goal. Each step shows a random sign, which means nothing.

    In a plain cell the state is (cell, sign). Elsewhere it is (cells + sign, cell), so that a table over the
    first component cannot tell where it is.
    """

    state: Floats
    side: int
    goal: int
    plain: np.ndarray
    signs: Ints
    """Those that this episode will show."""
    walker: Ints
    """Its cell, and its count of steps."""

    @classmethod
    def of(cls, share: float, side: int, goal: int) -> SignedGrid:
        """`share` of the cells, evenly spread, are plain. Cells are numbered by rows, from the start."""
        plain = np.diff(np.floor(np.arange(side**2 + 1) * share)) > 0
        return cls(np.zeros(2), side, goal, plain, np.zeros(MOST_STEPS + 1, np.int64), np.zeros(2, np.int64))

    @kernel
    def reset(self, rng: np.random.Generator) -> None:
        for step in range(len(self.signs)):
            self.signs[step] = int(rng.random() * SIGNS)
        self.walker[0] = self.walker[1] = 0
        self._show_sign()

    @kernel
    def seconds(self) -> float:
        return float(self.walker[1])

    @kernel
    def step(self, action: int) -> tuple[float, Outcome]:
        row, column = divmod(self.walker[0], self.side)
        column = min(max(column + (action == 0) - (action == 2), 0), self.side - 1)
        row = min(max(row + (action == 1) - (action == 3), 0), self.side - 1)
        self.walker[0] = row * self.side + column
        self.walker[1] += 1
        self._show_sign()
        if self.walker[0] == self.goal:
            return 1.0, Outcome.GOAL
        return 0.0, Outcome.TIME_OUT if self.walker[1] >= MOST_STEPS else Outcome.RUNNING

    @kernel
    def _show_sign(self) -> None:
        cell, sign = self.walker[0], self.signs[self.walker[1]]
        self.state[0], self.state[1] = (cell, sign) if self.plain[cell] else (len(self.plain) + sign, cell)
