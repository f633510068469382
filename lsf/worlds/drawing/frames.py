"""Pictures of a world, as it stands at the last of some recorded rows."""

import math
from typing import Literal, Self

import numpy as np
from PIL import Image, ImageOps

from lsf.arrays import Floats
from lsf.worlds.drawing.flat import INK, chart_of
from lsf.worlds.drawing.gl import context_class
from lsf.worlds.drawing.rendered import Studio
from lsf.worlds.drawing.view import Size, View
from lsf.worlds.trajectory import Trajectory

Camera = Literal["top", "follow"]

_FOLLOW_LENGTHS = 3.2
"""How much ground the following camera shows, in body lengths."""
_FOLLOW_ROWS, _MOST_LAG = 40, 0.25
"""It aims at the mean of these last positions, so that a gait does not shake it, within that many lengths."""
_INSET_SHARE = 0.3
_TRAIL_POINTS = 3000


class Frames:
    """By default the camera follows a MuJoCo robot, which is small in its maze, and shows others whole."""

    def __init__(self, trajectory: Trajectory, size: Size, camera: Camera | None = None) -> None:
        self.size, self.chart = size, chart_of(trajectory)
        self.follows = camera == "follow" or (camera is None and trajectory.scene is not None)
        self.studio = None
        if trajectory.scene is not None and (gl_context := context_class()):
            self.studio = Studio(trajectory.scene.model, self.chart.length, size, gl_context)
        self.has_inset = self.follows and trajectory.maze is not None
        self.elevation = -90.0 if not self.follows else -52.0 if self.has_inset else -32.0

    def draw(self, rows: Floats) -> Image.Image:
        box = self.chart.field
        if self.follows:
            lag, length = rows[-_FOLLOW_ROWS:, 1:3].mean(axis=0) - rows[-1, 1:3], self.chart.length
            centre = rows[-1, 1:3] + _MOST_LAG * length * np.tanh(lag / (_MOST_LAG * length))
            reach = _FOLLOW_LENGTHS / 2 * length
            box = np.concatenate([centre - reach, centre + reach])
        view, path = View.fitting(box, self.size), trail(rows)
        if self.studio:
            image = self.studio.draw(view, self.elevation, path, rows[-1])
        else:
            image = self.chart.draw(view, path, rows[-1])
        if self.has_inset:
            inset = self._inset(path)
            margin = min(self.size) // 40
            image.paste(inset, (image.width - inset.width - margin, image.height - inset.height - margin))
        return image

    def _inset(self, path: Floats) -> Image.Image:
        sides = self.chart.field[2:] - self.chart.field[:2]
        width, height = np.ceil(sides * (_INSET_SHARE * np.array(self.size) / sides).min()).astype(int)
        view = View.fitting(self.chart.field, (int(width), int(height)))
        return ImageOps.expand(self.chart.draw(view, path, None), 1, INK)

    def close(self) -> None:
        if self.studio:
            self.studio.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def trail(rows: Floats) -> Floats:
    """The path since the robot was last put at its start, thinned so that it does not flicker as it grows."""
    rows = rows[np.flatnonzero(rows[:, 3] < 0).max(initial=0) :]
    stride = 2 ** max(0, math.ceil(math.log2(len(rows) / _TRAIL_POINTS)))
    return np.vstack([rows[::stride, 1:3], rows[-1, 1:3]])
