"""The shortest way through a maze for a point: A* over the corners that see each other.

A route turns a hair's breadth outside each corner and may touch nothing, so it cannot pass where
two obstacles meet.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.worlds.mazes.geometry import distances, outlines, rows, visible
from lsf.worlds.mazes.maze import Cell, Maze, describe_cell

_HAIR = 1e-6  # of a corridor
_FEW_OBSTACLES = 200
"""A* tries every corner before it gives up. With this many segments that takes less than importing SciPy."""


def shortest_length(maze: Maze) -> float:
    """The length of `shortest_path`, in the maze's units."""
    return float(np.hypot(*np.diff(shortest_path(maze), axis=0).T).sum())


def moved(maze: Maze, start: Cell | None = None, goal: Cell | None = None) -> Maze:
    """The maze with its start or goal at the centre of another cell, checked to have a route."""
    cells, table = maze.named_cells(), maze.model_dump()
    chosen = {role: cell for role, cell in (("start", start), ("goal", goal)) if cell is not None}
    for role, cell in chosen.items():
        cells.check(role, cell)
        table[role] = cells.centre(cell)
    where = " and ".join(f"the {role} at {describe_cell(cell)}" for role, cell in chosen.items())
    maze = Maze.parse(table, f"{maze.name} with {where}")
    shortest_path(maze)
    return maze


@lru_cache(maxsize=64)
def shortest_path(maze: Maze) -> Floats:
    """The corners of the shortest route from the start into the goal: shape (n, 2), read-only.

    It stays within the bounds and out of walls, blocks and forbidden boxes. Wind is ignored.
    """
    obstacles, points = _obstacles_and_waypoints(maze)
    path = None
    if len(obstacles) <= _FEW_OBSTACLES:
        path = _search(maze, obstacles, points)
    else:
        from lsf.worlds.mazes.separation import separated

        fenced = np.vstack([outlines(rows([maze.bounds])), obstacles])
        if not separated(maze.start, maze.goal, fenced, _HAIR * maze.corridor / 8):
            path = _search(maze, obstacles, points)
    if path is None:
        raise InputError(
            f"the goal of {maze.name} cannot be reached from the start: there is no route; open a gap in "
            "the walls, blocks or forbidden boxes between them"
        )
    return path


def _search(maze: Maze, obstacles: Floats, points: Floats) -> Floats | None:
    goal = np.array(maze.goal)
    to_rim = np.hypot(*(points - goal).T) - maze.goal_radius
    arrived = to_rim <= 0
    arrived[arrived] = visible(goal, points[arrived], obstacles)
    shadows = _shadow_edges(maze, points[arrived], obstacles)
    cost = np.full(len(points), np.inf)
    cost[0] = 0.0
    previous = np.zeros(len(points), dtype=int)
    waiting = np.ones(len(points), dtype=bool)
    best, path = math.inf, None
    while (estimate := np.where(waiting, cost + to_rim.clip(0), np.inf)).min() < best:
        node = int(estimate.argmin())
        waiting[node] = False
        here = points[node]
        if arrived[node]:
            return _trace(points, previous, node, [])
        offered = cost[node] + np.hypot(*(points - here).T)
        better = np.flatnonzero(waiting & (offered < cost))
        edges = _nearest_points(here, shadows)
        seen = visible(here, np.vstack([points[better], edges, goal]), obstacles)
        reached = better[seen[: len(better)]]
        cost[reached], previous[reached] = offered[reached], node
        rim = here + (goal - here) * to_rim[node] / (to_rim[node] + maze.goal_radius)
        for end in np.vstack([edges, rim])[seen[len(better) :]]:
            if (length := cost[node] + math.dist(here, end)) < best:
                best, path = length, _trace(points, previous, node, [end])
    return path


def _shadow_edges(maze: Maze, corners: Floats, obstacles: Floats) -> Floats:
    """Where the goal's centre comes into sight: from each corner outwards, to the rim or an obstacle."""
    goal = np.array(maze.goal)
    near = np.vstack(
        [obstacles[distances(goal, obstacles) < maze.goal_radius], outlines(rows([maze.bounds]))]
    )
    rays = corners - goal
    low, high = np.ones(len(rays)), maze.goal_radius / np.hypot(*rays.T)
    for _ in range(30 if len(rays) else 0):
        middle = (low + high) / 2
        seen = visible(goal, goal + middle[:, None] * rays, near)
        low, high = np.where(seen, middle, low), np.where(seen, high, middle)
    low -= _HAIR * maze.corridor / np.hypot(*rays.T)  # An end right on an obstacle is seen from both sides.
    return np.hstack([corners, goal + low[:, None] * rays])[low > 1]


def _nearest_points(point: Floats, segments: Floats) -> Floats:
    first, span = segments[:, :2], segments[:, 2:] - segments[:, :2]
    along = ((point - first) * span).sum(axis=1) / (span * span).sum(axis=1).clip(1e-300)
    return first + along.clip(0, 1)[:, None] * span


def _trace(points: Floats, previous: NDArray[np.int_], node: int, end: list[Floats]) -> Floats:
    backwards = [*end, points[node]]
    while node != 0:
        node = previous[node]
        backwards.append(points[node])
    path = np.array(backwards[::-1])
    path.flags.writeable = False  # Every caller gets this same array.
    return path


def _obstacles_and_waypoints(maze: Maze) -> tuple[Floats, Floats]:
    """The segments to keep off, and the points where a route can turn or end; the start comes first."""
    hair = _HAIR * maze.corridor
    walls = rows(maze.walls)
    boxes = rows(maze.blocks + tuple(zone.box for zone in maze.forbidden))
    obstacles = maze.barriers()

    along, across = _directions(walls)
    tips = [walls[:, :2] - hair * along, walls[:, 2:] + hair * along]
    points = np.vstack(
        [
            maze.start,
            *(tip + side * across for tip in tips for side in (-hair, hair)),
            outlines(boxes + hair * np.array([-1, -1, 1, 1]))[:, :2],
            _rim_crossings(obstacles, np.array(maze.goal), maze.goal_radius - hair, hair),
        ]
    )
    inside = ((points > maze.bounds[:2]) & (points < maze.bounds[2:])).all(axis=1)

    # Lengthening each segment closes the joints that rounding left ajar.
    along, _ = _directions(obstacles)
    return obstacles + hair / 4 * np.hstack([-along, along]), points[inside]


def _directions(segments: Floats) -> tuple[Floats, Floats]:
    """Unit vectors along and across each segment."""
    span = segments[:, 2:] - segments[:, :2]
    along = span / np.hypot(*span.T)[:, None]
    return along, along[:, ::-1] * [-1, 1]


def _rim_crossings(segments: Floats, centre: Floats, radius: float, hair: float) -> Floats:
    """Both sides of where segments cut a circle: a route ends there if its nearest point is hidden."""
    cutting = segments[distances(centre, segments) < radius]
    along, across = _directions(cutting)
    offset = ((cutting[:, :2] - centre) * across).sum(axis=1, keepdims=True)
    half_chord = np.sqrt((radius**2 - offset**2).clip(0))
    return np.vstack(
        [
            centre + (offset + side) * across + end * along
            for side in (-hair / 2, hair / 2)
            for end in (-half_chord, half_chord)
        ]
    )
