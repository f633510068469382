"""Selection by progress: the behaviour that would end highest if it were given the rest of the budget."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats


class Curve(NamedTuple):
    """A behaviour's own episodes, in order."""

    costs: Floats
    """The share of the task's budget that each took."""
    scores: Floats


class Trend(NamedTuple):
    spent: float
    first: float
    level: float
    """R at its start, and now."""
    gain: float
    """What R has gained while its spending last doubled."""

    @classmethod
    def of(cls, curve: Curve) -> Trend:
        """Each mean is over a stretch of its spending, so that short episodes count for no more than long."""
        spent = np.append(0.0, curve.costs.cumsum())
        earned = np.append(0.0, (curve.costs * curve.scores).cumsum())

        def mean(start: float, end: float) -> float:
            before, after = np.interp([start * spent[-1], end * spent[-1]], spent, earned)
            return float((after - before) / ((end - start) * spent[-1]))

        level = mean(0.75, 1.0)
        return cls(spent[-1], mean(0.0, 0.125), level, level - mean(0.375, 0.5))


def forecasts(curves: Sequence[Curve], left: float, doubt: float) -> Floats:
    """Where each would end, given the share `left` of the budget. One that never acted might end anywhere.

    It is credited, for each further doubling of its spending, with what it gained in the last and with the
    share `doubt` of the range of R so far: a slow starter shows no gain at first, and often ends highest.
    """
    trends = [Trend.of(curve) if curve.costs.sum() else None for curve in curves]
    seen = [score for each in trends if each for score in (each.first, each.level)]
    # Where nothing has differed yet, the doubt alone shares the turns.
    credit = doubt * (max(seen, default=0.0) - min(seen, default=0.0) or 1.0)
    return np.array(
        [
            each.level + (max(each.gain, 0.0) + credit) * math.log2(1 + left / each.spent) if each else np.inf
            for each in trends
        ]
    )
