"""The map that `lsf` learns by acting, and the behaviour that plans on it."""

from collections.abc import Iterator

import numpy as np

from lsf.arrays import Store
from lsf.control.episodes import Learner
from lsf.fusion.context import Behavior, Context
from lsf.fusion.library import Record
from lsf.fusion.models import MazeModel
from lsf.fusion.needs import Places, Poses
from lsf.navigation import format_1
from lsf.navigation.planner import Map, Planner
from lsf.navigation.storing import closeness, felt_ground, felt_walls, planner_over, restored, stored
from lsf.tasks.mapped import GrowingModel

MODEL = "evidence"


def map_arrays(record: Record) -> Store:
    """The record's map, converted if format 1 stored it."""
    model = record.modules[MODEL].arrays
    if not format_1.is_format_1(model):
        return model
    route = record.arrays.get("greedy_path") if "path_ratio" in record.figures else None
    return format_1.converted(model, None if route is None else route.astype(float), record.about)


class EvidenceMap(MazeModel, GrowingModel):
    """What each action does, and the ground, walls and dangers that the robot has met."""

    KIND = "map"

    def map(self, context: Context) -> Map:
        actions, price = len(context.get(Poses).actions(context)), context.settings.maze.unknown_price

        def restore() -> Map:
            known, record = restored(map_arrays(context.record), actions, price), context.record
            if "goes_on_from" in record.about and not len(record.episodes):
                # It starts as the last run ended, and not with tests of old walls.
                stored(known)["walls"]["felt"] = known.lattice.totals["episode"][0]
            return known

        return context.once(self.name, restore)

    def planner(self, context: Context, learning: bool) -> Planner:
        task, settings = context.get(Poses), context.settings
        goal = task.goal(context) if settings.model.knows_goal else np.zeros(3)
        known = self.map(context)
        return planner_over(known, task.unit, goal, task.has_heading, settings.maze, learning, task.feels)

    def model(self, context: Context) -> Planner:
        return context.once((self.name, "observer"), lambda: self.planner(context, learning=True))

    def save(self, context: Context) -> None:
        self.arrays = stored(self.map(context))

    def extent(self) -> int:
        return int(np.count_nonzero(self.arrays.get("node_trodden", 0)))

    def carry_from(self, context: Context, source: Record) -> None:
        """Takes what a task of the same robot and actions knows of them, and its map if that fits too."""
        about, own, known = source.about, context.record.about, source.modules[self.name].arrays
        same = any(key in about and about[key] == own.get(key) for key in ("maze", "layout"))
        if same or (context.settings.maze.keep_map and about["corridor"] == own["corridor"]):
            self.arrays = {key: array.copy() for key, array in map_arrays(source).items()}
            self.arrays["found"][:] = 0.0
            if not same:  # Every wall is due to be tested again.
                self.arrays["episode"] += context.settings.maze.recheck
            context.record.note(f"starts from the map of {source.title}")
        elif format_1.is_format_1(known):
            self.arrays["actions"] = format_1.converted_actions(known, about["corridor"])
        elif "actions" in known:
            self.arrays["actions"] = known["actions"].copy()

    def planners(self, context: Context) -> Iterator[Behavior]:
        # A taught behaviour plans too. A second planner would explore the maze afresh, for nothing.
        if not any(behavior.promise > 0 for behavior in context.record.all(PlannedPolicy)):
            yield PlannedPolicy("planner")


class PlannedPolicy(Behavior):
    """Plans on the task's map, and keeps nothing of its own."""

    KIND = "planner"
    promise = 3.0
    """Its first episodes in a large maze all fail, and `scratch` would do no better."""

    def learner(self, context: Context, learning: bool) -> Learner:
        model, about, task = context.get(EvidenceMap).arrays, context.record.about, context.find(Places)
        is_as_stored = task and format_1.is_format_1(model) and about["maze"] == task.maze.fingerprint()
        if is_as_stored and not learning and "theta" in self.arrays:
            return format_1.FrozenValues(model, self.arrays, about)
        return self.planner(context, learning)

    def planner(self, context: Context, learning: bool) -> Planner:
        model = context.get(EvidenceMap)
        return context.once((self.name, "planner", learning), lambda: model.planner(context, learning))

    def report_arrays(self, context: Context) -> Store:
        """The values are those of the last episode with learning off."""
        unit, known = context.get(Poses).unit, self.planner(context, learning=False).map
        learned = context.get(EvidenceMap).map(context)
        arrays: Store = {"known_walls": felt_walls(stored(learned), unit).astype(np.float32)}
        if task := context.find(Places):
            arrays["value_map"] = task.value_map(closeness(known, task.basis.centres[:, :2] / unit)[:, None])
        else:
            arrays["trodden"], arrays["barred"] = (
                each.astype(np.float32) for each in felt_ground(learned, unit)
            )
        return arrays
