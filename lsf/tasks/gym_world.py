"""A Gymnasium environment as a world, and what random play shows of its scales."""

import inspect
import math
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.worlds.outcome import Outcome

MOST_DIMENSIONS, MOST_ACTIONS = 8, 64
STEP_LIMIT = 1000
"""For an environment that states no limit of its own."""

_SURVEY_STEPS = 3000
_PERSISTENCE = 0.8
"""The chance of repeating an action, which takes random play much further."""
_UNBOUNDED = 1e6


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
    def __init__(self, env: gymnasium.Env, title: str, time_limit: int | None) -> None:
        box, actions = env.observation_space, env.action_space
        if not isinstance(box, spaces.Box) or not 1 <= box.low.size <= MOST_DIMENSIONS:
            found = (
                f"a Box of shape {box.shape}"
                if isinstance(box, spaces.Box)
                else f"a {type(box).__name__} space"
            )
            raise InputError(
                f"{title} observes {found}, and lsf needs a Box of at most {MOST_DIMENSIONS} numbers; "
                "reduce it with gymnasium.wrappers.TransformObservation"
            )
        if not isinstance(actions, spaces.Discrete) or actions.n > MOST_ACTIONS:
            raise InputError(
                f"{title} acts in {actions}, and lsf needs Discrete actions, at most {MOST_ACTIONS}; "
                "choose some with gymnasium.wrappers.TransformAction"
            )
        self.env, self.title, self.box = env, title, box
        self.actions = range(int(actions.start), int(actions.start + actions.n))
        self.time_limit = time_limit or (env.spec and env.spec.max_episode_steps) or STEP_LIMIT
        self.step_seconds = 1 / (env.metadata.get("render_fps") or 30)
        self.state = np.zeros(box.low.size)
        self.seed, self.taken = 0, list[int]()
        """With these, the last episode can be played again."""

    def reset(self, rng: np.random.Generator) -> None:
        self.restart(int(rng.integers(2**31)))

    def restart(self, seed: int) -> None:
        self.seed, self.taken = seed, []
        self._observe(self.env.reset(seed=seed)[0], 0.0)

    def step(self, action: int) -> tuple[float, Outcome]:
        observation, reward, terminated, truncated, _ = self.env.step(self.actions[action])
        self.taken.append(action)
        self._observe(observation, float(reward))
        if terminated:
            return float(reward), Outcome.TERMINATED
        out_of_time = truncated or len(self.taken) >= self.time_limit
        return float(reward), Outcome.TIME_OUT if out_of_time else Outcome.RUNNING

    def seconds(self) -> float:
        return len(self.taken) * self.step_seconds

    def _observe(self, observation: Any, reward: float) -> None:
        self.state[:] = np.ravel(observation)
        if not math.isfinite(self.state.sum() + reward):
            raise InputError(f"{self.title} gave NaN or infinity: observation {observation}, reward {reward}")


class Survey(NamedTuple):
    low: Floats
    high: Floats
    """The box for the basis to cover."""
    rewards: Floats


def survey(world: GymWorld) -> Survey:
    """The same for every run, so that a stored behaviour meets the basis that it learned on."""
    rng = np.random.default_rng(0)
    states, rewards, action, outcome = [], [], 0, Outcome.TIME_OUT
    for _ in range(_SURVEY_STEPS):
        if outcome != Outcome.RUNNING:
            world.reset(rng)
            states.append(world.state.copy())
        if rng.random() >= _PERSISTENCE:
            action = int(rng.integers(len(world.actions)))
        reward, outcome = world.step(action)
        states.append(world.state.copy())
        rewards.append(reward)
    return Survey(*covered_box(world.box, np.array(states)), np.array(rewards))


def covered_box(box: spaces.Box, states: Floats) -> tuple[Floats, Floats]:
    """Half as wide again as what was seen; within the stated bounds, if any, and at least half of them."""
    low, high = (np.ravel(bound).astype(float) for bound in (box.low, box.high))
    low[low < -_UNBOUNDED], high[high > _UNBOUNDED] = -np.inf, np.inf
    stated = high - low
    width = np.maximum(1.5 * np.ptp(states, axis=0), np.where(np.isfinite(stated), stated / 2, 0.0))
    width = np.minimum(width, stated)
    width[width == 0] = 1.0
    middle = (states.min(axis=0) + states.max(axis=0)) / 2
    start = np.maximum(np.minimum(middle - width / 2, high - width), low)
    return start, start + width
