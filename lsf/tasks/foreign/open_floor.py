"""The task of learning to walk in any direction, for the robot of another project's maze."""

import abc
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from mujoco.batch import Batch

from lsf.arrays import Floats
from lsf.fusion.context import Behavior, Context, Task
from lsf.fusion.library import Module, Record
from lsf.fusion.needs import Need
from lsf.learning.ppo import CUT_SHORT, ENDED, Rollout
from lsf.tasks.foreign.legs import Legs, rotations
from lsf.tasks.foreign.walk import Walk, input_size, oscillation
from lsf.worlds.outcome import EPISODE, Outcome

_GAIT_TRIAL, _EPISODE, _BETWEEN_TURNS, _BETWEEN_PUSHES = 9.0, 16.0, 5.0, 10.0
"""Times, in the robot's time scale."""
_START_NOISE = 0.1
_USUAL_TURN, _ANY_TURN = 0.7, 0.3
"""σ of a change of direction (rad), and the chance that it is of any size."""
_PUSH = np.array([0.3, 0.3, 0.1, 1.2, 1.2, 0.8])
"""σ of what a push adds to the root's velocity: as a share of its speed, and in radians per time scale."""
_ACROSS, _FACING, _TURNING, _LEAN, _BOUNCE, _ROCKING, _FALL = 0.4, 0.3, 0.8, 3.0, 1.0, 0.15, 20.0
"""Weights in a step's reward, against 1 for full speed in the right direction."""
_GAIT_LEAN, _GAIT_VEERING = 4.0, 0.5
_TESTS = 32


class Walked(NamedTuple):
    rollout: Rollout
    results: np.ndarray
    speeds: Floats
    """Along the commanded direction (m/s), as (robots, steps)."""


class OpenFloor(Need, abc.ABC):
    """Many copies of a robot that acts as its environment does."""

    wanted = "the robot of another project's maze"
    legs: Legs

    @abc.abstractmethod
    def try_gaits(
        self, context: Context, gaits: Floats, rng: np.random.Generator
    ) -> tuple[np.ndarray, Floats]:
        """Plays all from one start. Returns their episodes, and their mean velocities in the root's frame."""

    @abc.abstractmethod
    def play(
        self, context: Context, walk: Walk, count: int, spread: Floats | None, rng: np.random.Generator
    ) -> Walked:
        """`count` robots follow changing directions, and one that falls starts again.

        With `spread`, σ of the noise on the controls, they practise, and are pushed now and then.
        """


class OpenFloorTask(Task, OpenFloor):
    strategies = ("steering",)

    def __init__(self, name: str, legs: Legs) -> None:
        self.name, self.legs, self.robot = name, legs, legs.identity

    def about(self, library: Sequence[Record]) -> dict[str, Any]:
        return {"open_floor": True}

    def why_incompatible(self, context: Context, record: Record) -> str | None:
        return None

    def try_gaits(
        self, context: Context, gaits: Floats, rng: np.random.Generator
    ) -> tuple[np.ndarray, Floats]:
        legs, count, steps = self.legs, len(gaits), self._steps(_GAIT_TRIAL)
        batch = self._batch(context, count)
        states = self._restart(batch, np.ones(count, bool), rng, 1)
        velocities, spins, leans = np.zeros((count, 3)), np.zeros(count), np.zeros(count)
        for step in range(steps):
            before, turned = states, rotations(states)
            states = legs.step(batch, oscillation(legs, gaits, states, step))
            velocities += ((states - before)[:, None, :2] @ turned[:, :2])[:, 0] / (steps * legs.dt)
            spins += (states[:, legs.model.nq + 3 :][:, :3] @ legs.up) / steps
            leans += (1 - rotations(states)[:, 2] @ legs.up) / steps
        velocities -= np.outer(velocities @ legs.up, legs.up)
        gains = np.minimum(np.linalg.norm(velocities, axis=1) / legs.speed, 1.0)
        gains -= _GAIT_LEAN * leans + _GAIT_VEERING * np.abs(spins) * legs.time_scale
        rows = [(gain * steps * legs.dt, steps, steps * legs.dt, Outcome.TIME_OUT) for gain in gains]
        return np.array(rows, EPISODE), velocities

    def play(
        self, context: Context, walk: Walk, count: int, spread: Floats | None, rng: np.random.Generator
    ) -> Walked:
        legs, steps, batch = self.legs, self._steps(_EPISODE), self._batch(context, count)
        rollout = Rollout.empty(count, steps, input_size(legs), legs.model.nu)
        speeds, directions, fell = np.zeros((count, steps)), np.zeros(count), np.ones(count, bool)
        pushes = _PUSH * np.repeat([legs.speed, 1 / legs.time_scale], 3)
        for step in range(steps):
            states = self._restart(batch, fell, rng, fell.sum())
            turns = np.where(
                rng.random(count) < _ANY_TURN,
                rng.uniform(-math.pi, math.pi, count),
                rng.normal(0.0, _USUAL_TURN, count),
            )
            is_due = fell | (rng.random(count) < 1 / self._steps(_BETWEEN_TURNS))
            directions = np.where(is_due, walk.headings(states) + turns, directions)
            rollout.inputs[:, step] = inputs = walk.inputs(states, directions, step)
            rollout.means[:, step] = actions = walk.corrections(inputs)
            if spread is not None:
                rollout.actions[:, step] = actions = actions + spread * rng.standard_normal(actions.shape)
                is_pushed = rng.random((count, 1)) < 1 / self._steps(_BETWEEN_PUSHES)
                batch.qvel[:, :6] += is_pushed * pushes * rng.standard_normal((count, 6))
            after = legs.step(batch, oscillation(legs, walk.gait, states, step) + legs.nudge * actions)

            velocities = (after - states)[:, :2] @ [1, 1j] * np.exp(-1j * directions) / legs.dt
            along, across = velocities.real / legs.speed, np.abs(velocities.imag) / legs.speed
            upright = rotations(after)[:, 2] @ legs.up
            fell, speeds[:, step] = ~(upright > 0.0), velocities.real
            was_off, is_off = (np.abs(walk.errors(each, directions)) for each in (states, after))
            rewards = 1 + np.minimum(along, 2 - along) - _ACROSS * across + _FACING * np.cos(is_off)
            rewards += _TURNING * (was_off - is_off) * legs.time_scale / legs.dt
            rollout.rewards[:, step] = np.where(fell, -_FALL, rewards - self._unrest(after, upright))
            rollout.ends[:, step] = ENDED * fell
        rollout.ends[~fell, -1], rollout.next_inputs[:, -1] = CUT_SHORT, walk.inputs(after, directions, steps)
        outcomes = np.where((rollout.ends == ENDED).any(axis=1), Outcome.ROLLED_OVER, Outcome.TIME_OUT)
        rows = [
            ((rewards - 1).sum() * legs.dt, steps, steps * legs.dt, outcome)
            for rewards, outcome in zip(rollout.rewards, outcomes, strict=True)
        ]
        return Walked(rollout, np.array(rows, EPISODE), speeds)

    def run(
        self, context: Context, behavior: Behavior, count: int, rng: np.random.Generator, learning: bool
    ) -> np.ndarray:
        return self.play(context, Walk.of(self.legs, behavior.arrays), count, None, rng).results

    def assess(self, context: Context, behavior: Behavior, rng: np.random.Generator) -> dict[str, float]:
        walked = self.play(context, Walk.of(self.legs, behavior.arrays), context.tests or _TESTS, None, rng)
        return {
            "speed_on_course": float(walked.speeds.mean()),
            "stayed_up": float((walked.results["outcome"] == Outcome.TIME_OUT).mean()),
        }

    def _unrest(self, states: Floats, upright: Floats) -> Floats:
        """The price of leaning, bouncing and rocking. They turn a robot over when it meets a wall."""
        legs, velocities = self.legs, states[:, self.legs.model.nq :]
        spins = velocities[:, 3:6] * legs.time_scale
        rocking = (spins**2).sum(axis=1) - (spins @ legs.up) ** 2
        bounce = (velocities[:, 2] / legs.speed) ** 2
        return _LEAN * (1 - upright) + _BOUNCE * bounce + _ROCKING * rocking.clip(max=4.0)

    def _steps(self, time_scales: float) -> int:
        return max(1, round(time_scales * self.legs.time_scale / self.legs.dt))

    def _batch(self, context: Context, count: int) -> Batch:
        return context.once(("batch", count), lambda: self.legs.batch(count, context.threads))

    def _restart(self, batch: Batch, which: np.ndarray, rng: np.random.Generator, draws: int) -> Floats:
        """Starts those robots afresh, from so many poses, and returns the states of all."""
        if draws:
            poses = np.tile(self.legs.start, (draws, 1))
            poses[:, 3:] += rng.uniform(-_START_NOISE, _START_NOISE, poses[:, 3:].shape)
            poses[:, 3:7] /= np.linalg.norm(poses[:, 3:7], axis=1, keepdims=True)
            batch.reset(np.flatnonzero(which))
            batch.qpos[which] = poses
        return np.hstack([batch.qpos, batch.qvel])


def walk_in(library: Sequence[Record], legs: Legs) -> Module | None:
    """The latest walk that this robot has finished learning."""
    walks = [each for each in library if each.robot == legs.identity and each.about.get("open_floor")]
    return next((each.modules[each.champion] for each in reversed(walks) if each.champion), None)
