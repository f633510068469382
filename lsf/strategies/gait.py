"""LS-Gait (ours): a periodic motion of a joint set, improved by CMA-ES."""

from collections.abc import Iterator
from typing import Self, cast

import numpy as np

from lsf.arrays import Floats
from lsf.control.gait import Gait, GaitSpace
from lsf.control.policy import Rhythm
from lsf.fusion.context import Behavior, Context, Strategy
from lsf.learning.evolution import covariance_in
from lsf.robots.robot import Robot
from lsf.strategies.search import Search
from lsf.strategies.vector_search import VectorSearch
from lsf.tasks.joints import Joints, JointSetMotion, OpenLoop
from lsf.tasks.vectors import Continuous, Vectors

_TYPICAL_CYCLE = 32
"""In steps. The first generation's cycles lie mostly between a third of it and three times it."""
_FIRST_WIDTHS = (0.5, 0.15, 0.6)
"""Of the frequency's half logarithm, the offsets and the amplitudes."""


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


class VectorGait(VectorSearch):
    """The same gait, of a task's actions. Its parameters are as a `GaitSpace`'s, and its time is in steps."""

    KIND = "vector-gait"
    population = 16
    """Large enough to see past the nearest frequency that works a little."""

    def first_widths(self, task: Vectors) -> Floats:
        return np.repeat(_FIRST_WIDTHS, [1, task.action_size, 2 * task.action_size])

    def policy_of(self, parameters: Floats, task: Vectors) -> Rhythm:
        bound = np.ones(task.action_size)
        gait = Gait(
            period=1.0,
            waves=parameters[1:].reshape(3, -1),
            frequency=min(np.exp(2 * parameters[0]) / _TYPICAL_CYCLE, 0.5),
            rest=0 * bound,
            low=-bound,
            high=bound,
            stride_ticks=task.time_limit,
            time_scale=1.0,
            rests=False,
        )
        return Rhythm(gait, task.time_limit, task.action_size)


class GaitStrategy(Strategy):
    needs = (Joints | Continuous, OpenLoop | Continuous)

    def generate(self, context: Context) -> Iterator[Behavior]:
        if context.find(Continuous):
            yield VectorGait("gait")
            return
        task = context.get(Joints)
        for name in task.first_joint_sets:
            if f"gait {name}" not in context.record.modules:
                yield GaitSearch(f"gait {name}", GaitSearch.first_setup(task, name))
