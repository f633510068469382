"""Pictures of a world, as it stands at the last of some recorded rows."""

import math
from typing import Literal, Self

import numpy as np
from PIL import Image, ImageOps

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.worlds.drawing.flat import INK, chart_of
from lsf.worlds.drawing.gl import context_class
from lsf.worlds.drawing.rendered import Aim, Studio
from lsf.worlds.drawing.view import Size, View
from lsf.worlds.trajectory import Trajectory

Camera = Literal["top", "follow", "side"]

_MAZE_LENGTHS, _OPEN_LENGTHS, _SIDE_LENGTHS = 3.2, 2.2, 1.5
"""How much the following cameras show, in body lengths."""
_FOLLOW_ROWS, _MOST_LAG = 40, 0.25
"""It aims at the mean of these last positions, so that a gait does not shake it, within that many lengths."""
_INSET_SHARE = 0.3
_TRAIL_POINTS = 3000


class Frames:
    """By default the camera follows a MuJoCo robot, which is small in its maze, and shows others whole."""

    def __init__(self, trajectory: Trajectory, size: Size, camera: Camera | None = None) -> None:
        self.size, self.chart = size, chart_of(trajectory)
        self.follows = camera != "top" and (camera is not None or trajectory.scene is not None)
        self.has_inset = self.follows and trajectory.maze is not None
        scene, length = trajectory.scene, self.chart.length
        gl_context = scene and context_class()
        if camera == "side":
            if not gl_context:
                raise InputError("the side camera needs a MuJoCo robot and OpenGL; use top or follow")
            self.reach, self.aim = _SIDE_LENGTHS / 2 * length, _side_aim(trajectory, length)
        elif self.has_inset or not gl_context:
            self.reach, self.aim = _MAZE_LENGTHS / 2 * length, Aim(-52.0)
        else:
            self.reach, self.aim = _OPEN_LENGTHS / 2 * length, Aim(-32.0 if self.follows else -90.0)
        zoom = min(size) / 2 / self.reach if self.follows else View.fitting(self.chart.field, size).zoom
        self.studio = Studio(scene.model, length, size, gl_context, zoom) if scene and gl_context else None

    def draw(self, rows: Floats) -> Image.Image:
        box = self.chart.field
        if self.follows:
            lag, length = rows[-_FOLLOW_ROWS:, 1:3].mean(axis=0) - rows[-1, 1:3], self.chart.length
            centre = rows[-1, 1:3] + _MOST_LAG * length * np.tanh(lag / (_MOST_LAG * length))
            box = np.concatenate([centre - self.reach, centre + self.reach])
        view, path = View.fitting(box, self.size), trail(rows)
        if self.studio:
            image = self.studio.draw(view, self.aim, path, rows[-1])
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


def _side_aim(trajectory: Trajectory, length: float) -> Aim:
    """Looks across the robot's way; in a maze, over the walls."""
    x, y = trajectory.rows[-1, 1:3] - trajectory.rows[0, 1:3]
    goes_straight = trajectory.maze is None and math.hypot(x, y) > 2 * length
    return Aim(-20.0 if trajectory.maze else -8.0, 90 + goes_straight * math.degrees(math.atan2(y, x)), 0.35)


def trail(rows: Floats) -> Floats:
    """The path since the robot was last put at its start, thinned so that it does not flicker as it grows."""
    rows = rows[np.flatnonzero(rows[:, 3] < 0).max(initial=0) :]
    stride = 2 ** max(0, math.ceil(math.log2(len(rows) / _TRAIL_POINTS)))
    return np.vstack([rows[::stride, 1:3], rows[-1, 1:3]])
