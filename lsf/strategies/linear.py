"""LS-Linear (ours): actions as a linear function of the normalised observation, improved by CMA-ES."""

from collections.abc import Iterator, Sequence

import numpy as np

from lsf.arrays import Floats
from lsf.control.policy import Reflex
from lsf.fusion.context import Context, Strategy
from lsf.learning.network import Network
from lsf.strategies.vector_search import VectorSearch
from lsf.tasks.vectors import Episode, Vectors

_FIRST_ACTION_SPREAD = 0.5
_BIAS_SHARE = 0.2
"""A constant push only jams a joint against its stop."""


class LinearSearch(VectorSearch):
    KIND = "linear"
    population = 8

    def first_widths(self, task: Vectors) -> Floats:
        inputs = task.observation_size + 1
        widths = np.full((inputs, task.action_size), _FIRST_ACTION_SPREAD / np.sqrt(inputs))
        widths[-1] *= _BIAS_SHARE
        return widths.ravel()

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


class Linear(Strategy):
    needs = (Vectors,)

    def generate(self, context: Context) -> Iterator[LinearSearch]:
        yield LinearSearch("linear")
