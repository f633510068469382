"""How well a skill walks on command, or gets up. docs/skills.md defines the measures."""

import dataclasses
from collections.abc import Callable

import numpy as np

from lsf.arrays import Floats
from lsf.control.controller import Controller
from lsf.tasks.driving import Order, trace
from lsf.tasks.grounds import Ground
from lsf.tasks.motion_env import SECONDS_PER_COMMAND, SETTLING_SECONDS
from lsf.tasks.terms import STILL_SPEED, fall, stood
from lsf.worlds.falls import fallen_poses
from lsf.worlds.simulation import Starts

WALK_SECONDS, GET_UP_SECONDS = 20.0, 6.0
USUAL_PUSH = 0.55
"""As a share of the largest forward command."""


def tour(speeds: Floats) -> dict[str, Order]:
    """Commands that show what a walk can do, by name."""
    shares = {
        "stand": (1, (0, 0, 0)),
        "forward": (4, (1, 0, 0)),
        "arc": (6, (0.6, 0, 1)),
        "sideways": (8, (0, 1, 0)),
        "backward": (10, (-0.6, 0, 0)),
        "turn": (12, (0, 0, -1)),
        "stop": (14, (0, 0, 0)),
    }
    return {name: Order(until, speeds * share) for name, (until, share) in shares.items()}


def walk_figures(
    ground: Ground, controller: Controller, speeds: Floats, episodes: int, rng: np.random.Generator
) -> dict[str, float]:
    """The miss is taken without pushes, whatever `ground` has."""
    period, push = controller.period, ground.disturbances.pushes or USUAL_PUSH * speeds[0]
    seconds = period * np.arange(ground.rules.last_tick)
    counted = seconds % SECONDS_PER_COMMAND >= SETTLING_SECONDS
    turn = (seconds / SECONDS_PER_COMMAND + 1e-9).astype(int)

    def walks(pushes: float) -> Callable[[Floats], np.ndarray]:
        disturbances = ground.disturbances.model_copy(update={"pushes": pushes})
        env = dataclasses.replace(ground, disturbances=disturbances).env()
        ends = np.minimum(SECONDS_PER_COMMAND * (np.unique(turn) + 1), WALK_SECONDS)
        return lambda commands: trace(env, controller, map(Order, ends, commands, strict=True), rng)

    calm, pushed = walks(0.0), walks(push)
    misses, stayed_up, withstood, peak_torque = [], 0, 0, 0.0
    for commands in rng.uniform(-speeds, speeds, (episodes, turn[-1] + 1, 3)):
        states = calm(commands)
        up = _not_yet_fallen(states)
        misses.append((states["smooth_velocity"] - commands[turn])[counted & up])
        stayed_up, withstood = stayed_up + up[-1], withstood + _not_yet_fallen(pushed(commands))[-1]
        peak_torque = max(peak_torque, np.abs(states["torque"][up]).max(initial=0.0))
    errors = np.concatenate(misses)

    settled = seconds >= SECONDS_PER_COMMAND
    fast, still = (calm(np.tile([speed, 0, 0], (turn[-1] + 1, 1)))[settled] for speed in (speeds[0], 0.0))
    top_speed, power = (
        fast["velocity"][:, 0].mean(),
        np.abs(fast["torque"] * fast["joint_vel"]).sum(axis=1).mean(),
    )
    figures = {
        "velocity_miss": np.hypot(errors[:, 0], errors[:, 1]).mean() if len(errors) else np.nan,
        "turning_miss": np.abs(errors[:, 2]).mean() if len(errors) else np.nan,
        "stayed_up": stayed_up / episodes,
        "stayed_up_under_pushes": withstood / episodes,
        "push": push,
        "top_speed": top_speed,
        "drift_at_rest": np.hypot(*still["velocity"][:, :2].mean(axis=0)),
        "cost_of_transport": power / (fast["weight"][0] * top_speed) if top_speed > 0 else np.nan,
        "peak_torque": peak_torque,
    }
    return {name: float(value) for name, value in figures.items() if np.isfinite(value)}


def from_falls(ground: Ground, count: int, rng: np.random.Generator) -> Ground:
    return dataclasses.replace(
        ground, starts=Starts(fallen_poses(ground.robot, ground.scene, count, rng), 0.0)
    )


def get_up_figures(
    ground: Ground, controller: Controller, episodes: int, rng: np.random.Generator
) -> dict[str, float]:
    last_second, times, peak_torque = round(1 / controller.period), [], 0.0
    for _ in range(episodes):
        env = from_falls(ground, 1, rng).env()
        states = trace(env, controller, [Order(env.rules.last_tick * controller.period)], rng)
        is_up = np.asarray(stood(states.view(np.recarray), None))
        if is_up[-last_second:].all() and (np.abs(states["joint_vel"][-last_second:]) < STILL_SPEED).all():
            times.append(controller.period * (np.flatnonzero(~is_up).max(initial=-1) + 1))
        peak_torque = max(peak_torque, np.abs(states["torque"]).max())
    figures = {"success": len(times) / episodes, "peak_torque": float(peak_torque)}
    return figures | ({"seconds_to_rise": float(np.median(times))} if times else {})


def _not_yet_fallen(states: np.ndarray) -> np.ndarray:
    return ~np.logical_or.accumulate(np.asarray(fall(states.view(np.recarray), None)))
