"""Reaching a maze's goal, with the point robot, a wheeled robot or a legged one."""

import copy
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.fusion.context import Behavior, Context, Observer
from lsf.fusion.library import Record
from lsf.fusion.needs import Places
from lsf.learning.basis import grid_basis
from lsf.navigation.settings import MazeSettings
from lsf.tasks.mapped import MappedTask
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.mazes.routes import shortest_length
from lsf.worlds.outcome import Outcome
from lsf.worlds.point import TOP_SPEED, PointWorld, direction_names
from lsf.worlds.trajectory import Trajectory
from lsf.worlds.world import Recorder

MOST_VALUES = 2_000_000
"""Units × actions."""
_ASSESSED_EPISODES = {"fixed": 5, "random": 20}
_PATH_POINTS = 2000


class MazeTask(MappedTask, Places):
    """With the point robot. `RobotMazeTask` puts a MuJoCo robot in its place."""

    strategies: tuple[str, ...] = ("hierarchy", "model", "translation", "planning", "scratch")
    robot = "point"
    has_heading = False
    scale = 1.0
    """The world's unit of length, per unit of the maze."""

    def __init__(self, name: str, maze: Maze, settings: MazeSettings) -> None:
        self.name, self.maze, self.settings, self.unit = name, maze, settings, maze.corridor
        self.grid = _grid_over(maze, settings, self.has_heading)
        self.basis = grid_basis(**self.grid)
        pairs = len(self.basis.centres) * (3 if self.has_heading else settings.directions)
        if pairs > MOST_VALUES:
            raise InputError(
                f"{maze.name!r} would need {pairs:,} values, and the limit is {MOST_VALUES:,}; "
                "lower maze.resolution"
            )
        self.pairs, route = None, 0.0
        if settings.pairs == "random":
            from lsf.worlds.mazes.pairs import Pairs  # Other tasks are spared its imports.

            self.pairs = Pairs(maze, TOP_SPEED * maze.corridor if self.robot == "point" else math.inf)
            route = self.pairs.longest_route
            # Q(λ) is not shown the goal, so it could only win a turn by luck.
            self.strategies = tuple(name for name in self.strategies if name != "scratch")
        self.time_limit = settings.time_limit or self.usual_time_limit(
            max(route, shortest_length(maze)) / maze.corridor
        )
        # The horizon grows with the field, and not with its walls, which the learner is never shown.
        cells = float(np.prod(np.subtract(maze.bounds[2:], maze.bounds[:2]))) / maze.corridor**2
        self.discount = max(0.9, 1.0 - 4.0 / cells)

    def with_basis(self, settings: MazeSettings) -> Self:
        task = copy.copy(self)
        task.grid = _grid_over(self.maze, settings, self.has_heading)
        task.basis = grid_basis(**task.grid)
        return task

    def goal(self, context: Context) -> Floats:
        return context.once("goal", lambda: np.array([*self.maze.goal, self.maze.goal_radius]))

    def usual_time_limit(self, corridors_to_goal: float) -> int:
        """The author's 100 s, and more for a longer route."""
        return max(910, round(120 * corridors_to_goal))

    def slowness(self, context: Context) -> float:
        """How many times more actions the robot needs than the usual time limit and discount allow for."""
        return 1.0

    def most_actions(self, context: Context) -> int:
        """The time limit of an episode."""
        return self.settings.time_limit or round(self.time_limit * self.slowness(context))

    def usual_discount(self, context: Context) -> float:
        return float(self.discount ** (1.0 / self.slowness(context)))

    def about(self, library: Sequence[Record]) -> dict[str, Any]:
        maze = self.maze
        return {
            "maze": maze.fingerprint(),
            "layout": maze.fingerprint("start", "heading", "goal", "goal_radius"),
            "start": [*maze.start, maze.heading],
            "goal": [*maze.goal, maze.goal_radius],
            "action_space": self.action_space(library),
            "bounds": list(maze.bounds),
            "corridor": maze.corridor,
            "grid": self.grid,
        }

    def why_incompatible(self, context: Context, record: Record) -> str | None:
        models = {model.name for model in record.all(Observer)}
        if differences := maze_differences(record.about, self.about(context.library)):
            return " and ".join(differences.values())
        same = {
            "bases differ": record.about.get("grid") == self.grid,
            "actions differ": record.about.get("action_space") == self.action_space(context.library),
            "kind of model differs": models <= {context.settings.model.kind},
        }
        return next((f"the {difference}" for difference, holds in same.items() if not holds), None)

    def actions(self, context: Context) -> tuple[str, ...]:
        return direction_names(self.settings.directions)

    def action_space(self, library: Sequence[Record]) -> str:
        """The same text wherever the actions make the same steps, in corridors."""
        return f"{self.settings.directions} directions"

    def make_world(self, context: Context) -> Any:
        return PointWorld.of(self.maze, self.settings.directions, self.time_limit)

    def place(self, world: Any, maze: Maze) -> None:
        """Gives one of its worlds the start and the goal of `maze`, from the next reset on."""
        world.zones.place(maze)

    def draw_pair(self, rng: np.random.Generator) -> Maze:
        """The maze of the next episode."""
        return self.pairs.draw(rng) if self.pairs else self.maze

    def recorder(self, context: Context) -> Recorder:
        return self.world(context).recorder  # type: ignore[attr-defined]

    def path(self, context: Context, maze: Maze) -> Floats:
        """The recorded episode's (x, y) in the maze's units, as far as the goal."""
        path = self.recorder(context).recorded()[:, 1:3] / self.scale
        arrived = maze.in_goal(path)
        return path[: arrived.argmax() + 1] if arrived.any() else path

    def run(
        self, context: Context, behavior: Behavior, count: int, rng: np.random.Generator, learning: bool
    ) -> np.ndarray:
        results = []
        for episodes in [1] * count if self.pairs else [count]:
            maze = self.draw_pair(rng)
            first = learning and "first_path" not in context.record.arrays
            results.append(self._play(context, behavior, maze, episodes, rng, learning, recorded=first))
            if first:
                context.record.arrays["first_path"] = _thinned(self.path(context, maze))
        return np.concatenate(results)

    def _play(
        self,
        context: Context,
        behavior: Behavior,
        maze: Maze,
        count: int,
        rng: np.random.Generator,
        learning: bool,
        recorded: bool = True,
    ) -> np.ndarray:
        if self.pairs:
            self.place(self.world(context), maze)
            self.goal(context)[:2] = maze.goal
        if recorded:
            self.recorder(context).rewind()
        return super().run(context, behavior, count, rng, learning)

    def assess(self, context: Context, behavior: Behavior, rng: np.random.Generator) -> dict[str, float]:
        episodes, ratios = [], []
        for _ in range(context.tests or _ASSESSED_EPISODES[self.settings.pairs]):
            maze = self.draw_pair(rng)
            episodes.append(self._play(context, behavior, maze, 1, rng, learning=False))
            path = self.path(context, maze)
            length = np.hypot(*np.diff(path, axis=0).T).sum()
            arrived = episodes[-1]["outcome"][0] == Outcome.GOAL
            ratios.append((length / shortest_length(maze) if arrived else math.inf, _thinned(path)))
        results = np.concatenate(episodes)
        ratios.sort(key=lambda pair: pair[0])
        ratio, context.record.arrays["greedy_path"] = ratios[len(ratios) // 2]
        if self.pairs:  # The report shows the maze's own start and goal.
            self._play(context, behavior, self.maze, 1, rng, learning=False)
            context.record.arrays["greedy_path"] = _thinned(self.path(context, self.maze))
        figures = {
            "success": (results["outcome"] == Outcome.GOAL).mean(),
            "return": results["return"].mean(),
            "decisions": results["decisions"].mean(),
            "path_ratio": ratio,
        }
        if diverged := (results["outcome"] == Outcome.DIVERGED).sum():
            figures["diverged"] = diverged
        return {name: float(value) for name, value in figures.items() if math.isfinite(value)}

    def record(
        self, context: Context, behavior: Behavior, rng: np.random.Generator, learning: bool
    ) -> Trajectory:
        maze = self.draw_pair(rng)
        outcome = Outcome(self._play(context, behavior, maze, 1, rng, learning)["outcome"][0])
        return Trajectory(self.recorder(context).recorded(), self.actions(context), outcome, maze, self.scale)

    def value_map(self, theta: Floats) -> Floats:
        """(rows, columns): each place's best value, over actions and headings."""
        columns, rows = self.grid["levels"]
        return theta.max(axis=1).reshape(-1, rows, columns).max(axis=0)


def maze_differences(earlier: dict[str, Any], now: dict[str, Any]) -> dict[str, str]:
    """What differs between the mazes of two records, in words, by "layout", "start" and "goal"."""
    if earlier.get("maze") == now["maze"]:
        return {}
    if "layout" not in earlier:
        return {"layout": "the walls, the start or the goal differ (format 1 did not store which)"}
    differences = {}
    if earlier["layout"] != now["layout"]:
        differences["layout"] = "the walls, bounds, wind or forbidden boxes differ"
    for role, extra in (("start", "heading"), ("goal", "radius")):
        if earlier[role][:2] != now[role][:2]:
            places = (*earlier[role][:2], *now[role][:2])
            differences[role] = "the {} moved from ({:g}, {:g}) to ({:g}, {:g})".format(role, *places)
        elif earlier[role] != now[role]:
            differences[role] = f"the {role}'s {extra} differs"
    return differences


def _grid_over(maze: Maze, settings: MazeSettings, has_heading: bool) -> dict[str, Any]:
    low, high = np.array(maze.bounds[:2]), np.array(maze.bounds[2:])
    levels = np.maximum(np.round((high - low) / maze.corridor * settings.resolution), 2)
    inset = (high - low) / levels / 2 if settings.overhang is None else -settings.overhang * maze.corridor
    return {
        "low": (low + inset).tolist(),
        "high": (high - inset).tolist(),
        "levels": levels.astype(int).tolist(),
        "headings": settings.headings * has_heading,
        "width": settings.width,
    }


def _thinned(path: Floats) -> np.ndarray:
    kept = np.linspace(0, len(path) - 1, min(len(path), _PATH_POINTS)).round().astype(int)
    return path[kept].astype(np.float32)
