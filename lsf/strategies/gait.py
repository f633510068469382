"""LS-Gait (ours): a periodic motion of a joint set, improved by CMA-ES with a candidate per episode."""

import functools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lsf.arrays import Floats
from lsf.control.episodes import Constant
from lsf.control.gait import Gait, GaitSpace
from lsf.fusion.context import Context, Strategy
from lsf.fusion.motions import Motion
from lsf.learning.evolution import Evolution, covariance_in
from lsf.robots.robot import Robot
from lsf.tasks.motion import MotionTask
from lsf.worlds.body import Body
from lsf.worlds.outcome import Outcome


class GaitSearch(Motion):
    promise = 1.5

    def controller(self, robot: Robot, body: Body, learning: Context | None) -> tuple[Gait, Constant]:
        return self._controller(robot, self.arrays["mean"], body)

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        """One generation. Each candidate has its own random stream, so threads change nothing."""
        task = context.task
        assert isinstance(task, MotionTask)
        evolution = context.once(self.name, lambda: self._evolution(context, task.machine))
        candidates = evolution.ask(rng)[:most]

        def play(candidate: Floats, seed: int) -> np.ndarray:
            controller = functools.partial(self._controller, task.machine, candidate)
            return task.play(controller, 1, np.random.default_rng(seed))

        task.bodies()  # The scenes are built before the threads ask for them.
        pool = context.once("threads", lambda: ThreadPoolExecutor(context.threads))
        results = np.concatenate(list(pool.map(play, candidates, rng.integers(2**63, size=len(candidates)))))
        evolution.tell(
            candidates, np.where(results["outcome"] == Outcome.DIVERGED, -np.inf, results["return"])
        )
        return results

    def _controller(self, robot: Robot, vector: Floats, body: Body) -> tuple[Gait, Constant]:
        setup, space = self.setup, GaitSpace(self.joints, robot)
        motor = space.motor(
            vector, body, setup["pose"], self.stride_ticks(robot), setup["rests"], setup["slowness"]
        )
        return motor, Constant()

    def _evolution(self, context: Context, robot: Robot) -> Evolution:
        space, settings = GaitSpace(self.joints, robot), context.settings.motion
        start = space.at_rest()
        covariance = np.eye(len(start))
        if self.parent is None:
            covariance *= settings.search_width**2
        else:  # It goes on with its parent's search, and looks a little way in every new direction.
            parent = context.record.modules[self.parent]
            assert isinstance(parent, GaitSearch)
            lift = space.lift_from(GaitSpace(parent.joints, robot))
            start = lift @ parent.arrays["mean"]
            covariance = lift @ covariance_in(parent.arrays) @ lift.T + settings.derived_width**2 * covariance
        return Evolution(self.arrays, start, covariance, settings.population)


class GaitStrategy(Strategy):
    needs = (MotionTask,)

    def generate(self, context: Context) -> Iterator[GaitSearch]:
        task = context.task
        if isinstance(task, MotionTask):
            for joints in task.first_joint_sets:
                yield GaitSearch(f"gait {joints}", task.setups[joints])
