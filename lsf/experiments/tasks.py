"""Makes the task that an experiment describes."""

from lsf.errors import InputError, unknown
from lsf.experiments.experiment import TaskSpec
from lsf.experiments.extensions import Extensions, is_code, short_name
from lsf.fusion.context import Task
from lsf.fusion.settings import Settings
from lsf.robots.robot import Robot
from lsf.robots.settings import RobotSettings
from lsf.tasks.choice import ChoiceTask
from lsf.tasks.foreign.open_floor import OpenFloorTask
from lsf.tasks.maze import MazeTask
from lsf.tasks.motion import MotionTask
from lsf.tasks.rewards import OwnCode
from lsf.tasks.robot_maze import RobotMazeTask
from lsf.tasks.tabular import TABULAR_TASKS


def make_task(
    spec: TaskSpec, settings: Settings, robot: Robot | None, overrides: RobotSettings, extensions: Extensions
) -> Task:
    """`robot` is the task's MuJoCo robot, if it has one, and `overrides` are what it was loaded with."""
    if spec.maze is not None:
        if robot is None:
            return MazeTask(spec.name, spec.maze, settings.maze)
        return RobotMazeTask(spec.name, spec.maze, settings.maze, robot)
    if spec.recipe is not None:
        if robot is None:
            raise InputError("the point robot has no joints and no motions to learn; run `lsf maze` with it")
        recipe = spec.recipe.changed(settings.recipe, f"recipe {spec.name!r}")
        function = extensions.get(short_name(recipe.reward_function or ""))
        terms = {name: extensions.find(source) for name, source in recipe.terms.items()}
        return MotionTask(spec.name, recipe, robot, OwnCode(terms, function), overrides)
    world = str(spec.world)
    if world in TABULAR_TASKS:
        return TABULAR_TASKS[world](spec.name)
    if world.startswith("gym:") and spec.navigate and robot is not None:
        from lsf.tasks.foreign.format_2 import ServoMazeTask

        return ServoMazeTask(spec.name, extensions.environment(world), settings.maze, robot)
    if world.startswith("gym:") and spec.navigate:
        from lsf.tasks.foreign.task import ForeignMazeTask

        return ForeignMazeTask(spec.name, extensions.environment(world), settings.maze)
    if world.startswith("gym:") and spec.open_floor:
        from lsf.tasks.foreign.environment import legs_of

        return OpenFloorTask(spec.name, legs_of(extensions.environment(world), spec.name))
    if world.startswith("gym:"):
        from lsf.tasks.gym import GymTask  # Other tasks are spared importing Gymnasium.

        return GymTask(spec.name, world, extensions.environment(world), settings.gym)
    if is_code(world) or world in extensions:
        return _own_task(spec.name, world, extensions.find(world))
    raise unknown("world", world, [*TABULAR_TASKS, "gym:ID", "file.py:Class"])


def _own_task(name: str, world: str, cls: object) -> Task:
    if not (isinstance(cls, type) and issubclass(cls, ChoiceTask)) or cls.__abstractmethods__:
        raise InputError(
            f"{world} is not a task: make it a subclass of lsf.ChoiceTask with actions and make_world"
        )
    task = cls()
    task.name, task.robot = name, short_name(world)
    return task
