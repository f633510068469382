"""What a decision costs, with the world and fusion's bookkeeping included."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lsf.bench import Line
from lsf.experiments.extensions import Extensions
from lsf.experiments.folder import Job
from lsf.experiments.plan import Plan
from lsf.experiments.reading import Overrides, resolve
from lsf.fusion.algorithm import Fusion
from lsf.fusion.context import Observer

_PEERS_DYNA = {
    "maze.directions": 4,
    "q.trace_decay": 0.0,
    "model.step_size.initial": 0.1,
    "planning": {"before_episode": 40, "step_size.initial": 0.1},
}
_LARGE = {"maze.resolution": 12.0}  # 6,400 bases on `hard`


def planned(task: dict[str, Any], method: str, episodes: int | None = None, **others: Any) -> Plan:
    overrides = Overrides(episodes=episodes, methods=[method], **others)
    return Plan.prepare(resolve({"tasks": [task]}, "bench", Path(), overrides), Extensions(), False)


def fusion_of(plan: Plan, run: int = 0, threads: int = 1) -> Fusion:
    return plan.fusion(Job(0, run), 0, [], plan.rng(Job(0, run), 0), threads)


def _decision_cost(method: str, episodes: int, runs: int, settings: dict[str, Any]) -> float:
    plan = planned({"maze": "hard"}, method, episodes, settings=settings)
    fusion_of(plan).take_turn(1)  # loads the kernels
    decisions, start = 0, time.process_time()
    for run in range(runs):
        fusion = fusion_of(plan, run)
        fusion.learn_until(episodes)
        decisions += fusion.rows["decisions"].sum()
    return (time.process_time() - start) / decisions


def _megabytes(part: Any) -> float:
    if isinstance(part, tuple):
        return sum(map(_megabytes, part))
    return part.nbytes / 1e6 if isinstance(part, np.ndarray) else 0.0


def lines() -> Iterator[Line]:
    yield Line("Q(λ) decision", _decision_cost("q-lambda", 1000, 20, {}), "cpu", 0.1, 3.35)
    simple = _PEERS_DYNA | {"model.kind": "simple"}
    yield Line(
        "Dyna decision, Simple", _decision_cost("lsf-mixfs-untuned", 1000, 10, simple), "cpu", 0.25, 5.0
    )
    yield Line(
        "Dyna decision, MixFS", _decision_cost("lsf-mixfs-untuned", 1000, 10, _PEERS_DYNA), "cpu", 0.4, 9.6
    )
    yield Line("lsf decision, on its map", _decision_cost("lsf", 100, 20, {}), "cpu", 1.1)
    fusion = fusion_of(planned({"maze": "hard"}, "lsf-mixfs", 1, settings=_LARGE))
    fusion.candidates()
    model = next(fusion.record.all(Observer)).model(fusion.context)
    yield Line("MixFS model of 6,400 bases and 16 actions, full", _megabytes(model), "MB", 200)
