"""What a simulated second of the humanoid costs while it learns, beside the same in bare MuJoCo."""

import functools
import time
from collections.abc import Iterator
from typing import Any

from lsf.arrays import Floats
from lsf.bench import Line
from lsf.bench.learners import fusion_of, planned
from lsf.compiling import kernel
from lsf.experiments.plan import Plan
from lsf.fusion.algorithm import Fusion
from lsf.tasks.motion import MotionTask
from lsf.tasks.motion_env import MotionEnv
from lsf.worlds.body import Body
from lsf.worlds.simulation import QPOS, Simulation


@kernel
def _replay(body: Body, steps_per_tick: int, rows: Floats) -> None:
    """The physics of each recorded tick, from its recorded state, and nothing else."""
    positions, speeds = len(body.qpos), len(body.qvel)
    for row in rows:
        for i in range(positions):
            body.qpos[i] = row[QPOS + i]
        for i in range(speeds):
            body.qvel[i] = row[QPOS + positions + i]
        for i in range(len(body.ctrl)):
            body.ctrl[i] = row[QPOS + positions + speeds + i]
        for _ in range(steps_per_tick):
            body.integrate()


class _Sampler:
    """Records an episode each time that a task's simulations are fetched."""

    def __init__(self, fusion: Fusion) -> None:
        self.simulations: list[Simulation] = []
        self.samples: list[tuple[Simulation, Floats]] = []
        task: Any = fusion.context.task
        if not isinstance(task, MotionTask):
            fusion.candidates()
            self.simulations.append(task.world(fusion.context).simulation)
            return
        plain = task.envs

        @functools.cache
        def recording(period: float) -> list[MotionEnv]:
            envs = [env.recording() for env in plain(period)]
            self.simulations += [env.simulation for env in envs]
            return envs

        def fetch(period: float) -> list[MotionEnv]:
            envs = recording(period)
            self.collect()
            return envs

        vars(task)["envs"] = fetch

    def collect(self) -> None:
        for simulation in self.simulations:
            rows = simulation.recorder.recorded()
            if len(rows) > 1:  # A row's controls are its own only if the next row is its next tick.
                follows = abs(rows[1:, 0] - rows[:-1, 0] - simulation.period) < 1e-9
                self.samples.append((simulation, rows[:-1][follows]))
            simulation.recorder.rewind()


def _costs(label: str, plan: Plan, limit: float, share: float, peer: float | None) -> Iterator[Line]:
    """Learning and replaying take turns, so that a machine's slow spells fall on both."""
    for is_timed in (False, True):  # The first pass loads the kernels.
        fusion = fusion_of(plan)
        sampler, learning, replaying, replayed = _Sampler(fusion), 0.0, 0.0, 0.0
        while fusion.progress < (1 if is_timed else 1e-9):
            sampler.collect()
            start = time.process_time()
            fusion.take_turn()
            sampler.collect()
            learned = time.process_time()
            while sampler.samples:
                simulation, rows = sampler.samples.pop()
                _replay(simulation.body, simulation.steps_per_tick, rows)
                replayed += len(rows) * simulation.period
            learning, replaying = learning + learned - start, replaying + time.process_time() - learned
        vars(fusion.context.task).pop("envs", None)
    whole = learning / fusion.record.episodes["sim_seconds"].sum()
    yield Line(f"Simulated second, {label}", whole, "cpu", limit, peer)
    yield Line("  share inside mj_step", 100 * replaying / replayed / whole, "%", share, at_least=True)


def lines() -> Iterator[Line]:
    for name, episodes in (("crawl", 480), ("paper-crawl", 600)):
        yield from _costs(
            f"pre-training `{name}`", planned({"recipe": name}, "lsf", episodes), 400, 90, 16_000
        )


def skill_lines() -> Iterator[Line]:
    walk, get_up = (
        planned({"recipe": "walk"}, "lsf", steps=100_000),
        planned({"recipe": "get-up"}, "lsf", 360),
    )
    yield from _costs("learning `walk`, with PPO's updates", walk, 400, 50, None)
    yield from _costs("learning `get-up`", get_up, 400, 90, None)


def navigation_lines() -> Iterator[Line]:
    maze = {"maze": "hard", "robot": "humanoid"}
    yield from _costs("crawling through `hard`", planned(maze, "lsf", 20), 400, 90, 16_000)
    yield from _costs(
        "walking through `hard`", planned(maze, "lsf", 10, library="humanoid-walk"), 400, 90, None
    )
