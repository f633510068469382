"""A legged robot's actuators: one position servo per driven joint."""

from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError, unknown
from lsf.robots import mjcf
from lsf.robots.checks import fixed_tendon, label, moment_arms
from lsf.robots.geometry import driven_joints
from lsf.robots.settings import RobotSettings


@dataclass(frozen=True, eq=False)
class Servos:
    """torque = clip(kp (target - q) - kv q̇, ±torque_limit) at each of `joints`."""

    joints: list[str]
    kp: Floats
    kv: Floats
    torque_limit: Floats

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Servos:
        """Reads a model whose actuators are such servos already."""
        joints = [model.joint(joint).name for joint in driven_joints(model)]
        kp, kv = -model.actuator_biasprm[:, 1:3].T
        return cls(joints, kp, kv, model.actuator_forcerange[:, 1].copy())

    def overridden(self, settings: RobotSettings) -> Servos:
        values = {key: getattr(self, key).copy() for key in ("kp", "kv", "torque_limit")}
        for key, array in values.items():
            given = getattr(settings, key)
            if isinstance(given, dict):
                for joint, value in given.items():
                    if joint not in self.joints:
                        raise unknown(f"actuated joint in {key}:", joint, self.joints)
                    array[self.joints.index(joint)] = value
            elif given is not None:
                array[:] = given
        return replace(self, **values)

    def write(self, root: Element) -> None:
        """Replaces the model's actuators."""
        section = mjcf.replace_section(root, "actuator")
        for joint, kp, kv, limit in zip(self.joints, self.kp, self.kv, self.torque_limit, strict=True):
            mjcf.add(
                section, "general", name=joint, joint=joint, gear=1, dyntype="none", ctrllimited="false",
                gaintype="fixed", gainprm=[kp, 0, 0], biastype="affine", biasprm=[0, -kp, -kv],
                forcelimited="true", forcerange=[-limit, limit],
            )  # fmt: skip


def stated_servos(model: mujoco.MjModel) -> Servos:
    """What a model's own actuators, of whatever kind, say of each joint's servo. NaN marks the unsaid."""
    kp, kv, limit = np.zeros((3, model.njnt))
    pulled: set[int] = set()
    direct: set[int] = set()
    for actuator in range(model.nactuator):
        arms = moment_arms(model, actuator)
        on_tendon = model.actuator_trntype[actuator] == mujoco.mjtTrn.mjTRN_TENDON
        (pulled if on_tendon else direct).update(arms)
        is_affine = model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_AFFINE
        # A tendon's gains couple its joints, so they say little about a servo on one of them.
        stiffness, damping = -model.actuator_biasprm[actuator, 1:3] * (is_affine and not on_tendon)
        for joint, arm in arms.items():
            kp[joint] += stiffness * arm**2
            kv[joint] += damping * arm**2
            limit[joint] += _most_force(model, actuator) * abs(arm)
    limit = np.minimum(
        limit, np.where(model.jnt_actfrclimited, abs(model.jnt_actfrcrange).max(axis=1), np.inf)
    )
    joints = sorted(direct | pulled - _followers(model, pulled - direct, pulled | direct))
    for joint in joints:
        subject = label(model, "joint", joint)
        if limit[joint] == 0:
            raise InputError(f"the actuator of {subject} has a gain of 0; set its gain or remove it")
        if kv[joint] > 0 and kp[joint] == 0 and not model.jnt_limited[joint]:
            raise InputError(
                f"{subject} has a velocity actuator and no range, like a wheel; give a leg's joint a range, "
                "or write a wheeled robot in the form of the bundled omniwheel.xml"
            )
    stated = np.array([kp, np.where(kp > 0, kv, 0), limit])[:, joints]
    stated[(stated <= 0) | np.isinf(stated)] = np.nan
    return Servos([model.joint(joint).name for joint in joints], *stated)


def _most_force(model: mujoco.MjModel, actuator: int) -> float:
    bounds = [np.inf]
    if model.actuator_forcelimited[actuator]:
        bounds.append(abs(model.actuator_forcerange[actuator]).max())
    control = model.actuator_ctrladr[actuator]
    is_motor = (
        model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED
        and model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_NONE
    )
    if is_motor and model.actuator_ctrllimited[control]:
        bounds.append(abs(model.actuator_gainprm[actuator, 0] * model.actuator_ctrlrange[control]).max())
    return min(bounds)


def _followers(model: mujoco.MjModel, candidates: set[int], driven: set[int]) -> set[int]:
    """One joint of each linkage of driven joints, which gets no servo lest it fight the others."""
    followers: set[int] = set()
    for equality in np.flatnonzero(model.eq_active0):
        ends = [int(end) for end in (model.eq_obj1id[equality], model.eq_obj2id[equality]) if end >= 0]
        if model.eq_type[equality] == mujoco.mjtEq.mjEQ_TENDON:
            ends = [joint for tendon in ends for joint in fixed_tendon(model, tendon)]
        elif model.eq_type[equality] != mujoco.mjtEq.mjEQ_JOINT:
            continue
        if set(ends) <= driven - followers:
            followers.update(sorted(candidates.intersection(ends))[-1:])
    return followers


def are_servos(model: mujoco.MjModel) -> bool:
    """Whether each control is an unclipped position target for a named joint of its own."""
    gain, bias, limits = model.actuator_gainprm[:, 0], model.actuator_biasprm, model.actuator_forcerange
    joints = driven_joints(model)
    return bool(
        0 < model.nu == model.nactuator == len(set(joints))
        and model.na == 0
        and (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT).all()
        and (model.actuator_gaintype == mujoco.mjtGain.mjGAIN_FIXED).all()
        and (model.actuator_biastype == mujoco.mjtBias.mjBIAS_AFFINE).all()
        and np.all((gain > 0) & (bias[:, 0] == 0) & (bias[:, 1] == -gain) & (model.actuator_gear[:, 0] == 1))
        and np.all(model.actuator_forcelimited & (limits[:, 0] == -limits[:, 1]))
        and not model.actuator_ctrllimited.any()
        and all(model.joint(joint).name for joint in joints)
    )
