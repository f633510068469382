"""The behaviour that `feedback` offers a task of vectors: a network, trained by PPO on whole episodes."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np

from lsf.control.policy import Policy, Reflex
from lsf.fusion.context import Context
from lsf.fusion.forecast import trend_of
from lsf.learning.ppo import CUT_SHORT, ENDED, Ppo, Rates, Rollout, first_arrays
from lsf.strategies.vector_linear import LinearSearch
from lsf.tasks.vectors import Episode, VectorBehavior, Vectors
from lsf.worlds.outcome import Outcome

_UPDATES_PER_TURN = 4
_LESSON_BATCHES = 8
_PUPILS_SPREAD = 0.5
"""As a share of a fresh network's."""
_LONGER, _LONGER_TRACE = 10, 5
"""What a longer horizon multiplies 1 / (1 − γ) and 1 / (1 − λ) by."""
_STALLED_GAIN, _LEAST_UPDATES = 0.1, 60
"""A network has stalled once its last doubling of steps gave under this share of all that it has gained."""
_TEACHING_FROM = 1 / 3
"""The share of the budget in which a network has to catch up by itself."""


class VectorFeedback(VectorBehavior):
    """A child of another network goes on from a copy of it. A child of a linear policy first imitates it."""

    KIND = "vector-feedback"

    def policy(self, task: Vectors) -> Reflex:
        ppo, (mean, spread) = self._ppo(task), self.arrays["first_scales"]
        shift, scale = ppo.input_scaling()
        return Reflex.of(ppo.actor, mean + shift * spread, scale / spread)

    def begin(self, context: Context, rng: np.random.Generator) -> None:
        if self.arrays:
            return
        task, parent = context.get(Vectors), context.record.modules.get(self.parent or "")
        if isinstance(parent, VectorFeedback):
            self.arrays = copy.deepcopy(parent.arrays)
            return
        seen, spread = task.observation_size, context.settings.gym.feedback.spread
        spread *= _PUPILS_SPREAD if parent else 1.0
        self.arrays = first_arrays(seen, seen, task.action_size, self.setup["hidden"], spread, rng)
        self.arrays["first_scales"] = np.array([task.scales.mean, task.scales.spread])

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        self.begin(context, rng)
        task, batch = context.get(Vectors), context.settings.gym.feedback.batch
        ppo, played, spent = self._ppo(task), list[Episode](), 0

        def play(policy: Policy, steps: float) -> list[Episode]:
            nonlocal spent
            start, spread, until = len(played), np.exp(ppo.log_spread, dtype=float), spent + steps
            while spent < min(until, context.steps_left) and len(played) < most:
                played.append(task.play(policy, rng, spread))
                spent += len(played[-1].rewards)
            return played[start:]

        parent = context.record.modules.get(self.parent or "")
        if isinstance(parent, LinearSearch) and not self.stats.episodes:
            # The noise takes the teacher off its track, and so shows how it gets back.
            lesson = self._rollout(play(parent.policy(task), _LESSON_BATCHES * batch))
            ppo.imitate(lesson.inputs[0], lesson.means[0], rng)
            return task.results(played)
        for _ in range(_UPDATES_PER_TURN):
            episodes = play(self.policy(task), batch)
            if sum(len(each.rewards) for each in episodes) < batch:  # The budget ran out.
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
            self.setup["trace_decay"],
            settings.divergence,
            settings.critic_step_size,
            0.0,
            settings.epochs,
            settings.minibatches,
        ).eased(context.progress)


def vector_feedbacks(context: Context) -> Iterator[VectorFeedback]:
    """A network from nothing; then one that looks further if that stalls, or a pupil if `linear` leads."""
    record, settings = context.record, context.settings.gym.feedback
    setup = {
        "hidden": list(settings.hidden),
        "horizon": settings.horizon,
        "trace_decay": settings.trace_decay,
    }
    yield VectorFeedback("feedback", setup)

    trends = {
        each: trend
        for each in record.all(VectorBehavior)
        if (trend := trend_of(record, each, record.episodes["decisions"]))
    }
    if not (settings.derives and trends):
        return
    # A search maximises the whole return, which a short horizon would soon unlearn.
    longer = {
        "horizon": _LONGER * settings.horizon,
        "trace_decay": 1 - (1 - settings.trace_decay) / _LONGER_TRACE,
    }
    best = max(trends, key=lambda each: trends[each].level)
    if isinstance(best, LinearSearch):
        if context.progress >= _TEACHING_FROM:
            yield VectorFeedback(f"{best.name} > imitated", setup | longer, best.name)
    elif best.name == "feedback" and best.arrays["updates"][0] >= _LEAST_UPDATES:
        trend = trends[best]
        if trend.gain < _STALLED_GAIN * (trend.level - trend.first):
            yield VectorFeedback("feedback > longer horizon", setup | longer, best.name)
