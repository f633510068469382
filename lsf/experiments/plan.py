"""An experiment with everything that it names loaded: all that a worker needs, wherever it runs."""

import functools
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
from lsf.experiments.inheritance import inherited, lacking_primitives
from lsf.experiments.tasks import make_task
from lsf.files import file_name, write_file
from lsf.fusion.algorithm import Fusion
from lsf.fusion.context import Context, Strategy, Task
from lsf.fusion.kinds import Kinds
from lsf.fusion.library import Record
from lsf.robots.robot import Robot, load_robot
from lsf.robots.settings import RobotSettings
from lsf.strategies import STRATEGIES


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
        robots = {name: _robot(name, experiment, library) for name in _robot_names(experiment)}
        library[:0] = lacking_primitives(experiment.tasks, robots, library)
        plan = cls(experiment, list(experiment.variants()), robots, library, extensions)
        for name in plan._code_names() if may_import else ():
            extensions.load(name)
        plan.check()
        return plan

    @classmethod
    def reopen(cls, run: Run, extensions: Extensions) -> Plan:
        experiment = run.experiment
        robots = {name: load_robot(run.path / name) for name in _robot_names(experiment)}
        library = inherited(run.path / name for name in experiment.library)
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

    def task(self, variant: int, index: int) -> Task:
        if (variant, index) not in self._tasks:
            spec, settings = self.experiment.tasks[index], self.variants[variant].settings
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
        for each in (*library, record):
            each.revive(self._kinds)
        return Context(task, self.variants[job.variant].settings, record, library, threads)

    def fusion(
        self, job: Job, index: int, records: list[Record], rng: np.random.Generator, threads: int = 1
    ) -> Fusion:
        context = self.context(job, index, records, threads)
        names = context.settings.strategies or context.task.strategies
        strategies = {short_name(name): self._strategy(name) for name in names}
        return Fusion(context, strategies, self.experiment.tasks[index].episodes, rng)

    def rng(self, job: Job, index: int) -> np.random.Generator:
        method = zlib.crc32(self.variants[job.variant].method.encode())
        return np.random.default_rng([self.experiment.seed + job.run, method, index])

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
        names = [name for variant in self.variants for name in variant.settings.strategies or ()]
        for recipe in (task.recipe for task in self.experiment.tasks if task.recipe):
            names += [*recipe.strategies, recipe.reward_function or ""]
        yield from filter(is_code, dict.fromkeys(names))
        yield from filter(None, (code_of_world(task.world or "") for task in self.experiment.tasks))


def _robot_names(experiment: Experiment) -> list[str]:
    return list(
        dict.fromkeys(task.robot for task in experiment.tasks if task.robot != "point" and not task.world)
    )


def _robot(name: str, experiment: Experiment, library: list[Record]) -> Robot:
    """Motions work only with the gains and pose that they were learned with, so those come along."""
    settings = experiment.robot_settings
    identity = load_robot(name, settings).identity
    for record in reversed(library):
        if record.robot == identity and "robot_settings" in record.about:
            settings = settings.over(RobotSettings.parse(record.about["robot_settings"], record.title))
    return load_robot(name, settings)
