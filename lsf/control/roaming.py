"""A MuJoCo robot in a maze. An action takes milliseconds of physics, so what lies between is Python."""

import math
from typing import Protocol

import numpy as np

from lsf.worlds.body import Body
from lsf.worlds.outcome import Outcome
from lsf.worlds.point import FULL_SPEED_COST, STEPS_PER_ACTION
from lsf.worlds.zones import FAILURE_REWARD

START_NOISE = 0.05
"""The most by which each joint starts off the rest pose (rad)."""
ACTION_COST = STEPS_PER_ACTION * FULL_SPEED_COST
"""The point robot's, so that returns compare across robots."""


class Actions(Protocol):
    def run(self, action: int, rng: np.random.Generator) -> None: ...

    def longest_ticks(self) -> int: ...


class Roaming:
    """The state is (x, y) in the maze's units, followed by (cos, sin) of the heading if that matters."""

    def __init__(
        self, body: Body, actions: Actions, scale: float, has_heading: bool, most_actions: int
    ) -> None:
        self.body, self.actions, self.scale, self.most_actions = body, actions, scale, most_actions
        self.state = np.zeros(4 if has_heading else 2)
        self.recorder, self.seconds = body.recorder, body.seconds

    def reset(self, rng: np.random.Generator) -> None:
        self.rng, self.actions_taken = rng, 0
        self.body.reset(rng)
        self._observe()

    def step(self, action: int) -> tuple[float, Outcome]:
        body = self.body
        body.start_action(action)
        self.actions.run(action, self.rng)
        self.actions_taken += 1
        if body.warnings.any():
            return 0.0, Outcome.DIVERGED
        tilt = self._observe()
        reward = body.earned[0] - ACTION_COST
        outcome = body.zones.outcome(self.actions_taken >= self.most_actions)
        if tilt > math.pi / 2 and outcome in (Outcome.RUNNING, Outcome.TIME_OUT):
            return reward + FAILURE_REWARD, Outcome.ROLLED_OVER
        return reward, outcome

    def _observe(self) -> float:
        """Updates the state, and returns the tilt."""
        pose = self.body.gauge.poses[0]
        heading = pose["heading"]
        state = pose["x"] / self.scale, pose["y"] / self.scale, math.cos(heading), math.sin(heading)
        self.state[:] = state[: len(self.state)]
        return float(pose["tilt"])
