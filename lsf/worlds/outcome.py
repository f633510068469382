"""How an episode went, and why it ended. The numbers are stored in run folders."""

import enum

import numpy as np

EPISODE = np.dtype([("return", "f8"), ("decisions", "i8"), ("sim_seconds", "f8"), ("outcome", "i8")])


class Outcome(enum.IntEnum):
    """What a step led to. All but RUNNING and TIME_OUT leave no future value."""

    RUNNING = 0
    RESTARTED = 1
    """The world put the robot back at its start, and the episode goes on."""
    GOAL = 2
    TIME_OUT = 3
    LEFT_FIELD = 4
    FORBIDDEN = 5
    ROLLED_OVER = 6
    GAVE_UP = 7
    DIVERGED = 8
    TERMINATED = 9
    DROPPED = 10
    """A search stopped playing this candidate after its heat, and estimated its return."""

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")
