"""A MuJoCo robot in a maze. An action takes milliseconds of physics, so what lies between is Python."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.conditions import Conditions
from lsf.control.controller import Controller, Primitive
from lsf.pointers import reraise
from lsf.robots.robot import Robot
from lsf.tasks.terms import STILL_SPEED, fall, stood
from lsf.worlds.loads import under_load
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.outcome import Outcome
from lsf.worlds.point import FULL_SPEED_COST, STEPS_PER_ACTION
from lsf.worlds.scene import build_scene
from lsf.worlds.simulation import Simulation, Starts
from lsf.worlds.state import trimmed
from lsf.worlds.zones import FAILURE_REWARD, Zones

START_NOISE = 0.05
"""The most by which each joint starts off the rest pose (rad)."""
ACTION_COST = STEPS_PER_ACTION * FULL_SPEED_COST
"""The point robot's, so that returns compare across robots."""
_RISING_SECONDS = 12.0
"""A robot that is not up by then has ended its episode."""


@compiled
class _AmongZones(NamedTuple):
    simulation: Simulation
    zones: Zones
    observation: np.ndarray
    action: Floats
    label: Ints
    earned: Floats

    @kernel
    def apply(self, rng: np.random.Generator) -> bool:
        simulation, state = self.simulation, self.simulation.state[0]
        simulation.advance(self.action, self.label[0], rng)
        self.earned[0] += self.zones.visit(state.x, state.y)
        return not simulation.body.diverged()


class Roaming:
    """The state is (x, y) in the maze's units, followed by (cos, sin) of the heading if that matters."""

    def __init__(
        self,
        robot: Robot,
        maze: Maze | None,
        scale: float,
        start: Floats,
        primitives: Sequence[Primitive],
        conditions: Conditions,
        most_actions: int,
        zones: Zones,
        get_up: Controller | None = None,
    ) -> None:
        period = primitives[0].controller.period
        scene = build_scene(
            robot,
            maze,
            scale,
            timestep=robot.step_near(conditions.timestep, period),
            friction=conditions.friction,
        )
        self.scene = under_load(scene, robot, conditions.slope, conditions.added_mass)
        self.longest_ticks = max(each.ticks for each in primitives)
        simulation = Simulation.of(robot, self.scene, Starts(start[None], START_NOISE), period, conditions)
        self.get_up = (
            None if get_up is None else Primitive.of(get_up, np.zeros(3), self.longest_ticks, restarts=False)
        )
        self.longest_rise = math.ceil(
            _RISING_SECONDS * max(robot.time_scale, 1.0) / (period * self.longest_ticks)
        )
        self.walks = any(each.command.any() for each in primitives) and not robot.wheeled
        self.simulation = simulation = simulation.recording(most_actions * self.longest_ticks)
        self._robot = trimmed(simulation.state, len(simulation.body.ctrl))
        self.zones, self.primitives, self.scale, self.most_actions = zones, primitives, scale, most_actions
        self.state = np.zeros(2 if robot.wheeled else 4)
        self.recorder, self.seconds = simulation.recorder, simulation.seconds
        scratch = np.zeros(len(simulation.body.ctrl)), np.zeros(1, np.int64), np.zeros(1)
        self._plant = _AmongZones(simulation, zones, simulation.observation, *scratch)

    def reset(self, rng: np.random.Generator) -> None:
        self.rng, self.actions_taken = rng, 0
        self.simulation.reset(rng)
        self.zones.rearm()
        for primitive in self.primitives:
            primitive.memory[:] = 0.0
        self._observe()

    def step(self, action: int) -> tuple[float, Outcome]:
        plant = self._plant
        plant.label[0], plant.earned[0] = action, 0.0
        self.primitives[action].run(plant, self.rng)
        self.actions_taken += 1
        before = self.actions_taken
        fallen = self._has_fallen() and not self._rise()
        reraise()
        if self.simulation.body.warnings.any():
            return 0.0, Outcome.DIVERGED
        self._observe()
        reward = plant.earned[0] - ACTION_COST * (1 + self.actions_taken - before)
        outcome = self.zones.outcome(self.actions_taken >= self.most_actions)
        if fallen and outcome in (Outcome.RUNNING, Outcome.TIME_OUT):
            return reward + FAILURE_REWARD, Outcome.ROLLED_OVER
        return reward, outcome

    def _has_fallen(self) -> bool:
        """A walk has fallen long before it is on its back."""
        return bool(fall(self._robot, None) if self.walks else self._robot.tilt > math.pi / 2)

    def _rise(self) -> bool:
        """Runs `get_up`, which costs as many actions as it takes the time of. Says if the robot is up."""
        if self.get_up is None:
            return False
        self.get_up.memory[:] = self.primitives[0].memory[:] = 0.0
        for _ in range(self.longest_rise):
            if self.zones.outcome(self.actions_taken >= self.most_actions) != Outcome.RUNNING:
                return True
            self.get_up.run(self._plant, self.rng)
            self.actions_taken += 1
            if stood(self._robot, None) and np.abs(self._robot.joint_vel).max() < STILL_SPEED:
                return True
        return False

    def _observe(self) -> None:
        pose = self.simulation.state[0]
        heading = pose["heading"]
        state = pose["x"] / self.scale, pose["y"] / self.scale, math.cos(heading), math.sin(heading)
        self.state[:] = state[: len(self.state)]
