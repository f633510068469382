"""The results of one or more run folders, regrouped by task and by what is compared."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.experiments.experiment import TaskSpec, Variant
from lsf.experiments.folder import Job, Run
from lsf.experiments.measures import Kind, is_solved, measure
from lsf.experiments.statistics import Estimate, estimate, ratio
from lsf.fusion.library import Record

HEADLINES: dict[Kind, tuple[str, ...]] = {
    "maze": ("episodes_to_solve", "decisions_to_solve"),
    "motion": ("best_score",),
    "steps": ("total_decisions", "final_decisions"),
    "return": ("best_return",),
}
"""The measures by which methods are compared. The first ranks them."""
STATISTICS: dict[Kind, str] = {"maze": "median", "motion": "median", "steps": "mean", "return": "mean"}


@dataclass(frozen=True, eq=False)
class Series:
    """One variant of one run folder."""

    prefix: str
    """The folder's name, where that is needed to tell series apart."""
    variant: Variant
    seed: int | None
    """Of its first run, if its runs are paired with other methods'."""

    @property
    def name(self) -> str:
        """The same at every point of a sweep."""
        return self.prefix + self.variant.method

    @property
    def label(self) -> str:
        return self.prefix + self.variant.label


@dataclass(eq=False)
class Sample:
    """The runs of one series in one task. Figures come from the finished ones alone."""

    series: Series
    spec: TaskSpec
    planned: int
    begun: dict[int, Record]
    """By run number: those with at least one episode."""

    @functools.cached_property
    def kind(self) -> Kind:
        if self.spec.world is None:
            return "maze" if self.spec.maze else "motion"
        counts_steps = any(record.about.get("measure") == "decisions" for record in self.begun.values())
        return "steps" if counts_steps else "return"

    @functools.cached_property
    def finished(self) -> dict[int, Record]:
        return {run: record for run, record in self.begun.items() if record.champion is not None}

    @functools.cached_property
    def measures(self) -> dict[str, Floats]:
        """A value for each finished run that has that measure."""
        rows = [measure(record, self.kind) for record in self.finished.values()]
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: np.array([row[name] for row in rows if name in row], float) for name in names}

    @property
    def episodes(self) -> int:
        """The most in any run: the budget, unless that is in steps or solving ends the task."""
        longest = max((len(record.episodes) for record in self.begun.values()), default=0)
        return longest if self.spec.steps or self.spec.until_solved else self.spec.episodes or 0

    def censored(self, name: str) -> np.ndarray:
        """Marks the runs whose measure is only a lower bound, since they never solved the maze."""
        return np.array(
            name.endswith("_to_solve") and [not is_solved(each) for each in self.finished.values()]
        )

    def estimate(self, name: str) -> Estimate:
        if name not in self.measures:
            return Estimate(np.nan)
        return estimate(self.measures[name], STATISTICS[self.kind], self.censored(name))

    def ratio(self, other: Sample, name: str) -> Estimate:
        samples, censored = (
            (self.measures[name], other.measures[name]),
            (self.censored(name), other.censored(name)),
        )
        return ratio(*samples, STATISTICS[self.kind], self.is_paired_with(other), censored)

    def is_paired_with(self, other: Sample) -> bool:
        seed = self.series.seed
        return seed is not None and seed == other.series.seed and list(self.finished) == list(other.finished)

    @property
    def merit(self) -> float:
        """The headline measure, signed so that higher is better."""
        sign = -1 if self.kind in ("maze", "steps") else 1
        return sign * self.estimate(HEADLINES[self.kind][0]).value if self.finished else -np.inf

    @property
    def typical_run(self) -> int:
        """The one to show: the median by the headline measure, or else the one that got furthest."""
        if not self.finished:
            return max(self.begun, key=lambda run: len(self.begun[run].episodes))
        order = np.argsort(self.measures[HEADLINES[self.kind][0]], kind="stable")
        return list(self.finished)[order[len(order) // 2]]


@dataclass(eq=False)
class Topic:
    """One task, and every series that has it."""

    name: str
    samples: list[Sample] = field(default_factory=list)

    @property
    def begun(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.begun]

    @property
    def kind(self) -> Kind:
        return (self.begun or self.samples)[0].kind


class Study:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs, self.names = runs, _names(runs)
        self.series: list[Series] = []
        labels = [variant.label for run in runs for variant in run.variants]
        ambiguous = len(set(labels)) < len(labels)
        topics: dict[Any, Topic] = {}
        for run, name in zip(runs, self.names, strict=True):
            for number, variant in enumerate(run.variants):
                prefix = f"{name}: " if ambiguous and len(runs) > 1 else ""
                self.series.append(
                    Series(prefix, variant, run.experiment.seed if run.experiment.paired else None)
                )
                jobs = [run.results[Job(number, each)] for each in range(run.experiment.runs)]
                for index, spec in enumerate(run.experiment.tasks):
                    # Tasks share a panel only if they are the same problem, whatever their names say.
                    key = spec.name, spec.maze, spec.world, spec.recipe is None
                    if key not in topics:
                        taken = any(topic.name == spec.name for topic in topics.values())
                        topics[key] = Topic(f"{spec.name} ({name})" if taken else spec.name)
                    begun = {
                        each: records[index]
                        for each, records in enumerate(jobs)
                        if index < len(records) and len(records[index].episodes)
                    }
                    topics[key].samples.append(Sample(self.series[-1], spec, len(jobs), begun))
        self.topics = list(topics.values())

    @property
    def title(self) -> str:
        return self.runs[0].experiment.name if len(self.runs) == 1 else " · ".join(self.names)


def _names(runs: Sequence[Run]) -> list[str]:
    """The shortest ends of the folders' paths that tell them apart."""
    paths = [run.path.resolve() for run in runs]
    for path in (path for index, path in enumerate(paths) if path in paths[:index]):
        raise InputError(f"{path} is named twice; name each run once")
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return ["/".join(path.parts[-depth:]) for path in paths]
