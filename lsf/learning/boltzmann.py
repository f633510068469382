"""Boltzmann selection, π(a) ∝ exp(value_a / τ), for actions, wires, ways and behaviours alike."""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, helper, kernel

_VANISHING_EXPONENT = -30.0


@compiled
class Schedule(NamedTuple):
    """A step size or temperature: max(floor, initial · exp(−decay · episodes))."""

    initial: float
    decay: float = 0.0
    floor: float = 0.0

    @kernel
    def after(self, episodes: int) -> float:
        return max(self.floor, self.initial * math.exp(-self.decay * episodes))


@helper
def largest(values: Floats) -> float:
    best = values[0]
    for i in range(1, len(values)):
        best = max(best, values[i])
    return best


@kernel
def boltzmann(values: Floats, temperature: float, probabilities: Floats) -> None:
    """Writes π into `probabilities`. At a temperature of zero the best values share it equally."""
    best = largest(values)
    total = weight = 0.0
    for i in range(len(values)):
        if i == 0 or values[i] != values[i - 1]:  # Of DCOB's many actions, most are untried and alike.
            exponent = 0.0 if values[i] == best else (values[i] - best) / temperature
            weight = math.exp(exponent) if exponent > _VANISHING_EXPONENT else 0.0
        probabilities[i] = weight
        total += weight
    for i in range(len(values)):
        probabilities[i] /= total


@kernel
def draw(probabilities: Floats, rng: np.random.Generator) -> int:
    remaining = rng.random()
    chosen = 0
    for i in range(len(probabilities)):
        if probabilities[i] > 0.0:
            chosen = i
            remaining -= probabilities[i]
            if remaining < 0.0:
                break
    return chosen


@kernel
def entropy(probabilities: Floats) -> float:
    """In bits: Eq. 1 of the action-translation paper."""
    bits = 0.0
    for probability in probabilities:
        if probability > 0.0:
            bits -= probability * math.log2(probability)
    return bits
