"""A motion's environment as Q(λ) sees it: DCOB's states, its discrete actions, and a reward for each."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.control.controller import run_controller
from lsf.control.dcob import Dcob
from lsf.pointers import call, compiled_address
from lsf.tasks.motion_env import MotionEnv, begin_stride, measure_stride
from lsf.tasks.recipe import Recipe
from lsf.tasks.terms import GOAL, SAFETY_TERMS, TERMS, Measured
from lsf.worlds.outcome import Outcome
from lsf.worlds.state import STATE

_USUAL_REWARD_RATE = 0.002
_POSTURE_SHARE = 0.3
"""Of a posture's price. At the full price, a learner settles for lying flat before it has found a stride."""


class Credit(NamedTuple):
    """How a recipe's reward is shared among actions that are much shorter than its stride."""

    of_posture: NDArray[np.bool_]
    """For each term in use: whether it prices a posture, and not progress."""
    least_reward: float
    """A fall forfeits a whole episode, and one update by so much would wreck the values."""
    usual_reward: Floats
    """A running mean. Below zero it is taken off, or every untried action would seem the best."""

    @classmethod
    def of(cls, env: MotionEnv, recipe: Recipe, fall_cost: float, usual_reward: Floats) -> Credit:
        postures = [compiled_address(TERMS[name].function, STATE, GOAL) for name in SAFETY_TERMS]
        least = -fall_cost if recipe.reward.get("rollover") or recipe.reward.get("fall") else -math.inf
        return cls(np.isin(env.rewards.addresses, postures), least, usual_reward)


@compiled
class DcobWorld(NamedTuple):
    env: MotionEnv
    dcob: Dcob
    state: Floats
    memory: Floats
    uses: Floats
    """How often each action has been taken."""
    credit: Credit
    goal: np.ndarray
    """As the environment's, but with the running action as the stride."""
    opening: Floats
    """Each stride term's value when that action began."""
    returns: Floats
    """The recipe's own return in each episode."""
    episodes: Ints
    rng: np.random.Generator
    """For the environment's random events."""

    @classmethod
    def of(
        cls, env: MotionEnv, dcob: Dcob, uses: Floats, credit: Credit, count: int, rng: np.random.Generator
    ) -> DcobWorld:
        own = env.goal.copy(), np.zeros(len(credit.of_posture)), np.zeros(count), np.zeros(1, np.int64)
        return cls(env, dcob, dcob.state, np.zeros(dcob.memory_size), uses, credit, *own, rng)

    @kernel
    def reset(self, rng: np.random.Generator) -> None:
        self.env.reset(rng)
        self.episodes[0] += 1
        self.dcob.observe(self.env.observation[0])

    @kernel
    def seconds(self) -> float:
        return self.env.simulation.seconds()

    @kernel
    def step(self, action: int) -> tuple[float, Outcome]:
        env, observation, credit = self.env, self.env.observation[0], self.credit
        self.uses[action] += 1.0
        env.totals[0].label = action
        ticks = min(self.dcob.select(action, observation, self.memory), env.ticks_left())
        self._open_action()
        run_controller(env, self.dcob, env.command, self.memory, ticks, self.rng)
        self.dcob.observe(observation)
        correction = self._close_action(ticks / env.rules.stride_ticks)
        reward, outcome = env.end_action()
        self.returns[self.episodes[0] - 1] = env.totals[0]["return"]
        reward = max(reward + correction, credit.least_reward)
        credit.usual_reward[0] += _USUAL_REWARD_RATE * (reward - credit.usual_reward[0])
        return reward - min(credit.usual_reward[0], 0.0), outcome

    @kernel
    def _open_action(self) -> None:
        rewards, state, goal = self.env.rewards, self.env.simulation.state[0], self.goal[0]
        begin_stride(state, goal)
        measure_stride(state, goal)
        for i in range(len(self.opening)):
            if rewards.measured[i] == Measured.EACH_STRIDE.value:
                self.opening[i] = call(rewards.addresses[i], state, goal)

    @kernel
    def _close_action(self, share: float) -> float:
        """Returns the action's own part of the stride terms, less what the environment will pay of them.

        It earns the progress that it made, and pays for its posture by its `share` of a stride.
        """
        rewards, state, goal, total = self.env.rewards, self.env.simulation.state[0], self.goal[0], 0.0
        measure_stride(state, goal)
        goal.tilt, goal.roll = state.tilt, state.roll
        for i in range(len(self.opening)):
            if rewards.measured[i] == Measured.EACH_STRIDE.value:
                value = call(rewards.addresses[i], state, goal)
                own = _POSTURE_SHARE * share * value if self.credit.of_posture[i] else value - self.opening[i]
                total += rewards.weights[i] * (own - rewards.values[i])
        return total
