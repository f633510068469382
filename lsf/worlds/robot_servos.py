"""A legged robot's actuators: one position servo per driven joint."""

from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.errors import unknown
from lsf.worlds import mjcf
from lsf.worlds.robot_body import driven_joints
from lsf.worlds.robot_settings import RobotSettings


@dataclass(frozen=True, eq=False)
class Servos:
    """torque = clip(kp (target - q) - kv q̇, ±torque_limit) at each of `joints`."""

    joints: list[str]
    kp: Floats
    kv: Floats
    torque_limit: Floats

    @classmethod
    def of(cls, model: mujoco.MjModel) -> "Servos":
        """Reads a model whose actuators are such servos already."""
        joints = [model.joint(joint).name for joint in driven_joints(model)]
        kp, kv = -model.actuator_biasprm[:, 1:3].T
        return cls(joints, kp, kv, model.actuator_forcerange[:, 1].copy())

    def overridden(self, settings: RobotSettings) -> "Servos":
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
        """Replaces the actuators. Every attribute is spelled out, so that no default class leaks in."""
        section = mjcf.replace_section(root, "actuator")
        for joint, kp, kv, limit in zip(self.joints, self.kp, self.kv, self.torque_limit, strict=True):
            mjcf.add(
                section, "general", name=joint, joint=joint, gear=1, dyntype="none", ctrllimited="false",
                gaintype="fixed", gainprm=[kp, 0, 0], biastype="affine", biasprm=[0, -kp, -kv],
                forcelimited="true", forcerange=[-limit, limit],
            )  # fmt: skip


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
