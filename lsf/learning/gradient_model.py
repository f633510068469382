"""The paper's model module: a dynamics model and the reward model R ≈ b_aᵀ φ (Eq. 6)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats, Ints, Store
from lsf.compiling import compiled, kernel
from lsf.learning.basis import Basis
from lsf.learning.boltzmann import Schedule
from lsf.learning.dynamics import COLUMN_CAPACITY, FeatureMap, MixFS
from lsf.learning.sparse import Accumulator, Sparse
from lsf.learning.transitions import Transitions

LOGGED_STEPS = 1000
"""A model keeps its prediction errors on this many first steps."""


def embed_rewards(basis: Basis, points: Floats, rewards: Floats) -> Floats:
    """The least weights b with bᵀ φ(point) = reward at each point: b = Φ⁺ ρ."""
    activations = np.array([basis.dense(point) for point in points])
    touched = activations.any(axis=0)
    weights = np.zeros(len(basis.centres))
    # Close points give nearly equal rows, whose exact solution would be huge.
    weights[touched] = np.linalg.pinv(activations[:, touched], rcond=0.05) @ rewards
    return weights


@compiled
class GradientModel(NamedTuple):
    basis: Basis
    dynamics: FeatureMap | MixFS
    b: Floats
    """(units, actions)"""
    step_size: Schedule
    goal_reward: float
    """What an end at the goal earns, if the model was told of one; else infinite."""
    episodes: Ints
    transitions: Transitions
    stale: NDArray[np.bool_]
    """(actions, units): the columns of P_a to predict again."""
    stale_action: NDArray[np.bool_]
    drifted: NDArray[np.bool_]
    """(actions,): those whose A and d have moved too little to predict all columns again at once."""
    is_local: bool
    """Whether a step changes only the columns of the units that it began in. In MixFS, A and d move all."""
    errors: Floats
    """‖φ′ − prediction‖² of each first step, before learning from it."""
    steps: Ints
    features: Sparse
    next_features: Sparse
    column: Accumulator

    @classmethod
    def stored(
        cls,
        store: Store,
        basis: Basis,
        dynamics: FeatureMap | MixFS,
        actions: int,
        step_size: Schedule,
        goal_reward: float = math.inf,
    ) -> GradientModel:
        units = len(basis.centres)
        log = {} if "episodes" in store and "errors" not in store else store  # Format 1 kept no errors.
        return cls(
            basis,
            dynamics,
            store.setdefault("b", np.zeros((units, actions))),
            step_size,
            goal_reward,
            store.setdefault("episodes", np.zeros(1, np.int64)),
            Transitions.stored({}, units, actions, COLUMN_CAPACITY),
            np.ones((actions, units), bool),
            np.ones(actions, bool),
            np.zeros(actions, bool),
            isinstance(dynamics, FeatureMap),
            log.setdefault("errors", np.zeros(LOGGED_STEPS)),
            log.setdefault("steps", np.zeros(1, np.int64)),
            basis.vector(),
            basis.vector(),
            Accumulator.empty(units),
        )

    @kernel
    def begin(self) -> None:
        self.episodes[0] += 1
        for action in range(len(self.drifted)):
            if self.drifted[action]:
                self._outdate(action)

    @kernel
    def _outdate(self, action: int) -> None:
        self.stale_action[action], self.drifted[action] = True, False
        for unit in range(len(self.b)):
            self.stale[action, unit] = True

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        features, step = self.features, self.step_size.after(self.episodes[0])
        self.basis.activate(state, features)
        self.basis.activate(next_state, self.next_features)
        if ended:  # Nothing follows a true end, so planning does not bootstrap through the goal.
            self.next_features.size[0] = 0
        self.dynamics.miss(state, features, action, self.next_features)
        if self.steps[0] < len(self.errors):
            missed = self.dynamics.error.terms
            for i in range(missed.size[0]):
                self.errors[self.steps[0]] += missed.value[i] ** 2
            self.steps[0] += 1
        self.stale_action[action], self.drifted[action] = True, not self.is_local
        if self.dynamics.update(state, features, action, next_state, self.next_features, step):
            self._outdate(action)

        error = reward
        for i in range(features.size[0]):
            error -= self.b[features.at[i], action] * features.value[i]
        for i in range(features.size[0]):
            self.stale[action, features.at[i]] = True
            self.b[features.at[i], action] += step * error * features.value[i]

    @kernel
    def refresh(self) -> None:
        """Brings P_a up to date for the actions that have run since it was last read."""
        for action in range(len(self.stale)):
            for unit in range(len(self.b) if self.stale_action[action] else 0):
                if self.stale[action, unit]:
                    self.stale[action, unit] = False
                    self.dynamics.predict_column(unit, action, self.column)
                    self._end_at_goal(self.b[unit, action] / self.goal_reward)
                    self.transitions.write(unit, action, self.column)
            self.stale_action[action] = False

    @kernel
    def _end_at_goal(self, chance: float) -> None:
        """Without this an embedded goal could be collected again and again, and its value would grow."""
        terms, total = self.column.terms, 0.0
        for i in range(terms.size[0]):
            total += terms.value[i]
        if chance > 0.0 and total > 0.0:
            terms.scale(min(max(1.0 - chance, 0.0) / total, 1.0))
