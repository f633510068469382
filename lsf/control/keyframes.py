"""A controller that gets up: it feels which side it lies on, and plays that side's sequence of poses."""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.worlds.state import Record

SIDES = {
    "feet": (0, 0, -1),
    "head": (0, 0, 1),
    "front": (1, 0, 0),
    "back": (-1, 0, 0),
    "left": (0, 1, 0),
    "right": (0, -1, 0),
    "askew": (0, 0, -1),
}
"""What is downmost, and gravity in the robot's frame then. A quadruped on its back is on its `head`."""
_STEEPNESS, _LEVEL = 10.0, math.cos(math.radians(13))
SCORES = np.array([(*down, 0.0) for down in SIDES.values()])
SCORES[0] = 0.0, 0.0, -_STEEPNESS, (1.0 - _STEEPNESS) * _LEVEL
"""A side scores its row times (gravity, 1). So `feet` beats `askew` only if the robot is level."""
BEGUN, SIDE, TICK, START = range(4)
"""The layout of the memory. From `START` on are the offsets that the sequence began with."""


@compiled
class Keyframes(NamedTuple):
    """Every sequence ends in the rest pose, and then the next is chosen. The first is that of `feet`."""

    period: float
    memory_size: int
    rest: Floats
    offsets: Floats
    """(sides, frames, servos), from the rest pose."""
    ticks: Floats
    """(sides, frames): how long it takes to reach each."""

    @kernel
    def act(
        self, observation: Record, command: Floats, memory: Floats, action: Floats, rng: np.random.Generator
    ) -> None:
        if not memory[BEGUN]:
            for i in range(len(action)):
                memory[START + i] = observation.joint_pos[i] - self.rest[i]
        side = int(memory[SIDE])
        memory[BEGUN], memory[TICK] = 1.0, memory[TICK] + 1.0
        offsets, ticks, frame, elapsed = self.offsets[side], self.ticks[side], 0, memory[TICK]
        while elapsed > ticks[frame]:
            frame, elapsed = frame + 1, elapsed - ticks[frame]
        share = elapsed / ticks[frame]
        share *= share * (3.0 - 2.0 * share)
        for i in range(len(action)):
            before = offsets[frame - 1, i] if frame else memory[START + i]
            action[i] = self.rest[i] + before + share * (offsets[frame, i] - before)
        if frame == len(ticks) - 1 and elapsed == ticks[frame]:
            for i in range(1, len(memory)):
                memory[i] = 0.0
            nearest = -2.0
            for each in range(len(SCORES)):
                along = SCORES[each, 3]
                for i in range(3):
                    along += SCORES[each, i] * observation.gravity[i]
                if along > nearest:
                    nearest, memory[SIDE] = along, each
