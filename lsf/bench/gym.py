"""What a step of `lsf learn` costs, and how much of that is the environment's own."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium

from lsf.bench import Line
from lsf.bench.learners import fusion_of
from lsf.experiments.extensions import Extensions
from lsf.experiments.plan import Plan
from lsf.experiments.reading import Overrides, resolve

_ENVIRONMENT, _STEPS = "Hopper-v5", 30_000


class _Timed(gymnasium.Wrapper):
    seconds = 0.0

    def step(self, action: Any) -> Any:
        start = time.thread_time()
        result = self.env.step(action)
        self.seconds += time.thread_time() - start
        return result


def lines() -> Iterator[Line]:
    for strategy in ("feedback", "linear", "gait"):
        env, table = (
            _Timed(gymnasium.make(_ENVIRONMENT)),
            {"tasks": [{"name": "timed", "world": "gym:<env>"}]},
        )
        overrides = Overrides(steps=_STEPS, settings={"strategies": [strategy]})
        fusion = fusion_of(
            Plan.prepare(resolve(table, "bench", Path(), overrides), Extensions(env=env), False)
        )
        fusion.take_turn()  # loads the kernels
        env.seconds, start = 0.0, time.thread_time()
        fusion.learn_until(fusion.budget)
        share = 100 * env.seconds / (time.thread_time() - start)
        yield Line(f"`{strategy}` in {_ENVIRONMENT}, share inside env.step", share, "%", 75, at_least=True)
