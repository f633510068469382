"""Dyna-MG: Q(λ) on real steps and improved prioritized sweeping on the model, writing to the same θ."""

from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints, Store
from lsf.compiling import compiled, kernel
from lsf.learning.boltzmann import Schedule, largest
from lsf.learning.gradient_model import GradientModel
from lsf.learning.q_lambda import QLambda
from lsf.learning.queue import Queue
from lsf.learning.sparse import Sparse
from lsf.learning.transitions import END

_NEGLIGIBLE_CHANGE = 1e-4


class Sweeps(NamedTuple):
    step_size: Schedule
    before_episode: int
    after_action: int
    """How many units a sweep takes from the queue."""
    least_activation: float
    least_probability: float
    passes: int = 0
    """How often every pair of unit and action is backed up before an episode."""


@compiled
class Dyna(NamedTuple):
    learner: QLambda
    model: GradientModel
    theta: Floats
    sweeps: Sweeps
    queue: Queue
    sources: Sparse
    likeliest: Ints
    expected: Floats

    @classmethod
    def stored(cls, store: Store, learner: QLambda, model: GradientModel, sweeps: Sweeps) -> Dyna:
        units, actions = model.b.shape
        theta = learner.values.parameters.reshape(units, actions)
        sources, likeliest = Sparse.empty(units * actions), np.zeros(units * actions, np.int64)
        return cls(
            learner, model, theta, sweeps, Queue.stored(store, units), sources, likeliest, np.zeros(actions)
        )

    @kernel
    def begin(self) -> None:
        self.learner.begin()
        for _ in range(self.sweeps.passes):
            self._back_up_all()
        self.sweep(self.sweeps.before_episode)

    @kernel
    def choose(self, state: Floats, rng: np.random.Generator) -> int:
        return self.learner.choose(state, rng)

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        error = self.learner.learn(state, action, reward, next_state, ended)
        features = self.model.features  # φ(state): the model has just learned from this step
        for i in range(features.size[0]):
            if features.value[i] > self.sweeps.least_activation:
                self.queue.put(features.at[i], abs(error * features.value[i]))
        self.sweep(self.sweeps.after_action)

    @kernel
    def sweep(self, removals: int) -> None:
        step = self.sweeps.step_size.after(self.learner.episodes[0] - 1)
        for _ in range(removals):
            if self.queue.waiting() == 0:
                return
            self.model.refresh()
            self._find_sources(self.queue.take())
            previous = -1
            for i in range(self.sources.size[0]):
                unit = self.sources.at[i]
                if unit != previous:
                    error = self.back_up(unit, self.likeliest[i], step)
                    self.queue.put(unit, abs(error * self.sources.value[i]))
                previous = unit

    @kernel
    def _back_up_all(self) -> None:
        """A sweep reaches only each unit's likeliest way into another, so other values would go stale."""
        self.model.refresh()
        step = self.sweeps.step_size.after(self.learner.episodes[0] - 1)
        for unit in range(len(self.theta)):
            before = largest(self.theta[unit])
            for action in range(len(self.expected)):
                self.back_up(unit, action, step)
            change = abs(largest(self.theta[unit]) - before)
            if change > _NEGLIGIBLE_CHANGE * step:
                self.queue.put(unit, change / step)

    @kernel
    def back_up(self, unit: int, action: int, step: float) -> float:
        """θ_a[k] ← θ_a[k] + η e, with e = b_a[k] + γ max_c θ_cᵀ P_a[:, k] − θ_a[k]. Returns e."""
        columns, expected = self.model.transitions.columns, self.expected
        for choice in range(len(expected)):
            expected[choice] = 0.0
        for i in range(columns.filled[unit, action]):
            row, probability = columns.row[unit, action, i], columns.entry[unit, action, i]
            for choice in range(len(expected)):
                expected[choice] += probability * self.theta[row, choice]
        target = self.model.b[unit, action] + self.learner.rates.discount * largest(expected)
        error = target - self.theta[unit, action]
        self.theta[unit, action] += step * error
        return error

    @kernel
    def _find_sources(self, destination: int) -> None:
        """Lists the ways into `destination` by unit, each unit's likeliest action first."""
        transitions, sources, actions = self.model.transitions, self.sources, self.likeliest
        sources.size[0] = 0
        link = transitions.first[destination]
        while link != END:
            unit, action, probability = transitions.follow(link)
            link = transitions.following[link]
            if unit == destination or probability < self.sweeps.least_probability:
                continue
            i, key = sources.size[0], (unit, -probability, action)
            while i > 0 and key < (sources.at[i - 1], -sources.value[i - 1], actions[i - 1]):
                sources.at[i], sources.value[i] = sources.at[i - 1], sources.value[i - 1]
                actions[i] = actions[i - 1]
                i -= 1
            sources.at[i], sources.value[i], actions[i] = unit, probability, action
            sources.size[0] += 1
