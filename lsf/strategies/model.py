"""LS-Model: a dynamics and a reward model for a maze. MixFS starts from an earlier task's A_a and d_a."""

import itertools
from collections.abc import Iterator

import numpy as np

from lsf.arrays import Floats, Store
from lsf.fusion.context import Context, Observer, Strategy
from lsf.learning.boltzmann import Schedule
from lsf.learning.dynamics import FeatureMap, MixFS
from lsf.learning.gradient_model import GradientModel, embed_rewards
from lsf.navigation.evidence_model import EvidenceModel, Weighing
from lsf.tasks.maze import MazeTask
from lsf.worlds.zones import GOAL_REWARD


class MazeModel(Observer):
    def model(self, context: Context) -> EvidenceModel | GradientModel:
        return context.once(self.name, lambda: self._build(context))

    def _build(self, context: Context) -> EvidenceModel | GradientModel:
        task, settings, store = context.task, context.settings.model, self.arrays
        assert isinstance(task, MazeTask)
        basis, actions = task.basis, len(task.actions(context))
        if settings.kind == "evidence":
            weighing = Weighing(
                settings.doubt, settings.memory, settings.blocked_penalty, settings.repeat_penalty
            )
            return EvidenceModel.stored(store, basis, actions, task.landmarks(settings.knows_goal), weighing)
        if "b" not in store:
            store["b"] = np.repeat(known_rewards(task, settings.knows_goal)[:, None], actions, axis=1)
        dynamics: FeatureMap | MixFS
        if settings.kind == "mixfs":
            dynamics = MixFS.stored(store, basis, actions)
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


def known_rewards(task: MazeTask, knows_goal: bool) -> Floats:
    """The reward model's first weights: the goal and the forbidden places, from every heading."""
    maze, centres = task.maze, task.basis.centres
    places = [(maze.goal, GOAL_REWARD)] if knows_goal else []
    for zone in maze.forbidden:
        low, high = np.array(zone.box[:2]), np.array(zone.box[2:])
        inside = centres[((low <= centres[:, :2]) & (centres[:, :2] <= high)).all(axis=1), :2]
        places += [(tuple(place), zone.reward) for place in np.unique([(low + high) / 2, *inside], axis=0)]
    if not places:
        return np.zeros(len(centres))
    cases = list(itertools.product(places, np.unique(centres[:, 2:], axis=0)))
    points = np.array([(*place, *heading) for (place, _), heading in cases])
    return embed_rewards(task.basis, points, np.array([reward for (_, reward), _ in cases]))


def rescaled(source: Store, ratio: float) -> Store:
    """A_a and d_a for a maze whose corridors are `ratio` times as many units wide."""
    units = np.ones(source["d"].shape[1])
    units[:2] = ratio
    return {"A": source["A"] * units[:, None] / units, "d": source["d"] * units}


class ModelStrategy(Strategy):
    supplementary = True

    def generate(self, context: Context) -> Iterator[MazeModel]:
        task, settings = context.task, context.settings.model
        if not isinstance(task, MazeTask) or not task.actions(context) or any(context.record.all(MazeModel)):
            return
        model = MazeModel(settings.kind)
        for record in context.library if settings.carry and settings.kind != "simple" else ():
            source = record.modules.get(settings.kind)
            if source is None or record.robot != task.robot:
                continue
            if record.about["action_space"] != context.record.about["action_space"]:
                context.record.note(f"passed over the model of {record.title}: it has other actions")
                continue
            model.arrays = rescaled(source.arrays, task.maze.corridor / record.about["corridor"])
            model.setup["carried_from"] = record.task
        yield model
