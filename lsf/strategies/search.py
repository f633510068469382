"""A motion whose parameters CMA-ES searches, with a candidate per episode."""

import numpy as np

from lsf.arrays import Floats
from lsf.control import python
from lsf.control.controller import Controller
from lsf.fusion.context import Context
from lsf.learning.evolution import Evolution
from lsf.robots.robot import Robot
from lsf.tasks.joints import Joints, Motion, runnable
from lsf.tasks.racing import fitness, race


class Search(Motion):
    """Parameters should be of order 1. `arrays["mean"]` holds the best guess."""

    promise = 1.5

    def first_guess(self, robot: Robot) -> Floats:
        raise NotImplementedError

    def controller_of(self, parameters: Floats, robot: Robot) -> Controller | python.Controller:
        raise NotImplementedError

    def first_distribution(self, context: Context, robot: Robot) -> tuple[Floats, Floats]:
        """The mean and covariance of the first generation."""
        mean = np.asarray(self.first_guess(robot), float)
        return mean, np.eye(len(mean)) * context.settings.motion.search_width**2

    def controller(self, robot: Robot) -> Controller | python.Controller:
        return self.controller_of(self.arrays["mean"] if self.arrays else self.first_guess(robot), robot)

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        """One generation. Late in a task fine differences count, so more of it plays every trial."""
        task, settings = context.get(Joints), context.settings.motion
        robot, self.setup = task.machine, task.setup | self.setup
        evolution = context.once(
            self.name,
            lambda: Evolution(self.arrays, *self.first_distribution(context, robot), settings.population),
        )
        candidates = evolution.ask(rng)[:most]
        controllers = [runnable(self.controller_of(each, robot), robot) for each in candidates]
        share = np.interp(context.progress, (0, 1), settings.finalists)
        finalists = 2 * max(1, round(share * settings.population / 2))  # Even, to suit two cores.
        results = race(task, controllers, finalists, rng, context.in_threads)
        evolution.tell(candidates, fitness(results))
        return results
