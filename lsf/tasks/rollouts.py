"""The compiled loop that advances robots' episodes by a few steps, and records them for PPO."""

from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import helper, kernel
from lsf.control.feedback import PHASE, Feedback
from lsf.learning.network import Reals
from lsf.learning.ppo import CUT_SHORT, ENDED, GOING_ON, Rollout
from lsf.tasks.motion_env import SETTLING_SECONDS, MotionEnv
from lsf.worlds.outcome import Outcome
from lsf.worlds.state import Record

_SMOOTH_MISS_SCALE = 4.0
PRIVILEGED = 8
"""How many inputs the critic has beyond the policy's."""
TRACKING = np.dtype([("command", "f8", 3), ("miss", "f8", 3), ("is_steady", "?")], align=True)
"""How a robot keeps to its command after a step. It is steady once it has walked under it for a while."""


class Episodes(NamedTuple):
    """The episodes under way, a row for each robot. A robot runs alone, so its data stays in the cache."""

    begun: Ints
    """The steps that each has taken; 0 if it is yet to start."""
    physics: Floats
    others: Ints
    """The bits of the environment's `episode_arrays`."""
    memory: Floats


@helper
def _swap(arrays: tuple[Ints, ...], row: Ints, into_row: bool) -> None:
    start = 0
    for array in arrays:
        for i in range(len(array)):
            if into_row:
                row[start + i] = array[i]
            else:
                array[i] = row[start + i]
        start += len(array)


@helper
def _write_inputs(env: MotionEnv, policy: Feedback, mirrored: bool, out: Reals) -> None:
    """The policy's inputs, and then what only the critic knows."""
    state, seen, speeds = env.simulation.state[0], len(policy.inputs), policy.clock.speeds
    for i in range(seen):
        out[i] = policy.inputs[i]
    for i in range(3):
        sign, unit = -1.0 if mirrored and i else 1.0, speeds[0] if i < 2 else 1.0
        out[seen + i] = 2.0 * sign * (state.velocity[i] - env.goal[0].command[i]) / unit
        out[seen + 3 + i] = (
            _SMOOTH_MISS_SCALE * sign * (state.smooth_velocity[i] - env.goal[0].command[i]) / unit
        )
    out[seen + 6] = state.climb * state.time_scale / state.length
    out[seen + 7] = 5.0 * (state.height / state.standing_height - 1.0)


@helper
def _write_tracking(env: MotionEnv, out: Record) -> None:
    goal = env.goal[0]
    out.is_steady = env.totals[0].held >= SETTLING_SECONDS and goal.moving > 0.0
    for i in range(3):
        out.command[i] = goal.command[i]
        out.miss[i] = env.simulation.state[0].smooth_velocity[i] - goal.command[i]


@kernel
def roll_out(
    env: MotionEnv,
    arrays: tuple[Ints, ...],
    policy: Feedback,
    episodes: Episodes,
    robots: Ints,
    is_cut: np.ndarray,
    rng: np.random.Generator,
    rollout: Rollout,
    tracking: np.ndarray,
    results: np.ndarray,
) -> None:
    """Fills the rows `robots` of `rollout` and `tracking`, and an EPISODE of `results` where one ends."""
    body, steps = env.simulation.body, rollout.rewards.shape[1]
    for robot in robots:
        memory = episodes.memory[robot]
        if episodes.begun[robot]:
            _swap(arrays, episodes.others[robot], False)
            body.restore(episodes.physics[robot])
            env.simulation.events.vary_model()
        for step in range(steps):
            if not episodes.begun[robot]:
                env.reset(rng)
                for i in range(len(memory)):
                    memory[i] = 0.0
            mirrored = policy.is_mirrored(memory)
            env.goal[0].phase = memory[PHASE] * policy.is_stepping(memory)  # It also steps unasked.
            policy.act(env.observation[0], env.command, memory, env.action, rng)
            _write_inputs(env, policy, mirrored, rollout.inputs[robot, step])
            for i in range(len(env.action)):
                rollout.means[robot, step, i] = policy.values[-1][i]
                rollout.actions[robot, step, i] = policy.explored[i]
            rollout.rewards[robot, step], outcome = env.tick(rng)
            _write_tracking(env, tracking[robot, step])
            episodes.begun[robot] += 1
            if outcome == Outcome.RUNNING and is_cut[robot] and step == steps - 1:
                outcome = Outcome.TIME_OUT
            end = (
                GOING_ON
                if outcome == Outcome.RUNNING
                else CUT_SHORT
                if outcome == Outcome.TIME_OUT
                else ENDED
            )
            rollout.ends[robot, step] = end
            if end == CUT_SHORT or step == steps - 1:
                policy.sense(env.observation[0], memory)
                _write_inputs(env, policy, policy.is_mirrored(memory), rollout.next_inputs[robot, step])
            if end != GOING_ON:
                env.write_result(results[robot, step], outcome)
                episodes.begun[robot] = 0
        _swap(arrays, episodes.others[robot], True)
        body.save(episodes.physics[robot])
