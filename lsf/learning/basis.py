"""NGnet features: φ_k(x) ∝ exp(−½ Σ_d ((x_d − μ_kd) / σ_d)²), normalised to sum to 1."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.errors import InputError
from lsf.learning.boltzmann import largest
from lsf.learning.sparse import Sparse

GRID_WIDTH = 0.375
"""σ over the spacing of a grid."""
PACKED_WIDTH = 0.3
"""σ over the distance between packed neighbours."""
NEGLIGIBLE_ACTIVATION = 1e-3
"""Relative to the most active unit."""
MOST_UNITS = 600_000


@compiled
class Basis(NamedTuple):
    """Units on a grid, whose cost follows the active units alone, or scattered ones.

    With `has_heading`, the state ends in (cos θ, sin θ) and the grid's last axis is θ, which wraps round.
    """

    centres: Floats
    """(units, state size)"""
    by_axis: Floats
    """The centres of scattered units, transposed, so that the processor can take several units at once."""
    sigma: Floats
    low: Floats
    spacing: Floats
    levels: Ints
    """Per axis, the first varying fastest; empty for scattered units."""
    has_heading: bool
    negligible: float = NEGLIGIBLE_ACTIVATION

    def vector(self) -> Sparse:
        return Sparse.empty(len(self.centres))

    def dense(self, state: ArrayLike) -> Floats:
        features, numbers = self.vector(), np.array(state, float)
        if numbers.shape != self.centres.shape[1:] or not math.isfinite(numbers.sum()):
            raise InputError(f"a state here is {self.centres.shape[1]} finite numbers, not {state!r:.60}")
        self.activate(numbers, features)
        return features.dense(len(self.centres))

    @kernel
    def activate(self, state: Floats, features: Sparse) -> None:
        """Writes φ(state) into `features`."""
        if len(self.levels) > 0:
            self._activate_grid(state, features)
        else:
            self._activate_scattered(state, features)
        total = 0.0
        for i in range(features.size[0]):
            total += features.value[i]
        features.scale(1.0 / total)

    @kernel
    def _activate_grid(self, state: Floats, features: Sparse) -> None:
        # The Gaussian is a product over axes, so each axis multiplies out the units found so far.
        features.size[0] = 0
        features.append(0, 1.0)
        stride = 1
        for axis in range(len(self.levels)):
            levels = self.levels[axis]
            wraps = self.has_heading and axis == len(self.levels) - 1
            coordinate = math.atan2(state[axis + 1], state[axis]) if wraps else state[axis]
            position = (coordinate - self.low[axis]) / self.spacing[axis]
            nearest = math.floor((position if wraps else min(max(position, 0.0), levels - 1.0)) + 0.5)
            sharpness = 0.5 * (self.spacing[axis] / self.sigma[axis]) ** 2
            found = features.size[0]
            for direction in range(-1, 2, 2):
                for distance in range(1, (levels + 1) // 2 if wraps else levels):
                    level = nearest + direction * distance
                    if not wraps and not 0 <= level < levels:
                        break
                    weight = math.exp(sharpness * (nearest - level) * (nearest + level - 2.0 * position))
                    if weight < self.negligible:
                        break
                    for i in range(found):
                        if features.value[i] * weight >= self.negligible:
                            features.append(
                                features.at[i] + stride * (level % levels), features.value[i] * weight
                            )
            for i in range(found):
                features.at[i] += stride * (nearest % levels)
            stride *= levels

    @kernel
    def _activate_scattered(self, state: Floats, features: Sparse) -> None:
        exponents, units = features.value, len(self.centres)
        for unit in range(units):
            exponents[unit] = 0.0
        for axis in range(len(self.sigma)):
            coordinate, centres, sigma = state[axis], self.by_axis[axis], self.sigma[axis]
            for unit in range(units):
                exponents[unit] -= 0.5 * ((coordinate - centres[unit]) / sigma) ** 2
        features.size[0] = 0
        nearest, least = largest(exponents), math.log(self.negligible)
        for unit in range(units):
            if exponents[unit] - nearest >= least:
                features.append(unit, math.exp(exponents[unit] - nearest))


def grid_basis(
    low: ArrayLike, high: ArrayLike, levels: Sequence[int], headings: int = 0, width: float = GRID_WIDTH
) -> Basis:
    """`levels` units per axis from `low` to `high` inclusive, times `headings` round the circle."""
    units = math.prod(levels) * max(headings, 1)
    if units > MOST_UNITS:
        raise InputError(f"a basis of {units:,} units is past the limit of {MOST_UNITS:,}; use fewer levels")
    counts = np.array(levels, np.int64)
    span = np.subtract(high, low, dtype=float)
    first = np.where(counts > 1, low, np.add(low, span / 2))
    spacing = span / np.maximum(counts - 1, 1)
    if headings:
        counts = np.append(counts, headings)
        first = np.append(first, 0.0)
        spacing = np.append(spacing, math.tau / headings)
    centres = first + spacing * np.indices(tuple(counts[::-1])).reshape(len(counts), -1)[::-1].T
    if headings:
        centres = np.column_stack([centres[:, :-1], np.cos(centres[:, -1]), np.sin(centres[:, -1])])
    centres, unused = np.ascontiguousarray(centres), np.zeros((0, 0))
    return Basis(centres, unused, width * spacing, first, spacing, counts, headings > 0)


def scattered_basis(centres: Floats, sigma: ArrayLike) -> Basis:
    widths, unused = np.full(centres.shape[1], sigma, float), np.zeros(0)
    return Basis(centres, centres.T.copy(), widths, unused, unused, np.zeros(0, np.int64), False)


@functools.cache
def packed_basis(low: tuple[float, ...], high: tuple[float, ...], units: int) -> Basis:
    """Units spread evenly through a box of many dimensions, each as far as can be from those before it."""
    pool = np.random.default_rng(0).uniform(low, high, (8 * units, len(low)))
    centres = np.empty((units, len(low)))
    gaps = np.full(len(pool), np.inf)
    centres[0] = np.add(low, high) / 2
    for unit in range(1, units):
        offsets = pool - centres[unit - 1]
        gaps = np.minimum(gaps, np.einsum("ij,ij->i", offsets, offsets))
        centres[unit] = pool[gaps.argmax()]
    return scattered_basis(centres, PACKED_WIDTH * math.sqrt(gaps.max()))
