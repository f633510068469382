"""Pilots: each turns a numbered action of the planner into the environment's own actions, step by step."""

import cmath
import math
from typing import Protocol

import gymnasium
import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.navigation.mapping import nearest_share
from lsf.tasks.foreign.legs import rotations
from lsf.tasks.foreign.walk import Walk
from lsf.worlds.point import directions

_TURNS = {"bend": 0.3, "veer": 0.7, "turn": 1.4, "about": 2.6}
_SIDES = {"left": 1, "right": -1}
STEERING = {"ahead": 0.0} | {
    f"{name}-{side}": sign * angle for name, angle in _TURNS.items() for side, sign in _SIDES.items()
}
"""A legged robot's actions, as angles to its heading (rad)."""
_ANGLES = tuple(STEERING.values())
_HOMING_AHEAD, _HOMING_ASIDE = 1.5, 0.8
"""In body lengths: the robot makes straight for a goal that lies this near to its course."""
_RECOIL, _FADE = 6.0, 1.0
_ON_ITS_BACK = -0.7
"""The cosine of the tilt."""


class Pilot(Protocol):
    steps: int
    """Of the environment, for each action."""

    def begin(self) -> None: ...

    def pose(self, state: Floats) -> Floats:
        """The planner's state."""

    def act(self, state: Floats, action: int) -> Floats: ...

    def is_lost(self, state: Floats) -> bool:
        """Whether the robot cannot go on."""


class Sliding:
    """A ball on two slides. An action takes it in one direction of the world."""

    def __init__(
        self, model: mujoco.MjModel, dt: float, sees_speed: bool, count: int, passage: float
    ) -> None:
        """A ball whose speed is not observed has none that lasts: the environment's action is a velocity."""
        self.directions, self.sees_speed = directions(count), sees_speed
        self.limit = model.actuator_ctrlrange[:, 1].min()
        acceleration = self.limit * model.actuator_gear[:, 0].min() / model.body_mass.sum()
        self.speed = math.sqrt(acceleration * passage)  # It can stop in half a passage.
        self.braking = self.speed / (2 * acceleration)
        self.gain = self.limit / (acceleration * 2 * dt)
        self.steps = max(1, round(1.75 * self.speed / acceleration / dt)) if sees_speed else round(1 / dt)
        self.unit = max(passage, self.speed * self.steps * dt) if sees_speed else passage

    def begin(self) -> None:
        pass

    def pose(self, state: Floats) -> Floats:
        """Where it would stop, which unlike its place does not depend on the action before."""
        return state[:2] + self.braking * state[2:4] if self.sees_speed else state[:2]

    def act(self, state: Floats, action: int) -> Floats:
        push = self.directions[action] * self.limit
        if self.sees_speed:
            push = self.gain * (self.speed * self.directions[action] - state[2:4])
        return push * self.limit / max(np.abs(push).max(), self.limit if self.sees_speed else 0.0)

    def is_lost(self, state: Floats) -> bool:
        return False


class Walking:
    """A legged robot. An action sends its walk in a direction, at an angle to its heading, for whole strides.

    It has no sensor for touch. But each step is played again on a twin of the robot on the open floor, and
    whatever speed the twin has more of, a wall has taken.
    """

    def __init__(self, walk: Walk, space: gymnasium.spaces.Box, goal: Floats) -> None:
        legs = walk.legs
        self.walk, self.goal, self.twin = walk, goal, legs.batch(1)
        self.middle, self.half = (space.high + space.low) / 2, (space.high - space.low) / 2
        self.steps = walk.stride * max(1, round(legs.length / (legs.speed * legs.dt * walk.stride)))
        self.begin()

    def begin(self) -> None:
        self.step, self.direction, self.recoil = 0, 0.0, np.zeros(2)
        self.twin.reset()
        self.losses: list[Floats] = []
        """For each step of this action: x and y, and the velocity that was lost there."""

    def pose(self, state: Floats) -> Floats:
        heading, losses = self.walk.headings(state[None])[0], np.array([*self.losses, self._loss(state)])
        place = np.average(losses[:, :2], axis=0, weights=np.hypot(*losses[:, 2:].T) + 1e-12)
        lost = self.walk.legs.time_scale * losses[:, 2:].sum(axis=0)
        return np.array([*state[:2], math.cos(heading), math.sin(heading), *place, *lost])

    def act(self, state: Floats, action: int) -> Floats:
        legs, loss = self.walk.legs, self._loss(state)
        if self.step % self.steps == 0:
            self.direction, self.losses = self.walk.headings(state[None])[0] + _ANGLES[action], []
        else:
            self.losses.append(loss)
        east, north = (self.goal[:2] - state[:2]) / legs.length
        course = _HOMING_AHEAD * math.cos(self.direction), _HOMING_AHEAD * math.sin(self.direction)
        if self.goal[2] > 0.0 and nearest_share(east, north, *course)[1] < _HOMING_ASIDE:
            self.direction = math.atan2(north, east)
        # Legs that go on pushing at a wall climb it, and the robot turns over.
        self.recoil = self.recoil * math.exp(-legs.dt / legs.time_scale / _FADE) + loss[2:] / legs.speed
        bearing = cmath.phase(cmath.exp(1j * self.direction) - _RECOIL * complex(*self.recoil))
        controls = self.walk.act(state[None], np.array([bearing]), self.step)
        self.twin.qpos, self.twin.qvel = np.split(state[: legs.size], [legs.model.nq])
        legs.step(self.twin, controls)
        self.step += 1
        return self.middle + self.half * controls[0]

    def _loss(self, state: Floats) -> Floats:
        nq = self.walk.legs.model.nq
        lost = self.twin.qvel[0, :2] - state[nq : nq + 2] if self.step else np.zeros(2)
        return np.append(state[:2], lost)

    def is_lost(self, state: Floats) -> bool:
        return bool(rotations(state[None])[0, 2] @ self.walk.legs.up < _ON_ITS_BACK)
