"""Segments and boxes, as arrays of shape (n, 4)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats


def rows(items: Sequence[Sequence[float]]) -> Floats:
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


def visible(eye: Floats, targets: Floats, obstacles: Floats) -> NDArray[np.bool_]:
    """Whether the straight line to each target touches no obstacle."""
    nearness = distances(eye, obstacles)
    order = nearness.argsort()
    rays = targets - eye
    lengths = np.hypot(*rays.T)
    seen = np.ones(len(targets), dtype=bool)
    # The nearest few obstacles hide nearly everything, so later batches have little left to test.
    first, last = 0, 12
    while first < len(order) and len(open_ := np.flatnonzero(seen & (lengths >= nearness[order[first]]))):
        seen[open_] = ~_touches(rays[open_], obstacles[order[first:last]] - np.tile(eye, 2))
        first, last = last, min(3 * last, last + 256)
    return seen


def _touches(rays: Floats, segments: Floats) -> NDArray[np.bool_]:
    """Whether each line from the origin to a point of `rays` touches any of the segments."""
    x, y = rays.T
    x1, y1, x2, y2 = segments.T[:, :, None]
    side1, side2 = x * y1 - y * x1, x * y2 - y * x2
    origin_side = x1 * y2 - y1 * x2
    touching = (side1 * side2 <= 0) & (origin_side * (origin_side + side1 - side2) <= 0)
    # A segment on the ray's own line passes that test wherever it lies.
    for segment, ray in zip(*np.nonzero((side1 == 0) & (side2 == 0)), strict=True):
        reach = segments[segment].reshape(2, 2) @ rays[ray]
        touching[segment, ray] = reach.max() >= 0 and reach.min() <= rays[ray] @ rays[ray]
    return touching.any(axis=0)
