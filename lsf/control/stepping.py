"""What a robot's build implies for walking: its pace, its feet's schedule, and a nominal stepping motion."""

import math
from dataclasses import dataclass
from functools import cached_property

import mujoco
import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats
from lsf.control.clock import Clock
from lsf.robots.robot import Robot
from lsf.robots.stance import Leg, Mirror
from lsf.worlds.sensors import Foot

_STRIDE = 2.0
"""In units of √(leg length / g)."""
_FROUDE = {True: (0.28, 0.14), False: (0.85, 0.45)}
"""The default top speeds, forward and sideways, in units of √(g × leg length): for a biped, and otherwise."""
_TOP_TURNING_RATE = 1.0
_LIFT = {True: 0.11, False: 0.22}
_SLACK = 0.05
"""In leg lengths: how high a foot is lifted, and how much further it must be able to reach down."""
_SECONDS_TO_FULL = 0.25
_LARGEST_SAG = math.radians(10)
_LEAST_COMMAND = 0.04
"""As a share of the largest. Below it the robot stands."""


@dataclass(frozen=True, eq=False)
class Stepping:
    robot: Robot
    pose: str
    given_speeds: tuple[float, float, float] | None = None

    @cached_property
    def legs(self) -> tuple[Leg, ...]:
        return () if self.robot.wheeled else self.robot.stance(self.pose).legs

    @property
    def is_biped(self) -> bool:
        return len(self.legs) <= 2

    @cached_property
    def feet(self) -> list[Foot]:
        data = self._posed(self.robot.poses[self.pose][self.robot.joint_qpos])
        bodies = [data.body(leg.foot) for leg in self.legs]
        return [
            Foot(
                body.name,
                (leg.position - body.xpos) @ body.xmat.reshape(3, 3),
                body.xmat[6:].copy(),
                leg.position[2],
            )
            for leg, body in zip(self.legs, bodies, strict=True)
        ]

    @property
    def turns(self) -> Floats:
        """For each foot, 1 if it lifts in the first half of a stride, else −1. Neighbours take turns."""
        places = np.reshape([leg.position for leg in self.legs], (-1, 3))
        x, y, _ = (places - places.sum(axis=0) / max(len(places), 1)).T
        return (-1.0) ** np.argsort(np.argsort(np.arctan2(y, x) % math.tau, kind="stable"))

    @property
    def mirror(self) -> Mirror | None:
        """The robot's, if it takes the legs that lift first to those that lift second."""
        mirror, turns = self.robot.stance(self.pose).mirror, np.zeros(len(self.in_legs))
        for leg, turn in zip(self.legs, self.turns, strict=True):
            turns[leg.servos] = turn
        return mirror if mirror and (turns[mirror.order] == -turns).all() else None

    @cached_property
    def in_legs(self) -> NDArray[np.bool_]:
        servos = [servo for leg in self.legs for servo in leg.servos]
        return np.isin(np.arange(len(self.robot.joint_qpos)), servos) | (not servos)

    @cached_property
    def leg_length(self) -> float:
        """From the first joint to the sole, at rest."""
        data = self._posed(self.robot.poses[self.pose][self.robot.joint_qpos])
        lengths = [
            np.linalg.norm(data.xanchor[self._joints[leg.servos[0]]] - leg.position) for leg in self.legs
        ]
        return max(float(np.mean(lengths or [0.0])), 0.1 * self.robot.length)

    @cached_property
    def mass_height(self) -> float:
        data = self._posed(self.robot.poses[self.pose][self.robot.joint_qpos])
        return float(data.body(self.robot.root).subtree_com[2])

    @property
    def level(self) -> Floats:
        """Gravity in the robot's frame when its trunk is level, which soft legs at rest may not leave it."""
        up = self.robot.up
        return -self.robot.axes @ (np.round(up) if np.abs(up).max() > math.cos(_LARGEST_SAG) else up)

    @property
    def lift(self) -> float:
        return _LIFT[self.is_biped] * self.leg_length

    @property
    def stride_seconds(self) -> float:
        return _STRIDE * math.sqrt(self.leg_length / self.robot.gravity)

    @property
    def speeds(self) -> Floats:
        """The largest commands: forward, sideways and turning."""
        natural = np.array(_FROUDE[self.is_biped]) * math.sqrt(self.robot.gravity * self.leg_length)
        speeds = self.given_speeds or [float(f"{each:.2g}") for each in (*natural, _TOP_TURNING_RATE)]
        return np.array(speeds) * ([1, 0, 0] if self.robot.planar else 1)

    def clock(self, period: float, commanded: bool) -> Clock:
        """A half stride is a whole number of ticks, so that both halves are alike."""
        ticks = 2 * max(2, round(self.stride_seconds / period / 2))
        return Clock(
            1 / ticks,
            np.where(self.speeds > 0, self.speeds, 1.0),
            _LEAST_COMMAND * commanded,
            period / _SECONDS_TO_FULL,
        )

    @cached_property
    def centre(self) -> Floats:
        """The targets to step about: the pose, crouched a little if its legs are straight."""
        rest, slack = self.robot.rest_targets(self.pose), _SLACK * self.leg_length
        down = np.tile([0.0, 0.0, -slack], (len(self.legs), 1))
        reached = np.mean(
            self._soles(self._posed(rest))[:, 2] - self._soles(self._posed(self._reaching(rest, down)))[:, 2]
        )
        return self._reaching(rest, -down * (1 - reached / slack)) if reached < slack / 2 else rest

    def nominal(self, stride_seconds: float) -> Floats:
        """(5, servos): what lifts the first and the second group of feet, and sweeps all per unit command.

        A foot on the floor must move back at the commanded speed for half a stride.
        """
        centre, turns, soles = self.centre, self.turns[:, None], self._soles(self._posed(self.centre))
        rows = [
            self._reaching(centre, (turns == group) * [0.0, 0.0, self.lift]) - centre for group in (1, -1)
        ]
        arms = soles - soles.mean(axis=0)
        for velocity, rate in (([1, 0, 0], 0), ([0, 1, 0], 0), (np.cross([0, 0, 1], arms), 1)):
            sweep, twists = turns * velocity * stride_seconds / 4, self.turns * rate * stride_seconds / 4
            size = min(0.15 * self.leg_length / max(np.abs(sweep).max(), 1e-9), self.speeds.max())
            forth, back = (self._reaching(centre, way * sweep, way * twists) for way in (size, -size))
            rows.append((forth - back) / (2 * size))
        return np.array(rows)

    @property
    def lag(self) -> float:
        """The time by which the legs' joints trail their targets."""
        robot = self.robot
        damping = robot.kd + robot.model.dof_damping[robot.model.jnt_dofadr[self._joints]]
        return float(np.median((damping / robot.kp)[self.in_legs]))

    def _reaching(self, start: Floats, moves: Floats, twists: Floats | float = 0.0) -> Floats:
        """The angles near `start` that move each sole so far. A biped's feet stay level but for `twists`."""
        robot, model, data = self.robot, self.robot.model, self._posed(start)
        wanted, level = self._soles(data) + moves, [data.body(leg.foot).xquat.copy() for leg in self.legs]
        # Starting a little towards mid-range bends a straight knee the right way.
        angles = start + 0.1 * self.in_legs * ((robot.target_low + robot.target_high) / 2 - start)
        jacobian, turn, size = np.zeros((6, model.nv)), np.zeros(3), self.leg_length
        weights = np.array([1 / size] * 3 + [0.5 * self.is_biped] * 2 + [0.2 * self.is_biped])
        for _ in range(40):
            self._posed(angles, data)
            for leg, sole, goal, quat, twist in zip(
                self.legs, self._soles(data), wanted, level, twists * np.ones(len(level)), strict=True
            ):
                body, servos = data.body(leg.foot), list(leg.servos)
                mujoco.mj_jac(model, data, jacobian[:3], jacobian[3:], sole, body.id)
                mujoco.mju_subQuat(turn, quat, body.xquat)
                matrix = weights[:, None] * jacobian[:, model.jnt_dofadr[self._joints[servos]]]
                error = weights * np.append(goal - sole, body.xmat.reshape(3, 3) @ turn + [0, 0, twist])
                pull = matrix.T @ error + 3e-4 * (start - angles)[servos]
                angles[servos] += np.linalg.solve(matrix.T @ matrix + 0.01 * np.eye(len(servos)), pull)
            angles = np.clip(angles, robot.target_low, robot.target_high)
        return angles

    def _soles(self, data: mujoco.MjData) -> Floats:
        bodies = [data.body(foot.body) for foot in self.feet]
        return np.array(
            [b.xpos + b.xmat.reshape(3, 3) @ foot.point for b, foot in zip(bodies, self.feet, strict=True)]
        )

    def _posed(self, angles: Floats, data: mujoco.MjData | None = None) -> mujoco.MjData:
        data = data or mujoco.MjData(self.robot.model)
        data.qpos = self.robot.poses[self.pose]
        data.qpos[self.robot.joint_qpos] = angles
        mujoco.mj_kinematics(self.robot.model, data)
        mujoco.mj_comPos(self.robot.model, data)
        return data

    @property
    def _joints(self) -> np.ndarray:
        return np.searchsorted(self.robot.model.jnt_qposadr, self.robot.joint_qpos)
