"""Controllers that users write in plain Python."""

import abc
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.errors import LsfError
from lsf.pointers import Callback, call, keep_alive
from lsf.worlds.state import OBSERVATION, Record, trimmed


class Controller(abc.ABC):
    """A way of moving a robot's joints. It is called once per control tick, `robot.tick`."""

    memory_size = 0

    @abc.abstractmethod
    def act(self, observation: Record, command: Floats, memory: Floats) -> ArrayLike:
        """Returns a target for each servo. It may update `memory`, which starts as zeros, in place."""


@compiled
class CalledController(NamedTuple):
    """Lets kernels run a Python controller, which works on copies of their arguments."""

    period: float
    memory_size: int
    address: int
    owner: NDArray[np.uint8]
    observation: np.ndarray
    command: Floats
    memory: Floats
    action: Floats

    @classmethod
    def of(cls, controller: Controller, period: float, joints: int) -> CalledController:
        observation, command = np.zeros(1, OBSERVATION), np.zeros(3)
        memory, action, seen = (
            np.zeros(controller.memory_size),
            np.zeros(joints),
            trimmed(observation, joints),
        )

        def act() -> float:
            targets = np.asarray(controller.act(seen, command, memory), float)
            if targets.shape != action.shape or not np.isfinite(targets).all():
                raise LsfError(f"act must return {joints} finite servo targets, not {targets!r:.60}")
            action[:] = targets
            return 0.0

        callback = Callback(act)
        return cls(
            period, len(memory), callback.address, keep_alive(callback), observation, command, memory, action
        )

    @kernel
    def act(
        self, observation: Record, command: Floats, memory: Floats, action: Floats, rng: np.random.Generator
    ) -> None:
        self.observation[0] = observation
        for i in range(len(self.command)):
            self.command[i] = command[i]
        for i in range(len(memory)):
            self.memory[i] = memory[i]
        call(self.address, observation, observation)
        for i in range(len(memory)):
            memory[i] = self.memory[i]
        for i in range(len(action)):
            action[i] = self.action[i]
