"""Tasks in which a learner picks among a few discrete actions."""

import abc

import numpy as np

from lsf.compiling import is_compiled
from lsf.control.episodes import NO_MODEL, run_episodes
from lsf.fusion.context import Behavior, Context, Observer, Task
from lsf.fusion.needs import Choices, Need
from lsf.learning.boltzmann import Schedule
from lsf.learning.q_lambda import Rates
from lsf.tasks.guards import GuardedLearner, GuardedModel
from lsf.worlds.outcome import Outcome
from lsf.worlds.world import World

_ASSESSED_EPISODES = 5


class ChoiceTask(Task, Choices):
    strategies: tuple[str, ...] = ("scratch",)
    discount: float = 0.95
    """The γ that suits it, where the settings name none."""

    def offers(self, need: type[Need], context: Context) -> bool:
        return super().offers(need, context) and (
            not issubclass(need, Choices) or bool(self.actions(context))
        )

    @abc.abstractmethod
    def make_world(self, context: Context) -> World: ...

    def world(self, context: Context) -> World:
        return context.once("world", lambda: self.make_world(context))

    def usual_discount(self, context: Context) -> float:
        return self.discount

    def rates(self, context: Context) -> Rates:
        settings = context.settings.q
        return Rates(
            Schedule(*settings.step_size.values()),
            Schedule(*settings.temperature.values()),
            settings.discount or self.usual_discount(context),
            settings.trace_decay,
            settings.trace_cap,
        )

    def assess(self, context: Context, behavior: Behavior, rng: np.random.Generator) -> dict[str, float]:
        results = self.run(context, behavior, context.tests or _ASSESSED_EPISODES, rng, learning=False)
        return {
            "success": float((results["outcome"] == Outcome.GOAL).mean()),
            "decisions": float(results["decisions"].mean()),
        }

    def run(
        self, context: Context, behavior: Behavior, count: int, rng: np.random.Generator, learning: bool
    ) -> np.ndarray:
        learner = context.once((behavior.name, learning), lambda: behavior.learner(context, learning))
        observer = next(context.record.all(Observer), None) if learning else None
        model = observer.model(context) if observer else NO_MODEL
        if not is_compiled(learner):
            learner = GuardedLearner(learner, behavior.name, len(self.actions(context)))
        if not is_compiled(model):
            model = GuardedModel(model)
        return run_episodes(self.world(context), learner, count, rng, model)
