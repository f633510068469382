"""A maze of your own, and how to load the results of a run."""

import numpy as np

import lsf

maze = {
    "name": "detour",
    "bounds": [0, 0, 6, 4],
    "start": [1, 1],
    "goal": [5, 1],
    "corridor": 0.8,
    "walls": [[3, 0, 3, 2.5]],
    "forbidden": [{"box": [4, 2, 5, 3], "reward": -1}],
}
run = lsf.maze(maze, methods=["lsf", "q-lambda-tuned"], runs=3, episodes=150)

episodes = lsf.Run(run.path).episodes  # the columns of episodes.csv
for method in np.unique(episodes["method"]):
    late = (episodes["method"] == method) & (episodes["episode"] >= 100)
    print(f"{method}: success {episodes['success'][late].mean():.2f}")
