"""The named terms from which a recipe builds its reward, and by which its episodes end.

A term is a function of two records: the robot's STATE and the GOAL that it is asked to meet. Lengths are in
body lengths, and time in seconds of a robot as quick as the humanoid, so that weights suit any robot.
"""

import enum
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsf.worlds.state import MOST_FEET, Record

GOAL = np.dtype(
    [
        ("tick", "f8"),
        *((name, "f8", 3) for name in ("command", "speeds", "level")),
        *((name, "f8") for name in ("moving", "phase", "lift", "leg_joints", "mass_height")),
        ("foot_turn", "f8", MOST_FEET),
        *((name, "f8") for name in ("distance", "angle", "advance", "drift", "turned", "tilt", "roll")),
        *((f"stride_{name}", "f8") for name in ("x", "y", "heading", "yaw")),
    ]
)
"""What the recipe asks for now, and how the present stride has gone. See docs/extending.md."""

FALLEN_TILT, FALLEN_HEIGHT = math.radians(53), 0.55
_UP_TILT, _UP_HEIGHT, STILL_SPEED = math.radians(15), 0.85, 1.0


class Measured(enum.IntEnum):
    EACH_TICK = 0
    """Summed over an action's ticks."""
    EACH_STRIDE = 1
    AT_PEAK = 2
    """The largest over an action's ticks, and at least 0."""
    AS_END = 3
    """A flag that ends the episode, if it is weighted."""


type TermFunction = Callable[[Record, Record], float]


class Term(NamedTuple):
    function: TermFunction
    measured: Measured = Measured.EACH_TICK
    bounds: tuple[float, float] = (0.0, 0.0)
    """The least and most that a flailing robot gets in a second. A fall is charged the worse."""
    needs_touch: bool = False


TERMS: dict[str, Term] = {}


def _term(
    low: float, high: float, measured: Measured = Measured.EACH_TICK, needs_touch: bool = False
) -> Callable[[TermFunction], TermFunction]:
    def register(function: TermFunction) -> TermFunction:
        TERMS[function.__name__] = Term(function, measured, (low, high), needs_touch)
        return function

    return register


# The first paper's terms, and those of maze actions.


@_term(-1, 1)
def forward(robot: Record, goal: Record) -> float:
    return robot.moved_x / robot.length * robot.ahead_x + robot.moved_y / robot.length * robot.ahead_y


@_term(0, 3)
def travel(robot: Record, goal: Record) -> float:
    return math.hypot(robot.moved_x / robot.length, robot.moved_y / robot.length)


@_term(-2, 2)
def turn(robot: Record, goal: Record) -> float:
    return robot.turned


@_term(0, 4)
def spin(robot: Record, goal: Record) -> float:
    return abs(robot.turned)


@_term(0, 10, Measured.AT_PEAK, needs_touch=True)
def root_contact(robot: Record, goal: Record) -> float:
    return robot.root_contact


@_term(0, 10, Measured.AT_PEAK, needs_touch=True)
def head_contact(robot: Record, goal: Record) -> float:
    return robot.head_contact


@_term(0, 10, Measured.AT_PEAK, needs_touch=True)
def contact(robot: Record, goal: Record) -> float:
    return max(robot.root_contact, robot.head_contact)


@_term(-1, 1, Measured.EACH_STRIDE)
def advance(robot: Record, goal: Record) -> float:
    return goal.advance


@_term(0, 1, Measured.EACH_STRIDE)
def advance_error(robot: Record, goal: Record) -> float:
    return abs(goal.advance - goal.distance)


@_term(0, 2, Measured.EACH_STRIDE)
def drift(robot: Record, goal: Record) -> float:
    return goal.drift


@_term(0, 2, Measured.EACH_STRIDE)
def turn_error(robot: Record, goal: Record) -> float:
    return abs(goal.turned - goal.angle)


@_term(0, math.pi / 2, Measured.EACH_STRIDE)
def tilt(robot: Record, goal: Record) -> float:
    return goal.tilt


@_term(0, math.pi / 2, Measured.EACH_STRIDE)
def roll(robot: Record, goal: Record) -> float:
    return goal.roll


@_term(0, math.pi / 2, Measured.EACH_STRIDE)
def unrest(robot: Record, goal: Record) -> float:
    return robot.tilt


@_term(0, 0, Measured.AS_END)
def rollover(robot: Record, goal: Record) -> float:
    return robot.tilt > math.pi / 2


@_term(0, 0, Measured.AS_END)
def fall(robot: Record, goal: Record) -> float:
    return (robot.tilt > FALLEN_TILT) | (robot.height <= FALLEN_HEIGHT * robot.standing_height)


# The trunk.


@_term(-1, 1)
def velocity_x(robot: Record, goal: Record) -> float:
    return robot.velocity[0] * robot.period / robot.length


@_term(-1, 1)
def velocity_y(robot: Record, goal: Record) -> float:
    return robot.velocity[1] * robot.period / robot.length


@_term(-1, 1)
def velocity_z(robot: Record, goal: Record) -> float:
    return robot.climb * robot.period / robot.length


@_term(0, 2)
def height(robot: Record, goal: Record) -> float:
    return goal.tick * robot.height / robot.standing_height


@_term(0, 1)
def sag(robot: Record, goal: Record) -> float:
    return goal.tick * max(0.9 - robot.height / robot.standing_height, 0.0)


@_term(0, 4)
def bounce(robot: Record, goal: Record) -> float:
    return goal.tick * (robot.climb * robot.time_scale / robot.length) ** 2


@_term(0, 1)
def lean(robot: Record, goal: Record) -> float:
    return goal.tick * ((robot.gravity[0] - goal.level[0]) ** 2 + (robot.gravity[1] - goal.level[1]) ** 2)


@_term(0, 50)
def wobble(robot: Record, goal: Record) -> float:
    return goal.tick * (robot.gyro[0] ** 2 + robot.gyro[1] ** 2) * robot.time_scale**2


# The joints. Sums are divided by the number of joints in the legs, so that arms do not dilute them.


@_term(0, 2)
def torque(robot: Record, goal: Record) -> float:
    total = 0.0
    for i in range(robot.joints):
        total += (robot.torque[i] / robot.torque_limit[i]) ** 2
    return goal.tick * total / goal.leg_joints


@_term(0, 30)
def power(robot: Record, goal: Record) -> float:
    watts = 0.0
    for i in range(robot.joints):
        watts += abs(robot.torque[i] * robot.joint_vel[i])
    return watts * robot.period / (robot.weight * robot.length)


@_term(0, 400)
def action_rate(robot: Record, goal: Record) -> float:
    total = 0.0
    for i in range(robot.joints):
        total += ((robot.target[i] - robot.last_target[i]) / goal.tick) ** 2
    return goal.tick * total / goal.leg_joints


@_term(0, 1)
def joint_limits(robot: Record, goal: Record) -> float:
    total = 0.0
    for i in range(robot.joints):
        middle, width = (robot.high[i] + robot.low[i]) / 2, robot.high[i] - robot.low[i]
        total += max(abs(robot.joint_pos[i] - middle) - 0.475 * width, 0.0)
    return goal.tick * total


@_term(0, 1)
def posture(robot: Record, goal: Record) -> float:
    total = 0.0
    for i in range(robot.joints):
        total += (robot.joint_pos[i] - robot.rest[i]) ** 2
    return goal.tick * total / goal.leg_joints


# The feet.


@_term(0, 1, needs_touch=True)
def foot_contact(robot: Record, goal: Record) -> float:
    total = 0.0
    for i in range(robot.feet):
        total += robot.foot_contact[i] / robot.feet
    return goal.tick * total


@_term(0, 2, needs_touch=True)
def foot_slip(robot: Record, goal: Record) -> float:
    total = 0.0
    for i in range(robot.feet):
        total += robot.foot_contact[i] * robot.foot_speed[i] / robot.feet
    return total * robot.period / robot.length


@_term(0, 1, needs_touch=True)
def air_time(robot: Record, goal: Record) -> float:
    total = 0.0
    for i in range(robot.feet):
        total += robot.landed_after[i] / robot.feet
    return total / robot.time_scale


@_term(0, 1, needs_touch=True)
def body_contact(robot: Record, goal: Record) -> float:
    return goal.tick * robot.body_contact


# Following a command. Each earns up to 1 a second.


@_term(0, 1)
def velocity_match(robot: Record, goal: Record) -> float:
    miss = math.hypot(robot.velocity[0] - goal.command[0], robot.velocity[1] - goal.command[1])
    return goal.tick * math.exp(-((miss / (0.45 * goal.speeds[0])) ** 2))


@_term(0, 1)
def velocity_precision(robot: Record, goal: Record) -> float:
    miss = math.hypot(robot.smooth_velocity[0] - goal.command[0], robot.smooth_velocity[1] - goal.command[1])
    return goal.tick * math.exp(-miss / (0.15 * goal.speeds[0]))


@_term(0, 1)
def turn_match(robot: Record, goal: Record) -> float:
    return goal.tick * math.exp(-(((robot.smooth_velocity[2] - goal.command[2]) / 0.5) ** 2))


@_term(0, 1)
def turn_precision(robot: Record, goal: Record) -> float:
    return goal.tick * math.exp(-abs(robot.smooth_velocity[2] - goal.command[2]) / 0.15)


@_term(0, 1)
def foot_schedule(robot: Record, goal: Record) -> float:
    total, wave = 0.0, math.sin(math.tau * goal.phase)
    for i in range(robot.feet):
        miss = robot.foot_height[i] / goal.lift - max(goal.foot_turn[i] * wave, 0.0)
        total += miss**2 / robot.feet
    return goal.tick * math.exp(-total / 0.1)


@_term(0, 1)
def stand_still(robot: Record, goal: Record) -> float:
    total = 0.0
    for i in range(robot.joints):
        total += abs(robot.joint_vel[i]) * robot.time_scale / goal.leg_joints
    return goal.tick * (1.0 - goal.moving) * math.exp(-total)


# Getting up.


@_term(0, 1, Measured.AT_PEAK)
def rise(robot: Record, goal: Record) -> float:
    """Height alone is greatest in the nearest trap, sitting. A squat on flat feet must count for more."""
    x = y = z = flat = 0.0
    for i in range(robot.feet):
        x, y = x + robot.foot_x[i] / robot.feet, y + robot.foot_y[i] / robot.feet
        z, flat = z + robot.foot_height[i] / robot.feet, flat + robot.foot_level[i] / robot.feet
    aside = math.hypot(robot.mass_centre[0] - x, robot.mass_centre[1] - y) / goal.mass_height
    above = min((robot.mass_centre[2] - z) / goal.mass_height, 1.0)
    return (1.0 + flat) / 2 * (1.0 + above) / 2 * math.exp(-2.0 * aside)


@_term(0, 1, Measured.EACH_STRIDE)
def stood(robot: Record, goal: Record) -> float:
    return (robot.tilt < _UP_TILT) & (robot.height > _UP_HEIGHT * robot.standing_height)


COMMAND_TERMS = ("velocity_match", "velocity_precision", "turn_match", "turn_precision")
"""A recipe that weights one of these gives the robot commands."""
SAFETY_TERMS = ("tilt", "roll", "unrest", "rollover", "fall")
"""All that counts among walls, where no progress can be asked for."""
