"""How the time and memory of each command grow with a job of ten times the size."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lsf.bench import Line
from lsf.bench.processes import Cost, cost_of, cost_of_python
from lsf.worlds.mazes.grids import random_grid

_HUMANOID = "maze hard --robot humanoid --methods q-lambda --episodes 1 --set maze.time_limit"
_JOBS = {
    "maze, episodes": ("maze hard --episodes {} --out episodes-{}", 10_000, 100_000),
    "maze, runs": ("maze hard --jobs 1 --runs {} --out runs-{}", 25, 250),
    "maze, cells": ("maze grid-{}.json --out cells-{}", 441, 4489),
    "run, runs": ("run push-transfer --jobs 1 --episodes 50 --runs {}", 5, 50),
    "pretrain, episodes": ("pretrain crawl --jobs 1 --episodes {} --out motion-{}", 64, 640),
    "pretrain, joints": ("pretrain crawl --jobs 1 --episodes 64 --robot legs-{}.xml --out joints-{}", 6, 60),
    "evaluate, joints": ("evaluate joints-{}", 6, 60),
    "evaluate, cells": ("evaluate cells-{}", 441, 4489),
    "report, episodes": ("report episodes-{}", 10_000, 100_000),
    "report, runs": ("report runs-{}", 25, 250),
    "resume, runs": ("resume runs-{}", 25, 250),
    "pack, cells": ("pack cells-{} --out pack-{}.npz", 441, 4489),
    "render, seconds": ("render seconds-{} --episode 0", 3, 30),
    "render, cells": ("render cells-{}", 441, 4489),
}
"""A command and its two sizes. Later ones read what earlier ones wrote."""
_STEPPING = """
env = gymnasium.make("lsf/HumanoidCrawl-v0"); env.reset(seed=0)
for _ in range({}):
    if any(env.step(env.action_space.sample())[2:4]): env.reset()
"""
_CONTROLLING = """
env = lsf.dm_environment("lsf/HumanoidCrawl-v0", seed=0)
for _ in range({}): env.step(env.action_spec().minimum / 4)
"""
_CALLS = {
    "learn, episodes": ('lsf.learn("MountainCar-v0", episodes={})', 100, 1000),
    "gymnasium.make, steps": (_STEPPING, 10_000, 100_000),
    "dm_environment, steps": (_CONTROLLING, 10_000, 100_000),
}


def centipede(joints: int) -> str:
    """MJCF of a trunk with a pair of three-jointed legs for every six joints."""
    legs, pairs = [(pair, side) for pair in range(joints // 6) for side in (-1, 1)], joints // 6
    bodies = "".join(
        f"""<body pos="{0.1 * pair - 0.05 * (pairs - 1)} {0.04 * side} 0">
          <joint name="swing{pair}{side}" axis="0 0 1"/><joint name="lift{pair}{side}" axis="1 0 0"/>
          <geom fromto="0 0 0 0 {0.06 * side} 0"/>
          <body pos="0 {0.06 * side} 0">
            <joint name="knee{pair}{side}" axis="1 0 0"/><geom fromto="0 0 0 0 {0.02 * side} -0.06"/>
          </body></body>"""
        for pair, side in legs
    )
    names = [f"{joint}{pair}{side}" for pair, side in legs for joint in ("swing", "lift", "knee")]
    return f"""<mujoco>
      <default><joint range="-45 45"/><geom type="capsule" size="0.01"/></default>
      <worldbody><body pos="0 0 0.1">
        <freejoint/><geom type="box" size="{0.05 * pairs} 0.04 0.015"/>{bodies}
      </body></worldbody>
      <actuator>{"".join(f'<motor joint="{name}"/>' for name in names)}</actuator>
    </mujoco>"""


def _compared(name: str, sizes: list[int], small: Cost, large: Cost) -> Iterator[Line]:
    growth, title = round(sizes[1] / sizes[0], 1), "{} {:,} to {:,}".format(name, *sizes)
    yield Line(f"{title}: {small.seconds:.1f}, {large.seconds:.1f} s", large[0] / small[0], "×", growth)
    yield Line(f"  memory: {small.megabytes:.0f}, {large.megabytes:.0f} MB", large[1] / small[1], "×", growth)


def lines() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        for side in (21, 67):
            grid = random_grid(side, side, np.random.default_rng(0))
            Path(folder, f"grid-{side * side}.json").write_text(json.dumps(grid))
        for joints in (6, 60):
            Path(folder, f"legs-{joints}.xml").write_text(centipede(joints))
        for seconds in (3, 30):
            cost_of(folder, f"{_HUMANOID}={seconds} --out seconds-{seconds}")
        for command in (
            "maze hard",
            "pretrain crawl --episodes 640",
            "run push-transfer --episodes 1 --runs 1",
        ):
            cost_of(folder, command)  # Compiling is not to be timed.
        for name, (command, *sizes) in _JOBS.items():
            yield from _compared(name, sizes, *(cost_of(folder, command.format(n, n)) for n in sizes))
        for name, (code, *sizes) in _CALLS.items():
            script = f"import gymnasium, lsf\n{code}"
            _, *costs = (cost_of_python(folder, "-c", script.format(n)) for n in (1, *sizes))
            yield from _compared(name, sizes, *costs)
