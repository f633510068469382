"""The places of a maze that give a reward and end the episode, whichever robot enters them."""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, helper, kernel
from lsf.worlds.mazes.geometry import outlines, rows
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.outcome import Outcome

GOAL_REWARD = 1.0
FAILURE_REWARD = -0.5
_EVERYWHERE = (-np.inf, -np.inf, np.inf, np.inf)

_REACHED, _LOST, _FIRST_END = range(3)
_REWARD, _END = 4, 5
_CLEARANCE = 2
_BLOCK_SKIN = 0.25
"""How deep a robot's root may reach into a block, as a share of the block's thickness or of a corridor."""


@helper
def _same_side(x: float, y: float, dx: float, dy: float, x1: float, y1: float, x2: float, y2: float) -> bool:
    return (dx * (y1 - y) - dy * (x1 - x)) * (dx * (y2 - y) - dy * (x2 - x)) > 0.0


@helper
def touches(segment: Floats, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether the move from (x, y) to (to_x, to_y) crosses or touches the segment."""
    x1, y1, x2, y2 = segment[0], segment[1], segment[2], segment[3]
    return not (
        min(x1, x2) > max(x, to_x)
        or max(x1, x2) < min(x, to_x)
        or min(y1, y2) > max(y, to_y)
        or max(y1, y2) < min(y, to_y)
        or _same_side(x1, y1, x2 - x1, y2 - y1, x, y, to_x, to_y)
        or _same_side(x, y, to_x - x, to_y - y, x1, y1, x2, y2)
    )


@helper
def _squared_distance(segment: Floats, x: float, y: float) -> float:
    x, y, dx, dy = x - segment[0], y - segment[1], segment[2] - segment[0], segment[3] - segment[1]
    along = min(max((x * dx + y * dy) / (dx * dx + dy * dy), 0.0), 1.0)
    return (x - along * dx) ** 2 + (y - along * dy) ** 2


@compiled
class Zones(NamedTuple):
    start: Floats
    goal: Floats
    """x, y, radius."""
    bounds: Floats
    barriers: Floats
    """The segments that hide the goal."""
    fatal: Floats
    """The segments that end the episode when crossed: rows of x1, y1, x2, y2, reward, outcome."""
    last: Floats
    """x and y at the last visit, and how far the robot can still go before it could meet a fatal segment."""
    met: Ints

    @classmethod
    def of(cls, maze: Maze | None, scale: float = 1.0, walls_hold: bool = False) -> Zones:
        """Unless `walls_hold`, a robot that gets over or through a wall has left the field."""
        start, goal, last, met = np.zeros(2), np.zeros(3), np.zeros(3), np.zeros(3, np.int64)
        if maze is None:
            return cls(start, goal, np.array(_EVERYWHERE), np.zeros((0, 4)), np.zeros((0, 6)), last, met)
        fatal = [
            (*side, zone.reward, Outcome.FORBIDDEN)
            for zone in maze.forbidden
            for side in scale * outlines(rows([zone.box]))
        ]
        if not walls_hold:
            blocks = rows(maze.blocks)
            skin = _BLOCK_SKIN * (blocks[:, 2:] - blocks[:, :2]).min(axis=1, initial=maze.corridor)
            walls = np.vstack([rows(maze.walls), outlines(blocks + skin[:, None] * [1, 1, -1, -1])])
            fatal += [(*wall, FAILURE_REWARD, Outcome.LEFT_FIELD) for wall in scale * walls]
        bounds, barriers = scale * np.array(maze.bounds), scale * maze.barriers()
        zones = cls(start, goal, bounds, barriers, np.array(fatal, float).reshape(-1, 6), last, met)
        zones.place(maze, scale)
        return zones

    def place(self, maze: Maze, scale: float = 1.0) -> None:
        """Takes the start and the goal of `maze`, which has the same walls, for the episodes to come."""
        self.start[:] = scale * np.array(maze.start)
        self.goal[:] = scale * np.array([*maze.goal, maze.goal_radius])

    @kernel
    def rearm(self) -> None:
        self.met[_REACHED] = self.met[_LOST] = self.met[_FIRST_END] = 0
        self.last[0], self.last[1], self.last[_CLEARANCE] = self.start[0], self.start[1], 0.0

    @kernel
    def visit(self, x: float, y: float) -> float:
        """The reward for moving straight to (x, y). The goal pays once, and not after a failure."""
        if self.met[_LOST]:
            return 0.0
        crossed = self._fatal_crossing(x, y)
        if crossed >= 0:
            return self._meet(_LOST, int(self.fatal[crossed, _END]), self.fatal[crossed, _REWARD])
        if not (self.bounds[0] <= x < self.bounds[2] and self.bounds[1] <= y < self.bounds[3]):
            return self._meet(_LOST, Outcome.LEFT_FIELD.value, FAILURE_REWARD)
        if self.met[_REACHED] or (x - self.goal[0]) ** 2 + (y - self.goal[1]) ** 2 >= self.goal[2] ** 2:
            return 0.0
        for barrier in self.barriers:
            if touches(barrier, x, y, self.goal[0], self.goal[1]):
                return 0.0
        return self._meet(_REACHED, Outcome.GOAL.value, GOAL_REWARD)

    @kernel
    def outcome(self, out_of_time: bool) -> Outcome:
        """The first end that was met names it."""
        for end in (Outcome.GOAL, Outcome.LEFT_FIELD, Outcome.FORBIDDEN):
            if self.met[_FIRST_END] == end.value:
                return end
        return Outcome.TIME_OUT if out_of_time else Outcome.RUNNING

    @kernel
    def _fatal_crossing(self, x: float, y: float) -> int:
        """Moves to (x, y), and returns the fatal segment on the way, or −1."""
        from_x, from_y = self.last[0], self.last[1]
        self.last[0], self.last[1] = x, y
        self.last[_CLEARANCE] -= abs(x - from_x) + abs(y - from_y)
        if self.last[_CLEARANCE] > 0.0:
            return -1
        nearest = math.inf
        for index in range(len(self.fatal)):
            if touches(self.fatal[index], from_x, from_y, x, y):
                return index
            nearest = min(nearest, _squared_distance(self.fatal[index], x, y))
        self.last[_CLEARANCE] = 0.99 * math.sqrt(nearest)
        return -1

    @kernel
    def _meet(self, kind: int, end: int, reward: float) -> float:
        self.met[kind] = 1
        self.met[_FIRST_END] = self.met[_FIRST_END] or end
        return reward
