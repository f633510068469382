import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import at, one_hot_basis, value_iteration

from lsf.learning.boltzmann import Schedule
from lsf.learning.dyna import Dyna, Sweeps
from lsf.learning.dynamics import FeatureMap
from lsf.learning.gradient_model import GradientModel
from lsf.learning.linear import LinearValues
from lsf.learning.q_lambda import QLambda, Rates
from lsf.learning.queue import Queue


@given(st.lists(st.one_of(st.none(), st.tuples(st.integers(0, 7), st.integers(0, 3))), max_size=60))
def test_queue_gives_the_highest_priority_and_the_oldest_among_ties(operations):
    queue, expected = Queue.stored({}, 8), {}
    for operation in operations:
        if operation is not None:
            unit, priority = operation
            queue.put(unit, float(priority))
            expected.pop(unit, None)
            expected[unit] = priority
        elif expected:
            top = max(expected, key=expected.get)
            assert queue.take() == top
            del expected[top]
        assert queue.waiting() == len(expected)


def dyna_over(next_units, rewards, step=1.0):
    """A deterministic world, learned exactly. A next unit of −1 is an end."""
    units, actions = next_units.shape
    basis = one_hot_basis(units)
    model = GradientModel.stored(
        {}, basis, FeatureMap.stored({}, units, actions, True), actions, Schedule(1.0)
    )
    for (unit, action), following in np.ndenumerate(next_units):
        model.learn(at(unit), action, float(rewards[unit, action]), at(following), bool(following < 0))
    learner = QLambda.stored(
        {}, LinearValues.stored({}, basis, actions), Rates(Schedule(0.5), Schedule(1.0), 0.9, 0.0)
    )
    dyna = Dyna.stored({}, learner, model, Sweeps(Schedule(step), 0, 0, 0.2, 0.1))
    dyna.begin()
    return dyna


def test_one_back_up_worked_by_hand():
    dyna = dyna_over(np.array([[1, 0], [-1, 1]]), np.array([[0.5, 0], [1, 0]]), step=0.1)
    dyna.theta[:] = [[1, 0], [2, 3]]
    dyna.queue.put(1, 1.0)
    dyna.sweep(1)  # e = 0.5 + 0.9·3 − 1; unit 1 itself is not backed up
    np.testing.assert_allclose(dyna.theta, [[1.22, 0], [2, 3]])
    assert dyna.queue.priority[0] == pytest.approx(2.2)


def test_dyna_sweeps_from_the_goal_reach_the_values_of_value_iteration(rng):
    next_units = (np.arange(12)[:, None] + [1, 4, 9]) % 12
    next_units[11, 0], rewards = -1, np.zeros((12, 3))
    rewards[11, 0] = 1.0
    dyna = dyna_over(next_units, rewards)
    dyna.theta[:] = rewards
    for _ in range(12):
        for unit in range(12):
            dyna.queue.put(unit, 1.0)
        dyna.sweep(12)
    transitions = (next_units.T[:, None, :] == np.arange(12)[:, None]).astype(float)
    np.testing.assert_allclose(dyna.theta, value_iteration(transitions, rewards, 0.9))
