"""Algorithm 1: learning strategy fusion. It knows no particular strategy, robot or task."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.fusion.context import Behavior, Context, Strategy, competing
from lsf.fusion.forecast import forecasts, trend_of
from lsf.fusion.library import EPISODE_ROW, Module, Record
from lsf.fusion.selection import select
from lsf.worlds.outcome import Outcome

_FINALISTS = 3


class Fusion:
    """Learns one task, until `budget` episodes or `steps` control steps are spent, or it is `enough`."""

    def __init__(
        self,
        context: Context,
        strategies: Mapping[str, Strategy],
        budget: int,
        rng: np.random.Generator,
        steps: float = math.inf,
        enough: Callable[[Record], bool] | None = None,
    ) -> None:
        self.context, self.strategies, self.rng = context, strategies, rng
        self.budget, self.steps, self.enough = budget, steps, enough
        self.record, self.settings = context.record, context.settings.selection
        self.rows = self.record.episodes
        if not self.record.modules:
            self._adopt_inherited()

    @property
    def done(self) -> int:
        return len(self.record.episodes)

    @property
    def progress(self) -> float:
        """The share of the budget that is spent; all of it, once a behaviour has found no more to learn."""
        if self.record.about.get("converged") or (self.enough and self.enough(self.record)):
            return 1.0
        return min(max(self.done / self.budget, self.record.steps / self.steps), 1.0)

    def take_turn(self, until: int | None = None) -> Behavior:
        """Lines 2 to 15, for the episodes up to the next selection."""
        behavior, start = self.choose_behavior(), self.done
        most = min((until or self.budget) - start, self.context.task.longest_turn)
        results = behavior.train(self.context, most, self.rng)
        end = start + len(results)
        if end > len(self.rows):
            self.rows = np.concatenate([self.record.episodes, np.zeros(end, EPISODE_ROW)])
        rows = self.rows[start:end]
        for name in results.dtype.names or ():
            rows[name] = results[name]
        rows["score"] = self._scores(results)
        rows["behavior"] = list(self.record.modules).index(behavior.name)
        behavior.stats.observe(rows["score"].tolist(), self.settings.forgetting)
        self.record.steps += int(behavior.steps(self.context, results).sum())
        self.record.arrays["episodes"] = self.rows[:end]
        self.context.task.note_progress(self.context)
        return behavior

    def learn_until(self, episode: int) -> Behavior:
        """Returns the behaviour that is acting by then, or when the budget is spent."""
        behavior = self.take_turn(episode) if episode else self.choose_behavior()
        while self.done < episode and self.progress < 1:
            behavior = self.take_turn(episode)
        return behavior

    def choose_behavior(self) -> Behavior:
        record, context = self.record, self.context
        context.progress, context.steps_left = self.progress, self.steps - record.steps
        candidates = self._without_setbacks(self.candidates())
        if len(candidates) == 1:
            chosen = candidates[0]
        elif (self.settings.rule or context.task.selection) == "progress":
            chosen = candidates[self._forecasts(candidates).argmax()]
        else:
            # It counts in episodes, so a budget of steps stands for as many as it seems to allow.
            most = min(self.budget, self.done * self.steps / record.steps) if record.steps else self.budget
            chosen = select(candidates, record.episodes["score"], most, self.settings, self.rng)
        record.modules[chosen.name] = chosen
        return chosen

    def _forecasts(self, behaviors: list[Behavior]) -> Floats:
        """Spending is in simulated time, which is in proportion to steps, unless episodes are the scarcer."""
        record, progress = self.record, self.progress
        by_steps = record.steps / self.steps > self.done / self.budget
        costs = record.episodes["sim_seconds"] if by_steps else np.ones(self.done)
        left = costs.sum() * (1 - progress) / progress if progress else 1.0
        return forecasts([trend_of(record, each, costs) for each in behaviors], left, self.settings.doubt)

    def _without_setbacks(self, candidates: list[Behavior]) -> list[Behavior]:
        """A continued task starts with its inherited best. While the goal is reached, nothing blank acts."""
        if not self.done:
            inherited = self.record.about.get("goes_on_from")
            return [each for each in candidates if each.name == inherited] or candidates
        lately = self.record.episodes["outcome"][-self.settings.behavior_interval :]
        if np.mean(lately == Outcome.GOAL.value) < 0.5:
            return candidates
        return [each for each in candidates if each.stats.episodes or each.parent or each.promise]

    def candidates(self) -> list[Behavior]:
        """The task's behaviours and the new ones, after any supplementary strategies that are due."""
        record = self.record
        due = record.arrays.setdefault("next_supplement", np.zeros(1, np.int64))
        if self.done >= due[0]:
            due[0] = self.done + self.settings.supplement_interval
            for module in self._generate(supplementary=True):
                record.modules[module.name] = module
        fresh = [module for module in self._generate(supplementary=False) if isinstance(module, Behavior)]
        behaviors = competing([*record.all(Behavior), *fresh])
        if not behaviors:
            raise InputError(self._why_nothing_starts())
        return behaviors

    def conclude(self) -> None:
        """Names the best behaviour, by a play-off with learning off, and measures it."""
        context, task = self.context, self.context.task
        ranked = sorted(
            competing(list(self.record.all(Behavior))),
            key=lambda each: -each.stats.bound(self.settings.optimism),
        )

        def final_score(behavior: Behavior) -> float:
            results = task.run(context, behavior, behavior.final_episodes, self.rng, False)
            return float(self._scores(results).mean())

        champion = max(ranked[:_FINALISTS], key=final_score) if len(ranked) > 1 else ranked[0]
        self.record.figures = task.assess(context, champion, self.rng)
        self.record.arrays.update(champion.report_arrays(context))
        self.record.champion = champion.name
        for behavior in self.record.all(Behavior):
            behavior.finish()

    def _why_nothing_starts(self) -> str:
        causes = []
        for name, strategy in self.strategies.items():
            if need := strategy.unmet_need(self.context):
                causes.append(f"{name} needs {need}")
            elif strategy.supplementary:
                causes.append(f"{name} only supports strategies that act")
        suited = self.context.task.strategies
        if set(suited) <= set(self.strategies):
            causes = self.record.notes or causes
        else:
            causes += [*self.record.notes, f"the strategies that suit it are {', '.join(suited)}"]
        return f"nothing can start on {self.record.task!r}: {'; '.join(causes)}"

    def _adopt_inherited(self) -> None:
        """Goes on from another run's modules, if it learned this very task in the same way."""
        record, context = self.record, self.context
        for note in (note for other in context.library if other.origin for note in other.notes):
            record.note(note)
        for other in reversed(context.library):
            if not other.origin or (other.task, other.robot) != (record.task, record.robot):
                continue
            champion = other.modules[str(other.champion)]
            reason = context.task.why_incompatible(context, other)
            for module in other.modules.values():
                if module.strategy not in self.strategies:
                    reason = f"it used {module.strategy}, and this run does not"
            if reason is None:
                record.modules = copy.deepcopy(other.modules)
                for module in record.modules.values():
                    module.parent = None
                record.about["goes_on_from"] = champion.name
                record.note(f"goes on from {champion.name!r} of {other.origin}")
                return
            record.note(f"did not go on from {other.title}: {reason}")

    def _generate(self, supplementary: bool) -> Iterator[Module]:
        """A supplementary strategy whose need is unmet goes last, since another may meet it."""
        context = self.context
        names = [name for name, each in self.strategies.items() if each.supplementary == supplementary]
        if supplementary:
            names.sort(key=lambda name: self.strategies[name].unmet_need(context) is not None)
        for name in names:
            strategy = self.strategies[name]
            for module in () if strategy.unmet_need(context) else strategy.generate(context):
                if module.name not in self.record.modules:
                    module.strategy = name
                    yield module

    def _scores(self, results: np.ndarray) -> np.ndarray:
        """A simulation that diverged scores as the worst so far, never as progress."""
        scores = self.context.task.score(results)
        diverged = results["outcome"] == Outcome.DIVERGED.value
        if diverged.any():
            scores[diverged] = min(scores.min(), self.record.episodes["score"].min(initial=0.0))
        return scores
