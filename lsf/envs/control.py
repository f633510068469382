"""dm_control's view of the MuJoCo environments."""

import copy
from typing import Any

import dm_env
import gymnasium
import mujoco
import numpy as np
from dm_env import specs

from lsf.envs.registry import ENVIRONMENTS
from lsf.envs.views import WorldEnv
from lsf.errors import InputError, LsfError, unknown

_ADD_DM_CONTROL = (
    "pip install --no-deps dm-control && pip install lxml protobuf pyparsing requests setuptools tqdm"
)
"""It declares labmaze, which it does not import and which has no wheel for this Python."""


def dm_environment(name: str, seed: int | None = None, **keywords: Any) -> ControlEnvironment:
    """Takes the names and keywords of `gymnasium.make`."""
    if name not in ENVIRONMENTS:
        raise unknown("environment", name, ENVIRONMENTS)
    env = gymnasium.make(name, **keywords).unwrapped
    assert isinstance(env, WorldEnv)
    if env.simulation is None:
        raise InputError(f"{name} has no MuJoCo robot; use gymnasium.make for it")
    return ControlEnvironment(env, seed)


class ControlEnvironment(dm_env.Environment):
    def __init__(self, env: WorldEnv, seed: int | None) -> None:
        self._env, self._seed, self._over = env, seed, True
        self._physics: Any = None

    def reset(self) -> dm_env.TimeStep:
        state, _ = self._env.reset(seed=self._seed)
        self._seed, self._over = None, False
        self._mirror()
        return dm_env.restart({"state": state})

    def step(self, action: Any) -> dm_env.TimeStep:
        if self._over:
            return self.reset()
        state, reward, terminated, truncated, _ = self._env.step(action)
        self._over = terminated or truncated
        self._mirror()
        kind = dm_env.StepType.LAST if self._over else dm_env.StepType.MID
        return dm_env.TimeStep(kind, reward, 0.0 if terminated else 1.0, {"state": state})

    def observation_spec(self) -> dict[str, specs.Array]:
        return {"state": _spec(self._env.observation_space, "state")}

    def action_spec(self) -> specs.BoundedArray:
        return _spec(self._env.action_space, "action")

    def control_timestep(self) -> float:
        return self._env.step_seconds

    @property
    def physics(self) -> Any:
        """A `dm_control.mujoco.Physics` that follows the world's state. Writing to it changes nothing."""
        if self._physics is None:
            try:
                from dm_control.mujoco import Physics, wrapper
            except ModuleNotFoundError:
                raise LsfError(f"`physics` needs dm-control; add it with: {_ADD_DM_CONTROL}") from None
            self._physics = Physics.from_model(wrapper.MjModel(copy.copy(self._env.stage["scene"].model)))
            self._mirror()
        return self._physics

    def _mirror(self) -> None:
        if self._physics is not None and (simulation := self._env.simulation) is not None:
            data, body = self._physics.data.ptr, simulation.body
            data.qpos, data.qvel, data.ctrl, data.time = body.qpos, body.qvel, body.ctrl, simulation.seconds()
            mujoco.mj_forward(self._physics.model.ptr, data)

    def close(self) -> None:
        self._env.close()


def _spec(space: Any, name: str) -> Any:
    if isinstance(space, gymnasium.spaces.Discrete):
        return specs.DiscreteArray(int(space.n), np.int64, name)
    return specs.BoundedArray(space.shape, space.dtype, space.low, space.high, name)
