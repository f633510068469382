"""Proximal policy optimisation (Schulman et al., 2017) of a Gaussian policy. All its state is arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats, Ints, Store
from lsf.learning.network import Network, Reals, adam

GOING_ON, CUT_SHORT, ENDED = range(3)
"""After a step: the episode goes on, it timed out, or nothing follows."""

_CLIP = 0.2
_LEAST_INPUT_SPREAD = 0.1
_STEP_SIZES = 1e-5, 1e-2
_LOG_SPREADS = -4.0, 0.5
_RETURN_FORGETTING = 0.05
_IMITATION_STEPS, _IMITATION_BATCH, _IMITATION_STEP_SIZES = 3000, 256, (3e-3, 3e-4)


class Rollout(NamedTuple):
    """What several actors did for some steps. Every array is (actors, steps, …)."""

    inputs: Reals
    """The critic's. The policy's are the first of them."""
    means: Reals
    actions: Reals
    rewards: Floats
    ends: NDArray[np.int64]
    next_inputs: Reals
    """Needed only where the episode was cut short, and at the last step."""

    @classmethod
    def empty(cls, actors: int, steps: int, inputs: int, actions: int) -> Rollout:
        seen, after, means, taken = (
            np.zeros((actors, steps, n), np.float32) for n in (inputs, inputs, actions, actions)
        )
        return cls(seen, means, taken, np.zeros((actors, steps)), np.zeros((actors, steps), np.int64), after)


class Rates(NamedTuple):
    discount: float
    trace_decay: float
    divergence: float
    """The KL divergence of an update, which the policy's step size is adapted to hold."""
    critic_step_size: float
    entropy: float
    epochs: int
    minibatches: int

    def eased(self, progress: float) -> Rates:
        """Ever smaller steps over the second half of a budget, of which the share `progress` is spent."""
        care = min(1.0, 0.1 + 1.8 * (1.0 - progress))
        return self._replace(
            divergence=care * self.divergence,
            critic_step_size=care * self.critic_step_size,
            entropy=care * self.entropy,
        )


def advantages(
    rewards: Floats, values: Floats, next_values: Floats, ends: Ints, discount: float, trace_decay: float
) -> Floats:
    """Generalised advantage estimates, for arrays of (actors, steps)."""
    estimates = rewards + discount * np.where(ends == ENDED, 0.0, next_values) - values
    carried = discount * trace_decay * (ends == GOING_ON)
    for step in reversed(range(rewards.shape[1] - 1)):
        estimates[:, step] += carried[:, step] * estimates[:, step + 1]
    return estimates


def policy_gradient(
    means: Reals, log_spread: Reals, actions: Reals, old_log_density: Reals, advantage: Reals
) -> tuple[Reals, Reals]:
    """Of the clipped objective's negative, by the means and by the logarithms of σ."""
    inverse = np.exp(-log_spread)
    z = (actions - means) * inverse
    ratio = np.exp(np.minimum(log_density(z, log_spread) - old_log_density, 10.0))
    within = np.where(advantage > 0, ratio < 1 + _CLIP, ratio > 1 - _CLIP)
    weights = -(advantage * ratio * within) / len(means)
    return weights[:, None] * z * inverse, weights @ (z * z - 1)


def log_density(z: Reals, log_spread: Reals) -> Reals:
    """Of actions that lie `z` standard deviations from the mean, up to a constant."""
    return -0.5 * np.einsum("ij,ij->i", z, z) - log_spread.sum()


def first_arrays(
    seen: int, known: int, actions: int, hidden: list[int], spread: float, rng: np.random.Generator
) -> Store:
    """For a policy of `seen` inputs, and a critic of `known`."""
    weights = Network.random_parameters([seen, *hidden, actions], 0.01, rng)
    networks = {
        "actor": np.append(weights, np.full(actions, np.log(spread), np.float32)),
        "critic": Network.random_parameters([known, *hidden, 1], 0.1, rng),
    }
    return networks | {
        **{f"{name}_moments": np.zeros((2, len(each)), np.float32) for name, each in networks.items()},
        "input_moments": np.array([np.zeros(known), np.ones(known)]),
        "return_moments": np.array([0.0, 1.0]),
        "step_size": np.array([1e-3]),
        "updates": np.zeros(1, np.int64),
    }


class Ppo:
    """Works on `store` in place. Its array `actor` is the policy's weights, and then the logarithms of σ."""

    def __init__(self, store: Store, seen: int, actions: int, hidden: list[int]) -> None:
        self.store = store
        self.actor = Network.over(store["actor"], [seen, *hidden, actions])
        self.critic = Network.over(store["critic"], [store["input_moments"].shape[1], *hidden, 1])
        self.log_spread = store["actor"][-actions:]

    def input_scaling(self) -> tuple[Reals, Reals]:
        """What to subtract from the inputs, and then multiply them by."""
        mean, square = self.store["input_moments"]
        spread = np.sqrt(np.maximum(square - mean**2, _LEAST_INPUT_SPREAD**2))
        return mean.astype(np.float32), (1 / spread).astype(np.float32)

    def update(
        self,
        rollout: Rollout,
        free: NDArray[np.bool_],
        rates: Rates,
        rng: np.random.Generator,
        spread: Callable[..., Any] = map,
    ) -> None:
        """Learns from a rollout, in the actions that are `free`. `spread` is a `map` that may use threads."""
        (shift, scale), shape = self.input_scaling(), rollout.rewards.shape
        raw = rollout.inputs.reshape(rollout.rewards.size, -1)
        inputs = (raw - shift) * scale
        values = self._values(inputs).reshape(shape)
        next_values, needed = np.roll(values, -1, axis=1), rollout.ends == CUT_SHORT
        needed[:, -1] = True
        next_values[needed] = self._values((rollout.next_inputs[needed] - shift) * scale)
        gains = advantages(
            rollout.rewards, values, next_values, rollout.ends, rates.discount, rates.trace_decay
        )
        targets = self._scaled_returns((gains + values).ravel())
        scaled = ((gains - gains.mean()) / (gains.std() + 1e-8)).astype(np.float32).ravel()

        orders = [rng.permutation(len(inputs)) for _ in range(rates.epochs)]
        batches = [batch for order in orders for batch in np.array_split(order, rates.minibatches)]
        jobs = (
            lambda: self._improve_actor(inputs, rollout, scaled, free, batches, rates),
            lambda: self._fit_critic(inputs, targets, batches, rates.critic_step_size),
        )
        list(spread(lambda job: job(), jobs))
        self.store["updates"] += 1
        moments = self.store["input_moments"]
        seen = np.array([raw.mean(axis=0), np.einsum("ij,ij->j", raw, raw) / len(raw)])
        moments += (seen - moments) / (self.store["updates"][0] + 1)

    def imitate(self, inputs: Reals, actions: Reals, rng: np.random.Generator) -> None:
        """Fits the policy's means to `actions` by least squares, and the input scaling to `inputs`."""
        self.store["input_moments"][:] = inputs.mean(axis=0), np.square(inputs).mean(axis=0)
        (shift, scale), actor = self.input_scaling(), self.actor
        gradient = Network.over(np.zeros_like(actor.parameters), actor.sizes)
        inputs, moments = (inputs - shift) * scale, np.zeros_like(self.store["actor_moments"])
        for count, step_size in enumerate(np.geomspace(*_IMITATION_STEP_SIZES, _IMITATION_STEPS), 1):
            batch = rng.integers(len(inputs), size=_IMITATION_BATCH)
            values = actor.forward(inputs[batch])
            actor.backward(values, (values[-1] - actions[batch]) / len(batch), gradient)
            adam(actor.parameters, gradient.parameters, moments, step_size, count)
        self.store["step_size"][0] = _STEP_SIZES[0]  # The critic knows nothing yet.

    def _values(self, inputs: Reals) -> Floats:
        mean, spread = self.store["return_moments"]
        return mean + spread * self.critic.forward(inputs)[-1][:, 0]

    def _scaled_returns(self, returns: Floats) -> Reals:
        """Follows the returns' scale, and mends the critic's last layer to keep its values (PopArt)."""
        moments, last = self.store["return_moments"], self.critic.layers[-1]
        old_mean, old_spread = moments
        share = max(_RETURN_FORGETTING, 1 / (self.store["updates"][0] + 1))
        moments += share * (np.array([returns.mean(), returns.std() + 1e-6]) - moments)
        if self.store["updates"][0]:
            last *= old_spread / moments[1]
            last[-1] += (old_mean - moments[0]) / moments[1]
        return ((returns - moments[0]) / moments[1]).astype(np.float32)

    def _improve_actor(
        self,
        inputs: Reals,
        rollout: Rollout,
        gains: Reals,
        free: NDArray[np.bool_],
        batches: list[Ints],
        rates: Rates,
    ) -> None:
        actor, step_size = self.actor, self.store["step_size"]
        inputs = np.ascontiguousarray(inputs[:, : actor.sizes[0]])
        old_means, actions = (
            each.reshape(len(gains), -1)[:, free] for each in (rollout.means, rollout.actions)
        )
        old_log_spread = self.log_spread[free]
        old_density = log_density((actions - old_means) * np.exp(-old_log_spread), old_log_spread)
        gradient = Network.over(np.zeros_like(actor.parameters), actor.sizes)
        for count, batch in enumerate(batches):
            values, log_spread = actor.forward(inputs[batch]), self.log_spread[free]
            means, change = values[-1][:, free], log_spread - old_log_spread
            moved = np.square(means - old_means[batch]).mean(axis=0) * np.exp(-2 * log_spread)
            divergence = np.sum(change + (np.exp(-2 * change) + moved - 1) / 2)
            if count and divergence > 1.5 * rates.divergence:
                step_size /= 1.3
            elif count == len(batches) - 1 and divergence < rates.divergence / 1.5:
                step_size *= 1.3
            np.clip(step_size, *_STEP_SIZES, out=step_size)
            by_means = np.zeros_like(values[-1])
            by_means[:, free], by_spread = policy_gradient(
                means, log_spread, actions[batch], old_density[batch], gains[batch]
            )
            actor.backward(values, by_means, gradient)
            gradient.parameters[-len(free) :][free] = by_spread - rates.entropy
            self._step("actor", gradient, step_size[0], count, len(batches))
            np.clip(self.log_spread, *_LOG_SPREADS, out=self.log_spread)

    def _fit_critic(self, inputs: Reals, targets: Reals, batches: list[Ints], step_size: float) -> None:
        gradient = Network.over(np.zeros_like(self.critic.parameters), self.critic.sizes)
        for count, batch in enumerate(batches):
            values = self.critic.forward(inputs[batch])
            self.critic.backward(values, (values[-1] - targets[batch, None]) / len(batch), gradient)
            self._step("critic", gradient, step_size, count, len(batches))

    def _step(self, name: str, gradient: Network, step_size: float, count: int, per_update: int) -> None:
        moments = self.store[f"{name}_moments"]
        adam(
            self.store[name],
            gradient.parameters,
            moments,
            step_size,
            self.store["updates"][0] * per_update + count + 1,
        )
