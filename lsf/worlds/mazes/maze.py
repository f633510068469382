"""A maze as plain geometry, in its own units: x points right and y up."""

import hashlib
import math
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, model_validator

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.schema import Count, NonNegative, Number, Positive, Schema
from lsf.worlds.mazes.geometry import distances, outlines, rows, visible

MAX_CORRIDORS = 128
"""The longest side of a maze, in corridor widths."""
MAX_ITEMS = {"walls": 6000, "blocks": 6000, "wind": 100, "forbidden": 1000}

Cell = tuple[int, int]
"""A row and a column, from 0 at the top left."""
Coordinate = Annotated[Number, Field(ge=-1e6, le=1e6)]
Point = tuple[Coordinate, Coordinate]
TwoPoints = tuple[Coordinate, Coordinate, Coordinate, Coordinate]


def _with_area(box: TwoPoints) -> TwoPoints:
    if box[0] >= box[2] or box[1] >= box[3]:
        raise InputError(f"{list(box)} has no area; write a box as [x_min, y_min, x_max, y_max]")
    return box


def _with_length(wall: TwoPoints) -> TwoPoints:
    if wall[:2] == wall[2:]:
        raise InputError(f"{list(wall)} has no length; write a wall as [x1, y1, x2, y2]")
    return wall


Box = Annotated[TwoPoints, AfterValidator(_with_area)]
Segment = Annotated[TwoPoints, AfterValidator(_with_length)]


class Wind(Schema):
    """A ring, inner ≤ distance < outer, in which each 0.01 s step displaces the point robot. Zones add up."""

    centre: Point = (0.0, 0.0)
    inner: NonNegative = 0.0
    outer: Positive | None = None
    """Left out, the ring has no outer edge."""
    outward: Coordinate = 0.0
    """Displacement away from the centre."""
    push: Point = (0.0, 0.0)
    """Displacement in a fixed direction."""

    @model_validator(mode="after")
    def _check_ring(self) -> Self:
        if self.outer is not None and self.outer <= self.inner:
            raise InputError(f"the ring is empty; make outer ({self.outer:g}) exceed inner ({self.inner:g})")
        return self


class Forbidden(Schema):
    """A box that ends the episode of a robot that enters it."""

    box: Box
    reward: Annotated[Number, Field(ge=-1e6, le=0)] = -0.5


class Cells(Schema):
    """The squares that rows and columns name."""

    rows: Count
    columns: Count
    size: Positive
    top_left: Point

    def centre(self, cell: Cell) -> tuple[float, float]:
        return self.top_left[0] + (cell[1] + 0.5) * self.size, self.top_left[1] - (cell[0] + 0.5) * self.size

    def containing(self, point: Point) -> Cell:
        (left, top), size = self.top_left, self.size
        return math.floor((top - point[1]) / size), math.floor((point[0] - left) / size)

    def check(self, role: str, cell: Cell) -> None:
        if not (0 <= cell[0] < self.rows and 0 <= cell[1] < self.columns):
            raise InputError(
                f"the {role} at {describe_cell(cell)} is outside the grid; rows run from 0 to "
                f"{self.rows - 1} and columns from 0 to {self.columns - 1}"
            )


class Maze(Schema):
    """Boxes are (x_min, y_min, x_max, y_max). Whether the goal can be reached is for `routes` to say."""

    name: Annotated[str, Field(min_length=1)]
    bounds: Box
    """The field. Its edge is not a wall."""
    start: Point
    heading: Number = 0.0
    """Where a robot with a front faces at the start, in radians anticlockwise from +x."""
    goal: Point
    goal_radius: Positive = 0.0
    """Left out, half a corridor."""
    corridor: Positive = 0.0
    """The width of a typical passage, to which robots are scaled. Left out, it is estimated."""
    walls: tuple[Segment, ...] = ()
    """Segments (x1, y1, x2, y2) of no thickness."""
    blocks: tuple[Box, ...] = ()
    """Solid boxes."""
    wind: tuple[Wind, ...] = ()
    forbidden: tuple[Forbidden, ...] = ()
    cells: Cells | None = None
    """Those of the grid that it was read from."""

    def segments(self) -> Floats:
        """The walls, then the outlines of the blocks: shape (n, 4)."""
        return np.vstack([rows(self.walls), outlines(rows(self.blocks))])

    def barriers(self) -> Floats:
        """`segments`, then the outlines of the forbidden boxes: all that a route may not cross."""
        return np.vstack([self.segments(), outlines(rows(tuple(zone.box for zone in self.forbidden)))])

    def in_goal(self, points: Floats) -> NDArray[np.bool_]:
        """Whether each point is within the goal's radius, with no barrier between it and the centre."""
        goal = np.array(self.goal)
        inside = np.hypot(*(points - goal).T) < self.goal_radius
        inside[inside] = visible(goal, points[inside], self.barriers())
        return inside

    def named_cells(self) -> Cells:
        """Its grid's cells; without a grid, squares of a corridor's width from the top left."""
        columns, count = np.ceil(self._sides() / self.corridor - 1e-9).astype(int).tolist()
        corner = self.bounds[0], self.bounds[3]
        return self.cells or Cells(rows=count, columns=columns, size=self.corridor, top_left=corner)

    def describe(self) -> str:
        """Its size, start and goal, for the log."""
        if self.cells is None:
            size = "{:g} by {:g} with corridors of {:g}".format(*self._sides(), self.corridor)
            start, goal = ("({:g}, {:g})".format(*point) for point in (self.start, self.goal))
        else:
            size = f"{self.cells.rows} rows by {self.cells.columns} columns"
            start, goal = (describe_cell(self.cells.containing(point)) for point in (self.start, self.goal))
        return f"{self.name}: {size}, from {start} to {goal}"

    def fingerprint(self, *ignored: str) -> str:
        """A hash of its geometry, less the `ignored` keys."""
        text = self.model_dump_json(exclude={"name", "cells", *ignored})
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @model_validator(mode="after")
    def _resolve_and_check(self) -> Self:
        for key, limit in MAX_ITEMS.items():
            if (count := len(getattr(self, key))) > limit:
                raise InputError(f"{key} has {count} entries; the limit is {limit}")
        # The model is frozen, and 0 can only be the default because a given 0 is refused.
        vars(self)["corridor"] = self.corridor or self._typical_passage()
        vars(self)["goal_radius"] = self.goal_radius or self.corridor / 2
        if (span := self._sides().max() / self.corridor) > MAX_CORRIDORS:
            raise InputError(
                f"the bounds span {span:.0f} corridors of width {self.corridor:g} and the limit is "
                f"{MAX_CORRIDORS}; shrink the bounds or set a wider corridor"
            )
        self._check_free("start", self.start)
        self._check_free("goal", self.goal)
        if self.in_goal(np.array([self.start]))[0]:
            raise InputError(
                f"the start {list(self.start)} is already in the goal; "
                f"move them apart or lower goal_radius ({self.goal_radius:g})"
            )
        return self

    def _sides(self) -> Floats:
        return np.subtract(self.bounds[2:], self.bounds[:2])

    def _typical_passage(self) -> float:
        """Twice the free area over the length of its border, which for a long passage is its width."""
        low, high = np.tile(self.bounds[:2], 2), np.tile(self.bounds[2:], 2)
        walls, blocks = (rows(items).clip(low, high) for items in (self.walls, self.blocks))
        sides, block_sides = self._sides(), blocks[:, 2:] - blocks[:, :2]
        # Overlapping blocks are subtracted twice, hence the floor.
        area = max(sides.prod() - block_sides.prod(axis=1).sum(), sides.prod() / 4)
        border = 2 * (sides.sum() + block_sides.sum() + np.hypot(*(walls[:, 2:] - walls[:, :2]).T).sum())
        # An open field still takes several steps to cross, as in the bundled mazes.
        return float(f"{min(2 * area / border, 0.15 * sides.max()):.3g}")

    def _check_free(self, role: str, point: Point) -> None:
        x_min, y_min, x_max, y_max = self.bounds
        subject = f"the {role} {list(point)}"
        if not (x_min < point[0] < x_max and y_min < point[1] < y_max):
            raise InputError(f"{subject} is not inside the bounds {list(self.bounds)}; move it inside")
        boxes = {"block": self.blocks, "forbidden box": tuple(zone.box for zone in self.forbidden)}
        for kind, items in boxes.items():
            for box in items:
                if box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3]:
                    raise InputError(f"{subject} is in the {kind} {list(box)}; move it to free ground")
        for index in np.flatnonzero(distances(np.array(point), rows(self.walls)) < 1e-5 * self.corridor):
            raise InputError(f"{subject} is on the wall {list(self.walls[index])}; move it to one side")


def describe_cell(cell: Cell) -> str:
    return f"row {cell[0]}, column {cell[1]}"
