"""Tasks with few enough states for a Q-table: the worlds of the action-translation paper."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from lsf.arrays import Floats
from lsf.fusion.context import Behavior, Context
from lsf.fusion.library import Record
from lsf.fusion.needs import Tables
from lsf.learning.tables import table_basis
from lsf.tasks.choice import ChoiceTask
from lsf.worlds import doors, push, signed_grid
from lsf.worlds.outcome import Outcome
from lsf.worlds.trajectory import Trajectory


class TabularTask(ChoiceTask, Tables):
    strategies = ("table",)
    discount = 0.9

    def __init__(
        self, name: str, robot: str, field: str, levels: tuple[int, ...], actions: tuple[str, ...]
    ) -> None:
        """Tasks in one `field` share their states and their goal. `levels` are those of each component."""
        self.name, self.robot, self.field, self.levels, self._actions = name, robot, field, levels, actions
        self.basis = table_basis(levels)

    def about(self, library: Sequence[Record]) -> dict[str, Any]:
        return {"measure": "decisions", "field": self.field, "actions": list(self._actions)}

    def actions(self, context: Context) -> tuple[str, ...]:
        return self._actions

    def score(self, results: np.ndarray) -> Floats:
        """The paper's time is the count of steps."""
        return results["return"] / results["decisions"]


class DoorsTask(TabularTask):
    def __init__(self, name: str, share: float) -> None:
        actions = tuple(f"door {door}" for door in range(doors.DOORS))
        super().__init__(name, "visitor", f"doors {share:.0%}", (doors.ROOMS, doors.SIGNS), actions)
        self.share = share

    def make_world(self, context: Context) -> doors.DoorsWorld:
        return doors.DoorsWorld.of(self.share)


class GridTask(TabularTask):
    def __init__(self, name: str, share: float, side: int = 5, goal: int = 24) -> None:
        levels, field = (side**2 + signed_grid.SIGNS, side**2), f"grid {share:.0%} {side} {goal}"
        super().__init__(name, "walker", field, levels, signed_grid.ACTIONS)
        self.layout = share, side, goal

    def make_world(self, context: Context) -> signed_grid.SignedGrid:
        return signed_grid.SignedGrid.of(*self.layout)


class PushTask(TabularTask):
    def __init__(self, name: str, robot: str, moves: Mapping[str, tuple[int, int]]) -> None:
        super().__init__(name, robot, "push", (push.STATES,), tuple(moves))
        self.moves = moves

    def make_world(self, context: Context) -> push.PushWorld:
        return push.PushWorld.of(self.moves)

    def record(
        self, context: Context, behavior: Behavior, rng: np.random.Generator, learning: bool
    ) -> Trajectory:
        recorder = self.world(context).recorder  # type: ignore[attr-defined]
        recorder.rewind()
        outcome = Outcome(self.run(context, behavior, 1, rng, learning)["outcome"][0])
        return Trajectory(recorder.recorded(), self.actions(context), outcome)


TABULAR_TASKS: dict[str, Callable[[str], TabularTask]] = {
    "dual-100": lambda name: DoorsTask(name, 1.0),
    "dual-50": lambda name: DoorsTask(name, 0.5),
    "dual-0": lambda name: DoorsTask(name, 0.0),
    "grid-100": lambda name: GridTask(name, 1.0),
    "grid-50": lambda name: GridTask(name, 0.5),
    "grid-0": lambda name: GridTask(name, 0.0),
    "grid-0-centre": lambda name: GridTask(name, 0.0, side=7, goal=24),
    "push-source": lambda name: PushTask(name, "pivoting pusher", push.SOURCE_ACTIONS),
    "push": lambda name: PushTask(name, "steering pusher", push.TARGET_ACTIONS),
}
"""By the world's name, each taking the task's."""
