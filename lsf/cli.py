"""The command line: each command is a function here, and one call of `lsf.api`."""

import atexit
import gc
import importlib.metadata
import io
import logging
import os
import sys
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro
from tyro.conf import Positional, UseAppendAction, arg

import lsf
from lsf.errors import InputError, LsfError, unknown


def _shown(metavar: str) -> Any:
    """How the help shows a value. Its text says what the default is, where tyro would say None."""
    return arg(metavar=metavar, help_behavior_hint="")


Count = Annotated[int | None, _shown("N")]
Name = Annotated[str | None, _shown("NAME")]
Names = Annotated[tuple[str, ...], _shown("NAME...")]
Out = Annotated[Path | None, _shown("PATH")]
Folder = Annotated[Path, _shown("RUN")]
Folders = Annotated[tuple[Path, ...], _shown("RUN...")]
Robot = Annotated[str, arg(metavar="NAME|FILE.xml")]
Cell = Annotated[tuple[int, int] | None, _shown("ROW COL")]
Seconds = Annotated[float | None, _shown("SECONDS")]
Address = Annotated[str | None, _shown("ADDRESS")]
Trust = Annotated[tuple[Path, ...], _shown("FILE.py..."), arg(help="Python files that the run may import.")]


@dataclass(frozen=True)
class Learning:
    out: Out = None
    """The run folder. By default the first free one under runs/."""
    seed: Count = None
    """The first run's seed. By default 0, or the experiment's."""
    runs: Count = None
    """Independent runs. By default 1, or the experiment's."""
    jobs: Count = None
    """Workers. By default, all cores."""
    episodes: Count = None
    """Episodes per task. By default the recipe's or the experiment's, or else 100."""
    steps: Count = None
    """Control steps per task. With --episodes too, a task ends when either is spent."""
    methods: Names = ()
    """The methods to compare. By default lsf, or the experiment's."""
    strategies: Names = ()
    """The strategies that fusion may use: names, or file.py:Class."""
    set: Annotated[UseAppendAction[tuple[tuple[str, ...], ...]], _shown("KEY=VALUE...")] = ()
    """Overrides any setting, as in selection.optimism=1."""
    library: Folders = ()
    """Run folders, or packs, whose modules to start from."""
    adapt: tyro.conf.FlagCreatePairsOff[bool] = False
    """Use what the library learned although the robot's physics differ."""
    scheduler: Address = None
    """The address of a Dask scheduler to send the runs to."""
    trust: Trust = ()

    def options(self) -> dict[str, Any]:
        from lsf.experiments.reading import parse_assignments

        options = {each.name: getattr(self, each.name) for each in fields(self)}
        options["settings"] = parse_assignments([each for group in options.pop("set") for each in group])
        return options


Options = Annotated[Learning, arg(name="")]
_USUAL = Learning()


def demo(options: Options = _USUAL) -> None:
    """The whole job in small: pre-train the humanoid, learn two mazes, write a report and a film."""
    _show_run(lsf.demo(**options.options()))


def pretrain(
    recipes: Positional[Annotated[tuple[str, ...], _shown("RECIPE...")]] = (),
    robot: Robot = "humanoid",
    options: Options = _USUAL,
) -> None:
    """Learn motion primitives.

    Args:
        recipes: Bundled names or TOML files. By default crawl, turn-left and turn-right.
        robot: humanoid, or an MJCF or URDF file.
    """
    _show_run(lsf.pretrain(*recipes, robot=robot, **options.options()))


def run(experiment: Positional[Annotated[str, _shown("EXPERIMENT")]], options: Options = _USUAL) -> None:
    """Run an experiment.

    Args:
        experiment: A bundled name or a TOML file.
    """
    _show_run(lsf.run(experiment, **options.options()))


def maze(
    mazes: Positional[Annotated[tuple[str, ...], _shown("MAZE...")]],
    robot: Robot = "point",
    start: Cell = None,
    goal: Cell = None,
    options: Options = _USUAL,
) -> None:
    """Learn mazes one after another, carrying over what can be.

    Args:
        mazes: Bundled names, TOML files or grids.
        robot: point, omniwheel, humanoid, or an MJCF or URDF file.
        start: A grid's start cell, counted from 0 at the top left.
        goal: A grid's goal cell.
    """
    _show_run(lsf.maze(*mazes, robot=robot, start=start, goal=goal, **options.options()))


def learn(environment: Positional[Annotated[str, _shown("ENV_ID")]], options: Options = _USUAL) -> None:
    """Learn a Gymnasium environment that observes a vector, with discrete or continuous actions.

    Args:
        environment: A registered id, MODULE:ID, or file.py:name.
    """
    _show_run(lsf.learn(environment, **options.options()))


def navigate(
    environment: Positional[Annotated[str, _shown("ENV_ID")]],
    pretrain_steps: Count = None,
    options: Options = _USUAL,
) -> None:
    """Learn the motions of a maze environment's robot, and then its maze.

    Args:
        environment: An id of OGBench or Gymnasium-Robotics, MODULE:ID, or file.py:name.
        pretrain_steps: Control steps for learning to walk. --steps covers the maze alone.
    """
    _show_run(lsf.navigate(environment, pretrain_steps=pretrain_steps, **options.options()))


def evaluate(
    folder: Positional[Folder],
    task: Name = None,
    method: Name = None,
    run: Annotated[int, arg(metavar="N")] = 0,
    episodes: Count = None,
    seed: Count = None,
    start: Cell = None,
    goal: Cell = None,
    timestep: Seconds = None,
    friction: Annotated[float | None, _shown("MU")] = None,
    slope: Annotated[float, _shown("DEGREES")] = 0.0,
    added_mass: Annotated[float, _shown("KG")] = 0.0,
    pushes: Annotated[float, _shown("M/S")] = 0.0,
    sensor_noise: Annotated[float, _shown("TIMES")] = 0.0,
    delay: Annotated[float, _shown("SECONDS")] = 0.0,
    trajectory: Annotated[Path | None, _shown("FILE.npz")] = None,
    json: Annotated[Path | None, _shown("FILE.json")] = None,
    trust: Trust = (),
) -> None:
    """Replay each task's best behaviour with learning off, and print its figures.

    Args:
        folder: A run folder.
        task: One task alone.
        method: By default the best.
        run: Which of the independent runs.
        episodes: Play this many, and give each figure's mean with its 95 percent interval.
        seed: Play other episodes.
        start: Another start cell of the maze, counted from 0 at the top left.
        goal: Another goal cell.
        timestep: Another physics step (s).
        friction: Another friction of the floor.
        slope: Of the floor, uphill along +x.
        added_mass: A load on the trunk.
        pushes: The velocity that a push adds, every 4 s on average.
        sensor_noise: As a multiple of usual sensors' errors.
        delay: From the controller to the servos.
        trajectory: An .npz file for the last task's motion, which replays in plain MuJoCo.
        json: A file for the figures, their intervals and each episode's own.
    """
    tasks = lsf.evaluate(**locals())
    from lsf.report.tables import evaluation_text

    print(evaluation_text(tasks))


def render(
    folder: Positional[Folder],
    task: Name = None,
    method: Name = None,
    run: Annotated[int, arg(metavar="N")] = 0,
    episode: Annotated[tuple[str, ...], arg(metavar="N|best...")] = ("best",),
    test: Count = None,
    seed: Annotated[int, _shown("N")] = 0,
    window: Annotated[tuple[float, float] | None, _shown("START END")] = None,
    caption: bool = True,
    camera: Annotated[Literal["top", "follow", "side"] | None, _shown("top|follow|side")] = None,
    every: Seconds = None,
    size: Annotated[str | None, _shown("WxH")] = None,
    out: Out = None,
    live: bool = False,
    trust: Trust = (),
) -> None:
    """Write a film of a behaviour, and a strip of snapshots.

    Args:
        folder: A run folder.
        task: By default the last.
        method: By default the best.
        run: Which of the independent runs.
        episode: Stages of learning, shown side by side, as in `0 20 best`.
        test: Which of the episodes of `lsf evaluate --episodes` to show, counted from 0.
        seed: The seed of those episodes.
        window: The seconds of the episode to show. By default all.
        caption: Whether frames name the task, the time and the action.
        camera: By default it follows a MuJoCo robot, and shows other worlds from the top.
        every: The time between snapshots. By default the phases of a stride, or moments along a route.
        size: The film's size in pixels. By default 640x480, and wider for several stages.
        out: An .mp4 or .gif file. By default a new one in the run folder.
        live: Play in MuJoCo's viewer instead.
    """
    if film := lsf.render(**locals()):
        print(film)


def export(
    folder: Positional[Folder],
    out: Annotated[Path, _shown("FILE.onnx")],
    task: Name = None,
    method: Name = None,
    run: Annotated[int, arg(metavar="N")] = 0,
    trust: Trust = (),
) -> None:
    """Write a learned motion as one ONNX file, which works without lsf.

    Args:
        folder: A run folder.
        out: The file to write.
        task: By default the walk, or else the last motion.
        method: By default the best.
        run: Which of the independent runs.
    """
    print(lsf.export(**locals()))


def drive(
    folder: Positional[Folder],
    commands: Annotated[Path | None, _shown("FILE.csv")] = None,
    out: Out = None,
    task: Name = None,
    method: Name = None,
    run: Annotated[int, arg(metavar="N")] = 0,
    camera: Name = None,
    size: Annotated[str | None, _shown("WxH")] = None,
    trust: Trust = (),
) -> None:
    """Steer a walking robot: by keyboard in MuJoCo's viewer, or by a table of commands into a film.

    Args:
        folder: A run folder that has learned to walk.
        commands: A table with the columns time, vx, vy and yaw.
        out: An .mp4 or .gif file. By default a new one in the run folder.
        task: By default the last that takes commands.
        method: By default the best.
        run: Which of the independent runs.
        camera: As for render.
        size: The film's size in pixels.
    """
    if film := lsf.drive(**locals()):
        print(film)


def report(folders: Positional[Folders], out: Out = None) -> None:
    """Write a run's report and figures again, or overlay several runs.

    Args:
        folders: Run folders.
        out: The folder to write in. By default the run's own, or for several a new one under runs/.
    """
    print(lsf.write_report(*folders, out=out))


def resume(
    folder: Positional[Folder], jobs: Count = None, scheduler: Address = None, trust: Trust = ()
) -> None:
    """Continue a stopped run.

    Args:
        folder: A run folder.
        jobs: Workers. By default, all cores.
        scheduler: The address of a Dask scheduler to send the runs to.
    """
    _show_run(lsf.resume(**locals()))


def inspect(
    robot: Positional[Robot],
    set: Annotated[UseAppendAction[tuple[tuple[str, ...], ...]], _shown("KEY=VALUE...")] = (),
    out: Annotated[Path | None, _shown("FILE.png")] = None,
) -> None:
    """Show what lsf understands of a robot, and draw its rest pose.

    Args:
        robot: A bundled name, or an MJCF or URDF file.
        set: Robot settings, as in torque_limit=20.
        out: The picture. By default runs/inspect/NAME.png.
    """
    from lsf.experiments.reading import parse_assignments

    print(lsf.inspect(robot, settings=parse_assignments([each for group in set for each in group]), out=out))


def pack(folders: Positional[Folders], out: Path) -> None:
    """Write runs' best behaviours as one small file for --library.

    Args:
        folders: Run folders.
        out: A new .npz file.
    """
    print(lsf.pack(*folders, out=out))


def bench(parts: Positional[Names] = ()) -> None:
    """Time lsf beside the author's C++ library and its own limits. Takes a few minutes.

    Args:
        parts: Some of learners, physics, learn, skills, navigation, workers, commands and growth.
            By default all but growth.
    """
    from lsf.bench import bench

    logging.getLogger("lsf").setLevel(logging.WARNING)  # Each maze would be described inside the table.
    for line in bench(parts):
        print(line, flush=True)


def show_list() -> None:
    """Show the bundled robots, mazes, recipes, experiments, methods and strategies."""
    for kind, entries in lsf.catalogue().items():
        print(kind)
        for name, description in entries.items():
            print(f"  {name:<22}{description}")


def _show_run(finished: Any) -> None:
    from lsf.report.tables import summary_text

    print(summary_text(finished.summary))
    if finished.experiment.film:
        print(finished.path / "film.mp4")
    print(finished.path / "report.html")


_COMMANDS: dict[str, Any] = {
    "demo": demo,
    "pretrain": pretrain,
    "run": run,
    "maze": maze,
    "learn": learn,
    "navigate": navigate,
    "evaluate": evaluate,
    "render": render,
    "export": export,
    "drive": drive,
    "report": report,
    "resume": resume,
    "inspect": inspect,
    "pack": pack,
    "list": show_list,
    "bench": bench,
}


class _ToStderr(logging.Handler):
    """Looks `sys.stderr` up each time, since the progress bar swaps it to keep messages above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


def main(arguments: list[str] | None = None) -> int:
    atexit.register(gc.freeze)  # Python's last collection of garbage takes a tenth of a short command.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe's encoding may have no ∞, nor a user's names.
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("lsf")
    before = log.handlers, log.propagate, log.level
    log.handlers, log.propagate = [_ToStderr()], False
    log.setLevel(logging.INFO)
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        if arguments[0] == "--version":
            print("lsf", importlib.metadata.version(lsf.DISTRIBUTION))
        elif arguments[0] in _COMMANDS or arguments[0].startswith("-"):
            tyro.extras.subcommand_cli_from_dict(
                _COMMANDS, prog="lsf", description=lsf.SUMMARY, args=arguments
            )
        else:
            raise unknown("command", arguments[0], _COMMANDS)
        sys.stdout.flush()
    except LsfError as error:
        print(f"lsf: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except BrokenPipeError:  # As in `lsf list | head`. Python would fail again, flushing at its exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        log.handlers, log.propagate = before[:2]
        log.setLevel(before[2])
    return 0
