import math

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from lsf.control.episodes import run_episodes
from lsf.navigation.lattice import STEP_LENGTH, TILE_NODES
from lsf.navigation.settings import MazeSettings
from lsf.navigation.steps import STEP, include
from lsf.navigation.storing import blank_map, felt_walls, planner_over, restored, stored
from lsf.navigation.walls import WALL, slide, toll
from lsf.worlds.mazes.files import load_maze
from lsf.worlds.mazes.geometry import distances
from lsf.worlds.mazes.grids import maze_from_grid, random_grid
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.outcome import Outcome
from lsf.worlds.point import PointWorld

SETTINGS = MazeSettings()


def planner_in(maze, known=None, learning=True):
    known = known or blank_map(16, SETTINGS.unknown_price)
    goal = np.array([*maze.goal, maze.goal_radius])
    return planner_over(known, maze.corridor, goal, False, SETTINGS, learning)


def play(maze, planner, episodes, seed=0):
    return run_episodes(PointWorld.of(maze, 16, 5000), planner, episodes, np.random.default_rng(seed))


def pieces(*rows):
    return np.array([(*row, 1.0, 0, 0) for row in rows], WALL)


def test_a_piece_stops_moves_from_its_front_alone():
    wall = pieces((1, 0, 1, 0, -0.5, 0.5))
    assert [toll(wall, *move) for move in [(0, 0, 2, 0), (2, 0, -2, 0), (0, 0, 0.9, 0), (0, 1, 2, 0)]] == [
        1,
        0,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("walls", "end"),
    [
        ([(0.5, 0, 1, 0, -2, 2)], (0.5, 1)),
        ([(0.5, 0, 1, 0, -2, 0.57)], (0.75, 1)),  # free again from y = 0.75, where its wing ends
        ([(0.5, 0, 1, 0, -2, 2), (0, 0.8, 0, 1, -2, 2)], (0.5, 0.8)),
    ],
)
def test_a_move_slides_along_a_piece_to_its_end_and_stops_in_a_corner(walls, end):
    assert slide(pieces(*walls), 0.0, 0.0, 1.0, 1.0) == pytest.approx(end, abs=0.02)


def test_one_free_step_outweighs_any_number_of_slides():
    action = np.zeros(1, STEP)[0]
    for step in [(0.7, 0.0)] * 20 + [(0.0, 0.7)] * 20 + [(0.7, 0.7), (0.3, 0.7), (0.7, 0.0)]:
        include(action, *step, 0.0, True)
    assert action["step"] == pytest.approx([0.7, 0.7, 0], abs=0.01)


def test_a_turn_that_a_wall_kicked_at_first_is_corrected(rng):
    action = np.zeros(1, STEP)[0]
    for turn in [1.5] * 3 + [0.75] * 8:
        include(action, 0.0, 0.0, turn + 0.02 * rng.normal(), True)
    assert action["step"][2] == pytest.approx(0.75, abs=0.05)


def test_a_well_known_turn_outlasts_a_spell_of_kicks(rng):
    action = np.zeros(1, STEP)[0]
    for turn in [0.8] * 50 + [1.4] * 20:
        include(action, *(0.02 * rng.normal(size=3) + [0, 0, turn]), True)
    assert action["step"][2] == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("name", ["middle", "hard"])
def test_values_kept_up_step_by_step_are_those_of_dijkstra(name):
    maze = load_maze(name)
    planner = planner_in(maze)
    play(maze, planner, 15)
    world = PointWorld.of(maze, 16, 1)  # One more decision, from the start; its step changes no value yet.
    run_episodes(world, planner, 1, np.random.default_rng(0))
    totals = planner.map.lattice.totals[0]
    nodes = planner.map.lattice.nodes[: totals["tiles"] * TILE_NODES]
    costs = STEP_LENGTH * (nodes["price"][:, None] + nodes["price"][nodes["next"]]) / 2 + nodes["toll"]
    origin, edge = np.nonzero(nodes["next"])
    exits = np.flatnonzero(np.isfinite(nodes["exit"]) & nodes["next"].any(axis=1))
    ends = np.r_[nodes["next"][origin, edge], 0 * exits], np.r_[origin, exits]  # Node 0 stands for the goal.
    graph = coo_array(
        (np.r_[costs[origin, edge], nodes["exit"][exits] + 1e-12], ends), shape=(len(nodes),) * 2
    )
    expected = dijkstra(graph, indices=0)[TILE_NODES:]
    assert (expected < totals["horizon"]).sum() > 200
    np.testing.assert_allclose(
        nodes["value"][TILE_NODES:].clip(max=totals["horizon"]),
        expected.clip(max=totals["horizon"]),
        atol=1e-9,
    )


def test_value_does_not_leak_through_a_thin_wall():
    walls = [(0, 0, 6, 0), (6, 0, 6, 6), (6, 6, 0, 6), (0, 6, 0, 0), (3.1, 0, 3.1, 5)]
    maze = Maze(name="u", bounds=(0, 0, 6, 6), start=(2, 1), goal=(4, 1), corridor=1.0, walls=walls)
    planner = planner_in(maze)
    assert (play(maze, planner, 10)["outcome"] == Outcome.GOAL).all()
    nodes = planner.map.lattice.nodes[:5000]
    west, east = (nodes["value"][np.hypot(nodes["x"] - x, nodes["y"] - 1) < 0.01][0] for x in (8 / 3, 10 / 3))
    assert east < 2 and west > math.hypot(0.4, 4) + math.hypot(0.9, 4) - 0.5


def test_the_felt_walls_lie_along_the_real_ones_and_the_map_grows_with_the_ground_covered():
    maze = maze_from_grid(random_grid(11, 11, np.random.default_rng(3)), "grid")
    planner = planner_in(maze)
    play(maze, planner, 5)
    middles = felt_walls(stored(planner.map), 1.0).reshape(-1, 2, 2).mean(axis=1)
    gaps = [distances(middle, maze.segments()).min() for middle in middles]
    assert len(gaps) > 50 and np.median(gaps) < 0.05 and np.quantile(gaps, 0.8) < 0.2

    far = maze.model_copy(update={"goal": (5000.0, 5000.0)})
    planner = planner_in(far)
    run_episodes(PointWorld.of(far, 16, 100), planner, 1, np.random.default_rng(0))
    assert planner.map.lattice.totals["tiles"] < 16**2


def test_a_restored_map_goes_on_exactly_as_the_original():
    maze = load_maze("hard")
    planner = planner_in(maze)
    play(maze, planner, 12)
    copy = restored(
        {key: array.copy() for key, array in stored(planner.map).items()}, 16, SETTINGS.unknown_price
    )
    np.testing.assert_array_equal(play(maze, planner_in(maze, copy), 50), play(maze, planner, 50))


def test_a_frozen_planner_finds_its_way_round_a_closed_door_and_forgets_it():
    rows = ["S...G", "..#..", "..#..", "....."]
    open_, closed = maze_from_grid(rows, "open"), maze_from_grid(["S.#.G", *rows[1:]], "closed")
    planner = planner_in(open_)
    play(open_, planner, 10)
    frozen = planner_in(open_, planner.map, learning=False)
    first = play(closed, frozen, 1)
    assert first["outcome"] == Outcome.GOAL and play(closed, frozen, 1) == first
    assert play(open_, frozen, 1)["decisions"] <= 5 < first["decisions"]
