"""The shortest way through a maze for a point: A* over the corners that see each other.

A route turns a hair's breadth outside each corner and may touch nothing, so it cannot pass where
two obstacles meet.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.worlds.mazes.maze import Maze, distances, outlines, rows

_HAIR = 1e-6  # of a corridor


def shortest_length(maze: Maze) -> float:
    """The length of `shortest_path`, in the maze's units."""
    return float(np.hypot(*np.diff(shortest_path(maze), axis=0).T).sum())


@lru_cache(maxsize=64)
def shortest_path(maze: Maze) -> Floats:
    """The corners of the shortest route from the start to the goal's rim: shape (n, 2), read-only.

    It stays within the bounds and out of walls, blocks and forbidden boxes. Wind is ignored.
    """
    obstacles, points = _obstacles_and_waypoints(maze)
    to_rim = np.hypot(*(points - maze.goal).T) - maze.goal_radius
    cost = np.full(len(points), np.inf)
    cost[0] = 0.0
    previous = np.zeros(len(points), dtype=int)
    waiting = np.ones(len(points), dtype=bool)
    while np.isfinite((estimate := np.where(waiting, cost + to_rim.clip(0), np.inf)).min()):
        node = int(estimate.argmin())
        waiting[node] = False
        here = points[node]
        if to_rim[node] <= 0:
            return _trace(points, previous, node, [])
        rim = here + (maze.goal - here) * to_rim[node] / (to_rim[node] + maze.goal_radius)
        offered = cost[node] + np.hypot(*(points - here).T)
        better = np.flatnonzero(waiting & (offered < cost))
        seen = _visible(here, np.vstack([points[better], rim]), obstacles)
        if seen[-1]:  # The estimate was exact, and no other is lower.
            return _trace(points, previous, node, [rim])
        reached = better[seen[:-1]]
        cost[reached], previous[reached] = offered[reached], node
    raise InputError(
        f"the goal of {maze.name} cannot be reached from the start; open a gap in the walls, "
        "blocks or forbidden boxes between them"
    )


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
    obstacles = np.vstack([walls, outlines(boxes)])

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


def _visible(eye: Floats, targets: Floats, obstacles: Floats) -> NDArray[np.bool_]:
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
