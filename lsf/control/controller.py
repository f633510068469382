"""The interface of every controller, and the loop that runs one."""

from typing import NamedTuple, Protocol

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import kernel
from lsf.worlds.state import Record


class Controller(Protocol):
    """A function of its arguments alone. Whatever it remembers is in `memory`, which starts as zeros."""

    @property
    def period(self) -> float:
        """Seconds between calls."""

    @property
    def memory_size(self) -> int: ...

    def act(
        self, observation: Record, command: Floats, memory: Floats, action: Floats, rng: np.random.Generator
    ) -> None:
        """Writes the servo targets into `action`, and updates `memory` in place."""


class Plant(Protocol):
    """What a controller acts on."""

    @property
    def observation(self) -> np.ndarray: ...

    @property
    def action(self) -> Floats: ...

    def apply(self, rng: np.random.Generator) -> bool:
        """Holds `action` for one period. Returns whether the simulation can go on."""


@kernel
def run_controller(
    plant: Plant,
    controller: Controller,
    command: Floats,
    memory: Floats,
    ticks: int,
    rng: np.random.Generator,
) -> None:
    for _ in range(ticks):
        controller.act(plant.observation[0], command, memory, plant.action, rng)
        if not plant.apply(rng):
            break


class Primitive(NamedTuple):
    """A controller under one command for a fixed time: an action of a higher level."""

    controller: Controller
    command: Floats
    ticks: int
    memory: Floats
    restarts: bool
    """Whether it begins with a blank memory each time, and not only at an episode's start."""

    @classmethod
    def of(cls, controller: Controller, command: Floats, ticks: int, restarts: bool) -> Primitive:
        return cls(controller, command, ticks, np.zeros(controller.memory_size), restarts)

    def run(self, plant: Plant, rng: np.random.Generator) -> None:
        if self.restarts:
            self.memory[:] = 0.0
        run_controller(plant, self.controller, self.command, self.memory, self.ticks, rng)
