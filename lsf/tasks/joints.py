"""The interface between a task that has joints to move and the behaviours that move them."""

import abc
import functools
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from lsf.arrays import Floats, Ints, Store
from lsf.control import python
from lsf.control.controller import Controller, Primitive
from lsf.control.stepping import Stepping
from lsf.fusion.context import Behavior, Context, competing
from lsf.fusion.needs import Need
from lsf.robots.joint_sets import JointSet
from lsf.robots.robot import Robot
from lsf.tasks.motion_env import MotionEnv, play_strides
from lsf.tasks.recipe import Recipe
from lsf.worlds.outcome import EPISODE

type Player = Callable[[MotionEnv, int, np.random.Generator], np.ndarray]
"""Plays so many episodes in an environment, and returns an EPISODE record for each."""


class Joints(Need, abc.ABC):
    """A robot's servos, and a recipe's trials to move them in."""

    wanted = "joints to move, as in a recipe"
    machine: Robot
    recipe: Recipe
    stepping: Stepping
    setup: dict[str, Any]
    """What every motion of this task must remember of it."""
    first_joint_sets: tuple[str, ...]
    """Those to start from."""

    @abc.abstractmethod
    def envs(self, period: float) -> list[MotionEnv]:
        """The calling thread's own environment for each trial."""

    @abc.abstractmethod
    def term_sums(self, context: Context, motion: Motion) -> dict[str, float]:
        """What each weighted term earns in an episode of the first trial in the open, with learning off."""

    @abc.abstractmethod
    def check_returns(self, returns: Floats) -> None:
        """Raises what a user's code raised in this thread, or if it has spoiled `returns`."""

    @abc.abstractmethod
    def play(self, period: float, player: Player, count: int, rng: np.random.Generator) -> np.ndarray:
        """Has `count` episodes played in every trial, and returns their results combined."""


class OpenLoop(Need):
    """A recipe that asks for one fixed motion from one pose."""

    wanted = "a recipe that gives no commands and starts upright"


class FromFalls(Need):
    """A recipe that asks the robot to get up."""

    wanted = "a recipe whose episodes start from falls"


class Motion(Behavior, Need):
    """A behaviour that moves a robot's joints. Its setup is enough to run it in any other task."""

    wanted = "a motion that another strategy has trained"
    restarts: ClassVar[bool] = False
    """Whether, as a maze action, it begins with a blank memory each time."""

    def controller(self, robot: Robot) -> Controller | python.Controller:
        """Returns its controller, with learning off."""
        raise NotImplementedError

    def compiled_controller(self, robot: Robot) -> Controller:
        return runnable(self.controller(robot), robot)

    def play(self, context: Context, count: int, rng: np.random.Generator, learning: bool) -> np.ndarray:
        """Plays episodes in the recipe's trials, and returns an EPISODE record for each."""
        task = context.get(Joints)
        return play_in_trials(task, self.compiled_controller(task.machine), count, rng)

    def primitive(self, robot: Robot) -> Primitive:
        """One stride of it, as a maze action."""
        controller = self.compiled_controller(robot)
        ticks = robot.ticks(self.setup["stride"], controller.period)
        return Primitive.of(controller, np.zeros(3), ticks, self.restarts)

    def steps(self, context: Context, results: np.ndarray) -> Ints:
        period = self.setup.get("period") or context.get(Joints).machine.tick
        return np.round(results["sim_seconds"] / period).astype(np.int64)

    def report_arrays(self, context: Context) -> Store:
        sums = context.get(Joints).term_sums(context, self)
        return {f"terms/{name}": np.array([each]) for name, each in sums.items()}

    def trained_enough(self, context: Context) -> bool:
        return self.stats.trained_enough(context.settings.selection)

    def accelerated(self, context: Context) -> Iterator[Motion]:
        """Yields the same motion, faster."""
        yield from ()

    def freed(self, context: Context) -> Iterator[Motion]:
        """Yields the same motion, with more joints to move."""
        yield from ()

    def child(self, name: str, **changes: Any) -> Motion:
        """A candidate that will take over what this has learned, if it is selected."""
        return type(self)(
            f"{self.name} > {name}", self.setup | changes, self.name, stats=self.stats.for_child()
        )


class JointSetMotion(Motion):
    """A motion of a joint set's coordinates, whose durations `setup["slowness"]` multiplies."""

    @staticmethod
    def first_setup(task: Joints, joint_set: str) -> dict[str, Any]:
        return {"slowness": 1.0, **task.setup, "joints": task.machine.joint_sets[joint_set].table()}

    @functools.cached_property
    def joints(self) -> JointSet:
        return JointSet.from_table(self.setup["joints"])

    def accelerated(self, context: Context) -> Iterator[Motion]:
        yield self.child("faster", slowness=self.setup["slowness"] * context.settings.motion.acceleration)

    def freed(self, context: Context) -> Iterator[Motion]:
        def larger_sets() -> list[dict[str, Any]]:
            sets = context.get(Joints).machine.joint_sets.values()
            return [
                each.table() for each in sets if each.size > self.joints.size and each.contains(self.joints)
            ]

        for table in context.once(("larger sets", self.joints.name), larger_sets):
            yield self.child(table["name"], joints=table)


def runnable(controller: Controller | python.Controller, robot: Robot) -> Controller:
    """The controller in a form that kernels can call."""
    if isinstance(controller, python.Controller):
        return python.CalledController.of(controller, robot.tick, len(robot.joint_qpos))
    return controller


def play_in(controller: Controller, env: MotionEnv, count: int, rng: np.random.Generator) -> np.ndarray:
    results = np.zeros(count, EPISODE)
    play_strides(env, controller, np.zeros(controller.memory_size), rng, results)
    return results


def play_in_trials(task: Joints, controller: Controller, count: int, rng: np.random.Generator) -> np.ndarray:
    return task.play(controller.period, functools.partial(play_in, controller), count, rng)


def best_trained(context: Context) -> list[Motion]:
    """The motion to derive others from, if any: deriving from all would spread the episodes too thin."""
    best = max(competing(list(context.record.all(Motion))), key=lambda each: each.stats.mean, default=None)
    return [best] if best and best.trained_enough(context) else []
