"""Estimates A_a and d_a from the step that each action makes when nothing is in its way.

A mean would be shortened by walls and bent by wind. Free steps agree with each other and disturbed ones
scatter or fall short, so the estimate is the densest cluster of long steps. Steps are taken in the robot's
own frame, so one sample serves every place and heading, and A_a never depends on the position.
"""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints, Store
from lsf.compiling import compiled, helper, kernel
from lsf.learning.basis import Basis
from lsf.learning.dynamics import StateMap

SAMPLES = 48
TRIES = 6
"""An action's step is in doubt until it has been tried in this many places, or was carried over."""
CLUSTER_WIDTH = 0.08
"""Relative to a step's length."""
NOTABLE = 0.15
"""In grid spacings. A shorter step says nothing, and a smaller change is not worth planning again for."""
GUESSED_LENGTH = 3.0
"""In grid spacings."""


@helper
def own_step(state: Floats, next_state: Floats) -> tuple[float, float, float]:
    """(ahead, left, turn) for a state (x, y, cos, sin), and (Δx, Δy, 0) for a state (x, y)."""
    dx, dy = next_state[0] - state[0], next_state[1] - state[1]
    if len(state) == 2:
        return dx, dy, 0.0
    cos, sin = state[2], state[3]
    turn = math.atan2(cos * next_state[3] - sin * next_state[2], cos * next_state[2] + sin * next_state[3])
    return cos * dx + sin * dy, cos * dy - sin * dx, turn


@compiled
class FreeSteps(NamedTuple):
    states: StateMap
    samples: Floats
    """(actions, SAMPLES, 3)"""
    counts: Ints
    tries: Ints
    steps: Floats
    """(actions, 3): the steps that A_a and d_a express."""
    spacing: Floats
    """Of the basis, along each component of a step."""

    @classmethod
    def stored(cls, store: Store, basis: Basis, actions: int) -> FreeSteps:
        """Starts from the A and d in `store`, if it has any."""
        carried = "d" in store and "step_counts" not in store
        own = cls(
            StateMap.stored(store, basis, actions),
            store.setdefault("step_samples", np.zeros((actions, SAMPLES, 3))),
            store.setdefault("step_counts", np.zeros(actions, np.int64)),
            store.setdefault("step_tries", np.zeros(actions, np.int64)),
            store.setdefault("steps", np.zeros((actions, 3))),
            np.array([basis.spacing[0], basis.spacing[0], basis.spacing[-1]]),
        )
        origin = np.array([0.0, 0.0, 1.0, 0.0][: basis.centres.shape[1]])
        for action in range(actions if carried else 0):
            own.states.predict_anywhere(origin, action)
            own.steps[action] = own_step(origin, own.states.predicted)
            if own.steps[action].any():
                own.samples[action, :2] = own.steps[action]
                own.counts[action], own.tries[action] = 2, TRIES
        return own

    @kernel
    def length(self, ahead: float, left: float, turn: float) -> float:
        """In grid spacings."""
        spacing = self.spacing
        return math.sqrt((ahead / spacing[0]) ** 2 + (left / spacing[1]) ** 2 + (turn / spacing[2]) ** 2)

    @kernel
    def separation(self, step: Floats, ahead: float, left: float, turn: float) -> float:
        return self.length(step[0] - ahead, step[1] - left, step[2] - turn)

    @kernel
    def guess(self, action: int, ahead: float, left: float, turn: float) -> bool:
        """Takes in a step that ended its episode: cut short or swept away, it gives a direction at best."""
        if self.counts[action] > 0:
            return False
        moved = math.hypot(ahead, left) / self.spacing[0]
        share = GUESSED_LENGTH / max(moved, GUESSED_LENGTH)
        self._express(action, share * ahead, share * left, turn)
        return True

    @kernel
    def include(self, action: int, ahead: float, left: float, turn: float) -> bool:
        """Takes in a step from a new place, and says whether predictions have changed."""
        self.tries[action] += 1
        settled = self.tries[action] == TRIES
        count, samples = self.counts[action], self.samples[action]
        if count == SAMPLES or self.length(ahead, left, turn) < NOTABLE:
            return settled
        samples[count, 0], samples[count, 1], samples[count, 2] = ahead, left, turn
        self.counts[action] = count + 1

        best = 0.0
        for centre in samples[: count + 1]:
            length = self.length(centre[0], centre[1], centre[2])
            support = sum_ahead = sum_left = sum_turn = 0.0
            for other in samples[: count + 1]:
                distance = self.separation(centre, other[0], other[1], other[2])
                weight = math.exp(-((distance / (CLUSTER_WIDTH * length)) ** 2))
                support += weight
                sum_ahead += weight * other[0]
                sum_left += weight * other[1]
                sum_turn += weight * other[2]
            if support**2 * length > best:
                best = support**2 * length
                ahead, left, turn = sum_ahead / support, sum_left / support, sum_turn / support
        notable = max(NOTABLE, CLUSTER_WIDTH * self.length(ahead, left, turn))
        if count > 0 and self.separation(self.steps[action], ahead, left, turn) < notable:
            return settled
        self._express(action, ahead, left, turn)
        return True

    @kernel
    def _express(self, action: int, ahead: float, left: float, turn: float) -> None:
        self.steps[action, 0], self.steps[action, 1], self.steps[action, 2] = ahead, left, turn
        A, d = self.states.A[action], self.states.d[action]
        if len(d) == 2:
            d[0], d[1] = ahead, left
        else:  # In (x, y, cos, sin), moving and turning are both rotations of the heading.
            A[0, 2], A[0, 3], A[1, 2], A[1, 3] = ahead, -left, left, ahead
            A[2, 2] = A[3, 3] = math.cos(turn) - 1.0
            A[2, 3], A[3, 2] = -math.sin(turn), math.sin(turn)
