"""UCB-Boltzmann selection (Eqs. 3 and 4), in units of the task's own rewards."""

import math
from collections.abc import Sequence

import numpy as np

from lsf.arrays import Floats
from lsf.fusion.context import Behavior
from lsf.fusion.settings import Selection
from lsf.learning.boltzmann import boltzmann, draw

_MOST_SAMPLES = 10_000
_LEAST_PATIENCE = 20
_CHILDS_SHARE = 0.5
"""Of its kind's promise. A derived behaviour starts where its parent stood, and needs less."""


def spread_of(scores: Floats) -> float:
    """Returns the scale of R in this task, from quantiles so that outliers do not move it."""
    if len(scores) == 0:
        return 1.0
    ordered = np.sort(scores[:: len(scores) // _MOST_SAMPLES + 1])
    median, high = ordered[len(ordered) // 2], ordered[-1 - len(ordered) // 10]
    return float(max(high - median, abs(median))) or 1.0


def selection_probabilities(
    behaviors: Sequence[Behavior], scores: Floats, budget: float, settings: Selection
) -> Floats:
    """`scores` are the task's R so far, out of a `budget` of episodes.

    A behaviour's `promise` adds a bonus that fades as it is given episodes: one generation says little of
    where a search will end. A promising one that has never run ranks with the best until it has.
    """
    spread = spread_of(scores)
    patience = max(settings.patience * budget, _LEAST_PATIENCE)
    bounds = np.array([behavior.stats.bound(settings.optimism) for behavior in behaviors])
    best = max((b for b, each in zip(bounds, behaviors, strict=True) if each.stats.episodes), default=0.0)
    for index, behavior in enumerate(behaviors):
        promise = behavior.promise * (_CHILDS_SHARE if behavior.parent else 1.0)
        if promise and not behavior.stats.episodes and not behavior.parent:
            bounds[index] = best
        bounds[index] += promise * spread * math.exp(-behavior.stats.episodes / patience)
    temperature = settings.temperature * spread * math.exp(-settings.cooling * len(scores) / budget)
    probabilities = np.empty(len(bounds))
    boltzmann(bounds, temperature, probabilities)
    return probabilities


def select(
    behaviors: Sequence[Behavior],
    scores: Floats,
    budget: float,
    settings: Selection,
    rng: np.random.Generator,
) -> Behavior:
    return behaviors[draw(selection_probabilities(behaviors, scores, budget, settings), rng)]
