"""Drives a robot on omniwheels a fixed distance in one of the point robot's directions."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.control.controller import Primitive
from lsf.worlds.point import directions
from lsf.worlds.state import Record

_ACCELERATION_LEAD = 0.25
"""How far the commanded velocity may lead the real one, as a share of the cruise speed. More would skid."""
_BRAKING_SECONDS = 0.26
"""Stopping after each move keeps it from bending the next."""
_YAW_GAIN, _TOP_YAW_RATE = 10.0, 2.0


def wheel_kinematics(model: mujoco.MjModel) -> Floats:
    """(wheels, 3): each wheel's speed for a body velocity of (forward, left, yaw rate)."""
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, model.key("home").id)
    mujoco.mj_kinematics(model, data)
    joints = model.actuator_trnid[:, 0]
    x, y, radius = data.xanchor[joints].T
    rolls_x, rolls_y = data.xaxis[joints, 1], -data.xaxis[joints, 0]
    return np.column_stack([rolls_x, rolls_y, x * rolls_y - y * rolls_x]) / radius[:, None]


def drives(model: mujoco.MjModel, period: float, count: int, distance: float) -> list[Primitive]:
    """A move of `distance` in each of `count` directions."""
    speed = float(model.numeric("cruise_speed").data[0])
    drive = Drive(
        period, wheel_kinematics(model), _ACCELERATION_LEAD * speed, round(distance / speed / period)
    )
    ticks = drive.driving_ticks + round(_BRAKING_SECONDS / period)
    return [Primitive.of(drive, speed * np.append(way, 0.0), ticks, True) for way in directions(count)]


@compiled
class Drive(NamedTuple):
    """Follows a commanded velocity in the world's frame for `driving_ticks`, and then brakes."""

    period: float
    wheels: Floats
    lead: float
    driving_ticks: int
    memory_size: int = 1

    @kernel
    def act(
        self, observation: Record, command: Floats, memory: Floats, action: Floats, rng: np.random.Generator
    ) -> None:
        driving = memory[0] < self.driving_ticks
        memory[0] += 1.0
        vx, vy = observation.world_vx, observation.world_vy
        change_x, change_y = driving * command[0] - vx, driving * command[1] - vy
        share = self.lead / max(math.hypot(change_x, change_y), self.lead)
        vx, vy = vx + share * change_x, vy + share * change_y
        cos, sin = math.cos(observation.heading), math.sin(observation.heading)
        forward, left = cos * vx + sin * vy, cos * vy - sin * vx
        yaw_rate = min(max(-_YAW_GAIN * observation.yaw, -_TOP_YAW_RATE), _TOP_YAW_RATE)
        for wheel in range(len(action)):
            gains = self.wheels[wheel]
            action[wheel] = gains[0] * forward + gains[1] * left + gains[2] * yaw_rate
