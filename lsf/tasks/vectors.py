"""The interface between a task of observation and action vectors and the behaviours that act in it."""

import abc
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.control.policy import Policy
from lsf.fusion.context import Behavior, Context
from lsf.fusion.needs import Need
from lsf.worlds.outcome import EPISODE, Outcome


class Episode(NamedTuple):
    observations: Floats
    """One more than there are steps."""
    means: Floats
    actions: Floats
    """The policy's, and the same with the exploring noise."""
    rewards: Floats
    outcome: Outcome


class Scales(NamedTuple):
    """What random play shows of a task."""

    mean: Floats
    spread: Floats
    """Of the observations."""
    reward: float
    """The mean of a step."""


class Vectors(Need, abc.ABC):
    """A vector of observations, and a vector that says how to act."""

    wanted = "a Gymnasium task"
    observation_size: int
    action_size: int
    time_limit: int
    step_seconds: float

    @property
    @abc.abstractmethod
    def scales(self) -> Scales: ...

    @abc.abstractmethod
    def play(self, policy: Policy, rng: np.random.Generator, spread: Floats | None = None) -> Episode:
        """One episode. `spread` is σ of the noise that is added to each action."""

    def results(self, episodes: Sequence[Episode]) -> np.ndarray:
        """An EPISODE record for each."""
        rows = [
            (each.rewards.sum(), len(each.rewards), len(each.rewards) * self.step_seconds, each.outcome)
            for each in episodes
        ]
        return np.array(rows, EPISODE)


class Continuous(Vectors):
    wanted = "continuous actions"


class VectorBehavior(Behavior):
    """A behaviour that acts on vectors. Its setup and arrays are enough to run it."""

    promise = 1.0
    """For UCB-Boltzmann, which would otherwise keep the first that it drew."""

    def policy(self, task: Vectors) -> Policy:
        """Returns its policy, with learning off."""
        raise NotImplementedError

    def begin(self, context: Context, rng: np.random.Generator) -> None:
        """Makes its arrays, unless it has them."""
        raise NotImplementedError
