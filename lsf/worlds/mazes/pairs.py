"""Random starts and goals: any two places with room for a robot, joined to the maze's own start."""

import math

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from lsf.errors import InputError
from lsf.worlds.mazes.geometry import outlines, rows, visible
from lsf.worlds.mazes.maze import Maze

_PITCH, _CLEARANCE = 0.25, 0.4
"""In corridors: of the places that are tried, and between a start or a goal and any barrier or edge."""


class Pairs:
    def __init__(self, maze: Maze, strongest_wind: float = math.inf) -> None:
        """No place is taken where the wind is as strong as `strongest_wind`."""
        self.maze, pitch, barriers = maze, _PITCH * maze.corridor, maze.barriers()
        axes = [np.arange(low + pitch, high, pitch) for low, high in np.reshape(maze.bounds, (2, 2)).T]
        index = np.arange(math.prod(map(len, axes))).reshape(len(axes[0]), -1)
        places = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
        edges = np.hstack(
            [[index[1:].ravel(), index[:-1].ravel()], [index[:, 1:].ravel(), index[:, :-1].ravel()]]
        )
        fence = np.vstack([barriers, outlines(rows([maze.bounds]))])
        tree = shapely.STRtree(shapely.linestrings(fence.reshape(-1, 2, 2)))
        crossing = tree.query(shapely.linestrings(places[edges.T]), "dwithin", 1e-6 * pitch)[0]
        edges = np.delete(edges, crossing, axis=1)
        graph = coo_array((np.full(edges.shape[1], pitch), tuple(edges)), shape=(index.size,) * 2).tocsr()

        near = np.flatnonzero(np.hypot(*(places - maze.start).T) < 2 * pitch)
        near = near[visible(np.array(maze.start), places[near], barriers)]
        distance = dijkstra(graph, directed=False, indices=near, min_only=True)
        usable = np.isfinite(distance) & (_wind_speed(maze, places) < strongest_wind)
        usable[tree.query(shapely.points(places), "dwithin", _CLEARANCE * maze.corridor)[0]] = False
        self.places, self.least_gap = places[usable], maze.goal_radius + maze.corridor / 2
        if not usable.any() or np.ptp(self.places, axis=0).max() <= self.least_gap:
            raise InputError(f"{maze.name!r} has too little room for random pairs; set a narrower corridor")
        farthest = np.where(usable, distance, -1.0).argmax()
        self.longest_route = float(dijkstra(graph, directed=False, indices=farthest)[usable].max())
        """Along the axes, so up to √2 times too long."""

    def draw(self, rng: np.random.Generator) -> Maze:
        """The maze with another start, heading and goal."""
        while True:
            start, goal = map(tuple, self.places[rng.integers(len(self.places), size=2)].tolist())
            if math.dist(start, goal) > self.least_gap:
                heading = rng.uniform(-math.pi, math.pi)
                return self.maze.model_copy(update={"start": start, "goal": goal, "heading": heading})


def _wind_speed(maze: Maze, places: np.ndarray) -> np.ndarray:
    total = np.zeros_like(places)
    for zone in maze.wind:
        distance = np.hypot(*(places - zone.centre).T)[:, None]
        inside = (zone.inner <= distance) & (distance < (zone.outer or math.inf))
        total += inside * (zone.outward * (places - zone.centre) / distance.clip(1e-12) + zone.push)
    return np.hypot(*total.T)
