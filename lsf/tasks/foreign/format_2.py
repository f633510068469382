"""Legged runs of `lsf navigate` that name a robot file, whose walk was learned with servos from a recipe.

`lsf navigate` starts no such run, since that walk is a third as fast. Stored ones are played as they were.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.control.controller import Primitive, run_controller
from lsf.errors import InputError
from lsf.fusion.context import Context
from lsf.fusion.library import Record
from lsf.fusion.needs import Roles
from lsf.navigation.settings import MazeSettings
from lsf.robots.robot import Robot
from lsf.tasks.foreign.pilots import Pilot
from lsf.tasks.foreign.task import ForeignMazeTask
from lsf.tasks.repertoire import Repertoire, digest, sources
from lsf.tasks.terms import FALLEN_TILT
from lsf.worlds.scene import build_scene
from lsf.worlds.simulation import Simulation, Starts


class ServoMazeTask(ForeignMazeTask, Roles):
    strategies = ("hierarchy", "model", "planning")

    def __init__(self, name: str, source: Any, settings: MazeSettings, machine: Robot) -> None:
        super().__init__(name, source, settings)
        self.machine, self.robot, self.feels = machine, machine.identity, False
        self.unit = self.passage = settings.corridor_lengths * machine.length

    def motions(self, library: Sequence[Record]) -> str:
        return digest(sources(library, self.robot))

    def actions(self, context: Context) -> tuple[str, ...]:
        return next((tuple(each.setup["roles"]) for each in context.record.all(Repertoire)), ())

    def pilot(self, context: Context) -> Pilot:
        repertoire = next(context.record.all(Repertoire))
        if "commands" not in repertoire.setup:
            raise InputError(f"{self.name} needs a walk, and the library's latest motions are not one")
        primitives = repertoire.primitives(context.library, self.machine)
        return _Commanding(self.machine, self.legs.model, self.dt, primitives)


@compiled
class _Twin(NamedTuple):
    """The robot on an open floor, which sums the torques of its servos."""

    simulation: Simulation
    observation: np.ndarray
    action: Floats
    torques: Floats

    @kernel
    def apply(self, rng: np.random.Generator) -> bool:
        self.simulation.advance(self.action, 0, rng)
        for i in range(len(self.torques)):
            self.torques[i] += self.simulation.state[0].torque[i]
        return not self.simulation.body.diverged()


class _Commanding:
    """A legged robot with motors. An action is a command to its walk.

    The walk was learned with servos, which act many times in one of the environment's steps. So each step is
    first played on a twin of the robot, from the observed state, and the motors get the twin's mean torques.
    """

    def __init__(
        self, robot: Robot, model: mujoco.MjModel, dt: float, primitives: Sequence[Primitive]
    ) -> None:
        period = primitives[0].controller.period
        self.robot, self.primitives, self.rng = robot, primitives, np.random.default_rng(0)
        self.steps, self.ticks = max(1, round(primitives[0].ticks * period / dt)), max(1, round(dt / period))
        scene = build_scene(robot, timestep=robot.step_near(None, period))
        simulation = Simulation.of(robot, scene, Starts(robot.poses["home"][None].copy(), 0.0), period)
        self.twin = _Twin(simulation, simulation.observation, np.zeros(model.nu), np.zeros(model.nu))
        self.order = [robot.joints.index(model.joint(joint).name) for joint in model.actuator_trnid[:, 0]]
        self.gears, self.range = model.actuator_gear[:, 0], model.actuator_ctrlrange.T
        self.nq, self.nv = model.nq, model.nv

    def begin(self) -> None:
        self.primitives[0].memory[:] = 0.0

    def pose(self, state: Floats) -> Floats:
        ahead = self._turned(state, self.robot.forward)[:2]
        return np.concatenate([state[:2], ahead / max(math.hypot(*ahead), 1e-9)])

    def act(self, state: Floats, action: int) -> Floats:
        twin, simulation, primitive = self.twin, self.twin.simulation, self.primitives[action]
        simulation.starts.poses[0, 2:] = state[2 : self.nq]
        simulation.reset(self.rng)
        simulation.body.qvel[:] = state[self.nq : self.nq + self.nv]
        seen, sensors = simulation.observation[0], simulation.sensors
        seen["gyro"] = sensors.spin_axes @ sensors.spin
        seen["joint_vel"][: len(twin.action)] = simulation.body.qvel[sensors.joint_dofs]
        twin.torques[:] = 0.0
        run_controller(twin, primitive.controller, primitive.command, primitive.memory, self.ticks, self.rng)
        return np.clip(twin.torques[self.order] / self.ticks / self.gears, *self.range)

    def is_lost(self, state: Floats) -> bool:
        return self._turned(state, self.robot.up)[2] < -math.cos(FALLEN_TILT)

    def _turned(self, state: Floats, axis: Floats) -> Floats:
        turned = np.zeros(3)
        mujoco.mju_rotVecQuat(turned, axis, state[3:7])
        return turned
