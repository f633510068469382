"""What each command does, as one call. Heavy imports wait until they are needed."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from numpy.typing import ArrayLike

from lsf.bundled import MAZE_RECIPES, locate
from lsf.conditions import Conditions
from lsf.errors import InputError, unknown
from lsf.experiments.claims import writing
from lsf.experiments.extensions import Extensions, code_of_world
from lsf.experiments.folder import CONFIG, Run
from lsf.experiments.reading import Overrides, resolve
from lsf.files import user_path
from lsf.schema import merged, read_toml, several

if TYPE_CHECKING:
    from lsf.experiments.evaluation import Figures
    from lsf.report.inspection import Inspection

Place = str | Path | Run


class Options(TypedDict, total=False):
    """What every learning call takes. Each means what the command line's option of that name does."""

    out: str | Path | None
    seed: int | None
    runs: int | None
    jobs: int | None
    episodes: int | None
    steps: int | None
    methods: str | Sequence[str] | None
    strategies: str | type | Sequence[str | type] | None
    settings: Mapping[str, Any] | None
    library: Place | Sequence[Place] | None
    adapt: bool | None
    scheduler: str | None
    trust: Any


def run(experiment: str | Path | Mapping[str, Any], **options: Unpack[Options]) -> Run:
    """Runs a bundled experiment, a TOML file, or a dict with the same keys."""
    if isinstance(experiment, Mapping):
        return _learn({"name": "experiment", **experiment}, options)
    return _learn(read_toml(path := locate("experiment", experiment)), options, path)


def pretrain(
    *recipes: str | Path | Mapping[str, Any], robot: str | Path = "humanoid", **options: Unpack[Options]
) -> Run:
    """Learns motions. A recipe may be a dict, whose `reward` may be a function of an action's terms."""
    extensions, tasks = Extensions(), []
    for recipe in recipes or MAZE_RECIPES:
        table: Any = {"name": "motion", **recipe} if isinstance(recipe, Mapping) else recipe
        if isinstance(table, dict) and callable(table.get("reward")):
            table["reward_function"] = extensions.name_of(table.pop("reward"))
        if isinstance(table, dict) and isinstance(table.get("terms"), Mapping):
            table["terms"] = {name: extensions.name_of(each) for name, each in table["terms"].items()}
        tasks.append({"recipe": table})
    return _learn({"name": "pretrain", "robot": robot, "tasks": tasks}, options, extensions=extensions)


def maze(
    *mazes: str | Path | Mapping[str, Any] | ArrayLike,
    robot: str | Path = "point",
    start: tuple[int, int] | None = None,
    goal: tuple[int, int] | None = None,
    **options: Unpack[Options],
) -> Run:
    """Learns mazes one after another. A maze may be a dict with its TOML file's keys, or a grid's rows."""
    if not mazes:
        raise InputError("name at least one maze, as in `lsf maze hard`")
    tasks = [{"maze": each, "start": start, "goal": goal} for each in mazes]
    return _learn({"name": "maze", "robot": robot, "tasks": tasks}, options)


def learn(environment: Any, **options: Unpack[Options]) -> Run:
    """Learns a Gymnasium environment: an id, an instance, or a class or function that makes one."""
    extensions = Extensions()
    name, world = _named(environment, extensions)
    return _learn({"name": name, "tasks": [{"name": name, "world": world}]}, options, extensions=extensions)


def navigate(environment: Any, *, pretrain_steps: int | None = None, **options: Unpack[Options]) -> Run:
    """Learns the walk of a maze environment's robot on an open floor, and then its maze by acting in it."""
    from lsf.experiments.navigating import navigation_table

    extensions = Extensions()
    extensions.trust(options.get("trust"))
    name, world = _named(environment, extensions)
    if code := code_of_world(world):
        extensions.load(code)
    maze = {"world": world, "steps": options.pop("steps", None), "episodes": options.pop("episodes", None)}
    library = [str(user_path(each)) for each in several(options.get("library"))]
    table = navigation_table(extensions.environment(world), name, maze, pretrain_steps, library)
    return _learn(table, options, extensions=extensions)


def _named(environment: Any, extensions: Extensions) -> tuple[str, str]:
    """An environment's name, and the world that stands for it in an experiment."""
    import gymnasium

    if isinstance(environment, str):
        name = world = environment.removeprefix("gym:")
        if name in gymnasium.registry:  # Workers do not see what the caller's script has registered.
            extensions[name] = gymnasium.spec(name)
    else:
        name = extensions.name_of(environment)
        world = f"<{name}>"
        if isinstance(environment, gymnasium.Env):
            name = environment.spec.id if environment.spec else type(environment.unwrapped).__name__
    return name.rpartition(":")[2].strip("<>"), f"gym:{world}"


def demo(**options: Unpack[Options]) -> Run:
    """Pre-trains the humanoid, lets it learn two mazes, and films the last."""
    return run("demo", **options)


def resume(folder: Place, *, jobs: int | None = None, scheduler: str | None = None, trust: Any = None) -> Run:
    """Continues a stopped run to exactly where it would have ended."""
    from lsf.experiments.plan import Plan
    from lsf.running import complete

    stopped = Run(folder)
    plan = Plan.reopen(stopped, Extensions.trusting(trust))
    plan.check()
    with writing(stopped.path):
        return complete(stopped, plan, jobs, scheduler)


def evaluate(
    folder: Place,
    *,
    task: str | None = None,
    method: str | None = None,
    run: int = 0,
    episodes: int | None = None,
    seed: int | None = None,
    start: tuple[int, int] | None = None,
    goal: tuple[int, int] | None = None,
    timestep: float | None = None,
    friction: float | None = None,
    slope: float = 0.0,
    added_mass: float = 0.0,
    pushes: float = 0.0,
    sensor_noise: float = 0.0,
    delay: float = 0.0,
    trajectory: str | Path | None = None,
    json: str | Path | None = None,
    trust: Any = None,
) -> dict[str, Figures]:
    """Returns the figures of each task's best behaviour with learning off, and of chained actions."""
    from lsf.experiments.evaluation import EvaluationOptions, evaluate_run

    given = locals()
    conditions = Conditions.parse({name: given[name] for name in Conditions.model_fields}, "evaluate")
    given |= {"trajectory": _path(trajectory), "json_file": _path(json)}
    options = EvaluationOptions.parse(
        {name: given[name] for name in EvaluationOptions.model_fields}, "evaluate"
    )
    return evaluate_run(Run(folder), Extensions.trusting(trust), options, conditions)


def render(
    folder: Place,
    *,
    task: str | None = None,
    method: str | None = None,
    run: int = 0,
    episode: int | str | Sequence[int | str] | None = None,
    test: int | None = None,
    seed: int = 0,
    window: tuple[float, float] | None = None,
    caption: bool = True,
    camera: str | None = None,
    every: float | None = None,
    size: str | tuple[int, int] | None = None,
    out: str | Path | None = None,
    live: bool = False,
    trust: Any = None,
) -> Path | None:
    """Writes a film and its snapshots, and returns the film; or, if `live`, plays in MuJoCo's viewer."""
    from lsf.experiments.plan import Plan
    from lsf.report.films import film, viewer
    from lsf.report.films.options import FilmOptions

    given = locals() | {"out": _path(out)}
    options = FilmOptions.parse({name: given[name] for name in FilmOptions.model_fields}, "render")
    if live:
        viewer.check_live(options)
    stored = Run(folder)
    takes = film.shoot(stored, Plan.reopen(stored, Extensions.trusting(trust)), options)
    if live:
        viewer.play(takes, options)
        return None
    return film.write_film(takes, stored.outputs, options)


def export(
    folder: Place,
    *,
    out: str | Path,
    task: str | None = None,
    method: str | None = None,
    run: int = 0,
    trust: Any = None,
) -> Path:
    """Writes a learned motion as one ONNX file, which works without lsf."""
    from lsf.experiments.exporting import export_motion
    from lsf.experiments.plan import Plan

    stored = Run(folder)
    return export_motion(
        stored, Plan.reopen(stored, Extensions.trusting(trust)), task, method, run, user_path(out)
    )


def drive(
    folder: Place,
    *,
    commands: str | Path | None = None,
    out: str | Path | None = None,
    task: str | None = None,
    method: str | None = None,
    run: int = 0,
    camera: str | None = None,
    size: str | tuple[int, int] | None = None,
    trust: Any = None,
) -> Path | None:
    """Steers a walk by keyboard in MuJoCo's viewer; or by a table of `commands`, and returns the film."""
    from lsf.experiments.exporting import motion_index
    from lsf.experiments.plan import Plan
    from lsf.experiments.replay import revive
    from lsf.report.films import driving, film
    from lsf.report.films.options import FilmOptions
    from lsf.worlds.drawing.gl import has_display

    options = FilmOptions.parse({"camera": camera, "size": size, "out": _path(out)}, "drive")
    if commands is None and (out or not has_display()):
        cause = "a film needs commands" if out else "steering by keyboard needs a display, and there is none"
        raise InputError(f"{cause}; name a table of time,vx,vy,yaw with --commands FILE.csv")
    stored = Run(folder)
    plan = Plan.reopen(stored, Extensions.trusting(trust))
    revived = revive(stored, plan, motion_index(stored, task, commanded=True), method, run)
    if commands is None:
        driving.drive_by_keyboard(revived)
        return None
    take = driving.drive_by_table(revived, user_path(commands))
    return film.write_film([take], stored.outputs, options.model_copy(update={"task": "drive"}))


def inspect(
    robot: str | Path, *, settings: Mapping[str, Any] | None = None, out: str | Path | None = None
) -> Inspection:
    """What lsf understands of a robot with these robot settings, as `text`, and its `picture`'s path."""
    from lsf.report.inspection import inspect_robot
    from lsf.robots.robot import load_robot
    from lsf.robots.settings import RobotSettings

    table = merged({}, dict(settings or {}))
    given = RobotSettings.parse(table.pop("robot_settings", {}) | table, "the robot's settings")
    if robot == "point":
        raise InputError("the point robot has no body to inspect; name another robot, or a file")
    return inspect_robot(load_robot(robot, given, quiet=True), _path(out))


def pack(*folders: Place, out: str | Path) -> Path:
    """Writes the runs' best behaviours as one small file, which `library` takes in place of a folder."""
    from lsf.experiments.inheritance import write_pack

    return write_pack([user_path(folder) for folder in folders], user_path(out))


def write_report(*folders: Place, out: str | Path | None = None) -> Path:
    """Writes a run's report and figures again, or overlays several runs. Returns the page."""
    from lsf.report import page

    if not folders:
        raise InputError("name at least one run folder")
    return page.write_report([Run(folder) for folder in folders], _path(out))


def _learn(
    table: dict[str, Any], options: Options, path: Path | None = None, extensions: Extensions | None = None
) -> Run:
    from lsf.running import begin

    for key in options.keys() - Options.__annotations__.keys():
        raise unknown("option", key, Options.__annotations__)
    extensions = extensions or Extensions()
    extensions.trust(options.get("trust"))
    settings = dict(options.get("settings") or {})
    if strategies := several(options.get("strategies")):
        settings["strategies"] = [extensions.name_of(strategy) for strategy in strategies]
    given: Any = {each.name: options.get(each.name) for each in dataclasses.fields(Overrides)}
    overrides = Overrides(**given | {"settings": settings})
    experiment = resolve(table, path or table["name"], path.parent if path else Path(), overrides)
    is_stored_run = "format" in table or (path is not None and path.name == CONFIG)
    return begin(
        experiment,
        extensions,
        not is_stored_run,
        _path(options.get("out")),
        options.get("jobs"),
        options.get("scheduler"),
    )


def _path(given: str | Path | None) -> Path | None:
    return None if given is None else user_path(given)
