"""An experiment with everything that it names loaded: all that a worker needs, wherever it runs."""

import functools
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import tomli_w

from lsf import DISTRIBUTION
from lsf.errors import InputError, unknown
from lsf.experiments.archive import Archive
from lsf.experiments.experiment import Experiment, Variant
from lsf.experiments.extensions import Extensions, code_of_world, is_code, short_name
from lsf.experiments.folder import CONFIG, INHERITED, Job, Run
from lsf.experiments.inheritance import inherited, lacking_primitives, match_robots, robot_for
from lsf.experiments.measures import is_solved
from lsf.experiments.tasks import make_task
from lsf.files import file_name, write_file
from lsf.fusion.algorithm import Fusion
from lsf.fusion.context import Context, Strategy, Task
from lsf.fusion.kinds import Kinds
from lsf.fusion.library import Record
from lsf.fusion.settings import Settings
from lsf.robots.robot import Robot, load_robot
from lsf.strategies import STRATEGIES
from lsf.tasks.recipe import MOST_EPISODES


def installed_versions() -> dict[str, str]:
    """Of the packages that results depend on."""
    return {package: version(package) for package in (DISTRIBUTION, "mujoco", "numba", "numpy", "cmaes")}


@dataclass
class Plan:
    experiment: Experiment
    variants: list[Variant]
    robots: dict[str, Robot]
    library: list[Record]
    extensions: Extensions
    digest: str = ""
    _tasks: dict[tuple[int, int], Task] = field(default_factory=dict)

    @classmethod
    def prepare(cls, experiment: Experiment, extensions: Extensions, may_import: bool) -> Plan:
        """Loads and checks everything, so that a mistake shows before any work is done."""
        library = inherited(experiment.library)
        robots = {name: robot_for(library, name, experiment) for name in experiment.robots}
        match_robots(library, robots.values(), experiment.adapt)
        library[:0] = lacking_primitives(experiment, robots, library)
        plan = cls(experiment, list(experiment.variants()), robots, library, extensions)
        for name in plan._code_names() if may_import else ():
            extensions.load(name)
        tasks = tuple(
            spec.with_budget_for(robots.get(spec.robot))
            if spec.episodes or spec.steps
            else spec.model_copy(update=plan.task(0, index).usual_budget)
            for index, spec in enumerate(experiment.tasks)
        )
        plan.experiment = experiment.model_copy(update={"tasks": tasks})
        plan.check()
        return plan

    @classmethod
    def reopen(cls, run: Run, extensions: Extensions) -> Plan:
        experiment = run.experiment
        robots = {name: load_robot(run.path / name) for name in experiment.robots}
        library = [record for name in experiment.library for record in Archive.read(run.path / name).records]
        return cls(experiment, run.variants, robots, library, extensions, run.digest)

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "_kinds"} | {"_tasks": {}}

    def write(self, folder: Path) -> None:
        """Copies in all that the run depends on, and then config.toml, which makes the folder a run."""
        copies = {}
        for index, (name, robot) in enumerate(self.robots.items()):
            path = robot.save(folder / "robots" / f"{index}-{file_name(robot.name)}")
            copies[name] = path.relative_to(folder).as_posix()
        if self.library:
            write_file(folder / INHERITED, Archive(self.library).to_bytes())
        table = self.experiment.model_dump(mode="json", exclude_none=True)
        for task in table["tasks"]:
            task["robot"] = copies.get(task["robot"], task["robot"])
        table["library"] = [INHERITED] if self.library else []
        table["versions"] = installed_versions()
        write_file(folder / CONFIG, tomli_w.dumps(table))

    def check(self) -> None:
        """Starts every task of every variant, with untrained motions in place of those yet to be learned."""
        for spec in self.experiment.tasks:
            if spec.recipe and spec.recipe.reward_function:
                self.extensions.find(spec.recipe.reward_function)
        last = self.task(0, len(self.experiment.tasks) - 1)
        if self.experiment.film and type(last).record is Task.record:
            raise InputError(f"the last task, {last.name!r}, has nothing to film; leave out `film`")
        rng = np.random.default_rng(0)
        for variant in range(len(self.variants)):
            motions: list[Record] = []
            for index, spec in enumerate(self.experiment.tasks):
                fusion = self.fusion(Job(variant, 0), index, [], rng)
                fusion.context.library += motions
                first = fusion.candidates()[0]
                if spec.recipe:
                    motions.append(replace(fusion.record, modules={first.name: first}, champion=first.name))

    def settings(self, variant: int, index: int) -> Settings:
        return self.experiment.settings_of(self.variants[variant], index)

    def task(self, variant: int, index: int) -> Task:
        if (variant, index) not in self._tasks:
            spec, settings = self.experiment.tasks[index], self.settings(variant, index)
            robot, overrides = self.robots.get(spec.robot), self.experiment.robot_settings
            self._tasks[variant, index] = make_task(spec, settings, robot, overrides, self.extensions)
        return self._tasks[variant, index]

    def context(self, job: Job, index: int, records: list[Record], threads: int = 1) -> Context:
        """`records` are the job's own so far. The task's is among them if it has begun."""
        task = self.task(job.variant, index)
        library = [*self.library, *records[:index]]
        record = (
            records[index] if index < len(records) else Record(task.name, task.robot, task.about(library))
        )
        names = self._robot_names_now(records)
        for each in (*library, record):
            each.revive(self._kinds)
            each.robot = names.get(each.robot, each.robot)
        return Context(task, self.settings(job.variant, index), record, library, threads)

    def _robot_names_now(self, records: list[Record]) -> dict[str, str]:
        """Maps the names that the run stored for its robots to those that this release gives them."""
        names = {each.build: each.identity for each in self.robots.values() if self.experiment.format < 2}
        for record, spec in zip(records, self.experiment.tasks, strict=False):
            if spec.robot in self.robots:
                names[record.robot] = self.robots[spec.robot].identity
        return names

    def fusion(
        self, job: Job, index: int, records: list[Record], rng: np.random.Generator, threads: int = 1
    ) -> Fusion:
        context = self.context(job, index, records, threads)
        names = context.settings.strategies or context.task.strategies
        strategies = {short_name(name): self._strategy(name) for name in names}
        spec = self.experiment.tasks[index]
        episodes, steps = spec.episodes or MOST_EPISODES, spec.steps or math.inf
        return Fusion(context, strategies, episodes, rng, steps, is_solved if spec.until_solved else None)

    def rng(self, job: Job, index: int) -> np.random.Generator:
        """Paired methods all draw from the stream of `lsf`."""
        method = "lsf" if self.experiment.paired else self.variants[job.variant].method
        return np.random.default_rng([self.experiment.seed + job.run, zlib.crc32(method.encode()), index])

    @functools.cached_property
    def _kinds(self) -> dict[str, Kinds]:
        classes = {
            name: each for name, each in self.extensions.items() if isinstance(each, type)
        } | STRATEGIES
        return {name: Kinds(each) for name, each in classes.items() if issubclass(each, Strategy)}

    def _strategy(self, name: str) -> Strategy:
        if name not in STRATEGIES and name not in self.extensions and not is_code(name):
            raise unknown("strategy", name, STRATEGIES)
        strategy = STRATEGIES.get(name) or self.extensions.find(name)
        if (
            not (isinstance(strategy, type) and issubclass(strategy, Strategy))
            or strategy.__abstractmethods__
        ):
            raise InputError(
                f"{name} is not a strategy: make it a subclass of lsf.Strategy with a generate method"
            )
        return strategy()

    def _code_names(self) -> Iterator[str]:
        settings = [*self.experiment.method.values(), *(variant.settings for variant in self.variants)]
        names = [name for each in settings for name in each.strategies or ()]
        for recipe in (task.recipe for task in self.experiment.tasks if task.recipe):
            names += [*recipe.strategies, recipe.reward_function or "", *recipe.terms.values()]
        yield from filter(is_code, dict.fromkeys(names))
        yield from filter(None, (code_of_world(task.world or "") for task in self.experiment.tasks))
