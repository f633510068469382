"""The experiment behind `lsf navigate`: a walk on an open floor, if one is needed, and then the maze."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsf.experiments.inheritance import inherited, match_robots
from lsf.files import file_name
from lsf.robots.robot import load_robot
from lsf.tasks.foreign.environment import make_maze_env, robot_alone
from lsf.tasks.foreign.task import is_ball
from lsf.tasks.recipe import recipe_table
from lsf.tasks.repertoire import walk_of

MAZE_STEPS, PRETRAIN_STEPS = 50_000, 2_000_000


def navigation_table(
    source: Any,
    name: str,
    maze: dict[str, Any],
    pretrain_steps: int | None,
    library: Sequence[str],
    folder: Path,
) -> dict[str, Any]:
    """`maze` is the maze task's table so far. The robot's model is written into `folder`."""
    env = make_maze_env(source, name)
    spec, _ = robot_alone(env, name)
    if env is not source:
        env.close()
    budget = {} if maze.get("steps") or maze.get("episodes") else {"steps": MAZE_STEPS}
    task = maze | budget | {"name": "maze", "navigate": True}
    if is_ball(spec.compile()):
        return {"name": name, "tasks": [task]}
    path = folder / f"{file_name(spec.modelname)}.xml"
    path.write_text(spec.to_xml(), encoding="utf-8")
    robot, known = load_robot(path, quiet=True), inherited(library)
    match_robots(known, [robot], adapt=False)
    if pretrain_steps is None and walk_of(known, robot.identity):
        return {"name": name, "robot": str(path), "tasks": [task]}
    walk = {"recipe": recipe_table("walk")[0], "steps": pretrain_steps or PRETRAIN_STEPS}
    return {"name": name, "robot": str(path), "tasks": [walk, task]}
