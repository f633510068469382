import numpy as np
import pytest
from oracles import at, exact, ngnet, one_hot_basis

from lsf.learning.basis import grid_basis
from lsf.learning.boltzmann import Schedule
from lsf.learning.linear import LinearValues
from lsf.learning.q_lambda import GREEDY, QLambda, Rates
from lsf.learning.sparse import Sparse
from lsf.learning.wires import WireValues


def learner_with(theta, basis=None, trace_decay=0.5, **caps):
    values = LinearValues.over(basis or one_hot_basis(len(theta)), np.array(theta, float))
    learner = QLambda.stored({}, values, Rates(Schedule(0.5), Schedule(1.0), 0.9, trace_decay, **caps))
    learner.begin()
    return learner


def take(learner, state, action, reward, next_state, ended=False):
    learner.consider(at(state))
    learner.commit(action)
    learner.learn(at(state), action, reward, at(next_state), ended)


def test_two_steps_worked_by_hand():
    learner = learner_with([[1, 2], [3, 0], [4, 0]])
    take(learner, 0, 0, 1.0, 1)  # e_Q = 1 + 0.9·3 − 1 = 2.7
    assert learner.values.theta[0, 0] == pytest.approx(1 + 0.5 * 2.7)
    take(learner, 1, 1, 0.0, 2)  # e_Q = 3.6 − 0 and e_V = 3.6 − 3; exploring does not cut the trace of 0.45
    np.testing.assert_allclose(learner.values.theta, [[2.35 + 0.5 * 0.6 * 0.45, 2], [3, 1.8], [4, 0]])


@pytest.mark.parametrize(("ended", "expected"), [(True, 0.5), (False, 0.5 * (1 + 0.9 * 10))])
def test_a_true_end_has_no_future_but_a_time_out_has(ended, expected):
    learner = learner_with([[0], [10]])
    take(learner, 0, 0, 1.0, 1, ended)
    assert learner.values.theta[0, 0] == pytest.approx(expected)


def test_without_traces_it_is_one_step_q_learning(rng):
    learner, table = learner_with(np.zeros((4, 2)), trace_decay=0.0), np.zeros((4, 2))
    for state, action, next_state in rng.integers([4, 2, 4], size=(100, 3)).tolist():
        take(learner, state, action, reward := rng.normal(), next_state)
        table[state, action] += 0.5 * (reward + 0.9 * table[next_state].max() - table[state, action])
    np.testing.assert_allclose(learner.values.theta, table)


def test_sparse_traces_match_the_dense_rule(rng):
    basis = exact(grid_basis([0], [1], [6]))
    learner = learner_with(np.zeros((6, 3)), basis, trace_decay=0.9, trace_cap=1.0, negligible_trace=0.0)
    theta, trace, states = np.zeros((6, 3)), np.zeros((6, 3)), rng.uniform(0.3, 0.6, 61)
    for state, next_state in zip(states, states[1:], strict=False):  # noqa: RUF007
        action, reward = int(rng.integers(3)), rng.normal()
        take(learner, state, action, reward, next_state)
        phi, next_phi = (ngnet(basis.centres, basis.sigma, [x]) for x in (state, next_state))
        gradient = np.outer(phi, np.eye(3)[action])
        target, q = reward + 0.9 * (next_phi @ theta).max(), phi @ theta
        theta += 0.5 * ((target - q.max()) * trace + (target - q[action]) * gradient)
        trace = np.minimum(0.81 * (trace + gradient), 1.0)
    np.testing.assert_allclose(learner.values.theta, theta, atol=1e-9)


def test_greedy_rates_act_best_and_learn_nothing(rng):
    learner = QLambda.stored(
        {}, LinearValues.over(one_hot_basis(2), np.array([[0.0, 1e-9], [1e6, -1e6]])), GREEDY
    )
    learner.begin()
    assert learner.choose(at(0), rng) == 1
    learner.learn(at(0), 1, 5.0, at(1), False)
    assert learner.values.theta[0, 1] == 1e-9


def wires_in(rng):
    limits, anchors = np.tile([0.1, 0.2], (4, 1)), rng.normal(0, 0.02, (4, 2))
    wires = WireValues.stored({}, exact(grid_basis([0], [1], [3])), limits, anchors, np.full(4, 0.5))
    wires.wires.theta[:] = rng.normal(size=(3, 4))
    return wires._replace(negligible=0.0)


def test_wire_fitting_gradient_matches_finite_differences(rng):
    wires = wires_in(rng)
    phi, action = ngnet(wires.wires.basis.centres, wires.wires.basis.sigma, [0.3]), wires.points[2].copy()

    def interpolated(parameters):
        q, points = phi @ parameters[:12].reshape(3, 4), parameters[12:].reshape(4, 3)
        distances = ((action - points) ** 2).sum(axis=1) + 0.001 * (q.max() - q) + 0.0001
        return (q / distances).sum() / (1 / distances).sum()

    gradient = Sparse.empty(24)
    wires.evaluate(at(0.3))
    assert wires.differentiate(2, gradient) == pytest.approx(interpolated(wires.parameters))
    nudges = 1e-7 * np.eye(24)
    slopes = [
        (interpolated(wires.parameters + d) - interpolated(wires.parameters - d)) / 2e-7 for d in nudges
    ]
    np.testing.assert_allclose(gradient.dense(24), slopes, atol=1e-5)


def test_a_wire_is_held_to_its_speed_interval_and_its_radius(rng):
    wires = wires_in(rng)
    wires.points[0] = [0.9, *(wires.anchors[0] + [3, 4])]
    wires.constrain(Sparse.empty(24))
    np.testing.assert_allclose(wires.points[0], [0.2, *(wires.anchors[0] + [0.3, 0.4])])


def test_learning_moves_wires_to_their_limits_and_never_past_them(rng):
    wires = wires_in(rng)._replace(radii=np.full(4, 0.01))
    learner = QLambda.stored({}, wires, Rates(Schedule(0.5), Schedule(1.0), 0.9, 0.9, gradient_cap=1.0))
    learner.begin()
    offsets = []
    for _ in range(200):
        learner.learn(at(0.3), learner.choose(at(0.3), rng), rng.normal(), at(0.6), False)
        offsets.append(np.linalg.norm(wires.points[:, 1:] - wires.anchors, axis=1))
        assert ((wires.points[:, 0] >= 0.1) & (wires.points[:, 0] <= 0.2)).all()
    assert np.max(offsets[10:], axis=0) == pytest.approx(0.01)
