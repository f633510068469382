"""What a run starts from: the modules of other runs, and the primitives that ship with lsf."""

import itertools
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lsf.bundled import data_root
from lsf.errors import InputError
from lsf.experiments.archive import Archive
from lsf.experiments.experiment import TaskSpec
from lsf.experiments.folder import INHERITED, Job, Run
from lsf.files import write_file
from lsf.fusion.library import OURS, Record
from lsf.robots.robot import Robot

SHIPPED = "primitives/humanoid.npz"


def inherited(sources: Iterable[str | Path]) -> list[Record]:
    """`sources` are run folders and library files."""
    records = []
    for path in map(Path, sources):
        is_file = path.is_file() or (path.suffix == ".npz" and not path.is_dir())
        found = Archive.read(path).records if is_file else _learned_in(Run(path))
        records += [record.handed_down(path.resolve().name) for record in found if record.champion]
    return records


def _learned_in(run: Run) -> list[Record]:
    """What the run inherited, and the tasks of its best method's first run."""
    tasks = run.experiment.tasks
    own = run.records(Job(run.best_variant(len(tasks) - 1), 0), learned=True)
    finished, mend = sum(bool(record.champion) for record in own), f"continue it with `lsf resume {run.path}`"
    if not finished:
        raise InputError(f"{run.path} has finished no task yet; {mend}")
    if left := ", ".join(task.name for task in tasks[finished:]):
        logging.getLogger("lsf").warning(
            "%s gives nothing of %s, which it has not finished; %s", run.path, left, mend
        )
    return (Archive.read(run.path / INHERITED).records if run.experiment.library else []) + own


def lacking_primitives(
    tasks: Sequence[TaskSpec], robots: Mapping[str, Robot], library: Sequence[Record]
) -> list[Record]:
    """The shipped ones for the roles that neither the library nor a recipe before the first maze fills."""
    embodied = [(task, robots[task.robot]) for task in tasks if task.robot in robots]
    walkers = {robot.identity for task, robot in embodied if task.maze and not robot.wheeled}
    filled = {(record.robot, record.about.get("role")) for record in library}
    for task, robot in itertools.takewhile(lambda pair: not pair[0].maze, embodied):
        filled.add((robot.identity, task.recipe and task.recipe.maze_role))
    return [
        replace(record, origin=OURS)
        for record in (Archive.read(data_root() / SHIPPED).records if walkers else ())
        if record.robot in walkers and (record.robot, record.about["role"]) not in filled
    ]


def write_pack(sources: list[Path], out: Path) -> Path:
    if not sources or out.suffix != ".npz":
        raise InputError("name at least one run folder, and an .npz file with --out")
    if out.exists():
        raise InputError(f"{out} exists already; remove it, or name another --out")
    write_file(out, Archive(inherited(sources)).to_bytes())
    return out
