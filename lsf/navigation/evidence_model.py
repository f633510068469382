"""MixFS fitted by weight of evidence instead of by gradient: the model of the method `lsf`.

Column k of action a is Eq. 7 at the unit's centre, φ(x̂) + δF_a[:, k], with

    δF_a[:, k] = w (what followed a near k, on average − φ(x̂)),    w = 1 − exp(−evidence / doubt).

So an untried move is predicted by A_a and d_a alone, and one real step nearly replaces the prediction.
The reward model is the chance of reaching the goal: time is priced by the discount, and any other end
by the value that it forfeits. Values are then never negative, so giving up is never worth it.
"""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints, Store
from lsf.compiling import compiled, kernel
from lsf.learning.basis import Basis
from lsf.learning.sparse import Accumulator, Columns, Sparse
from lsf.navigation.free_steps import TRIES, FreeSteps, own_step
from lsf.navigation.landmarks import Landmarks

COLUMN_CAPACITY = 8
_ASTRAY = 0.8
"""A move went astray if it missed its free step by this share of that step's length."""
_LEAST_ACTIVATION = 0.0025
_ORIGIN_POWER, _DESTINATION_POWER = 0.7, 2.0
"""A step informs the units around its origin broadly, but its destination sharply: that may be by a wall."""


class Weighing(NamedTuple):
    doubt: float
    memory: float
    blocked_penalty: float
    repeat_penalty: float
    """Value leaks through thin walls, where a unit straddles them. The penalties forfeit a share of the
    future after a move that went astray, or that this episode has made before, until the leak closes."""


@compiled
class EvidenceModel(NamedTuple):
    basis: Basis
    weighing: Weighing
    free: FreeSteps
    landmarks: Landmarks
    evidence: Floats
    """(units, actions)"""
    followed: Columns
    b: Floats
    occupied: Ints
    """Whether the robot has ever been nearest to a unit. The rest may be inside walls."""
    changed: Accumulator
    """The columns, as unit × actions + action, that a planner has yet to read again."""
    last_taken: Ints
    episode: Ints
    features: Sparse
    next_features: Sparse
    column: Accumulator

    @classmethod
    def stored(
        cls, store: Store, basis: Basis, actions: int, landmarks: Landmarks, weighing: Weighing
    ) -> EvidenceModel:
        units = len(basis.centres)
        return cls(
            basis,
            weighing,
            FreeSteps.stored(store, basis, actions),
            landmarks._replace(goal=store.setdefault("goal", landmarks.goal.copy())),
            store.setdefault("evidence", np.zeros((units, actions))),
            Columns.stored(store, "followed", units, actions, COLUMN_CAPACITY),
            store.setdefault("b", np.zeros((units, actions))),
            store.setdefault("occupied", np.zeros(units, np.int64)),
            Accumulator.stored_set(store, "changed", units * actions),
            np.zeros((units, actions), np.int64),
            np.zeros(1, np.int64),
            basis.vector(),
            basis.vector(),
            Accumulator.empty(units),
        )

    @kernel
    def begin(self) -> None:
        self.episode[0] += 1

    @kernel
    def surround(self, state: Floats, features: Sparse) -> None:
        """The units whose evidence bears on acting from `state`, the nearest first."""
        self._locate(state, _ORIGIN_POWER, features)

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        features, free = self.features, self.free
        self.surround(state, features)
        self._occupy(features.at[0])
        self._locate(next_state, _DESTINATION_POWER, self.next_features)
        self._occupy(self.next_features.at[0])
        if ended and reward > 0.0 and self.landmarks.goal[2] == 0.0:
            self._place_goal(state, next_state)

        here = features.at[0]
        ahead, left, turn = own_step(state, next_state)
        if self.evidence[here, action] < 0.5 and (
            free.guess(action, ahead, left, turn) if ended else free.include(action, ahead, left, turn)
        ):
            self.reconsider(action)

        future, step = 0.0 if ended else 1.0, free.steps[action]
        if free.separation(step, ahead, left, turn) > _ASTRAY * free.length(step[0], step[1], step[2]):
            future *= 1.0 - self.weighing.blocked_penalty
        if self.last_taken[here, action] == self.episode[0]:
            future *= 1.0 - self.weighing.repeat_penalty
        self.last_taken[here, action] = self.episode[0]

        states = free.states
        states.predict_anywhere(state, action)
        for i in range(features.size[0]):
            unit, weight = features.at[i], features.value[i]
            self.evidence[unit, action] = min(self.evidence[unit, action], self.weighing.memory) + weight
            share = weight / self.evidence[unit, action]
            self.b[unit, action] += share * (max(reward, 0.0) - self.b[unit, action])
            for axis in range(len(state)):
                residual = next_state[axis] - states.predicted[axis]
                states.B[unit, action, axis] += share * (residual - states.B[unit, action, axis])
            self.column.clear()
            self.followed.add_to(self.column, unit, action, 1.0 - share)
            self.column.add_vector(self.next_features, share * future)
            self.followed.write(unit, action, self.column)
            self.changed.add(unit * self.b.shape[1] + action, 0.0)

    @kernel
    def predict(self, unit: int, action: int, column: Accumulator) -> float:
        """Writes P_a[:, unit] into `column` and returns b_a[unit]."""
        unproven = math.exp(-self.evidence[unit, action] / self.weighing.doubt)
        column.clear()
        self.followed.add_to(column, unit, action, 1.0 - unproven)

        centre, states, spacing = self.basis.centres[unit], self.free.states, self.basis.spacing[0]
        states.predict_anywhere(centre, action)
        states.add_local(unit, action, 1.0 - unproven)
        x, y, dx, dy = centre[0], centre[1], states.predicted[0] - centre[0], states.predicted[1] - centre[1]
        safe = unproven * (1.0 - self.landmarks.chance_of_loss(x, y, dx, dy, spacing))
        if self.free.tries[action] < TRIES:  # Hope for the best, so that the action gets tried.
            arrives = 1.0
        elif self.landmarks.goal[2] > 0.0:
            arrives = self.landmarks.chance_of_goal(x, y, dx, dy, spacing)
        else:  # The goal may be anywhere that the robot has not been.
            arrives = 1.0 - self.occupied[unit]
        if safe > 0.0 and arrives < 1.0:
            self.basis.activate(states.predicted, self.next_features)
            column.add_vector(self.next_features, safe * (1.0 - arrives))
        return (1.0 - unproven) * self.b[unit, action] + safe * arrives

    @kernel
    def look_ahead(
        self, state: Floats, features: Sparse, action: int, values: Floats, discount: float
    ) -> float:
        """What `action` is worth if Eq. 8 holds at this very state, given the units' `values`."""
        states = self.free.states
        states.predict_anywhere(state, action)
        for i in range(features.size[0]):
            states.add_local(features.at[i], action, features.value[i])
        dx, dy = states.predicted[0] - state[0], states.predicted[1] - state[1]
        arrives = self.landmarks.chance_of_goal(state[0], state[1], dx, dy, 0.5 * self.basis.spacing[0])
        self._locate(states.predicted, 1.0, self.next_features)
        future = 0.0
        for i in range(self.next_features.size[0]):
            future += self.next_features.value[i] * values[self.next_features.at[i]]
        return arrives + (1.0 - arrives) * discount * future

    @kernel
    def _locate(self, state: Floats, power: float, features: Sparse) -> None:
        self.basis.activate(state, features)
        nearest, found, total = features.value[0], features.size[0], 0.0
        features.size[0] = 0
        for i in range(found):
            relative = features.value[i] / nearest
            if i == 0 or (relative > _LEAST_ACTIVATION and self.occupied[features.at[i]]):
                features.append(features.at[i], relative**power)
                total += relative**power
        features.scale(1.0 / total)

    @kernel
    def _occupy(self, unit: int) -> None:
        if not self.occupied[unit]:
            self.occupied[unit] = 1
            for action in range(self.b.shape[1] if self.landmarks.goal[2] == 0.0 else 0):
                self.changed.add(unit * self.b.shape[1] + action, 0.0)

    @kernel
    def _place_goal(self, state: Floats, next_state: Floats) -> None:
        """The goal that the model was not told of lies somewhere along the step that found it."""
        goal = self.landmarks.goal
        goal[0], goal[1] = (state[0] + next_state[0]) / 2, (state[1] + next_state[1]) / 2
        goal[2] = math.hypot(next_state[0] - goal[0], next_state[1] - goal[1]) + 1e-9
        for action in range(self.b.shape[1]):
            self.reconsider(action)

    @kernel
    def reconsider(self, action: int) -> None:
        for unit in range(len(self.b)):
            self.changed.add(unit * self.b.shape[1] + action, 0.0)
