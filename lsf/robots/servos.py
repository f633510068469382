"""A legged robot's actuators: one position servo per driven joint."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from lsf.errors import unknown
from lsf.robots import mjcf
from lsf.robots.geometry import driven_joints
from lsf.robots.settings import RobotSettings

type Range = tuple[float, float]

UNLIMITED = (-math.inf, math.inf)
SOURCES_TEXT = "lsf/sources"
"""The custom <text> that holds each servo's `Sources`."""

_NO_BACK_EMF = 1e-6


def common(*ranges: Range) -> Range:
    return max(low for low, _ in ranges), min(high for _, high in ranges)


class Sources(NamedTuple):
    """Where each value came from: "file", "settings" or "derived"."""

    kp: str = "file"
    kd: str = "file"
    torque: str = "file"


_FROM_FILE = Sources()


@dataclass(frozen=True)
class Motor:
    """The windings of MuJoCo's dcmotor, as they act at the joint."""

    resistance: float
    constant: float
    voltage: float
    """The most that is applied; 0 for no limit."""
    lag: float = 0.0
    current_rate: float = 0.0
    thermal: tuple[float, ...] = (0.0,) * 5
    """Resistance, capacitance, ambient temperature, coefficient and its reference temperature."""
    cogging: tuple[float, ...] = (0.0,) * 3
    lugre: tuple[float, ...] = (0.0,) * 5

    @property
    def stall_range(self) -> Range:
        stall = self.constant * self.voltage / self.resistance or math.inf
        return -stall, stall


@dataclass(frozen=True)
class Servo:
    """torque = clip(kp (target - q) - kd q̇, force), and what else its actuator does. NaN is unsaid."""

    joint: str
    kp: float = math.nan
    kd: float = math.nan
    force: Range = UNLIMITED
    targets: Range = UNLIMITED
    takes_targets: bool = False
    """Whether the user's own actuator is given a target, and not a torque."""
    ki: float = 0.0
    most_integral: float = 0.0
    slew: float = 0.0
    """The fastest that the target moves; 0 for no limit."""
    lag: float = 0.0
    """The time constant of a filter on what the user's actuator is given."""
    lag_type: str = "filterexact"
    acts_early: bool = False
    delay: float = 0.0
    interpolation: int = 0
    motor: Motor | None = None
    sources: Sources = _FROM_FILE

    @property
    def torque_range(self) -> Range:
        """What it exerts at rest."""
        return common(self.force, self.motor.stall_range) if self.motor else self.force

    def write(self, section: Element, timestep: float) -> None:
        """Adds it to an <actuator> section."""
        attributes: dict[str, Any] = {"name": self.joint, "joint": self.joint, "gear": 1} | self._law()
        for kind, limits in (("ctrl", self.targets), ("force", self.force)):
            attributes[f"{kind}limited"] = "false" if limits == UNLIMITED else "true"
            if limits != UNLIMITED:
                attributes[f"{kind}range"] = np.clip(limits, -mujoco.mjMAXVAL, mujoco.mjMAXVAL)
        if self.delay:
            # The buffer must also span the delay at the finer steps that trials and --timestep use.
            samples, interpolation = 8 * math.ceil(self.delay / timestep) + 2, ("zoh", "linear", "cubic")
            attributes |= {
                "delay": self.delay,
                "nsample": samples,
                "interp": interpolation[self.interpolation],
            }
        mjcf.add(section, "general", **attributes)

    def _law(self) -> dict[str, Any]:
        motor, bias = self.motor, {"biastype": "affine", "biasprm": [0, -self.kp, -self.kd]}
        if self.lag and not self.takes_targets:
            # A dcmotor is the one actuator that lags the whole torque, feedback and all.
            most = max(map(abs, self.force))
            motor = motor or Motor(_NO_BACK_EMF, _NO_BACK_EMF, most if most < math.inf else 0)
            motor = replace(motor, lag=self.lag)
        if motor:
            gains = [self.kp, self.ki, self.kd, motor.voltage]
            dynamics = [motor.lag, motor.current_rate, *motor.thermal[:3], *motor.lugre[:2]]
            states = (motor.lag, motor.thermal[0], motor.lugre[0], self.slew, self.ki)
            return dict.fromkeys(("dyntype", "gaintype", "biastype"), "dcmotor") | {
                "gainprm": [motor.resistance, motor.constant, *motor.thermal[3:], *gains],
                "biasprm": [*motor.cogging, *motor.lugre[2:]],
                "dynprm": [*dynamics, self.slew, self.most_integral],
                "input": "pos", "actearly": "true", "actdim": int(np.count_nonzero(states)),
            }  # fmt: skip
        if self.ki or self.slew:
            return bias | {
                "dyntype": "pid", "gaintype": "pid", "gainprm": [self.ki], "input": "pos",
                "dynprm": [self.most_integral, self.slew], "actdim": bool(self.ki) + bool(self.slew),
            }  # fmt: skip
        law = {"dyntype": "none", "gaintype": "fixed", "gainprm": [self.kp, 0, 0]} | bias
        if self.lag:
            law |= {"dyntype": self.lag_type, "dynprm": [self.lag], "actearly": str(self.acts_early).lower()}
        return law


def overridden(servos: Sequence[Servo], settings: RobotSettings) -> list[Servo]:
    """The servos with the gains and limits that the settings give."""
    by_joint = {servo.joint: servo for servo in servos}
    for key, source in (("kp", "kp"), ("kv", "kd"), ("torque_limit", "torque")):
        given = getattr(settings, key)
        table = given if isinstance(given, dict) else {} if given is None else dict.fromkeys(by_joint, given)
        for joint, value in table.items():
            if joint not in by_joint:
                raise unknown(f"actuated joint in {key}:", joint, by_joint)
            change = {"force": (-value, value)} if source == "torque" else {source: value}
            sources = by_joint[joint].sources._replace(**{source: "settings"})
            by_joint[joint] = replace(by_joint[joint], **change, sources=sources)
    return list(by_joint.values())


def write_servos(root: Element, servos: Sequence[Servo], timestep: float) -> None:
    """Replaces the model's actuators."""
    section = mjcf.replace_section(root, "actuator")
    for servo in servos:
        servo.write(section, timestep)
    mjcf.set_text(root, SOURCES_TEXT, " ".join(",".join(servo.sources) for servo in servos))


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
