"""Tunes one of the first paper's methods for the point robot, on mazes drawn at random.

    python examples/tune_methods.py lsf-mixfs

Every method gets the same search, mazes and seeds, starting from its bundled settings. It minimises the
decisions to solve two mazes in a row. The search is noisy, so a play-off on new mazes has the last word.
"""

import contextlib
import functools
import math
import operator
import sys
from pathlib import Path

import numpy as np

from lsf.errors import InputError
from lsf.experiments.measures import is_solved, solved_at
from lsf.experiments.reading import Overrides, resolve
from lsf.fusion.algorithm import Fusion
from lsf.fusion.context import Context
from lsf.fusion.library import Record
from lsf.learning.evolution import Evolution
from lsf.strategies import STRATEGIES
from lsf.tasks.maze import MazeTask
from lsf.worlds.mazes.files import load_maze
from lsf.worlds.mazes.routes import shortest_length, shortest_path
from lsf.worlds.outcome import Outcome

GENERATIONS, POPULATION, RUNS = 10, 10, 6
"""Each generation has `RUNS` new pairs of mazes."""
PLAY_OFF = range(1000, 1060)
MOST_DECISIONS = 5000
"""A maze that is unsolved by then counts as twice as many."""
WALLS, LEAST_DETOUR = 8, 1.35
CLEARANCE = 0.06
"""Half the width of the narrowest passage that a route may need."""
CALM_RADIUS = 0.92
"""A route must stay within it, since from 1 the wind is faster than the robot."""

SHARED = {
    "maze.width": (0.25, 0.55),
    "q.step_size.initial": (0.1, 1.0),
    "q.temperature.initial": (2e-5, 0.02),
    "q.trace_decay": (0.1, 0.95),
    "q.discount": (0.88, 0.99),
}
PLANNING = {"model.step_size.initial": (0.1, 1.0), "planning.step_size.initial": (0.05, 1.0)}
"""Each setting's range, which is searched on a logarithmic scale."""


def thickened(maze):
    """The maze with each wall grown by `CLEARANCE` into a rectangle."""
    walls = []
    for ends in np.reshape(maze.walls, (-1, 2, 2)):
        along = CLEARANCE * (ends[1] - ends[0]) / math.dist(*ends)
        across, first, last = along[::-1] * (-1, 1), ends[0] - along, ends[1] + along
        corners = np.array([first - across, last - across, last + across, first + across])
        walls += map(tuple, np.hstack([corners, np.roll(corners, 1, axis=0)]).tolist())
    return maze.model_copy(update={"walls": tuple(walls)})


@functools.cache
def random_maze(seed):
    """The author's field, wind, start and goal, with walls that force a detour."""
    rng, field = np.random.default_rng(seed), load_maze("easy1", Path())
    while True:
        middles, angles = rng.uniform(-0.7, 0.7, (WALLS, 2)), rng.normal(math.pi / 2, 0.7, WALLS)
        halves = rng.uniform(0.2, 0.55, (WALLS, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
        ends = np.hstack([middles - halves, middles + halves])
        maze = field.model_copy(update={"walls": tuple(map(tuple, ends.tolist()))})
        with contextlib.suppress(InputError):  # no route
            is_long = shortest_length(maze) > LEAST_DETOUR * math.dist(maze.start, maze.goal)
            if is_long and np.hypot(*shortest_path(thickened(maze)).T).max() < CALM_RADIUS:
                return maze


def log_decisions(settings, seed):
    """The mean over two mazes in a row of the logarithm of the decisions to solve."""
    library, costs, rng = [], [], np.random.default_rng(seed)
    strategies = {name: STRATEGIES[name]() for name in settings.strategies}
    for number in (2 * seed, 2 * seed + 1):
        task = MazeTask(str(number), random_maze(number), settings.maze)
        record = Record(task.name, task.robot, task.about(library))
        context = Context(task, settings, record, list(library))
        fusion = Fusion(context, strategies, 400, rng, enough=is_solved)
        while fusion.progress < 1 and record.steps < MOST_DECISIONS:
            fusion.take_turn(fusion.done + 10)
        count = solved_at(record.episodes["outcome"] == Outcome.GOAL)
        costs.append(record.episodes["decisions"][:count].sum() if count else math.inf)
        library.append(record)
    return np.log(np.minimum(costs, 2 * MOST_DECISIONS)).mean()


def tune(method):
    table = {"name": "tuning", "tasks": [{"maze": "easy1"}]}
    base = resolve(table, "tuning", Path(), Overrides(methods=method)).method[method]
    plans = "planning" in base.strategies
    ranges = SHARED | (PLANNING if plans else {})
    low, high = np.log(list(ranges.values())).T

    def changes(vector):
        """The last number says whether the method takes the cost of leaving the field as known."""
        values = np.exp(low + (high - low) * np.clip(vector[:-1], 0, 1))
        edge = {"model.knows_edge" if plans else "q.embeds_edge": bool(vector[-1] > 0.5)}
        return {key: float(f"{value:.3g}") for key, value in zip(ranges, values, strict=True)} | edge

    def cost(vector, seeds):
        settings = base.changed(changes(vector), method)
        return np.mean([log_decisions(settings, seed) for seed in seeds])

    usual_discount = MazeTask("easy1", load_maze("easy1", Path()), base.maze).discount
    present = [operator.attrgetter(key)(base) or usual_discount for key in ranges]
    start, rng = np.append((np.log(present) - low) / (high - low), 0.5), np.random.default_rng(100)
    search = Evolution({}, start, 0.15**2 * np.eye(len(start)), POPULATION)
    for generation in range(GENERATIONS):
        seeds, vectors = range(100 + RUNS * generation, 100 + RUNS * (generation + 1)), search.ask(rng)
        beyond = np.abs(vectors - np.clip(vectors, 0, 1)).sum(axis=1)  # or the search would drift out there
        search.tell(vectors, -np.array([cost(vector, seeds) for vector in vectors]) - beyond)
    finalists = [np.append(each[:-1], edge) for each in (start, search.store["mean"]) for edge in (0, 1)]
    for vector in finalists:
        print(f"{np.exp(cost(vector, PLAY_OFF)):.0f} decisions:", changes(vector))


if __name__ == "__main__":
    tune(sys.argv[1])
