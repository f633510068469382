"""The behaviours that move a robot's joints, in the abstract."""

import functools
from typing import Any

from lsf.control.episodes import Learner
from lsf.control.practice import Motor
from lsf.fusion.context import Behavior, Context
from lsf.fusion.needs import Need
from lsf.robots.joint_sets import JointSet
from lsf.robots.robot import Robot
from lsf.worlds.body import Body


class Motion(Behavior, Need):
    """A behaviour that moves a robot's joints. Its setup is enough to run it in any other task."""

    wanted = "a motion that another strategy has trained"

    def controller(self, robot: Robot, body: Body, learning: Context | None) -> tuple[Motor, Learner]:
        """Frozen, unless given the context to learn in."""
        raise NotImplementedError

    @functools.cached_property
    def joints(self) -> JointSet:
        return JointSet.from_table(self.setup["joints"])

    def stride_ticks(self, robot: Robot) -> int:
        return robot.ticks(self.setup["stride"])

    def child(self, name: str, **changes: Any) -> Motion:
        """A candidate that will take over what this has learned, if it is selected."""
        return type(self)(
            f"{self.name} > {name}", self.setup | changes, self.name, stats=self.stats.for_child()
        )


def best_trained(context: Context) -> list[Motion]:
    """The motion to derive others from, if any: deriving from all would spread the episodes too thin."""
    best = max(context.record.all(Motion), key=lambda motion: motion.stats.mean, default=None)
    return [best] if best and best.stats.trained_enough(context.settings.selection) else []
