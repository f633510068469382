"""LS-Scratch: Q(λ) from nothing, over a task's discrete actions or over DCOB and WF-DCOB."""

from collections.abc import Iterator

import numpy as np

from lsf.arrays import Store
from lsf.control.episodes import Learner
from lsf.fusion.context import Behavior, Context, Strategy
from lsf.fusion.needs import Choices, Places
from lsf.fusion.reward_stats import RewardStats
from lsf.learning.linear import LinearValues
from lsf.learning.q_lambda import GREEDY, QLambda
from lsf.strategies.dcob_policy import DcobPolicy
from lsf.strategies.embedding import known_rewards
from lsf.tasks.joints import Joints, OpenLoop
from lsf.worlds.outcome import Outcome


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
            values.theta[:] = known_rewards(task, knows_goal=True)[:, None]

    def report_arrays(self, context: Context) -> Store:
        task = context.find(Places)
        return {"value_map": task.value_map(self.arrays["theta"])} if task else {}


def _expected_stats(context: Context) -> RewardStats:
    """Once the goal is being reached, learning from nothing is expected to do as the first episodes did.

    On a long route even success scores below zero, so the usual R̄ = 0 would rank it first.
    """
    episodes, turn = context.record.episodes, context.settings.selection.behavior_interval
    if 2 * np.count_nonzero(episodes["outcome"][-turn:] == Outcome.GOAL.value) <= turn:
        return RewardStats()
    worst = min(float(episodes["score"][:turn].min()), 0.0)
    return RewardStats(worst, worst**2)


def _first_policies(task: Joints) -> Iterator[DcobPolicy]:
    if any(task.recipe.aims.values()):
        # Keeping still misses an aim by less than early attempts do, so of many policies selection would
        # keep the stillest. One is offered, and `freeing` leads from it to the larger sets.
        smallest = min(task.first_joint_sets, key=lambda name: task.machine.joint_sets[name].size)
        yield DcobPolicy.fresh(task, smallest, wire_fitting=False)
        return
    for joints in task.first_joint_sets:
        yield DcobPolicy.fresh(task, joints, wire_fitting=False)
        yield DcobPolicy.fresh(task, joints, wire_fitting=True)


class Scratch(Strategy):
    needs = (Choices | OpenLoop,)

    def generate(self, context: Context) -> Iterator[Behavior]:
        if context.find(Choices):
            yield ValuePolicy("q-lambda", stats=_expected_stats(context))
        if context.find(OpenLoop):
            yield from _first_policies(context.get(Joints))
