import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import at, exact, ngnet

from lsf.errors import InputError
from lsf.learning.basis import grid_basis, packed_basis, scattered_basis
from lsf.learning.boltzmann import Schedule, boltzmann, draw, entropy

GRID = grid_basis([-1, 0, 2], [1, 3, 4], [5, 4, 3])
coordinates = st.floats(-3, 6)


def test_state_midway_between_two_centres_activates_both_equally():
    np.testing.assert_allclose(grid_basis([0], [2], [2]).dense([1.0]), [0.5, 0.5])


def test_first_axis_of_a_grid_varies_fastest_and_sigma_is_three_eighths_of_the_spacing():
    np.testing.assert_allclose(
        GRID.centres[[0, 1, 5, 20]], [[-1, 0, 2], [-0.5, 0, 2], [-1, 1, 2], [-1, 0, 3]]
    )
    np.testing.assert_allclose(GRID.sigma, [0.1875, 0.375, 0.375])


@given(st.tuples(coordinates, coordinates, coordinates))
def test_sparse_features_match_the_dense_formula(state):
    expected = ngnet(GRID.centres, GRID.sigma, state)
    np.testing.assert_allclose(exact(GRID).dense(state), expected, atol=1e-12)
    np.testing.assert_allclose(GRID.dense(state), expected, atol=4e-3)
    np.testing.assert_allclose(
        scattered_basis(GRID.centres, GRID.sigma).dense(state), GRID.dense(state), atol=1e-9
    )


@pytest.mark.parametrize("far", [1e3, -1e6, 1e150])
def test_features_sum_to_one_far_outside_the_units(far):
    for basis in (GRID, scattered_basis(GRID.centres, GRID.sigma)):
        assert basis.dense([far, -far, 3.0]).sum() == pytest.approx(1.0)


def test_the_number_of_active_units_does_not_grow_with_the_grid():
    assert np.count_nonzero(grid_basis([0, 0], [1, 1], [300, 300]).dense([0.4321, 0.777])) <= 9


def test_heading_wraps_round():
    basis = grid_basis([0], [1], [2], headings=8)
    features = basis.dense([0.0, math.cos(-math.pi / 8), math.sin(-math.pi / 8)]).reshape(8, 2).sum(axis=1)
    assert features[0] == pytest.approx(features[7]) and features[0] > 0.499


def test_packed_units_are_spread_evenly():
    centres = packed_basis((0.0,) * 4, (1.0,) * 4, 100).centres
    gaps = np.sort(np.linalg.norm(centres[:, None] - centres, axis=2), axis=1)[:, 1]
    assert gaps.max() < 2 * gaps.min()


def test_too_many_units_are_refused():
    with pytest.raises(InputError, match="past the limit"):
        grid_basis([0, 0], [1, 1], [1000, 1000])


@pytest.mark.parametrize(
    ("values", "temperature", "expected"),
    [
        ([0.0, math.log(3)], 1.0, [0.25, 0.75]),
        ([1e6, -1e6, 1e6], 1e-300, [0.5, 0, 0.5]),
        ([1.0, 2.0, 2.0], 0.0, [0, 0.5, 0.5]),
    ],
)
def test_boltzmann_probabilities(values, temperature, expected):
    probabilities = np.empty(len(values))
    boltzmann(np.array(values), temperature, probabilities)
    np.testing.assert_allclose(probabilities, expected)


def test_draws_follow_the_probabilities(rng):
    counts = np.bincount([draw(at(0.2, 0.0, 0.8), rng) for _ in range(2000)])
    assert counts[1] == 0 and counts[0] == pytest.approx(400, abs=60)


def test_entropy_is_in_bits():
    assert entropy(at(0.5, 0.25, 0.25, 0.0)) == pytest.approx(1.5)


def test_schedule_decays_to_its_floor():
    assert Schedule(0.3, 0.002, 0.05).after(500) == pytest.approx(0.3 / math.e)
    assert Schedule(0.3, 0.002, 0.05).after(5000) == 0.05


@pytest.mark.parametrize("state", [[0.5], [0.5, 0.5, 0.5], [0.5, np.nan], 0.5])
def test_a_state_of_another_size_or_with_nan_is_refused(state):
    with pytest.raises(InputError, match="a state here is 2 finite numbers"):
        grid_basis([0, 0], [1, 1], [3, 3]).dense(state)
