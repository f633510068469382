"""A gait: each coordinate of a joint set follows an offset plus a sinusoid, all at one frequency."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.robots.joint_sets import JointSet
from lsf.robots.robot import Robot
from lsf.worlds.state import Record

TYPICAL_FREQUENCY = 2.5
HIGHEST_FREQUENCY = 5.0
"""In Hz, for a robot as quick as the humanoid."""
_WIDEST_SWING = 1.5
BLEND_SECONDS = 0.12
REST_SECONDS = 0.1


class GaitSpace(NamedTuple):
    """Maps a search vector, whose elements are all of order 1, to a motion.

    The vector is the frequency's logarithm, then the offset, sine and cosine parts of each coordinate.
    """

    joints: JointSet
    robot: Robot

    @property
    def swing(self) -> Floats:
        return np.minimum((self.joints.high - self.joints.low) / 2, _WIDEST_SWING)

    def at_rest(self) -> Floats:
        offsets = self.joints.project(self.robot.rest_targets()) / self.swing
        return np.concatenate([[0.0], offsets, np.zeros(2 * self.joints.size)])

    def lift_from(self, smaller: GaitSpace) -> Floats:
        """The matrix that takes a vector of a joint set that this one contains to the same motion here."""
        part = self.joints.lift(smaller.joints, np.diag(smaller.swing)).T / self.swing[:, None]
        return block_diag(1.0, part, part, part)

    def gait(self, vector: Floats, pose: str, stride_ticks: int, rests: bool, slowness: float) -> Gait:
        scale = self.robot.time_scale
        waves = (vector[1:].reshape(3, -1) * self.swing) @ self.joints.matrix.T
        waves[0] += self.joints.origin
        frequency = min(TYPICAL_FREQUENCY * math.exp(vector[0] / 2.0) / slowness, HIGHEST_FREQUENCY)
        return Gait(
            period=self.robot.tick,
            waves=waves,
            frequency=frequency / scale,
            rest=self.robot.rest_targets(pose),
            low=self.robot.target_low,
            high=self.robot.target_high,
            stride_ticks=stride_ticks,
            time_scale=scale,
            rests=rests,
        )


@compiled
class Gait(NamedTuple):
    """Open loop; it remembers only the ticks. With `rests`, each stride begins and ends in the rest pose."""

    period: float
    waves: Floats
    """(3, servos): offsets, and the amplitudes of sine and cosine."""
    frequency: float
    rest: Floats
    low: Floats
    high: Floats
    stride_ticks: int
    time_scale: float
    rests: bool
    memory_size: int = 1

    @kernel
    def act(
        self, observation: Record, command: Floats, memory: Floats, action: Floats, rng: np.random.Generator
    ) -> None:
        waves, blend = self.waves, BLEND_SECONDS * self.time_scale
        seconds = (memory[0] % self.stride_ticks if self.rests else memory[0]) * self.period
        memory[0] += 1.0
        share = min(seconds / blend, 1.0)
        if self.rests:
            left = self.stride_ticks * self.period - seconds - REST_SECONDS * self.time_scale
            share = max(min(share, left / blend), 0.0)
        phase = math.tau * self.frequency * seconds
        sine, cosine = math.sin(phase), math.cos(phase)
        for servo in range(len(action)):
            target = waves[0, servo] + waves[1, servo] * sine + waves[2, servo] * cosine
            target = min(max(target, self.low[servo]), self.high[servo])
            action[servo] = self.rest[servo] + share * (target - self.rest[servo])
