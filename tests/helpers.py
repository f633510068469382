"""Runs experiments in memory, with no folder and no report, and compares run folders."""

from pathlib import Path

from lsf.experiments.extensions import Extensions
from lsf.experiments.folder import Job
from lsf.experiments.plan import Plan
from lsf.experiments.reading import Overrides, resolve

ROBOTS = Path(__file__).with_name("robots")
FIRST = Job(0, 0)
MAZES = {
    "runs": 2,
    "methods": ["lsf", "lsf-mixfs"],
    "tasks": [{"maze": "easy1", "episodes": 40}, {"maze": "easy2", "episodes": 40}],
}


def plan_of(*tasks, robot=None, trust=(), **overrides):
    table = {"name": "test", "robot": robot, "tasks": list(tasks)}
    experiment = resolve(table, "test", Path(), Overrides(**overrides))
    return Plan.prepare(experiment, Extensions.trusting(trust), may_import=True)


def fusion_of(plan, records=(), job=FIRST):
    return plan.fusion(job, len(records), list(records), plan.rng(job, len(records)))


def learn(plan, job=FIRST):
    records = []
    for _ in plan.experiment.tasks:
        fusion = fusion_of(plan, records, job)
        fusion.learn_until(fusion.budget)
        fusion.conclude()
        records.append(fusion.record)
    return records


def contents(folder):
    """episodes.csv and every learned array, byte for byte."""
    folder = Path(folder)
    files = [folder / "episodes.csv", *sorted(folder.glob("library/*/*.npz"))]
    return {path.relative_to(folder): path.read_bytes() for path in files}
