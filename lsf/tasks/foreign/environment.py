"""What lsf reads of a maze environment: its observations, and its robot's model without the maze."""

import contextlib
import importlib.util
import logging
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.tasks.foreign.legs import Legs
from lsf.tasks.gym_world import make_env

_SUITES = ("ogbench.locomaze", "gymnasium_robotics")

log = logging.getLogger("lsf")


def make_maze_env(source: Any, title: str, filmed: bool = False) -> gymnasium.Env:
    """An id may be one of OGBench's or Gymnasium-Robotics', which register theirs when imported."""
    for suite in _SUITES:
        if isinstance(source, str) and source not in gymnasium.registry:
            _import_if_installed(suite)
    env = make_env(source, title, filmed)
    if not isinstance(env.action_space, gymnasium.spaces.Box):
        raise InputError(f"{title} acts in {env.action_space}, and a maze environment's actions are a Box")
    return env


def _import_if_installed(suite: str) -> None:
    if importlib.util.find_spec(package := suite.partition(".")[0]):
        try:
            importlib.import_module(suite)
        except ModuleNotFoundError as error:
            log.warning("%s is installed, but its mazes need %s too", package, error.name)


def legs_of(source: Any, title: str) -> Legs:
    return Legs(*robot_alone(make_maze_env(source, title), title), title)


def robot_state(observation: Any) -> Floats:
    """The observation as a vector that starts with x and y."""
    if not isinstance(observation, Mapping):
        return np.asarray(observation, float)
    place, rest = observation["achieved_goal"], observation["observation"]
    return np.asarray(rest if np.array_equal(place, rest[:2]) else np.concatenate([place, rest]), float)


def goal_in(observation: Any, info: Mapping[str, Any]) -> Floats | None:
    goal = observation.get("desired_goal") if isinstance(observation, Mapping) else info.get("goal")
    return None if goal is None else np.array(goal[:2], float)


def robot_alone(env: gymnasium.Env, title: str) -> tuple[mujoco.MjModel, float]:
    """The environment's model without what is fixed to the world but the floor, and the seconds of a step.

    Both are read from the Gymnasium MujocoEnv that it is, or holds: its `fullpath` and its `dt`.
    """
    inner: Any = next(
        (each for each in (env.unwrapped, *vars(env.unwrapped).values()) if hasattr(each, "fullpath")), None
    )
    if inner is None:
        raise InputError(
            f"{title} names no robot model; give it `fullpath`, an MJCF file, and `dt`, as a MujocoEnv has"
        )
    spec = mujoco.MjSpec.from_file(inner.fullpath)
    world = spec.worldbody
    for part in [*world.sites, *(geom for geom in world.geoms if geom.type != mujoco.mjtGeom.mjGEOM_PLANE)]:
        spec.delete(part)
    for floor in world.geoms:  # Its size would tell the maze's.
        floor.pos[:2], floor.size[:2] = 0.0, 0.0
    return spec.compile(), float(inner.dt)


@contextlib.contextmanager
def seeded(env: gymnasium.Env, seed: int) -> Iterator[None]:
    """OGBench's `reset` also draws from NumPy's global generator and from its action space."""
    theirs = np.random.get_state()
    np.random.seed(seed)
    env.action_space.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(theirs)
