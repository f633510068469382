"""Learned motions as the actions of a higher level."""

from typing import NamedTuple

import numpy as np

from lsf.compiling import compiled, kernel
from lsf.control.episodes import Learner
from lsf.control.practice import Motor


@compiled
class Primitive(NamedTuple):
    """A frozen policy that runs for a fixed time."""

    motor: Motor
    policy: Learner
    duration_ticks: int

    @kernel
    def play(self, rng: np.random.Generator) -> None:
        motor = self.motor
        last_tick = motor.body.ticks() + self.duration_ticks
        self.policy.begin()
        while motor.body.ticks() < last_tick and not motor.body.diverged():
            motor.observe()
            motor.perform(self.policy.choose(motor.state, rng), last_tick)


class Primitives(tuple[Primitive, ...]):
    def run(self, action: int, rng: np.random.Generator) -> None:
        self[action].play(rng)

    def longest_ticks(self) -> int:
        return max(primitive.duration_ticks for primitive in self)
