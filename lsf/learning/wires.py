"""Wire fitting over a continuous action u, with WF-DCOB's constraints on the wires.

    D_i = ‖u − u_i‖² + c (q_best − q_i) + ε        Q(x, u) = (Σ q_i / D_i) / (Σ 1 / D_i)

The action taken is always a wire's own control point, so it is named by the wire's index.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats, Store
from lsf.compiling import compiled, kernel
from lsf.learning.basis import Basis
from lsf.learning.linear import LinearValues
from lsf.learning.sparse import Sparse

SMOOTHING = 1e-3
EPSILON = 1e-4
NEGLIGIBLE_SLOPE = 1e-3


@compiled
class WireValues(NamedTuple):
    wires: LinearValues
    q: Floats
    points: Floats
    """(wires, 1 + coordinates): each wire's speed factor g and target q*."""
    parameters: Floats
    """θ and then `points`, flat and in the same memory."""
    speed_limits: Floats
    """(wires, 2)"""
    anchors: Floats
    radii: Floats
    """A target stays within its radius of its anchor."""
    closeness: Floats
    moved: NDArray[np.bool_]
    """The wires that have changed since they were last found within their limits."""
    negligible: float = NEGLIGIBLE_SLOPE

    @classmethod
    def stored(
        cls, store: Store, basis: Basis, speed_limits: Floats, anchors: Floats, radii: Floats
    ) -> WireValues:
        first_points = np.column_stack([speed_limits.mean(axis=1), anchors])
        weights = len(basis.centres) * len(anchors)
        if "wires" not in store:
            store["wires"] = np.zeros(weights + first_points.size)
            store["wires"][weights:] = first_points.ravel()
        parameters = store["wires"]
        wires = LinearValues.over(basis, parameters[:weights].reshape(len(basis.centres), -1))
        points = parameters[weights:].reshape(first_points.shape)
        closeness, moved = np.zeros(len(points)), np.ones(len(points), bool)
        return cls(wires, wires.q, points, parameters, speed_limits, anchors, radii, closeness, moved)

    @kernel
    def evaluate(self, state: Floats) -> None:
        self.wires.evaluate(state)

    @kernel
    def differentiate(self, action: int, gradient: Sparse) -> float:
        q, points, closeness = self.q, self.points, self.closeness
        best, highest = 0, q[0]
        for i in range(len(q)):
            if q[i] > highest:
                best, highest = i, q[i]
        taken = points[action]
        total = value = 0.0
        for i in range(len(q)):
            distance = SMOOTHING * (highest - q[i]) + EPSILON
            for axis in range(len(taken)):
                distance += (taken[axis] - points[i, axis]) ** 2
            closeness[i] = 1.0 / distance
            total += closeness[i]
            value += q[i] * closeness[i]
        value /= total

        pull_on_best = 0.0
        for i in range(len(q)):
            pull_on_best += (q[i] - value) * closeness[i] ** 2
        gradient.size[0] = 0
        least = self.negligible * total  # Slopes are divided by `total` only once they are known to count.
        for i in range(len(q)):
            pull = (q[i] - value) * closeness[i] ** 2
            slope = closeness[i] + SMOOTHING * (pull - pull_on_best if i == best else pull)
            if abs(slope) > least:
                self.wires.extend_gradient(i, slope / total, gradient)
            if (2.0 * pull) ** 2 < least**2 * closeness[i]:
                continue  # ‖u − u_i‖² < D_i, so no slope along an axis can count.
            for axis in range(len(taken)):
                slope = 2.0 * pull * (taken[axis] - points[i, axis])
                if abs(slope) > least:
                    gradient.append(self.wires.theta.size + i * len(taken) + axis, slope / total)
        return value

    @kernel
    def constrain(self, changed: Sparse) -> None:
        points, anchors = self.points, self.anchors
        for i in range(changed.size[0]):
            if changed.at[i] >= self.wires.theta.size:
                self.moved[(changed.at[i] - self.wires.theta.size) // points.shape[1]] = True
        for i in range(len(points)):
            if not self.moved[i]:
                continue
            points[i, 0] = min(max(points[i, 0], self.speed_limits[i, 0]), self.speed_limits[i, 1])
            offset = 0.0
            for axis in range(anchors.shape[1]):
                offset += (points[i, 1 + axis] - anchors[i, axis]) ** 2
            self.moved[i] = offset > self.radii[i] ** 2
            if self.moved[i]:
                shrink = self.radii[i] / math.sqrt(offset)
                for axis in range(anchors.shape[1]):
                    points[i, 1 + axis] = anchors[i, axis] + shrink * (points[i, 1 + axis] - anchors[i, axis])
