"""A motion's environment as a world whose actions are servo targets."""

import numpy as np

from lsf.pointers import reraise
from lsf.tasks.motion_env import MotionEnv
from lsf.worlds.outcome import Outcome


class TargetWorld:
    """Its one action holds, for a tick, the targets that were written in `env.action`."""

    def __init__(self, env: MotionEnv) -> None:
        self.env, self.state, self.seconds = env, np.zeros(0), env.simulation.seconds

    def reset(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.env.reset(rng)

    def step(self, action: int) -> tuple[float, Outcome]:
        result = self.env.tick(self.rng)
        reraise()
        return result
