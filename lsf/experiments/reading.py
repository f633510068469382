"""Turns an experiment as a user writes it, and the command line's options, into a resolved one."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from lsf.bundled import POINT, bundled_methods, robot_source
from lsf.errors import InputError, unknown
from lsf.experiments.experiment import Experiment, OneTask, Steps, TaskSpec
from lsf.experiments.extensions import is_code
from lsf.experiments.migrations import migrate_config
from lsf.files import user_path
from lsf.fusion.settings import Settings
from lsf.robots.settings import RobotSettings
from lsf.schema import Name, Schema, Whole, merged, plain, several
from lsf.tasks.recipe import Episodes, Recipe, recipe_table
from lsf.worlds.mazes.files import load_maze, maze_from_table
from lsf.worlds.mazes.grids import maze_from_grid

MAZE_EPISODES = 100


class WrittenTask(OneTask):
    name: Name | None = None
    episodes: Episodes | None = None
    steps: Steps | None = None
    robot: str | None = None
    method: Name | None = None
    maze: str | dict[str, Any] | list[list[Any]] | None = None
    recipe: str | dict[str, Any] | None = None
    start: tuple[Whole, Whole] | None = None
    goal: tuple[Whole, Whole] | None = None

    @field_validator("maze", "recipe", mode="wrap")
    @classmethod
    def _names_every_form(cls, given: Any, check: Callable[[Any], Any], info: ValidationInfo) -> Any:
        """Of a union, pydantic's first error names only the first form."""
        try:
            return check(given)
        except ValidationError:
            rows = " (or a grid's rows of cells)" * (info.field_name == "maze")
            raise InputError(f"give one name, file or table{rows}, not {given!r:.60}") from None


class WrittenExperiment(Schema):
    format: Whole | None = None
    name: Any = None
    description: Any = ""
    seed: Any = 0
    runs: Any = 1
    film: Any = False
    snapshots: Any = None
    paired: Any = True
    adapt: Any = False
    robot: str | None = None
    methods: tuple[str, ...] | None = None
    library: tuple[str, ...] = ()
    tasks: tuple[WrittenTask, ...]
    robot_settings: dict[str, Any] = Field(default_factory=dict)
    settings: dict[str, Any] = Field(default_factory=dict)
    sweep: dict[str, Any] = Field(default_factory=dict)
    method: dict[str, dict[str, Any]] = Field(default_factory=dict)
    versions: dict[str, str] = Field(default_factory=dict)


@dataclass
class Overrides:
    """What the caller asks for, over what the file says."""

    seed: int | None = None
    runs: int | None = None
    episodes: int | None = None
    steps: int | None = None
    methods: str | Sequence[str] | None = None
    library: Any = None
    """A path, or several."""
    adapt: bool | None = None
    settings: Mapping[str, Any] | None = None
    """By dotted key. Keys under `robot.` and `recipe.` go to the robot and to every recipe."""


def parse_assignments(assignments: Sequence[str]) -> dict[str, Any]:
    """KEY=VALUE texts. A value is TOML, or else a bare word."""
    settings = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise InputError(f"--set takes KEY=VALUE, such as selection.optimism=1, not {assignment!r}")
        try:
            settings[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key] = text
    return settings


def resolve(table: dict[str, Any], source: str | Path, base: Path, overrides: Overrides) -> Experiment:
    """Returns the experiment with every name looked up. Files that `table` names are relative to `base`."""
    written = WrittenExperiment.parse(migrate_config(table, source), source)
    asked = merged({}, plain(overrides.settings or {}))
    robot_changes, recipe_changes = asked.pop("robot", {}), asked.pop("recipe", {})
    if not isinstance(robot_changes, dict) or not isinstance(recipe_changes, dict):
        raise InputError("--set takes one key of the robot or recipe at a time, such as recipe.duration=2")
    tasks = [
        task
        for each in written.tasks
        for task in _tasks(each, written.robot, base, overrides, recipe_changes)
    ]
    if recipe_changes and not any(task.recipe for task in tasks):
        raise InputError("--set names a key of a recipe, but there is no recipe to learn here")
    if robot_changes and not any(task.in_mujoco for task in tasks):
        raise InputError("--set names a key of the robot, but there is no MuJoCo robot here")

    of_tasks = [task.method for task in tasks if task.method]
    defined = [name for name in written.method if name not in of_tasks]
    names = plain(several(overrides.methods)) or written.methods or defined or ["lsf"]
    shared, methods = merged({}, written.settings), {}
    Settings().changed(shared, f"{source}: settings")
    Settings().changed(asked, "--set")
    for name in (*names, *of_tasks):
        own = _anchored(_method_table(name, written.method, shared, ()), base)
        methods[name] = Settings().changed(merged(own, asked), f"{source}: method.{name}")

    robot_settings = _robot_settings_of_recipes(tasks).changed(
        written.robot_settings, f"{source}: robot_settings"
    )
    experiment = written.model_dump(include={"description", "film", "snapshots", "paired"}) | {
        "name": written.name or Path(source).stem,
        "seed": written.seed if overrides.seed is None else overrides.seed,
        "runs": written.runs if overrides.runs is None else overrides.runs,
        "methods": names,
        "library": [base / user_path(each) for each in written.library]
        + [user_path(each) for each in several(overrides.library)],
        "adapt": overrides.adapt or written.adapt,
        "tasks": _numbered(tasks),
        "robot_settings": robot_settings.changed(robot_changes, "--set: robot"),
        "sweep": _flattened(written.sweep),
        "method": methods,
    }
    return Experiment.parse(experiment, source)


def _robot_settings_of_recipes(tasks: list[TaskSpec]) -> RobotSettings:
    """Returns what the recipes set between them. They share one robot, so they must agree."""
    settings = RobotSettings()
    for recipe in (task.recipe for task in tasks if task.recipe):
        before, own = settings.model_dump(exclude_none=True), recipe.robot.model_dump(exclude_none=True)
        if merged(own, before) != merged(before, own):
            raise InputError(f"the recipe {recipe.name!r} sets the robot differently from one before it")
        settings = settings.changed(own, f"the recipe {recipe.name!r}")
    if not all(task.recipe.robot.upright for task in tasks if task.recipe):
        return settings.model_copy(update={"upright": None})  # Each task then stands it up for itself.
    return settings


def _method_table(
    name: str, own: dict[str, dict[str, Any]], shared: dict[str, Any], children: tuple[str, ...]
) -> dict[str, Any]:
    """A bundled method lies under the experiment's settings, and the experiment's own method over them."""
    known = bundled_methods()
    if name in own and name not in children:
        table = dict(own[name])
        base = str(table.pop("base", name if name in known else "lsf"))
        return merged(_method_table(base, own, shared, (*children, name)), table)
    if name in children and name not in known:
        raise InputError(f"the method {name!r} is its own base; base it on another, such as 'lsf'")
    if name not in known:
        raise unknown("method", name, dict.fromkeys([*own, *known]))
    table = {key: value for key, value in known[name].items() if key != "description"}
    parent = table.pop("base", None)
    return merged(merged(_method_table(parent, {}, {}, ()) if parent else {}, table), shared)


def _anchored(settings: dict[str, Any], base: Path) -> dict[str, Any]:
    strategies = settings.get("strategies")
    if not isinstance(strategies, list):
        return settings
    return settings | {"strategies": [_code_path(each, base) for each in strategies]}


def _code_path(name: Any, base: Path) -> Any:
    return str(base / user_path(name)) if isinstance(name, str) and is_code(name) else name


def _tasks(
    written: WrittenTask, robot: str | None, base: Path, overrides: Overrides, recipe_changes: dict[str, Any]
) -> list[TaskSpec]:
    robot = written.robot or robot or ("humanoid" if written.recipe is not None else POINT)
    if written.world is None or written.navigate:
        robot = robot_source(robot, base)
    given = written if overrides.episodes is None and overrides.steps is None else overrides

    def task(name: str, episodes: int | None, steps: int | None = None, **what: Any) -> TaskSpec:
        """`episodes` and `steps` are the usual budget. A budget that is given replaces both."""
        budget: dict[str, Any] = {"steps": steps} if steps else {"episodes": episodes}
        if given.episodes is not None or given.steps is not None:
            budget = {"episodes": given.episodes, "steps": given.steps}
        table = {"name": name, "robot": robot, "method": written.method} | budget | what
        return TaskSpec.parse(table, f"task {name!r}")

    if written.recipe is not None:
        if isinstance(written.recipe, str):
            table, path = recipe_table(written.recipe, base)
        else:
            table, path = {"name": written.name} | written.recipe, base / "recipe"
        table = merged(table, recipe_changes)
        if "reward_function" in table:
            table["reward_function"] = _code_path(table["reward_function"], path.parent)
        if isinstance(table.get("terms"), dict):
            table["terms"] = {name: _code_path(each, path.parent) for name, each in table["terms"].items()}
        if given.episodes is not None or given.steps is not None or "steps" in recipe_changes:
            table.pop("steps_if", None)
        ways = Recipe.parse(table, path).ways()
        return [task(written.name or way.name, way.episodes, way.steps, recipe=way) for way in ways]
    if isinstance(written.maze, dict):
        maze = maze_from_table(
            {"name": written.name or "maze"} | written.maze, "maze", written.start, written.goal
        )
    elif isinstance(written.maze, list):
        maze = maze_from_grid(written.maze, written.name or "maze", written.start, written.goal)
    elif written.maze is not None:
        maze = load_maze(written.maze, base, written.start, written.goal)
    elif (world := str(written.world)).startswith("gym:"):
        source = _code_path(world.removeprefix("gym:"), base)
        name = written.name or source.rpartition(":")[2]
        kind = {"navigate": written.navigate, "open_floor": written.open_floor}
        return [task(name, None, world=f"gym:{source}", **kind)]
    else:
        return [task(written.name or world.rpartition(":")[2], MAZE_EPISODES, world=_code_path(world, base))]
    return [task(written.name or maze.name, MAZE_EPISODES, maze=maze, until_solved=written.until_solved)]


def _numbered(tasks: list[TaskSpec]) -> list[TaskSpec]:
    """A task whose name is taken gets a number."""
    named: dict[str, TaskSpec] = {}
    for task in tasks:
        name, count = task.name, 1
        while name in named:
            count += 1
            name = f"{task.name}-{count}"
        named[name] = task.model_copy(update={"name": name})
    return list(named.values())


def _flattened(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `a.b = [1, 2]` as a nested table unless the key is quoted."""
    flat = {}
    for key, value in table.items():
        flat.update(
            _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
