"""A maze built in MuJoCo, to the scale of the robot's body."""

import dataclasses
from collections.abc import Sequence
from typing import cast

import numpy as np

from lsf.arrays import Floats
from lsf.control.drive import drives
from lsf.errors import InputError
from lsf.fusion.context import Behavior, Context
from lsf.fusion.library import Record
from lsf.fusion.needs import Need, Roles
from lsf.navigation.settings import MazeSettings
from lsf.robots.robot import Robot
from lsf.tasks.maze import MazeTask
from lsf.tasks.repertoire import WALK, Repertoire, commands, digest, sources
from lsf.tasks.roaming import Roaming
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.placing import placed, touches_wall
from lsf.worlds.point import STEPS_PER_ACTION, TOP_SPEED
from lsf.worlds.scene import build_scene
from lsf.worlds.trajectory import Trajectory
from lsf.worlds.zones import Zones

_ACTIONS_PER_TURN = 5000
_ACTIONS_PER_CORRIDOR = {"wheeled": 6, "legged": 12}
"""The time limit, per corridor width of the shortest route."""
_BRISK_ADVANCE, _BRISK_TURN = 0.8, 0.7
"""What one action must achieve, in corridors and in radians, for that limit to be enough."""
_MOST_SLOWNESS = 20.0


class RobotMazeTask(MazeTask, Roles):
    def __init__(self, name: str, maze: Maze, settings: MazeSettings, machine: Robot) -> None:
        if machine.planar:
            raise InputError(f"{machine.name} has a planar root, so it cannot turn and cannot solve a maze")
        self.machine, self.robot, self.has_heading = machine, machine.identity, not machine.wheeled
        self.passage = settings.corridor_lengths * machine.length
        self.scale = self.passage / maze.corridor
        super().__init__(name, maze, settings)
        self.longest_turn = max(1, _ACTIONS_PER_TURN // self.time_limit)
        self._own_scene = build_scene(machine, maze, self.scale)
        self.start = self._start_pose(maze)

    def _start_pose(self, maze: Maze) -> Floats:
        machine = self.machine
        pose = placed(
            machine, "home", self.scale * np.array(maze.start), 0.0 if machine.wheeled else maze.heading
        )
        if touches_wall(self._own_scene, pose):
            raise InputError(
                f"{machine.name} does not fit at the start of {maze.name!r}; move the start away from the "
                "walls, or raise maze.corridor_lengths"
            )
        return pose

    def place(self, world: Roaming, maze: Maze) -> None:
        world.simulation.starts.poses[0] = self._start_pose(maze)
        world.zones.place(maze, self.scale)

    def slowness(self, context: Context) -> float:
        """By the motions' measured pace: the longest advance and the largest turn of one action."""
        if self.machine.wheeled:
            return 1.0
        advance = turn = 0.0
        motions = sources(context.library, self.robot)
        if WALK in motions:
            named, seconds = commands(motions.pop(WALK), self.passage)
            advance, _, turn = seconds * np.max(list(named.values()), axis=0)
        for record in motions.values():
            seconds = record.modules[str(record.champion)].setup["stride"]
            advance = max(advance, seconds * abs(record.figures.get("forward_speed", 0.0)))
            turn = max(turn, seconds * abs(record.figures.get("turning_rate", 0.0)))
        pace = min(advance / self.passage / _BRISK_ADVANCE, turn / _BRISK_TURN, 1.0)
        return 1.0 / max(pace, 1.0 / _MOST_SLOWNESS)

    def offers(self, need: type[Need], context: Context) -> bool:
        return super().offers(need, context) and not (need is Roles and self.machine.wheeled)

    def usual_time_limit(self, corridors_to_goal: float) -> int:
        pace = _ACTIONS_PER_CORRIDOR["wheeled" if self.machine.wheeled else "legged"]
        return round(pace * max(corridors_to_goal, 2.0))

    def actions(self, context: Context) -> tuple[str, ...]:
        if self.machine.wheeled:
            return super().actions(context)
        return next((tuple(each.setup["roles"]) for each in context.record.all(Repertoire)), ())

    def action_space(self, library: Sequence[Record]) -> str:
        if self.machine.wheeled:
            return super().action_space(library)
        return f"{digest(sources(library, self.robot))} at {self.settings.corridor_lengths}"

    def record(
        self, context: Context, behavior: Behavior, rng: np.random.Generator, learning: bool
    ) -> Trajectory:
        trajectory = super().record(context, behavior, rng, learning)
        return dataclasses.replace(
            trajectory, robot=self.machine, scene=cast(Roaming, self.world(context)).scene
        )

    def make_world(self, context: Context) -> Roaming:
        machine, maze = self.machine, self.maze
        get_up = None
        if machine.wheeled:
            stride = STEPS_PER_ACTION * TOP_SPEED * maze.corridor * self.scale
            primitives = drives(self._own_scene.model, machine.tick, self.settings.directions, stride)
        else:
            repertoire = next(context.record.all(Repertoire))
            primitives = repertoire.primitives(context.library, machine)
            get_up = repertoire.get_up(context.library, machine)
            if get_up and get_up.period != primitives[0].controller.period:
                context.record.note("passed over get-up: its control period differs from the walk's")
                get_up = None
        zones = Zones.of(maze, self.scale)
        start, limit = self.start.copy(), self.most_actions(context)
        return Roaming(machine, maze, self.scale, start, primitives, context.conditions, limit, zones, get_up)
