"""The environment in which a motion is learned: a simulation, commands, a reward and the ends of episodes."""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, helper, kernel
from lsf.control.clock import Clock
from lsf.control.controller import Controller, run_controller
from lsf.tasks.rewards import Rewards
from lsf.worlds.outcome import Outcome
from lsf.worlds.simulation import Simulation
from lsf.worlds.state import STATE, Record

SECONDS_PER_COMMAND, SETTLING_SECONDS = 3.0, 1.0
_CHANCE_OF_STOP, _CHANCE_OF_ZERO = 0.08, 0.15
"""That a command is all zero; that any one part of it is. Uniform commands would never ask for either."""

TOTALS = np.dtype([("return", "f8"), ("own", "f8"), ("decisions", "i8"), ("label", "i8"), ("held", "f8")])
"""Of the episode so far. `own` is the part of the return from a user's code.

`held` is the time since the last command was drawn."""


class Rules(NamedTuple):
    last_tick: int
    stride_ticks: int
    least_return: float = -math.inf
    least_reward: float = -math.inf
    forfeit: float = 0.0
    """The least that lsf's terms could have earned in an episode, if a fall is to be charged that."""
    charges_falls: bool = False
    command_share: float = 0.0
    """Of the largest commands, within which they are drawn. At 0 the command is left as it is."""
    pays_early: bool = False


@helper
def begin_stride(state: Record, goal: Record) -> None:
    goal.stride_x, goal.stride_y = state.x, state.y
    goal.stride_heading, goal.stride_yaw = state.heading, state.yaw
    goal.tilt, goal.roll = state.tilt, state.roll


@helper
def measure_stride(state: Record, goal: Record) -> None:
    dx, dy = (state.x - goal.stride_x) / state.length, (state.y - goal.stride_y) / state.length
    goal.advance = dx * math.cos(goal.stride_heading) + dy * math.sin(goal.stride_heading)
    goal.drift = math.hypot(dx, dy)
    turned = state.heading - goal.stride_heading  # The yaw counts the whole turns.
    goal.turned = turned + math.tau * math.floor((state.yaw - goal.stride_yaw - turned) / math.tau + 0.5)


@compiled
class MotionEnv(NamedTuple):
    simulation: Simulation
    rewards: Rewards
    rules: Rules
    clock: Clock
    goal: np.ndarray
    totals: np.ndarray
    """Arrays of one GOAL and one TOTALS."""
    observation: np.ndarray
    command: Floats
    """As given. The goal has it eased."""
    action: Floats
    trace: np.ndarray
    """Takes the STATE after each tick, as far as it has room."""

    @classmethod
    def of(
        cls, simulation: Simulation, rewards: Rewards, rules: Rules, clock: Clock, goal: np.ndarray
    ) -> MotionEnv:
        parts = (
            simulation.observation,
            np.zeros(3),
            np.zeros(len(simulation.body.ctrl)),
            np.zeros(0, STATE),
        )
        return cls(simulation, rewards, rules, clock, goal, np.zeros(1, TOTALS), *parts)

    def recording(self) -> MotionEnv:
        """The same environment, with room to record an episode."""
        return self._replace(simulation=self.simulation.recording(self.rules.last_tick))

    def scaled(self, share: float) -> MotionEnv:
        """The same environment, with that share of its commands and pushes."""
        events = self.simulation.events._replace(push=self.simulation.events.push * share)
        rules = self.rules._replace(command_share=self.rules.command_share * share)
        return self._replace(rules=rules, simulation=self.simulation._replace(events=events))

    def lasting(self, ticks: int) -> MotionEnv:
        """The same environment, with episodes of one stride of at most so many ticks."""
        ticks = min(ticks, self.rules.last_tick)
        return self._replace(rules=self.rules._replace(last_tick=ticks, stride_ticks=ticks))

    def episode_arrays(self) -> tuple[np.ndarray, ...]:
        return *self.simulation.episode_arrays(), self.goal, self.totals, self.command, self.rewards.paid

    @kernel
    def reset(self, rng: np.random.Generator) -> None:
        totals, rewards = self.totals[0], self.rewards
        self.simulation.reset(rng)
        begin_stride(self.simulation.state[0], self.goal[0])
        self.goal[0].phase = totals["return"] = totals.own = totals.held = 0.0
        totals.decisions = totals.label = 0
        for i in range(3):
            self.goal[0].command[i] = 0.0
        for i in range(len(rewards.paid)):
            rewards.paid[i] = rewards.values[i] = 0.0
        if self.rules.command_share:
            self._draw_command(rng)

    @kernel
    def ticks_left(self) -> int:
        return self.rules.last_tick - self.simulation.state[0].ticks

    @kernel
    def apply(self, rng: np.random.Generator) -> bool:
        simulation, rules, state, goal = self.simulation, self.rules, self.simulation.state[0], self.goal[0]
        simulation.advance(self.action, self.totals[0].label, rng)
        self.clock.ease(goal.command, self.command)
        if state.ticks <= len(self.trace):
            self.trace[state.ticks - 1] = state
        goal.moving = self.clock.asks_to_move(goal.command)
        goal.phase = self.clock.next_phase(goal.phase, self.clock.runs(goal.phase, goal.command))
        goal.tilt, goal.roll = max(goal.tilt, state.tilt), max(goal.roll, state.roll)
        ends_stride = state.ticks % rules.stride_ticks == 0
        if ends_stride or rules.pays_early:
            measure_stride(state, goal)
        self.rewards.measure(state, goal, ends_stride, rules.pays_early)
        if ends_stride:
            begin_stride(state, goal)
        self.totals[0].held += simulation.period
        if rules.command_share and rng.random() < simulation.period / SECONDS_PER_COMMAND:
            self._draw_command(rng)
        return not simulation.body.diverged()

    @kernel
    def end_action(self) -> tuple[float, Outcome]:
        """Returns the reward since the last call, and whether the episode goes on."""
        rules, totals, state = self.rules, self.totals[0], self.simulation.state[0]
        ours, theirs, ending = self.rewards.collect(state, self.goal[0])
        totals.decisions += 1
        if self.simulation.body.diverged():
            totals["return"] = min(totals["return"], 0.0)
            return 0.0, Outcome.DIVERGED
        reward = ours + theirs
        if reward < rules.least_reward:
            reward = rules.least_reward
        reward, fell = reward + ending, ending != 0.0
        totals.own += theirs
        if fell and rules.charges_falls:
            # Ending early ends the costs too. So a fall gives back what was gained, and pays for the worst
            # episode; a user's costs, whose worst is unknown, go on at their rate so far.
            gained, own_costs = max(totals["return"] + reward, 0.0), min(totals.own, 0.0)
            reward += rules.forfeit - gained + own_costs * self.ticks_left() / state.ticks
        elif fell:  # An action may be a whole episode, whose gains would outweigh the fall.
            reward = ending
        totals["return"] += reward
        if fell:
            return reward, Outcome.ROLLED_OVER
        if not totals["return"] >= rules.least_return:  # NaN from a user's code ends it too.
            return reward, Outcome.GAVE_UP
        return reward, Outcome.RUNNING if self.ticks_left() > 0 else Outcome.TIME_OUT

    @kernel
    def tick(self, rng: np.random.Generator) -> tuple[float, Outcome]:
        """An action that lasts one period."""
        self.apply(rng)
        return self.end_action()

    @kernel
    def write_result(self, result: Record, outcome: Outcome) -> None:
        """Fills an EPISODE record."""
        result["return"], result["decisions"] = self.totals[0]["return"], self.totals[0].decisions
        result["sim_seconds"], result["outcome"] = self.simulation.seconds(), outcome.value

    @kernel
    def _draw_command(self, rng: np.random.Generator) -> None:
        self.totals[0].held = 0.0
        share = self.rules.command_share * (rng.random() >= _CHANCE_OF_STOP)
        for i in range(3):
            size = share * self.goal[0].speeds[i] * (rng.random() >= _CHANCE_OF_ZERO)
            self.command[i] = size * (2.0 * rng.random() - 1.0)


@kernel
def play_strides(
    env: MotionEnv, controller: Controller, memory: Floats, rng: np.random.Generator, results: np.ndarray
) -> None:
    """Plays an episode for each of `results`, with a stride as an action."""
    for episode in range(len(results)):
        env.reset(rng)
        for i in range(len(memory)):
            memory[i] = 0.0
        outcome = Outcome.RUNNING
        while outcome == Outcome.RUNNING:
            ticks = min(env.rules.stride_ticks, env.ticks_left())
            run_controller(env, controller, env.command, memory, ticks, rng)
            _, outcome = env.end_action()
        env.write_result(results[episode], outcome)
