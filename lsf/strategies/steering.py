"""LS-Steering (ours): a fast gait by CMA-ES, and then a network that steers and steadies it, by PPO.

PPO alone settles on short, careful steps. A search over whole strides finds a run in a tenth of the steps.
"""

from collections.abc import Iterator

import numpy as np

from lsf.fusion.context import Behavior, Context, Strategy
from lsf.learning.evolution import Evolution
from lsf.learning.ppo import Rates, first_arrays
from lsf.tasks.foreign.open_floor import OpenFloor
from lsf.tasks.foreign.walk import HIDDEN, Walk, gait_size, input_size, ppo_over

_ROBOTS = 32
_SEARCH_SHARE = 0.12
"""Of the budget."""
_RESTRAINT = 1e-4
"""The price of a gait's squared size. Without it the search drifts where the motors are saturated."""
_SPREAD, _HORIZON = 0.5, 4.0
"""The first σ of the noise on the controls, and 1 / (1 − γ) in the robot's time scale."""
_TRACE_TIME, _DIVERGENCE, _ENTROPY = 1.3, 0.04, 0.002


class SteeredGait(Behavior):
    KIND = "steered-gait"

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        """One generation, or one update."""
        task, count = context.get(OpenFloor), min(_ROBOTS, most)
        legs = task.legs
        if not self.arrays:
            size = input_size(legs)
            self.arrays |= first_arrays(size, size, legs.model.nu, HIDDEN, _SPREAD, rng)
        if not self.arrays["updates"][0] and context.progress < _SEARCH_SHARE:
            return self._search(context, count, rng)
        ppo, share = ppo_over(legs, self.arrays), legs.dt / legs.time_scale
        walked = task.play(context, Walk.of(legs, self.arrays), count, np.exp(ppo.log_spread), rng)
        discount, trace_decay = np.exp(-share / _HORIZON), np.exp(-share / _TRACE_TIME)
        rates = Rates(discount, trace_decay, _DIVERGENCE, 1e-3, _ENTROPY, epochs=5, minibatches=4)
        ppo.update(walked.rollout, np.ones(legs.model.nu, bool), rates.eased(context.progress), rng)
        context.record.status = f"{walked.speeds.mean():.2f} m/s on course while exploring"
        return walked.results

    def _search(self, context: Context, count: int, rng: np.random.Generator) -> np.ndarray:
        task = context.get(OpenFloor)
        size = gait_size(task.legs)
        evolution = Evolution(self.arrays, np.zeros(size), np.eye(size), _ROBOTS)
        gaits = np.array(evolution.ask(rng)[:count])
        results, velocities = task.try_gaits(context, gaits, rng)
        fitness = context.task.score(results) - _RESTRAINT * (gaits**2).sum(axis=1)
        evolution.tell(list(gaits), fitness)
        best = velocities[fitness.argmax()]
        self.arrays["gait"] = gaits[fitness.argmax()]
        self.arrays["forward"] = best / max(np.linalg.norm(best), 1e-9)
        context.record.status = f"a gait of {np.linalg.norm(best):.2f} m/s"
        return results


class Steering(Strategy):
    needs = (OpenFloor,)

    def generate(self, context: Context) -> Iterator[SteeredGait]:
        yield SteeredGait("steered gait")
