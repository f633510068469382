"""LS-Translation (ours): a behaviour that follows what a robot of another form has learned of this maze."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lsf.arrays import Store
from lsf.control.episodes import Learner
from lsf.fusion.context import Context, Strategy
from lsf.fusion.library import Record
from lsf.fusion.needs import Places
from lsf.navigation.storing import planner_over, restored
from lsf.navigation.translation_guide import BEARINGS, BearingTable, Follower, Guide
from lsf.strategies.navigating import MODEL, PlannedPolicy, map_arrays
from lsf.tasks.maze import maze_differences
from lsf.worlds.outcome import Outcome

_PROMISE = 2.0 * PlannedPolicy.promise
_MOST_SAVED_CREDIT = 3
"""How many further failures a teacher's past successes can excuse."""


class TaughtPolicy(PlannedPolicy):
    """`setup` has the `source`'s index in the library, and its `credit`: the failures that would drop it."""

    KIND = "taught-planner"

    @property
    def promise(self) -> float:  # type: ignore[override]
        """Above the planner's while the teacher is in credit, so that it is tried first and kept."""
        return _PROMISE if self.setup["credit"] else -_PROMISE

    def learner(self, context: Context, learning: bool) -> Learner:
        task, settings, own = (
            context.get(Places),
            context.settings.translation,
            self.planner(context, learning),
        )
        if "anchors" in self.arrays:  # Format 1 kept no map of the source, so it goes on by its own.
            return super().learner(context, learning)
        if not self.arrays:  # With its own copy of the map, it can be handed on to any other run.
            source = context.library[self.setup["source"]]
            self.arrays.update({key: array.copy() for key, array in map_arrays(source).items()})
            self.setup["unit"] = source.about["corridor"]
        actions, known = len(task.actions(context)), restored(self.arrays, len(self.arrays["actions"]), 1.0)
        teacher = planner_over(
            known, self.setup["unit"], own.goal, False, context.settings.maze, learning=False
        )
        return Follower(
            Guide(teacher, settings.wear, np.ones(len(self.arrays["tile_i"]) + 2), np.zeros(2)),
            BearingTable.stored(self.arrays, actions, task.unit),
            own._replace(scores=np.zeros(actions)),
            settings.guided_temperature,
            settings.own_temperature,
            learning,
            preferences=np.zeros(actions),
            policy=np.zeros(actions),
        )

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        """The turn ends as soon as the credit is spent."""
        most_credit, results = context.settings.translation.credit + _MOST_SAVED_CREDIT, []
        for _ in range(min(most, context.settings.selection.behavior_interval)):
            results.append(super().train(context, 1, rng))
            change = 1 if results[-1]["outcome"][0] == Outcome.GOAL else -1
            self.setup["credit"] = min(max(self.setup["credit"] + change, 0), most_credit)
            if not self.setup["credit"]:
                break
        return np.concatenate(results)

    def report_arrays(self, context: Context) -> Store:
        task, rows = context.get(Places), range(1 - BEARINGS // 2, 1 + BEARINGS // 2)
        context.record.about.update(
            source_actions=[f"{360 * row / BEARINGS:+.0f}°" for row in rows],
            target_actions=list(task.actions(context)),
        )
        return super().report_arrays(context) | {"translation_table": self.arrays["translation"][rows]}


def _is_same_maze(about: dict[str, Any], own: dict[str, Any]) -> bool:
    """The start and the goal may differ, since a map serves any."""
    return "layout" not in maze_differences(about, own)


def _why_incompatible(source: Record, context: Context) -> str | None:
    """Why another robot's task cannot teach this one."""
    about, own = source.about, context.record.about
    if "maze" not in about:
        return "its states are not places in a maze"
    if about["grid"]["headings"]:
        return "its states include a heading, and only a robot that moves in world directions can teach"
    if about["bounds"] != own["bounds"]:
        return "it learned a different maze, with other bounds"
    if not _is_same_maze(about, own) and not context.settings.translation.any_maze:
        return "it learned a different maze; to follow it anyway, use --set translation.any_maze=true"
    if MODEL not in source.modules:
        return "it kept no map; let it learn by the method lsf"
    if not source.figures.get("success"):
        return "it has not learned the way to the goal; give it more episodes"
    if MODEL not in context.record.modules:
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
                sources.append((_is_same_maze(source.about, record.about), index))
        if sources:
            _, index = max(sources)
            setup = {"source": index, "credit": context.settings.translation.credit}
            yield TaughtPolicy(f"taught by {context.library[index].task}", setup)
