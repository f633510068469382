"""Reads a maze from a bundled name, our TOML, or a grid as other projects write them.

A grid is scanned, never run: what people paste is often not quite JSON or Python.
"""

import re
import textwrap
from pathlib import Path

from lsf.bundled import locate
from lsf.errors import InputError
from lsf.schema import read_text, read_toml
from lsf.worlds.mazes.grids import Cell, Grid, maze_from_grid
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.mazes.routes import shortest_path

MAX_BYTES = 2_000_000

# A backslash escapes nothing here, since D4RL's rows end in one whether or not it was doubled.
_TOKEN = re.compile(
    r"""(?P<comment> (?:\#|//)[^\n]* )
      | (?P<quote> "{3}|'{3}|["'] ) (?P<string> .*? ) (?P=quote) (?P<key> \s*: )?
      | (?P<word> [\[\]()=] | [^\[\]()=\s,\\"'\#]+ )""",
    re.VERBOSE | re.DOTALL,
)
_ROW_BREAK = re.compile(r"(?:\\+r)?\\+n|\\+|\n")
_COMMENT_LINE = re.compile(r"^[ \t]*# (?=[^#\n]*$).*[a-z]{2}.*", re.MULTILINE)
_PLAIN_TYPOGRAPHY = str.maketrans("“”‘’\N{NO-BREAK SPACE}", "\"\"'' ")
_CLOSERS = {"[": "]", "(": ")"}

_Nested = list["str | _Nested"]


def load_maze(
    name_or_path: str | Path, base: Path = Path(), start: Cell | None = None, goal: Cell | None = None
) -> Maze:
    """A checked maze whose goal can be reached. `start` and `goal` are a grid's (row, column)."""
    path = locate("maze", name_or_path, base)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is too large for a maze; the limit is {MAX_BYTES / 1e6:g} MB")
    if path.suffix.lower() == ".toml":
        if start is not None or goal is not None:
            raise InputError(f"--start and --goal are for grids; set start and goal in a copy of {path}")
        maze = Maze.parse({"name": path.stem} | read_toml(path), path)
        shortest_path(maze)  # Refuses a goal that cannot be reached.
        return maze
    text = read_text(path)
    try:
        return maze_from_grid(_parse_grid(text), path.stem, start, goal)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse_grid(text: str) -> Grid:
    """Nested lists if there are any, else the rows in quotes, else the whole text as rows."""
    text = text.translate(_PLAIN_TYPOGRAPHY)
    tokens = [token for token in _TOKEN.finditer(text) if not token["comment"]]
    if any(token["word"] == "bounds" for token in tokens):
        raise InputError("this looks like a maze in TOML; end the file's name with .toml")
    grids = _listed_grids(tokens) or _quoted_grids(tokens)
    if len(grids) > 1:
        raise InputError(f"the file holds {len(grids)} grids; keep one maze in each file")
    return grids[0] if grids else _drawn_rows(_COMMENT_LINE.sub("", text))


def _listed_grids(tokens: list[re.Match[str]]) -> list[Grid]:
    """Every list of rows, whatever stands around it: an assignment, a call, a JSON object."""
    stack: list[tuple[str, _Nested]] = [("", [])]
    lists = [stack[0][1]]  # The file counts as one, for rows pasted without their outer brackets.
    for token in tokens:
        word = token["word"]
        if word in _CLOSERS:
            lists.append([])
            stack[-1][1].append(lists[-1])
            stack.append((_CLOSERS[word], lists[-1]))
        elif word not in _CLOSERS.values():
            stack[-1][1].append(word or token["string"])
        elif stack.pop()[0] != word:
            line = token.string.count("\n", 0, token.start()) + 1
            raise InputError(f"the {word} on line {line} has no partner; check the brackets")
    if len(stack) > 1:
        raise InputError(f"a closing {stack[-1][0]} is missing; check that the whole maze was copied")

    grids: list[Grid] = []
    for items in lists:
        first = _as_row(items[0]) if items else None
        if first and (len(items) > 1 or len(first[0]) == 1):  # not a lone list of drawn rows
            for index, item in enumerate(items):
                if _as_row(item) is None:
                    raise InputError(f"row {index} is not a plain list; write out each cell, as [1, 0, 1]")
            grids.append([_as_row(item) or [] for item in items])
    return grids


def _as_row(item: str | _Nested) -> list[str] | None:
    cells = [cell for cell in item if isinstance(cell, str)]
    return cells if isinstance(item, list) and len(cells) == len(item) else None


def _quoted_grids(tokens: list[re.Match[str]]) -> list[Grid]:
    """The strings of each assignment, as the rows of one grid."""
    assignments: list[list[str]] = [[]]
    for token in tokens:
        if token["word"] == "=" or token["key"]:
            assignments.append([])
        elif token["quote"]:
            assignments[-1].append(token["string"])
    texts = ["\n".join(strings) for strings in assignments]
    return [_drawn_rows(text) for text in texts if _has_walls(text)]


def _drawn_rows(text: str) -> list[str]:
    """Rows with a character per cell. A space is a free cell, unless it lies outside the outer wall."""
    rows = [row for row in _ROW_BREAK.split(text) if row]
    if "1" in text and not _has_walls(text):  # Or the spaces of "1 0 1" would be read as cells.
        raise InputError("a grid of 1 and 0 needs brackets; write it as [[1, 1, 1], [1, 0, 1], ...]")
    bare = [row.strip() for row in rows if row.strip()]
    if not bare:
        return []
    if not {bare[0][0], bare[0][-1], bare[-1][0], bare[-1][-1]} <= set("#*"):
        return rows
    # Where the outer wall has a gap, only the indentation that all rows share is outside it.
    if len({len(row) for row in bare}) == 1:
        return bare
    lines = textwrap.dedent("\n".join(row for row in rows if row.strip())).split("\n")
    return [line.rstrip().ljust(min(len(line), len(bare[0]))) for line in lines]


def _has_walls(text: str) -> bool:
    return "#" in text or "*" in text
