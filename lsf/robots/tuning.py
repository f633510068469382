"""Finds a robot's servo gains, physics step and rest pose by dropping it on the floor.

What the model leaves unsaid is the humanoid's, scaled by weight, length and time scale.
"""

import copy
import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from lsf.arrays import Floats, Ints
from lsf.errors import InputError
from lsf.robots import geometry, mjcf
from lsf.robots.arena import on_floor
from lsf.robots.checks import label
from lsf.robots.geometry import ROOT, SKY
from lsf.robots.servos import Servos
from lsf.robots.settings import RobotSettings

_STEP = 0.0025  # s
_TORQUE = 0.27  # of weight × length
_SATURATING_ERROR = 0.41  # rad; torque limit over kp
_DAMPING_TIME = 0.032  # s; kv over kp

_STIFFENINGS = (1, 2, 4, 8, 16)
_HALVINGS = 3
_MOST_TILT = 0.35  # rad
_MOST_SAG = 0.15  # rad


class _DivergedError(Exception):
    """The message names the joint."""


@dataclass(frozen=True, eq=False)
class _Trial:
    tree: Element
    scene: mujoco.MjModel
    targets: Floats
    settled: Floats
    stays_upright: bool
    sag: float


@dataclass(frozen=True, eq=False)
class _Bench:
    """A robot with no actuators yet, and its scales."""

    tree: Element
    assets: mjcf.Assets
    model: mujoco.MjModel
    stated: Servos
    settings: RobotSettings
    length: float
    time_scale: float

    def joint_ids(self) -> Ints:
        return np.array([self.model.joint(name).id for name in self.stated.joints])

    def radian(self) -> Floats:
        """Per servo, the travel that counts as one radian."""
        return geometry.travel(self.model, self.joint_ids(), self.length)

    def servos(self, stiffening: float) -> Servos:
        """The stated servos, with each gap (a NaN) filled."""
        stated, model, radian = self.stated.overridden(self.settings), self.model, self.radian()
        weight = -model.opt.gravity[2] * model.body_subtreemass[ROOT]
        limit = np.fmax(_TORQUE * weight * self.length / radian, stated.kp * _SATURATING_ERROR * radian)
        limit = np.where(np.isnan(stated.torque_limit), limit, stated.torque_limit)
        stiffer = np.where(np.isnan(stated.kp), stiffening, 1)
        kp = np.where(np.isnan(stated.kp), limit / (_SATURATING_ERROR * radian), stated.kp)
        damping = model.dof_damping[model.jnt_dofadr[self.joint_ids()]]
        kv = np.maximum(_DAMPING_TIME * self.time_scale * kp * np.sqrt(stiffer) - damping, 0)
        return Servos(stated.joints, kp * stiffer, np.where(np.isnan(stated.kv), kv, stated.kv), limit)

    def add_armature(self, tree: Element, servos: Servos, timestep: float) -> None:
        """Gives light links the inertia that keeps their springs and saturated servos from ringing."""
        model, dofs = self.model, self.model.jnt_dofadr
        stiffness, damping = model.jnt_stiffness.copy(), np.zeros(model.njnt)
        stiffness[self.joint_ids()] += servos.kp
        damping[self.joint_ids()] = servos.kv
        lacking = np.maximum(damping * timestep, 4 * stiffness * timestep**2) - 1 / model.dof_invweight0[dofs]
        for element in tree.iterfind("worldbody//joint"):
            joint = model.joint(element.attrib["name"]).id
            if lacking[joint] > 0:
                element.set("armature", f"{model.dof_armature[dofs[joint]] + lacking[joint]:.4g}")

    def drop(self, pose: Floats, stiffening: float, timestep: float) -> _Trial:
        tree, servos = copy.deepcopy(self.tree), self.servos(stiffening)
        mjcf.set_options(tree, timestep=timestep)
        self.add_armature(tree, servos, timestep)
        servos.write(tree)
        arena = on_floor(mjcf.write(tree), self.time_scale, timestep)
        scene = mjcf.compile_model(mjcf.write(arena), self.assets)
        data, joint_qpos = geometry.posed(scene, pose), scene.jnt_qposadr[self.joint_ids()]
        up = data.xmat[ROOT].reshape(3, 3).T @ SKY
        data.ctrl = pose[joint_qpos]
        data.qvel[:2] = 0.01 * self.length / self.time_scale  # topples a pose that only just balances
        _run(scene, data, 3 * self.time_scale)
        for _ in range(100):
            data.qvel *= 0.5
            _run(scene, data, 0.01 * self.time_scale)
        tilt = np.arccos(np.clip(data.xmat[ROOT].reshape(3, 3)[2] @ up, -1, 1))
        sag = np.abs((data.qpos[joint_qpos] - data.ctrl) / self.radian()).max()
        settled = geometry.grounded(self.model, data.qpos)
        return _Trial(tree, scene, pose[joint_qpos], settled, tilt < _MOST_TILT, sag)

    def best_trial(self, poses: list[Floats], timestep: float) -> _Trial:
        """The softest that holds a pose; else the softest that stays upright; else as it first fell."""
        stiffenings = _STIFFENINGS if np.isnan(self.stated.overridden(self.settings).kp).any() else (1,)
        trials = []
        for pose, stiffening in itertools.product(poses, stiffenings):
            trials.append(trial := self.drop(pose, stiffening, timestep))
            if trial.stays_upright and trial.sag < _MOST_SAG:
                return trial
        return max(trials, key=lambda trial: trial.stays_upright)

    def shake(self, trial: _Trial) -> None:
        data, random = geometry.posed(trial.scene, trial.settled), np.random.default_rng(0)
        for _ in range(20):
            data.ctrl = trial.targets + self.radian() * random.uniform(-1, 1, len(trial.targets))
            _run(trial.scene, data, 0.15 * self.time_scale)


def tune(
    tree: Element,
    assets: mjcf.Assets,
    model: mujoco.MjModel,
    stated: Servos,
    keys: dict[str, Floats],
    rest: str | None,
    settings: RobotSettings,
) -> str:
    """The finished MJCF of the bare robot `tree`. `rest` names the keyframe to start from, if it has any."""
    poses = [geometry.grounded(model, pose) for pose in ([keys[rest]] if rest else _likely_poses(model))]
    length = settings.length or float(geometry.extents(model, poses[0]).max())
    time_scale = settings.time_scale or geometry.time_scale_of(length)
    bench = _Bench(tree, assets, model, stated, settings, length, time_scale)
    longest = float(f"{_STEP * time_scale:.2g}")
    for timestep in [settings.timestep] if settings.timestep else longest / 2 ** np.arange(_HALVINGS + 1):
        try:
            trial = bench.best_trial(poses, float(timestep))
            bench.shake(trial)
        except _DivergedError as error:
            culprit = str(error)
            continue
        if not trial.stays_upright:
            logging.getLogger("lsf").warning(
                "The robot falls over from its pose, so it will learn to move lying down. To start it "
                "otherwise, add a keyframe named `home` in which it stands without balancing."
            )
        section = mjcf.add(trial.tree, "keyframe")
        rest_names = dict.fromkeys(["home", rest or "home"])
        for name in rest_names:
            mjcf.add(section, "key", name=name, qpos=trial.settled, ctrl=trial.targets)
        for name in (name for name in keys if name not in rest_names):
            mjcf.add(section, "key", name=name, qpos=keys[name])
        return mjcf.write(trial.tree)
    raise InputError(
        f"the simulation diverges at {culprit} with a step of {timestep:g} s; "
        "check the masses, springs and overlapping geoms there, or set a shorter timestep"
    )


def _likely_poses(model: mujoco.MjModel) -> Iterator[Floats]:
    """The pose as drawn, with any joint outside its range at mid-range; then all joints at mid-range."""
    has_range = model.jnt_limited & (model.jnt_type >= mujoco.mjtJoint.mjJNT_SLIDE.value)
    joints = np.flatnonzero(has_range & (model.jnt_bodyid != ROOT))
    addresses, (low, high) = model.jnt_qposadr[joints], model.jnt_range[joints].T
    drawn = model.qpos0[addresses]
    for keep in ((low - 0.05 <= drawn) & (drawn <= high + 0.05), False):
        pose = model.qpos0.copy()
        pose[addresses] = np.where(keep, drawn.clip(low, high), (low + high) / 2)
        yield pose


def _run(scene: mujoco.MjModel, data: mujoco.MjData, seconds: float) -> None:
    # MuJoCo logs a file for the first warning of each kind only, so count one as given.
    warnings = data.warning.number
    warnings[:] = 1
    scene.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
    for _ in range(max(1, round(seconds / scene.opt.timestep))):
        mujoco.mj_step(scene, data)
        if (warnings > 1).any():
            raise _DivergedError(label(scene, "joint", scene.dof_jntid[np.abs(data.qvel).argmax()]))
