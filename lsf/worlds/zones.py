"""The places of a maze that give a reward and end the episode, whichever robot enters them."""

from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, helper, kernel
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.outcome import Outcome

GOAL_REWARD = 1.0
FAILURE_REWARD = -0.5
EVERYWHERE = (-np.inf, -np.inf, np.inf, np.inf)

_REACHED, _LOST, _FIRST_END = range(3)


@helper
def _inside(box: Floats, x: float, y: float) -> bool:
    return box[0] <= x < box[2] and box[1] <= y < box[3]


@compiled
class Zones(NamedTuple):
    goal: Floats
    """x, y, radius."""
    bounds: Floats
    forbidden: Floats
    """Rows of x_min, y_min, x_max, y_max, reward."""
    met: Ints

    @classmethod
    def of(cls, maze: Maze | None, scale: float = 1.0) -> Zones:
        met = np.zeros(3, np.int64)
        if maze is None:
            return cls(np.zeros(3), np.array(EVERYWHERE), np.zeros((0, 5)), met)
        forbidden = np.array([(*(scale * np.array(zone.box)), zone.reward) for zone in maze.forbidden])
        goal = scale * np.array([*maze.goal, maze.goal_radius])
        return cls(goal, scale * np.array(maze.bounds), forbidden.reshape(-1, 5), met)

    @kernel
    def rearm(self) -> None:
        self.met[_REACHED] = self.met[_LOST] = self.met[_FIRST_END] = 0

    @kernel
    def visit(self, x: float, y: float) -> float:
        """The reward for being at (x, y). An episode pays for the goal once, and for a failure once."""
        if not self.met[_LOST]:
            if not _inside(self.bounds, x, y):
                return self._meet(_LOST, Outcome.LEFT_FIELD, FAILURE_REWARD)
            for zone in self.forbidden:
                if _inside(zone, x, y):
                    return self._meet(_LOST, Outcome.FORBIDDEN, zone[4])
        if not self.met[_REACHED] and (x - self.goal[0]) ** 2 + (y - self.goal[1]) ** 2 < self.goal[2] ** 2:
            return self._meet(_REACHED, Outcome.GOAL, GOAL_REWARD)
        return 0.0

    @kernel
    def outcome(self, out_of_time: bool) -> Outcome:
        """The first end that was met names it."""
        for end in (Outcome.GOAL, Outcome.LEFT_FIELD, Outcome.FORBIDDEN):
            if self.met[_FIRST_END] == end.value:
                return end
        return Outcome.TIME_OUT if out_of_time else Outcome.RUNNING

    @kernel
    def _meet(self, kind: int, end: Outcome, reward: float) -> float:
        self.met[kind] = 1
        self.met[_FIRST_END] = self.met[_FIRST_END] or end.value
        return reward
