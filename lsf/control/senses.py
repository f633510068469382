"""A `Feedback`'s inputs in SI units, as matrices, so that reflexes can be built from sums of them."""

import numpy as np

from lsf.arrays import Floats
from lsf.control import feedback
from lsf.control.stepping import Stepping


class Senses:
    """Each has a column for each input, and a last for the constant. Rotations are about the robot's axes."""

    def __init__(self, stepping: Stepping, period: float) -> None:
        inputs = np.eye(feedback.input_count(len(stepping.centre)) + 1)
        angles, rates, _ = np.split(inputs[feedback.JOINTS : -1], 3)
        self.angles, self.rates = angles / feedback.ANGLE_SCALE, rates / feedback.SPEED_SCALE
        self.one, down, speeds = inputs[-1], inputs[feedback.GRAVITY :], stepping.clock(period, True).speeds
        self.tilt = np.cross([0, 0, 1], down[:3] - np.outer(stepping.level, self.one), axis=0)
        self.gyro = inputs[feedback.GYRO :][:3] / feedback.GYRO_SCALE
        self.command = inputs[feedback.COMMAND :][:3] * speeds[:, None]
        self.last_velocity = inputs[feedback.MISS :][:2] * speeds[0] + self.command[:2]

    def velocity(self, odometry: Floats, trust: float) -> Floats:
        """The last estimate, corrected by that share of its difference from the odometry."""
        return self.last_velocity + trust * (odometry - self.last_velocity)
