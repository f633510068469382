"""Peng's Q(λ) with Boltzmann selection, over linear values or wire fitting."""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints, Store
from lsf.compiling import compiled, kernel
from lsf.learning.boltzmann import Schedule, boltzmann, draw, largest
from lsf.learning.linear import LinearValues
from lsf.learning.sparse import Accumulator, Sparse
from lsf.learning.wires import WireValues

NEGLIGIBLE_TRACE = 1e-3


class Rates(NamedTuple):
    step_size: Schedule
    temperature: Schedule
    discount: float
    trace_decay: float
    trace_cap: float = math.inf
    gradient_cap: float = math.inf
    negligible_trace: float = NEGLIGIBLE_TRACE


GREEDY = Rates(Schedule(0.0), Schedule(0.0), discount=0.0, trace_decay=0.0)
"""Learning off."""


class Trace(NamedTuple):
    """What Q(λ) holds within an episode, over the indices of the values' parameters."""

    eligibility: Accumulator
    gradient: Sparse

    @classmethod
    def empty(cls, length: int) -> Trace:
        return cls(Accumulator.empty(length), Sparse.empty(length))


_STEP_SIZE, _TEMPERATURE, _CHOSEN_VALUE, _STATE_VALUE = range(4)


@compiled
class QLambda(NamedTuple):
    """The action is drawn after the update, so the values that it is judged by are never stale."""

    values: LinearValues | WireValues
    rates: Rates
    episodes: Ints
    trace: Accumulator
    gradient: Sparse
    policy: Floats
    memory: Floats

    @classmethod
    def stored(
        cls, store: Store, values: LinearValues | WireValues, rates: Rates, trace: Trace | None = None
    ) -> QLambda:
        episodes = store.setdefault("episodes", np.zeros(1, np.int64))
        trace = trace or Trace.empty(len(values.parameters))
        return cls(values, rates, episodes, *trace, np.zeros(len(values.q)), np.zeros(4))

    @kernel
    def begin(self) -> None:
        self.trace.clear()
        self.memory[_STEP_SIZE] = self.rates.step_size.after(self.episodes[0])
        self.memory[_TEMPERATURE] = self.rates.temperature.after(self.episodes[0])
        self.episodes[0] += 1

    @kernel
    def choose(self, state: Floats, rng: np.random.Generator) -> int:
        self.consider(state)
        return self.commit(draw(self.policy, rng))

    @kernel
    def consider(self, state: Floats) -> None:
        """Writes π(· | state) into `policy`."""
        self.values.evaluate(state)
        self.memory[_STATE_VALUE] = largest(self.values.q)
        boltzmann(self.values.q, self.memory[_TEMPERATURE], self.policy)

    @kernel
    def commit(self, action: int) -> int:
        """Notes that `action` runs from the state last considered, whoever chose it."""
        if self.memory[_STEP_SIZE] > 0.0:
            gradient = self.gradient
            self.memory[_CHOSEN_VALUE] = self.values.differentiate(action, gradient)
            norm = 0.0
            for i in range(gradient.size[0]):
                norm += gradient.value[i] ** 2
            if norm > self.rates.gradient_cap**2:
                gradient.scale(self.rates.gradient_cap / math.sqrt(norm))
        return action

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> float:
        """θ ← θ + α (e_V z + e_Q g), then z ← min(γλ (z + g), z_max). Returns e_Q."""
        step_size, rates = self.memory[_STEP_SIZE], self.rates
        if step_size == 0.0:
            return 0.0
        self.values.evaluate(next_state)
        target = reward if ended else reward + rates.discount * largest(self.values.q)
        state_error = target - self.memory[_STATE_VALUE]
        action_error = target - self.memory[_CHOSEN_VALUE]
        parameters, trace, gradient = self.values.parameters, self.trace.terms, self.gradient
        for i in range(trace.size[0]):
            parameters[trace.at[i]] += step_size * state_error * trace.value[i]
        for i in range(gradient.size[0]):
            parameters[gradient.at[i]] += step_size * action_error * gradient.value[i]

        self.trace.add_vector(gradient, 1.0)
        self.values.constrain(trace)
        for i in range(trace.size[0] - 1, -1, -1):
            trace.value[i] = min(rates.discount * rates.trace_decay * trace.value[i], rates.trace_cap)
            if abs(trace.value[i]) <= rates.negligible_trace:
                self.trace.remove(i)
        if ended:
            self.trace.clear()
        return action_error
