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
from lsf.worlds.body import Body
from lsf.worlds.mujoco_api import mj_resetData
from lsf.worlds.simulation import QPOS, Simulation

type Recordings = list[tuple[Simulation, Floats]]


@kernel
def _replay(body: Body, steps_per_tick: int, rows: Floats) -> None:
    """The same physics as the recorded episode, and nothing else."""
    mj_resetData(body.model, body.data)
    for i in range(len(body.qpos)):
        body.qpos[i] = rows[0, QPOS + i]
    for row in rows[:-1]:
        for i in range(len(body.ctrl)):
            body.ctrl[i] = row[len(row) - len(body.ctrl) + i]
        for _ in range(steps_per_tick):
            body.integrate()


def _recorded(fusion: Fusion) -> Recordings:
    """Learns the task, with every episode played singly so that it can be recorded."""
    task: Any = fusion.context.task
    recordings: Recordings = []
    if isinstance(task, MotionTask):
        envs = task.envs(task.machine.tick)
        envs[:] = [env.recording() for env in envs]
        name, simulations = "play", [env.simulation for env in envs]
    else:
        fusion.candidates()
        name, simulations = "run", [task.world(fusion.context).simulation]
    play = getattr(task, name)

    def singly(*arguments: Any, **options: Any) -> np.ndarray:
        *what, count, rng = arguments
        results = []
        for _ in range(count):
            for simulation in simulations:
                simulation.recorder.rewind()
            results.append(play(*what, 1, rng, **options))
            recordings.extend((each, each.recorder.recorded()) for each in simulations)
        return np.concatenate(results)

    vars(task)[name] = singly
    fusion.learn_until(fusion.budget)
    return recordings


def _costs(label: str, task: dict[str, Any], episodes: int) -> Iterator[Line]:
    recordings = _recorded(fusion_of(planned(task, "lsf", episodes, {})))
    _replay(recordings[0][0].body, 1, recordings[0][1])
    fusion = fusion_of(planned(task, "lsf", episodes, {}))
    trials, learning, replaying = len(recordings) // episodes, 0.0, 0.0
    while (done := fusion.done) < episodes:  # Turn about, so that a machine's slow spells fall on both.
        start = time.process_time()
        fusion.take_turn(episodes)
        learned = time.process_time()
        for simulation, rows in recordings[trials * done : trials * fusion.done]:
            _replay(simulation.body, simulation.steps_per_tick, rows)
        learning, replaying = learning + learned - start, replaying + time.process_time() - learned
    bare = replaying / sum(rows[-1, 0] for _, rows in recordings)
    whole = learning / fusion.rows["sim_seconds"].sum()
    yield Line(f"Simulated second, {label}", whole, "cpu", 400, 16_000)
    yield Line("  share inside mj_step", 100 * bare / whole, "%", 90, at_least=True)


def lines() -> Iterator[Line]:
    yield from _costs("pre-training `crawl`", {"recipe": "crawl"}, 240)
    yield from _costs("pre-training `paper-crawl`", {"recipe": "paper-crawl"}, 600)
    yield from _costs("`lsf` in `hard`", {"maze": "hard", "robot": "humanoid"}, 20)
