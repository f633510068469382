"""Worlds from above, drawn with Pillow: the 2-D ones, the map inset, and robots where GL is missing."""

import abc
import functools

import numpy as np
from PIL import Image

from lsf.arrays import Floats
from lsf.worlds import push
from lsf.worlds.drawing.pen import FINE, Pen
from lsf.worlds.drawing.sketch import Sketch
from lsf.worlds.drawing.view import TRAIL, View
from lsf.worlds.mazes.geometry import rows
from lsf.worlds.scene import WALL_THICKNESS
from lsf.worlds.trajectory import Trajectory

INK = (38, 48, 66)
_OUTSIDE, _FLOOR, _GRID, _WALL = (214, 220, 229), (243, 245, 248), (222, 227, 234), (77, 99, 138)
_START, _GOAL, _FORBIDDEN, _WHITE = (150, 186, 242), (96, 204, 136), (238, 150, 145), (255, 255, 255)
_OBJECT = (245, 150, 40)
_GRID_METRES = 0.5


class Chart(abc.ABC):
    """`field` is what a view of the whole shows, and `length` is the scale of a close view."""

    def __init__(self, box: Floats, length: float) -> None:
        self.field = box + 0.04 * (box[2:] - box[:2]).max() * np.array([-1, -1, 1, 1])
        self.length = length
        self._ground = functools.lru_cache(maxsize=2)(self._new_ground)

    def draw(self, view: View, path: Floats, row: Floats | None) -> Image.Image:
        """Without a row, a dot at the path's end stands for the robot."""
        view = view._replace(zoom=FINE * view.zoom, size=(FINE * view.size[0], FINE * view.size[1]))
        image = self._ground(view).copy()
        pen = Pen(view, image)
        pen.line(path, TRAIL, 1.5 * pen.hair)
        if row is None:
            _draw_dot(pen, path[-1])
        else:
            self.draw_robot(pen, row)
        return image.reduce(FINE)

    def _new_ground(self, view: View) -> Image.Image:
        image = Image.new("RGB", view.size, _OUTSIDE)
        self.draw_ground(Pen(view, image))
        return image

    @abc.abstractmethod
    def draw_ground(self, pen: Pen) -> None: ...

    @abc.abstractmethod
    def draw_robot(self, pen: Pen, row: Floats) -> None: ...


def chart_of(trajectory: Trajectory) -> Chart:
    maze, robot, path = trajectory.maze, trajectory.robot, trajectory.rows[:, 1:3]
    if maze:
        box = trajectory.scale * np.array(maze.bounds)
        return _Floor(trajectory, box, robot.length if robot else maze.corridor)
    if robot:
        box = np.concatenate([path.min(axis=0) - robot.length, path.max(axis=0) + robot.length])
        return _Floor(trajectory, box, robot.length)
    return _PushField(_PushField.BOX, 3 * push.ROBOT_RADIUS)


class _Floor(Chart):
    """A maze, or open ground."""

    def __init__(self, trajectory: Trajectory, box: Floats, length: float) -> None:
        super().__init__(box, length)
        self.maze, self.scale = trajectory.maze, trajectory.scale
        self.sketch = Sketch(trajectory.scene.model) if trajectory.scene else None

    def draw_ground(self, pen: Pen) -> None:
        maze, scale = self.maze, self.scale
        pen.box(scale * np.array(maze.bounds) if maze else pen.view.box, _FLOOR)
        if self.sketch and 30 * pen.hair < _GRID_METRES:
            _draw_grid(pen)
        if maze:
            for box in pen.visible(scale * rows(tuple(zone.box for zone in maze.forbidden))):
                pen.box(box, _FORBIDDEN)
            pen.disc(scale * np.array(maze.start), self.length / (2 if self.sketch else 5), _START)
            pen.disc(scale * np.array(maze.goal), scale * maze.goal_radius, _GOAL)
            for box in pen.visible(scale * rows(maze.blocks)):
                pen.box(box, _WALL)
            for wall in pen.visible(scale * rows(maze.walls)):
                pen.line(wall, _WALL, self.length * (WALL_THICKNESS if self.sketch else 0.06))

    def draw_robot(self, pen: Pen, row: Floats) -> None:
        if self.sketch is None:
            _draw_dot(pen, row[1:3])
            return
        for outline, colour in self.sketch.outlines(row):
            pen.polygon(outline, colour, INK)


class _PushField(Chart):
    BOX = np.array([0, 0, push.FIELD_LENGTH, push.FIELD_WIDTH])

    def draw_ground(self, pen: Pen) -> None:
        pen.box(self.BOX, _FLOOR)
        pen.box(np.array(push.GOAL_BOX), _GOAL)

    def draw_robot(self, pen: Pen, row: Floats) -> None:
        """With a wedge for what its camera sees."""
        robot, heading, target = row[1:3], row[4], row[5:7]
        angles = heading + push.HALF_VIEW * np.linspace(-1, 1, 7)
        rim = robot + 0.9 * push.ROBOT_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
        pen.disc(target, push.OBJECT_RADIUS, _OBJECT)
        pen.disc(robot, push.ROBOT_RADIUS, _WALL)
        pen.polygon(np.vstack([robot, rim]), _WHITE)


def _draw_dot(pen: Pen, centre: Floats) -> None:
    pen.disc(centre, 5 * pen.hair, _WHITE)
    pen.disc(centre, 4 * pen.hair, INK)


def _draw_grid(pen: Pen) -> None:
    left, bottom, right, top = _GRID_METRES * (np.floor(pen.view.box / _GRID_METRES) + np.array([0, 0, 1, 1]))
    for x in np.arange(left, right, _GRID_METRES):
        pen.line(np.array([x, bottom, x, top]), _GRID)
    for y in np.arange(bottom, top, _GRID_METRES):
        pen.line(np.array([left, y, right, y]), _GRID)
