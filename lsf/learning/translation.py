"""Action translation (section III of its paper): acting through the Q-table of a robot with other actions."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats, Ints, Store
from lsf.compiling import compiled, kernel
from lsf.learning.basis import Basis
from lsf.learning.boltzmann import boltzmann, draw, entropy
from lsf.learning.q_lambda import QLambda
from lsf.learning.sparse import Sparse


@compiled
class EnvTable(NamedTuple):
    """How often each state has followed each state and action."""

    basis: Basis
    counts: NDArray[np.int32]
    """(states, actions, states)"""
    totals: Ints
    features: Sparse

    @classmethod
    def stored(cls, store: Store, basis: Basis, actions: int) -> EnvTable:
        states = len(basis.centres)
        counts = store.setdefault("counts", np.zeros((states, actions, states), np.int32))
        return cls(basis, counts, counts.sum(axis=2, dtype=np.int64), basis.vector())

    @kernel
    def begin(self) -> None:
        pass

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        origin = self._row_of(state)
        self.counts[origin, action, self._row_of(next_state)] += 1
        self.totals[origin, action] += 1

    @kernel
    def likelihoods(self, state: Floats, next_state: Floats, chances: Floats) -> None:
        """Writes p(next_state | state, a) for each action a, or 0 if it was never taken there."""
        origin, destination = self._row_of(state), self._row_of(next_state)
        for action in range(len(chances)):
            chances[action] = self.counts[origin, action, destination] / max(self.totals[origin, action], 1)

    @kernel
    def _row_of(self, state: Floats) -> int:
        self.basis.activate(state, self.features)
        return self.features.at[0]


@compiled
class ActionTable(NamedTuple):
    """The AT-table."""

    entries: Floats
    """(source actions, target actions)"""
    retention: float
    gain: float
    temperature: float
    policy: Floats

    @kernel
    def translate(self, source_action: int) -> float:
        """Writes p(a_t | a_s) into `policy` (Eq. 9), and returns its entropy (Eq. 6)."""
        boltzmann(self.entries[source_action], self.temperature, self.policy)
        return entropy(self.policy)

    @kernel
    def associate(self, source_action: int, action: int, likelihood: float) -> None:
        """Eq. 10."""
        entry = self.entries[source_action, action]
        self.entries[source_action, action] = self.retention * entry + self.gain * likelihood


@compiled
class Translator(NamedTuple):
    """Way 1 acts through the source's Q-table and the AT-table, way 2 through the robot's own Q-table."""

    source: QLambda
    """Only read, as is `environment`."""
    environment: EnvTable
    table: ActionTable
    own: QLambda
    may_act_alone: bool
    """Whether there is a way 2."""
    literal: bool
    """Whether a step updates the AT-table only for the source action that was drawn."""
    likelihoods: Floats
    drawn: Ints

    @classmethod
    def of(
        cls,
        source: QLambda,
        environment: EnvTable,
        table: ActionTable,
        own: QLambda,
        may_act_alone: bool,
        literal: bool,
    ) -> Translator:
        scratch = np.zeros(len(source.policy)), np.zeros(1, np.int64)
        return cls(source, environment, table, own, may_act_alone, literal, *scratch)

    @kernel
    def begin(self) -> None:
        self.source.begin()
        self.own.begin()

    @kernel
    def choose(self, state: Floats, rng: np.random.Generator) -> int:
        """By the way with the lower entropy (Eqs. 7 and 8)."""
        source, own = self.source, self.own
        source.consider(state)
        own.consider(state)
        self.drawn[0] = draw(source.policy, rng)
        way_1 = entropy(source.policy) + self.table.translate(self.drawn[0])
        way_2 = entropy(own.policy) if self.may_act_alone else math.inf
        return own.commit(draw(self.table.policy if way_1 < way_2 else own.policy, rng))

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        self.environment.likelihoods(state, next_state, self.likelihoods)
        for source_action in range(len(self.likelihoods)):
            if source_action == self.drawn[0] or not self.literal:
                self.table.associate(source_action, action, self.likelihoods[source_action])
        self.own.learn(state, action, reward, next_state, ended)
