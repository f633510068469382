"""LS-Translation (ours): a behaviour that follows what a robot of another form has learned of this maze."""

from collections.abc import Iterator

import numpy as np

from lsf.arrays import Store
from lsf.fusion.context import Context, Strategy
from lsf.fusion.library import Record
from lsf.fusion.needs import Places
from lsf.learning.basis import grid_basis
from lsf.navigation.translation_guide import BEARINGS, BearingTable, Follower, Guide, best_moves, well_tried
from lsf.strategies.navigating import EvidenceMap, PlannedPolicy
from lsf.worlds.outcome import Outcome

_MODEL = "evidence"
_PROMISE = 2.0 * PlannedPolicy.promise
_MOST_SAVED_CREDIT = 3
"""How many further failures a teacher's past successes can excuse."""


class TaughtPolicy(PlannedPolicy):
    """`setup` has the `source`'s index in the library, and its `credit`: the failures that would drop it."""

    @property
    def promise(self) -> float:  # type: ignore[override]
        """Above the planner's while the teacher is in credit, so that it is tried first and kept."""
        return _PROMISE if self.setup["credit"] else -_PROMISE

    def learner(self, context: Context, learning: bool) -> Follower:  # type: ignore[override]
        task, settings = context.get(Places), context.settings.translation
        if not self.arrays:  # With its own copy of the advice, it can be handed on to any other run.
            source = context.library[self.setup["source"]]
            theta, model = source.modules[str(source.champion)].arrays["theta"], source.modules[_MODEL].arrays
            self.arrays.update(best_moves(grid_basis(**source.about["grid"]), theta, model))
        actions = len(task.actions(context))
        return Follower(
            Guide.stored(self.arrays, settings.wear),
            BearingTable.stored(self.arrays, actions, task.maze.corridor),
            super().learner(context, learning),
            settings.guided_temperature,
            settings.own_temperature,
            learning,
            preferences=np.zeros(actions),
            policy=np.zeros(actions),
        )

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        """The turn ends as soon as the credit is spent."""
        most_credit, results = context.settings.translation.credit + _MOST_SAVED_CREDIT, []
        _reopen_model(context)
        for _ in range(min(most, context.settings.selection.behavior_interval)):
            results.append(super().train(context, 1, rng))
            change = 1 if results[-1]["outcome"][0] == Outcome.GOAL else -1
            self.setup["credit"] = min(max(self.setup["credit"] + change, 0), most_credit)
            if not self.setup["credit"]:
                break
        _reopen_model(context)
        return np.concatenate(results)

    def report_arrays(self, context: Context) -> Store:
        task, rows = context.get(Places), range(1 - BEARINGS // 2, 1 + BEARINGS // 2)
        context.record.about.update(
            source_actions=[f"{360 * row / BEARINGS:+.0f}°" for row in rows],
            target_actions=list(task.actions(context)),
        )
        return super().report_arrays(context) | {"translation_table": self.arrays["translation"][rows]}


def _reopen_model(context: Context) -> None:
    """The model tells each change to one planner only, so one that takes over must read all of it again."""
    model = context.get(EvidenceMap).model(context)
    for action in range(model.b.shape[1]):
        model.reconsider(action)


def _why_incompatible(source: Record, context: Context) -> str | None:
    """Why another robot's task cannot teach this one."""
    about, own = source.about, context.record.about
    if "maze" not in about:
        return "its states are not places in a maze"
    if about["grid"]["headings"]:
        return "its states include a heading, and only a robot that moves in world directions can teach"
    if about["bounds"] != own["bounds"]:
        return "it learned a different maze, with other bounds"
    if about["maze"] != own["maze"] and not context.settings.translation.any_maze:
        return "it learned a different maze; to follow it anyway, use --set translation.any_maze=true"
    if _MODEL not in source.modules or "theta" not in source.modules[str(source.champion)].arrays:
        return "it kept no action values with an evidence model; let it learn by the method lsf"
    if not source.figures.get("success") or not well_tried(source.modules[_MODEL].arrays).any():
        return "it has not learned the way to the goal; give it more episodes"
    if _MODEL not in context.record.modules:
        return 'following it needs the strategy model, with model.kind = "evidence"'
    return None


class Translation(Strategy):
    needs = (Places,)

    def generate(self, context: Context) -> Iterator[TaughtPolicy]:
        """Follows the latest source that fits, preferring those of this very maze."""
        record, sources = context.record, []
        for index, source in enumerate(context.library):
            if source.robot == record.robot or "role" in source.about:  # Motions are `hierarchy`'s concern.
                continue
            if why := _why_incompatible(source, context):
                record.note(f"passed over {source.title} as a teacher: {why}")
            else:
                sources.append((source.about["maze"] == record.about["maze"], index))
        if sources:
            _, index = max(sources)
            setup = {"source": index, "credit": context.settings.translation.credit}
            yield TaughtPolicy(f"taught by {context.library[index].task}", setup)
