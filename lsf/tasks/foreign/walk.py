"""The walk of another project's robot: an oscillation of its joints, which a network steers."""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Store
from lsf.learning.network import Network, Reals
from lsf.learning.ppo import Ppo
from lsf.tasks.foreign.legs import Legs, rotations

HIDDEN = [64, 64]
_STRIDE, _STRIDE_RANGE = 1.6, 1.6
"""In the robot's time scale, and the factor by which a search may stretch or shorten it."""
_MORE_INPUTS = 5


def gait_size(legs: Legs) -> int:
    """A gait is its stride, and then the offsets, sines and cosines of the joints' targets."""
    return 1 + 3 * legs.model.nu


def stride_steps(legs: Legs, gaits: Floats) -> Floats:
    """A whole number, so that the planner always finds the robot at the same point of its stride."""
    seconds = _STRIDE * legs.time_scale * _STRIDE_RANGE ** np.sin(gaits[..., :1] / 2)
    return np.maximum(np.rint(seconds / legs.dt), 3.0)


def oscillation(legs: Legs, gaits: Floats, states: Floats, step: int) -> Floats:
    """The controls of one gait, or of one for each robot."""
    phase = math.tau * step / stride_steps(legs, gaits)
    offsets, sines, cosines = np.split(gaits[..., 1:], 3, axis=-1)
    return legs.towards(states, offsets / 2 + sines * np.sin(phase) + cosines * np.cos(phase))


def input_size(legs: Legs) -> int:
    return legs.size + _MORE_INPUTS


def ppo_over(legs: Legs, arrays: Store) -> Ppo:
    return Ppo(arrays, input_size(legs), legs.model.nu, HIDDEN)


class Walk(NamedTuple):
    """controls = oscillation + network(inputs). Its command is a direction of the world, as an angle."""

    legs: Legs
    gait: Floats
    forward: Floats
    """The axis of the root's frame along which the gait travels."""
    network: Network
    shift: Reals
    scale: Reals

    @classmethod
    def of(cls, legs: Legs, arrays: Store) -> Walk:
        ppo = ppo_over(legs, arrays)
        return cls(legs, arrays["gait"], arrays["forward"], ppo.actor, *ppo.input_scaling())

    @property
    def stride(self) -> int:
        """In steps."""
        return int(stride_steps(self.legs, self.gait)[0])

    def headings(self, states: Floats) -> Floats:
        ahead = rotations(states) @ self.forward
        return np.arctan2(ahead[:, 1], ahead[:, 0])

    def errors(self, states: Floats, directions: Floats) -> Floats:
        """The turn from each robot's heading to its direction, within ±π."""
        return (directions - self.headings(states) + math.pi) % math.tau - math.pi

    def inputs(self, states: Floats, directions: Floats, step: int) -> Floats:
        """Nothing in them depends on the robot's place or heading."""
        nq, turned, phase = self.legs.model.nq, rotations(states), math.tau * step / self.stride
        errors, clock = self.errors(states, directions), np.array([math.sin(phase), math.cos(phase)])
        # A plain sine would fade as the way comes to lie behind, and the robot would stand undecided.
        sides = np.sin(errors.clip(-math.pi / 2, math.pi / 2))
        # A turn changes the stride by these products, which a network is slow to find.
        orders = np.column_stack([np.ones(len(states)), sides, 1 - np.cos(errors)])
        parts = (
            turned[:, 2],
            (states[:, None, nq : nq + 3] @ turned)[:, 0],
            states[:, 2:3],
            states[:, 7:nq],
            states[:, nq + 3 : self.legs.size],
            orders[:, 1:],
            orders * clock[0],
            orders * clock[1],
        )
        return np.hstack(parts)

    def corrections(self, inputs: Floats) -> Reals:
        return self.network.forward(((inputs - self.shift) * self.scale).astype(np.float32))[-1]

    def act(self, states: Floats, directions: Floats, step: int) -> Floats:
        corrections = self.legs.nudge * self.corrections(self.inputs(states, directions, step))
        return (oscillation(self.legs, self.gait, states, step) + corrections).clip(-1.0, 1.0)
