"""The behaviour that `feedback` offers a task of vectors: a network, trained by PPO on whole episodes."""

from collections.abc import Iterator, Sequence

import numpy as np

from lsf.control.policy import Reflex
from lsf.fusion.context import Context
from lsf.learning.ppo import CUT_SHORT, ENDED, Ppo, Rates, Rollout, first_arrays
from lsf.tasks.vectors import Episode, VectorBehavior, Vectors
from lsf.worlds.outcome import Outcome

_UPDATES_PER_TURN = 4


class VectorFeedback(VectorBehavior):
    KIND = "vector-feedback"

    def policy(self, task: Vectors) -> Reflex:
        ppo, (mean, spread) = self._ppo(task), self.arrays["first_scales"]
        shift, scale = ppo.input_scaling()
        return Reflex.of(ppo.actor, mean + shift * spread, scale / spread)

    def begin(self, context: Context, rng: np.random.Generator) -> None:
        if self.arrays:
            return
        task, settings = context.get(Vectors), context.settings.gym.feedback
        seen = task.observation_size
        self.arrays |= first_arrays(seen, seen, task.action_size, self.setup["hidden"], settings.spread, rng)
        self.arrays["first_scales"] = np.array([task.scales.mean, task.scales.spread])

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        self.begin(context, rng)
        task, settings = context.get(Vectors), context.settings.gym.feedback
        ppo, left, played = self._ppo(task), context.steps_left, list[Episode]()
        for _ in range(_UPDATES_PER_TURN):
            policy, spread = self.policy(task), np.exp(ppo.log_spread, dtype=float)
            episodes, steps = list[Episode](), 0
            while steps < min(settings.batch, left) and len(played) + len(episodes) < most:
                episodes.append(task.play(policy, rng, spread))
                steps += len(episodes[-1].rewards)
            played, left = played + episodes, left - steps
            if steps < settings.batch:  # The budget ran out. A small batch would only add noise.
                break
            ppo.update(self._rollout(episodes), np.ones(task.action_size, bool), self._rates(context), rng)
        return task.results(played)

    def _ppo(self, task: Vectors) -> Ppo:
        return Ppo(self.arrays, task.observation_size, task.action_size, self.setup["hidden"])

    def _rollout(self, episodes: Sequence[Episode]) -> Rollout:
        """The episodes end to end, as one actor's."""
        mean, spread = self.arrays["first_scales"]
        seen, means, actions, rewards, outcomes = zip(*episodes, strict=True)
        inputs = [(each - mean) / spread for each in seen]

        def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
            return np.concatenate(parts, dtype=np.float32)[None]

        ends = np.zeros((1, sum(map(len, rewards))), np.int64)
        ends[0, np.cumsum([*map(len, rewards)]) - 1] = [
            CUT_SHORT if each == Outcome.TIME_OUT else ENDED for each in outcomes
        ]
        before, after = joined([each[:-1] for each in inputs]), joined([each[1:] for each in inputs])
        return Rollout(before, joined(means), joined(actions), np.concatenate(rewards)[None], ends, after)

    def _rates(self, context: Context) -> Rates:
        settings = context.settings.gym.feedback
        return Rates(
            1 - 1 / self.setup["horizon"],
            settings.trace_decay,
            settings.divergence,
            settings.critic_step_size,
            0.0,
            settings.epochs,
            settings.minibatches,
        ).eased(context.progress)


def vector_feedbacks(context: Context) -> Iterator[VectorFeedback]:
    settings = context.settings.gym.feedback
    yield VectorFeedback("feedback", {"hidden": list(settings.hidden), "horizon": settings.horizon})
