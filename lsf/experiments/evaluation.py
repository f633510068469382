"""Measures a run's best behaviours with learning off, in the physics they learned in or in another."""

from pathlib import Path

from lsf.conditions import Conditions
from lsf.errors import InputError
from lsf.experiments.extensions import Extensions
from lsf.experiments.folder import Run
from lsf.experiments.plan import Plan
from lsf.experiments.replay import revive, task_index
from lsf.tasks.chaining import chain_figures
from lsf.tasks.motion import MotionTask
from lsf.tasks.repertoire import motions_by_role
from lsf.worlds.trajectory import check_trajectory_path


def evaluate_run(
    run: Run,
    extensions: Extensions,
    task: str | None,
    method: str | None,
    number: int,
    conditions: Conditions,
    trajectory: Path | None,
) -> dict[str, dict[str, float]]:
    """The trajectory is that of `task`, or of the last."""
    plan, last = Plan.reopen(run, extensions), task_index(run, task)
    indices = range(last + 1) if task is None else [last]
    specs = run.experiment.tasks
    if trajectory is not None and specs[last].robot not in plan.robots:
        raise InputError(f"{specs[last].name!r} has no MuJoCo robot, so it has no trajectory to save")
    if trajectory is not None:
        check_trajectory_path(trajectory)
    if conditions != Conditions() and not any(specs[index].robot in plan.robots for index in indices):
        raise InputError("--timestep, --friction and the like need a MuJoCo robot, and this run has none")

    figures, practised = {}, None
    for index in indices:
        context, behavior, _, rng, _ = revived = revive(run, plan, index, method, number)
        context.conditions = conditions
        figures[specs[index].name] = context.task.assess(context, behavior, rng)
        if isinstance(context.task, MotionTask) and not context.task.machine.planar:
            practised = [*context.library, context.record], context.task.machine, conditions
        if trajectory is not None and index == last:
            revived.record().save_trajectory(trajectory)
    if task is None and practised and len(motions_by_role(practised[0], practised[1].identity)) > 1:
        figures["chained at random"] = chain_figures(*practised, rng)
    return figures
