"""A motion's environment as Q(λ) sees it: DCOB's states and discrete actions."""

from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.control.controller import run_controller
from lsf.control.dcob import Dcob
from lsf.tasks.motion_env import MotionEnv
from lsf.worlds.outcome import Outcome


@compiled
class DcobWorld(NamedTuple):
    env: MotionEnv
    dcob: Dcob
    state: Floats
    memory: Floats
    uses: Floats
    """How often each action has been taken."""
    rng: np.random.Generator
    """For the environment's random events."""

    @classmethod
    def of(cls, env: MotionEnv, dcob: Dcob, uses: Floats, rng: np.random.Generator) -> DcobWorld:
        return cls(env, dcob, dcob.state, np.zeros(dcob.memory_size), uses, rng)

    @kernel
    def reset(self, rng: np.random.Generator) -> None:
        self.env.reset(rng)
        self.dcob.observe(self.env.observation[0])

    @kernel
    def seconds(self) -> float:
        return self.env.simulation.seconds()

    @kernel
    def step(self, action: int) -> tuple[float, Outcome]:
        env, observation = self.env, self.env.observation[0]
        self.uses[action] += 1.0
        env.totals[0].label = action
        ticks = min(self.dcob.select(action, observation, self.memory), env.ticks_left())
        run_controller(env, self.dcob, env.command, self.memory, ticks, self.rng)
        self.dcob.observe(observation)
        return env.end_action()
