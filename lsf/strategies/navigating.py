"""Our evidence model of a maze, and the behaviour that plans through it."""

from collections.abc import Iterator

import numpy as np

from lsf.fusion.context import Behavior, Context
from lsf.fusion.library import Record
from lsf.fusion.models import MazeModel
from lsf.fusion.needs import Places
from lsf.navigation.evidence_model import EvidenceModel, Weighing
from lsf.navigation.planner import Effort, Planner
from lsf.strategies.scratch import ValuePolicy


class EvidenceMap(MazeModel):
    def model(self, context: Context) -> EvidenceModel:
        return context.once(self.name, lambda: self._build(context))

    def carry_from(self, context: Context, source: Record) -> None:
        """Starts from what `source`, a task of the same robot and actions, knows of the actions."""
        known = source.modules[self.name].arrays
        units = np.ones(known["d"].shape[1])
        units[:2] = context.get(Places).unit / source.about["corridor"]
        self.arrays = {"A": known["A"] * units[:, None] / units, "d": known["d"] * units}

    def planners(self, context: Context) -> Iterator[Behavior]:
        # A taught behaviour plans too. A second planner would explore the maze afresh, for nothing.
        if not any(behavior.promise > 0 for behavior in context.record.all(PlannedPolicy)):
            yield PlannedPolicy("planner")

    def _build(self, context: Context) -> EvidenceModel:
        task, settings = context.get(Places), context.settings.model
        weighing = Weighing(
            settings.doubt, settings.memory, settings.blocked_penalty, settings.repeat_penalty
        )
        landmarks = task.landmarks(settings.knows_goal)
        return EvidenceModel.stored(self.arrays, task.basis, len(task.actions(context)), landmarks, weighing)


class PlannedPolicy(ValuePolicy):
    """Greedy on the solution of an evidence model."""

    promise = 3.0
    """Its first episodes in a large maze all fail, and `scratch` would do no better."""

    def learner(self, context: Context, learning: bool) -> Planner:
        """It learns only what the model does, so with the model left out of an episode it is frozen."""
        model, settings = context.get(EvidenceMap).model(context), context.settings.planning
        # A steep discount favours short routes, but values must stay clear of rounding along the longest.
        discount = settings.discount or max(0.8, 1.0 - 30.0 / context.get(Places).cells)
        return Planner.stored(self.arrays, model, Effort(discount, settings.effort, settings.tolerance))
