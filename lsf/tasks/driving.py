"""Runs a controller under given commands, and keeps the robot's state at every tick."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lsf.control.controller import Controller, run_controller
from lsf.pointers import reraise
from lsf.tasks.motion_env import MotionEnv
from lsf.worlds.outcome import Outcome
from lsf.worlds.state import STATE


class Order(NamedTuple):
    """A command, and the time until which it holds."""

    until: float
    command: ArrayLike = (0.0, 0.0, 0.0)


class Driver:
    """One episode. `env.trace` must have room for it, if its states are wanted."""

    def __init__(self, env: MotionEnv, controller: Controller, rng: np.random.Generator) -> None:
        self.env, self.controller, self.rng, self.ticks = env, controller, rng, 0
        self.memory = np.zeros(controller.memory_size)
        env.simulation.recorder.rewind()
        env.reset(rng)

    def follow(self, order: Order, label: int = 0) -> None:
        env, ticks = self.env, round(order.until / self.controller.period) - self.ticks
        env.command[:], env.totals["label"] = order.command, label
        if self.outcome != Outcome.DIVERGED:
            run_controller(env, self.controller, env.command, self.memory, ticks, self.rng)
        self.ticks = int(env.simulation.state["ticks"][0])
        reraise()

    @property
    def outcome(self) -> Outcome:
        return Outcome.DIVERGED if self.env.simulation.body.warnings.any() else Outcome.TIME_OUT


def trace(
    env: MotionEnv, controller: Controller, orders: Iterable[Order], rng: np.random.Generator
) -> np.ndarray:
    """The STATE after each tick. Those after a divergence are all zero, as of a robot that has fallen."""
    driver = Driver(env._replace(trace=np.zeros(env.rules.last_tick, STATE)), controller, rng)
    for order in orders:
        driver.follow(order)
    driver.env.trace[driver.ticks - (driver.outcome == Outcome.DIVERGED) :] = 0
    return driver.env.trace
