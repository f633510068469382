import math
from contextlib import nullcontext

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import label
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from lsf.errors import InputError
from lsf.worlds.mazes.files import load_maze
from lsf.worlds.mazes.grids import maze_from_grid, random_grid
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.mazes.routes import moved, shortest_length, shortest_path
from lsf.worlds.mazes.separation import separated


def field(**changes):
    table = {"name": "field", "bounds": (0, 0, 10, 10), "start": (1, 1), "goal": (9, 1), "goal_radius": 1}
    return Maze(**table | changes)


def lattice_length(maze, pitch):
    """Dijkstra on a fine lattice with 32 directions, among obstacles drawn thick enough to stop its moves."""
    x_min, y_min, x_max, y_max = maze.bounds
    x, y = np.meshgrid(np.arange(x_min, x_max, pitch), np.arange(y_min, y_max, pitch), indexing="ij")
    free = np.ones(x.shape, dtype=bool)
    for x1, y1, x2, y2 in maze.walls:
        for share in np.linspace(0, 1, int(3 * math.hypot(x2 - x1, y2 - y1) / pitch) + 2):
            i, j = (
                int((x1 + share * (x2 - x1) - x_min) / pitch),
                int((y1 + share * (y2 - y1) - y_min) / pitch),
            )
            free[i : i + 2, j : j + 2] = False
    for x1, y1, x2, y2 in [*maze.blocks, *(zone.box for zone in maze.forbidden)]:
        free &= (x < x1 - pitch / 2) | (x > x2 + pitch / 2) | (y < y1 - pitch / 2) | (y > y2 + pitch / 2)
    padded, (i, j) = np.pad(free, 3), np.nonzero(free)
    sources, targets, lengths = [], [], []
    for di, dj in [(a, b) for a in range(4) for b in range(-3, 4) if math.gcd(a, b) == 1]:
        passed = {(round(di * share), round(dj * share)) for share in np.linspace(0, 1, 8)}
        clear = np.all([padded[i + 3 + a, j + 3 + b] for a, b in passed], axis=0)
        sources.append(np.ravel_multi_index((i[clear], j[clear]), x.shape))
        targets.append(np.ravel_multi_index((i[clear] + di, j[clear] + dj), x.shape))
        lengths.append(np.full(clear.sum(), pitch * math.hypot(di, dj)))
    edges = (np.concatenate(sources), np.concatenate(targets))
    graph = coo_array((np.concatenate(lengths), edges), shape=(x.size, x.size))
    cost = dijkstra(graph, directed=False, indices=np.hypot(x - maze.start[0], y - maze.start[1]).argmin())
    return cost[(np.hypot(x - maze.goal[0], y - maze.goal[1]) <= maze.goal_radius).ravel()].min()


@pytest.mark.parametrize(
    ("changes", "length"),
    [
        ({}, 7),
        ({"walls": [(5, 0, 5, 4)]}, 5 + 4),  # not between the wall and the boundary that it touches
        ({"walls": [(5, 0.5, 5, 4)]}, 2 * math.hypot(4, 0.5) - 1),
        ({"walls": [(5, 0, 5, 1), (5, 1, 5, 4)]}, 5 + 4),  # not through the joint on the straight line
        ({"walls": [(3, 1, 6, 1)]}, 7),  # along a wall
        ({"walls": [(0.2, 1, 0.5, 1), (9.5, 1, 9.9, 1)]}, 7),  # in line with walls, but clear of them
        ({"blocks": [(4, 0, 6, 5)]}, 5 + 2 + 4),
        ({"forbidden": [{"box": (4, 0, 6, 5)}]}, 5 + 2 + 4),
        ({"blocks": [(4, 0, 5, 2), (5, 2, 6, 5)]}, math.hypot(4, 4) + 1 + 4),  # not between two corners
        ({"walls": [(8.5, 0, 8.5, 9)]}, math.hypot(7.5, 8) + math.hypot(0.5, 8) - 1),  # not through it
    ],
)
def test_length_is_the_hand_worked_one(changes, length):
    assert shortest_length(field(**changes)) == pytest.approx(length, abs=1e-4)


def test_a_route_ends_where_the_goals_centre_comes_into_sight():
    maze = field(start=(6, 2), goal=(5, 5), goal_radius=3.5, walls=[(0, 4, 6, 4)])
    np.testing.assert_allclose(shortest_path(maze), [(6, 2), (7, 3)], atol=1e-4)


def flood_fill_connects(walls, size):
    """Between opposite corners, for walls along the lines of a unit grid."""
    free = np.ones((2 * size + 1, 2 * size + 1), bool)
    for x1, y1, x2, y2 in 2 * np.array(walls):
        free[x1 : x2 + 1, y1 : y2 + 1] = False
    parts, _ = label(free[1:-1, 1:-1])
    return parts[0, 0] == parts[-1, -1]


@pytest.mark.parametrize("size", [6, 16])  # Few enough walls for A* alone, and too many.
def test_a_maze_is_refused_exactly_when_a_flood_fill_finds_no_route(size):
    verdicts = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        sides = [(x, y, x + dx, y + 1 - dx) for x in range(size) for y in range(size) for dx in (0, 1)]
        walls = [side for side in sides if rng.random() < 0.42]
        corner = size - 0.5
        maze = field(bounds=(0, 0, size, size), start=(0.5, 0.5), goal=(corner, corner), walls=walls)
        verdicts.append(flood_fill_connects(walls, size))
        with nullcontext() if verdicts[-1] else pytest.raises(InputError, match="no route"):
            shortest_path(maze)
    assert 2 < sum(verdicts) < 18


@given(st.integers(0, 10**6))
def test_loops_of_slanting_walls_separate_what_their_faces_do(seed):
    walls = np.random.default_rng(seed).uniform(0, 10, (25, 4))
    lines = shapely.union_all(shapely.linestrings(walls.reshape(-1, 2, 2)))
    faces = shapely.get_parts(shapely.polygonize([lines]))
    apart = (shapely.contains_xy(faces, 1, 2) != shapely.contains_xy(faces, 8, 9)).any()
    assert separated((1, 2), (8, 9), walls, 1e-9) == apart


def test_a_start_and_a_goal_move_to_cells_of_the_grid_or_of_a_corridors_width():
    grid = moved(maze_from_grid(["S..", "#.G"], "open"), start=(1, 1), goal=(0, 0))
    assert (grid.start, grid.goal) == ((0, -0.5), (-1, 0.5))
    assert moved(field(corridor=2), goal=(0, 4)).goal == (9, 9)
    with pytest.raises(InputError, match=r"the goal at row 1, column 0: .* in the block"):
        moved(grid, goal=(1, 0))
    with pytest.raises(InputError, match="outside the grid"):
        moved(grid, start=(2, 0))


def test_easy1_is_passed_at_the_tip_of_its_wall():
    path = shortest_path(load_maze("easy1"))
    np.testing.assert_allclose(path[:2], [(-0.8, 0.1), (0.1, -0.2)], atol=1e-5)
    assert len(path) == 3
    assert math.dist(path[2], (0.75, 0)) == pytest.approx(0.15)


@pytest.mark.parametrize(
    "changes",
    [
        {"walls": [(5, 0, 5, 10)]},
        {"walls": [(8.5, 0, 8.5, 10)]},  # though within the goal's radius
        {"walls": [(5, 0, 5, 10)], "goal": (5.5, 1), "goal_radius": 0.75},
        {"walls": [(4, 0, 6, 3), (6, 3, 4, 10)]},
        {"walls": [(3, 0, 6, 0.9), (3.3, 0.09, 3.3, 10)]},  # a T whose joint rounding can open
        {"blocks": [(4, 0, 5, 5), (5, 5, 6, 10)]},
        {"walls": [(5, 0, 5, 5)], "forbidden": [{"box": (4, 5, 6, 10)}]},
    ],
)
def test_obstacles_that_touch_leave_no_way_through(changes):
    with pytest.raises(InputError, match="cannot be reached"):
        shortest_path(field(**changes))


@pytest.mark.parametrize("name", ["easy1", "easy2", "middle", "hard"])
def test_bundled_mazes_agree_with_a_lattice_search(name):
    maze = load_maze(name)
    assert 1 <= lattice_length(maze, 0.008) / shortest_length(maze) < 1.04


@pytest.mark.parametrize("seed", range(3))
def test_random_grids_agree_with_a_lattice_search(seed):
    maze = maze_from_grid(random_grid(9, 11, np.random.default_rng(seed)), "random")
    assert 1 <= lattice_length(maze, 0.04) / shortest_length(maze) < 1.05


@pytest.mark.parametrize("seed", range(4))
def test_crossing_walls_agree_with_a_lattice_search(seed):
    walls = np.random.default_rng(seed).uniform(2, 8, (12, 4)).tolist()
    maze = field(start=(1, 5), goal=(9, 5), goal_radius=0.5, walls=walls)
    assert 1 <= lattice_length(maze, 0.05) / shortest_length(maze) < 1.04


def test_a_caller_cannot_spoil_the_cached_path():
    with pytest.raises(ValueError, match="read-only"):
        shortest_path(field())[0] = 0
