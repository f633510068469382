"""Learning a user's Gymnasium environment."""

import copy
import functools
import math
from typing import Any

import gymnasium
import numpy as np

from lsf.arrays import Floats
from lsf.control.policy import Policy
from lsf.errors import InputError
from lsf.fusion.context import Agent, Behavior, Context
from lsf.fusion.needs import Choices, Need
from lsf.fusion.settings import GymSettings
from lsf.learning.basis import grid_basis
from lsf.learning.boltzmann import Schedule
from lsf.learning.q_lambda import Rates
from lsf.tasks.choice import ChoiceTask
from lsf.tasks.gym_agents import LearnerAgent, PolicyAgent
from lsf.tasks.gym_world import GymWorld, Survey, covered_box, make_env, survey
from lsf.tasks.vectors import Continuous, Episode, Scales, VectorBehavior
from lsf.worlds.outcome import Outcome
from lsf.worlds.trajectory import Trajectory

_GRID_TESTS, _VECTOR_TESTS = 100, 20
"""The episodes of an assessment, where a grid applies and elsewhere."""
_USUAL_STEPS = 1_000_000
_UNITS, _MOST_LEVELS, _MOST_GRID_DIMENSIONS = 4096, 20, 8


class GymTask(ChoiceTask, Continuous):
    """Everything that learns in it is fitted to the environment's own scales, as random play shows them."""

    selection = "progress"

    def __init__(self, name: str, robot: str, source: Any, settings: GymSettings) -> None:
        self.name, self.robot, self.source, self.settings = name, robot, source, settings
        world = self._world = GymWorld(make_env(source, name), name, settings.time_limit)
        self.observation_size, self.action_size = len(world.state), world.spaces.action_size
        self.time_limit, self.step_seconds = world.time_limit, world.step_seconds
        self.has_grid = bool(world.spaces.choices) and self.observation_size <= _MOST_GRID_DIMENSIONS
        if self.has_grid:
            self._fit_grid(*self._survey)
        else:
            self.strategies = ("feedback", "linear") + ("gait",) * (not world.spaces.choices)
            self.usual_budget = {"steps": _USUAL_STEPS}

    def offers(self, need: type[Need], context: Context) -> bool:
        lacks = {Choices: not self.has_grid, Continuous: self._world.spaces.choices}
        return isinstance(self, need) and not lacks.get(need)

    @functools.cached_property
    def _survey(self) -> Survey:
        return survey(self._world)

    @functools.cached_property
    def scales(self) -> Scales:
        states, rewards = self._survey
        spread = np.where(np.ptp(states, axis=0) > 0, states.std(axis=0), 1.0)
        return Scales(states.mean(axis=0), spread, float(rewards.mean()))

    def _fit_grid(self, states: Floats, rewards: Floats) -> None:
        settings, (low, high) = self.settings, covered_box(self._world.spaces.observed, states)
        levels = settings.levels or min(round(_UNITS ** (1 / len(low))), _MOST_LEVELS)
        self.basis = grid_basis(low, high, [levels] * len(low), width=settings.width)
        self.reward_scale = float(np.abs(rewards).mean()) or 1.0
        # Where every step costs, the far end is all that matters, and discounting would hide it.
        self.discount = settings.discount or (1.0 if rewards.max() <= 0 > rewards.min() else 0.99)
        # Values that start too high make it try what it has not, as zero does where steps cost.
        horizon = 1 / max(1 - self.discount, 1 / self.time_limit)
        self.initial_value = max(float(rewards.mean()), 0.0) * horizon

    def actions(self, context: Context) -> tuple[str, ...]:
        return tuple(f"action {action}" for action in self._world.spaces.choices)

    def run(
        self, context: Context, behavior: Behavior, count: int, rng: np.random.Generator, learning: bool
    ) -> np.ndarray:
        if not isinstance(behavior, VectorBehavior):
            return super().run(context, behavior, count, rng, learning)
        behavior.begin(context, rng)
        policy = behavior.policy(self)
        return self.results([self.play(policy, rng) for _ in range(count)])

    def play(self, policy: Policy, rng: np.random.Generator, spread: Floats | None = None) -> Episode:
        world, action_of, size = self._world, self._world.spaces.action, self.action_size
        world.reset(rng)
        seen, means, actions, rewards = [world.state.copy()], [], [], list[float]()
        outcome = Outcome.RUNNING
        while outcome == Outcome.RUNNING:
            policy.act(world.state, len(rewards), mean := np.empty(size))
            action = mean if spread is None else mean + spread * rng.standard_normal(size)
            reward, outcome = world.take(action_of(action))
            seen.append(world.state.copy())
            means.append(mean)
            actions.append(action)
            rewards.append(reward)
        return Episode(np.array(seen), np.array(means), np.array(actions), np.array(rewards), outcome)

    def agent(self, context: Context, behavior: Behavior) -> Agent:
        if isinstance(behavior, VectorBehavior):
            return PolicyAgent(self._world.spaces, behavior.policy(self))
        return LearnerAgent(self._world.spaces, behavior.learner(context, learning=False))

    def make_world(self, context: Context) -> GymWorld:
        return self._world

    def rates(self, context: Context) -> Rates:
        """An update moves Q by α |φ|² of its error, and |φ|² shrinks with every dimension."""
        own, centres = self.settings, self.basis.centres
        features = self.basis.dense(centres.mean(axis=0))
        step_size = Schedule(*own.step_size.values(1 / float(features @ features)))
        temperature = Schedule(*own.temperature.values(self.reward_scale))
        return Rates(step_size, temperature, self.discount, own.trace_decay, context.settings.q.trace_cap)

    def note_progress(self, context: Context) -> None:
        record = context.record
        actors, returns = record.episodes["behavior"], record.episodes["return"]
        name, lately = list(record.modules)[actors[-1]], returns[actors == actors[-1]][-_VECTOR_TESTS:]
        record.status = f"{name} earns {lately.mean():.4g} while exploring"

    def score(self, results: np.ndarray) -> Floats:
        return results["return"].copy()

    def assess(self, context: Context, behavior: Behavior, rng: np.random.Generator) -> dict[str, float]:
        count = context.tests or (_GRID_TESTS if self.has_grid else _VECTOR_TESTS)
        results = self.run(context, behavior, count, rng, learning=False)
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
                double.take(action)
            return np.asarray(double.env.render())

        try:
            picture(0)
        except gymnasium.error.DependencyNotInstalled as error:
            raise InputError(f"{self.name} cannot draw its frames: {error}") from None
        rows = np.zeros((len(taken) + 1, 4))
        rows[:, 0] = np.arange(len(rows)) * double.step_seconds
        if choices := double.spaces.choices:
            rows[:-1, 3] = [choices.index(action) for action in taken]
        return Trajectory(rows, self.actions(context), outcome, picture=picture)
