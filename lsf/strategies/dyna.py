"""The paper's gradient models, and the behaviour that plans through them with Dyna-MG."""

from collections.abc import Iterator

import numpy as np

from lsf.arrays import Store
from lsf.control.episodes import Learner
from lsf.fusion.context import Behavior, Context
from lsf.fusion.models import MazeModel
from lsf.fusion.needs import Places
from lsf.learning.boltzmann import Schedule
from lsf.learning.dyna import Dyna, Sweeps
from lsf.learning.dynamics import FeatureMap, MixFS
from lsf.learning.gradient_model import GradientModel
from lsf.learning.linear import LinearValues
from lsf.learning.queue import Queue
from lsf.strategies.embedding import known_rewards
from lsf.strategies.scratch import ValuePolicy
from lsf.worlds.zones import GOAL_REWARD


class PaperModel(MazeModel):
    """Simple or MixFS, with the reward model of Eq. 6."""

    KIND = "gradient-model"

    def model(self, context: Context) -> GradientModel:
        return context.once(self.name, lambda: self._build(context))

    def planners(self, context: Context) -> Iterator[Behavior]:
        yield DynaPolicy(f"dyna {self.name}")

    def _build(self, context: Context) -> GradientModel:
        task, settings, store = context.get(Places), context.settings.model, self.arrays
        basis, actions = task.basis, len(task.actions(context))
        if "b" not in store:
            rewards = known_rewards(task, settings.knows_goal, settings.knows_edge)
            store["b"] = np.repeat(rewards[:, None], actions, axis=1)
        dynamics: FeatureMap | MixFS
        if settings.kind == "mixfs":
            dynamics = MixFS.stored(store, basis, actions, settings.staged)
        else:
            dynamics = FeatureMap.stored(store, len(basis.centres), actions, constrained=True)
        return GradientModel.stored(
            store,
            basis,
            dynamics,
            actions,
            Schedule(*settings.step_size.values()),
            GOAL_REWARD if settings.knows_goal else np.inf,
        )


class DynaPolicy(ValuePolicy):
    """The paper's: Dyna-MG with Q(λ)."""

    KIND = "dyna"

    def learner(self, context: Context, learning: bool) -> Learner:
        learner, settings = self.q_lambda(context, learning), context.settings.planning
        sweeps = Sweeps(
            Schedule(*settings.step_size.values()),
            settings.before_episode,
            settings.after_action,
            settings.least_activation,
            settings.least_probability,
            settings.passes,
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

    def report_arrays(self, context: Context) -> Store:
        arrays, model = super().report_arrays(context), context.get(PaperModel).arrays
        if "errors" in model:
            arrays["prediction_errors"] = model["errors"][: model["steps"][0]].astype(np.float32)
        return arrays

    def _model(self, context: Context) -> GradientModel:
        return context.get(PaperModel).model(context)
