"""What a recorded motion achieved, in physical units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.worlds.body import HEADING, TILT, YAW


class Strides(NamedTuple):
    """An element for each stride."""

    seconds: Floats
    advance: Floats
    """Along the heading that it began with."""
    turn: Floats
    rolled_over: np.ndarray
    """Whether it tipped past a right angle, having begun the right way up."""

    @classmethod
    def between(cls, tape: Floats, marks: np.ndarray) -> Strides:
        """`marks` are the rows at which strides begin, and the last one ends."""
        rows = tape[marks]
        steps, heading = np.diff(rows, axis=0), rows[:-1, HEADING]
        turn = steps[:, HEADING] + math.tau * np.round((steps[:, YAW] - steps[:, HEADING]) / math.tau)
        tipped = np.maximum.reduceat(tape[1 : marks[-1] + 1, TILT], marks[:-1]) > math.pi / 2
        advance = steps[:, 1] * np.cos(heading) + steps[:, 2] * np.sin(heading)
        return cls(steps[:, 0], advance, turn, tipped & (rows[:-1, TILT] < 1.4))


def wander(turns: Floats, is_a_turn: bool) -> float:
    """The mean size of a stride's unwanted turn: all of it, or for a turn its departure from the usual."""
    return float(np.abs(turns - (turns.mean() if is_a_turn else 0.0)).mean())


def motion_figures(
    tapes: Sequence[Floats], stride_ticks: int, is_a_turn: bool, length: float
) -> dict[str, float]:
    """Medians over the tapes, and the total of roll-overs. Speed is from start to end, as the crow flies."""
    if not tapes:
        return {}
    strides = [
        Strides.between(tape, np.arange(0, len(tape), min(stride_ticks, len(tape) - 1))) for tape in tapes
    ]
    speed = float(np.median([np.hypot(*(tape[-1, 1:3] - tape[0, 1:3])) / tape[-1, 0] for tape in tapes]))
    return {
        "speed": speed,
        "body_lengths_per_second": speed / length,
        "forward_speed": float(np.median([each.advance.sum() / each.seconds.sum() for each in strides])),
        "turning_rate": float(np.median([each.turn.sum() / each.seconds.sum() for each in strides])),
        "wander": float(np.median([wander(each.turn, is_a_turn) for each in strides])),
        "rollovers": float(sum(each.rolled_over.sum() for each in strides)),
    }
