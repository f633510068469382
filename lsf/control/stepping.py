"""What a robot's build implies for walking: its pace, its posture and its feet's schedule."""

import math
from dataclasses import dataclass
from functools import cached_property

import mujoco
import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats
from lsf.control.clock import ROUNDING, Clock
from lsf.robots.robot import Robot
from lsf.robots.stance import Leg, Mirror
from lsf.worlds.sensors import Foot

_STRIDE = {True: 1.8, False: 2.0}
"""In units of √(leg length / g)."""
_FROUDE = {True: (0.28, 0.14), False: (0.85, 0.45)}
"""The default top speeds, forward and sideways, in units of √(g × leg length): for a biped, and otherwise."""
_STUMBLE = {True: (0.07, 0.14), False: (0.25, 0.25)}
"""In the same units, the speeds at which a push makes it step."""
_LEAST_REACH, _SHORTEST_STRIDE = 0.2, 0.4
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

    @cached_property
    def is_biped(self) -> bool:
        """Two legs, one behind the other, are half a quadruped."""
        return (
            len(self.legs) <= 2
            and np.ptp([leg.position[0] for leg in self.legs] or 0).item() < self.leg_length
        )

    @cached_property
    def feet(self) -> list[Foot]:
        data = self.posed(self.robot.poses[self.pose][self.robot.joint_qpos])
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

    def phases(self, phase: float) -> Floats:
        """Of each leg's own stride, in whose first half it is in the air."""
        return (phase + (self.turns < 0) / 2 + ROUNDING) % 1

    def sweep(self, leg: int, phase: float, period: float) -> Floats:
        """(6, 3): a foot's offset per unit of command. On the floor it moves back at that velocity."""
        x, y, _ = self.legs[leg].position - np.mean([each.position for each in self.legs], axis=0)
        by_command = np.array([[1, 0, -y], [0, 1, x], *np.zeros((3, 3)), [0, 0, 1]])
        return (0.25 - abs(phase - 0.5)) * self.stride_ticks(period) * period * by_command

    @cached_property
    def in_legs(self) -> NDArray[np.bool_]:
        servos = [servo for leg in self.legs for servo in leg.servos]
        return np.isin(np.arange(len(self.robot.joint_qpos)), servos) | (not servos)

    @cached_property
    def leg_length(self) -> float:
        """From the first joint to the sole, at rest."""
        data = self.posed(self.robot.poses[self.pose][self.robot.joint_qpos])
        lengths = [
            np.linalg.norm(data.xanchor[self.joints[leg.servos[0]]] - leg.position) for leg in self.legs
        ]
        return max(float(np.mean(lengths or [0.0])), 0.1 * self.robot.length)

    @cached_property
    def mass_height(self) -> float:
        data = self.posed(self.robot.poses[self.pose][self.robot.joint_qpos])
        return float(data.body(self.robot.root).subtree_com[2])

    @property
    def level(self) -> Floats:
        """Gravity in the robot's frame when its trunk is level, which soft legs at rest may not leave it."""
        up = self.robot.up
        return -self.robot.axes @ (np.round(up) if np.abs(up).max() > math.cos(_LARGEST_SAG) else up)

    @property
    def lift(self) -> float:
        return _LIFT[self.is_biped] * self.leg_length

    @cached_property
    def reach(self) -> Floats:
        """How truly the feet make a natural stride, forward and sideways: (1 − their relative error)²."""
        if self.is_biped:  # Its steps are short.
            return np.ones(2)
        lengths, errors = np.multiply(_FROUDE[False], _STRIDE[False] * self.leg_length / 2), []
        for stride in np.eye(2, 3) * lengths[:, None]:
            ends = [self.soles(self.posed(self._reaching(self.centre, way * stride))) for way in (0.5, -0.5)]
            errors.append(np.linalg.norm(ends[0] - ends[1] - stride, axis=1).mean())
        return np.round((1.0 - np.array(errors) / lengths).clip(0) ** 2, 1).clip(_LEAST_REACH)

    @property
    def stride_seconds(self) -> float:
        """Legs that reach less step more often."""
        natural = _STRIDE[self.is_biped] * math.sqrt(self.leg_length / self.robot.gravity)
        return natural * max(float(self.reach[0]), _SHORTEST_STRIDE)

    @property
    def speeds(self) -> Floats:
        """The largest commands: forward, sideways and turning."""
        natural = self.reach * _FROUDE[self.is_biped] * math.sqrt(self.robot.gravity * self.leg_length)
        speeds = self.given_speeds or [float(f"{each:.2g}") for each in (*natural, _TOP_TURNING_RATE)]
        return np.array(speeds) * ([1, 0, 0] if self.robot.planar else 1)

    def stride_ticks(self, period: float) -> int:
        """An even number, so that both halves of a stride are alike."""
        return 2 * max(2, round(self.stride_seconds / period / 2))

    def clock(self, period: float, commanded: bool) -> Clock:
        return Clock(
            1 / self.stride_ticks(period),
            np.where(self.speeds > 0, self.speeds, 1.0),
            _LEAST_COMMAND * commanded,
            period / _SECONDS_TO_FULL,
            finishes=True,
        )

    @cached_property
    def centre(self) -> Floats:
        """The targets to step about: the pose, crouched a little if its legs are straight."""
        rest, slack = self.robot.rest_targets(self.pose), _SLACK * self.leg_length
        soles, down = self.soles(self.posed(rest)), np.array([0.0, 0.0, -slack])
        reached = np.mean((soles - self.soles(self.posed(self._reaching(rest, down))))[:, 2])
        return self._reaching(rest, -down * (1 - reached / slack)) if reached < slack / 2 else rest

    @cached_property
    def lifts(self) -> Floats:
        """(legs, servos): the change of the targets that lifts each foot."""
        change = self._reaching(self.centre, np.array([0.0, 0.0, self.lift])) - self.centre
        return np.array([change * np.isin(np.arange(len(change)), leg.servos) for leg in self.legs])

    def lifted(self, phases: Floats) -> Floats:
        """The change of the targets that holds each foot where its leg's phase has it."""
        return np.sin(math.tau * phases).clip(0) @ self.lifts

    def swept(self, phases: Floats, period: float) -> Floats:
        """(servos, 3): the change of the targets that sweeps the feet, per unit of command."""
        data, weights = self.posed(self.centre), self.foot_weights[:, None]
        dofs, change = data.model.jnt_dofadr[self.joints], np.zeros((len(self.centre), 3))
        for index, (leg, sole) in enumerate(zip(self.legs, self.soles(data), strict=True)):
            moves = weights * self.jacobian(data, index, sole)[:, dofs[leg.servos]]
            sweep = weights * self.sweep(index, phases[index], period)
            change[leg.servos] = np.linalg.pinv(moves, rtol=0.05) @ sweep
        return change

    @property
    def stumble(self) -> Floats:
        """The forward and the sideways speed from which a standing robot must step."""
        return np.array(_STUMBLE[self.is_biped]) * math.sqrt(self.robot.gravity * self.leg_length)

    @property
    def foot_weights(self) -> Floats:
        """How much a foot's place and its orientation count. Only a biped's feet must stay level."""
        return np.array([1 / self.leg_length] * 3 + [0.5 * self.is_biped] * 2 + [0.2 * self.is_biped])

    def jacobian(self, data: mujoco.MjData, leg: int, place: Floats) -> Floats:
        """(6, degrees of freedom): of a place on a foot, and of its orientation."""
        rows, foot = np.zeros((6, self.robot.model.nv)), data.body(self.legs[leg].foot)
        mujoco.mj_jac(self.robot.model, data, rows[:3], rows[3:], place, foot.id)
        return rows

    def mass_centre(self, data: mujoco.MjData) -> tuple[Floats, Floats]:
        """Its place, and its Jacobian."""
        trunk, rows = data.body(self.robot.root), np.zeros((3, self.robot.model.nv))
        mujoco.mj_jacSubtreeCom(self.robot.model, data, rows, trunk.id)
        return trunk.subtree_com.copy(), rows

    def _reaching(self, start: Floats, moves: Floats) -> Floats:
        """The angles near `start` that move each sole so far."""
        robot, data, weights = self.robot, self.posed(start), self.foot_weights
        wanted, level = self.soles(data) + moves, [data.body(leg.foot).xquat.copy() for leg in self.legs]
        # Starting a little towards mid-range bends a straight knee the right way.
        low, high = robot.target_low, robot.target_high
        angles = start + 0.1 * self.in_legs * ((low + high) / 2 - start)
        dofs, turn = robot.model.jnt_dofadr[self.joints], np.zeros(3)
        for _ in range(40):
            soles = self.soles(self.posed(angles, data))
            for index, leg in enumerate(self.legs):
                body, servos = data.body(leg.foot), list(leg.servos)
                mujoco.mju_subQuat(turn, level[index], body.xquat)
                matrix = weights[:, None] * self.jacobian(data, index, soles[index])[:, dofs[servos]]
                error = weights * np.append((wanted - soles)[index], body.xmat.reshape(3, 3) @ turn)
                pull = matrix.T @ error + 3e-4 * (start - angles)[servos]
                step = np.linalg.solve(matrix.T @ matrix + 0.01 * np.eye(len(servos)), pull)
                # Or the other joints would make up, without end, for a move that this one cannot make.
                is_free = angles[servos] != np.where(step > 0, high[servos], low[servos])
                matrix *= is_free
                angles[servos] += np.linalg.solve(
                    matrix.T @ matrix + 0.01 * np.eye(len(servos)), pull * is_free
                )
            angles = np.clip(angles, low, high)
        return angles

    def soles(self, data: mujoco.MjData, points: Floats | None = None) -> Floats:
        """Where a point in each foot's frame is; by default, the one that is lowest at rest."""
        bodies = [data.body(foot.body).id for foot in self.feet]
        points = np.array([foot.point for foot in self.feet]) if points is None else points
        return data.xpos[bodies] + np.matvec(data.xmat[bodies].reshape(-1, 3, 3), points)

    def posed(self, angles: Floats, data: mujoco.MjData | None = None) -> mujoco.MjData:
        data = data or mujoco.MjData(self.robot.model)
        data.qpos = self.robot.poses[self.pose]
        data.qpos[self.robot.joint_qpos] = angles
        mujoco.mj_kinematics(self.robot.model, data)
        mujoco.mj_comPos(self.robot.model, data)
        return data

    def levelled(self, angles: Floats) -> mujoco.MjData:
        """As `posed`, but with the trunk level."""
        data = self.posed(angles)
        if not self.robot.planar:
            mujoco.mju_quatIntegrate(data.qpos[3:7], self.robot.axes.T @ np.cross([0, 0, 1], self.level), 1.0)
            mujoco.mj_fwdKinematics(self.robot.model, data)
        return data

    @property
    def joints(self) -> np.ndarray:
        return np.searchsorted(self.robot.model.jnt_qposadr, self.robot.joint_qpos)
