"""Tests a robot's maze actions together: chained at random, in the open and among walls."""

from collections.abc import Sequence

import numpy as np

from lsf.control.figures import Strides, wander
from lsf.control.roaming import START_NOISE, Roaming
from lsf.fusion.library import Record
from lsf.robots.robot import Robot
from lsf.tasks.repertoire import Repertoire, motions_by_role
from lsf.worlds.body import Body, Starts
from lsf.worlds.outcome import Outcome
from lsf.worlds.placing import PEN, placed
from lsf.worlds.scene import build_scene
from lsf.worlds.zones import Zones

OPEN_ACTIONS = 300
WALLED_ACTIONS = 1000
_CHAIN = 50
_PEN_HALF_WIDTH = 1.5
"""In body lengths, so that a wall is never more than a stride away."""


def chain_figures(
    library: Sequence[Record],
    robot: Robot,
    physics: tuple[float | None, float | None],
    rng: np.random.Generator,
) -> dict[str, float]:
    motions = motions_by_role(library, robot.identity)
    repertoire, (timestep, friction) = Repertoire.of(motions), physics

    def chained(walls: bool, count: int) -> tuple[np.ndarray, Strides]:
        maze, scale = PEN if walls else None, _PEN_HALF_WIDTH * robot.length
        scene = build_scene(robot, maze, scale, timestep=timestep, friction=friction)
        body = Body.of(robot, scene, Starts(placed(robot)[None], START_NOISE), Zones.of(None))
        body = body.recording(_CHAIN * repertoire.primitives(library, robot, body).longest_ticks())
        world = Roaming(body, repertoire.primitives(library, robot, body), 1.0, True, _CHAIN)
        actions: list[int] = []
        strides = []
        while len(actions) < count:
            body.recorder.rewind()
            world.reset(rng)
            marks, outcome = [0], Outcome.RUNNING
            while outcome == Outcome.RUNNING and len(actions) < count:
                actions.append(int(rng.integers(len(motions))))
                _, outcome = world.step(actions[-1])
                marks.append(body.ticks())
            strides.append(Strides.between(body.recorder.recorded(), np.array(marks)))
            strides[-1].rolled_over[-1] |= outcome == Outcome.DIVERGED
        return np.array(actions), Strides(*map(np.concatenate, zip(*strides, strict=True)))

    actions, strides = chained(False, OPEN_ACTIONS)
    figures = {}
    for action, (role, record) in enumerate(motions.items()):
        own = actions == action
        seconds = strides.seconds[own].sum()
        if record.about["turns"]:
            figures[f"{role}.turning_rate"] = float(strides.turn[own].sum() / seconds)
        else:
            figures[f"{role}.forward_speed"] = float(strides.advance[own].sum() / seconds)
        figures[f"{role}.wander"] = wander(strides.turn[own], record.about["turns"])
    figures[f"rollovers_in_{OPEN_ACTIONS}_in_the_open"] = float(strides.rolled_over.sum())
    _, walled = chained(True, WALLED_ACTIONS)
    figures[f"rollovers_in_{WALLED_ACTIONS}_among_walls"] = float(walled.rolled_over.sum())
    return figures
