import numpy as np
import pytest

from lsf.learning.network import Network, adam, evaluate_one
from lsf.learning.ppo import (
    CUT_SHORT,
    ENDED,
    GOING_ON,
    Ppo,
    Rates,
    Rollout,
    advantages,
    first_arrays,
    policy_gradient,
)


def finite_differences(loss, numbers):
    slopes = np.zeros(numbers.size)
    for index in range(numbers.size):
        for step in (1e-6, -1e-6):
            numbers.flat[index] += step
            slopes[index] += loss() / (2 * step)
            numbers.flat[index] -= step
    return slopes.reshape(numbers.shape)


def test_a_networks_gradient_agrees_with_finite_differences(rng):
    sizes = [5, 7, 6, 3]
    count = len(Network.random_parameters(sizes, 1.0, rng))
    network, gradient = Network.over(rng.normal(0, 0.6, count), sizes), Network.over(np.zeros(count), sizes)
    inputs, weights = rng.normal(size=(4, 5)), rng.normal(size=(4, 3))
    network.backward(network.forward(inputs), weights, gradient)
    wanted = finite_differences(lambda: (network.forward(inputs)[-1] * weights).sum(), network.parameters)
    np.testing.assert_allclose(gradient.parameters, wanted, atol=1e-6)
    values = (inputs[0], *(np.zeros(size) for size in sizes[1:]))
    evaluate_one(network.layers, values)
    np.testing.assert_allclose(values[-1], network.forward(inputs)[-1][0], atol=1e-6)


def test_the_policy_gradient_is_that_of_the_clipped_objective(rng):
    old_means, advantage = rng.normal(size=(60, 2)), rng.normal(size=60)
    actions, means = old_means + rng.normal(0, 0.5, (60, 2)), old_means + rng.normal(0, 0.1, (60, 2))
    log_spread = np.log([0.45, 0.55])

    def density(mean, spread):
        return np.prod(np.exp(-0.5 * ((actions - mean) / spread) ** 2) / spread, axis=1)

    old = density(old_means, np.array([0.5, 0.5]))

    def loss():
        ratio = density(means, np.exp(log_spread)) / old
        assert 5 < (abs(ratio - 1) > 0.2).sum() < 55
        return -np.minimum(ratio * advantage, ratio.clip(0.8, 1.2) * advantage).mean()

    by_means, by_spread = policy_gradient(means, log_spread, actions, np.log(old), advantage)
    np.testing.assert_allclose(by_means, finite_differences(loss, means), atol=1e-7)
    np.testing.assert_allclose(by_spread, finite_differences(loss, log_spread), atol=1e-7)


def test_advantages_worked_by_hand():
    """With γ = λ = 0.5 the errors are 1 + 1 − 1, 2 − 2, 3 + 4 − 3, 4 + 2.5 − 4 and 5 + 3 − 5."""
    rewards, values, after = np.array([[[1.0, 2, 3, 4, 5]], [[1.0, 2, 3, 4, 5]], [[2.0, 99, 8, 5, 6]]])
    ends = np.array([[GOING_ON, ENDED, CUT_SHORT, GOING_ON, GOING_ON]])
    np.testing.assert_allclose(advantages(rewards, values, after, ends, 0.5, 0.5), [[1, 0, 4, 3.25, 3]])


def test_adams_first_step_is_its_step_size_against_each_slope():
    parameters = np.zeros(3, np.float32)
    adam(parameters, np.array([30.0, -0.1, 0.0], np.float32), np.zeros((2, 3), np.float32), 0.01, 1)
    np.testing.assert_allclose(parameters, [-0.01, 0.01, 0], rtol=1e-3)


def test_ppo_finds_the_best_action_of_a_bandit_and_leaves_held_ones_alone(rng):
    ppo, free = Ppo(first_arrays(1, 1, 2, [16], 0.5, rng), 1, 2, [16]), np.array([True, False])
    rollout, held = Rollout.empty(32, 8, 1, 2), ppo.actor.layers[-1][:, 1].copy()
    rollout.ends[:] = ENDED

    def means(inputs):
        shift, scale = ppo.input_scaling()
        return ppo.actor.forward(((inputs - shift) * scale).astype(np.float32))[-1]

    for _ in range(60):
        rollout.inputs[:] = rng.uniform(4, 6, rollout.inputs.shape)
        rollout.means[:] = means(rollout.inputs.reshape(-1, 1)).reshape(rollout.means.shape)
        rollout.actions[:] = rng.normal(rollout.means, np.exp(ppo.log_spread))
        rollout.rewards[:] = 1000 - 50 * (rollout.actions[..., 0] - (rollout.inputs[..., 0] - 5)) ** 2
        ppo.update(rollout, free, Rates(0.9, 0.9, 0.02, 1e-3, 0.0, 4, 2), rng)
    assert means(np.array([[4.4], [5.6]]))[:, 0] == pytest.approx([-0.6, 0.6], abs=0.1)
    assert np.exp(ppo.log_spread[0]) < 0.4 and (ppo.actor.layers[-1][:, 1] == held).all()
