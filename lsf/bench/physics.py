"""What a simulated second of the humanoid costs while it learns, and how much of that is MuJoCo's."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from lsf.arrays import Floats
from lsf.bench import Line
from lsf.bench.learners import fusion_of, planned
from lsf.compiling import kernel
from lsf.fusion.algorithm import Fusion
from lsf.tasks.motion import MotionTask
from lsf.tasks.robot_maze import RobotMazeTask
from lsf.worlds.body import QPOS, Body
from lsf.worlds.mujoco_api import mj_resetData, mj_step

Tapes = list[tuple[Body, Floats]]


@kernel
def _replay(body: Body, rows: Floats) -> None:
    """The same physics as the recorded episode, and nothing else."""
    mj_resetData(body.model, body.data)
    for i in range(len(body.qpos)):
        body.qpos[i] = rows[0, QPOS + i]
    for row in rows[:-1]:
        for i in range(len(body.ctrl)):
            body.ctrl[i] = row[len(row) - len(body.ctrl) + i]
        for _ in range(body.steps_per_tick):
            mj_step(body.model, body.data)


def _taped(fusion: Fusion) -> Tapes:
    """Learns the task, with every episode played singly so that it can be recorded."""
    task: Any = fusion.context.task
    tapes: Tapes = []
    if isinstance(task, RobotMazeTask):
        fusion.candidates()
        name, bodies = "run", [task.world(fusion.context).body]  # type: ignore[attr-defined]
    else:
        assert isinstance(task, MotionTask)
        name, bodies = (
            "play",
            [task.body(ground).recording(ground.rules.last_tick) for ground in task.grounds],
        )
        vars(task)["bodies"] = lambda: bodies
    play = getattr(task, name)

    def singly(*arguments: Any, **options: Any) -> np.ndarray:
        *what, count, rng = arguments
        results = []
        for _ in range(count):
            for body in bodies:
                body.recorder.rewind()
            results.append(play(*what, 1, rng, **options))
            tapes.extend((body, body.recorder.recorded()) for body in bodies)
        return np.concatenate(results)

    vars(task)[name] = singly
    fusion.learn_until(fusion.budget)
    return tapes


def _costs(label: str, task: dict[str, Any], episodes: int) -> Iterator[Line]:
    tapes = _taped(fusion_of(planned(task, "lsf", episodes, {})))
    _replay(*tapes[0])
    fusion = fusion_of(planned(task, "lsf", episodes, {}))
    trials, learning, replaying = len(tapes) // episodes, 0.0, 0.0
    while (done := fusion.done) < episodes:  # Turn about, so that a machine's slow spells fall on both.
        start = time.process_time()
        fusion.take_turn(episodes)
        learned = time.process_time()
        for tape in tapes[trials * done : trials * fusion.done]:
            _replay(*tape)
        learning, replaying = learning + learned - start, replaying + time.process_time() - learned
    bare = replaying / sum(rows[-1, 0] for _, rows in tapes)
    whole = learning / fusion.rows["sim_seconds"].sum()
    yield Line(f"Simulated second, {label}", whole, "cpu", 400, 16_000)
    yield Line("  share inside mj_step", 100 * bare / whole, "%", 90, at_least=True)


def lines() -> Iterator[Line]:
    yield from _costs("pre-training `crawl`", {"recipe": "crawl"}, 240)
    yield from _costs("pre-training `paper-crawl`", {"recipe": "paper-crawl"}, 600)
    yield from _costs("`lsf` in `hard`", {"maze": "hard", "robot": "humanoid"}, 20)
