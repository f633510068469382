"""Selection by progress: the behaviour that would end highest if it were given the rest of the budget."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.fusion.context import Behavior
from lsf.fusion.library import Record

_FIRST_EPISODES = 16


class Trend(NamedTuple):
    """A behaviour's learning curve, in brief."""

    spent: float
    first: float
    level: float
    """R at its start, and now."""
    gain: float
    """What R has gained while its spending last doubled."""

    @classmethod
    def of(cls, costs: Floats, scores: Floats) -> Trend:
        """Each mean is over a stretch of the spending, so that a short episode counts for little."""
        spent, earned = np.append(0.0, costs.cumsum()), np.append(0.0, (costs * scores).cumsum())

        def mean(start: float, end: float) -> float:
            before, after = np.interp([start * spent[-1], end * spent[-1]], spent, earned)
            return float((after - before) / ((end - start) * spent[-1]))

        level = mean(0.75, 1.0)
        return cls(spent[-1], float(scores[:_FIRST_EPISODES].mean()), level, level - mean(0.375, 0.5))


def trend_of(record: Record, behavior: Behavior, costs: Floats) -> Trend | None:
    """Of its own episodes and those of any parent that it replaced. `costs` are of all the task's."""
    rows, names = record.episodes, [*record.modules, behavior.name]
    own = rows["behavior"] == names.index(behavior.name)
    while behavior.replaces_parent and isinstance(
        parent := record.modules.get(behavior.parent or ""), Behavior
    ):
        own, behavior = own | (rows["behavior"] == names.index(parent.name)), parent
    return Trend.of(costs[own], rows["score"][own]) if costs[own].any() else None


def forecasts(trends: Sequence[Trend | None], left: float, doubt: float) -> Floats:
    """Where each would end if it spent all that is `left`. One that never acted might end anywhere.

    It is credited, for each further doubling of its spending, with what it gained in the last and with the
    share `doubt` of the range of R so far: a slow starter shows no gain at first, and often ends highest.
    """
    seen = [score for each in trends if each for score in (each.first, each.level)]
    # Where nothing has differed yet, the doubt alone shares the turns.
    credit = doubt * (max(seen, default=0.0) - min(seen, default=0.0) or 1.0)
    return np.array(
        [
            each.level + (max(each.gain, 0.0) + credit) * math.log2(1 + left / each.spent) if each else np.inf
            for each in trends
        ]
    )
