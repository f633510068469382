"""Derives the gains and limits that a file leaves unsaid, the physics step and the rest pose."""

import copy
import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from lsf.arrays import Floats, Ints
from lsf.robots import geometry, mjcf
from lsf.robots.checks import refusal
from lsf.robots.geometry import ROOT, SKY
from lsf.robots.poses import Pose
from lsf.robots.servos import UNLIMITED, Servo, write_servos

# With weight W, length L, time scale T and a joint's inertia I:
_STEP = 0.0025  # s, of T
_TORQUE = 0.27  # of W L
_STIFFNESS = 0.25  # of W L per radian
_FREQUENCY = 30.0  # rad/s, over T; the least for the joint alone
_SATURATING_ERROR = 0.41  # rad; the least torque limit over kp
_DAMPING_TIME = 0.02  # s, of T; kd over kp
_DAMPING_RATIO = 0.4  # the least for the joint alone
_STABLE_SHARE = 0.5  # of I / h for kd and of I / h² for kp, at the file's step h

_STIFFENINGS = (1, 1.25, 1.6, 2, 4, 8, 16)
_HALVINGS = 3
_FALLEN, _MOST_TILT = 0.35, 0.08  # rad
_MOST_SAG = 0.35  # rad


class _DivergedError(Exception):
    """Its argument is the joint that ran away."""


@dataclass(frozen=True, eq=False)
class Trial:
    """The robot after it was set down in a pose and left to settle."""

    servos: list[Servo]
    model: mujoco.MjModel
    start: Pose
    settled: Pose
    tilt: float
    sag: float

    @property
    def stays_upright(self) -> bool:
        return self.tilt < _FALLEN

    @property
    def merits(self) -> tuple[bool, bool, bool]:
        return self.stays_upright, self.sag < _MOST_SAG, self.tilt < _MOST_TILT


@dataclass(frozen=True, eq=False)
class Tuner:
    """A robot on its floor with no actuators yet, and its scales. `model` has the file's own step."""

    tree: Element
    assets: mjcf.Assets
    model: mujoco.MjModel
    stated: list[Servo]
    length: float
    time_scale: float

    def tune(self, poses: list[Pose], timestep: float | None) -> Trial:
        """The trial of the first pose that holds, on the softest servos and at the longest step that do."""
        for halvings in range(1 if timestep else _HALVINGS + 1):
            try:
                trial = self._best_trial(poses, timestep, halvings)
                self._shake(trial)
            except _DivergedError as error:
                joint, step = error.args
            else:
                return trial
        raise refusal(
            self.model, "joint", joint, f"makes the simulation diverge with a step of {step:g} s; "
            "check the masses, springs and overlapping geoms there, or set a shorter timestep",
        )  # fmt: skip

    @cached_property
    def _joints(self) -> Ints:
        return np.array([self.model.joint(servo.joint).id for servo in self.stated])

    @cached_property
    def _radian(self) -> Floats:
        """Per servo, the travel that counts as one radian."""
        return geometry.travel(self.model, self._joints, self.length)

    def _completed(self, servo: Servo, radian: float, stiffening: float) -> Servo:
        """The servo with whatever is unsaid derived."""
        model, sources = self.model, servo.sources
        dof = model.joint(servo.joint).dofadr[0]
        inertia, damping = 1 / model.dof_invweight0[dof], model.dof_damping[dof]
        load = -model.opt.gravity[2] * model.body_subtreemass[ROOT] * self.length / radian
        if servo.torque_range == UNLIMITED and not servo.takes_targets:
            limit = _short(np.fmax(_TORQUE * load, servo.kp * _SATURATING_ERROR * radian))
            servo, sources = replace(servo, force=(-limit, limit)), sources._replace(torque="derived")
        # In the user's own file a motor's torque is computed once a step, and arrives after its lags.
        step = model.opt.timestep + 2 * (servo.lag + servo.delay + (servo.motor.lag if servo.motor else 0))
        if math.isnan(kp := servo.kp):
            kp = max(_STIFFNESS * load / radian, inertia * (_FREQUENCY / self.time_scale) ** 2)
            kp = stiffening * min(kp, max(map(abs, servo.torque_range)) / (_SATURATING_ERROR * radian))
            kp = _short(min(kp, _STABLE_SHARE * (inertia + damping * step) / step**2))
            sources = sources._replace(kp="derived")
        if math.isnan(kd := servo.kd):
            kd = _DAMPING_TIME * self.time_scale * kp / math.sqrt(stiffening)
            kd = max(kd, 2 * _DAMPING_RATIO * math.sqrt(kp * inertia)) - damping
            kd = _short(np.clip(kd, 0, _STABLE_SHARE * inertia / step))
            sources = sources._replace(kd="derived")
        return replace(servo, kp=kp, kd=kd, sources=sources)

    def _longest_step(self, servos: list[Servo]) -> float:
        """The step for its time scale; shorter, down to the file's, for light links or hard contacts."""
        model, dofs = self.model, self.model.jnt_dofadr
        stiffness, damping = model.jnt_stiffness.clip(0), np.zeros(model.njnt)
        stiffness[self._joints] += [servo.kp for servo in servos]
        damping[self._joints] = [servo.kd for servo in servos]
        rates = np.maximum(
            damping * model.dof_invweight0[dofs], np.sqrt(stiffness * model.dof_invweight0[dofs])
        )
        # MuJoCo softens a contact or a stop whose time constant is under two steps.
        times = np.concatenate([model.geom_solref[:, 0], model.pair_solref[:, 0], model.jnt_solref[:, 0]])
        needed = min(1 / rates.max(), times[times > 0].min(initial=np.inf) / 2)
        return min(_short(_STEP * self.time_scale, 2), max(_short(0.95 * needed, 2), model.opt.timestep))

    def _best_trial(self, poses: list[Pose], timestep: float | None, halvings: int) -> Trial:
        """The softest that holds a pose; else the softest that comes nearest; else as it first fell."""
        stiffenings = _STIFFENINGS if any(math.isnan(servo.kp) for servo in self.stated) else (1,)
        trials = []
        for pose, stiffening in itertools.product(poses, stiffenings):
            servos = [
                self._completed(*each, stiffening) for each in zip(self.stated, self._radian, strict=True)
            ]
            trials.append(
                trial := self._drop(pose, servos, timestep or self._longest_step(servos) / 2**halvings)
            )
            if all(trial.merits):
                return trial
        return max(trials, key=lambda trial: trial.merits if trial.stays_upright else ())

    def _drop(self, pose: Pose, servos: list[Servo], timestep: float) -> Trial:
        tree = copy.deepcopy(self.tree)
        mjcf.set_options(tree, timestep=timestep)
        write_servos(tree, servos, timestep)
        model = mjcf.compile_model(mjcf.write(tree), self.assets, looks=False)
        data = geometry.posed(model, pose.qpos)
        up = data.xmat[ROOT].reshape(3, 3).T @ SKY
        data.ctrl = targets = pose.targets.clip(*np.transpose([servo.targets for servo in servos]))
        # Filters and delays start from zero, so they are given time to catch up with the robot held still.
        for _ in range(round(5 * max(servo.lag + servo.delay for servo in servos) / timestep)):
            _run(model, data, timestep)
            data.qpos, data.qvel = pose.qpos, 0
        data.qvel[:2] = 0.01 * self.length / self.time_scale  # topples a pose that only just balances
        _run(model, data, 3 * self.time_scale)
        for _ in range(100):
            data.qvel *= 0.5
            _run(model, data, 0.01 * self.time_scale)
        tilt = np.arccos(np.clip(data.xmat[ROOT].reshape(3, 3)[2] @ up, -1, 1))
        sag = np.abs((data.qpos[model.jnt_qposadr[self._joints]] - targets) / self._radian).max()
        settled = Pose(data.qpos.copy(), targets)
        return Trial(servos, model, Pose(pose.qpos, targets), settled, tilt, sag)

    def _shake(self, trial: Trial) -> None:
        data, random = geometry.posed(trial.model, trial.settled.qpos), np.random.default_rng(0)
        for _ in range(20):
            data.ctrl = trial.settled.targets + self._radian * random.uniform(-1, 1, len(self.stated))
            _run(trial.model, data, 0.15 * self.time_scale)


def _short(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def _run(model: mujoco.MjModel, data: mujoco.MjData, seconds: float) -> None:
    # MuJoCo logs a file for the first warning of each kind only, so count one as given.
    warnings = data.warning.number
    warnings[:] = 1
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
    for _ in range(max(1, round(seconds / model.opt.timestep))):
        mujoco.mj_step(model, data)
        if (warnings > 1).any():
            raise _DivergedError(model.dof_jntid[np.abs(data.qvel).argmax()], model.opt.timestep)
