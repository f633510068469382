"""Policies for tasks that are only a vector of observations and a vector of actions."""

from typing import NamedTuple, Protocol

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import kernel
from lsf.control.controller import Controller
from lsf.learning.network import Network, Reals, evaluate_one


class Policy(Protocol):
    def act(self, observation: Floats, step: int, action: Floats) -> None:
        """Writes the action, in units in which its bounds are ±1. `step` counts from 0 in each episode."""


class Rhythm:
    """A controller that senses nothing, played once into a table."""

    def __init__(self, controller: Controller, steps: int, actions: int) -> None:
        self.table = np.zeros((steps, actions))
        _tabulate(controller, np.zeros(3), np.zeros(controller.memory_size), self.table, _UNUSED)

    def act(self, observation: Floats, step: int, action: Floats) -> None:
        action[:] = self.table[step % len(self.table)]


_UNUSED = np.random.default_rng(0)


@kernel
def _tabulate(
    controller: Controller, nothing: Floats, memory: Floats, table: Floats, rng: np.random.Generator
) -> None:
    for action in table:
        controller.act(nothing, nothing, memory, action, rng)


class Reflex(NamedTuple):
    """A network of the scaled observation. With no hidden layer it is a linear policy."""

    shift: Floats
    scale: Floats
    layers: tuple[Reals, ...]
    values: tuple[Reals, ...]
    """Scratch."""

    @classmethod
    def of(cls, network: Network, shift: Floats, scale: Floats) -> Reflex:
        return cls(shift, scale, network.layers, tuple(np.zeros(size, np.float32) for size in network.sizes))

    def act(self, observation: Floats, step: int, action: Floats) -> None:
        _respond(*self, observation, action)


@kernel
def _respond(
    shift: Floats,
    scale: Floats,
    layers: tuple[Reals, ...],
    values: tuple[Reals, ...],
    observation: Floats,
    action: Floats,
) -> None:
    for i in range(len(observation)):
        values[0][i] = (observation[i] - shift[i]) * scale[i]
    evaluate_one(layers, values)
    for i in range(len(action)):
        action[i] = values[-1][i]
