"""Mazes given as a grid of cells, indexed (row, column) with row 0 at the top."""

import logging
import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lsf.errors import InputError
from lsf.worlds.mazes.maze import Maze

MAX_CELLS = 101
"""The most rows, and the most columns."""

Cell = tuple[int, int]
Grid = Sequence[Sequence[int | float | str]]

_SPELLINGS = {
    "wall": ["1", "1.0", "1.", "#", "*"],
    "free": ["0", "0.0", "0.", "o", " ", "."],
    "start": ["r", "reset", "p"],
    "goal": ["g", "goal"],
    "either": ["c", "combined"],
}
_KINDS = {spelling: kind for kind, spellings in _SPELLINGS.items() for spelling in spellings}
_NEIGHBOURS = ((0, 1), (-1, 0), (0, -1), (1, 0))  # anticlockwise from +x


def maze_from_grid(grid: Grid, name: str, start: Cell | None = None, goal: Cell | None = None) -> Maze:
    """A maze with cells of size 1, centred on the origin. `start` and `goal` replace the grid's marks."""
    kinds = _kinds(grid)
    free = set(_cells(kinds != "wall"))
    starts, goals = _candidates(kinds, "start", start), _candidates(kinds, "goal", goal)
    if len({*starts, *goals}) == 1:
        raise InputError(
            f"the start is in the goal, at {_describe(starts[0])}; "
            "choose another cell with --start ROW COL or --goal ROW COL"
        )
    start, goal = _far_pair(free, starts, goals)
    if len(starts) > 1 or len(goals) > 1:
        logging.getLogger("lsf").info(
            "%s marks several starts or goals; taking --start %d %d --goal %d %d", name, *start, *goal
        )

    def centre(cell: Cell) -> tuple[float, float]:
        return cell[1] + 0.5 - kinds.shape[1] / 2, kinds.shape[0] / 2 - cell[0] - 0.5

    solid = kinds == "wall"
    if not (solid[[0, -1]].all() and solid[:, [0, -1]].all()):
        solid = np.pad(solid, 1, constant_values=True)
    x, y = solid.shape[1] / 2, solid.shape[0] / 2
    ahead = next(cell for cell in _around(start) if cell in free)
    return Maze(
        name=name,
        bounds=(-x, -y, x, y),
        start=centre(start),
        heading=math.atan2(start[0] - ahead[0], ahead[1] - start[1]),
        goal=centre(goal),
        corridor=1.0,
        blocks=tuple((left - x, y - low, right - x, y - top) for top, left, low, right in _merge(solid)),
    )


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
    start, goal = _far_pair(free, rooms, rooms)
    marks: dict[Cell, int | str] = {**dict.fromkeys(free, 0), start: "r", goal: "g"}
    return [[marks.get((row, column), 1) for column in range(columns)] for row in range(rows)]


def _kinds(grid: Grid) -> NDArray[np.str_]:
    """Checks the grid, and says what each cell is by a key of `_SPELLINGS`."""
    widths = [len(row) for row in grid]
    if not any(widths):
        raise InputError("the grid has no cells; write rows such as [[1, 1, 1], ...] or #####\\#OOG#\\...")
    if max(len(grid), *widths) > MAX_CELLS:
        raise InputError(
            f"the grid has {len(grid)} by {max(widths)} cells; the limit is {MAX_CELLS} by {MAX_CELLS}"
        )
    for row, cells in enumerate(grid):
        for column, mark in enumerate(cells):
            if str(mark).lower() not in _KINDS:
                raise InputError(
                    f"unknown character {str(mark)[:20]!r} at {_describe((row, column))}; use 1, # or * "
                    "for a wall, 0, O or a space for a free cell, r or P for a start, g for a goal"
                )
    usual = max(widths, key=widths.count)
    for row, width in enumerate(widths):
        if width != usual:
            raise InputError(
                f"row {row} has {width} cells but row {widths.index(usual)} has {usual} (counting rows "
                "from 0); make all rows equally long"
            )
    return np.array([[_KINDS[str(mark).lower()] for mark in cells] for cells in grid])


def _candidates(kinds: NDArray[np.str_], role: str, chosen: Cell | None) -> list[Cell]:
    """The cells that may serve as the start or as the goal."""
    if chosen is None:
        if marked := _cells((kinds == role) | (kinds == "either")):
            return marked
        mark = "r (P in a text grid)" if role == "start" else "g (G in a text grid)"
        raise InputError(f"the grid marks no {role}; give --{role} ROW COL or mark a free cell {mark}")
    row, column = chosen
    if not (0 <= row < kinds.shape[0] and 0 <= column < kinds.shape[1]):
        raise InputError(
            f"the {role} at {_describe(chosen)} is outside the grid; rows run from 0 to "
            f"{kinds.shape[0] - 1} and columns from 0 to {kinds.shape[1] - 1}"
        )
    if kinds[row, column] == "wall":
        raise InputError(
            f"the {role} at {_describe(chosen)} is in a wall; choose a free cell, "
            "counting from row 0, column 0 at the top left"
        )
    return [(row, column)]


def _far_pair(free: set[Cell], starts: list[Cell], goals: list[Cell]) -> tuple[Cell, Cell]:
    """The goal farthest from the first start that has one, and the start farthest from that goal."""
    tried: set[Cell] = set()
    for first in starts:
        if first in tried:
            continue
        steps = _steps_from(first, free)
        tried.update(steps)
        if reachable := [cell for cell in goals if cell in steps]:
            goal = max(reachable, key=steps.__getitem__)
            steps = _steps_from(goal, free)
            start = max((cell for cell in starts if cell in steps), key=steps.__getitem__)
            if start != goal:
                return start, goal
    raise InputError(
        "the goal cannot be reached from the start; open a wall between them "
        "(cells that touch only at a corner are not connected)"
    )


def _steps_from(origin: Cell, free: set[Cell]) -> dict[Cell, int]:
    steps, queue = {origin: 0}, deque([origin])
    while queue:
        cell = queue.popleft()
        for neighbour in _around(cell):
            if neighbour in free and neighbour not in steps:
                steps[neighbour] = steps[cell] + 1
                queue.append(neighbour)
    return steps


def _merge(solid: NDArray[np.bool_]) -> list[tuple[int, int, int, int]]:
    """Tiles the solid cells with few boxes (top, left, bottom, right), each grown right and then down."""
    left_over = np.pad(solid, (0, 1))
    boxes = []
    for top, left in _cells(solid):
        if left_over[top, left]:
            right = left + int(left_over[top, left:].argmin())
            bottom = top + int(left_over[top:, left:right].all(axis=1).argmin())
            left_over[top:bottom, left:right] = False
            boxes.append((top, left, bottom, right))
    return boxes


def _cells(mask: NDArray[np.bool_]) -> list[Cell]:
    return [(row, column) for row, column in np.argwhere(mask).tolist()]


def _around(cell: Cell) -> list[Cell]:
    return [(cell[0] + down, cell[1] + right) for down, right in _NEIGHBOURS]


def _describe(cell: Cell) -> str:
    return f"row {cell[0]}, column {cell[1]}"
