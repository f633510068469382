"""Which part of the ground a picture shows."""

from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats

Size = tuple[int, int]
"""Width and height, in pixels."""

TRAIL = (205, 45, 85)


class View(NamedTuple):
    x: float
    y: float
    """The point in the middle."""
    zoom: float
    """Pixels per unit of length."""
    size: Size

    @classmethod
    def fitting(cls, box: Floats, size: Size) -> View:
        x, y = (box[:2] + box[2:]) / 2
        return cls(x, y, float((size / (box[2:] - box[:2])).min()), size)

    @property
    def box(self) -> Floats:
        centre, half = np.array([self.x, self.y]), np.array(self.size) / self.zoom / 2
        return np.concatenate([centre - half, centre + half])

    def pixels(self, points: Floats) -> list[float]:
        """Pairs of x and y, flat, as Pillow takes them."""
        offsets = (np.reshape(points, (-1, 2)) - (self.x, self.y)) * (self.zoom, -self.zoom)
        return (offsets + np.array(self.size) / 2).ravel().tolist()
