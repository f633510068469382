"""The behaviour that `linear` offers a task of vectors."""

from collections.abc import Sequence

import numpy as np

from lsf.arrays import Floats
from lsf.control.policy import Reflex
from lsf.fusion.context import Context
from lsf.learning.network import Network
from lsf.strategies.vector_search import VectorSearch
from lsf.tasks.vectors import Episode, Vectors

_FIRST_ACTION_SPREAD = 0.5
_BIAS_SHARE = 0.2
"""A constant push only jams a joint against its stop."""


def linear_widths(inputs: int, actions: int) -> Floats:
    """σ of each weight, and last of the biases."""
    widths = np.full((inputs + 1, actions), _FIRST_ACTION_SPREAD / np.sqrt(inputs + 1))
    widths[-1] *= _BIAS_SHARE
    return widths.ravel()


class LinearSearch(VectorSearch):
    KIND = "linear"
    population = 8

    def first_widths(self, task: Vectors) -> Floats:
        return linear_widths(task.observation_size, task.action_size)

    def begin(self, context: Context, rng: np.random.Generator) -> None:
        if not self.arrays:
            scales = context.get(Vectors).scales
            first = [np.ones_like(scales.mean), scales.mean, scales.mean**2 + scales.spread**2]
            self.arrays["input_sums"] = 1000 * np.array(first)
        super().begin(context, rng)

    def policy_of(self, parameters: Floats, task: Vectors) -> Reflex:
        count, total, squares = self.arrays["input_sums"]
        network = Network.over(parameters.astype(np.float32), [task.observation_size, task.action_size])
        return Reflex.of(network, total / count, (squares / count - (total / count) ** 2) ** -0.5)

    def observe(self, episodes: Sequence[Episode]) -> None:
        seen = np.concatenate([each.observations for each in episodes])
        self.arrays["input_sums"] += [(seen**power).sum(axis=0) for power in range(3)]
