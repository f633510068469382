"""The paper's two dynamics models, learned by gradient descent: Simple (Eq. 5) and MixFS (Eqs. 7 and 8)."""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Store
from lsf.compiling import compiled, helper, kernel
from lsf.learning.basis import Basis
from lsf.learning.sparse import Accumulator, Columns, Sparse

COLUMN_CAPACITY = 32
LINEAR_STEP_SHARE = 0.1
"""A_a learns this much slower than the rest, since x is not bounded as φ is."""
UNHINDERED = 0.8
"""A step that covers less than this share of the predicted one has probably met a wall."""
CARRIED_WEIGHT = 4.0
"""A carried A_a and d_a count for this many steps."""
_LEAST_PROGRESS = 0.25
"""Hindered steps keep a little weight, so that a wrong first estimate cannot last."""
_SURPRISING_PROGRESS = 1.5
_JITTER = 0.2
"""In grid spacings."""
_NOTABLE_STEP = 0.05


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
    def miss(self, state: Floats, features: Sparse, action: int, target: Sparse) -> None:
        """Sets `error` to target − F_a φ."""
        self.error.clear()
        self.error.add_vector(target, 1.0)
        for i in range(features.size[0]):
            self.matrices.add_to(self.error, features.at[i], action, -features.value[i])

    @kernel
    def update(
        self, state: Floats, features: Sparse, action: int, next_state: Floats, target: Sparse, step: float
    ) -> bool:
        """F_a ← F_a + β e φᵀ, with the error e of the last `miss`. Returns False: no other unit changes."""
        for i in range(features.size[0]):
            self.predict_column(features.at[i], action, self.column)
            self.column.add_vector(self.error.terms, step * features.value[i])
            if self.constrained:
                constrain_column(self.column.terms)
            self.matrices.write(features.at[i], action, self.column)
        return False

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
class StepFit(NamedTuple):
    """Fits A_a and d_a on their own, so that they come to hold the robot's unhindered step.

    That step is the same everywhere. So it is d_a for a state (x, y), and A_a's last two columns for a state
    (x, y, cos, sin). Each descent is weighted by how new its place is and by how little it was hindered.
    """

    visits: Floats
    """(units, actions): the sum of φ over the action's steps."""
    weights: Floats
    """(actions, state): the sum of the weights so far."""
    jitter: float
    """A displacement this short may be noise, as that of a turn on the spot is."""

    @classmethod
    def stored(cls, store: Store, basis: Basis, states: StateMap) -> StepFit:
        carried = states.A.any(axis=2) | states.d.any(axis=1, keepdims=True)
        return cls(
            store.setdefault("visits", np.zeros(states.B.shape[:2])),
            store.setdefault("step_weights", CARRIED_WEIGHT * carried),
            _JITTER * basis.spacing[0],
        )

    @kernel
    def descend(
        self, states: StateMap, state: Floats, features: Sparse, action: int, next_state: Floats
    ) -> float:
        """Takes one gradient step on ‖x′ − x − A_a x − d_a‖², and returns its largest step size."""
        states.predict_anywhere(state, action)
        predicted, weights, novelty, largest_step = states.predicted, self.weights[action], 0.0, 0.0
        for i in range(features.size[0]):
            novelty += features.value[i] / (1.0 + self.visits[features.at[i], action])
            self.visits[features.at[i], action] += features.value[i]
        progress = self._share_covered(state, predicted, next_state)
        for i in range(len(state)):
            weight = novelty
            if i < 2:  # Walls hinder moving, and hardly turning.
                weight *= min(max(progress / UNHINDERED, _LEAST_PROGRESS), 1.0) ** 4
                if progress > _SURPRISING_PROGRESS:  # Then it was the earlier steps that were hindered.
                    weights[i] /= progress**2
            weights[i] += weight
            # A step informs only the column along its heading, which is one of two.
            step = min(max(len(state) - 2, 1) * weight / weights[i], 1.0)
            change, largest_step = step * (next_state[i] - predicted[i]), max(step, largest_step)
            if len(state) == 2:
                states.d[action, i] += change
            for j in range(2, len(state)):
                states.A[action, i, j] += change * state[j]
        return largest_step

    @kernel
    def _share_covered(self, state: Floats, predicted: Floats, next_state: Floats) -> float:
        """Returns the displacement along the predicted one, as a share of that."""
        x, y = next_state[0] - state[0], next_state[1] - state[1]
        along_x, along_y = predicted[0] - state[0], predicted[1] - state[1]
        length = math.hypot(along_x, along_y)
        if length < self.jitter:
            return max(math.hypot(x, y) / self.jitter, 1.0)
        return (x * along_x + y * along_y) / length**2


@compiled
class MixFS(NamedTuple):
    """φ′ ≈ δF_a φ + φ(x̂) (Eq. 7)."""

    basis: Basis
    states: StateMap
    residual: FeatureMap
    staged: bool
    """Whether A and d, then B, then δF each learn what the ones before leave. Otherwise all learn at once."""
    fit: StepFit
    predicted_features: Sparse
    target: Accumulator
    error: Accumulator

    @classmethod
    def stored(cls, store: Store, basis: Basis, actions: int, staged: bool = False) -> MixFS:
        units, states = len(basis.centres), StateMap.stored(store, basis, actions)
        residual = FeatureMap.stored(store, units, actions, constrained=False)
        fit = StepFit.stored(store if staged else {}, basis, states)
        return cls(
            basis, states, residual, staged, fit, basis.vector(), Accumulator.empty(units), residual.error
        )

    @kernel
    def miss(self, state: Floats, features: Sparse, action: int, target: Sparse) -> None:
        """Sets `error` to target − φ(x̂) − δF_a φ."""
        self._predict_state(state, features, action)
        self.basis.activate(self.states.predicted, self.predicted_features)
        self.target.clear()
        self.target.add_vector(target, 1.0)
        self.target.add_vector(self.predicted_features, -1.0)
        self.residual.miss(state, features, action, self.target.terms)

    @kernel
    def update(
        self, state: Floats, features: Sparse, action: int, next_state: Floats, target: Sparse, step: float
    ) -> bool:
        """Follows `miss`. Returns whether predictions have changed notably at other units too."""
        states, predicted = self.states, self.states.predicted
        local_step, shared_step, moved_all = step, 0.0, True
        if self.staged:
            # A step that ends its episode may have been cut short or swept away.
            moved_all = target.size[0] > 0 and (
                self.fit.descend(states, state, features, action, next_state) > _NOTABLE_STEP
            )
            self._predict_state(state, features, action)
        else:
            self.residual.update(state, features, action, next_state, self.target.terms, step)
            # The descent is stable while β (1 + ‖φ‖² + 0.1 ‖x‖²) < 2, which a large state would break.
            curvature = 2.0
            for j in range(len(state)):
                curvature += LINEAR_STEP_SHARE * state[j] ** 2
            local_step = shared_step = min(step, 1.0 / curvature)
        for i in range(len(state)):
            error = next_state[i] - predicted[i]
            states.d[action, i] += shared_step * error
            for j in range(len(state)):
                states.A[action, i, j] += LINEAR_STEP_SHARE * (shared_step * error) * state[j]
            for k in range(features.size[0]):
                states.B[features.at[k], action, i] += local_step * error * features.value[k]
        if self.staged:
            self.miss(state, features, action, target)
            self.residual.update(state, features, action, next_state, self.target.terms, step)
        return moved_all

    @kernel
    def _predict_state(self, state: Floats, features: Sparse, action: int) -> None:
        self.states.predict_anywhere(state, action)
        for i in range(features.size[0]):
            self.states.add_local(features.at[i], action, features.value[i])

    @kernel
    def predict_column(self, unit: int, action: int, column: Accumulator) -> None:
        """The prediction from the unit's centre, with φ there taken as that unit alone."""
        self.states.predict_anywhere(self.basis.centres[unit], action)
        self.states.add_local(unit, action, 1.0)
        self.basis.activate(self.states.predicted, self.predicted_features)
        self.residual.predict_column(unit, action, column)
        column.add_vector(self.predicted_features, 1.0)
        constrain_column(column.terms)
