import math

import numpy as np
import pytest
from oracles import at, constrained, exact, ngnet, one_hot_basis

from lsf.learning.basis import grid_basis
from lsf.learning.boltzmann import Schedule
from lsf.learning.dynamics import FeatureMap, MixFS
from lsf.learning.gradient_model import GradientModel, embed_rewards
from lsf.strategies.model import rescaled

BASIS = exact(grid_basis([-1, -1], [1, 1], [4, 4]))


def phi(state):
    return ngnet(BASIS.centres, BASIS.sigma, state)


def model_of(kind, basis=BASIS, step=0.2):
    dynamics = (
        MixFS.stored({}, basis, 2) if kind == "mixfs" else FeatureMap.stored({}, len(basis.centres), 2, True)
    )
    return GradientModel.stored({}, basis, dynamics, 2, Schedule(step))


def steps(rng):
    for state in rng.uniform(-1, 1, (40, 2)):
        yield state, rng.normal(), state + np.array([0.3, -0.1]) + rng.normal(0, 0.05, 2)


def dense(columns, action):
    matrix = np.zeros((len(columns.row), len(columns.row)))
    for unit, filled in enumerate(columns.filled[:, action]):
        matrix[columns.row[unit, action, :filled], unit] = columns.entry[unit, action, :filled]
    return matrix


def planned(model, action):
    model.refresh()
    return dense(model.transitions.columns, action)


def test_one_simple_update_worked_by_hand():
    model = model_of("simple", one_hot_basis(3), step=0.25)
    model.learn(at(0), 1, 2.0, at(2), False)
    model.learn(at(0), 1, 0.0, at(1), False)
    np.testing.assert_allclose(planned(model, 1)[:, 0], [0, 0.25, 0.1875])
    assert model.b[0, 1] == pytest.approx(0.375)
    assert not planned(model, 0).any()


def test_one_mixfs_update_worked_by_hand():
    model = model_of("mixfs", one_hot_basis(4), step=0.25)
    model.learn(at(1), 0, 0.0, at(3), False)  # e_x = 2, and e_φ = unit 3 − unit 1
    states = model.dynamics.states
    assert (states.d[0, 0], states.B[1, 0, 0], states.A[0, 0, 0]) == pytest.approx((0.5, 0.5, 0.05))
    np.testing.assert_allclose(dense(model.dynamics.residual.matrices, 0)[:, 1], [0, -0.25, 0, 0.25])
    np.testing.assert_allclose(planned(model, 0)[:, 1], [0, 0, 0.8, 0.2])


def test_simple_model_matches_the_dense_rule(rng):
    model, F, b = model_of("simple"), np.zeros((16, 16)), np.zeros(16)
    for state, reward, next_state in steps(rng):
        model.learn(state, 1, reward, next_state, False)
        F = constrained(F + 0.2 * np.outer(phi(next_state) - F @ phi(state), phi(state)))
        b += 0.2 * (reward - b @ phi(state)) * phi(state)
    np.testing.assert_allclose(planned(model, 1), F, atol=2e-3)
    np.testing.assert_allclose(model.b[:, 1], b, atol=1e-12)


def test_mixfs_matches_the_dense_rule(rng):
    model = model_of("mixfs")
    A, B, d, F = np.zeros((2, 2)), np.zeros((2, 16)), np.zeros(2), np.zeros((16, 16))
    for state, reward, next_state in steps(rng):
        model.learn(state, 1, reward, next_state, False)
        predicted = state + A @ state + B @ phi(state) + d
        error, feature_error = next_state - predicted, phi(next_state) - F @ phi(state) - phi(predicted)
        A, B = A + 0.02 * np.outer(error, state), B + 0.2 * np.outer(error, phi(state))
        d, F = d + 0.2 * error, F + 0.2 * np.outer(feature_error, phi(state))
    columns = [phi(mu + A @ mu + B[:, k] + d) for k, mu in enumerate(BASIS.centres)]
    np.testing.assert_allclose(planned(model, 1), constrained(F + np.transpose(columns)), atol=2e-3)


def test_mixfs_stays_finite_on_large_states(rng):
    model = model_of("mixfs", step=1.0)
    for state, reward, next_state in steps(rng):
        model.learn(100 * state, 0, reward, 100 * next_state, False)
    assert np.abs(model.dynamics.states.d).max() < 100


def staged_model(basis, store=None):
    store = {} if store is None else store
    return GradientModel.stored(store, basis, MixFS.stored(store, basis, 2, staged=True), 2, Schedule(0.5))


def test_one_staged_update_worked_by_hand():
    basis = exact(grid_basis([0, 0], [3, 1], [4, 2], width=0.1))
    model = staged_model(basis)
    model.learn(at(0, 0), 0, 0.0, at(2, 0), False)  # d takes the first step whole, and leaves nothing.
    model.learn(at(1, 1), 0, 0.0, at(1, 1), False)  # A blocked step has the weight 0.25⁴ = 1 / 256.
    states, d = model.dynamics.states, 2 * 256 / 257
    np.testing.assert_allclose(states.d[0], [d, 0])
    np.testing.assert_allclose(states.B[5, 0], [-d / 2, 0])
    # Half of the way is left to δF: unit 5 came, where the state model now predicts unit 6.
    np.testing.assert_allclose(planned(model, 0)[5:7, 5], [0.5, 0.5], atol=1e-6)
    np.testing.assert_allclose(model.errors[:3], [2, 2, 0], atol=1e-6)


@pytest.mark.parametrize(("staged", "holds_step"), [(True, True), (False, False)])
def test_only_a_staged_d_keeps_the_step_among_walls_and_on_a_windy_route(staged, holds_step, rng):
    basis = grid_basis([-1, -1], [1, 1], [8, 8])
    model, step = staged_model(basis) if staged else model_of("mixfs", basis), at(0.3, 0)
    for state in rng.uniform(-1, 1, (100, 2)):
        model.learn(state, 0, 0.0, state + step * (state[1] > 0), False)
    for _ in range(300):
        model.learn(at(0.5, 0.5), 0, 0.0, at(0.8, 0.6), False)
    states = model.dynamics.states
    assert np.allclose(states.d[0], step, atol=0.04) == holds_step
    assert states.A.any() != staged


def test_a_staged_a_learns_crawling_and_turning_from_any_heading(rng):
    model = staged_model(grid_basis([-1, -1], [1, 1], [4, 4], headings=4))
    for x, y, angle in rng.uniform([-1, -1, 0], [1, 1, math.tau], (60, 3)):
        cos, sin, reach = math.cos(angle), math.sin(angle), 0.25 * (x < 0.5)
        model.learn(at(x, y, cos, sin), 0, 0.0, at(x + reach * cos, y + reach * sin, cos, sin), False)
        model.learn(at(x, y, cos, sin), 1, 0.0, at(x, y, -sin, cos), False)
    crawl, turn = model.dynamics.states.A[:, :, 2:]
    np.testing.assert_allclose(crawl, [[0.25, 0], [0, 0.25], [0, 0], [0, 0]], atol=0.01)
    np.testing.assert_allclose(turn, [[0, 0], [0, 0], [-1, -1], [1, -1]], atol=0.1)


def test_a_carried_step_outlasts_a_first_step_in_the_wind():
    model = staged_model(BASIS, {"d": np.array([[0.3, 0], [0, 0]])})
    for action in range(2):
        model.learn(at(0, 0), action, 0.0, at(0.3, 0.1), False)
    np.testing.assert_allclose(model.dynamics.states.d, [[0.3, 0.02], [0.3, 0.1]])


def test_an_embedded_point_is_worth_its_reward():
    goal = phi([0.5, 0.1])
    np.testing.assert_allclose(
        embed_rewards(BASIS, np.array([[0.5, 0.1]]), at(2)), 2 * goal / (goal @ goal), atol=1e-12
    )
    weights = embed_rewards(BASIS, np.array([[0.5, 0.1], [-0.6, 0.3]]), at(1, -0.5))
    assert (weights @ goal, weights @ phi([-0.6, 0.3])) == pytest.approx((1, -0.5))


def test_a_carried_step_grows_with_the_corridors_and_a_turn_does_not(rng):
    source, state = {"A": rng.normal(size=(1, 4, 4)), "d": rng.normal(size=(1, 4))}, rng.normal(size=4)
    carried, larger = rescaled(source, 10.0), np.array([10, 10, 1, 1])
    before = source["A"][0] @ state + source["d"][0]
    np.testing.assert_allclose(carried["A"][0] @ (larger * state) + carried["d"][0], larger * before)
