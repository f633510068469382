"""Follows a robot's root body from tick to tick, and measures the terms that rewards are made of."""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, helper, kernel
from lsf.robots.robot import Robot
from lsf.worlds.terms import Term

POSE = np.dtype(
    [(name, "f8") for name in ("x", "y", "heading", "ahead_x", "ahead_y", "rise", "tilt", "roll", "yaw")]
)
"""`ahead` and `rise` are the forward axis; `heading` is its direction, and `yaw` all the turning so far."""

_NOW, _BEFORE, _STRIDE = range(3)
# The author's contact flag: a second-order low-pass filter over the raw signal, and a threshold.
_FILTER_RATE, _FILTER_QUALITY, _FILTER_THRESHOLD = math.tau * 10.0, 0.8, 0.1


@helper
def _along(rotation: Floats, row: int, axis: Floats) -> float:
    return rotation[3 * row] * axis[0] + rotation[3 * row + 1] * axis[1] + rotation[3 * row + 2] * axis[2]


@helper
def _turn_between(before: Floats, after: Floats) -> float:
    """The rotation about the vertical between two close orientations. It holds even when upright."""
    sine = 0.0
    for column in range(3):
        sine += after[3 + column] * before[column] - after[column] * before[3 + column]
    return math.asin(min(max(sine / 2, -1.0), 1.0))


@compiled
class Gauge(NamedTuple):
    position: Floats
    rotation: Floats
    """MuJoCo's own arrays for the root body."""
    axes: Floats
    """Forward, left and up, in the root's frame."""
    length: float
    last_rotation: Floats
    poses: np.ndarray
    """Now, a tick ago, and at the start of the stride but with the stride's largest tilt and roll."""
    filters: Floats
    terms: Floats
    """By Term, since the current action began."""

    @classmethod
    def of(cls, robot: Robot, position: Floats, rotation: Floats) -> Gauge:
        axes = np.array([robot.forward, np.cross(robot.up, robot.forward), robot.up])
        poses, filters, terms = np.zeros(3, POSE), np.zeros((2, 2)), np.zeros(len(Term))
        return cls(position, rotation, axes, robot.length, np.zeros(9), poses, filters, terms)

    @kernel
    def restart(self) -> None:
        self._read_pose()
        self.poses[_NOW]["yaw"] = 0.0
        self.poses[_STRIDE] = self.poses[_NOW]
        self.filters[0, 0] = self.filters[0, 1] = self.filters[1, 0] = self.filters[1, 1] = 0.0

    @kernel
    def begin_action(self) -> None:
        for term in range(len(self.terms)):
            self.terms[term] = 0.0

    @kernel
    def feel(self, touching: Floats, seconds: float) -> None:
        """Takes in one physics step of the touch sensors: the root's, then the head's."""
        for sensor in range(len(touching)):
            level, slope = self.filters[sensor, 0], self.filters[sensor, 1]
            slope += seconds * _FILTER_RATE**2 * ((touching[sensor] > 0.0) - level)
            slope /= 1.0 + seconds * _FILTER_RATE / _FILTER_QUALITY
            self.filters[sensor, 0], self.filters[sensor, 1] = level + seconds * slope, slope
            if level > _FILTER_THRESHOLD:
                self.terms[Term.root_contact.value + sensor] = self.terms[Term.contact.value] = 1.0

    @kernel
    def measure_tick(self) -> None:
        self.poses[_BEFORE] = self.poses[_NOW]
        turn = _turn_between(self.last_rotation, self.rotation)
        self._read_pose()
        now, before, stride, terms = self.poses[_NOW], self.poses[_BEFORE], self.poses[_STRIDE], self.terms
        dx, dy = (now["x"] - before["x"]) / self.length, (now["y"] - before["y"]) / self.length
        now["yaw"] += turn
        terms[Term.forward.value] += dx * now["ahead_x"] + dy * now["ahead_y"]
        terms[Term.travel.value] += math.hypot(dx, dy)
        terms[Term.turn.value] += turn
        terms[Term.spin.value] += abs(turn)
        stride["tilt"], stride["roll"] = max(stride["tilt"], now["tilt"]), max(stride["roll"], now["roll"])
        if now["tilt"] > math.pi / 2:
            terms[Term.rollover.value] = 1.0

    @kernel
    def measure_stride(self, distance: float, angle: float) -> None:
        now, start, terms = self.poses[_NOW], self.poses[_STRIDE], self.terms
        dx, dy = (now["x"] - start["x"]) / self.length, (now["y"] - start["y"]) / self.length
        advance = dx * math.cos(start["heading"]) + dy * math.sin(start["heading"])
        terms[Term.advance.value] += advance
        terms[Term.advance_error.value] += abs(advance - distance)
        terms[Term.drift.value] += math.hypot(dx, dy)
        terms[Term.turn_error.value] += abs(self.turned_in_stride() - angle)
        terms[Term.tilt.value] += start["tilt"]
        terms[Term.roll.value] += start["roll"]
        terms[Term.unrest.value] += now["tilt"]
        self.poses[_STRIDE] = now

    @kernel
    def turned_in_stride(self) -> float:
        """The change of heading, with whole turns counted by the yaw."""
        now, start = self.poses[_NOW], self.poses[_STRIDE]
        turned = now["heading"] - start["heading"]
        return turned + math.tau * math.floor((now["yaw"] - start["yaw"] - turned) / math.tau + 0.5)

    @kernel
    def _read_pose(self) -> None:
        now, rotation = self.poses[_NOW], self.rotation
        now["x"], now["y"] = self.position[0], self.position[1]
        now["ahead_x"], now["ahead_y"] = _along(rotation, 0, self.axes[0]), _along(rotation, 1, self.axes[0])
        now["rise"] = _along(rotation, 2, self.axes[0])
        now["heading"] = math.atan2(now["ahead_y"], now["ahead_x"])
        now["roll"] = math.asin(min(abs(_along(rotation, 2, self.axes[1])), 1.0))
        now["tilt"] = math.acos(min(max(_along(rotation, 2, self.axes[2]), -1.0), 1.0))
        for i in range(9):
            self.last_rotation[i] = rotation[i]
