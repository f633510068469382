"""The one episode loop. It runs compiled whole when all its parts are compiled, and as Python otherwise."""

from typing import NamedTuple, Protocol

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, is_compiled, kernel
from lsf.worlds.outcome import EPISODE, Outcome
from lsf.worlds.world import World


class Model(Protocol):
    """Anything that learns from steps."""

    def begin(self) -> None:
        """An episode starts."""

    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> object:
        """`ended` is true when nothing follows, and false on a time-out. Copy a state to keep it."""


class Learner(Model, Protocol):
    def choose(self, state: Floats, rng: np.random.Generator) -> int: ...


@compiled
class Constant(NamedTuple):
    """Always takes one action and learns nothing; it also stands in where there is no model."""

    action: int = 0

    @kernel
    def begin(self) -> None:
        pass

    @kernel
    def choose(self, state: Floats, rng: np.random.Generator) -> int:
        return self.action

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        pass


NO_MODEL = Constant()


def run_episodes(
    world: World, learner: Learner, count: int, rng: np.random.Generator, model: Model = NO_MODEL
) -> np.ndarray:
    """Runs `count` episodes and returns an EPISODE record for each."""
    results = np.zeros(count, EPISODE)
    loop = _loop if is_compiled(world, learner, model) else _loop.py_func  # type: ignore[attr-defined]
    loop(world, learner, model, rng, np.empty_like(world.state), results)
    return results


@kernel
def _loop(
    world: World, learner: Learner, model: Model, rng: np.random.Generator, state: Floats, results: np.ndarray
) -> None:
    for episode in range(len(results)):
        world.reset(rng)
        model.begin()
        learner.begin()
        total, decisions, outcome = 0.0, 0, Outcome.RUNNING
        while outcome == Outcome.RUNNING or outcome == Outcome.RESTARTED:
            for i in range(len(state)):
                state[i] = world.state[i]
            action = learner.choose(state, rng)
            reward, outcome = world.step(action)
            decisions += 1
            if outcome == Outcome.DIVERGED:  # What a broken simulation shows is neither earned nor true.
                total = min(total, 0.0)
                break
            total += reward
            ended = outcome != Outcome.RUNNING and outcome != Outcome.TIME_OUT
            model.learn(state, action, reward, world.state, ended)
            learner.learn(state, action, reward, world.state, ended)
        result = results[episode]
        result["return"], result["decisions"] = total, decisions
        result["sim_seconds"], result["outcome"] = world.seconds(), outcome.value
