"""The dense formulas, written out plainly. They share no code with the sparse kernels that they check."""

import numpy as np
from scipy.special import softmax

from lsf.learning.basis import grid_basis


def ngnet(centres, sigma, state):
    return softmax(-0.5 * (((np.asarray(state) - centres) / sigma) ** 2).sum(axis=1))


def constrained(matrix):
    matrix = matrix.clip(0, 1)
    return matrix / np.maximum(matrix.sum(axis=0), 1)


def value_iteration(transitions, rewards, discount):
    """transitions[a, j, k] leads from k to j; rewards[k, a]."""
    q = np.zeros_like(rewards)
    for _ in range(2000):
        q = rewards + discount * np.einsum("ajk,j->ka", transitions, q.max(axis=1))
    return q


def exact(basis):
    """The same basis with nothing dropped."""
    return basis._replace(negligible=1e-300)


def one_hot_basis(units):
    """Unit k alone is active at the state [k]."""
    return grid_basis([0], [units - 1], [units], width=0.05)


def at(*coordinates):
    return np.array(coordinates, float)
