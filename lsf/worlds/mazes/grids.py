"""Makes a maze of a grid of cells, indexed (row, column) with row 0 at the top."""

import logging
import math
import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsf.errors import InputError
from lsf.worlds.mazes.maze import MAX_CORRIDORS, MAX_ITEMS, Cell, Cells, Maze, describe_cell
from lsf.worlds.mazes.routes import shortest_path

MAX_CELLS = 101
"""The most rows, and the most columns."""
MAX_PIXELS = 4096
"""The same for a picture or a map, whose passages are many cells wide."""
WALL_SYMBOLS = "#*Xx█"

Grid = Sequence[Sequence[int | float | str]]
type Mask = NDArray[np.bool_]
type _Exits = Callable[[Cell], list[Cell]]

_SPELLINGS = {
    "wall": ["1", "true", *WALL_SYMBOLS],
    "free": ["0", "false", "o", " ", "."],
    "start": ["s", "start", "r", "reset", "p"],
    "goal": ["g", "goal", "e", "end"],
    "either": ["c", "combined"],
}
_KINDS = {spelling: kind for kind, spellings in _SPELLINGS.items() for spelling in spellings}
_DECIMALS = re.compile(r"(?<=^[01])([.,]0*)?(e[+-]0+)?$")
_NEIGHBOURS = ((0, 1), (-1, 0), (0, -1), (1, 0))  # anticlockwise from +x


class Layout(NamedTuple):
    """What every form of grid is read into."""

    solid: Mask
    starts: Sequence[Cell] = ()
    goals: Sequence[Cell] = ()
    across: Mask | None = None
    """Thin walls above each row, and below the last."""
    upright: Mask | None = None
    """Thin walls left of each column, and right of the last."""
    corridor: float = 1.0
    """In cells."""
    size: float = 1.0
    top_left: tuple[float, float] | None = None
    """Left out, the grid is centred on the origin."""

    def exits(self, cell: Cell) -> list[Cell]:
        """The free cells next to `cell`, with no wall between."""
        rows, columns = self.solid.shape
        free = [
            (r, c) for r, c in _around(cell) if 0 <= r < rows and 0 <= c < columns and not self.solid[r, c]
        ]
        if self.across is None or self.upright is None:
            return free
        return [to for to in free if not (self.upright if to[0] == cell[0] else self.across)[max(cell, to)]]


def kind_of(mark: object) -> str | None:
    """A key of `_SPELLINGS`, or None for what is no cell."""
    return _KINDS.get(_DECIMALS.sub("", str(mark).lower()))


def layout_of(grid: Grid) -> Layout:
    """Checks a grid of marks."""
    widths = [len(row) for row in grid]
    if not any(widths):
        raise InputError("the grid has no cells; write rows such as [[1, 1, 1], ...] or #####\\#OOG#\\...")
    if max(len(grid), *widths) > MAX_CELLS:
        raise InputError(
            f"the grid has {len(grid)} by {max(widths)} cells; the limit is {MAX_CELLS} by {MAX_CELLS}"
        )
    for row, cells in enumerate(grid):
        for column, mark in enumerate(cells):
            if kind_of(mark) is None:
                raise InputError(
                    f"unknown character {str(mark)[:20]!r} at {describe_cell((row, column))}; use 1 or # "
                    "for a wall, 0 or . for a free cell, S for the start and G for the goal"
                )
    usual = max(widths, key=widths.count)
    for row, width in enumerate(widths):
        if width != usual:
            raise InputError(
                f"row {row} has {width} cells but row {widths.index(usual)} has {usual} (counting rows "
                "from 0); make all rows equally long"
            )
    marks = {str(mark).upper() for cells in grid for mark in cells}
    # An X or a * among other walls often marks the goal or a path, and an E beside a G the entrance.
    for kind, rivals in (("wall", {"1", *WALL_SYMBOLS}), ("goal", {"G", "E"})):
        if len(used := sorted(marks & rivals)) > 1:
            raise InputError(f"both {used[0]} and {used[1]} would mean a {kind}; use only one of them")
    kinds = np.array([[kind_of(mark) for mark in cells] for cells in grid])
    starts, goals = (_cells((kinds == role) | (kinds == "either")) for role in ("start", "goal"))
    return Layout(kinds == "wall", starts, goals)


def raster_layout(solid: Mask) -> Layout:
    """For a picture or a map, whose passages may be many cells wide."""
    if max(solid.shape) > MAX_PIXELS:
        raise InputError(
            "the map has {} by {} cells; the limit is {} a side".format(*solid.shape, MAX_PIXELS)
        )
    if solid.all():
        raise InputError("the map has no free cell")
    free = np.pad(~solid[_extent(~solid)], 1)
    border = sum(np.count_nonzero(np.diff(free, axis=axis)) for axis in (0, 1))
    width = min(2 * np.count_nonzero(free) / border, 0.15 * max(free.shape))
    return Layout(
        solid, corridor=max(round(width) if width >= 3 else 1, math.ceil(max(free.shape) / MAX_CORRIDORS))
    )


def maze_from_grid(grid: Grid, name: str, start: Cell | None = None, goal: Cell | None = None) -> Maze:
    """A maze with cells of size 1, centred on the origin. `start` and `goal` replace the grid's marks."""
    return maze_from_layout(layout_of(grid), name, start, goal)


def maze_from_layout(layout: Layout, name: str, start: Cell | None, goal: Cell | None) -> Maze:
    rows, columns = layout.solid.shape
    corner = layout.top_left or (-columns / 2, rows / 2)
    cells = Cells(rows=rows, columns=columns, size=layout.size, top_left=corner)
    starts, goals = _candidates(layout, cells, "start", start), _candidates(layout, cells, "goal", goal)
    if len({*starts, *goals}) == 1:
        raise InputError(
            f"the start is in the goal, at {describe_cell(starts[0])}; "
            "choose another cell with --start ROW COL or --goal ROW COL"
        )
    is_small = max(rows, columns) <= MAX_CELLS
    start, goal = _far_pair(layout.exits, starts, goals) if is_small else (starts[0], goals[0])
    ahead = next(iter(layout.exits(start)), start)
    table = {
        "name": name,
        "start": cells.centre(start),
        "heading": math.atan2(start[0] - ahead[0], ahead[1] - start[1]),
        "goal": cells.centre(goal),
        "corridor": layout.corridor * layout.size,
        "cells": cells,
    }
    maze = Maze.parse(table | _geometry(layout, cells), "")
    if not is_small:
        shortest_path(maze)
    several = " (the farthest apart of several marks)" if len(starts) > 1 or len(goals) > 1 else ""
    logging.getLogger("lsf").info("%s%s", maze.describe(), several)
    return maze


def random_grid(rows: int, columns: int, rng: np.random.Generator) -> list[list[int | str]]:
    """A maze with one route between any two cells, and its start and goal at the ends of the longest.

    The size includes the outer wall, which an even size makes two cells thick on the far side.
    """
    if min(rows, columns) < 5 or max(rows, columns) > MAX_CELLS:
        raise InputError(f"a random grid has 5 to {MAX_CELLS} rows and columns, not {rows} by {columns}")
    rooms = [(row, column) for row in range(1, rows - 1, 2) for column in range(1, columns - 1, 2)]
    trail = [rooms[rng.integers(len(rooms))]]
    free, closed = set(trail), set(rooms) - set(trail)
    while trail:
        row, column = trail[-1]
        doors = [
            (down, right) for down, right in _NEIGHBOURS if (row + 2 * down, column + 2 * right) in closed
        ]
        if not doors:
            trail.pop()
            continue
        down, right = doors[rng.integers(len(doors))]
        trail.append((row + 2 * down, column + 2 * right))
        closed.remove(trail[-1])
        free |= {(row + down, column + right), trail[-1]}
    start, goal = _far_pair(lambda cell: [each for each in _around(cell) if each in free], rooms, rooms)
    marks: dict[Cell, int | str] = {**dict.fromkeys(free, 0), start: "r", goal: "g"}
    return [[marks.get((row, column), 1) for column in range(columns)] for row in range(rows)]


def _geometry(layout: Layout, cells: Cells) -> dict[str, Any]:
    """The bounds, and the walls or blocks. An outer wall that has gaps is closed."""

    def box(top: int, left: int, bottom: int, right: int) -> tuple[float, ...]:
        (x, y), size = cells.top_left, cells.size
        return x + left * size, y - bottom * size, x + right * size, y - top * size

    if layout.across is not None and layout.upright is not None:
        across, upright = layout.across.copy(), layout.upright.T.copy()
        across[[0, -1]] = upright[[0, -1]] = True
        walls = [box(row, first, row, last) for row, first, last in _runs(across)]
        walls += [box(first, column, last, column) for column, first, last in _runs(upright)]
        return {"bounds": box(0, 0, cells.rows, cells.columns), "walls": walls}
    solid, top, left = layout.solid, 0, 0
    if max(solid.shape) > MAX_CELLS:  # Most of a ROS map is the unknown that lies round it.
        kept = _extent(~solid)
        solid, top, left = solid[kept], kept[0].start, kept[1].start
    if not (solid[[0, -1]].all() and solid[:, [0, -1]].all()):
        solid, top, left = np.pad(solid, 1, constant_values=True), top - 1, left - 1
    return {
        "bounds": box(top, left, top + solid.shape[0], left + solid.shape[1]),
        "blocks": [box(top + t, left + u, top + b, left + r) for t, u, b, r in _merge(solid)],
    }


def _extent(mask: Mask) -> tuple[slice, slice]:
    """The rows and the columns from the first true cell to the last."""
    rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _candidates(layout: Layout, cells: Cells, role: str, chosen: Cell | None) -> list[Cell]:
    """The cells that may serve as the start or as the goal."""
    if chosen is None:
        if marked := layout.starts if role == "start" else layout.goals:
            return list(marked)
        raise InputError(
            f"the grid of {cells.rows} rows by {cells.columns} columns marks no {role}; give --{role} ROW COL"
        )
    row, column = chosen
    cells.check(role, chosen)
    if layout.solid[row, column]:
        raise InputError(
            f"the {role} at {describe_cell(chosen)} is in a wall; choose a free cell of the {cells.rows} by "
            f"{cells.columns}, counting from row 0, column 0 at the top left"
        )
    return [(row, column)]


def _far_pair(exits: _Exits, starts: list[Cell], goals: list[Cell]) -> tuple[Cell, Cell]:
    """The goal farthest from the first start that has one, and the start farthest from that goal."""
    tried: set[Cell] = set()
    for first in starts:
        if first in tried:
            continue
        steps = _steps_from(first, exits)
        tried.update(steps)
        if reachable := [cell for cell in goals if cell in steps]:
            goal = max(reachable, key=steps.__getitem__)
            steps = _steps_from(goal, exits)
            start = max((cell for cell in starts if cell in steps), key=steps.__getitem__)
            if start != goal:
                return start, goal
    raise InputError(
        "the goal cannot be reached from the start: there is no route; open a wall between them "
        "(cells that touch only at a corner are not connected)"
    )


def _steps_from(origin: Cell, exits: _Exits) -> dict[Cell, int]:
    steps, queue = {origin: 0}, deque([origin])
    while queue:
        cell = queue.popleft()
        for neighbour in exits(cell):
            if neighbour not in steps:
                steps[neighbour] = steps[cell] + 1
                queue.append(neighbour)
    return steps


def _merge(solid: Mask) -> list[tuple[int, int, int, int]]:
    """Tiles the solid cells with few boxes (top, left, bottom, right), each grown right and then down."""
    left_over = np.pad(solid, (0, 1))
    boxes = []
    for top in range(len(solid)):
        for _, left, right in _runs(left_over[top : top + 1]):
            bottom = top + 1
            while left_over[bottom, left:right].all():
                bottom += 1
            left_over[top:bottom, left:right] = False
            boxes.append((top, left, bottom, right))
        if len(boxes) > MAX_ITEMS["blocks"]:
            raise InputError(
                f"the walls make more than {MAX_ITEMS['blocks']} blocks; clean the map, or shrink it"
            )
    return boxes


def _runs(mask: Mask) -> list[list[int]]:
    """Each unbroken run within a row: its row, its first column, and the column after its last."""
    edges = np.argwhere(np.diff(mask, axis=1, prepend=False, append=False))
    return np.column_stack([edges[::2], edges[1::2, 1]]).tolist()


def _cells(mask: Mask) -> list[Cell]:
    return [(row, column) for row, column in np.argwhere(mask).tolist()]


def _around(cell: Cell) -> list[Cell]:
    return [(cell[0] + down, cell[1] + right) for down, right in _NEIGHBOURS]
