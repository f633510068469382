"""LS-Linear (ours): actions as a linear function of what is sensed, improved by CMA-ES."""

from collections.abc import Iterator

import numpy as np

from lsf.arrays import Floats
from lsf.control.feedback import Feedback, input_count
from lsf.fusion.context import Behavior, Context, Strategy
from lsf.learning.network import Network
from lsf.robots.robot import Robot
from lsf.strategies.feedback import FeedbackPolicy, fresh_policy
from lsf.strategies.search import Search
from lsf.strategies.vector_linear import LinearSearch, linear_widths
from lsf.tasks.joints import Joints
from lsf.tasks.vectors import Vectors


class LinearMotion(Search):
    """A robot's feedback controller, with no hidden layer."""

    KIND = "linear-motion"

    def first_distribution(self, context: Context, robot: Robot) -> tuple[Floats, Floats]:
        widths = linear_widths(input_count(len(robot.joints)), len(robot.joints))
        return np.zeros_like(widths), widths**2

    def controller_of(self, parameters: Floats, robot: Robot) -> Feedback:
        blank = self._policy().controller(robot)
        network = Network.over(parameters.astype(np.float32), [len(each) for each in blank.values])
        return blank._replace(layers=network.layers)

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        if not self.arrays:
            self._policy().begin(context, rng)
        return super().train(context, most, rng)

    def _policy(self) -> FeedbackPolicy:
        return FeedbackPolicy(self.name, self.setup, arrays=self.arrays)


class Linear(Strategy):
    needs = (Joints | Vectors,)

    def generate(self, context: Context) -> Iterator[Behavior]:
        if context.find(Vectors):
            yield LinearSearch("linear")
        elif not context.find(LinearMotion):
            task = context.get(Joints)
            setup = fresh_policy(context).setup | {
                "hidden": [],
                "free": [True] * len(task.machine.joints),
                "command_share": 1.0,
                "command_range": (task.stepping.speeds * task.recipe.commanded).tolist(),
            }
            yield LinearMotion("linear", setup)
