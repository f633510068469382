"""DCOB: an action heads for one target of the joints, at one speed, and is cut short on the way."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, helper, kernel
from lsf.learning.basis import Basis, grid_basis, packed_basis
from lsf.learning.sparse import Sparse
from lsf.robots.joint_sets import JointSet
from lsf.worlds.body import Body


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


@compiled
class Dcob(NamedTuple):
    """The state is read in one joint set. Commands may drive a larger one, once a policy has been freed."""

    body: Body
    state: Floats
    basis: Basis
    features: Sparse
    radii: Floats
    commands: Floats
    """Rows of speed factor g (s/rad) and target q*. WF-DCOB learns them in place."""
    uses: Floats
    matrix: Floats
    origin: Floats
    driven: Ints
    sensed: Ints
    """The actuators that each set's coordinates are read from."""
    slowness: float
    """Multiplies every speed factor."""
    abbreviation: float
    maximum_norm: bool
    start: Floats

    @kernel
    def observe(self) -> None:
        for i in range(len(self.sensed)):
            self.state[i] = self._angle(self.sensed[i])
        if len(self.state) > len(self.sensed):
            self.state[len(self.sensed)] = self.body.gauge.poses[0]["rise"]

    @kernel
    def perform(self, action: int, last_tick: int) -> None:
        body, start, target = self.body, self.start, self.commands[action, 1:]
        self.uses[action] += 1.0
        farthest = 0.0
        for i in range(len(start)):
            start[i] = self._angle(self.driven[i])
            farthest = max(farthest, abs(target[i] - start[i]))
        duration = self.slowness * self.commands[action, 0] * farthest + 1e-12
        ticks = max(1, int(self._share_to_run(target) * duration / body.tick))
        for tick in range(min(ticks, last_tick - body.ticks())):
            for servo in range(len(body.ctrl)):
                body.ctrl[servo] = self.origin[servo]
            for i in range(len(start)):
                coordinate = reference(start[i], target[i], tick * body.tick, duration)
                for servo in range(len(body.ctrl)):
                    body.ctrl[servo] += self.matrix[servo, i] * coordinate
            body.hold()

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

    @kernel
    def _angle(self, actuator: int) -> float:
        return self.body.qpos[self.body.joints[actuator]] - self.origin[actuator]
