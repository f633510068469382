"""A policy for a task of vectors, whose parameters CMA-ES searches with a candidate per episode."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from lsf.arrays import Floats
from lsf.control.policy import Policy
from lsf.fusion.context import Context
from lsf.learning.evolution import Evolution
from lsf.tasks.vectors import Episode, VectorBehavior, Vectors

_SURVIVAL_SHARE = 0.9
_MOST_CORRELATED = 200
"""A larger search would end before it had learned a full covariance."""


class VectorSearch(VectorBehavior):
    """`arrays["mean"]` holds the best guess."""

    population: ClassVar[int]

    def first_widths(self, task: Vectors) -> Floats:
        """σ of each parameter in the first generation, whose mean is zero."""
        raise NotImplementedError

    def policy_of(self, parameters: Floats, task: Vectors) -> Policy:
        raise NotImplementedError

    def observe(self, episodes: Sequence[Episode]) -> None:
        """Learns what else it can from a generation."""

    def policy(self, task: Vectors) -> Policy:
        return self.policy_of(self.arrays["mean"], task)

    def begin(self, context: Context, rng: np.random.Generator) -> None:
        self._evolution(context)

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        """One generation. Its candidates all meet the same start, so that luck does not rank them."""
        self.begin(context, rng)
        task, evolution = context.get(Vectors), self._evolution(context)
        seed, left, episodes = rng.integers(2**63), context.steps_left, list[Episode]()
        candidates = evolution.ask(rng)[:most]
        for parameters in candidates:
            episodes.append(task.play(self.policy_of(parameters, task), np.random.default_rng(seed)))
            if (left := left - len(episodes[-1].rewards)) <= 0:
                break
        results = task.results(episodes)
        # What even random play is paid for each step teaches a search to keep still, so most is taken off.
        for_surviving = _SURVIVAL_SHARE * max(task.scales.reward, 0.0) * results["decisions"]
        evolution.tell(candidates[: len(episodes)], results["return"] - for_surviving)
        self.observe(episodes)
        return results

    def _evolution(self, context: Context) -> Evolution:
        def make() -> Evolution:
            variances = self.first_widths(context.get(Vectors)) ** 2
            covariance = np.diag(variances) if len(variances) <= _MOST_CORRELATED else variances
            return Evolution(self.arrays, np.zeros(len(variances)), covariance, self.population)

        return context.once(self.name, make)
