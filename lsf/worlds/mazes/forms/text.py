"""Reads a grid with a line to a row: a table of cells, or a drawing with a character to a cell."""

import csv
import itertools
import re
import textwrap
from collections.abc import Sequence

from lsf.errors import InputError
from lsf.worlds.mazes.grids import WALL_SYMBOLS, Grid, kind_of

type _Rows = dict[int, Sequence[str]]
"""By line number."""

# D4RL ends a row with a backslash, and a string's repr with \n.
_ROW_BREAK = re.compile(r"(?:\\+r)?\\+n|\\+[ \t]*\n?|\n")
_MATLAB = re.compile(r"[^\[\]]*\[([^\[\]]*)\][^\[\]]*")


def read_lines(text: str) -> Grid:
    if matrix := _MATLAB.fullmatch(text):
        text = re.sub(r";[ \t]*\n?", "\n", matrix[1])
    lines = dict(enumerate(_ROW_BREAK.split(text), 1))
    lines = _without_captions(lines)
    filled = [line for line in lines.values() if line.strip(" \t,;")]
    if not filled:
        return []
    for delimiter in "\t;,":
        if 2 * sum(delimiter in line.strip() for line in filled) > len(filled):
            return _one_grid(_table(lines, delimiter))
    if "1" in "".join(filled) and not set(WALL_SYMBOLS) & set("".join(filled)):
        spaced = all(" " in line.strip() for line in filled)
        return _one_grid({n: line.split() if spaced else line.strip() for n, line in lines.items()})
    if any(len(line.split()) > 1 and re.match(r"(?i)\s*(true|false)\b", line) for line in filled):
        return _one_grid({number: line.split() for number, line in lines.items()})
    return _one_grid(_drawing(lines))


def _without_captions(lines: dict[int, str]) -> dict[int, str]:
    """Drops titles and comments. Between rows only a comment is dropped, and only if it cannot be a row."""
    rows = [number for number, line in lines.items() if line.strip(" \t,;") and not _is_caption(line)]
    widths = {len(lines[number].strip()) for number in rows}

    def is_kept(number: int, line: str) -> bool:
        if not _is_caption(line):
            return True
        is_comment = line.lstrip().startswith(("# ", "//", "%")) and len(line.strip()) not in widths
        return bool(rows) and rows[0] < number < rows[-1] and not is_comment

    return {number: line for number, line in lines.items() if is_kept(number, line)}


def _is_caption(line: str) -> bool:
    """Whether it has letters that no cell has, and too little of a row to be one with a slip in it."""
    if line.startswith(("sep=", "```")):  # Excel's note of its delimiter, and Markdown's fence.
        return True
    words = re.findall(r"[^\s,;\"']+", re.sub(r"^\s*(#+ |//|%)", "", line))
    strange = [word for word in words if not kind_of(word) and not all(map(kind_of, word))]
    letters = sum(character.isalpha() and not kind_of(character) for word in strange for character in word)
    solid = len(re.findall(f"[01{WALL_SYMBOLS}]", "".join(words)))
    return letters > 0 and 2 * solid < len("".join(words)) and (letters > 1 or not solid)


def _table(lines: dict[int, str], delimiter: str) -> _Rows:
    """Without empty columns round the table, and without the numbers that pandas gives rows and columns."""
    try:
        cells = [
            [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]
            for line in lines.values()
        ]
    except csv.Error as error:
        raise InputError(f"the table cannot be read: {error}") from None
    rows = {number: row for number, row in zip(lines, cells, strict=True) if any(row)}
    used = [column for row in rows.values() for column, cell in enumerate(row) if cell] or [0]
    rows = {number: row[min(used) : max(used) + 1] for number, row in rows.items()}
    for number, header in itertools.islice(rows.copy().items(), 1):
        labelled = not header[0]
        if len(header) > 3 and header[labelled:] == [str(i) for i in range(len(header) - labelled)]:
            rows = {other: row[labelled:] for other, row in rows.items() if other != number}
    for number, row in rows.items():
        if "" in row:
            raise InputError(f"line {number} has an empty cell; write 0 for a free cell and 1 for a wall")
    return {number: rows.get(number, []) for number in lines}


def _drawing(lines: dict[int, str]) -> _Rows:
    """A space is a free cell, unless it lies outside the outer wall or between all the symbols."""
    drawn = {number: line for number, line in lines.items() if line.strip()}
    bare = [line.strip() for line in drawn.values()]
    if {bare[0][0], bare[0][-1], bare[-1][0], bare[-1][-1]} <= set(WALL_SYMBOLS):
        # Where the outer wall has a gap, only the indentation that all rows share is outside it.
        rows = (
            bare if len(set(map(len, bare))) == 1 else textwrap.dedent("\n".join(drawn.values())).split("\n")
        )
        drawn = {
            n: row.rstrip().ljust(min(len(row), len(bare[0]))) for n, row in zip(drawn, rows, strict=True)
        }
    width = max(map(len, drawn.values()))
    for number, line in lines.items():
        beside = [drawn[other] for other in (number - 1, number + 1) if other in drawn]
        if line == " " * width and not (beside and all(map(_is_outer_wall, beside))):
            drawn[number] = line

    packed = {number: row[::2] for number, row in drawn.items()}
    pairs = any(re.search(f"[{WALL_SYMBOLS}]{{2}}", row) for row in packed.values())
    if width > 2 and not "".join(row[1::2] for row in drawn.values()).strip():
        if " " not in "".join(packed.values()) or _is_outer_wall(packed[min(packed)]):
            drawn = packed
        elif pairs:
            raise InputError(
                "every other column is blank, which may be spacing or gaps in the walls; "
                "write . for each free cell"
            )
    return {number: drawn.get(number, "") for number in lines}


def _one_grid(lines: _Rows) -> Grid:
    """An empty line parts two grids, unless the outer wall shows that the rows go on after it."""
    runs = itertools.groupby(lines, lambda number: bool(lines[number]))
    parts = [list(numbers) for filled, numbers in runs if filled]
    grid = [row for row in lines.values() if row]
    if len(parts) == len(grid) > 2:  # An empty line after every row.
        return grid
    walled = all(kind_of(row[0]) == kind_of(row[-1]) == "wall" for row in grid)
    for above, below in itertools.pairwise(parts):
        if not walled or (_is_outer_wall(lines[above[-1]]) and _is_outer_wall(lines[below[0]])):
            raise InputError(
                f"it holds two grids, on lines {above[0]} to {above[-1]} and {below[0]} to {below[-1]}; "
                "keep one maze in each file, or write . for each cell of a free row"
            )
    return grid


def _is_outer_wall(row: Sequence[str]) -> bool:
    """It may have a door or two."""
    return 4 * sum(kind_of(cell) == "wall" for cell in row) >= 3 * len(row)
