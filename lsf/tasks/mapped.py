"""Tasks in which a robot can learn a map."""

import numpy as np

from lsf.control.episodes import run_episodes
from lsf.fusion.context import Behavior, Context
from lsf.fusion.library import Module
from lsf.fusion.needs import Need, Poses
from lsf.navigation.planner import Planner
from lsf.navigation.translation_guide import Follower
from lsf.tasks.choice import ChoiceTask


class GrowingModel(Module):
    """A module whose arrays grow as it learns."""

    def save(self, context: Context) -> None:
        """Brings `arrays` up to date."""
        raise NotImplementedError

    def extent(self) -> int:
        """How many places it knows, as last saved."""
        raise NotImplementedError


class MappedTask(ChoiceTask, Poses):
    def offers(self, need: type[Need], context: Context) -> bool:
        return super().offers(need, context) and (need is not Poses or bool(self.actions(context)))

    def run(
        self, context: Context, behavior: Behavior, count: int, rng: np.random.Generator, learning: bool
    ) -> np.ndarray:
        learner = context.once((behavior.name, learning), lambda: behavior.learner(context, learning))
        if isinstance(learner, Planner | Follower):  # It shows each step to the map itself.
            results = run_episodes(self.world(context), learner, count, rng)
        else:
            results = super().run(context, behavior, count, rng, learning)
        for model in context.record.all(GrowingModel) if learning else ():
            model.save(context)
        return results
