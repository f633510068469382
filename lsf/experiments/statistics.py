"""Percentile bootstrap intervals over runs. Equal samples always give equal intervals."""

import functools
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lsf.arrays import Floats

RESAMPLES = 2000
_TAIL = 0.025
_FEWEST_RESAMPLES = 200
_MOST_WEIGHTS = 1_000_000


class Estimate(NamedTuple):
    value: float
    low: float = math.nan
    """Of the 95 % interval. One run has none."""
    high: float = math.nan
    bound: str = ""
    """If runs ended too soon to give it, `value` is a "lower" or an "upper" bound, or is "unknown"."""


def estimate(sample: ArrayLike, statistic: str, censored: ArrayLike = False) -> Estimate:
    """Returns the sample's "median" or "mean". A median's sample may hold infinities.

    A value that is `censored` is only a lower bound, so the interval allows it to be anything above.
    """
    ends = _ends(sample, censored)
    value, most = getattr(np, statistic)(ends, axis=1).tolist()
    bound = "lower" if most > value else ""
    if ends.shape[1] == 1:
        return Estimate(value, bound=bound)
    lows, highs = (_interval(_RESAMPLERS[statistic](each, 0)).tolist() for each in ends)
    return Estimate(value, lows[0], highs[1], bound)


def proportion(successes: float, trials: int) -> Estimate:
    """With Wilson's interval. A bootstrap would claim certainty whenever all trials agree."""
    share, spread = successes / trials, NormalDist().inv_cdf(1 - _TAIL) ** 2 / trials
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = ((share + spread / 2 + sign * half) / (1 + spread) for sign in (-1, 1))
    return Estimate(share, max(low, 0.0), min(high, 1.0))


def ratio(
    above: ArrayLike,
    below: ArrayLike,
    statistic: str,
    paired: bool = False,
    censored: tuple[ArrayLike, ArrayLike] = (False, False),
) -> Estimate:
    """Returns the ratio of two positive samples' medians or means. Paired runs are resampled together."""
    function = getattr(np, statistic)
    tops, bottoms = _ends(above, censored[0]), _ends(below, censored[1])[::-1]
    least, most = (function(tops, axis=1) / function(bottoms, axis=1)).tolist()
    if least == most:
        value, bound = least, ""
    else:
        value, bound = (least, "lower") if least else (most, "upper" if most < math.inf else "unknown")
    if min(tops.shape[1], bottoms.shape[1]) == 1:
        return Estimate(value, bound=bound)

    def interval(top: Floats, bottom: Floats) -> list[float]:
        if paired:
            runs = _resampled_runs(len(top))
            return _interval(function(top[runs], axis=1) / function(bottom[runs], axis=1)).tolist()
        top, bottom = _RESAMPLERS[statistic](top, 0), _RESAMPLERS[statistic](bottom, 1)
        return _interval(top[: len(bottom)] / bottom[: len(top)]).tolist()

    return Estimate(value, interval(tops[0], bottoms[0])[0], interval(tops[1], bottoms[1])[1], bound)


def _ends(sample: ArrayLike, censored: ArrayLike) -> Floats:
    """The least and the most that each run's value can be, as (2, runs)."""
    return np.array([sample, np.where(censored, np.inf, sample)], float)


def mean_band(curves: Floats) -> Floats:
    """(runs, points), NaN where a run has not got to yet → the mean, low and high, shape (3, points)."""
    band = np.full((3, curves.shape[1]), np.nan)
    reached = ~np.isnan(curves)
    counts = reached.sum(axis=0)
    for count in np.unique(counts[counts > 0]):
        points = counts == count
        block = curves[reached[:, points.argmax()]][:, points]
        band[0, points] = block.mean(axis=0)
        if count > 1:
            band[1:, points] = _interval(_means(block, 0))
    return band


def _interval(resampled: Floats) -> Floats:
    """Takes resamples as they are, since interpolating between infinities gives NaN."""
    cut = int(_TAIL * len(resampled))
    return np.sort(resampled, axis=0)[[cut, -1 - cut]]


def _medians(values: Floats, stream: int) -> Floats:
    return np.sort(values)[_middle_ranks(len(values), stream)].mean(axis=0)


def _means(values: Floats, stream: int) -> Floats:
    return _weights(len(values), stream) @ values


@functools.lru_cache(maxsize=16)
def _middle_ranks(size: int, stream: int) -> np.ndarray:
    """Only a resample's middle two are drawn: the k-th of n uniform numbers is Beta(k, n + 1 − k)."""
    rng, k = np.random.default_rng(stream), (size + 1) // 2
    lower = rng.beta(k, size + 1 - k, RESAMPLES)
    upper = lower if size % 2 else lower + (1 - lower) * rng.beta(1, size - k, RESAMPLES)
    return np.minimum((np.stack([lower, upper]) * size).astype(int), size - 1)


@functools.lru_cache(maxsize=4)
def _weights(size: int, stream: int) -> Floats:
    """Each run's share in each resample."""
    return np.random.default_rng(stream).multinomial(size, np.full(size, 1 / size), _resamples(size)) / size


@functools.lru_cache(maxsize=4)
def _resampled_runs(size: int) -> np.ndarray:
    return np.random.default_rng(0).integers(size, size=(_resamples(size), size))


def _resamples(size: int) -> int:
    return min(RESAMPLES, max(_FEWEST_RESAMPLES, _MOST_WEIGHTS // size))


_RESAMPLERS = {"median": _medians, "mean": _means}
