"""A motion whose parameters CMA-ES searches, with a candidate per episode."""

import numpy as np

from lsf.arrays import Floats
from lsf.control import python
from lsf.control.controller import Controller
from lsf.fusion.context import Context
from lsf.learning.evolution import Evolution
from lsf.robots.robot import Robot
from lsf.tasks.joints import Joints, Motion, play_in_trials, runnable
from lsf.worlds.outcome import Outcome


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
        """One generation. Each candidate has its own random stream, so threads change nothing."""
        task, population = context.get(Joints), context.settings.motion.population
        robot, self.setup = task.machine, task.setup | self.setup
        evolution = context.once(
            self.name, lambda: Evolution(self.arrays, *self.first_distribution(context, robot), population)
        )
        candidates = evolution.ask(rng)[:most]

        def play(parameters: Floats, seed: int) -> np.ndarray:
            controller = runnable(self.controller_of(parameters, robot), robot)
            return play_in_trials(task, controller, 1, np.random.default_rng(seed))

        results = np.concatenate(
            context.in_threads(play, candidates, rng.integers(2**63, size=len(candidates)))
        )
        evolution.tell(
            candidates, np.where(results["outcome"] == Outcome.DIVERGED, -np.inf, results["return"])
        )
        return results
