"""The linear-quadratic regulator of a system that varies with time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats


class Stage(NamedTuple):
    """Both matrices act on the state followed by the action."""

    change: Floats
    """Gives the next state."""
    errors: Floats
    """Gives the numbers whose squares sum to the cost."""


def regulator(stages: Sequence[Stage]) -> list[Floats]:
    """For each stage, the matrix that takes the state to the best action, by Riccati's recursion."""
    size = len(stages[0].change)
    value, gains = np.zeros((size, size)), []
    for change, errors in reversed(stages):
        cost = errors.T @ errors + change.T @ value @ change
        gains.append(-np.linalg.solve(cost[size:, size:], cost[size:, :size]))
        value = cost[:size, :size] + cost[:size, size:] @ gains[-1]
        value = (value + value.T) / 2
    return gains[::-1]
