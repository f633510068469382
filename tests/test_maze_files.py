import json
import logging
import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from lsf.errors import InputError
from lsf.worlds.mazes.files import load_maze
from lsf.worlds.mazes.routes import shortest_length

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
    "csv": "sep=,\n1E+00,1,1,1,1\n1,S,0,0,1\n1,0,1,G,1\n1,1,1,1,1\n",
    "spreadsheet": "Maze 1;;;;;\n;;;;;\n;1;1;1;1;1\n;1;S;0;0,0;1\n;;;;;\n;1;0;1;G;1\n;1;1;1;1;1\n;;;;;\n",
    "quoted csv": '"1","1","1","1","1"\n"1","S","0","0","1"\n"1","0","1","G","1"\n"1","1","1","1","1"',
    "pandas": ",0,1,2,3,4\n0,1,1,1,1,1\n1,1,S,0,0,1\n2,1,0,1,G,1\n3,1,1,1,1,1",
    "tabs": "TRUE\tTRUE\tTRUE\tTRUE\tTRUE\n1\tS\tFALSE\t0\t1\n1\t0\t1.0\tG\t1\n1\t1\t1\t1\t1",
    "spaces": "# saved by numpy\n1 1 1 1 1.000e+00\n1 S 0 0 1\n1 0 1 G 1\n1 1 1 1 1",
    "packed": "11111\n1S001\n101G1\n11111",
    "matlab": "M = [1 1 1 1 1; 1 S 0 0 1;\n  1 0 1 G 1; 1 1 1 1 1];",
    "blocks": "█████\n█S  █\n█ █E█\n█████",
    "crosses": "My maze\nXXXXX\nXS..X\n# the lower half\nX.XGX\nXXXXX",
    "spaced": "# # # # #\n# S . . #\n# . # G #\n# # # # #",
    "spaced with blanks": "# # # # #\n# S     #\n#   # G #\n# # # # #",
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
        ("P #  \n     \n  # G", [["r", 0, 1, 0, 0], [0] * 5, [0, 0, 1, 0, "g"]]),
        ("#P##\n# oo\n#G##", [[1, "r", 1, 1], [1, 0, 0, 0], [1, "g", 1, 1]]),  # A row, not a comment.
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
    assert "from row 0, column 2 to row 0, column 6 (the farthest apart of several marks)" in caplog.text


@pytest.mark.parametrize(
    ("text", "cells", "message"),
    [
        ("[[1,1], [R,0,G], [1,1,1]]", {}, "row 0 has 2 cells but row 1 has 3"),
        ("*****\n*P G\n*****", {}, "row 1 has 4 cells but row 0 has 5"),
        (r"#####\#PqG#\#####", {}, "unknown character 'q' at row 1, column 2"),
        ("#####\n#P  #\n# qz#\n#  G#\n#####", {}, "unknown character 'q' at row 2"),
        ("1,l,1\n1,S,G", {}, "unknown character 'l' at row 0"),
        ("#####\n#PXG#\n#####", {}, "both # and X would mean a wall"),
        ("#####\n#PEG#\n#####", {}, "both E and G would mean a goal"),
        ("1,1,1\nS,,G", {}, "line 2 has an empty cell"),
        ("P # #\n#   G", {}, "every other column is blank"),
        ("\n".join([*ROWS, "", *ROWS]), {}, "two grids, on lines 1 to 4 and 6 to 9"),
        ("\n".join([*ROWS, "     ", *ROWS]), {}, "two grids, on lines 1 to 4 and 6 to 9"),
        ("P#.\n.#.\n\n.#G", {}, "two grids, on lines 1 to 2 and 4 to 4"),
        ("+--+--+\n|S | G|\n+--+--+", {}, "cannot be reached"),
        ("+--+--+\n|S  |G|\n+--+--+", {}, "unknown character '|G'"),
        ("+--+--+\n|S   G|\n+--+--+\n|     |", {}, "line 4 lies outside the outer posts"),
        ("+--+--+\n|S   G|\n+--+--+\n\n+--+--+\n|     |\n+--+--+", {}, "two grids, which line 4 parts"),
        ("type octile\nheight 2\nwidth 3\nmap\n...", {}, "the map has 1 rows"),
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


def test_a_toml_maze_logs_what_was_understood(caplog):
    with caplog.at_level(logging.INFO, "lsf"):
        load_maze("hard", start=(5, 1))
    assert caplog.messages == ["hard: 2 by 2 with corridors of 0.3, from (-0.55, -0.65) to (0.75, 0)"]


def test_thin_walls_stand_between_cells(load):
    maze = load("o---o---o---o\n| S |     G |\no   o   o---o\n|           |\no---o---o---o\n")
    assert (maze.cells.rows, maze.cells.columns, maze.start, maze.goal) == (2, 3, (-1, 0.5), (1, 0.5))
    assert shortest_length(maze) == pytest.approx(math.hypot(0.5, 0.5) + math.hypot(1.5, 0.5) - 0.5, abs=1e-4)


SOLID = np.array(GRID, object) == 1
CELLS = {"start": (1, 1), "goal": (2, 3)}


def test_movingai_ground_is_no_goal(load):
    text = "type octile\nheight 4\nwidth 5\nmap\n@@@@@\n@.GS@\n@.T.@\nOOWWW\n"
    assert load(text, "mine.map", **CELLS) == load(FORMS["json"])


@pytest.mark.parametrize("dtype", [bool, np.uint8, float])
def test_an_array_gives_the_same_maze(load, tmp_path, dtype):
    np.save(tmp_path / "mine.npy", SOLID.astype(dtype))
    assert load_maze("mine.npy", tmp_path, **CELLS) == load(FORMS["json"])


@pytest.mark.parametrize("zoom", [1, 40])
@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "transparent", "16 bits"])
def test_a_picture_of_squares_gives_the_same_maze(load, tmp_path, mode, zoom):
    solid = SOLID.repeat(zoom, 0).repeat(zoom, 1)
    if mode == "transparent":
        image = Image.fromarray(np.uint8(solid[..., None] * [0, 0, 0, 255]))
    elif mode == "16 bits":
        image = Image.fromarray(np.uint16(np.where(solid, 1000, 65000)))
    else:
        image = Image.fromarray(~solid).convert("L").convert(mode)
    image.save(tmp_path / "mine.png")
    assert load_maze("mine.png", tmp_path, **CELLS) == load(FORMS["json"])


@pytest.mark.parametrize("colour", [(205, 205, 205), (255, 0, 0)])
def test_a_picture_with_grey_or_coloured_cells_is_refused(tmp_path, colour):
    pixels = np.uint8(~SOLID[..., None] * [255, 255, 255])
    pixels[1, 2] = colour
    Image.fromarray(pixels).save(tmp_path / "mine.png")
    with pytest.raises(InputError, match="row 1, column 2 is neither dark nor light"):
        load_maze("mine.png", tmp_path, **CELLS)


@pytest.mark.parametrize("negate", [0, 1])
def test_a_ros_map_is_in_metres_and_its_unknown_is_not_entered(tmp_path, negate):
    pixels = np.full((400, 300), 205, np.uint8)
    pixels[100:200, 50:250] = 254
    pixels[100:180, 148:150], pixels[180:190, 148:150] = 0, 205
    Image.fromarray(255 - pixels if negate else pixels).save(tmp_path / "lab.pgm")
    (tmp_path / "lab.yaml").write_text(
        f"image: lab.pgm\nresolution: 5e-2\norigin: [-1, -2, 0]\nnegate: {negate}\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    maze = load_maze("lab.yaml", tmp_path, start=(109, 99), goal=(109, 198))
    assert maze.start == pytest.approx((-1 + 99.5 * 0.05, -2 + 290.5 * 0.05))
    length = 0.05 * (2 * math.hypot(80.5, 48.5) + 2) - maze.goal_radius
    assert shortest_length(maze) == pytest.approx(length, abs=1e-3)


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
