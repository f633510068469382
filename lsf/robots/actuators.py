"""Reads what a model's actuators, of whatever kind, state of each joint's servo."""

import math
from collections import defaultdict
from dataclasses import replace
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.robots import mjcf
from lsf.robots.checks import active_actuators, fixed_tendon, listed, moment_arms, refusal
from lsf.robots.servos import SOURCES_TEXT, UNLIMITED, Motor, Range, Servo, Sources, common

_Gain, _Bias, _Dynamics = mujoco.mjtGain, mujoco.mjtBias, mujoco.mjtDyn
_ON_TENDON = mujoco.mjtTrn.mjTRN_TENDON
_FILTERS = {_Dynamics.mjDYN_FILTER: "filter", _Dynamics.mjDYN_FILTEREXACT: "filterexact"}
_SHORTCUTS = (
    "general", "motor", "position", "velocity", "intvelocity", "orientation", "pid", "damper", "cylinder",
    "muscle", "adhesion", "dcmotor",
)  # fmt: skip


def stated_servos(model: mujoco.MjModel, notes: list[str]) -> dict[int, Servo]:
    """The servo of each joint that an actuator drives, in joint order. Adds to `notes` what it changes."""
    parts: dict[int, list[Servo]] = defaultdict(list)
    changed: dict[str, list[str]] = defaultdict(list)
    direct: set[int] = set()
    for actuator in active_actuators(model):
        reader, arms = _Actuator(model, actuator), moment_arms(model, actuator)
        for joint, arm in arms.items():
            parts[joint].append(reader.at(joint, arm, is_alone=len(arms) == 1))
        direct.update(arms if len(arms) == 1 else ())
        for change in reader.changes + [_SHARED] * (len(arms) > 1):
            changed[change].append(model.actuator(actuator).name)
    servos = {}
    for joint in sorted(parts.keys() - followers(model, parts.keys() - direct, set(parts))):
        servos[joint] = servo = _merged(model, joint, parts[joint])
        if len(parts[joint]) > 1:
            changed["Joined the actuators of one joint into one servo"].append(servo.joint)
        if servo.torque_range[0] >= servo.torque_range[1]:
            raise refusal(model, "joint", joint, "has a gain of 0 or no force range; mend its actuator")
    notes += [f"{change}: {listed(names)}." for change, names in changed.items()]
    if stored := mjcf.texts(model).get(SOURCES_TEXT):
        for joint, words in zip(model.actuator_trnid[:, 0].tolist(), stored.split(), strict=False):
            servos[joint] = replace(servos[joint], sources=Sources(*words.split(",")))
    return servos


_SHARED = "Gave each joint of these tendon actuators a servo of its own, with its share of their force"


def joint_force(model: mujoco.MjModel, joint: int) -> Range:
    """The joint's own limit on what its actuators exert."""
    return _range(model.jnt_actfrclimited[joint], model.jnt_actfrcrange[joint])


def stated_targets(model: mujoco.MjModel, ctrl: Floats) -> dict[int, float]:
    """The target that the controls give each joint of a position actuator."""
    targets = {}
    for actuator in active_actuators(model):
        reader, ((joint, arm), *others) = _Actuator(model, actuator), moment_arms(model, actuator).items()
        if (
            not others
            and reader.dynamics != _Dynamics.mjDYN_INTEGRATOR
            and reader.at(joint, arm).takes_targets
        ):
            targets[joint] = reader.setpoint(ctrl[model.actuator_ctrladr[actuator]]) / arm
    return targets


def remove_actuators(tree: Element, model: mujoco.MjModel) -> None:
    """Removes them and their defaults. Their rotors' inertia and damping pass to what they drove."""
    mjcf.remove_sections(tree, "actuator")
    for default in tree.iter("default"):
        mjcf.remove_sections(default, *_SHORTCUTS)
    on_tendon = model.actuator_trntype == _ON_TENDON
    own = np.column_stack([model.actuator_armature, model.actuator_damping, model.actuator_dampingpoly])
    added = own * model.actuator_gear[model.actuator_outadr, :1] ** 2
    for element in (*tree.iterfind("worldbody//joint[@name]"), *tree.iterfind("tendon/*[@name]")):
        is_tendon = element.tag != "joint"
        kind = mujoco.mjtObj.mjOBJ_TENDON if is_tendon else mujoco.mjtObj.mjOBJ_JOINT
        index = mujoco.mj_name2id(model, kind, element.attrib["name"])
        extra = added[(on_tendon == is_tendon) & (model.actuator_trnid[:, 0] == index)].sum(axis=0)
        if extra.any():
            prefix, row = ("tendon", index) if is_tendon else ("dof", model.jnt_dofadr[index])
            fields = (
                getattr(model, f"{prefix}_{name}")[row] for name in ("armature", "damping", "dampingpoly")
            )
            armature, *damping = np.hstack(list(fields)) + extra
            element.attrib |= {"armature": mjcf.numbers([armature]), "damping": mjcf.numbers(damping)}


def followers(model: mujoco.MjModel, candidates: set[int], driven: set[int]) -> set[int]:
    """One joint of each linkage of driven joints, which gets no servo lest it fight the others."""
    found: set[int] = set()
    for equality in np.flatnonzero(model.eq_active0):
        ends = [int(end) for end in (model.eq_obj1id[equality], model.eq_obj2id[equality]) if end >= 0]
        if model.eq_type[equality] == mujoco.mjtEq.mjEQ_TENDON:
            ends = sorted((joint for tendon in ends for joint in fixed_tendon(model, tendon)), reverse=True)
        elif model.eq_type[equality] != mujoco.mjtEq.mjEQ_JOINT:
            continue
        if set(ends) <= driven - found:
            found.update([end for end in ends if end in candidates][:1])
    return found


def _range(is_limited: bool, limits: Floats) -> Range:
    return (float(limits[0]), float(limits[1])) if is_limited else UNLIMITED


def _scaled(limits: Range, factor: float, offset: float = 0.0) -> Range:
    low, high = sorted(float(end * factor + offset) if factor else offset for end in limits)
    return low, high


def _merged(model: mujoco.MjModel, joint: int, parts: list[Servo]) -> Servo:
    """One servo that does what all the actuators of a joint do together."""
    first, *others = sorted(parts, key=lambda part: (not part.takes_targets, -part.lag))
    if others:
        if any(part.ki or part.slew or (part.motor and math.isnan(part.kd)) for part in parts):
            raise refusal(model, "joint", joint, "has a PID or DC motor and another actuator; keep one")
        low, high = np.sum([part.torque_range for part in parts], axis=0).tolist()
        gains = np.nansum([(part.kp, part.kd) for part in parts], axis=0).tolist()
        first = replace(first, force=(low, high), motor=None, delay=max(part.delay for part in parts))
        first = replace(first, kp=gains[0], kd=gains[1]) if first.takes_targets else first
    if not first.takes_targets:
        if first.kd > 0 and not model.jnt_limited[joint]:
            raise refusal(
                model, "joint", joint, "has a velocity actuator and no range, like a wheel; give a leg's "
                "joint a range, or write a wheeled robot in the form of the bundled omniwheel.xml",
            )  # fmt: skip
        first = replace(first, kd=math.nan)
    return replace(first, force=common(first.force, joint_force(model, joint)))


class _Actuator:
    """One actuator of a compiled model. `changes` says what its servo does not keep."""

    def __init__(self, model: mujoco.MjModel, index: int) -> None:
        self.model, self.index = model, index
        self.changes: list[str] = []
        self.gain, self.bias = model.actuator_gainprm[index].tolist(), model.actuator_biasprm[index].tolist()
        self.kind, self.dynamics = (
            _Gain(model.actuator_gaintype[index]),
            _Dynamics(model.actuator_dyntype[index]),
        )
        self.rates = model.actuator_dynprm[index].tolist()
        if model.actuator_biastype[index] == _Bias.mjBIAS_NONE:
            self.bias = [0.0] * len(self.bias)
        self.inputs = [
            mujoco.mj_actuatorInputName(model, index, each) for each in range(model.actuator_ctrlnum[index])
        ]
        self.is_plugin = model.actuator_plugin[index] >= 0
        self.is_general = self.kind in (_Gain.mjGAIN_FIXED, _Gain.mjGAIN_AFFINE) and not self.is_plugin

    def refusal(self, reason: str) -> Exception:
        advice = "which a position servo cannot keep; use a <motor>, a <position> or a <dcmotor>"
        return refusal(self.model, "actuator", self.index, f"{reason}, {advice}")

    def setpoint(self, control: float) -> float:
        """The actuator's length at which this control exerts nothing."""
        return (self.gain[0] * control + self.bias[0]) / -self.bias[1] if self.is_general else control

    def control_range(self, name: str | None = None) -> Range:
        model = self.model
        control = model.actuator_ctrladr[self.index] + (self.inputs.index(name) if name else 0)
        is_clamped = not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CLAMPCTRL
        return _range(is_clamped and model.actuator_ctrllimited[control], model.actuator_ctrlrange[control])

    def at(self, joint: int, arm: float, is_alone: bool = True) -> Servo:
        """The servo that it amounts to at a joint, where a unit of its force is the torque `arm`."""
        model, index = self.model, self.index
        if not self.inputs:
            raise self.refusal("takes no control")
        force = _scaled(_range(model.actuator_forcelimited[index], model.actuator_forcerange[index]), arm)
        if model.actuator_trntype[index] == _ON_TENDON:
            tendon = model.actuator_trnid[index, 0]
            pull = _range(model.tendon_actfrclimited[tendon], model.tendon_actfrcrange[tendon])
            force = common(force, _scaled(pull, arm))
            on_it = (model.actuator_trnid[:, 0] == tendon) & (model.actuator_trntype == _ON_TENDON)
            if pull != UNLIMITED and on_it[active_actuators(model)].sum() > 1:
                raise self.refusal("shares its tendon's force range with another actuator")
        servo = Servo(
            model.joint(joint).name, force=force, delay=float(model.actuator_delay[index]),
            interpolation=int(model.actuator_history[index, 1]),
        )  # fmt: skip
        if self.is_general:
            servo = self._general(servo, arm)
        elif self.is_plugin or self.kind == _Gain.mjGAIN_PID:
            servo = self._pid(servo, arm)
        elif self.kind == _Gain.mjGAIN_DCMOTOR:
            servo = self._dcmotor(servo, arm)
        elif self.kind == _Gain.mjGAIN_MUSCLE:
            servo = self._muscle(servo, arm)
        else:
            raise self.refusal("has a gain of the user's own")
        if len(self.inputs) > 1:
            self.changes.append("Left all inputs but one at zero in the actuators")
        if servo.delay and not servo.takes_targets:
            self.changes.append("Delayed the targets, and not the torques, of the motors")
        if not is_alone and servo.takes_targets:
            # A tendon's gains and travel couple its joints, so they say little about a servo on one of them.
            return Servo(servo.joint, force=servo.force, delay=servo.delay)
        return servo

    def _position(self, servo: Servo, arm: float, kp: float, kd: float, setpoints: Range) -> Servo:
        if kp <= 0 or kd < 0:
            raise self.refusal("has a position gain that is not positive, or a negative damping")
        targets = _scaled(setpoints, 1 / arm)
        return replace(servo, kp=kp * arm**2, kd=kd * arm**2 + 0.0, targets=targets, takes_targets=True)

    def _general(self, servo: Servo, arm: float) -> Servo:
        model, index, (offset, stiffness, damping) = self.model, self.index, self.bias[:3]
        if self.kind == _Gain.mjGAIN_AFFINE and any(self.gain[1:3]):
            raise self.refusal("has a gain that changes with its length or speed")
        if model.actuator_biastype[index] not in (_Bias.mjBIAS_NONE.value, _Bias.mjBIAS_AFFINE.value):
            raise self.refusal("has a bias that is not affine")
        inputs = self.control_range()
        states = _range(model.actuator_actlimited[index], model.actuator_actrange[index])
        if self.dynamics in _FILTERS:
            inputs, early = common(inputs, states), bool(model.actuator_actearly[index])
            servo = replace(servo, lag=self.rates[0], lag_type=_FILTERS[self.dynamics], acts_early=early)
        elif self.dynamics == _Dynamics.mjDYN_INTEGRATOR and stiffness:
            slew = min(map(abs, inputs)) * abs(self.gain[0] / stiffness / arm)
            inputs, servo = states, replace(servo, slew=slew if slew < math.inf else 0.0)
        elif self.dynamics != _Dynamics.mjDYN_NONE:
            raise self.refusal(f"has {self.dynamics.name.removeprefix('mjDYN_').lower()} dynamics")
        if stiffness and self.gain[0]:
            setpoints = _scaled(inputs, self.gain[0] / -stiffness, offset / -stiffness)
            return self._position(servo, arm, -stiffness, -damping, setpoints)
        torques = _scaled(inputs, self.gain[0] * arm, offset * arm)
        if not damping:
            return replace(servo, force=common(servo.force, torques))
        # A velocity actuator's torque falls with speed, as that of a DC motor does.
        slope, stall = -damping * arm**2, max(map(abs, torques))
        if slope < 0:
            raise self.refusal("has a negative damping")
        return replace(servo, kd=slope, motor=Motor(slope, slope, stall) if stall < math.inf else None)

    def _pid(self, servo: Servo, arm: float) -> Servo:
        if self.is_plugin:
            start = self.model.plugin_attradr[self.model.actuator_plugin[self.index]]
            words = self.model.plugin_attr[start:].tobytes().split(b"\0")[:5]
            if self.dynamics != _Dynamics.mjDYN_NONE:
                raise self.refusal("is a plugin with activation dynamics")
            kp, ki, kd, most_force, slew = (float(word or 0) for word in words)
            most_integral = most_force / ki if ki else 0.0
        elif self.inputs[0] == "pos":
            kp, kd, ki = -self.bias[1], -self.bias[2], self.gain[0]
            most_integral, slew = self.rates[:2] if self.dynamics == _Dynamics.mjDYN_PID else (0.0, 0.0)
        else:
            raise self.refusal("is a PID controller with no position input")
        servo = self._position(servo, arm, kp, kd, self.control_range())
        return replace(servo, ki=ki * arm**2, most_integral=most_integral / abs(arm), slew=slew / abs(arm))

    def _dcmotor(self, servo: Servo, arm: float) -> Servo:
        resistance, constant, *heating, kp, ki, kd, voltage = self.gain[:8]
        lag, current_rate, *cooling, bristle_stiffness, bristle_damping, slew, most_integral = self.rates[:9]
        ripple, poles, phase, coulomb, static, stribeck = self.bias[:6]
        gear = abs(arm)
        if self.inputs[0] == "pos":
            servo = self._position(servo, arm, kp, kd, self.control_range())
            servo = replace(servo, ki=ki * arm**2, most_integral=most_integral / gear, slew=slew / gear)
        elif self.inputs[0] == "ff" and not kp + kd:
            servo = replace(servo, force=common(servo.force, _scaled(self.control_range(), arm)))
        elif self.inputs[0] == "voltage":
            low, high = self.control_range()
            if low != -high:
                raise self.refusal("has an uneven range of voltages")
            voltage = high if high < math.inf else 0.0
        else:
            raise self.refusal("is a DC motor under speed control")
        lugre = bristle_stiffness * gear**2, bristle_damping * gear**2, coulomb * gear, static * gear
        motor = Motor(
            resistance, constant * gear, voltage, lag, current_rate, (*cooling, *heating),
            (ripple * arm, poles * arm, phase), (*lugre, stribeck / gear),
        )  # fmt: skip
        return replace(servo, motor=motor)

    def _muscle(self, servo: Servo, arm: float) -> Servo:
        force, scale = self.gain[2:4]
        peak = (
            force if force >= 0 else scale / self.model.actuator_acc0[self.model.actuator_outadr[self.index]]
        )
        pull = _scaled(common(self.control_range(), (0.0, 1.0)), -peak * arm)
        self.changes.append("Kept the peak force and rise time, but not the force curves, of the muscles")
        lag = self.rates[0] if self.dynamics != _Dynamics.mjDYN_NONE else 0.0
        return replace(servo, force=common(servo.force, pull), lag=lag)
