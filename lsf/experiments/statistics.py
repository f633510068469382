"""Percentile bootstrap intervals over independent runs. Equal samples always give equal intervals."""

import functools
import math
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


def estimate(sample: ArrayLike, statistic: str) -> Estimate:
    """`statistic` is "median" or "mean". A median's sample may hold infinities."""
    values = np.asarray(sample, float)
    value = float(getattr(np, statistic)(values))
    if len(values) == 1:
        return Estimate(value)
    return Estimate(value, *_interval(_RESAMPLERS[statistic](values, 0)).tolist())


def ratio(above: ArrayLike, below: ArrayLike, statistic: str) -> Estimate:
    """The ratio of two independent, positive samples' medians or means."""
    samples = [np.asarray(each, float) for each in (above, below)]
    value = float(getattr(np, statistic)(samples[0]) / getattr(np, statistic)(samples[1]))
    if min(map(len, samples)) == 1:
        return Estimate(value)
    tops, bottoms = (_RESAMPLERS[statistic](each, stream) for stream, each in enumerate(samples))
    count = min(len(tops), len(bottoms))
    return Estimate(value, *_interval(tops[:count] / bottoms[:count]).tolist())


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
    count = min(RESAMPLES, max(_FEWEST_RESAMPLES, _MOST_WEIGHTS // size))
    return np.random.default_rng(stream).multinomial(size, np.full(size, 1 / size), count) / size


_RESAMPLERS = {"median": _medians, "mean": _means}
