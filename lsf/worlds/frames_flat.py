"""A world from above, drawn with Pillow: the 2-D worlds, the map inset, and robots where GL is missing."""

import functools

import numpy as np
from PIL import Image, ImageDraw

from lsf.arrays import Floats
from lsf.worlds.frames_sketch import Sketch
from lsf.worlds.frames_view import TRAIL, Size, View
from lsf.worlds.maze import rows
from lsf.worlds.performance import Performance
from lsf.worlds.scene import WALL_THICKNESS

Colour = tuple[int, ...]

INK = (38, 48, 66)
_OUTSIDE, _FLOOR, _GRID, _WALL = (214, 220, 229), (243, 245, 248), (222, 227, 234), (77, 99, 138)
_START, _GOAL, _FORBIDDEN, _WHITE = (150, 186, 242), (96, 204, 136), (238, 150, 145), (255, 255, 255)
_GRID_METRES = 0.5
_FINE = 2
"""Pillow draws hard edges, so it draws this much larger and the picture is then reduced."""


class Pen:
    """Draws in the world's units. What would vanish is drawn at a least size."""

    def __init__(self, view: View, image: Image.Image) -> None:
        self.view, self.draw = view, ImageDraw.Draw(image)
        self.hair = max(_FINE, min(view.size) / 320) / view.zoom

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


class Chart:
    def __init__(self, performance: Performance) -> None:
        self.performance, maze, robot = performance, performance.maze, performance.robot
        self.ground = functools.lru_cache(maxsize=2)(self._ground)
        if maze is not None:
            self.length = robot.length if robot else maze.corridor
            box = performance.scale * np.array(maze.bounds)
        else:
            assert robot is not None
            self.length, path = robot.length, performance.rows[:, 1:3]
            box = np.concatenate([path.min(axis=0) - self.length, path.max(axis=0) + self.length])
        self.field = box + 0.04 * (box[2:] - box[:2]).max() * np.array([-1, -1, 1, 1])
        """What a view of the whole shows."""

    @functools.cached_property
    def sketch(self) -> Sketch | None:
        scene = self.performance.scene
        return Sketch(scene.model) if scene else None

    def draw(self, view: View, path: Floats, row: Floats | None) -> Image.Image:
        """Without a row, a dot at the path's end stands for the robot."""
        size: Size = (_FINE * view.size[0], _FINE * view.size[1])
        view = view._replace(zoom=_FINE * view.zoom, size=size)
        image = self.ground(view).copy()
        pen = Pen(view, image)
        pen.line(path, TRAIL, 1.5 * pen.hair)
        if row is not None and self.sketch:
            for outline, colour in self.sketch.outlines(row):
                pen.polygon(outline, colour, INK)
        else:
            pen.disc(path[-1], 5 * pen.hair, _WHITE)
            pen.disc(path[-1], 4 * pen.hair, INK)
        return image.reduce(_FINE)

    def _ground(self, view: View) -> Image.Image:
        maze, scale, robot = self.performance.maze, self.performance.scale, self.performance.robot
        image = Image.new("RGB", view.size, _OUTSIDE if maze else _FLOOR)
        pen = Pen(view, image)
        if maze:
            pen.box(scale * np.array(maze.bounds), _FLOOR)
        if robot and 30 * pen.hair < _GRID_METRES:
            _draw_grid(pen)
        if maze:
            for box in pen.visible(scale * rows(tuple(zone.box for zone in maze.forbidden))):
                pen.box(box, _FORBIDDEN)
            pen.disc(scale * np.array(maze.start), self.length / (2 if robot else 5), _START)
            pen.disc(scale * np.array(maze.goal), scale * maze.goal_radius, _GOAL)
            for box in pen.visible(scale * rows(maze.blocks)):
                pen.box(box, _WALL)
            for wall in pen.visible(scale * rows(maze.walls)):
                pen.line(wall, _WALL, self.length * (WALL_THICKNESS if robot else 0.06))
        return image


def _draw_grid(pen: Pen) -> None:
    left, bottom, right, top = _GRID_METRES * (np.floor(pen.view.box / _GRID_METRES) + np.array([0, 0, 1, 1]))
    for x in np.arange(left, right, _GRID_METRES):
        pen.line(np.array([x, bottom, x, top]), _GRID)
    for y in np.arange(bottom, top, _GRID_METRES):
        pen.line(np.array([left, y, right, y]), _GRID)
