"""A network that corrects a nominal stepping motion from what the robot senses."""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.control.clock import ROUNDING, Clock
from lsf.learning.network import Reals, evaluate_one
from lsf.worlds.state import Record

GRAVITY, GYRO, COMMAND, CLOCK, SWEEP, JOINTS = 0, 3, 6, 9, 11, 14
"""The layout of the inputs. After `JOINTS` come the angles, their speeds and the last action."""
PHASE, FOLLOWED, LAST_ACTION = 0, 1, 4
"""The layout of the memory."""
LARGEST_ACTION = 6.0
GYRO_SCALE, ANGLE_SCALE, SPEED_SCALE = 0.5, 2.0, 0.15
"""Bring the inputs near 1, so that the first updates of the input scaling change little."""

_MIRRORED_SIGNS = (1, -1, 1, -1, 1, -1, 1, -1, -1, -1, -1, -1, 1, 1)


class Mirror(NamedTuple):
    """Takes a vector to its mirror image: `signs * vector[order]`."""

    order: Ints
    signs: Floats

    def of_inputs(self) -> Mirror:
        """Given the servos' mirror. The clock is turned by half a stride."""
        count = len(self.order)
        order = [np.arange(JOINTS), *(JOINTS + part * count + self.order for part in range(3))]
        return Mirror(np.concatenate(order), np.concatenate([_MIRRORED_SIGNS, *[self.signs] * 3]))


@compiled
class Feedback(NamedTuple):
    """targets = centre + nominal stepping + scale × network(inputs).

    In the second half of each stride the network sees the mirrored robot, and its action is mirrored back,
    so that the gait cannot limp.
    """

    period: float
    memory_size: int
    clock: Clock
    centre: Floats
    stepping: Floats
    """(5, servos): the lift of the first and of the second group of legs, and the sweep per command."""
    lead: float
    """The share of a stride by which that motion runs ahead of the clock, since servos lag."""
    scale: Floats
    """Of each servo's action; 0 where it is held."""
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
    inputs: Reals
    values: tuple[Reals, ...]
    explored: Floats
    """Scratch. After `act`: the inputs, the same mirrored, each layer's values, and the noisy action."""

    def with_own_scratch(self) -> Feedback:
        """A copy for another thread."""
        scratch = {name: np.zeros_like(getattr(self, name)) for name in ("sensed", "inputs", "explored")}
        return self._replace(values=tuple(map(np.zeros_like, self.values)), **scratch)

    @kernel
    def is_mirrored(self, memory: Floats) -> bool:
        return self.mirrors and memory[PHASE] >= 0.5 - ROUNDING

    @kernel
    def sense(self, observation: Record, memory: Floats) -> None:
        """Writes `inputs`."""
        command = memory[FOLLOWED:LAST_ACTION]
        sensed, count, running = self.sensed, len(self.centre), self.clock.runs(command)
        for i in range(3):
            sensed[GRAVITY + i], sensed[GYRO + i] = observation.gravity[i], GYRO_SCALE * observation.gyro[i]
            sensed[COMMAND + i] = command[i] / self.clock.speeds[i]
        sensed[CLOCK] = running * math.sin(math.tau * memory[PHASE])
        sensed[CLOCK + 1] = running * math.cos(math.tau * memory[PHASE])
        for i in range(3):  # What a foot must do is this product, which a network is slow to find.
            sensed[SWEEP + i] = sensed[CLOCK + 1] * sensed[COMMAND + i]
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
        self.clock.ease(memory[FOLLOWED:LAST_ACTION], command)
        command = memory[FOLLOWED:LAST_ACTION]
        self.sense(observation, memory)
        for i in range(len(self.inputs)):
            self.values[0][i] = (self.inputs[i] - self.input_shift[i]) * self.input_scale[i]
        evaluate_one(self.layers, self.values)
        for i in range(len(action)):
            noise = self.spread[i] * rng.standard_normal() if self.spread[i] else 0.0
            self.explored[i] = self.values[-1][i] + noise

        mirror, mirrored, stepping = self.servo_mirror, self.is_mirrored(memory), self.stepping
        running, ahead = self.clock.runs(command), (memory[PHASE] + self.lead) % 1.0
        wave, sweep = running * math.sin(math.tau * ahead), running * (1.0 - 4.0 * abs(ahead - 0.5))
        for i in range(len(action)):
            own = mirror.signs[i] * self.explored[mirror.order[i]] if mirrored else self.explored[i]
            own = memory[LAST_ACTION + i] = min(max(own, -LARGEST_ACTION), LARGEST_ACTION) * (
                self.scale[i] > 0
            )
            target = self.centre[i]
            target += max(wave, 0.0) * stepping[0, i] + max(-wave, 0.0) * stepping[1, i]
            target += sweep * (
                command[0] * stepping[2, i] + command[1] * stepping[3, i] + command[2] * stepping[4, i]
            )
            action[i] = min(max(target + self.scale[i] * own, self.low[i]), self.high[i])
        memory[PHASE] = self.clock.next_phase(memory[PHASE], command)
