"""Each controller's `act` as ONNX operations. The tests hold each to its kernel."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from lsf.control import dcob, feedback, keyframes
from lsf.control.clock import ROUNDING
from lsf.control.export.graph import Tensor
from lsf.control.gait import BLEND_SECONDS, REST_SECONDS, Gait
from lsf.control.trim import FACTORS, LARGEST_TRIM
from lsf.errors import InputError
from lsf.robots.stance import Mirror

_GOLDEN = (math.sqrt(5) - 1) / 2


class Inputs(NamedTuple):
    """`gravity` and `gyro` are in the robot's frame."""

    gravity: Tensor
    gyro: Tensor
    joint_pos: Tensor
    joint_vel: Tensor
    command: Tensor
    memory: Tensor


class Outputs(NamedTuple):
    targets: Tensor
    memory: Tensor


def memory_size(controller: Any) -> int:
    """The graph's memory, which may hold more than the kernel's."""
    return controller.memory_size + isinstance(controller, Gait | dcob.DcobController)


@functools.singledispatch
def act(controller: Any, inputs: Inputs) -> Outputs:
    raise InputError("only lsf's own controllers can be exported, not a controller in Python")


@act.register
def _(gait: Gait, inputs: Inputs) -> Outputs:
    """The phase is kept apart from the ticks, since single precision would lose it in a long run."""
    ticks, phase, blend = inputs.memory[0], inputs.memory[1], BLEND_SECONDS * gait.time_scale
    share = ticks * (gait.period / blend)
    next_ticks, next_phase = ticks + 1.0, (phase + gait.frequency * gait.period).op("Mod", 1.0, fmod=1)
    if gait.rests:
        share = share.op(
            "Min", ((gait.stride_ticks - ticks) * gait.period - REST_SECONDS * gait.time_scale) / blend
        )
        goes_on = next_ticks < gait.stride_ticks
        next_ticks, next_phase = next_ticks * goes_on, next_phase * goes_on
    angle = phase * math.tau
    wave = angle.op("Sin").join(angle.op("Cos")) @ gait.waves[1:] + gait.waves[0]
    targets = share.clip(0.0, 1.0) * (wave.clip(gait.low, gait.high) - gait.rest) + gait.rest
    return Outputs(targets, next_ticks.join(next_phase))


@act.register
def _(policy: feedback.Feedback, inputs: Inputs) -> Outputs:
    clock, count, phase = policy.clock, len(policy.centre), inputs.memory[feedback.PHASE]
    followed, most = inputs.memory[feedback.FOLLOWED + np.arange(3)], clock.slew * clock.speeds
    followed = followed + (inputs.command - followed).clip(-most, most)
    command, velocity = followed / clock.speeds, inputs.memory[feedback.VELOCITY + np.arange(2)]
    stumbles = (velocity / policy.stumble).op("Pow", 2.0).sum() >= 1.0
    is_asked = command.op("Abs").max() >= clock.threshold
    running = is_asked.op("Max", stumbles, (phase >= ROUNDING) * clock.finishes)
    mirrored = (phase >= 0.5 - ROUNDING) * policy.mirrors
    factors = command.join(one := running * 0.0 + 1.0)
    terms = math.prod((factors[each] for each in FACTORS.T), start=one)
    command = command + (terms @ policy.trim).clip(-LARGEST_TRIM, LARGEST_TRIM) * running
    cosine = (phase * math.tau).op("Cos") * running
    sensed = inputs.gravity.join(
        inputs.gyro * feedback.GYRO_SCALE,
        command,
        (phase * math.tau).op("Sin") * running,
        cosine,
        cosine * command,
        (velocity - (command * clock.speeds)[[0, 1]]) / clock.speeds[0],
        (inputs.joint_pos - policy.centre) * feedback.ANGLE_SCALE,
        inputs.joint_vel * feedback.SPEED_SCALE,
        inputs.memory[feedback.LAST_ACTION + np.arange(count)],
    )

    def turned(vector: Tensor, mirror: Mirror) -> Tensor:
        return mirrored.choose(vector[mirror.order] * mirror.signs, vector)

    values = (turned(sensed, policy.input_mirror) - policy.input_shift) * policy.input_scale
    for index, layer in enumerate(policy.layers):
        values = values / (values * values + 1.0).op("Sqrt") if index else values
        values = values @ layer[:-1] + layer[-1]
    own = turned(values, policy.servo_mirror).clip(-feedback.LARGEST_ACTION, feedback.LARGEST_ACTION)
    own = own * (policy.scale > 0) * (running if policy.stands_by_reflex else one)
    tick = running.choose((phase / clock.step).op("Round"), len(policy.reflexes) - 1)
    reflex = sensed.join(one).times_one_of(policy.reflexes, tick)
    targets = reflex[np.arange(count)] + own * policy.scale + policy.centre
    next_phase = phase + running * clock.step
    velocity = reflex[[count, count + 1]]
    velocity = velocity + inputs.gyro[2] * velocity[[1, 0]] * [policy.period, -policy.period]
    memory = (next_phase * (next_phase < 1 - ROUNDING)).join(followed, velocity, own)
    return Outputs(targets.clip(policy.low, policy.high), memory)


@act.register
def _(controller: dcob.DcobController, inputs: Inputs) -> Outputs:
    """The memory's last number runs through the multiples of the golden ratio, in place of random ones."""
    own, policy, size = controller.dcob, controller.policy, controller.memory_size
    basis, actions, sensed = own.basis, len(own.commands), own.matrix[own.sensed]
    angles = inputs.joint_pos - own.origin
    state = angles[own.sensed].join(*[inputs.gravity[0] * -1.0] * (len(own.state) > len(own.sensed)))
    centres = basis.centres / basis.sigma
    exponents = (state / basis.sigma) @ centres.T - (centres**2).sum(axis=1) / 2
    features = (exponents - exponents.max()).op("Exp")
    features = features * (features >= basis.negligible)
    features = features / features.sum()

    theta = policy.values.parameters[: len(centres) * actions].reshape(-1, actions)
    chances = ((features @ theta) / max(policy.rates.temperature.initial, 1e-9)).op("Softmax")
    uniform = (inputs.memory[size] + _GOLDEN).op("Mod", 1.0, fmod=1)
    passed = chances.op("CumSum", angles.graph.constant(1, np.int64)) < uniform
    choice = passed.sum().op("Min", actions - 1)

    def command_of(index: Tensor) -> tuple[Tensor, Tensor]:
        row = ((index - np.arange(actions)).op("Abs") < 0.5) @ own.commands
        return row[0], row[1 + np.arange(len(own.driven))]

    speed, target = command_of(choice)
    duration = (target - angles[own.driven]).op("Abs").max() * speed * own.slowness + 1e-12
    gaps = (target @ sensed.T - angles[own.sensed]).op("Abs")
    distance = gaps.max() if own.maximum_norm else (gaps * gaps).sum().op("Sqrt")
    radius = features @ own.radii[:, None]
    share = (radius < distance).choose(radius * own.abbreviation / distance, 1.0)
    ticks = (share * duration / own.period).op("Floor").op("Max", 1.0)
    selected = ticks.join(ticks * 0.0, duration, choice, angles[own.driven], uniform)
    memory = (inputs.memory[dcob.TICKS_LEFT] < 0.5).choose(selected, inputs.memory)

    start = memory[np.arange(dcob.START, size)]
    left = 1.0 - memory[dcob.TICKS_RUN] * own.period / memory[dcob.DURATION]
    coordinates = start + (command_of(memory[dcob.CHOSEN])[1] - start) * (1.0 - left * left * left)
    passing = np.zeros(size + 1)
    passing[[dcob.TICKS_LEFT, dcob.TICKS_RUN]] = -1, 1
    return Outputs(coordinates @ own.matrix.T + own.origin, memory + passing)


@act.register
def _(own: keyframes.Keyframes, inputs: Inputs) -> Outputs:
    """The target is the start plus each frame's change, times the share of that frame which has passed."""
    memory, (sides, frames, count) = inputs.memory, own.offsets.shape
    start = memory[keyframes.BEGUN].choose(
        memory[keyframes.START + np.arange(count)], inputs.joint_pos - own.rest
    )
    tick, side = memory[keyframes.TICK] + 1.0, (memory[keyframes.SIDE] - np.arange(sides)).op("Abs") < 0.5
    began = np.cumsum(own.ticks, axis=1) - own.ticks
    shares = ((tick - began.ravel()) / np.maximum(own.ticks.ravel(), 1e-3)).clip(0.0, 1.0)
    shares = shares * shares * (3.0 - shares * 2.0) * side[np.repeat(np.arange(sides), frames)]
    changes = np.diff(own.offsets, axis=1, prepend=0.0).reshape(-1, count)
    targets = shares @ changes + start * (1.0 - shares[frames * np.arange(sides)].sum()) + own.rest

    along = inputs.gravity @ keyframes.SCORES[:, :3].T + keyframes.SCORES[:, 3]
    nearest = ((along >= along.max()) * np.arange(sides)).max()
    goes_on, begun = tick < side @ own.ticks.sum(axis=1, keepdims=True), tick * 0.0 + 1.0
    return Outputs(
        targets, begun.join(goes_on.choose(memory[keyframes.SIDE], nearest), goes_on * tick.join(start))
    )
