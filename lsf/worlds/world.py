"""What every world offers to the episode loop."""

from typing import NamedTuple, Protocol

import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.worlds.outcome import Outcome


class World(Protocol):
    @property
    def state(self) -> Floats:
        """What the learner sees; changed in place by `reset` and `step`."""

    def reset(self, rng: np.random.Generator) -> None: ...

    def step(self, action: int) -> tuple[float, Outcome]:
        """Runs one action to its end, and returns its reward."""

    def seconds(self) -> float:
        """Simulated time since `reset`."""


_ROWS, _RESETS = range(2)


@compiled
class Recorder(NamedTuple):
    """Records a row per tick of the first episode after `rewind`, for films and path plots.

    Every robot's rows begin with time, x, y and the running action.
    """

    rows: Floats
    counters: Ints

    @classmethod
    def blank(cls, length: int, width: int) -> Recorder:
        return cls(np.zeros((length, width)), np.array([0, 2], np.int64))

    def rewind(self) -> None:
        self.counters[:] = 0

    def recorded(self) -> Floats:
        return self.rows[: self.counters[_ROWS]].copy()

    @kernel
    def note_reset(self) -> None:
        self.counters[_RESETS] += 1

    @kernel
    def last_row(self) -> int:
        """The index of the row last filled, or −1 when not recording."""
        recording = self.counters[_RESETS] == 1 and self.counters[_ROWS] < len(self.rows)
        return self.counters[_ROWS] - 1 if recording else -1

    @kernel
    def next_row(self) -> int:
        """The index of a row to fill, or −1 when not recording."""
        if self.counters[_RESETS] != 1 or self.counters[_ROWS] == len(self.rows):
            return -1
        self.counters[_ROWS] += 1
        return self.counters[_ROWS] - 1
