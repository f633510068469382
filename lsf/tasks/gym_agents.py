"""What `Run.agent()` returns for a Gymnasium task."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lsf.control.episodes import Learner
from lsf.control.policy import Policy
from lsf.tasks.gym_spaces import Spaces


class PolicyAgent:
    def __init__(self, spaces: Spaces, policy: Policy) -> None:
        self._spaces, self._policy = spaces, policy
        self.begin()

    def begin(self, goal_xy: ArrayLike | None = None) -> None:
        self._steps = 0

    def act(self, observation: Any) -> Any:
        action = np.empty(self._spaces.action_size)
        self._policy.act(self._spaces.checked_vector(observation), self._steps, action)
        self._steps += 1
        return self._spaces.action(action)


class LearnerAgent:
    def __init__(self, spaces: Spaces, learner: Learner) -> None:
        self._spaces, self._learner = spaces, learner
        self.begin()

    def begin(self, goal_xy: ArrayLike | None = None) -> None:
        self._rng = np.random.default_rng(0)
        self._learner.begin()

    def act(self, observation: Any) -> int:
        return self._spaces.choices[self._learner.choose(self._spaces.checked_vector(observation), self._rng)]
