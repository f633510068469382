"""A maze as plain geometry, in its own units: x points right and y up."""

import hashlib
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.schema import NonNegative, Number, Positive, Schema

MAX_CORRIDORS = 128
"""The longest side of a maze, in corridor widths."""
MAX_ITEMS = {"walls": 6000, "blocks": 6000, "wind": 100, "forbidden": 1000}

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

    def segments(self) -> Floats:
        """The walls, then the outlines of the blocks: shape (n, 4)."""
        return np.vstack([rows(self.walls), outlines(rows(self.blocks))])

    def fingerprint(self) -> str:
        """A hash of everything but the name."""
        return hashlib.sha256(self.model_dump_json(exclude={"name"}).encode()).hexdigest()[:16]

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
        if np.hypot(*np.subtract(self.start, self.goal)) <= self.goal_radius:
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


def rows(items: tuple[TwoPoints, ...]) -> Floats:
    """Boxes or segments as an array of shape (n, 4), even when there are none."""
    return np.array(items, dtype=float).reshape(-1, 4)


def outlines(boxes: Floats) -> Floats:
    """The four sides of each box, anticlockwise from the bottom: shape (4 n, 4)."""
    return boxes[:, [0, 1, 2, 1, 2, 1, 2, 3, 2, 3, 0, 3, 0, 3, 0, 1]].reshape(-1, 4)


def distances(point: Floats, segments: Floats) -> Floats:
    """The distance from a point to each segment."""
    x, y = point[0] - segments[:, 0], point[1] - segments[:, 1]
    dx, dy = segments[:, 2] - segments[:, 0], segments[:, 3] - segments[:, 1]
    along = ((x * dx + y * dy) / (dx * dx + dy * dy)).clip(0, 1)
    return np.hypot(x - along * dx, y - along * dy)
