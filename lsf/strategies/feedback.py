"""LS-Feedback (ours): a small network that senses the robot, trained by PPO over many robots at once."""

import copy
import itertools
import math
from collections.abc import Iterator
from typing import Any, Self, cast

import numpy as np

from lsf.arrays import Floats
from lsf.control.clock import Clock
from lsf.control.feedback import JOINTS, LAST_ACTION, NEVER, Feedback, input_count, mirror_of_inputs
from lsf.control.reflexes import Reflexes, plain_stepping
from lsf.control.trim import FACTORS, improve_trim
from lsf.control.tuning import MORE_LEGS, TWO_LEGS
from lsf.fusion.context import Behavior, Context, Strategy
from lsf.fusion.library import Record
from lsf.learning.network import Reals
from lsf.learning.ppo import Ppo, Rates, first_arrays
from lsf.robots.robot import Robot
from lsf.robots.stance import Mirror
from lsf.strategies.vector_feedback import vector_feedbacks
from lsf.tasks.fleet import Fleet
from lsf.tasks.joints import Joints, Motion, play_in
from lsf.tasks.rollouts import PRIVILEGED
from lsf.tasks.vectors import Vectors
from lsf.worlds.outcome import EPISODE, Outcome

_PERIOD, _TIME_SCALES = 0.02, (1.0, 2.5)
"""50 Hz suits robots from our humanoid to a person's size. Others get a period in proportion."""
_UPDATES_PER_TURN = 4
_FIRST_SHORTENING = 2.0
_FALLING_TICKS = 7.0
"""The settings' horizon suits a biped whose √(height / g) lasts so many ticks."""
_GENTLENESS = (1.0, 4.0)
"""Factors on the regulator's cost of moving a target."""
_TRYOUTS, _TRYOUT_TICKS, _STANDING_TRYOUTS = 12, 120, 4
_STANDS_WELL = 0.9
"""A network that earns this share of what the reflexes do at rest is kept, as it has learned of pushes."""
_TRIMS_FROM, _ONLY_TRIMS_FROM = 0.3, 0.9
"""Shares of the budget. Larger commands would not help a robot that is still learning to stay up, and
exploring changes its speed."""
_UPPER_BODY = 0.4
"""The scale of the other joints' actions, as a share of the legs'."""
_LEAST_UPDATES, _LATEST_WIDENING, _SURVIVAL = 20, 0.25, 0.7
"""It is widened after so many updates, once that share of episodes lasts; or at that share of the budget."""


class FeedbackPolicy(Motion):
    """`setup` holds all that was derived from the robot, so that a stored policy always moves the same."""

    KIND = "feedback"
    promise = 1.0
    replaces_parent = True

    def controller(self, robot: Robot, explores: bool = False) -> Feedback:
        setup, ppo, free = self.setup, self._ppo(), np.array(self.setup["free"])
        count, seen = len(free), ppo.actor.sizes[0]
        mirror = Mirror.of_lists(setup["mirror"] or [list(range(count)), [1] * count])
        step, speeds, *others = setup["clock"]
        shift, scale = ppo.input_scaling()
        return Feedback(
            period=setup["period"],
            memory_size=LAST_ACTION + count,
            clock=Clock(step, np.array(speeds), *others),
            centre=np.array(setup["centre"]),
            reflexes=self.arrays["reflexes"],
            stumble=np.array(setup["stumble"]),
            trim=self.arrays["trim"],
            scale=np.array(setup["scale"]) * free,
            stands_by_reflex=setup.get("stands_by_reflex", False),
            low=robot.target_low,
            high=robot.target_high,
            mirrors=bool(setup["mirror"]),
            servo_mirror=mirror,
            input_mirror=mirror_of_inputs(mirror),
            input_shift=shift[:seen],
            input_scale=scale[:seen],
            layers=ppo.actor.layers,
            spread=np.exp(ppo.log_spread.astype(float)) * free * explores,
            sensed=np.zeros(seen),
            asked=np.zeros(3),
            reflex=np.zeros(count + 2),
            inputs=np.zeros(seen, np.float32),
            values=tuple(np.zeros(size, np.float32) for size in ppo.actor.sizes),
            explored=np.zeros(count),
        )

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        """A few updates, and as many more as it takes for an episode to end."""
        if not self.arrays:
            self.begin(context, rng)
        task, settings, share = context.get(Joints), context.settings.feedback, self.setup["command_share"]
        largest = share * task.stepping.speeds * task.recipe.commanded
        self.setup = self.setup | {"command_range": largest.tolist()}
        fleet = Fleet(task, self.arrays, self.controller(task.machine), settings.robots, share)
        ppo, free, ended = self._ppo(), np.array(self.setup["free"]), np.zeros(0, EPISODE)
        learns = not task.recipe.commanded or context.progress < _ONLY_TRIMS_FROM
        if not learns and "stands_by_reflex" not in self.setup:
            self._choose_standing(task)
        for update in itertools.count():
            left = context.steps_left - ended["decisions"].sum() - fleet.steps_under_way
            if len(ended) and (update >= _UPDATES_PER_TURN or left <= 0 or len(ended) >= most):
                break
            steps = max(1, math.ceil(min(settings.steps, left / settings.robots)))
            cut = fleet.staggered(self.arrays["updates"][0], steps) | (steps * settings.robots >= left)
            policy = self.controller(task.machine, explores=learns)
            rollout, tracking, results = fleet.run(policy, steps, cut, rng, context.in_threads)
            if learns:
                ppo.update(rollout, free, self._rates(context), rng, context.in_threads)
            if task.recipe.commanded and context.progress >= _TRIMS_FROM:
                steady, speeds = tracking[tracking["is_steady"]], policy.clock.speeds
                improve_trim(policy.trim, steady["command"] / speeds, steady["miss"] / speeds, policy.mirrors)
            ended = np.append(ended, results)
        lasted = np.mean(ended["outcome"] == Outcome.TIME_OUT)
        self.arrays["survival"] += min(1.0, len(ended) / settings.robots) * (lasted - self.arrays["survival"])
        if task.recipe.commanded:
            _note_miss(context.record, tracking["miss"])
        return ended[:most]

    def finish(self) -> None:
        Fleet.forget(self.arrays)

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

    def begin(self, context: Context, rng: np.random.Generator) -> None:
        """Makes its arrays, or takes over its parent's."""
        free, settings = np.array(self.setup["free"]), context.settings.feedback
        if self.parent is None:
            seen, hidden = input_count(len(free)), self.setup["hidden"]
            self.arrays.update(first_arrays(seen, seen + PRIVILEGED, len(free), hidden, settings.spread, rng))
            self.arrays.update(survival=np.zeros(1), trim=np.zeros((len(FACTORS), 3)))
            self._choose_reflexes(context.get(Joints))
            # Random weights on the held joints' inputs would upset the policy once those joints move.
            for network in (self._ppo().actor, self._ppo().critic):
                network.layers[0][JOINTS:seen][np.tile(~free, 3)] = 0.0
            return
        parent = cast(Self, context.record.modules[self.parent])
        self.arrays, parent.arrays = parent.arrays, {}
        was_free, log_spread = np.array(parent.setup["free"]), self._ppo().log_spread
        log_spread[~was_free] = log_spread[was_free].mean()

    def _choose_reflexes(self, task: Joints) -> None:
        """By trying them, since the regulator's model knows no closed loops, slack or dry friction."""

        def earned(table: Reals) -> float:
            self.arrays["reflexes"] = table
            controller = self.controller(task.machine)
            env = task.envs(controller.period)[0].scaled(self.setup["command_share"]).lasting(_TRYOUT_TICKS)
            returns = play_in(controller, env, _TRYOUTS, np.random.default_rng(0))["return"]
            task.check_returns(returns)
            return float(returns.mean())

        tables = _reflex_tables(task, self.setup["period"])
        self.arrays["reflexes"] = max(tables, key=earned) if len(tables) > 1 else tables[0]

    def _choose_standing(self, task: Joints) -> None:
        """Few commands are zero, so the network may have learned to stand worse than the reflexes do."""
        controller = self.controller(task.machine)
        env = task.envs(controller.period)[0].scaled(0.0)
        env.command[:] = 0.0

        def earned(by_reflex: bool) -> float:
            tried = controller._replace(stands_by_reflex=by_reflex)
            return float(play_in(tried, env, _STANDING_TRYOUTS, np.random.default_rng(0))["return"].mean())

        self.setup = self.setup | {"stands_by_reflex": earned(False) < _STANDS_WELL * earned(True)}

    def _ppo(self) -> Ppo:
        count = len(self.setup["free"])
        return Ppo(self.arrays, input_count(count), count, self.setup["hidden"])

    def _rates(self, context: Context) -> Rates:
        settings = context.settings.feedback
        # A short horizon learns fastest, and a long one ends higher.
        shortening = _FIRST_SHORTENING ** max(0.0, 1.0 - 2.0 * context.progress) / self.setup["horizon"]
        return Rates(
            max(0.0, 1.0 - (1.0 - settings.discount) * shortening),
            max(0.0, 1.0 - (1.0 - settings.trace_decay) * shortening),
            settings.divergence,
            settings.critic_step_size,
            settings.entropy,
            settings.epochs,
            settings.minibatches,
        ).eased(context.progress)


def _note_miss(record: Record, misses: Floats) -> None:
    """For the progress line and the report. The moments just after a new command or a push count too."""
    planar, turning = np.linalg.norm(misses[..., :2], axis=-1).mean(), np.abs(misses[..., 2]).mean()
    record.extend_curve("velocity_miss", planar)
    record.status = f"miss {planar:.2f} m/s, {turning:.2f} rad/s while exploring"


def _takes_steps(task: Joints) -> bool:
    return bool(task.stepping.legs) and not task.recipe.fallen


def _reflex_tables(task: Joints, period: float) -> list[Reals]:
    """Those that may suit the robot."""
    stepping, servos = task.stepping, len(task.machine.joints)
    if not _takes_steps(task):
        return [np.zeros((1, input_count(servos) + 1, servos + 2), np.float32)]
    tables = [plain_stepping(stepping, period)]
    if len(stepping.legs) > 1 and task.recipe.commanded:  # A regulator would hold a sprint back.
        reflexes, tuning = Reflexes(stepping, period), TWO_LEGS if stepping.is_biped else MORE_LEGS
        tables += [reflexes.table(tuning._replace(target=each * tuning.target)) for each in _GENTLENESS]
    return [np.ascontiguousarray(np.transpose(each, (0, 2, 1)), np.float32) for each in tables]


def fresh_policy(context: Context) -> FeedbackPolicy:
    task, settings = context.get(Joints), context.settings.feedback
    robot, recipe, stepping = task.machine, task.recipe, task.stepping
    period = robot.period_near(_PERIOD * robot.time_scale / float(np.clip(robot.time_scale, *_TIME_SCALES)))
    clock, takes_steps = stepping.clock(period, recipe.commanded), _takes_steps(task)
    mirror = stepping.mirror if takes_steps and not recipe.turns else None
    centre = stepping.centre if takes_steps else robot.rest_targets(recipe.pose)
    # With no commands to follow, as in a sprint or a rise, it must find large motions by itself.
    scale = settings.action_scale * (np.where(stepping.in_legs, 1, _UPPER_BODY) if recipe.commanded else 4)
    # Falling takes a tall biped longer, and it must see that far ahead.
    falling = math.sqrt(stepping.mass_height / robot.gravity) / period / _FALLING_TICKS
    horizon = 2.0 if recipe.fallen else max(1.0, falling * stepping.is_biped)
    # It starts small only if the strategy that would widen it is on offer.
    strategies = context.settings.strategies or context.task.strategies
    starts_slow, holds_arms = (
        recipe.commanded and "accelerating" in strategies,
        takes_steps and "freeing" in strategies,
    )
    derived = {
        "period": period,
        "horizon": horizon,
        "hidden": list(settings.hidden),
        "clock": [clock.step, clock.speeds.tolist(), clock.threshold if takes_steps else NEVER, *clock[3:]],
        "centre": centre.tolist(),
        "stumble": stepping.stumble.tolist() if takes_steps else [NEVER] * 2,
        "scale": np.minimum(scale, (robot.target_high - robot.target_low) / 4).tolist(),
        "mirror": mirror and mirror.lists(),
        "free": (stepping.in_legs | (not holds_arms)).tolist(),
        "command_share": settings.first_command_share if starts_slow else 1.0,
    }
    return FeedbackPolicy("feedback", task.setup | _kind(task) | derived)


def _from_library(context: Context) -> FeedbackPolicy | None:
    """A copy of the latest policy that this robot has learned for a task of the same kind."""
    task = context.get(Joints)
    for record in reversed(context.library):
        best = record.modules[str(record.champion)]
        fits = record.robot == context.record.robot and _kind(task).items() <= best.setup.items()
        if fits and isinstance(best, FeedbackPolicy):
            context.record.note(f"starts from {best.name!r} of {record.title}")
            arrays = copy.deepcopy(best.arrays)
            setup = {key: value for key, value in best.setup.items() if key != "stands_by_reflex"}
            return FeedbackPolicy(f"feedback from {record.task}", setup | task.setup, arrays=arrays)
    return None


def _kind(task: Joints) -> dict[str, Any]:
    """What a policy must share with a task in order to serve it."""
    return {
        "pose": task.recipe.pose,
        "takes_commands": task.recipe.commanded,
        "from_falls": bool(task.recipe.fallen),
    }


class FeedbackStrategy(Strategy):
    needs = (Joints | Vectors,)

    def generate(self, context: Context) -> Iterator[Behavior]:
        if context.find(Vectors):
            yield from vector_feedbacks(context)
        elif not context.find(FeedbackPolicy):
            yield context.once("first feedback", lambda: _from_library(context) or fresh_policy(context))
