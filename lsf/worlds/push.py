"""The field of the action-translation paper: a robot with a coarse camera pushes an object into a goal.

Lengths are in centimetres.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, helper, kernel
from lsf.worlds.outcome import Outcome
from lsf.worlds.world import Recorder

FIELD_LENGTH, FIELD_WIDTH = 100.0, 50.0
ROBOT_RADIUS, OBJECT_RADIUS = 5.0, 4.0
ROBOT_STARTS = ((20.0, 17.0), (20.0, 33.0))
"""It faces +x from either."""
OBJECT_START = (50.0, 25.0)
GOAL_BOX = (80.0, 5.0, 100.0, 45.0)
"""x_min, y_min, x_max, y_max of where the object's centre must come."""
GOAL_MARK = (100.0, 25.0)
"""The point as which the camera sees the goal."""

HALF_VIEW = math.radians(30)
"""The camera's view is split in thirds: left, centre and right."""
OBJECT_LARGE_WITHIN, GOAL_LARGE_WITHIN = 15.0, 40.0
GOAL_HEAD_ON = math.radians(15)
"""The goal is seen from the front while the line of sight is within this of +x."""
GRIP = math.radians(45)
"""The object moves with a robot that drives at it within this of its heading."""
OBJECT_VIEWS, GOAL_VIEWS = 6 + 2, 18 + 2
"""Each may also be out of sight, to the left or to the right."""
STATES = OBJECT_VIEWS * GOAL_VIEWS

MOVE_LENGTH, MOVE_ANGLE, MOVE_SECONDS = 0.5, 0.1, 0.05
MOST_MOVES, MOST_STEPS = 200, 3000
"""In a step, and in an episode."""

SOURCE_ACTIONS = {"forward": (1, 0), "backward": (-1, 0), "pivot right": (0, -1), "pivot left": (0, 1)}
TARGET_ACTIONS = {
    "forward": (1, 0),
    "backward": (-1, 0),
    "F right": (1, -1),
    "F left": (1, 1),
    "B right": (-1, 1),
    "B left": (-1, -1),
}
"""Signs of a move's advance and anticlockwise turn. Backing to the right swings the nose left."""

_TAN_VIEW, _TAN_CENTRE, _TAN_HEAD_ON = math.tan(HALF_VIEW), math.tan(HALF_VIEW / 3), math.tan(GOAL_HEAD_ON)
_COS_GRIP = math.cos(GRIP)
_X, _Y, _COS, _SIN, _OBJECT_X, _OBJECT_Y = range(6)
_MOVES, _STEPS = range(2)


@helper
def _third(ahead: float, left: float, tangent: float) -> int:
    """0, 1 or 2 for left of, within or right of a wedge about the line ahead."""
    return 0 if left > tangent * ahead else 2 if left < -tangent * ahead else 1


@helper
def _view(pose: Floats, x: float, y: float, large_within: float) -> int:
    """0 and 1 are out of sight to the left and right; 2 to 4 the thirds when small, 5 to 7 when large."""
    dx, dy = x - pose[_X], y - pose[_Y]
    ahead, left = pose[_COS] * dx + pose[_SIN] * dy, pose[_COS] * dy - pose[_SIN] * dx
    if abs(left) > _TAN_VIEW * ahead:
        return 0 if left > 0.0 else 1
    return (5 if dx * dx + dy * dy < large_within**2 else 2) + _third(ahead, left, _TAN_CENTRE)


@helper
def _fits(x: float, y: float, radius: float) -> bool:
    return radius <= x <= FIELD_LENGTH - radius and radius <= y <= FIELD_WIDTH - radius


@compiled
class PushWorld(NamedTuple):
    state: Floats
    """One number below STATES: the object's view × GOAL_VIEWS + the goal's view."""
    pose: Floats
    """The robot's x, y, cos and sin, then the object's x and y."""
    start: Floats
    moves: Floats
    """For each action, a move's length and the cosine and sine of its turn."""
    counters: Ints
    recorder: Recorder
    """Rows of time, x, y, action, heading, object x, object y."""

    @classmethod
    def of(cls, actions: Mapping[str, tuple[int, int]]) -> PushWorld:
        advance, turn = np.array(list(actions.values())).T * [[MOVE_LENGTH], [MOVE_ANGLE]]
        return cls(
            state=np.zeros(1),
            pose=np.zeros(6),
            start=np.array([0.0, 0.0, 1.0, 0.0, *OBJECT_START]),
            moves=np.column_stack([advance, np.cos(turn), np.sin(turn)]),
            counters=np.zeros(2, np.int64),
            recorder=Recorder.blank(MOST_STEPS * (MOST_MOVES + 1) + 1, 7),
        )

    @kernel
    def reset(self, rng: np.random.Generator) -> None:
        self.start[_X], self.start[_Y] = ROBOT_STARTS[int(rng.random() * len(ROBOT_STARTS))]
        self.counters[_MOVES] = self.counters[_STEPS] = 0
        self.recorder.note_reset()
        self._restart()

    @kernel
    def seconds(self) -> float:
        return self.counters[_MOVES] * MOVE_SECONDS

    @kernel
    def step(self, action: int) -> tuple[float, Outcome]:
        """Repeats the action's move until the state changes or the robot is stopped by the field's edge."""
        pose, before, outcome = self.pose, self.state[0], Outcome.RUNNING
        self.counters[_STEPS] += 1
        for _ in range(MOST_MOVES):
            moved = self._move_robot(action)
            self.counters[_MOVES] += 1
            self._record(action)
            self.state[0] = self.camera_state()
            x, y = pose[_OBJECT_X], pose[_OBJECT_Y]
            if x >= GOAL_BOX[0] and GOAL_BOX[1] <= y <= GOAL_BOX[3]:
                return 1.0, Outcome.GOAL
            if not _fits(x, y, OBJECT_RADIUS):
                self._restart()
                outcome = Outcome.RESTARTED
                break
            if self.state[0] != before or not moved:
                break
        return 0.0, Outcome.TIME_OUT if self.counters[_STEPS] >= MOST_STEPS else outcome

    @kernel
    def camera_state(self) -> int:
        pose = self.pose
        goal = _view(pose, GOAL_MARK[0], GOAL_MARK[1], GOAL_LARGE_WITHIN)
        if goal >= 2:
            goal += 6 * _third(GOAL_MARK[0] - pose[_X], GOAL_MARK[1] - pose[_Y], _TAN_HEAD_ON)
        return _view(pose, pose[_OBJECT_X], pose[_OBJECT_Y], OBJECT_LARGE_WITHIN) * GOAL_VIEWS + goal

    @kernel
    def _move_robot(self, action: int) -> bool:
        """False if the field's edge is in the way."""
        pose, length = self.pose, self.moves[action, 0]
        cos = pose[_COS] * self.moves[action, 1] - pose[_SIN] * self.moves[action, 2]
        sin = pose[_SIN] * self.moves[action, 1] + pose[_COS] * self.moves[action, 2]
        x, y = pose[_X] + length * cos, pose[_Y] + length * sin
        pose[_COS], pose[_SIN] = cos, sin
        if not _fits(x, y, ROBOT_RADIUS):
            return False
        pose[_X], pose[_Y] = x, y

        dx, dy, contact = pose[_OBJECT_X] - x, pose[_OBJECT_Y] - y, ROBOT_RADIUS + OBJECT_RADIUS
        if dx * dx + dy * dy < contact**2:
            distance = math.sqrt(dx * dx + dy * dy)
            if length > 0.0 and cos * dx + sin * dy > _COS_GRIP * distance:
                pose[_OBJECT_X] += length * cos
                pose[_OBJECT_Y] += length * sin
            else:
                pose[_OBJECT_X], pose[_OBJECT_Y] = x + dx * contact / distance, y + dy * contact / distance
        return True

    @kernel
    def _restart(self) -> None:
        for i in range(len(self.pose)):
            self.pose[i] = self.start[i]
        self.state[0] = self.camera_state()
        self._record(-1)

    @kernel
    def _record(self, action: int) -> None:
        index = self.recorder.next_row()
        if index >= 0:
            row, pose = self.recorder.rows[index], self.pose
            row[0], row[1], row[2], row[3] = self.seconds(), pose[_X], pose[_Y], action
            row[4], row[5], row[6] = math.atan2(pose[_SIN], pose[_COS]), pose[_OBJECT_X], pose[_OBJECT_Y]
