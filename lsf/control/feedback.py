"""A network that corrects the robot's stepping reflexes from what it senses."""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.control.clock import ROUNDING, Clock
from lsf.control.trim import trim_of
from lsf.learning.network import Reals, evaluate_one
from lsf.robots.stance import Mirror
from lsf.worlds.state import Record

GRAVITY, GYRO, COMMAND, CLOCK, SWEEP, MISS, JOINTS = 0, 3, 6, 9, 11, 14, 16
"""The layout of the inputs. After `JOINTS` come the angles, their speeds and the last action."""
PHASE, FOLLOWED, VELOCITY, LAST_ACTION = 0, 1, 4, 6
"""The layout of the memory. `VELOCITY` is the robot's own estimate of it, forward and leftward."""
LARGEST_ACTION = 6.0
NEVER = 1e9
"""A threshold that is not reached."""
GYRO_SCALE, ANGLE_SCALE, SPEED_SCALE = 0.5, 2.0, 0.15
"""Bring the inputs near 1, so that the first updates of the input scaling change little."""

_MIRRORED_SIGNS = (1, -1, 1, -1, 1, -1, 1, -1, -1, -1, -1, -1, 1, 1, 1, -1)


def input_count(servos: int) -> int:
    return JOINTS + 3 * servos


def mirror_of_inputs(servos: Mirror) -> Mirror:
    """It also turns the clock by half a stride."""
    count = len(servos.order)
    order = [np.arange(JOINTS), *(JOINTS + part * count + servos.order for part in range(3))]
    return Mirror(np.concatenate(order), np.concatenate([_MIRRORED_SIGNS, *[servos.signs] * 3]))


@compiled
class Feedback(NamedTuple):
    """targets = centre + reflexes(inputs) + scale × network(inputs).

    In the second half of each stride the network sees the mirrored robot, and its action is mirrored back,
    so that the gait cannot limp.
    """

    period: float
    memory_size: int
    clock: Clock
    centre: Floats
    reflexes: Reals
    """A linear layer from the inputs to `reflex`, for each tick of a stride, and last for standing."""
    stumble: Floats
    """The forward and the sideways speed at which it takes a stride unasked."""
    trim: Floats
    scale: Floats
    """Of each servo's action; 0 where it is held."""
    stands_by_reflex: bool
    """Whether the network has no say while the robot stands."""
    low: Floats
    high: Floats
    mirrors: bool
    servo_mirror: Mirror
    input_mirror: Mirror
    input_shift: Reals
    input_scale: Reals
    layers: tuple[Reals, ...]
    spread: Floats
    """σ of the exploring noise; 0 with learning off."""
    sensed: Floats
    asked: Floats
    reflex: Floats
    """The offset of each target, and then the next estimate of the velocity."""
    inputs: Reals
    values: tuple[Reals, ...]
    explored: Floats
    """Scratch. After `act`: the inputs, the same mirrored, each layer's values, and the noisy action."""

    def with_own_scratch(self) -> Feedback:
        """A copy for another thread."""
        names = "sensed", "asked", "reflex", "inputs", "explored"
        scratch = {name: np.zeros_like(getattr(self, name)) for name in names}
        return self._replace(values=tuple(map(np.zeros_like, self.values)), **scratch)

    @kernel
    def is_mirrored(self, memory: Floats) -> bool:
        return self.mirrors and memory[PHASE] >= 0.5 - ROUNDING

    @kernel
    def is_stepping(self, memory: Floats) -> bool:
        stumbles = math.hypot(memory[VELOCITY] / self.stumble[0], memory[VELOCITY + 1] / self.stumble[1]) >= 1
        return stumbles or self.clock.runs(memory[PHASE], memory[FOLLOWED:VELOCITY])

    @kernel
    def sense(self, observation: Record, memory: Floats) -> None:
        """Writes `inputs`."""
        speeds = self.clock.speeds
        sensed, count, running = self.sensed, len(self.centre), self.is_stepping(memory)
        for i in range(3):
            sensed[GRAVITY + i], sensed[GYRO + i] = observation.gravity[i], GYRO_SCALE * observation.gyro[i]
            self.asked[i] = memory[FOLLOWED + i] / speeds[i]
        for i in range(3):
            sensed[COMMAND + i] = self.asked[i] + running * trim_of(self.trim, self.asked, i)
        sensed[CLOCK] = running * math.sin(math.tau * memory[PHASE])
        sensed[CLOCK + 1] = running * math.cos(math.tau * memory[PHASE])
        for i in range(3):  # What a foot must do is this product, which a network is slow to find.
            sensed[SWEEP + i] = sensed[CLOCK + 1] * sensed[COMMAND + i]
        for i in range(2):
            sensed[MISS + i] = (memory[VELOCITY + i] - sensed[COMMAND + i] * speeds[i]) / speeds[0]
        for i in range(count):
            sensed[JOINTS + i] = ANGLE_SCALE * (observation.joint_pos[i] - self.centre[i])
            sensed[JOINTS + count + i] = SPEED_SCALE * observation.joint_vel[i]
            sensed[JOINTS + 2 * count + i] = memory[LAST_ACTION + i]
        mirror, mirrored = self.input_mirror, self.is_mirrored(memory)
        for i in range(len(sensed)):
            self.inputs[i] = mirror.signs[i] * sensed[mirror.order[i]] if mirrored else sensed[i]

    @kernel
    def act(
        self, observation: Record, command: Floats, memory: Floats, action: Floats, rng: np.random.Generator
    ) -> None:
        self.clock.ease(memory[FOLLOWED:VELOCITY], command)
        self.sense(observation, memory)
        for i in range(len(self.inputs)):
            self.values[0][i] = (self.inputs[i] - self.input_shift[i]) * self.input_scale[i]
        evaluate_one(self.layers, self.values)
        for i in range(len(action)):
            noise = self.spread[i] * rng.standard_normal() if self.spread[i] else 0.0
            self.explored[i] = self.values[-1][i] + noise

        mirror, mirrored, running = self.servo_mirror, self.is_mirrored(memory), self.is_stepping(memory)
        tick = round(memory[PHASE] / self.clock.step) if running else -1
        is_heeded = running or not self.stands_by_reflex
        evaluate_one((self.reflexes[tick],), (self.sensed, self.reflex))
        for i in range(len(action)):
            own = mirror.signs[i] * self.explored[mirror.order[i]] if mirrored else self.explored[i]
            own = min(max(own, -LARGEST_ACTION), LARGEST_ACTION) * (is_heeded and self.scale[i] > 0)
            target = self.centre[i] + self.reflex[i] + self.scale[i] * own
            action[i], memory[LAST_ACTION + i] = min(max(target, self.low[i]), self.high[i]), own
        turned = self.period * observation.gyro[2]  # The velocity keeps its direction while the robot turns.
        memory[VELOCITY] = self.reflex[-2] + turned * self.reflex[-1]
        memory[VELOCITY + 1] = self.reflex[-1] - turned * self.reflex[-2]
        memory[PHASE] = self.clock.next_phase(memory[PHASE], running)
