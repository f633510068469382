"""A maze built in MuJoCo, to the scale of the robot's body."""

import dataclasses
from collections.abc import Sequence
from typing import cast

import numpy as np

from lsf.control.drive import drives
from lsf.errors import InputError
from lsf.fusion.context import Behavior, Context
from lsf.fusion.library import Record
from lsf.fusion.needs import Need, Roles
from lsf.navigation.landmarks import Landmarks
from lsf.navigation.settings import MazeSettings
from lsf.robots.robot import Robot
from lsf.tasks.maze import MazeTask
from lsf.tasks.repertoire import Repertoire, digest, motions_by_role
from lsf.tasks.roaming import Roaming
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.placing import placed, touches_wall
from lsf.worlds.point import STEPS_PER_ACTION, TOP_SPEED
from lsf.worlds.scene import build_scene
from lsf.worlds.trajectory import Trajectory
from lsf.worlds.zones import EVERYWHERE, Zones

_ACTIONS_PER_TURN = 5000
_ACTIONS_PER_CORRIDOR = {"wheeled": 6, "legged": 12}
"""The time limit, per corridor width of the shortest route."""


class RobotMazeTask(MazeTask, Roles):
    def __init__(self, name: str, maze: Maze, settings: MazeSettings, machine: Robot) -> None:
        if machine.planar:
            raise InputError(f"{machine.name} has a planar root, so it cannot turn and cannot solve a maze")
        self.machine, self.robot, self.has_heading = machine, machine.identity, not machine.wheeled
        self.scale = settings.corridor_lengths * machine.length / maze.corridor
        super().__init__(name, maze, settings)
        self.longest_turn = max(1, _ACTIONS_PER_TURN // self.time_limit)
        heading = 0.0 if machine.wheeled else maze.heading
        self.start = placed(machine, "home", self.scale * np.array(maze.start), heading)
        self._own_scene = build_scene(machine, maze, self.scale)
        if touches_wall(self._own_scene, self.start):
            raise InputError(
                f"{machine.name} does not fit at the start of {maze.name!r}; move the start away from the "
                "walls, or raise maze.corridor_lengths"
            )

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
        return f"{digest(motions_by_role(library, self.robot))} at {self.settings.corridor_lengths}"

    def landmarks(self, knows_goal: bool) -> Landmarks:
        return super().landmarks(knows_goal)._replace(edge=np.array(EVERYWHERE))

    def record(
        self, context: Context, behavior: Behavior, rng: np.random.Generator, learning: bool
    ) -> Trajectory:
        trajectory = super().record(context, behavior, rng, learning)
        return dataclasses.replace(
            trajectory, robot=self.machine, scene=cast(Roaming, self.world(context)).scene
        )

    def make_world(self, context: Context) -> Roaming:
        machine, maze = self.machine, self.maze
        if machine.wheeled:
            stride = STEPS_PER_ACTION * TOP_SPEED * maze.corridor * self.scale
            primitives = drives(self._own_scene.model, machine.tick, self.settings.directions, stride)
        else:
            primitives = next(context.record.all(Repertoire)).primitives(context.library, machine)
        zones = Zones.of(maze, self.scale)
        return Roaming(
            machine, maze, self.scale, self.start, primitives, context.conditions, self.time_limit, zones
        )
