"""What a model may be told of a maze: its goal, its edge and its forbidden places. Never its walls."""

import math
from typing import NamedTuple

from lsf.arrays import Floats
from lsf.compiling import compiled, helper, kernel


@helper
def _ramp(depth: float, width: float) -> float:
    """Rises from 0 to 1 as `depth` crosses a band of this width about zero."""
    return min(max(0.5 + depth / width, 0.0), 1.0)


@helper
def _length(x: float, y: float) -> float:
    """`math.hypot` guards against overflow, and costs several times as much."""
    return math.sqrt(x * x + y * y)


@helper
def _depth_in(box: Floats, x: float, y: float) -> float:
    return min(x - box[0], box[2] - x, y - box[1], box[3] - y)


@compiled
class Landmarks(NamedTuple):
    """Chances are soft, since a unit stands for every state within half a grid `spacing` of it."""

    goal: Floats
    """x, y and radius, which is 0 while the goal is unknown."""
    edge: Floats
    """The box that the robot must not leave; infinite where it cannot."""
    forbidden: Floats
    """Rows of x_min, y_min, x_max, y_max, reward."""

    @kernel
    def chance_of_goal(self, x: float, y: float, dx: float, dy: float, spacing: float) -> float:
        to_x, to_y = self.goal[0] - x, self.goal[1] - y
        along = min(max((to_x * dx + to_y * dy) / (dx * dx + dy * dy + 1e-18), 0.0), 1.0)
        return _ramp(self.goal[2] - _length(along * dx - to_x, along * dy - to_y), spacing)

    @kernel
    def chance_of_loss(self, x: float, y: float, dx: float, dy: float, spacing: float) -> float:
        # Unknown wind may add as much as the step itself, and falling off the edge costs a whole episode.
        margin = spacing + _length(dx, dy)
        chance = _ramp(0.5 * margin - _depth_in(self.edge, x + dx, y + dy), margin)
        for box in self.forbidden:
            for quarter in range(1, 5):
                depth = _depth_in(box, x + dx * quarter / 4, y + dy * quarter / 4)
                chance = max(chance, _ramp(depth + 0.5 * spacing, spacing))
        return chance
