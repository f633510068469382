"""Loads a stored behaviour, as it ended or as it was at some episode."""

import logging
from typing import NamedTuple

import numpy as np

from lsf.errors import InputError, unknown
from lsf.experiments.folder import Job, Run
from lsf.experiments.plan import Plan
from lsf.fusion.context import Behavior, Context
from lsf.worlds.trajectory import Trajectory


class Revived(NamedTuple):
    context: Context
    behavior: Behavior
    method: str
    rng: np.random.Generator
    episode: int | None = None

    def record(self) -> Trajectory:
        return self.context.task.record(self.context, self.behavior, self.rng, self.episode is not None)


def task_index(run: Run, task: str | None) -> int:
    """By default the last."""
    names = [each.name for each in run.experiment.tasks]
    if task is not None and task not in names:
        raise unknown("task", task, names)
    return len(names) - 1 if task is None else names.index(task)


def revive(
    run: Run, plan: Plan, index: int, method: str | None, number: int, episode: int | None = None
) -> Revived:
    """The task's best behaviour; or, given `episode`, the one that was acting then.

    Learning is exactly repeatable, so a stage is reached by learning the task again up to it.
    """
    spec = run.experiment.tasks[index]
    if number not in range(run.experiment.runs):
        raise InputError(f"there is no run {number!r}; choose from 0 to {run.experiment.runs - 1}")
    job = Job(run.best_variant(index) if method is None else run.variant_index(method), number)
    records, label = run.records(job, learned=True), run.variants[job.variant].label
    if len(records) <= index or records[index].champion is None:
        raise InputError(
            f"run {number} of {label} has not finished {spec.name!r}; use `lsf resume {run.path}`"
        )
    rng = plan.rng(job, index)
    if episode is not None:
        if episode not in range(count := len(records[index].episodes)):
            raise InputError(f"{spec.name!r} has no episode {episode}; choose from 0 to {count - 1}")
        plan.check()
        fusion = plan.fusion(job, index, records[:index], rng)
        acting = fusion.learn_until(episode)
        # The last turn is cut short here, which may change its episodes.
        settled = slice(max(episode - fusion.settings.behavior_interval, 0))
        if not np.array_equal(fusion.record.episodes[settled], records[index].episodes[settled]):
            logging.getLogger("lsf").warning(
                "Episode %d is only like the run's own, which another machine or version learned.", episode
            )
        return Revived(fusion.context, acting, label, rng, episode)

    context = plan.context(job, index, records)
    behavior = context.record.modules[str(context.record.champion)]
    if not isinstance(behavior, Behavior):
        plan.extensions.find(behavior.strategy)
        raise InputError(f"{behavior.strategy} no longer defines the class {behavior.kind}")
    return Revived(context, behavior, label, rng)


def stream_of_test(seed: int, test: int) -> np.random.Generator:
    """The random stream of one episode of `evaluate`, by which `render` plays the same one."""
    return np.random.default_rng([seed, test])
