"""Pillow's shapes, placed in a world's own units."""

import numpy as np
from PIL import Image, ImageDraw

from lsf.arrays import Floats
from lsf.worlds.drawing.view import View

Colour = tuple[int, ...]

FINE = 2
"""Pillow draws hard edges, so it draws this much larger and the picture is then reduced."""


class Pen:
    """What would vanish is drawn at a least size, of which `hair` is the measure."""

    def __init__(self, view: View, image: Image.Image) -> None:
        self.view, self.draw = view, ImageDraw.Draw(image)
        self.hair = max(FINE, min(view.size) / 320) / view.zoom

    def line(self, points: Floats, colour: Colour, width: float = 0.0) -> None:
        self.draw.line(self.view.pixels(points), colour, round(max(width, self.hair) * self.view.zoom))

    def polygon(self, points: Floats, colour: Colour, edge: Colour | None = None) -> None:
        self.draw.polygon(self.view.pixels(points), colour, edge)

    def box(self, box: Floats, colour: Colour) -> None:
        self.draw.rectangle(self.view.pixels(box[[0, 3, 2, 1]]), colour)

    def disc(self, centre: Floats, radius: float, colour: Colour) -> None:
        corner = max(radius, 2 * self.hair) * np.array([-1, 1])
        self.draw.ellipse(self.view.pixels(np.array([centre + corner, centre - corner])), colour)

    def visible(self, items: Floats) -> Floats:
        """Those of these boxes or segments that reach into the view."""
        low, high = np.minimum(items[:, :2], items[:, 2:]), np.maximum(items[:, :2], items[:, 2:])
        return items[((high >= self.view.box[:2]) & (low <= self.view.box[2:])).all(axis=1)]
