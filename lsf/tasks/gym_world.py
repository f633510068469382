"""A Gymnasium environment as a world, and what random play shows of its scales."""

import inspect
import math
from numbers import Real
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.tasks.gym_spaces import Spaces, bounds_of
from lsf.worlds.outcome import Outcome

STEP_LIMIT = 1000
"""For an environment that states no limit of its own."""

_SURVEY_STEPS = 3000
_PERSISTENCE = 0.8
"""The chance of repeating an action, which takes random play much further."""
_SURVEY_SPREAD = 0.4


def make_env(source: Any, title: str, filmed: bool = False) -> gymnasium.Env:
    """An instance is used as it is. Others are asked for frames if `filmed` and they take a render mode."""
    mode: dict[str, Any] = {"render_mode": "rgb_array"} if filmed else {}
    try:
        if isinstance(source, str | EnvSpec):
            source = gymnasium.make(source, **mode)
        elif callable(source) and not isinstance(source, gymnasium.Env):
            source = source(**mode) if "render_mode" in inspect.signature(source).parameters else source()
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        raise InputError(f"cannot make the environment {title}: {error}") from error
    if not isinstance(source, gymnasium.Env):
        raise InputError(
            f"{title} is a {type(source).__name__}; give one gymnasium.Env, its id, or a function for it"
        )
    return source


class GymWorld:
    """Steps by the index of a discrete action, or by a vector."""

    def __init__(self, env: gymnasium.Env, title: str, time_limit: int | None) -> None:
        self.env, self.title, self.spaces = env, title, Spaces(env, title)
        self.time_limit = time_limit or (env.spec and env.spec.max_episode_steps) or STEP_LIMIT
        dt = getattr(env.unwrapped, "dt", None)
        self.step_seconds = float(
            dt if isinstance(dt, Real) and dt else 1 / (env.metadata.get("render_fps") or 30)
        )
        self.state = np.zeros(self.spaces.observed.low.size)
        self.seed, self.taken = 0, list[Any]()
        """With these, the last episode can be played again."""

    def reset(self, rng: np.random.Generator) -> None:
        self.restart(int(rng.integers(2**31)))

    def restart(self, seed: int) -> None:
        self.seed, self.taken = seed, []
        self._observe(self.env.reset(seed=seed)[0], 0.0)

    def step(self, action: int) -> tuple[float, Outcome]:
        return self.take(self.spaces.choices[action])

    def take(self, action: Any) -> tuple[float, Outcome]:
        """Steps by an action of the environment's own."""
        observation, reward, terminated, truncated, _ = self.env.step(action)
        self.taken.append(action)
        self._observe(observation, reward := float(reward))
        if terminated:
            return reward, Outcome.TERMINATED
        out_of_time = truncated or len(self.taken) >= self.time_limit
        return reward, Outcome.TIME_OUT if out_of_time else Outcome.RUNNING

    def seconds(self) -> float:
        return len(self.taken) * self.step_seconds

    def _observe(self, observation: Any, reward: float) -> None:
        self.state[:] = self.spaces.vector(observation)
        if not math.isfinite(self.state @ self.state + reward):
            raise InputError(f"{self.title} gave NaN or infinity: observation {observation}, reward {reward}")


class Survey(NamedTuple):
    states: Floats
    rewards: Floats


def survey(world: GymWorld) -> Survey:
    """The same for every run, so that a stored behaviour meets the basis that it learned on."""
    rng, ours = np.random.default_rng(0), world.spaces
    states, rewards, index, outcome = [], [], 0, Outcome.TIME_OUT
    for _ in range(_SURVEY_STEPS):
        if outcome != Outcome.RUNNING:
            world.reset(rng)
            states.append(world.state.copy())
        if ours.choices:
            index = index if rng.random() < _PERSISTENCE else int(rng.integers(len(ours.choices)))
            reward, outcome = world.step(index)
        else:
            reward, outcome = world.take(ours.action(rng.normal(0.0, _SURVEY_SPREAD, ours.action_size)))
        states.append(world.state.copy())
        rewards.append(reward)
    return Survey(np.array(states), np.array(rewards))


def covered_box(box: spaces.Box, states: Floats) -> tuple[Floats, Floats]:
    """Half as wide again as what was seen; within the stated bounds, if any, and at least half of them."""
    low, high = bounds_of(box)
    stated = high - low
    width = np.maximum(1.5 * np.ptp(states, axis=0), np.where(np.isfinite(stated), stated / 2, 0.0))
    width = np.minimum(width, stated)
    width[width == 0] = 1.0
    middle = (states.min(axis=0) + states.max(axis=0)) / 2
    start = np.maximum(np.minimum(middle - width / 2, high - width), low)
    return start, start + width
