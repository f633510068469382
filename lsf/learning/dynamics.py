"""The paper's two dynamics models, learned by gradient descent: Simple (Eq. 5) and MixFS (Eqs. 7 and 8)."""

from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Store
from lsf.compiling import compiled, helper, kernel
from lsf.learning.basis import Basis
from lsf.learning.sparse import Accumulator, Columns, Sparse

COLUMN_CAPACITY = 32
LINEAR_STEP_SHARE = 0.1
"""A_a learns this much slower than the rest, since x is not bounded as φ is."""


@helper
def constrain_column(column: Sparse) -> None:
    """Makes a column read as probabilities: entries in [0, 1], and a sum of at most 1."""
    total = 0.0
    for i in range(column.size[0]):
        column.value[i] = min(max(column.value[i], 0.0), 1.0)
        total += column.value[i]
    if total > 1.0:
        column.scale(1.0 / total)


@compiled
class FeatureMap(NamedTuple):
    """φ′ ≈ F_a φ (Eq. 5). With `constrained` this is the Simple model; without, MixFS's δF_a."""

    matrices: Columns
    constrained: bool
    error: Accumulator
    column: Accumulator

    @classmethod
    def stored(cls, store: Store, units: int, actions: int, constrained: bool) -> FeatureMap:
        matrices = Columns.stored(store, "F", units, actions, COLUMN_CAPACITY)
        return cls(matrices, constrained, Accumulator.empty(units), Accumulator.empty(units))

    @kernel
    def update(
        self, state: Floats, features: Sparse, action: int, next_state: Floats, target: Sparse, step: float
    ) -> None:
        """F_a ← F_a + β (target − F_a φ) φᵀ."""
        self.error.clear()
        self.error.add_vector(target, 1.0)
        for i in range(features.size[0]):
            self.matrices.add_to(self.error, features.at[i], action, -features.value[i])
        for i in range(features.size[0]):
            self.predict_column(features.at[i], action, self.column)
            self.column.add_vector(self.error.terms, step * features.value[i])
            if self.constrained:
                constrain_column(self.column.terms)
            self.matrices.write(features.at[i], action, self.column)

    @kernel
    def predict_column(self, unit: int, action: int, column: Accumulator) -> None:
        column.clear()
        self.matrices.add_to(column, unit, action, 1.0)


@compiled
class StateMap(NamedTuple):
    """x̂ = x + A_a x + B_a φ + d_a (Eq. 8). A_a and d_a are what carries over to another task."""

    A: Floats
    """(actions, state, state)"""
    B: Floats
    """(units, actions, state)"""
    d: Floats
    """(actions, state)"""
    predicted: Floats

    @classmethod
    def stored(cls, store: Store, basis: Basis, actions: int) -> StateMap:
        units, size = basis.centres.shape
        return cls(
            store.setdefault("A", np.zeros((actions, size, size))),
            store.setdefault("B", np.zeros((units, actions, size))),
            store.setdefault("d", np.zeros((actions, size))),
            np.zeros(size),
        )

    @kernel
    def predict_anywhere(self, state: Floats, action: int) -> None:
        """Sets `predicted` to x + A_a x + d_a: the part that knows nothing of the task."""
        for i in range(len(state)):
            self.predicted[i] = state[i] + self.d[action, i]
            for j in range(len(state)):
                self.predicted[i] += self.A[action, i, j] * state[j]

    @kernel
    def add_local(self, unit: int, action: int, activation: float) -> None:
        """Adds one unit's term of B_a φ to the prediction."""
        for i in range(len(self.predicted)):
            self.predicted[i] += activation * self.B[unit, action, i]


@compiled
class MixFS(NamedTuple):
    """φ′ ≈ δF_a φ + φ(x̂) (Eq. 7)."""

    basis: Basis
    states: StateMap
    residual: FeatureMap
    predicted_features: Sparse
    target: Accumulator

    @classmethod
    def stored(cls, store: Store, basis: Basis, actions: int) -> MixFS:
        units = len(basis.centres)
        residual = FeatureMap.stored(store, units, actions, constrained=False)
        return cls(
            basis, StateMap.stored(store, basis, actions), residual, basis.vector(), Accumulator.empty(units)
        )

    @kernel
    def update(
        self, state: Floats, features: Sparse, action: int, next_state: Floats, target: Sparse, step: float
    ) -> None:
        states, predicted = self.states, self.states.predicted
        states.predict_anywhere(state, action)
        for i in range(features.size[0]):
            states.add_local(features.at[i], action, features.value[i])
        self.basis.activate(predicted, self.predicted_features)
        self.target.clear()
        self.target.add_vector(target, 1.0)
        self.target.add_vector(self.predicted_features, -1.0)
        self.residual.update(state, features, action, next_state, self.target.terms, step)

        # The descent is stable while β (1 + ‖φ‖² + 0.1 ‖x‖²) < 2, which a large step or state would break.
        curvature = 2.0
        for j in range(len(state)):
            curvature += LINEAR_STEP_SHARE * state[j] ** 2
        step = min(step, 1.0 / curvature)
        for i in range(len(state)):
            change = step * (next_state[i] - predicted[i])
            states.d[action, i] += change
            for j in range(len(state)):
                states.A[action, i, j] += LINEAR_STEP_SHARE * change * state[j]
            for k in range(features.size[0]):
                states.B[features.at[k], action, i] += change * features.value[k]

    @kernel
    def predict_column(self, unit: int, action: int, column: Accumulator) -> None:
        """The prediction from the unit's centre, with φ there taken as that unit alone."""
        self.states.predict_anywhere(self.basis.centres[unit], action)
        self.states.add_local(unit, action, 1.0)
        self.basis.activate(self.states.predicted, self.predicted_features)
        self.residual.predict_column(unit, action, column)
        column.add_vector(self.predicted_features, 1.0)
        constrain_column(column.terms)
