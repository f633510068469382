"""The experiment behind `lsf navigate`: a walk on an open floor, if one is needed, and then the maze."""

from collections.abc import Sequence
from typing import Any

from lsf.experiments.inheritance import inherited
from lsf.tasks.foreign.environment import make_maze_env, robot_alone
from lsf.tasks.foreign.legs import Legs
from lsf.tasks.foreign.open_floor import walk_in
from lsf.tasks.foreign.task import is_ball

MAZE_STEPS, PRETRAIN_STEPS = 199_000, 1_200_000
"""The last episode of a budget is played to its end, which keeps the maze's within 200,000."""


def navigation_table(
    source: Any, name: str, maze: dict[str, Any], pretrain_steps: int | None, library: Sequence[str]
) -> dict[str, Any]:
    """`maze` is the maze task's table so far."""
    env = make_maze_env(source, name)
    model, dt = robot_alone(env, name)
    if env is not source:
        env.close()
    budget = {} if maze.get("steps") or maze.get("episodes") else {"steps": MAZE_STEPS}
    tasks = [maze | budget | {"name": "maze", "navigate": True}]
    if not is_ball(model) and (pretrain_steps or not walk_in(inherited(library), Legs(model, dt, name))):
        steps = pretrain_steps or PRETRAIN_STEPS
        tasks.insert(0, {"name": "walk", "world": maze["world"], "open_floor": True, "steps": steps})
    return {"name": name, "tasks": tasks, "settings": {"maze": {"stop_when_known": bool(budget)}}}
