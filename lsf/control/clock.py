"""The stride clock and the eased command, which a walking controller and its reward both follow."""

from typing import NamedTuple

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel

ROUNDING = 1e-4
"""A phase this close below a half or a whole counts as that, in single precision too."""


@compiled
class Clock(NamedTuple):
    step: float
    """The share of a stride that passes in a tick."""
    speeds: Floats
    """The largest commands, with 1 in place of any that is zero."""
    threshold: float
    """A stride starts if some part of the command is at least this share of its largest."""
    slew: float
    """The share of its largest by which the command that is followed may change in a tick."""
    finishes: bool
    """Whether a stride that has started is finished. The first walks that were stored halt in mid-stride."""

    @kernel
    def ease(self, followed: Floats, command: Floats) -> None:
        """Moves `followed` towards `command`. A robot that brakes at once goes over its nose."""
        for i in range(3):
            most = self.slew * self.speeds[i]
            followed[i] += min(max(command[i] - followed[i], -most), most)

    @kernel
    def asks_to_move(self, command: Floats) -> bool:
        largest = 0.0
        for i in range(3):
            largest = max(largest, abs(command[i] / self.speeds[i]))
        return largest >= self.threshold

    @kernel
    def runs(self, phase: float, command: Floats) -> bool:
        return (self.finishes and phase > 0.0) or self.asks_to_move(command)

    @kernel
    def next_phase(self, phase: float, runs: bool) -> float:
        phase += self.step * runs
        return phase if phase < 1.0 - ROUNDING else 0.0
