"""A run folder: reading what it holds, and its table of episodes."""

import csv
import functools
import hashlib
import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lsf.bundled import trained_runs
from lsf.errors import InputError, unknown
from lsf.experiments.archive import Archive
from lsf.experiments.experiment import Experiment, Variant
from lsf.experiments.migrations import migrate_config
from lsf.files import csv_text, file_name, replacing, user_path
from lsf.fusion.library import Record
from lsf.schema import read_text, read_toml
from lsf.worlds.outcome import Outcome

if TYPE_CHECKING:
    from lsf.fusion.context import Agent

CONFIG = "config.toml"
EPISODES = "episodes.csv"
INHERITED = "library/inherited.npz"
COLUMNS = (
    "method", "run", "task", "episode", "return", "decisions", "sim_seconds", "success", "outcome",
    "behavior", "strategy",
)  # fmt: skip


class Job(NamedTuple):
    """One run of one variant, through all the tasks."""

    variant: int
    run: int


class Progress(NamedTuple):
    """How far a job has got."""

    tasks: int = 0
    """Those that are finished. The rest is of the task after them."""
    episodes: int = 0
    steps: int = 0
    status: str = ""

    @classmethod
    def of(cls, records: list[Record]) -> Progress:
        if not records or records[-1].champion is not None:
            return cls(len(records))
        last = records[-1]
        return cls(len(records) - 1, len(last.episodes), last.steps, last.status)


class Run:
    """A run folder, finished or not. Reading it imports none of the code that it names."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = user_path(path)
        self.is_bundled = str(path) in trained_runs() and not self.path.exists()
        if self.is_bundled:
            self.path = trained_runs()[str(path)]
        config = self.path / CONFIG
        if not config.is_file():
            raise InputError(f"{self.path} is not a run folder: it has no {CONFIG}")
        table = read_toml(config)
        self.digest = hashlib.sha256(json.dumps(table, sort_keys=True, default=str).encode()).hexdigest()[:16]
        self.experiment = Experiment.parse(migrate_config(table, config), config)
        self.variants: list[Variant] = list(self.experiment.variants())

    @property
    def outputs(self) -> Path:
        """The folder for its films, which is never inside the installed package."""
        return Path() if self.is_bundled else self.path

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def jobs(self) -> list[Job]:
        return [
            Job(*pair) for pair in itertools.product(range(len(self.variants)), range(self.experiment.runs))
        ]

    def archive_path(self, job: Job) -> Path:
        folder = f"{job.variant}-{file_name(self.variants[job.variant].method)}"
        return self.path / "library" / folder / f"{job.run}.npz"

    def records(self, job: Job, learned: bool = False) -> list[Record]:
        """A record for each task that the job has begun. With `learned`, the modules have their arrays."""
        path = self.archive_path(job)
        if not path.exists():
            return []
        archive = Archive.read(path, learned)
        if archive.config != self.digest:
            raise InputError(
                f"{path} was not learned under {self.path / CONFIG} as that now stands; undo the edit"
            )
        if archive.job not in (None, list(job)):
            raise InputError(f"{path} belongs to another run or method of this experiment; put back its own")
        return archive.records

    def read_jobs(self) -> dict[Job, list[Record]]:
        """Every job's records as they stand now, without what the modules learned."""
        return {job: self.records(job) for job in self.jobs}

    @functools.cached_property
    def _stored(self) -> dict[Job, list[Record]]:
        return self.read_jobs()

    @functools.cached_property
    def results(self) -> dict[Job, list[Record]]:
        """Every job's records, without what the modules learned."""
        self.check_nothing_is_lost(self._stored)
        return self._stored

    def is_finished(self, records: list[Record]) -> bool:
        return len(records) == len(self.experiment.tasks) and records[-1].champion is not None

    def check_nothing_is_lost(self, jobs: dict[Job, list[Record]]) -> None:
        """Once library files are deleted, episodes.csv is all that is left of them, and must be kept."""
        table = self.path / EPISODES
        if not table.exists() or all(map(self.is_finished, jobs.values())):
            return
        counts = {job: sum(len(each.episodes) for each in records) for job, records in jobs.items()}
        shortest, stored = min(counts, key=counts.__getitem__), sum(counts.values())
        with table.open(newline="", encoding="utf-8", errors="replace") as file:
            listed = sum(1 for row in csv.reader(file) if row) - 1
        if listed > stored:
            raise InputError(
                f"{table} has {listed:,} episodes, but library/ has only {stored:,}; put back its files, "
                f"such as {self.archive_path(shortest)}, or move {EPISODES} away and `lsf resume {self.path}`"
            )

    def variant_index(self, method: str) -> int:
        labels = [variant.label for variant in self.variants]
        for names in (labels, [variant.method for variant in self.variants]):
            if method in names:
                return names.index(method)
        raise unknown("method", method, labels)

    def best_variant(self, task: int) -> int:
        """The variant with the highest mean R over the whole of that task."""
        scores: list[list[float]] = [[] for _ in self.variants]
        for job, records in self._stored.items():
            if len(records) > task and records[task].champion:
                scores[job.variant].append(records[task].episodes["score"].mean())
        return int(np.argmax([sum(each) / len(each) if each else -np.inf for each in scores]))

    def agent(
        self, task: str | None = None, method: str | None = None, run: int = 0, trust: Any = None
    ) -> Agent:
        """The frozen behaviour: call `begin(goal_xy=None)` at each reset, then `act(observation)`."""
        from lsf.experiments.extensions import Extensions
        from lsf.experiments.plan import Plan
        from lsf.experiments.replay import revive, task_index

        plan = Plan.reopen(self, Extensions.trusting(trust))
        context, behavior, *_ = revive(self, plan, task_index(self, task), method, run)
        return context.task.agent(context, behavior)

    @property
    def summary(self) -> dict[str, Any]:
        return json.loads(read_text(self.path / "summary.json"))

    @property
    def episodes(self) -> dict[str, np.ndarray]:
        """The columns of episodes.csv, ready for `pandas.DataFrame`."""
        names = (*COLUMNS, *self.experiment.sweep)
        columns = list(zip(*self._rows(), strict=True)) or [()] * len(names)
        return {name: np.array(column) for name, column in zip(names, columns, strict=True)}

    def write_episodes(self) -> None:
        with (
            replacing(self.path / EPISODES) as draft,
            draft.open("w", newline="", encoding="utf-8") as file,
        ):
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow((*COLUMNS, *self.experiment.sweep))
            writer.writerows(self._rows(csv_text))

    def _rows(self, text: Any = lambda value: value) -> Iterator[tuple[Any, ...]]:
        labels = {outcome.value: outcome.label for outcome in Outcome}
        for job, records in self.results.items():
            variant = self.variants[job.variant]
            method = text(variant.method)
            swept = [
                text(json.dumps(value) if isinstance(value, list | dict) else value)
                for value in variant.swept.values()
            ]
            for record in records:
                task, rows = text(record.task), record.episodes.tolist()
                actors = [(text(each.name), text(each.strategy)) for each in record.modules.values()]
                for episode, (total, decisions, seconds, outcome, _, behavior) in enumerate(rows):
                    figures = round(total, 9), decisions, round(seconds, 6), int(outcome == Outcome.GOAL)
                    yield method, job.run, task, episode, *figures, labels[outcome], *actors[behavior], *swept
