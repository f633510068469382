import math
import subprocess
import sys
import tomllib

import numpy as np
import pytest
import tomli_w

from lsf.bundled import bundled
from lsf.errors import InputError
from lsf.worlds.mazes.files import load_maze
from lsf.worlds.mazes.grids import maze_from_grid, random_grid
from lsf.worlds.mazes.maze import Maze

FIELD = {"name": "field", "bounds": [0, 0, 10, 4], "start": [1, 1], "goal": [9, 1]}


def field(**changes):
    return Maze.parse(FIELD | changes, "field.toml")


@pytest.mark.parametrize("name", bundled("maze"))
def test_bundled_mazes_have_the_author_s_start_goal_and_wind(name):
    maze = load_maze(name)
    assert (maze.name, maze.start, maze.goal, maze.goal_radius) == (name, (-0.8, 0.1), (0.75, 0), 0.15)
    assert [(zone.inner, zone.outer, zone.outward) for zone in maze.wind] == [(0.5, 1, 0.01), (1, None, 0.08)]


@pytest.mark.parametrize(
    "make",
    [
        lambda: load_maze("hard"),
        lambda: field(forbidden=[{"box": [4, 0, 5, 1]}], wind=[{"push": [0.01, 0]}]),
        lambda: maze_from_grid([["r", 1], [0, "g"]], "grid"),
    ],
)
def test_a_maze_survives_being_written_as_toml(make):
    maze = make()
    again = Maze.parse(tomllib.loads(tomli_w.dumps(maze.model_dump(mode="json", exclude_none=True))), "")
    assert again == maze
    assert again.fingerprint() == maze.fingerprint()


def test_fingerprint_follows_the_layout_and_not_the_name():
    assert field(name="other").fingerprint() == field().fingerprint()
    changes = [{}, {"start": [1, 2]}, {"goal": [9, 2]}, {"walls": [[5, 0, 5, 1]]}, {"blocks": [[4, 0, 5, 1]]}]
    assert len({field(corridor=1, **change).fingerprint() for change in changes}) == len(changes)


def test_segments_are_the_walls_and_then_the_outlines_of_blocks():
    maze = field(walls=[[2, 0, 2, 1]], blocks=[[4, 1, 6, 2]])
    assert maze.segments().tolist() == [[2, 0, 2, 1], [4, 1, 6, 1], [6, 1, 6, 2], [6, 2, 4, 2], [4, 2, 4, 1]]
    assert field().segments().shape == (0, 4)


def test_corridor_and_goal_radius_follow_the_passages_when_left_out():
    lanes = field(bounds=[0, 0, 40, 6], walls=[[0, 2, 38, 2], [2, 4, 40, 4]])
    assert lanes.corridor == pytest.approx(2, rel=0.05)
    assert lanes.goal_radius == lanes.corridor / 2
    assert field().corridor == 1.5


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"start": [11, 1]}, "start .* not inside the bounds"),
        ({"goal": [9, 4]}, "goal .* not inside the bounds"),
        ({"walls": [[0, 0, 2, 2]]}, "start .* on the wall"),
        ({"blocks": [[8, 0, 10, 2]]}, "goal .* in the block"),
        ({"forbidden": [{"box": [0, 0, 2, 2]}]}, "start .* in the forbidden box"),
        ({"goal": [1.2, 1]}, "already in the goal"),
        ({"bounds": [0, 10, 0, 4]}, "bounds: .* has no area"),
        ({"walls": [[3, 3, 3, 3]]}, "walls.0: .* has no length"),
        ({"wind": [{"inner": 2, "outer": 1}]}, "ring is empty"),
        ({"forbidden": [{"box": [4, 0, 5, 1], "reward": 1}]}, "reward: .* less than or equal to 0"),
        ({"corridor": 0}, "corridor: .* greater than 0"),
        ({"corridor": 0.01}, "1000 corridors .* limit is 128"),
        ({"walls": [[5, 0, 5, 1]] * 6001}, "6001 entries; the limit is 6000"),
        ({"start": [math.nan, 1]}, "start.0: .* finite"),
        ({"wall": []}, "did you mean 'walls'"),
    ],
)
def test_each_mistake_has_its_own_message(changes, message):
    with pytest.raises(InputError, match=f"field.toml: .*{message}"):
        field(**changes)


@pytest.mark.parametrize("seed", range(5))
def test_blocks_cover_each_wall_cell_once_and_nothing_else(seed):
    solid = np.random.default_rng(seed).random((7, 12)) < 0.5
    solid[0, :2] = False
    maze = maze_from_grid(solid.astype(int).tolist(), "grid", start=(0, 0), goal=(0, 1))
    x, y = np.meshgrid(np.arange(-6.5, 7), np.arange(4, -5, -1))
    cover = sum((x1 < x) & (x < x2) & (y1 < y) & (y < y2) for x1, y1, x2, y2 in maze.blocks)
    np.testing.assert_array_equal(cover, np.pad(solid, 1, constant_values=True))
    assert maze.bounds == (-7, -4.5, 7, 4.5)


@pytest.mark.parametrize(
    ("grid", "degrees"), [(["PG"], 0), (["G", "P"], 90), (["GP"], 180), (["P*", " G"], -90)]
)
def test_a_robot_starts_facing_an_open_cell(grid, degrees):
    assert math.degrees(maze_from_grid(grid, "grid").heading) == degrees


@pytest.mark.parametrize(("rows", "columns"), [(5, 5), (7, 21), (10, 8)])
def test_a_random_grid_is_a_tree_with_one_start_and_one_goal(rows, columns):
    grid = random_grid(rows, columns, np.random.default_rng(0))
    assert grid == random_grid(rows, columns, np.random.default_rng(0))
    cells = np.array(grid, dtype=str)
    free = cells != "1"
    assert cells.shape == (rows, columns)
    assert (cells == "r").sum() == (cells == "g").sum() == 1
    assert free[1:-1:2, 1:-1:2].all()
    assert (free[1:] & free[:-1]).sum() + (free[:, 1:] & free[:, :-1]).sum() == free.sum() - 1
    for row, column in np.argwhere(free & (cells != "r")).tolist():
        maze_from_grid(grid, "connected", goal=(row, column))


def test_loading_a_maze_imports_no_heavy_library():
    script = "import sys, lsf.worlds.mazes.files as m; m.load_maze('hard'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"numba", "mujoco", "scipy"} & set(modules.stdout.split())
