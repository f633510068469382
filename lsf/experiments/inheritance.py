"""What a run starts from: the modules of other runs, and the primitives that ship with lsf."""

import contextlib
import itertools
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lsf.bundled import data_root
from lsf.errors import InputError
from lsf.experiments.archive import Archive
from lsf.experiments.experiment import Experiment
from lsf.experiments.folder import INHERITED, Job, Run
from lsf.files import write_file
from lsf.fusion.library import OURS, Record
from lsf.robots.physics import differences, digest
from lsf.robots.robot import Robot, load_robot
from lsf.robots.settings import RobotSettings

SHIPPED = "primitives/humanoid.npz"
_KEPT_BY_FORMAT_1 = (
    "gravity", "link position", "shape", "mass", "inertia", "joint axis", "joint range", "torque range",
)  # fmt: skip
"""Its importer dropped or derived the other aspects, so they may differ for one and the same file."""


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
    robots = {path: load_robot(run.path / path) for path in run.experiment.robots}
    earlier = Archive.read(run.path / INHERITED).records if run.experiment.library else []
    for record, task in zip(own, tasks, strict=False):
        if robot := robots.get(task.robot):
            record.robot = robot.build if run.experiment.format < 2 else robot.identity
    for record, robot in itertools.product(earlier + own, robots.values()):
        if not record.physics and record.robot in (robot.build, robot.identity):
            record.physics = robot.physics
    return earlier + own


def robot_for(library: Sequence[Record], name: str, experiment: Experiment) -> Robot:
    """Loads a robot. Motions work only with the gains and pose that they had, so those come along."""
    settings = experiment.robot_settings
    robot = load_robot(name, settings)
    for record in reversed(library):
        given = _old_gains(record, robot) | (record.about.get("robot_settings") or {})
        if given and _has_same_servos(record, robot):
            theirs = settings.over(RobotSettings.parse(given, record.title))
            with contextlib.suppress(InputError):  # They may name another robot's parts.
                candidate = load_robot(name, theirs)
                if experiment.adapt or not _differences(record, candidate):
                    settings, robot = theirs, candidate
    return robot


def _old_gains(record: Record, robot: Robot) -> dict[str, dict[str, float]]:
    """As robot settings, the gains that a format 1 record had where the file states none."""
    if record.robot != robot.build or not record.physics or not _has_same_servos(record, robot):
        return {}
    pairs = list(zip(robot.servos, record.physics["servo gains"].values(), strict=False))
    gains = {
        "kp": {servo.joint: kp for servo, (kp, _) in pairs if servo.sources.kp != "file"},
        "kv": {servo.joint: kd for servo, (_, kd) in pairs if servo.sources.kd != "file"},
    }
    return {key: table for key, table in gains.items() if table}


def match_robots(library: Sequence[Record], robots: Collection[Robot], adapt: bool) -> None:
    """Gives each record that fits one of `robots` that robot's identity. A near miss gets a note."""
    for record in library:
        misses = [(_differences(record, each), each) for each in robots if _has_same_servos(record, each)]
        if not misses:
            if record.about.get("role") and record.origin != OURS:
                record.note(
                    f"passed over the motions of {record.origin}: another robot learned them; "
                    "to use them, name that robot with --robot"
                )
            continue
        changes, robot = min(misses, key=lambda miss: len(miss[0]))
        what = "the shipped motions" if record.origin == OURS else f"what {record.origin} learned"
        if not changes:
            if not record.physics:
                record.note(f"using {what} unchecked: an older pack does not state its robot's physics")
            elif derived := differences(record.physics, robot.physics):
                record.note(f"using {what}, though {robot.name} now differs in {'; '.join(derived)}")
            record.robot, record.physics = robot.identity, robot.physics
        elif adapt:
            record.note(f"adapting {what} to {robot.name}, which differs in {'; '.join(changes)}")
            record.robot = robot.identity
        else:
            mend = "To go on from there all the same, add --adapt"
            record.note(f"passed over {what}: {robot.name} differs in {'; '.join(changes)}. {mend}")
            record.robot = digest(record.physics)


def _has_same_servos(record: Record, robot: Robot) -> bool:
    """Whether the record's motions could drive this robot at all."""
    if not record.physics:
        return record.robot == robot.build
    return len(record.physics["torque range"]) == len(robot.physics["torque range"])


def _differences(record: Record, robot: Robot) -> list[str]:
    if record.robot != robot.build:
        return differences(record.physics, robot.physics)
    aspects = _KEPT_BY_FORMAT_1 if record.physics else ()
    return differences(
        *({each: physics[each] for each in aspects} for physics in (record.physics, robot.physics))
    )


def lacking_primitives(
    experiment: Experiment, robots: Mapping[str, Robot], library: Sequence[Record]
) -> list[Record]:
    """The shipped ones for the roles that neither the library nor a recipe before the first maze fills."""
    embodied = [(task, robots[task.robot]) for task in experiment.tasks if task.robot in robots]
    walkers = [robot for task, robot in embodied if task.maze and not robot.wheeled]
    if not walkers:
        return []
    filled = {(record.robot, record.about.get("role")) for record in library}
    for task, robot in itertools.takewhile(lambda pair: not pair[0].maze, embodied):
        filled.add((robot.identity, task.recipe and task.recipe.maze_role))
    humanoid = load_robot("humanoid")
    walkers = [
        each
        for each in walkers
        if each.physics["torque range"].keys() == humanoid.physics["torque range"].keys()
        or each.build == humanoid.build
    ]
    shipped = [
        replace(record, origin=OURS, robot=humanoid.identity, physics=humanoid.physics)
        for record in Archive.read(data_root() / SHIPPED).records
        if any((robot.identity, record.about["role"]) not in filled for robot in walkers)
    ]
    match_robots(shipped, walkers, experiment.adapt)
    return shipped


def write_pack(sources: list[Path], out: Path) -> Path:
    if not sources or out.suffix != ".npz":
        raise InputError("name at least one run folder, and an .npz file with --out")
    if out.exists():
        raise InputError(f"{out} exists already; remove it, or name another --out")
    write_file(out, Archive(inherited(sources)).to_bytes())
    return out
