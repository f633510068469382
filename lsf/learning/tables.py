"""Q-tables, and the dual learner of section II of the action-translation paper."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.learning.basis import Basis, grid_basis
from lsf.learning.boltzmann import draw, entropy
from lsf.learning.q_lambda import QLambda

_TABLE_WIDTH = 0.1
"""So narrow that a whole-numbered state activates its own unit and no other."""


def table_basis(levels: Sequence[int]) -> Basis:
    """A unit for each value of the state's first `len(levels)` components. Q(0) over it is Eq. 3."""
    return grid_basis(np.zeros(len(levels)), np.subtract(levels, 1), levels, width=_TABLE_WIDTH)


@compiled
class DualTables(NamedTuple):
    """The table with the lower entropy acts, and both learn from the step."""

    partial: QLambda
    whole: QLambda

    @kernel
    def begin(self) -> None:
        self.partial.begin()
        self.whole.begin()

    @kernel
    def choose(self, state: Floats, rng: np.random.Generator) -> int:
        partial, whole = self.partial, self.whole
        partial.consider(state)
        whole.consider(state)
        action = draw(
            partial.policy if entropy(partial.policy) < entropy(whole.policy) else whole.policy, rng
        )
        return whole.commit(partial.commit(action))

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        self.partial.learn(state, action, reward, next_state, ended)
        self.whole.learn(state, action, reward, next_state, ended)
