"""Learning a user's Gymnasium environment."""

import copy
import math
from typing import Any

import gymnasium
import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.fusion.context import Behavior, Context
from lsf.fusion.settings import GymSettings
from lsf.learning.basis import grid_basis
from lsf.learning.boltzmann import Schedule
from lsf.learning.q_lambda import Rates
from lsf.tasks.choice import ChoiceTask
from lsf.tasks.gym_world import GymWorld, make_env, survey
from lsf.worlds.outcome import Outcome
from lsf.worlds.trajectory import Trajectory

ASSESSED_EPISODES = 100
_UNITS, _MOST_LEVELS = 4096, 20


class GymTask(ChoiceTask):
    """Its basis and rates are fitted to the environment's own scales."""

    strategies = ("scratch",)

    def __init__(self, name: str, robot: str, source: Any, settings: GymSettings) -> None:
        self.name, self.robot, self.source, self.settings = name, robot, source, settings
        self._world = GymWorld(make_env(source, name), name, settings.time_limit)
        low, high, rewards = survey(self._world)
        levels = settings.levels or min(round(_UNITS ** (1 / len(low))), _MOST_LEVELS)
        self.basis = grid_basis(low, high, [levels] * len(low), width=settings.width)
        self.reward_scale = float(np.abs(rewards).mean()) or 1.0
        # Where every step costs, the far end is all that matters, and discounting would hide it.
        self.discount = settings.discount or (1.0 if rewards.max() <= 0 > rewards.min() else 0.99)
        # Values that start too high make it try what it has not, as zero does where steps cost.
        horizon = 1 / max(1 - self.discount, 1 / self._world.time_limit)
        self.initial_value = max(float(rewards.mean()), 0.0) * horizon

    def actions(self, context: Context) -> tuple[str, ...]:
        return tuple(f"action {action}" for action in self._world.actions)

    def make_world(self, context: Context) -> GymWorld:
        return self._world

    def rates(self, context: Context) -> Rates:
        """An update moves Q by α |φ|² of its error, and |φ|² shrinks with every dimension."""
        own, centres = self.settings, self.basis.centres
        features = self.basis.dense(centres.mean(axis=0))
        step_size = Schedule(*own.step_size.values(1 / float(features @ features)))
        temperature = Schedule(*own.temperature.values(self.reward_scale))
        return Rates(step_size, temperature, self.discount, own.trace_decay, context.settings.q.trace_cap)

    def score(self, results: np.ndarray) -> Floats:
        return results["return"].copy()

    def assess(self, context: Context, behavior: Behavior, rng: np.random.Generator) -> dict[str, float]:
        results = self.run(context, behavior, context.tests or ASSESSED_EPISODES, rng, learning=False)
        figures = {"return": float(results["return"].mean())}
        if len(results) > 1:
            figures["return_standard_error"] = float(results["return"].std(ddof=1) / math.sqrt(len(results)))
        return figures | {"decisions": float(results["decisions"].mean())}

    def record(
        self, context: Context, behavior: Behavior, rng: np.random.Generator, learning: bool
    ) -> Trajectory:
        """The episode is played again for its pictures, as they are wanted, so that none need be kept."""
        outcome = Outcome(self.run(context, behavior, 1, rng, learning)["outcome"][0])
        seed, taken = self._world.seed, self._world.taken
        env = make_env(self.source, self.name, filmed=True)
        # Stages that stand side by side are played at once, so each needs an instance to itself.
        double = GymWorld(
            copy.deepcopy(env) if env is self.source else env, self.name, self.settings.time_limit
        )
        if double.env.render_mode != "rgb_array":
            raise InputError(f"{self.name} gives no frames to film; make it with render_mode='rgb_array'")

        def picture(row: int) -> np.ndarray:
            if row <= len(double.taken):
                double.restart(seed)
            for action in taken[len(double.taken) : row]:
                double.step(action)
            return np.asarray(double.env.render())

        try:
            picture(0)
        except gymnasium.error.DependencyNotInstalled as error:
            raise InputError(f"{self.name} cannot draw its frames: {error}") from None
        rows = np.zeros((len(taken) + 1, 4))
        rows[:, 0], rows[:-1, 3] = np.arange(len(rows)) * double.step_seconds, taken
        return Trajectory(rows, self.actions(context), outcome, picture=picture)
