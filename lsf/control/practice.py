"""The world in which a motion is learned: a robot, a way of moving it, and a reward made of terms."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.worlds.body import Body
from lsf.worlds.outcome import Outcome
from lsf.worlds.terms import Term

RewardFunction = Callable[[Mapping[str, float]], float]


class Motor(Protocol):
    """A way of moving a body."""

    @property
    def body(self) -> Body: ...

    @property
    def state(self) -> Floats: ...

    def observe(self) -> None:
        """Brings `state` up to date."""

    def perform(self, action: int, last_tick: int) -> None:
        """Runs an action, but not past the body's tick `last_tick`."""


class Rules(NamedTuple):
    weights: Floats
    """By Term."""
    last_tick: int
    ends_on_rollover: bool
    least_return: float


@compiled
class Practice(NamedTuple):
    motor: Motor
    state: Floats
    rules: Rules
    total: Floats

    @classmethod
    def of(cls, motor: Motor, rules: Rules) -> Practice:
        return cls(motor, motor.state, rules, np.zeros(1))

    @kernel
    def reset(self, rng: np.random.Generator) -> None:
        self.motor.body.reset(rng)
        self.motor.observe()
        self.total[0] = 0.0

    @kernel
    def seconds(self) -> float:
        return self.motor.body.seconds()

    @kernel
    def step(self, action: int) -> tuple[float, Outcome]:
        body, rules = self.motor.body, self.rules
        body.start_action(action)
        self.motor.perform(action, rules.last_tick)
        self.motor.observe()
        if body.diverged():
            return 0.0, Outcome.DIVERGED
        reward = 0.0
        for term in range(len(rules.weights)):
            reward += rules.weights[term] * body.gauge.terms[term]
        self.total[0] += reward
        if rules.ends_on_rollover and body.gauge.terms[Term.rollover.value] > 0.0:
            return reward, Outcome.ROLLED_OVER
        if self.total[0] < rules.least_return:
            return reward, Outcome.GAVE_UP
        return reward, Outcome.TIME_OUT if body.ticks() >= rules.last_tick else Outcome.RUNNING


class Rewarded:
    """A practice with a Python function of each action's terms added to its reward."""

    def __init__(self, practice: Practice, function: RewardFunction) -> None:
        self.practice, self.function = practice, function
        self.state, self.reset, self.seconds = practice.state, practice.reset, practice.seconds

    def step(self, action: int) -> tuple[float, Outcome]:
        reward, outcome = self.practice.step(action)
        terms = dict(zip(Term.__members__, self.practice.motor.body.gauge.terms.tolist(), strict=True))
        return reward + float(self.function(terms)), outcome
