"""Tests a robot's maze actions together: chained at random, in the open and among walls."""

from collections.abc import Sequence

import numpy as np

from lsf.conditions import Conditions
from lsf.fusion.library import Record
from lsf.robots.robot import Robot
from lsf.tasks.figures import Strides, wander
from lsf.tasks.repertoire import Repertoire, motions_by_role
from lsf.tasks.roaming import Roaming
from lsf.worlds.outcome import Outcome
from lsf.worlds.placing import PEN, placed
from lsf.worlds.zones import Zones

OPEN_ACTIONS = 300
WALLED_ACTIONS = 1000
_CHAIN = 50
_PEN_HALF_WIDTH = 1.5
"""In body lengths, so that a wall is never more than a stride away."""


def chain_figures(
    library: Sequence[Record],
    robot: Robot,
    conditions: Conditions,
    rng: np.random.Generator,
) -> dict[str, float]:
    motions = motions_by_role(library, robot.identity)
    primitives = Repertoire.of(motions, robot.length).primitives(library, robot)

    def chained(walls: bool, count: int) -> tuple[np.ndarray, Strides]:
        maze, scale = PEN if walls else None, _PEN_HALF_WIDTH * robot.length
        world = Roaming(robot, maze, scale, placed(robot), primitives, conditions, _CHAIN, Zones.of(None))
        actions: list[int] = []
        strides = []
        while len(actions) < count:
            world.recorder.rewind()
            world.reset(rng)
            marks, outcome = [0], Outcome.RUNNING
            while outcome == Outcome.RUNNING and len(actions) < count:
                actions.append(int(rng.integers(len(motions))))
                _, outcome = world.step(actions[-1])
                marks.append(int(world.simulation.state["ticks"][0]))
            strides.append(Strides.between(world.recorder.recorded(), np.array(marks)))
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
