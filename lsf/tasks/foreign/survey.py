"""The survey of a maze: the robot first goes wherever it has not been, whatever the goal.

Later goals may lie off the ways to those that it is shown.
"""

import math

import numpy as np

from lsf.fusion.library import Record
from lsf.worlds.outcome import Outcome

_GAIN, _WINDOW, _LEAST_WINDOW = 0.04, 0.25, 5000
"""A survey is done when the ground has grown by less than `_GAIN` in the last such share of its steps."""
_MOST = 0.6
"""Of the budget."""
_PRACTICE, _ARRIVALS, _LATELY = 12_000, 8, 10
"""A maze is known so many steps after its survey, if so many of the last few episodes have arrived."""


def note_ground(record: Record, extent: int) -> None:
    """`extent` is how much ground has been trodden by now, in any unit."""
    record.arrays["extents"] = np.vstack([*record.arrays.get("extents", [(0, 0)]), (record.steps, extent)])


def is_surveying(record: Record, progress: float) -> bool:
    return progress < _MOST and _end(record) == math.inf


def is_known(record: Record) -> bool:
    arrivals = (record.episodes["outcome"][-_LATELY:] == Outcome.GOAL).sum()
    return bool(record.steps >= _end(record) + _PRACTICE and arrivals >= _ARRIVALS)


def _end(record: Record) -> float:
    """The step at which the survey was done. A task that goes on from an earlier run needs none."""
    if "goes_on_from" in record.about:
        return 0.0
    steps, extents = record.arrays.get("extents", np.zeros((1, 2))).T
    earlier = np.interp(steps - np.maximum(_WINDOW * steps, _LEAST_WINDOW), steps, extents)
    is_done = extents < (1 + _GAIN) * earlier
    return float(steps[is_done].min()) if is_done.any() else math.inf
