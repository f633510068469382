"""What users wait for, by the clock: whole commands, and the gain from a second worker."""

import tempfile
import time
from collections.abc import Iterator

import numpy as np

from lsf.bench import Line
from lsf.bench.learners import fusion_of, planned
from lsf.bench.processes import cost_of
from lsf.errors import LsfError


def _seconds(folder: str, command: str, **environment: str) -> float:
    return cost_of(folder, command, **environment).seconds


def worker_lines() -> Iterator[Line]:
    plan = planned({"recipe": "sprint"}, "lsf", 640, settings={"strategies": ["gait"]})
    times, returns = [], []
    fusion_of(plan).take_turn(1)
    for threads in (1, 2):
        fusion, start = fusion_of(plan, threads=threads), time.perf_counter()
        fusion.learn_until(fusion.budget)
        times.append(time.perf_counter() - start)
        returns.append(fusion.rows["return"])
    if not np.array_equal(returns[0], returns[1]):
        raise LsfError("two threads learned something other than one did")
    yield Line("Two threads over one, in a gait search", times[0] / times[1], "×", 1.8, at_least=True)

    with tempfile.TemporaryDirectory() as folder:
        command = "maze easy2 --robot humanoid --methods q-lambda"
        _seconds(folder, f"{command} --episodes 1")
        one, two = (_seconds(folder, f"{command} --episodes 30 --runs 12 --jobs {jobs}") for jobs in (1, 2))
    yield Line(f"Two workers over one, whole command ({one:.0f} s)", one / two, "×", 1.8, at_least=True)


def lines() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        for command, limit in (("--help", 0.5), ("list", 0.5), ("maze hard", 6)):
            warm = min(_seconds(folder, command) for _ in range(3))
            yield Line(f"lsf {command}", warm, "s", limit)
        cold = _seconds(folder, command, LSF_CACHE=folder)
        yield Line("Compiling for that, the first time", cold - warm, "s", 45)
        _seconds(folder, "pretrain sprint --strategies gait --episodes 16 --out motion")
        yield Line("lsf render, 10 s at 640 × 480", _seconds(folder, "render motion"), "s", 30)
        yield Line("lsf run point-transfer", _seconds(folder, "run point-transfer --out transfer"), "s", 120)
        yield Line("lsf report of that: 25 runs × 6 methods", _seconds(folder, "report transfer"), "s", 5)
