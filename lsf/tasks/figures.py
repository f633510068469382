"""What a recorded motion achieved, in physical units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.worlds.simulation import HEADING, TILT, YAW


class Strides(NamedTuple):
    """An element for each stride."""

    seconds: Floats
    advance: Floats
    """Along the heading that it began with."""
    turn: Floats
    rolled_over: np.ndarray
    """Whether it tipped past a right angle, having begun the right way up."""

    @classmethod
    def between(cls, rows: Floats, marks: np.ndarray) -> Strides:
        """`marks` are the rows at which strides begin, and the last one ends."""
        ends = rows[marks]
        steps, heading = np.diff(ends, axis=0), ends[:-1, HEADING]
        turn = steps[:, HEADING] + math.tau * np.round((steps[:, YAW] - steps[:, HEADING]) / math.tau)
        tipped = np.maximum.reduceat(rows[1 : marks[-1] + 1, TILT], marks[:-1]) > math.pi / 2
        advance = steps[:, 1] * np.cos(heading) + steps[:, 2] * np.sin(heading)
        return cls(steps[:, 0], advance, turn, tipped & (ends[:-1, TILT] < 1.4))


def wander(turns: Floats, is_a_turn: bool) -> float:
    """The mean size of a stride's unwanted turn: all of it, or for a turn its departure from the usual."""
    return float(np.abs(turns - (turns.mean() if is_a_turn else 0.0)).mean())


def motion_figures(
    recordings: Sequence[Floats], stride_ticks: int, is_a_turn: bool, length: float, planar: bool = False
) -> dict[str, float]:
    """Medians over the recordings, and the total of roll-overs. Speed is from start to end."""
    if not recordings:
        return {}
    strides = [
        Strides.between(rows, np.arange(0, len(rows), min(stride_ticks, len(rows) - 1)))
        for rows in recordings
    ]
    speed = float(np.median([np.hypot(*(rows[-1, 1:3] - rows[0, 1:3])) / rows[-1, 0] for rows in recordings]))
    turning = {
        "turning_rate": float(np.median([each.turn.sum() / each.seconds.sum() for each in strides])),
        "wander": float(np.median([wander(each.turn, is_a_turn) for each in strides])),
    }
    return {
        "speed": speed,
        "body_lengths_per_second": speed / length,
        "forward_speed": float(np.median([each.advance.sum() / each.seconds.sum() for each in strides])),
        **({} if planar else turning),
        "rollovers": float(sum(each.rolled_over.sum() for each in strides)),
    }
