"""Tests a run of `lsf navigate` by its environment's own protocol.

python examples/maze_protocol.py runs/ant antmaze-large-v0 [--episodes 50] [--other-pairs]
"""

import argparse
import importlib
from typing import Any

import gymnasium
import numpy as np

import lsf

OGBENCH_TASKS = 5


def arrives(env: gymnasium.Env, agent: Any, seed: int, options: dict[str, Any] | None) -> bool:
    np.random.seed(seed)  # OGBench draws the noise on its start and goal from here.
    env.action_space.seed(seed)
    observation, info = env.reset(seed=seed, options=options)
    agent.begin(info["goal"][:2] if options else None)
    while True:
        observation, _, terminated, truncated, info = env.step(agent.act(observation))
        if info["success"] or terminated or truncated:
            return bool(info["success"])


def other_pair(env: Any, seed: int) -> dict[str, Any]:
    """Any two free cells of an OGBench maze."""
    start, goal = np.random.default_rng(seed).choice(
        np.argwhere(env.unwrapped.maze_map == 0), 2, replace=False
    )
    return {"task_info": {"init_ij": tuple(start), "goal_ij": tuple(goal)}}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("env")
    parser.add_argument("--episodes", type=int, default=50, help="for each task")
    parser.add_argument("--other-pairs", action="store_true", help="in place of OGBench's five tasks")
    given = parser.parse_args()
    is_ogbench = given.env.islower()
    importlib.import_module("ogbench.locomaze" if is_ogbench else "gymnasium_robotics")
    env, agent = gymnasium.make(given.env), lsf.Run(given.run).agent()
    if is_ogbench and given.other_pairs:
        episodes: list[Any] = [other_pair(env, seed) for seed in range(given.episodes)]
    elif is_ogbench:
        episodes = [{"task_id": task + 1} for task in range(OGBENCH_TASKS)] * given.episodes
    else:
        episodes = [None] * given.episodes
    missed = [seed for seed, options in enumerate(episodes) if not arrives(env, agent, seed, options)]
    print(f"{given.env}: {len(episodes) - len(missed)} of {len(episodes)} arrived; missed {missed}")
