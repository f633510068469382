"""Measures a run's best behaviours with learning off, in the conditions that they learned in or in others."""

import dataclasses
import json
import logging
import math
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from lsf.conditions import Conditions
from lsf.errors import InputError
from lsf.experiments.experiment import FORMAT
from lsf.experiments.extensions import Extensions
from lsf.experiments.folder import Run
from lsf.experiments.plan import Plan
from lsf.experiments.replay import Revived, revive, stream_of_test, task_index
from lsf.experiments.statistics import estimate, proportion
from lsf.files import write_file
from lsf.schema import Count, Schema, Whole
from lsf.tasks.chaining import chain_figures
from lsf.tasks.motion import MotionTask
from lsf.tasks.repertoire import motions_by_role
from lsf.worlds.mazes.routes import moved
from lsf.worlds.trajectory import check_trajectory_path

_SKILL_EPISODES = 40
_SHARES = ("success", "stayed_up", "diverged")
"""The beginnings of the names of figures that are 0 or 1 in one episode."""


class EvaluationOptions(Schema):
    task: str | None = None
    method: str | None = None
    run: Whole = 0
    episodes: Annotated[Count, Field(le=100_000)] | None = None
    seed: Whole | None = None
    start: tuple[Whole, Whole] | None = None
    goal: tuple[Whole, Whole] | None = None
    trajectory: Path | None = None
    json_file: Path | None = None


class Figures(dict[str, float]):
    """One task's figures by name. Given a number of episodes, they are the means of those."""

    def __init__(self, usual: dict[str, float] | None = None) -> None:
        super().__init__(usual or {})
        self.intervals: dict[str, tuple[float, float]] = {}
        """At 95 %."""
        self.episodes: list[dict[str, float]] = []

    @classmethod
    def over(cls, episodes: list[dict[str, float]]) -> Figures:
        """A figure that an episode lacks, as the path ratio of a failure, is the mean of the others."""
        figures = cls()
        figures.episodes = episodes
        for name in dict.fromkeys(name for episode in episodes for name in episode):
            values = [episode[name] for episode in episodes if name in episode]
            if name.startswith("peak_"):
                figures[name] = max(values)
                continue
            found = (
                proportion(sum(values), len(episodes))
                if name.startswith(_SHARES)
                else estimate(values, "mean")
            )
            figures[name] = found.value
            if not math.isnan(found.low):
                figures.intervals[name] = found.low, found.high
        return figures


def evaluate_run(
    run: Run, extensions: Extensions, options: EvaluationOptions, conditions: Conditions
) -> dict[str, Figures]:
    """The trajectory, the start and the goal are those of the named task, or of the last."""
    plan, last, specs = Plan.reopen(run, extensions), task_index(run, options.task), run.experiment.tasks
    is_moved = (options.start, options.goal) != (None, None)
    is_whole = options.task is None and not is_moved
    indices = range(last + 1) if is_whole else [last]
    if options.trajectory is not None:
        if specs[last].robot not in plan.robots:
            raise InputError(f"{specs[last].name!r} has no MuJoCo robot, so it has no trajectory to save")
        check_trajectory_path(options.trajectory)
    if options.json_file is not None:
        _check_json_path(options.json_file)
    if conditions != Conditions() and not any(specs[index].robot in plan.robots for index in indices):
        raise InputError("--timestep, --friction and the like need a MuJoCo robot, and this run has none")
    if is_moved:
        plan = _with_moved_maze(plan, last, options)

    figures, practised = {}, None
    for index in indices:
        revived = revive(run, plan, index, options.method, options.run)
        if options.seed is not None:
            revived = revived._replace(rng=stream_of_test(options.seed, 0))
        context = revived.context
        context.conditions = conditions
        figures[specs[index].name] = _figures(revived, options)
        if isinstance(context.task, MotionTask) and not context.task.machine.planar:
            practised = [*context.library, context.record], context.task.machine, conditions
        if options.trajectory is not None and index == last:
            revived.record().save_trajectory(options.trajectory)
    if is_whole and practised and len(motions_by_role(practised[0], practised[1].identity)) > 1:
        figures["chained at random"] = Figures(chain_figures(*practised, revived.rng))
    if options.json_file is not None:
        asked = options.model_dump(exclude={"trajectory", "json_file"}) | conditions.model_dump()
        tasks = {name: {"figures": each, **vars(each)} for name, each in figures.items()}
        table = {"format": FORMAT, "evaluation": asked, "tasks": tasks}
        write_file(options.json_file, json.dumps(table, indent=1, allow_nan=False) + "\n")
    return figures


def _figures(revived: Revived, options: EvaluationOptions) -> Figures:
    context, behavior, task = revived.context, revived.behavior, revived.context.task
    if options.episodes is None:
        is_skill = isinstance(task, MotionTask) and (task.recipe.commanded or task.recipe.fallen)
        context.tests = _SKILL_EPISODES if is_skill else None
        return Figures(task.assess(context, behavior, revived.rng))
    context.tests, streams = 1, (stream_of_test(options.seed or 0, test) for test in range(options.episodes))
    episodes = [task.assess(context, behavior, rng) for rng in streams]
    return Figures.over(
        [{name: value for name, value in each.items() if math.isfinite(value)} for each in episodes]
    )


def _with_moved_maze(plan: Plan, index: int, options: EvaluationOptions) -> Plan:
    tasks = list(plan.experiment.tasks)
    if (maze := tasks[index].maze) is None:
        raise InputError(f"--start and --goal are cells of a maze, and {tasks[index].name!r} is not one")
    maze = moved(maze, options.start, options.goal)
    logging.getLogger("lsf").info("%s", maze.describe())
    tasks[index] = tasks[index].model_copy(update={"maze": maze})
    fixed = {"maze.pairs": "fixed"}
    methods = {name: each.changed(fixed, "evaluate") for name, each in plan.experiment.method.items()}
    variants = [each._replace(settings=each.settings.changed(fixed, "evaluate")) for each in plan.variants]
    experiment = plan.experiment.model_copy(update={"tasks": tuple(tasks), "method": methods})
    return dataclasses.replace(plan, experiment=experiment, variants=variants)


def _check_json_path(path: Path) -> None:
    """A run's summary and users' own data are JSON too, so only an earlier evaluation may be replaced."""
    if not path.exists():
        return
    try:
        table: Any = json.loads(path.read_bytes())
    except OSError, ValueError:
        table = None
    if not (isinstance(table, dict) and "evaluation" in table):
        raise InputError(f"{path} exists and is not an evaluation; name another file")
