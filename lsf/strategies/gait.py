"""LS-Gait (ours): a periodic motion of a joint set, improved by CMA-ES."""

from collections.abc import Iterator
from typing import Self, cast

import numpy as np

from lsf.arrays import Floats
from lsf.control.gait import Gait, GaitSpace
from lsf.fusion.context import Context, Strategy
from lsf.learning.evolution import covariance_in
from lsf.robots.robot import Robot
from lsf.strategies.search import Search
from lsf.tasks.joints import Joints, JointSetMotion, OpenLoop


class GaitSearch(Search, JointSetMotion):
    KIND = "gait"

    def first_guess(self, robot: Robot) -> Floats:
        return GaitSpace(self.joints, robot).at_rest()

    def controller_of(self, parameters: Floats, robot: Robot) -> Gait:
        setup, space = self.setup, GaitSpace(self.joints, robot)
        return space.gait(
            parameters, setup["pose"], robot.ticks(setup["stride"]), setup["rests"], setup["slowness"]
        )

    def first_distribution(self, context: Context, robot: Robot) -> tuple[Floats, Floats]:
        """A child goes on with its parent's search, and looks a little way in every new direction."""
        if self.parent is None:
            return super().first_distribution(context, robot)
        parent = cast(Self, context.record.modules[self.parent])
        lift = GaitSpace(self.joints, robot).lift_from(GaitSpace(parent.joints, robot))
        added = context.settings.motion.derived_width**2 * np.eye(len(lift))
        return lift @ parent.arrays["mean"], lift @ covariance_in(parent.arrays) @ lift.T + added


class GaitStrategy(Strategy):
    needs = (Joints, OpenLoop)

    def generate(self, context: Context) -> Iterator[GaitSearch]:
        task = context.get(Joints)
        for name in task.first_joint_sets:
            if f"gait {name}" not in context.record.modules:
                yield GaitSearch(f"gait {name}", GaitSearch.first_setup(task, name))
