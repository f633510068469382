"""LS-Planning: a behaviour that plans through the task's models."""

from collections.abc import Iterator

import numpy as np

from lsf.control.episodes import Learner
from lsf.fusion.context import Behavior, Context, Strategy
from lsf.learning.boltzmann import Schedule
from lsf.learning.dyna import Dyna, Sweeps
from lsf.learning.gradient_model import GradientModel
from lsf.learning.linear import LinearValues
from lsf.learning.queue import Queue
from lsf.navigation.evidence_model import EvidenceModel
from lsf.navigation.planner import Effort, Planner
from lsf.strategies.model import MazeModel
from lsf.strategies.scratch import ValuePolicy
from lsf.tasks.maze import MazeTask


class DynaPolicy(ValuePolicy):
    """The paper's: Dyna-MG with Q(λ)."""

    def learner(self, context: Context, learning: bool) -> Learner:
        learner, settings = self.q_lambda(context, learning), context.settings.planning
        sweeps = Sweeps(
            Schedule(*settings.step_size.values()),
            settings.before_episode,
            settings.after_action,
            settings.least_activation,
            settings.least_probability,
        )
        return Dyna.stored(self.arrays, learner, self._model(context), sweeps) if learning else learner

    def initialise(self, context: Context, values: LinearValues) -> None:
        """Starts from the reward model, and plans outwards from whatever is embedded in it."""
        rewards = self._model(context).b
        values.theta[:] = rewards
        queue, priorities = Queue.stored(self.arrays, len(rewards)), np.abs(rewards).max(axis=1)
        for unit in np.flatnonzero(
            priorities > context.settings.planning.least_activation * priorities.max()
        ):
            queue.put(int(unit), priorities[unit])

    def _model(self, context: Context) -> GradientModel:
        model = next(context.record.all(MazeModel)).model(context)
        assert isinstance(model, GradientModel)
        return model


class PlannedPolicy(ValuePolicy):
    """Ours: greedy on the solution of an evidence model."""

    promise = 3.0
    """Its first episodes in a large maze all fail, and `scratch` would do no better."""

    def learner(self, context: Context, learning: bool) -> Planner:
        """It learns only what the model does, so with the model left out of an episode it is frozen."""
        model, settings = next(context.record.all(MazeModel)).model(context), context.settings.planning
        assert isinstance(model, EvidenceModel) and isinstance(context.task, MazeTask)
        # A steep discount favours short routes, but values must stay clear of rounding along the longest.
        discount = settings.discount or max(0.8, 1.0 - 30.0 / context.task.cells)
        return Planner.stored(self.arrays, model, Effort(discount, settings.effort, settings.tolerance))


class Planning(Strategy):
    def generate(self, context: Context) -> Iterator[Behavior]:
        # A taught behaviour plans too. A second planner would explore the maze afresh, for nothing.
        if any(behavior.promise > 0 for behavior in context.record.all(PlannedPolicy)):
            return
        for model in context.record.all(MazeModel):
            yield PlannedPolicy("planner") if model.name == "evidence" else DynaPolicy(f"dyna {model.name}")
