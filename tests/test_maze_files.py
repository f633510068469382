import json
import logging
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsf.errors import InputError
from lsf.worlds.mazes.files import load_maze

GRID = [[1, 1, 1, 1, 1], [1, "r", 0, 0, 1], [1, 0, 1, "g", 1], [1, 1, 1, 1, 1]]
ROWS = ["*****", "*P  *", "* *G*", "*****"]

FORMS = {
    "json": json.dumps(GRID),
    "indented json": json.dumps(GRID, indent=2),
    "json object": json.dumps({"name": "Maze #1 [small]", "maze_map": GRID, "size": [4, 5]}),
    "python": """RESET = R = "r"  # Where it starts (it's random)
    SMALL_MAZE = [[1, 1, 1, 1, 1],  # row [0]
                  [1, R, 0, 0, 1],
                  # [1, 1, 1, 1, 1],
                  [1, 0, 1, G, 1,],
                  [1, 1, 1, 1, 1],]""",
    "annotated": f"maze: list[list[int | str]] = {GRID}",
    "keyword": f"gym.make('PointMaze_UMaze-v3', maze_map={GRID}, render_mode='human')",
    "tuples": str(tuple(map(tuple, GRID))),
    "array": f"np.array({GRID}, dtype=object)",
    "printed array": str(np.array(GRID)),
    "rows alone": str(GRID)[1:-1],
    "curly quotes": str(GRID).replace("'r'", "“r”").replace("'g'", "‘g’").replace(" ", "\xa0"),
    "d4rl": r"#####\#POO#\#0#G#\#####",
    "d4rl doubled": r"  #####\\#P  #\\# #G#\\#####" + "\n",
    "d4rl quoted": r'"#####\#POO#\#O#G#\#####"',
    "d4rl json": json.dumps({"maze_spec": r"#####\#POO#\#O#G#\#####"}),
    "d4rl source": r"""U_MAZE = \
        "#####\\"+\
        "#POO#\\"+\
        "#O#G#\\"+\
        "#####"  # the last row's "end"
    """,
    "d4rl source undoubled": 'M = ("#####\\"\n "#POO#\\"\n "#O#G#\\"\n "#####")',
    "d4rl wrapped": "#####\\\n#POO#\\ \n#O#G#\\\n#####",
    "labmaze": "\n".join(ROWS) + "\n",
    "labmaze untidy": "# A small maze\n\n  *****  \n  *P  *\n  *.*G* \n  *****\n \n",
    "labmaze repr": repr("\n".join(ROWS) + "\n"),
    "labmaze repr with crlf": repr("\r\n".join(ROWS)),
    "labmaze source": 'LAYOUT = """\\\n    ' + "\n    ".join(ROWS) + '\n    """[1:]',
    "labmaze with floor": "Maze(entity_layer='{}', variations_layer='.....')".format(r"\n".join(ROWS)),
    "list of rows": json.dumps(ROWS, indent=2),
    "list of characters": str([list(row) for row in ROWS]),
}


@pytest.fixture
def load(tmp_path):
    def load(text, name="mine.txt", **cells):
        (tmp_path / name).write_bytes(text.encode())
        return load_maze(name, tmp_path, **cells)

    return load


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_maze_with_row_0_on_top(load, form, windows):
    maze = load("\ufeff" + FORMS[form].replace("\n", "\r\n") if windows else FORMS[form])
    assert (maze.name, maze.bounds, maze.start, maze.goal) == (
        "mine",
        (-2.5, -2, 2.5, 2),
        (-1, 0.5),
        (1, -0.5),
    )
    assert (maze.corridor, maze.goal_radius, maze.wind) == (1, 0.5, ())
    assert maze == load(FORMS["json"])


@pytest.mark.parametrize(
    "text", ["[[1,1,1,1,1], [1,0,0,0,1], [1,0,1,0,1], [1,1,1,1,1]]", r"#####\#OOO#\#O#G#\#####"]
)
def test_options_place_what_the_grid_does_not_mark(load, text):
    assert load(text, start=(1, 1), goal=(2, 3)) == load(FORMS["json"])


@pytest.mark.parametrize(
    ("text", "grid"),
    [
        ("P  \n** \n   \nG**", [["r", 0, 0], [1, 1, 0], [0, 0, 0], ["g", 1, 1]]),
        ("  ****\n   PG*\n  *    \n  ****", [[1, 1, 1, 1], [0, "r", "g", 1], [1, 0, 0, 0], [1, 1, 1, 1]]),
    ],
)
def test_spaces_at_an_open_edge_are_free_cells(load, text, grid):
    assert load(text) == load(json.dumps(grid))


def test_of_several_marks_a_far_connected_pair_is_taken_and_named(load, caplog):
    with caplog.at_level(logging.INFO, "lsf"):
        maze = load("[[C, 1, C, 0, C, 0, C]]")
    assert (maze.start, maze.goal) == ((-1, 0), (3, 0))
    assert caplog.messages == ["mine marks several starts or goals; taking --start 0 2 --goal 0 6"]


@pytest.mark.parametrize(
    ("text", "cells", "message"),
    [
        ("[[1,1], [R,0,G], [1,1,1]]", {}, "row 0 has 2 cells but row 1 has 3"),
        ("*****\n*P G\n*****", {}, "row 1 has 4 cells but row 0 has 5"),
        (r"#####\#PxG#\#####", {}, "unknown character 'x' at row 1, column 2"),
        ("[[R,2], [0,G]]", {}, "unknown character '2' at row 0, column 1"),
        ("[[R,-1], [0,G]]", {}, "unknown character '-1'"),
        (r"#####\#OOG#\#####", {}, "marks no start; give --start"),
        ("[[R,0], [0,0]]", {}, "marks no goal; give --goal"),
        (FORMS["json"], {"start": (2, 2)}, "start at row 2, column 2 is in a wall"),
        (FORMS["json"], {"goal": (4, 1)}, "goal at row 4, column 1 is outside the grid"),
        (FORMS["json"], {"start": (-1, 1)}, "start at row -1, column 1 is outside the grid"),
        (FORMS["json"], {"start": (2, 3)}, "start is in the goal"),
        ("[[C,0], [0,0]]", {}, "start is in the goal"),
        ("[[R,1], [1,G]]", {}, "cannot be reached"),
        ("", {}, "no cells"),
        (FORMS["json"][:-1], {}, "closing ] is missing"),
        ("[[R,0],\n[0,G]]]", {}, "] on line 2 has no partner"),
        ("[[1]*3, [R,0,G]]", {}, "not a plain list"),
        ("1 1 1\n1 r g", {}, "needs brackets"),
        (f"A = {GRID}\nB = {GRID}", {}, "holds 2 grids"),
        ("A = '#PG#'\nB = '#GP#'", {}, "holds 2 grids"),
        ("bounds = [0, 0, 1, 1]", {}, "name with .toml"),
        ("P" + "O" * 100 + "G", {}, "1 by 102 cells; the limit is 101"),
    ],
)
def test_each_mistake_in_a_grid_has_its_own_message(load, text, cells, message):
    with pytest.raises(InputError, match=f"mine.txt: .*{re.escape(message)}"):
        load(text, **cells)


def test_a_huge_file_is_refused_unread(load):
    with pytest.raises(InputError, match="limit is 2 MB"):
        load("[" * 2_000_001)


def test_a_toml_maze_with_no_way_to_the_goal_is_refused(load):
    text = "bounds = [0, 0, 4, 2]\nstart = [1, 1]\ngoal = [3, 1]\nwalls = [[2, 0, 2, {}]]"
    assert load(text.format(1.5), "room.toml").name == "room"
    with pytest.raises(InputError, match="goal of room cannot be reached"):
        load(text.format(2), "room.toml")


def test_cell_options_are_refused_for_a_toml_maze():
    with pytest.raises(InputError, match="are for grids"):
        load_maze("hard", start=(1, 1))


def test_the_examples_in_the_manual_load(load):
    manual = (Path(__file__).parents[1] / "docs" / "mazes.md").read_text(encoding="utf-8")
    examples = dict(re.findall(r"```(toml|python|text)\n(.*?)```", manual, re.DOTALL))
    assert load(examples["toml"], "yard.toml").forbidden[0].reward == -1
    assert load(examples["python"]) == load(examples["text"]) == load(FORMS["json"])


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(list(FORMS.values())), st.data())
def test_a_mistyped_grid_loads_or_gets_a_message(tmp_path_factory, text, data):
    at, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 8))
    path = tmp_path_factory.getbasetemp() / "mistyped.txt"
    path.write_bytes(
        (text[:at] + data.draw(st.text("[]()'\"\\#*=, \n01PG", max_size=3)) + text[at + cut :]).encode()
    )
    try:
        assert load_maze(path).corridor == 1
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
