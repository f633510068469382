"""Stands between users' learners and the kernels, which check no index and lend out their own state."""

import numbers

import numpy as np

from lsf.arrays import Floats
from lsf.control.episodes import Learner, Model
from lsf.errors import LsfError


class GuardedModel:
    def __init__(self, model: Model) -> None:
        self.begin, self._learn = model.begin, model.learn

    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        self._learn(state.copy(), action, reward, next_state.copy(), ended)


class GuardedLearner(GuardedModel):
    def __init__(self, learner: Learner, name: str, actions: int) -> None:
        super().__init__(learner)
        self._choose, self._name, self._actions = learner.choose, name, actions

    def choose(self, state: Floats, rng: np.random.Generator) -> int:
        action = self._choose(state.copy(), rng)
        if not (isinstance(action, numbers.Integral) and 0 <= action < self._actions):
            raise LsfError(
                f"{self._name!r} chose the action {action!r:.60}; "
                f"choose must return a whole number from 0 to {self._actions - 1}"
            )
        return int(action)
