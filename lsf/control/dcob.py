"""DCOB: an action heads for one target of the joints, at one speed, and is cut short on the way."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, helper, kernel
from lsf.learning.basis import Basis, grid_basis, packed_basis
from lsf.learning.q_lambda import QLambda
from lsf.learning.sparse import Sparse
from lsf.robots.joint_sets import JointSet
from lsf.worlds.state import Record


def basis_of(joints: JointSet) -> Basis:
    """Over the set's coordinates; a packed basis also sees how far the robot's front is raised."""
    if joints.levels:
        return grid_basis(joints.low, joints.high, [joints.levels] * joints.size)
    return packed_basis((*joints.low, -1.0), (*joints.high, 1.0), joints.units or 0)


def neighbour_radii(targets: Floats, sigma: float, maximum_norm: bool) -> Floats:
    """ρ_k: the distance from each unit's target to the nearest other one, and at least σ."""
    distances, _ = KDTree(targets).query(targets, k=2, p=math.inf if maximum_norm else 2)
    return np.maximum(distances[:, 1], sigma)


@helper
def reference(start: float, target: float, elapsed: float, duration: float) -> float:
    """The cubic that arrives with no velocity or acceleration."""
    return start + (target - start) * (1.0 - (1.0 - elapsed / duration) ** 3)


TICKS_LEFT, TICKS_RUN, DURATION, CHOSEN, START = range(5)
"""The layout of the memory. The coordinates at the action's start come last."""


@compiled
class Dcob(NamedTuple):
    """Plays the action that `select` has put in its memory.

    The state is read in one joint set. Commands may drive a larger one, once a policy has been freed.
    """

    period: float
    memory_size: int
    state: Floats
    """As `observe` last read it."""
    basis: Basis
    features: Sparse
    radii: Floats
    commands: Floats
    """Rows of speed factor g (s/rad) and target q*. WF-DCOB learns them in place."""
    matrix: Floats
    origin: Floats
    driven: Ints
    sensed: Ints
    """The actuators that each set's coordinates are read from."""
    slowness: float
    """Multiplies every speed factor."""
    abbreviation: float
    maximum_norm: bool

    @kernel
    def observe(self, observation: Record) -> None:
        for i in range(len(self.sensed)):
            self.state[i] = observation.joint_pos[self.sensed[i]] - self.origin[self.sensed[i]]
        if len(self.state) > len(self.sensed):
            self.state[len(self.sensed)] = -observation.gravity[0]

    @kernel
    def select(self, choice: int, observation: Record, memory: Floats) -> int:
        """Begins an action from the state last observed. Returns its length in ticks."""
        target, farthest = self.commands[choice, 1:], 0.0
        for i in range(len(target)):
            memory[START + i] = observation.joint_pos[self.driven[i]] - self.origin[self.driven[i]]
            farthest = max(farthest, abs(target[i] - memory[START + i]))
        duration = self.slowness * self.commands[choice, 0] * farthest + 1e-12
        ticks = max(1, int(self._share_to_run(target) * duration / self.period))
        memory[TICKS_LEFT], memory[TICKS_RUN], memory[DURATION], memory[CHOSEN] = ticks, 0.0, duration, choice
        return ticks

    @kernel
    def act(
        self, observation: Record, command: Floats, memory: Floats, action: Floats, rng: np.random.Generator
    ) -> None:
        target, elapsed = self.commands[int(memory[CHOSEN]), 1:], memory[TICKS_RUN] * self.period
        for servo in range(len(action)):
            action[servo] = self.origin[servo]
        for i in range(len(target)):
            coordinate = reference(memory[START + i], target[i], elapsed, memory[DURATION])
            for servo in range(len(action)):
                action[servo] += self.matrix[servo, i] * coordinate
        memory[TICKS_LEFT] -= 1.0
        memory[TICKS_RUN] += 1.0

    @kernel
    def _share_to_run(self, target: Floats) -> float:
        """κ ρ / D for a target beyond the neighbouring units, else 1."""
        distance = 0.0
        for i in range(len(self.sensed)):
            gap = -self.state[i]
            for j in range(len(target)):
                gap += self.matrix[self.sensed[i], j] * target[j]
            distance = max(distance, gap * gap) if self.maximum_norm else distance + gap * gap
        distance = math.sqrt(distance)
        self.basis.activate(self.state, self.features)
        radius = 0.0
        for i in range(self.features.size[0]):
            radius += self.features.value[i] * self.radii[self.features.at[i]]
        return self.abbreviation * radius / distance if radius < distance else 1.0


@compiled
class DcobController(NamedTuple):
    """A frozen policy over DCOB's actions."""

    period: float
    memory_size: int
    dcob: Dcob
    policy: QLambda

    @kernel
    def act(
        self, observation: Record, command: Floats, memory: Floats, action: Floats, rng: np.random.Generator
    ) -> None:
        if memory[TICKS_LEFT] == 0.0:
            self.dcob.observe(observation)
            self.policy.begin()
            self.dcob.select(self.policy.choose(self.dcob.state, rng), observation, memory)
        self.dcob.act(observation, command, memory, action, rng)
