"""A legged robot of another project, in its environment's own physics and with its own actions.

A state is a row of qpos and then qvel. Controls are in units in which their bounds are ±1.
"""

import math

import mujoco
import numpy as np
from mujoco.batch import Batch

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.robots.geometry import ROOT, is_planar, posed, reach
from lsf.robots.physics import digest, summarise

_FROUDE = 0.6
"""The speed that a walk is asked for, in units of √(g × body length)."""
_STIFFNESS, _DAMPING = 0.6, 0.8
"""Of a joint's inertia over dt², and over dt. A torque that is held for a whole step allows no more."""
_KICK = 1.25
"""The most that a correction of 1 adds to a joint's speed in one step, in radians per time scale."""
_FREE_SWING = 1.0
"""How far a joint with no range is swung to each side (rad)."""


class Legs:
    def __init__(self, model: mujoco.MjModel, dt: float, title: str) -> None:
        """`model` has the robot alone on its floor, and `dt` is the seconds of the environment's step."""
        joints, is_direct = model.actuator_trnid[:, 0], model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
        if is_planar(model) or (model.body_rootid > ROOT).any():
            raise InputError(f"{title} must have one robot: a ball on two slides, or legs on a free joint")
        if not (model.nu and is_direct.all() and model.actuator_ctrllimited.all()):
            raise InputError(f"each actuator of {title} must drive one joint, and have a ctrlrange")
        self.model, self.dt, self.frames = model, dt, max(1, round(dt / model.opt.timestep))
        self.size, self.identity = model.nq + model.nv, f"{digest(summarise(model))} at {dt:g} s"
        self.start = (model.key_qpos[0] if model.nkey else model.qpos0).copy()
        self.angles, self.speeds = model.jnt_qposadr[joints], model.nq + model.jnt_dofadr[joints]

        drawn = self.start[self.angles]
        low, high = np.where(
            model.jnt_limited[joints], model.jnt_range[joints].T, [drawn - _FREE_SWING, drawn + _FREE_SWING]
        )
        self.rest = np.where((low < drawn) & (drawn < high), drawn, (low + high) / 2)
        self.swing = (high - low) / 2
        pose = self.start.copy()
        pose[self.angles] = self.rest
        data, axes = posed(model, pose), np.vstack([np.eye(3), -np.eye(3)])
        extents = reach(model, data, axes, np.flatnonzero(model.geom_bodyid)).max(axis=0)
        self.length, self.up = float((extents[:3] + extents[3:]).max()), data.xmat[ROOT, 6:].copy()
        self.time_scale = math.sqrt(self.length / np.linalg.norm(model.opt.gravity))
        self.speed = _FROUDE * self.length / self.time_scale

        gears, gains = model.actuator_gear[:, 0], model.actuator_gainprm[:, 0]
        inertias = 1 / model.dof_invweight0[model.jnt_dofadr[joints]]
        is_servo = model.actuator_biasprm[:, 1] < 0
        self._by_target = np.where(is_servo, gears, _STIFFNESS * inertias / dt**2 / (gears * gains))
        self._by_angle = self._by_target * ~is_servo
        self._by_speed = _DAMPING * inertias / dt / (gears * gains) * ~is_servo
        self._middle = model.actuator_ctrlrange.mean(axis=1)
        self._half = np.ptp(model.actuator_ctrlrange, axis=1) / 2
        kicks = np.abs(gears * gains) * self._half * dt * self.time_scale / inertias
        self.nudge = np.where(is_servo, 1.0, np.minimum(_KICK / kicks, 1.0))
        """The controls for a correction of 1. Noise at a strong motor's full scale throws the robot."""

    def towards(self, states: Floats, targets: Floats) -> Floats:
        """The controls that take the joints to `targets`, which are in swings from the rest pose."""
        feedback = self._by_angle * states[:, self.angles] + self._by_speed * states[:, self.speeds]
        wanted = self._by_target * (self.rest + self.swing * targets) - feedback
        return ((wanted - self._middle) / self._half).clip(-1.0, 1.0)

    def batch(self, count: int, threads: int = 1) -> Batch:
        return Batch(self.model, count, threads)

    def step(self, batch: Batch, controls: Floats) -> Floats:
        """Returns the states after one step of the environment."""
        batch.ctrl = self._middle + self._half * controls
        batch.step(nstep=self.frames)
        return np.hstack([batch.qpos, batch.qvel])


def rotations(states: Floats) -> Floats:
    """Of each robot's root, as (robots, 3, 3)."""
    matrices = np.empty((len(states), 9))
    for matrix, state in zip(matrices, states, strict=True):
        mujoco.mju_quat2Mat(matrix, state[3:7])
    return matrices.reshape(-1, 3, 3)
