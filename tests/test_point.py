import csv
import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from lsf.control.episodes import Constant, run_episodes
from lsf.errors import InputError
from lsf.worlds.mazes.files import load_maze
from lsf.worlds.mazes.grids import maze_from_grid, random_grid
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.mazes.routes import shortest_length
from lsf.worlds.outcome import Outcome
from lsf.worlds.point import PointWorld
from lsf.worlds.zones import Zones

UP, LEFT, DOWN, RIGHT = range(4)
FIELD = {
    "name": "field",
    "bounds": (-1, -1, 1, 1),
    "start": (0, 0),
    "goal": (0.2, 0),
    "goal_radius": 0.05,
    "corridor": 0.3,
}


def episode(action, rng, **changes):
    return run_episodes(PointWorld.of(Maze.parse(FIELD | changes, "test"), 4, 20), Constant(action), 1, rng)[
        0
    ]


def test_the_authors_recorded_steps_are_reproduced(rng):
    lines = Path(__file__).with_name("skyai-traces.csv").read_text().splitlines()
    traces = list(csv.DictReader(line for line in lines if not line.startswith("#")))
    assert len(traces) == 2156
    names = {"0": "hard", "1": "middle", "3": "easy1", "4": "easy2"}
    unnamed = [(-0.5, 1.0, -0.5, 0.0), (-0.1, 0.0, 0.1, -1.0), (0.5, 1.0, 0.5, 0.0)]
    for (number, _), rows in itertools.groupby(traces, lambda row: (row["map"], row["episode"])):
        maze = load_maze(names.get(number, "hard"))
        world = PointWorld.of(
            maze if number in names else maze.model_copy(update={"walls": unnamed}), 16, 910
        )
        world.reset(rng)
        for row in rows:
            world.find_nearby_walls(1)
            reward = world.move(float(row["ux"]), float(row["uy"]))
            expected = [float(row[column]) for column in ("x", "y", "reward")]
            np.testing.assert_allclose([*world.state, reward], expected, rtol=0, atol=1e-9)
            assert (world.zones.outcome(False) != Outcome.RUNNING) == (row["done"] == "1")


def test_the_goal_pays_once_and_the_action_runs_on_past_it(rng):
    result = episode(RIGHT, rng)
    assert (result["return"], result["sim_seconds"]) == pytest.approx((1 - 0.002475, 0.11))
    assert result["outcome"] == Outcome.GOAL


def test_leaving_the_field_costs_half(rng):
    result = episode(LEFT, rng)
    assert (result["return"], result["outcome"]) == (pytest.approx(-0.5 - 4 * 0.002475), Outcome.LEFT_FIELD)


def test_a_forbidden_box_gives_its_own_reward(rng):
    result = episode(UP, rng, forbidden=[{"box": (-0.1, 0.1, 0.1, 0.2), "reward": -2}])
    assert (result["return"], result["outcome"]) == (pytest.approx(-2.002475), Outcome.FORBIDDEN)


def test_a_blocked_robot_times_out(rng):
    result = episode(DOWN, rng, walls=[(-1, -0.1, 1, -0.1)])
    assert (result["decisions"], result["outcome"]) == (20, Outcome.TIME_OUT)


def test_a_forbidden_box_thinner_than_a_step_is_not_jumped_and_the_goal_beyond_it_does_not_pay(rng):
    result = episode(RIGHT, rng, forbidden=[{"box": (0.1, -0.5, 0.101, 0.5)}])
    assert (result["return"], result["outcome"]) == (pytest.approx(-0.502475), Outcome.FORBIDDEN)


def test_the_goal_is_not_reached_through_a_wall(rng):
    assert episode(RIGHT, rng, walls=[(0.19, -0.5, 0.19, 0.5)])["outcome"] == Outcome.TIME_OUT


@pytest.mark.parametrize(
    ("changes", "end"),
    [
        ({}, Outcome.GOAL),
        ({"walls": [(0.1, -0.5, 0.1, 0.5)]}, Outcome.LEFT_FIELD),
        ({"blocks": [(0.1, -0.5, 0.101, 0.5)]}, Outcome.LEFT_FIELD),
        ({"blocks": [(0.1, -0.001, 0.15, 0.5)], "goal": (0.2, -0.02)}, Outcome.GOAL),  # only grazed
        ({"forbidden": [{"box": (0.1, -0.5, 0.101, 0.5)}]}, Outcome.FORBIDDEN),
    ],
)
def test_a_simulated_robot_that_gets_through_a_barrier_does_not_reach_the_goal(changes, end):
    zones = Zones.of(Maze.parse(FIELD | changes, "test"), scale=10.0)
    for _ in range(2):
        zones.rearm()
        assert (sum(zones.visit(x, 0.0) for x in np.arange(0.0, 2.2, 0.07)) > 0) == (end == Outcome.GOAL)
        assert zones.outcome(False) == end


@given(st.integers(0, 10**6))
def test_no_walk_to_the_goal_is_shorter_than_the_shortest_route(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-0.5, 0.5, (6, 2))
    table = {
        "goal": (0.35, 0.0),
        "goal_radius": 0.3,
        "walls": np.hstack([corners[:4], corners[:4] + rng.uniform(-0.4, 0.4, (4, 2))]),
        "forbidden": [{"box": (x, y, x + 0.002, y + 0.3)} for x, y in corners[4:].tolist()],
    }
    try:
        shortest = shortest_length(maze := Maze.parse(FIELD | table, "test"))
    except InputError:
        assume(False)
    world = PointWorld.of(maze, 16, 6)
    for _ in range(40):
        world.recorder.rewind()
        world.reset(rng)
        while (end := world.step(int(rng.integers(7, 18)) % 16)[1]) == Outcome.RUNNING:
            pass
        if end == Outcome.GOAL:
            path = world.recorder.recorded()[:, 1:3]
            path = path[: maze.in_goal(path).argmax() + 1]
            assert np.hypot(*np.diff(path, axis=0).T).sum() >= shortest - 1e-5


def walk(maze, seed):
    rng, world = np.random.default_rng(seed), PointWorld.of(maze, 16, 400)
    world.recorder.rewind()
    world.reset(rng)
    for action in np.repeat(rng.integers(16, size=100), 4).tolist():
        world.step(action)
    return world.recorder.recorded()[:, 1:3]


@given(st.integers(0, 10**6), st.floats(0.02, 0.9), st.floats(-0.05, 0.05))
def test_the_point_never_leaves_a_sharp_triangle(seed, half_base, wind):
    corners = np.array([(-0.5, -half_base), (0.9, 0.0), (-0.5, half_base)])
    walls = [(*a, *b) for a, b in zip(corners.tolist(), np.roll(corners, -1, axis=0).tolist(), strict=True)]
    path = walk(Maze.parse(FIELD | {"walls": walls, "wind": [{"outward": wind}]}, "test"), seed)
    for x1, y1, x2, y2 in walls:
        assert ((x2 - x1) * (path[:, 1] - y1) - (y2 - y1) * (path[:, 0] - x1) > -1e-12).all()


@given(st.integers(0, 10**6))
def test_the_point_never_enters_a_grids_wall(seed):
    maze = maze_from_grid(random_grid(7, 9, np.random.default_rng(seed)), "grid")
    path, blocks = walk(maze, seed)[:, None], np.array(maze.blocks)
    assert not ((blocks[:, :2] < path) & (path < blocks[:, 2:])).all(axis=2).any()
