"""Keeps θ at the solution of an EvidenceModel, by prioritized sweeping with small back-ups.

It holds θ_a[k] = b_a[k] + γ Σ_j P_a[j, k] U[j] exactly, where U[j] is unit j's value as last passed on.
Passing on a change then costs one multiplication for each way into j.
"""

from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Store
from lsf.compiling import compiled, kernel
from lsf.learning.boltzmann import boltzmann, draw, largest
from lsf.learning.linear import LinearValues
from lsf.learning.queue import Queue
from lsf.learning.sparse import Accumulator
from lsf.learning.transitions import END, Transitions
from lsf.navigation.evidence_model import COLUMN_CAPACITY, EvidenceModel

_EFFORTS_BEFORE_EPISODE = 10
"""Bounded, so that a decision's cost does not grow with the bases. More learns no faster."""
REVISIT_PENALTY = 0.5
"""An action counts for this much each time that an episode repeats it in one place, so no loop lasts."""


class Effort(NamedTuple):
    discount: float
    after_action: int
    """How many units pass on their value after each real step."""
    tolerance: float
    """The relative change of value that is not worth passing on."""


@compiled
class Planner(NamedTuple):
    model: EvidenceModel
    values: LinearValues
    effort: Effort
    passed_on: Floats
    transitions: Transitions
    queue: Queue
    touched: Accumulator
    policy: Floats
    taken: Accumulator
    """How often this episode has taken each action from each unit."""

    @classmethod
    def stored(cls, store: Store, model: EvidenceModel, effort: Effort) -> Planner:
        units, actions = model.b.shape
        return cls(
            model,
            LinearValues.stored(store, model.basis, actions),
            effort,
            store.setdefault("passed_on", np.zeros(units)),
            Transitions.stored(store, units, actions, COLUMN_CAPACITY),
            Queue.stored(store, units),
            Accumulator.empty(units),
            np.zeros(actions),
            Accumulator.empty(units * actions),
        )

    @kernel
    def begin(self) -> None:
        self.taken.clear()
        self.plan(_EFFORTS_BEFORE_EPISODE * self.effort.after_action)

    @kernel
    def choose(self, state: Floats, rng: np.random.Generator) -> int:
        """Greedy: the model's hopes for what is untried do the exploring."""
        self.model.surround(state, self.values.features)
        self.values.combine()
        q, taken = self.values.q, self.taken
        first = self.values.features.at[0] * len(q)
        discount = self.effort.discount
        for action in range(len(q)):
            # Looking ahead from the very state aims better than the units can. It knows less of walls,
            # though, so it may move a value by only half a step's worth.
            ahead = self.model.look_ahead(state, self.values.features, action, self.passed_on, discount)
            q[action] = min(max(ahead, q[action] * discount**0.5), q[action] / discount**0.5)
            taken.add(first + action, 0.0)
            q[action] *= REVISIT_PENALTY ** taken.terms.value[taken.place[first + action]]
        boltzmann(q, 0.0, self.policy)
        action = draw(self.policy, rng)
        taken.add(first + action, 1.0)
        return action

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        self.plan(self.effort.after_action)

    @kernel
    def plan(self, most_units: int) -> None:
        theta, transitions, changed = self.values.theta, self.transitions, self.model.changed.terms
        for i in range(changed.size[0]):
            unit, action = divmod(changed.at[i], theta.shape[1])
            self._read_column(unit, action)
        changed.size[0] = 0
        self._queue_touched()
        for _ in range(most_units):
            if self.queue.waiting() == 0:
                break
            destination = self.queue.take()
            value = largest(theta[destination])
            change = value - self.passed_on[destination]
            self.passed_on[destination] = value
            link = transitions.first[destination]
            while link != END:
                unit, action, weight = transitions.follow(link)
                link = transitions.following[link]  # Asked for early: in a large model it misses the cache.
                theta[unit, action] += weight * change
                self.touched.add(unit, 0.0)
            self._queue_touched()

    @kernel
    def _read_column(self, unit: int, action: int) -> None:
        column, discount = self.model.column, self.effort.discount
        reward = self.model.predict(unit, action, column)
        # Summing the series of staying put, here and now, spares sweeping round that loop.
        column.add(unit, 0.0)
        repeats = 1.0 / (1.0 - discount * column.terms.value[column.place[unit]])
        column.remove(column.place[unit])
        column.terms.scale(discount * repeats)
        self.transitions.write(unit, action, column)
        value = reward * repeats
        for i in range(column.terms.size[0]):
            value += column.terms.value[i] * self.passed_on[column.terms.at[i]]
        self.values.theta[unit, action] = value
        self.touched.add(unit, 0.0)

    @kernel
    def _queue_touched(self) -> None:
        for i in range(self.touched.terms.size[0]):
            unit = self.touched.terms.at[i]
            value, known = largest(self.values.theta[unit]), self.passed_on[unit]
            # Relative, since far from the goal all values are tiny and still decide the route.
            change = abs(value - known) / max(abs(value), abs(known), 1e-200)
            if change > self.effort.tolerance:
                self.queue.put(unit, change)
        self.touched.clear()
