"""Action values that are linear in the features: Q(x, a) = θ_aᵀ φ(x)."""

from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Store
from lsf.compiling import compiled, kernel
from lsf.learning.basis import Basis
from lsf.learning.sparse import Sparse


@compiled
class LinearValues(NamedTuple):
    basis: Basis
    theta: Floats
    """(units, actions)"""
    parameters: Floats
    """The same memory, flat: what Q(λ) adds its gradients to."""
    features: Sparse
    q: Floats
    """Q(x, ·) at the state last evaluated, whose φ is in `features`."""

    @classmethod
    def over(cls, basis: Basis, theta: Floats) -> LinearValues:
        return cls(basis, theta, theta.reshape(-1), basis.vector(), np.zeros(theta.shape[1]))

    @classmethod
    def stored(cls, store: Store, basis: Basis, actions: int) -> LinearValues:
        return cls.over(basis, store.setdefault("theta", np.zeros((len(basis.centres), actions))))

    @kernel
    def evaluate(self, state: Floats) -> None:
        self.basis.activate(state, self.features)
        self.combine()

    @kernel
    def combine(self) -> None:
        """Four units at a time, since with DCOB's long rows the cost is in waiting for memory."""
        q, theta, (at, phi, size) = self.q, self.theta, self.features
        for action in range(len(q)):
            q[action] = 0.0
        for i in range(0, size[0] - 3, 4):
            a, b, c, d = theta[at[i]], theta[at[i + 1]], theta[at[i + 2]], theta[at[i + 3]]
            pa, pb, pc, pd = phi[i], phi[i + 1], phi[i + 2], phi[i + 3]
            for action in range(len(q)):
                q[action] = q[action] + pa * a[action] + pb * b[action] + pc * c[action] + pd * d[action]
        for i in range(size[0] - size[0] % 4, size[0]):
            row, activation = theta[at[i]], phi[i]
            for action in range(len(q)):
                q[action] += activation * row[action]

    @kernel
    def differentiate(self, action: int, gradient: Sparse) -> float:
        """Q(x, action) at the state last evaluated; its gradient goes into `gradient`."""
        gradient.size[0] = 0
        self.extend_gradient(action, 1.0, gradient)
        return self.q[action]

    @kernel
    def extend_gradient(self, action: int, factor: float, gradient: Sparse) -> None:
        for i in range(self.features.size[0]):
            gradient.append(self.features.at[i] * len(self.q) + action, factor * self.features.value[i])

    @kernel
    def constrain(self, changed: Sparse) -> None:
        """Linear weights are free."""
