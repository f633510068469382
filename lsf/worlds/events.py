"""Random events: what may differ from episode to episode, and what may happen within one."""

import ctypes
import math
from typing import NamedTuple

import mujoco
import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.worlds.state import Record

SECONDS_BETWEEN_PUSHES = 4.0
_GRAVITY_NOISE, _GYRO_NOISE, _ANGLE_NOISE, _SPEED_NOISE = 0.03, 0.15, 0.01, 0.75
"""The largest errors of usual sensors: of a unit vector, in rad/s, in rad and in rad/s."""


class Variation(NamedTuple):
    """Numbers of a model that each episode scales by random factors."""

    memory: Floats
    """The stretch of the model's own memory that holds them."""
    at: Ints
    nominal: Floats
    factor_of: Ints
    ranges: Floats
    """The least and greatest of each factor."""

    @classmethod
    def of(cls, model: mujoco.MjModel, share: float) -> Variation:
        """At a `share` of 1: friction × 0.5 to 1.25, masses and kp ±10 %, kd ±20 %, softness × 1 to 2."""
        gains, bias, bodies = model.actuator_gainprm, model.actuator_biasprm, np.flatnonzero(model.body_mass)
        servos = np.flatnonzero(model.actuator_gaintype == mujoco.mjtGain.mjGAIN_FIXED)
        groups = [
            ((-0.5, 0.25), [model.geom_friction[:, 0], model.pair_friction[:, 0], model.pair_friction[:, 1]]),
            ((0.0, 1.0), [model.geom_solref[:, 0], model.pair_solref[:, 0]]),
            *(((-0.1, 0.1), [model.body_mass[i : i + 1], model.body_inertia[i]]) for i in bodies),
            *(((-0.1, 0.1), [gains[i, :1], bias[i, 1:2]]) for i in servos),
            *(((-0.2, 0.2), [bias[i, 2:3]]) for i in servos),
        ][: None if share else 0]
        places = [
            (view.ctypes.data + i * view.strides[0], factor)
            for factor, (_, views) in enumerate(groups)
            for view in views
            for i in range(len(view))
        ]
        addresses, factor_of = np.array(places, np.int64).reshape(-1, 2).T.copy()
        start = int(addresses.min(initial=model.body_mass.ctypes.data))
        at = (addresses - start) // 8
        memory = np.ctypeslib.as_array((ctypes.c_double * int(at.max(initial=0) + 1)).from_address(start))
        ranges = 1 + share * np.array([bounds for bounds, _ in groups]).reshape(-1, 2)
        return cls(memory, at, memory[at], factor_of, ranges)


@compiled
class Events(NamedTuple):
    """An event of size zero draws no random number."""

    variation: Variation
    push: float
    """The velocity that a push adds to the root (m/s)."""
    planar: bool
    sensor_noise: float
    """As a multiple of usual sensors'."""
    delays: tuple[int, int]
    """The least and greatest delay of the targets, in physics steps."""
    drawn: Floats
    """This episode's factors of the variation, and last its delay."""

    @kernel
    def draw_episode(self, rng: np.random.Generator) -> None:
        ranges, (least, most) = self.variation.ranges, self.delays
        for i in range(len(ranges)):
            self.drawn[i] = ranges[i, 0] + (ranges[i, 1] - ranges[i, 0]) * rng.random()
        self.drawn[-1] = least + (int(rng.random() * (most + 1 - least)) if most > least else 0)
        self.vary_model()

    @kernel
    def vary_model(self) -> None:
        variation = self.variation
        for i in range(len(variation.at)):
            variation.memory[variation.at[i]] = variation.nominal[i] * self.drawn[variation.factor_of[i]]

    @kernel
    def maybe_push(self, qvel: Floats, seconds: float, rng: np.random.Generator) -> None:
        """In a random level direction. A planar root's first joint is its forward slide."""
        if self.push > 0.0 and rng.random() < seconds / SECONDS_BETWEEN_PUSHES:
            angle = math.tau * rng.random()
            qvel[0] += self.push * math.cos(angle)
            qvel[1] += 0.0 if self.planar else self.push * math.sin(angle)

    @kernel
    def add_noise(self, observation: Record, rng: np.random.Generator) -> None:
        if self.sensor_noise == 0.0:
            return
        width = 2.0 * self.sensor_noise
        for i in range(3):
            observation.gravity[i] += width * _GRAVITY_NOISE * (rng.random() - 0.5)
            observation.gyro[i] += width * _GYRO_NOISE * (rng.random() - 0.5)
        for i in range(observation.joints):
            observation.joint_pos[i] += width * _ANGLE_NOISE * (rng.random() - 0.5)
            observation.joint_vel[i] += width * _SPEED_NOISE * (rng.random() - 0.5)
