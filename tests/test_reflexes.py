"""What a walk has beside its network: the regulator, and the trim."""

import numpy as np
import pytest
import scipy.linalg

from lsf.control.trim import FACTORS, LARGEST_TRIM, improve_trim, trim_of
from lsf.learning.riccati import Stage, regulator


def test_a_long_regulator_is_that_of_the_algebraic_riccati_equation():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(4, 4)), rng.normal(size=(4, 2))
    value = scipy.linalg.solve_discrete_are(a, b, np.eye(4), np.eye(2))
    gain = regulator([Stage(np.hstack([a, b]), np.eye(6))] * 200)[0]
    np.testing.assert_allclose(gain, -np.linalg.solve(np.eye(2) + b.T @ value @ b, b.T @ value @ a))


def trims(weights, commands):
    return np.array([[trim_of(weights, each, part) for part in range(3)] for each in commands])


def trimmed(response, mirrors):
    """The trim that a robot learns whose velocity is `response` to what it aims at."""
    weights, commands = np.zeros((len(FACTORS), 3)), np.random.default_rng(0).uniform(-1, 1, (60, 3))
    for _ in range(150):
        improve_trim(weights, commands, response(commands + trims(weights, commands)) - commands, mirrors)
    return weights, commands


@pytest.mark.parametrize("mirrors", [False, True])
def test_the_trim_makes_up_for_a_robot_that_lags_and_drifts(mirrors):
    weights, commands = trimmed(lambda aims: 0.9 * aims - [0.09, 0, 0], mirrors)
    np.testing.assert_allclose(trims(weights, commands), commands / 9 + [0.1, 0, 0], atol=0.01)


def test_a_command_that_cannot_be_met_does_not_wind_up_the_trim():
    weights, commands = trimmed(lambda aims: aims * [1, 0, 1], mirrors=True)
    assert np.abs(weights).max() < 2 and np.abs(trims(weights, commands)).max() == LARGEST_TRIM
