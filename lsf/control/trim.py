"""The trim: by how much a walk must aim past each command to keep to it.

A steady miss shows plainly in the data, but a policy gradient is slow to remove it. Regression is quick.
"""

import itertools

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import helper

FACTORS = np.array(list(itertools.combinations_with_replacement(range(4), 3)))
"""The trim is a cubic. Each of its terms is the product of these entries of (*command, 1)."""
LARGEST_TRIM = 0.4
"""Commands, misses and trims are all shares of the largest commands."""
_LARGEST_MISS, _RIDGE, _STEP_SIZE = 0.25, 0.01, 0.08
_MIRROR = np.array([1.0, -1.0, -1.0])


@helper
def trim_of(weights: Floats, command: Floats, part: int) -> float:
    total = 0.0
    for term in range(len(FACTORS)):
        product = weights[term, part]
        for factor in FACTORS[term]:
            product *= command[factor] if factor < 3 else 1.0
        total += product
    return min(max(total, -LARGEST_TRIM), LARGEST_TRIM)


def improve_trim(weights: Floats, commands: Floats, misses: Floats, mirrors: bool) -> None:
    """Moves `weights` a step against the `misses` that were seen under steady `commands`."""
    if mirrors:
        commands, misses = (np.vstack([each, each * _MIRROR]) for each in (commands, misses))
    terms = np.column_stack([commands, np.ones(len(commands))])[:, FACTORS].prod(axis=2)
    trims = terms @ weights
    # A fall is no measure of the trim, and a command beyond the robot's reach must not wind it up.
    errors = misses.clip(-_LARGEST_MISS, _LARGEST_MISS) + trims - trims.clip(-LARGEST_TRIM, LARGEST_TRIM)
    gram = terms.T @ terms + _RIDGE * max(len(terms), 1) * np.eye(len(FACTORS))
    weights -= _STEP_SIZE * np.linalg.solve(gram, terms.T @ errors)
