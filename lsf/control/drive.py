"""Drives a robot on omniwheels a fixed distance in one of the point robot's directions."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.worlds.body import Body
from lsf.worlds.point import directions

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


@compiled
class Drive(NamedTuple):
    body: Body
    wheels: Floats
    velocities: Floats
    lead: float
    driving_ticks: int
    braking_ticks: int

    @classmethod
    def of(cls, body: Body, model: mujoco.MjModel, actions: int, distance: float) -> Drive:
        speed = float(model.numeric("cruise_speed").data[0])
        return cls(
            body,
            wheel_kinematics(model),
            speed * directions(actions),
            _ACCELERATION_LEAD * speed,
            round(distance / speed / body.tick),
            round(_BRAKING_SECONDS / body.tick),
        )

    def longest_ticks(self) -> int:
        return self.driving_ticks + self.braking_ticks

    @kernel
    def run(self, action: int, rng: np.random.Generator) -> None:
        body, pose = self.body, self.body.gauge.poses[0]
        for tick in range(self.driving_ticks + self.braking_ticks):
            driving = tick < self.driving_ticks
            change_x = driving * self.velocities[action, 0] - body.qvel[0]
            change_y = driving * self.velocities[action, 1] - body.qvel[1]
            share = self.lead / max(math.hypot(change_x, change_y), self.lead)
            vx, vy = body.qvel[0] + share * change_x, body.qvel[1] + share * change_y
            cos, sin = math.cos(pose["heading"]), math.sin(pose["heading"])
            forward, left = cos * vx + sin * vy, cos * vy - sin * vx
            yaw_rate = min(max(-_YAW_GAIN * pose["yaw"], -_TOP_YAW_RATE), _TOP_YAW_RATE)
            for wheel in range(len(body.ctrl)):
                gains = self.wheels[wheel]
                body.ctrl[wheel] = gains[0] * forward + gains[1] * left + gains[2] * yaw_rate
            body.hold()
