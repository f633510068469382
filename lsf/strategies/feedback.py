"""LS-Feedback (ours): a small network that senses the robot, trained by PPO over many robots at once."""

import copy
import math
from collections.abc import Iterator
from typing import Any, Self, cast

import numpy as np

from lsf.control.clock import Clock
from lsf.control.feedback import JOINTS, LAST_ACTION, Feedback, Mirror
from lsf.fusion.context import Context, Strategy
from lsf.fusion.library import Record
from lsf.learning.ppo import GOING_ON, Ppo, Rates, Rollout, first_arrays
from lsf.robots.robot import Robot
from lsf.tasks.joints import Joints, Motion
from lsf.tasks.rollouts import PRIVILEGED, Episodes, roll_out
from lsf.worlds.outcome import EPISODE, Outcome

_PERIOD = 0.02
_ROBOTS_PER_STREAM = 16
"""Each such group has a random stream of its own, so the number of threads changes nothing."""
_UPDATES_PER_TURN = 4
_FIRST_SHORTENING = 2.0
_UNDER_WAY = tuple(f"under_way_{name}" for name in Episodes._fields)
_LEAST_UPDATES, _LATEST_WIDENING, _SURVIVAL = 20, 0.25, 0.7
"""It is widened after so many updates, once that share of episodes lasts; or at that share of the budget."""


class FeedbackPolicy(Motion):
    """`setup` holds all that was derived from the robot, so that a stored policy always moves the same."""

    promise = 1.0
    replaces_parent = True

    @classmethod
    def fresh(cls, context: Context) -> FeedbackPolicy:
        task, settings = context.get(Joints), context.settings.feedback
        robot, recipe, stepping = task.machine, task.recipe, task.stepping
        # 50 Hz suits robots from our humanoid to a person's size. Others get it in proportion.
        period = robot.period_near(_PERIOD * robot.time_scale / min(max(robot.time_scale, 1.0), 2.5))
        clock, steps = stepping.clock(period, recipe.commanded), bool(stepping.legs) and not recipe.fallen
        mirror = stepping.mirror if steps and not recipe.turns else None
        count, strategies = len(robot.joint_qpos), context.settings.strategies or context.task.strategies
        derived: dict[str, Any] = {
            "period": period,
            "hidden": list(settings.hidden),
            "clock": [clock.step, clock.speeds.tolist(), clock.threshold if steps else 1e9, clock.slew],
            "centre": (stepping.centre if steps else robot.rest_targets(recipe.pose)).tolist(),
            "stepping": (stepping.nominal(period / clock.step) if steps else np.zeros((5, count))).tolist(),
            "scale": np.minimum(
                settings.action_scale * (4 if recipe.fallen else 1),
                (robot.target_high - robot.target_low) / 4,
            ).tolist(),
            "lead": clock.step * (0.75 + stepping.lag / period),
            "mirror": mirror and [mirror.order.tolist(), mirror.signs.tolist()],
            # It starts small only if the strategy that would widen it is on offer.
            "free": (stepping.in_legs | (not steps) | ("freeing" not in strategies)).tolist(),
            "command_share": settings.first_command_share
            if recipe.commanded and "accelerating" in strategies
            else 1.0,
        }
        return cls("feedback", task.setup | _kind(task) | derived)

    def controller(self, robot: Robot, explores: bool = False) -> Feedback:
        setup, ppo, free = self.setup, self._ppo(), np.array(self.setup["free"])
        count, seen = len(free), ppo.actor.sizes[0]
        order, signs = setup["mirror"] or (range(count), [1.0] * count)
        mirror, (step, speeds, *others) = Mirror(np.array(order), np.array(signs, float)), setup["clock"]
        shift, scale = ppo.input_scaling()
        return Feedback(
            period=setup["period"],
            memory_size=LAST_ACTION + count,
            clock=Clock(step, np.array(speeds), *others),
            centre=np.array(setup["centre"]),
            stepping=np.array(setup["stepping"]),
            scale=np.array(setup["scale"]) * free,
            lead=setup["lead"],
            low=robot.target_low,
            high=robot.target_high,
            mirrors=bool(setup["mirror"]),
            servo_mirror=mirror,
            input_mirror=mirror.of_inputs(),
            input_shift=shift[:seen],
            input_scale=scale[:seen],
            layers=ppo.actor.layers,
            spread=np.exp(ppo.log_spread.astype(float)) * free * explores,
            sensed=np.zeros(seen),
            inputs=np.zeros(seen, np.float32),
            values=tuple(np.zeros(size, np.float32) for size in ppo.actor.sizes),
            explored=np.zeros(count),
        )

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        """A few updates, and as many more as it takes for an episode to end."""
        if not self.arrays:
            self._begin(context, rng)
        task, settings = context.get(Joints), context.settings.feedback
        self.setup = self.setup | {
            "command_range": (
                self.setup["command_share"] * task.stepping.speeds * task.recipe.commanded
            ).tolist()
        }
        episodes, ended = self._episodes_under_way(context), np.zeros(0, EPISODE)
        for update in range(10**9):
            left = context.steps_left - ended["decisions"].sum() - episodes.begun.sum()
            if len(ended) and (update >= _UPDATES_PER_TURN or left <= 0 or len(ended) >= most):
                break
            steps = max(1, math.ceil(min(settings.steps, left / settings.robots)))
            rollout, results = self._collect(context, episodes, steps, steps * settings.robots >= left, rng)
            ended = np.append(ended, results.T[rollout.ends.T != GOING_ON])
            task.check_returns(rollout.rewards)
            self._ppo().update(
                rollout, np.array(self.setup["free"]), self._rates(context), rng, context.in_threads
            )
        lasted = np.mean(ended["outcome"] == Outcome.TIME_OUT)
        self.arrays["survival"] += min(1.0, len(ended) / settings.robots) * (lasted - self.arrays["survival"])
        if task.recipe.commanded:
            _note_miss(context.record, rollout, self.setup["clock"][1][0])
        return ended[:most]

    def finish(self) -> None:
        for name in _UNDER_WAY:
            self.arrays.pop(name, None)

    def trained_enough(self, context: Context) -> bool:
        is_steady = self.arrays["survival"][0] >= _SURVIVAL or context.progress >= _LATEST_WIDENING
        return self.arrays["updates"][0] - self.setup.get("born", 0) >= _LEAST_UPDATES and is_steady

    def accelerated(self, context: Context) -> Iterator[Motion]:
        if self.setup["command_share"] < 1:
            yield self.child("faster", command_share=1.0, born=int(self.arrays["updates"][0]))

    def freed(self, context: Context) -> Iterator[Motion]:
        if not all(self.setup["free"]):
            yield self.child(
                "all", free=[True] * len(self.setup["free"]), born=int(self.arrays["updates"][0])
            )

    def _begin(self, context: Context, rng: np.random.Generator) -> None:
        count, settings = len(self.setup["free"]), context.settings.feedback
        if self.parent is None:
            seen = JOINTS + 3 * count
            self.arrays.update(
                first_arrays(seen, seen + PRIVILEGED, count, self.setup["hidden"], settings.spread, rng)
            )
            self.arrays["survival"] = np.zeros(1)
            return
        parent = cast(Self, context.record.modules[self.parent])
        self.arrays, parent.arrays = parent.arrays, {}
        was_free, log_spread = np.array(parent.setup["free"]), self._ppo().log_spread
        log_spread[~was_free] = log_spread[was_free].mean()

    def _ppo(self) -> Ppo:
        count = len(self.setup["free"])
        return Ppo(self.arrays, JOINTS + 3 * count, count, self.setup["hidden"])

    def _rates(self, context: Context) -> Rates:
        settings, fallen = context.settings.feedback, context.get(Joints).recipe.fallen
        care = min(1.0, 0.1 + 1.8 * (1.0 - context.progress))  # Ever smaller steps over the second half.
        # A short horizon learns fastest, and a long one ends higher.
        shortening = _FIRST_SHORTENING ** max(0.0, 1.0 - 2.0 * context.progress) / (2.0 if fallen else 1.0)
        return Rates(
            max(0.0, 1.0 - (1.0 - settings.discount) * shortening),
            max(0.0, 1.0 - (1.0 - settings.trace_decay) * shortening),
            settings.divergence * care,
            settings.critic_step_size * care,
            settings.entropy * care,
            settings.epochs,
            settings.minibatches,
        )

    def _episodes_under_way(self, context: Context) -> Episodes:
        """They are scratch that only this release can read, so they start anew if their shapes differ."""
        robots, period = context.settings.feedback.robots, self.setup["period"]
        envs = context.get(Joints).envs(period)
        widths = (
            max(env.simulation.body.state_size for env in envs),
            max(sum(array.nbytes for array in env.episode_arrays()) // 8 for env in envs),
            LAST_ACTION + len(self.setup["free"]),
        )
        kinds = zip(widths, (float, np.int64, float), strict=True)
        blank = Episodes(
            np.zeros(robots, np.int64), *(np.zeros((robots, width), kind) for width, kind in kinds)
        )
        if any(
            np.shape(self.arrays.get(name, ())) != each.shape
            for name, each in zip(_UNDER_WAY, blank, strict=True)
        ):
            self.arrays.update(zip(_UNDER_WAY, blank, strict=True))
        return Episodes(*(self.arrays[name] for name in _UNDER_WAY))

    def _collect(
        self, context: Context, episodes: Episodes, steps: int, is_last: bool, rng: np.random.Generator
    ) -> tuple[Rollout, np.ndarray]:
        task, count, ppo = context.get(Joints), len(episodes.begun), self._ppo()
        rollout = Rollout.empty(count, steps, ppo.critic.sizes[0], len(ppo.log_spread))
        results = np.zeros((count, steps), EPISODE)
        trials = [index for index, trial in enumerate(task.recipe.trials) if not trial.walls]
        # Each robot's first episode is cut at another update, so that they do not all start and end together.
        updates_per_episode = math.ceil(task.envs(self.setup["period"])[0].rules.last_tick / steps)
        is_cut = (np.arange(count) % updates_per_episode == self.arrays["updates"][0]) | is_last
        groups = np.array_split(np.arange(count), max(len(trials), count // _ROBOTS_PER_STREAM))
        shared = self.controller(task.machine, explores=True)

        def play(group: int, seed: int) -> None:
            env, policy = task.envs(shared.period)[trials[group % len(trials)]], shared.with_own_scratch()
            share = env.rules.command_share * self.setup["command_share"]
            env = env._replace(
                clock=policy.clock, rules=env.rules._replace(command_share=share, pays_early=True)
            )
            # Pushes and commands widen together.
            events = env.simulation.events._replace(
                push=env.simulation.events.push * self.setup["command_share"]
            )
            env = env._replace(simulation=env.simulation._replace(events=events))
            arrays = tuple(array.reshape(-1).view(np.int64) for array in env.episode_arrays())
            roll_out(
                env,
                arrays,
                policy,
                episodes,
                groups[group],
                is_cut,
                np.random.default_rng(seed),
                rollout,
                results,
            )

        context.in_threads(play, range(len(groups)), rng.integers(2**63, size=len(groups)))
        return rollout, results


def _note_miss(record: Record, rollout: Rollout, top_speed: float) -> None:
    """For the progress line and the report. It includes the moments just after a new command or a push."""
    misses = rollout.inputs[..., 3 - PRIVILEGED : 6 - PRIVILEGED] / 4
    planar, turning = (
        top_speed * np.hypot(misses[..., 0], misses[..., 1]).mean(),
        np.abs(misses[..., 2]).mean(),
    )
    curve = record.arrays.get("curve/velocity_miss", np.zeros((0, 2)))
    record.arrays["curve/velocity_miss"] = np.vstack([curve, (record.steps, planar)])
    record.status = f"miss {planar:.2f} m/s, {turning:.2f} rad/s while exploring"


def _from_library(context: Context) -> FeedbackPolicy | None:
    """A copy of the latest policy that this robot has learned for a task of the same kind."""
    task = context.get(Joints)
    for record in reversed(context.library):
        best = record.modules[str(record.champion)]
        fits = record.robot == context.record.robot and _kind(task).items() <= best.setup.items()
        if fits and isinstance(best, FeedbackPolicy):
            context.record.note(f"starts from {best.name!r} of {record.title}")
            arrays = copy.deepcopy(best.arrays)
            return FeedbackPolicy(f"feedback from {record.task}", best.setup | task.setup, arrays=arrays)
    return None


def _kind(task: Joints) -> dict[str, Any]:
    """What a policy must share with a task in order to serve it."""
    return {
        "pose": task.recipe.pose,
        "takes_commands": task.recipe.commanded,
        "from_falls": bool(task.recipe.fallen),
    }


class FeedbackStrategy(Strategy):
    needs = (Joints,)

    def generate(self, context: Context) -> Iterator[FeedbackPolicy]:
        if not context.find(FeedbackPolicy):
            yield context.once(
                "first feedback", lambda: _from_library(context) or FeedbackPolicy.fresh(context)
            )
