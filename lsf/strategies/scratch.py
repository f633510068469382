"""LS-Scratch: Q(λ) from nothing, over a task's discrete actions or over DCOB and WF-DCOB."""

import dataclasses
from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from lsf.arrays import Store
from lsf.control.episodes import Learner
from lsf.fusion.context import Behavior, Context, Strategy, Task
from lsf.fusion.needs import Choices, Places
from lsf.fusion.settings import Settings
from lsf.learning.linear import LinearValues
from lsf.learning.q_lambda import GREEDY, QLambda
from lsf.strategies.dcob_policy import DcobPolicy
from lsf.strategies.embedding import known_rewards
from lsf.strategies.navigating import EvidenceMap
from lsf.tasks.joints import Joints, OpenLoop

_TUNED: dict[str, dict[str, Any]] = {
    "maze": {"resolution": 1.2, "overhang": 1 / 3, "width": 0.425},
    "q": {
        "step_size": {"initial": 0.85},
        "temperature": {"initial": 0.0008},
        "trace_decay": 0.15,
        "discount": 0.965,
        "embeds_goal": True,
    },
}
"""As in the method `q-lambda-tuned`."""


class ValuePolicy(Behavior):
    """Acts on the action values θ over the task's basis."""

    KIND = "q-lambda"

    def learner(self, context: Context, learning: bool) -> Learner:
        return self.q_lambda(context, learning)

    def q_lambda(self, context: Context, learning: bool) -> QLambda:
        task = context.get(Choices)
        fresh = "theta" not in self.arrays
        values = LinearValues.stored(self.arrays, task.basis, len(task.actions(context)))
        if fresh:
            values.theta[:] = task.initial_value
            self.initialise(context, values)
        if not learning:
            return QLambda.stored({}, values, GREEDY)
        return QLambda.stored(self.arrays, values, task.rates(context))

    def initialise(self, context: Context, values: LinearValues) -> None:
        task, settings = context.find(Places), context.settings.q
        if settings.knows_goal and task:
            steps = np.hypot(*(task.basis.centres[:, :2] - task.maze.goal).T) / task.maze.corridor
            values.theta[:] = task.rates(context).discount ** steps[:, None]
        elif settings.embeds_goal and task:
            values.theta[:] = known_rewards(task, True, settings.embeds_edge)[:, None]

    def report_arrays(self, context: Context) -> Store:
        task = context.find(Places)
        return {"value_map": task.value_map(self.arrays["theta"])} if task else {}


class Rival(ValuePolicy):
    """The model-free rival of a map's planner. A setting left at its default takes its tuned value."""

    KIND = "tuned-q-lambda"

    def learner(self, context: Context, learning: bool) -> Learner:
        return super().learner(self._tuned(context), learning)

    def report_arrays(self, context: Context) -> Store:
        return super().report_arrays(self._tuned(context))

    def _tuned(self, context: Context) -> Context:
        given, usual = context.settings, Settings()
        changes = {
            f"{section}.{key}": value
            for section, table in _TUNED.items()
            for key, value in table.items()
            if getattr(getattr(given, section), key) == getattr(getattr(usual, section), key)
        }
        settings = given.changed(changes, self.name)
        task = cast(Task, context.get(Places).with_basis(settings.maze))
        return dataclasses.replace(context, task=task, settings=settings)


def _first_policies(task: Joints) -> Iterator[DcobPolicy]:
    if any(task.recipe.aims.values()):
        # Keeping still misses an aim by less than early attempts do, so of many policies selection would
        # keep the stillest. One is offered, in the largest set that a grid of bases still covers: smaller
        # sets have fewer good motions, and scattered bases learn slowly. `freeing` leads on from it.
        sets = sorted((task.machine.joint_sets[name] for name in task.first_joint_sets), key=lambda s: s.size)
        largest = next((each for each in reversed(sets) if each.levels), sets[0])
        yield DcobPolicy.fresh(task, largest.name, wire_fitting=False)
        return
    for joints in task.first_joint_sets:
        yield DcobPolicy.fresh(task, joints, wire_fitting=False)
        yield DcobPolicy.fresh(task, joints, wire_fitting=True)


class Scratch(Strategy):
    needs = (Choices | OpenLoop,)

    def generate(self, context: Context) -> Iterator[Behavior]:
        if context.find(Choices):
            is_rival = context.find(Places) and context.find(EvidenceMap)
            yield (Rival if is_rival else ValuePolicy)("q-lambda")
        if context.find(OpenLoop):
            yield from _first_policies(context.get(Joints))
