"""An experiment, fully resolved: what a run folder's config.toml holds."""

import itertools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import Field, StrictBool, model_validator

from lsf.bundled import POINT
from lsf.errors import InputError
from lsf.fusion.settings import Settings
from lsf.robots.settings import RobotSettings
from lsf.schema import Count, Name, Number, Schema, Storable, Whole
from lsf.tasks.recipe import Episodes, Recipe
from lsf.worlds.mazes.maze import Maze

if TYPE_CHECKING:
    from lsf.robots.robot import Robot

FORMAT = 2
MOST_JOBS = 100_000
MOST_ROWS = 50_000_000
Steps = Annotated[Count, Field(le=10**12)]


class OneTask(Schema):
    """One of a maze, a recipe and a named world."""

    name: Any
    maze: Any = None
    recipe: Any = None
    world: str | None = None
    navigate: StrictBool | None = None
    """Whether a `gym:` world is a maze, for the task's robot to find its way in."""
    open_floor: StrictBool | None = None
    """Whether only the robot of such a maze is taken, to learn to walk."""
    until_solved: StrictBool | None = None
    """Whether a maze ends with the turn in which it is solved, if that is within its budget."""

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if [self.maze, self.recipe, self.world].count(None) != 2:
            raise InputError("a task needs exactly one of maze, recipe and world")
        if self.until_solved and self.maze is None:
            raise InputError("until_solved is for a maze; other tasks have only a budget")
        return self


class TaskSpec(OneTask):
    name: Name
    episodes: Episodes | None = None
    steps: Steps | None = None
    """The task ends when either budget is spent."""
    robot: str
    method: Name | None = None
    """The method that learns this task, whichever is being compared."""
    maze: Maze | None = None
    recipe: Recipe | None = None

    @property
    def in_mujoco(self) -> bool:
        """Whether `robot` names a MuJoCo robot."""
        return self.robot != POINT and (self.world is None or bool(self.navigate))

    def with_budget_for(self, robot: Robot | None) -> Self:
        if not (self.recipe and self.recipe.steps_if and robot) or robot.wheeled:
            return self
        holds = {"biped": len(robot.stance().legs) <= 2, "balancing": robot.must_balance}
        budgets = [steps for kind, steps in self.recipe.steps_if.items() if holds[kind]]
        return self.model_copy(update={"steps": max(budgets)}) if budgets else self


class Variant(NamedTuple):
    """A method at one point of the sweep."""

    method: str
    swept: dict[str, Any]
    settings: Settings

    @property
    def label(self) -> str:
        return " ".join([self.method, *(f"{key}={value}" for key, value in self.swept.items())])


class Experiment(Schema):
    format: Count = FORMAT
    name: Name
    description: str = ""
    seed: Annotated[Whole, Field(lt=2**62)] = 0
    """Run n has the seed `seed + n`."""
    runs: Count = 1
    paired: StrictBool = True
    """Whether the methods of one run draw from the same random streams."""
    methods: Annotated[tuple[Name, ...], Field(min_length=1)]
    library: tuple[str, ...] = ()
    adapt: StrictBool = False
    """Whether to use what the library learned with other physics."""
    tasks: Annotated[tuple[TaskSpec, ...], Field(min_length=1)]
    """Learned one after another."""
    film: StrictBool = False
    """Whether the run ends with a film of its last task."""
    snapshots: Annotated[Number, Field(ge=0.01)] | None = None
    """The seconds between that film's snapshots."""
    robot_settings: RobotSettings = RobotSettings()
    sweep: dict[str, Annotated[list[Storable], Field(min_length=1)]] = Field(default_factory=dict)
    method: dict[str, Settings]
    versions: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        jobs = self.runs * len(self.methods) * math.prod(map(len, self.sweep.values()))
        if jobs > MOST_JOBS:
            raise InputError(f"runs × methods × swept values is {jobs:,}, and the limit is {MOST_JOBS:,}")
        if (rows := jobs * sum(task.episodes or 0 for task in self.tasks)) > MOST_ROWS:
            raise InputError(f"that is {rows:,} episodes in all, and the limit is {MOST_ROWS:,}")
        lists = {"methods": self.methods, "tasks": [task.name for task in self.tasks], **self.sweep}
        for key, items in lists.items():
            for index, item in enumerate(items):
                if item in items[:index]:
                    raise InputError(f"{key} has {item!r} twice; name each once")
        return self

    @property
    def robots(self) -> list[str]:
        """The MuJoCo robots of its tasks, each once."""
        return list(dict.fromkeys(task.robot for task in self.tasks if task.in_mujoco))

    def settings_of(self, variant: Variant, task: int) -> Settings:
        method = self.tasks[task].method
        return variant.settings if method is None else self.method[method]

    def variants(self) -> Iterator[Variant]:
        for method in self.methods:
            for values in itertools.product(*self.sweep.values()):
                swept = dict(zip(self.sweep, values, strict=True))
                yield Variant(method, swept, self.method[method].changed(swept, "sweep"))
