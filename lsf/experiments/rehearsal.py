"""Has a spare core compile a first run's later learners, while the run compiles and uses its first."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lsf.experiments.experiment import Experiment
from lsf.experiments.extensions import Extensions
from lsf.experiments.folder import Job
from lsf.experiments.plan import Plan
from lsf.experiments.reading import Overrides, resolve
from lsf.experiments.workers import new_pool

_DCOB = {"recipe": {"name": "any", "reward": {"advance": 1.0}, "strategies": ["scratch"]}}
_MAZE = {"maze": "easy1"}
"""The same kernels serve every recipe, maze and legged robot."""


@contextlib.contextmanager
def compiling_ahead(experiment: Experiment) -> Iterator[None]:
    """The kernels reach the run through the cache. If a rehearsal fails, the run compiles them itself."""
    with contextlib.ExitStack() as stack:
        if tasks := rehearsals(experiment):
            pool = new_pool(1)
            stack.callback(pool.shutdown, wait=False, kill_workers=True)
            for task in tasks:
                pool.submit(rehearse, task)
        yield


def rehearsals(experiment: Experiment) -> list[dict[str, Any]]:
    """Tasks that need what the experiment will need after its first gait."""
    first, *later = experiment.tasks
    if first.recipe is None:
        return []
    names = experiment.settings_of(next(experiment.variants()), 0).strategies or first.recipe.strategies
    has_dcob = {"gait", "scratch"} <= set(names)
    has_map = "gait" in names and "lsf" in experiment.methods and any(task.maze for task in later)
    return [task for task, is_due in ((_DCOB, has_dcob), (_MAZE, has_map)) if is_due]


def rehearse(task: dict[str, Any]) -> None:
    """Plays one short episode."""
    overrides, job = Overrides(episodes=1, settings={"maze.time_limit": 2}), Job(0, 0)
    experiment = resolve({"robot": "humanoid", "tasks": [task]}, "rehearsal", Path(), overrides)
    plan = Plan.prepare(experiment, Extensions(), False)
    plan.fusion(job, 0, [], plan.rng(job, 0)).take_turn()
