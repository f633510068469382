"""Pilots: each turns a numbered action of the planner into the environment's own actions, step by step."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.control.controller import Primitive, run_controller
from lsf.robots.robot import Robot
from lsf.tasks.terms import FALLEN_TILT
from lsf.worlds.point import directions
from lsf.worlds.scene import build_scene
from lsf.worlds.simulation import Simulation, Starts


class Pilot(Protocol):
    steps: int
    """Of the environment, for each action."""

    def begin(self) -> None: ...

    def pose(self, state: Floats) -> Floats:
        """(x, y), or (x, y, cos, sin)."""

    def act(self, state: Floats, action: int) -> Floats: ...

    def is_lost(self, state: Floats) -> bool:
        """Whether the robot cannot go on."""


class Sliding:
    """A ball on two slides. An action takes it in one direction of the world."""

    def __init__(
        self, model: mujoco.MjModel, dt: float, sees_speed: bool, count: int, passage: float
    ) -> None:
        """A ball whose speed is not observed has none that lasts: the environment's action is a velocity."""
        self.directions, self.sees_speed = directions(count), sees_speed
        self.limit = model.actuator_ctrlrange[:, 1].min()
        acceleration = self.limit * model.actuator_gear[:, 0].min() / model.body_mass.sum()
        self.speed = math.sqrt(acceleration * passage)  # It can stop in half a passage.
        self.braking = self.speed / (2 * acceleration)
        self.gain = self.limit / (acceleration * 2 * dt)
        self.steps = max(1, round(1.75 * self.speed / acceleration / dt)) if sees_speed else round(1 / dt)
        self.unit = max(passage, self.speed * self.steps * dt) if sees_speed else passage

    def begin(self) -> None:
        pass

    def pose(self, state: Floats) -> Floats:
        """Where it would stop, which unlike its place does not depend on the action before."""
        return state[:2] + self.braking * state[2:4] if self.sees_speed else state[:2]

    def act(self, state: Floats, action: int) -> Floats:
        push = self.directions[action] * self.limit
        if self.sees_speed:
            push = self.gain * (self.speed * self.directions[action] - state[2:4])
        return push * self.limit / max(np.abs(push).max(), self.limit if self.sees_speed else 0.0)

    def is_lost(self, state: Floats) -> bool:
        return False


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


class Walking:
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
