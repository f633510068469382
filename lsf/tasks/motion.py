"""The task of learning a motion from a recipe."""

import threading
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError, unknown
from lsf.fusion.context import Behavior, Context, Task, competing
from lsf.fusion.library import Record
from lsf.fusion.needs import Need
from lsf.pointers import reraise
from lsf.robots.robot import Robot
from lsf.robots.settings import RobotSettings
from lsf.tasks.driving import Driver, Order
from lsf.tasks.figures import motion_figures
from lsf.tasks.grounds import Ground, Grounds
from lsf.tasks.joints import FromFalls, Joints, Motion, OpenLoop, Player
from lsf.tasks.motion_env import MotionEnv
from lsf.tasks.recipe import Recipe
from lsf.tasks.rewards import OwnCode, terms_in_use
from lsf.tasks.skill_figures import (
    GET_UP_SECONDS,
    WALK_SECONDS,
    from_falls,
    get_up_figures,
    tour,
    walk_figures,
)
from lsf.worlds.outcome import Outcome
from lsf.worlds.placing import placed
from lsf.worlds.trajectory import Trajectory

TEST_SECONDS = 10.0
_TESTS, _SKILL_TESTS = 5, 10
_CURVE_POINTS, _CURVE_SHARE = 20, 0.03
"""The most tests while learning, and the most of the simulated time that they may take."""


class MotionTask(Task, Joints, OpenLoop, FromFalls):
    def __init__(
        self, name: str, recipe: Recipe, machine: Robot, own: OwnCode, overrides: RobotSettings
    ) -> None:
        if machine.wheeled:
            raise InputError(
                f"{machine.name} rolls on wheels and has no motions to learn; run `lsf maze` with it"
            )
        if recipe.robot.upright and overrides.upright is None:  # The run's other recipes leave it lying.
            machine = machine.upright()
        if machine.planar and (recipe.turns or recipe.fallen):
            raise InputError(
                f"{machine.name} has a planar root, so it cannot turn and cannot learn {name!r}; "
                "name recipes that go straight, such as crawl or sprint"
            )
        for joints in recipe.joint_sets or ():
            if joints not in machine.joint_sets:
                raise unknown(f"joint set of {machine.name}", joints, machine.joint_sets)
        placed(machine, recipe.pose)
        self.name, self.recipe, self.machine, self.overrides = name, recipe, machine, overrides
        self.robot, self.strategies = machine.identity, recipe.strategies
        self.grounds = Grounds(machine, recipe, own)
        self.stepping = self.grounds.stepping
        self.setup = {
            "pose": recipe.pose,
            "stride": recipe.stride or recipe.duration,
            "rests": bool(recipe.stride and recipe.rests),
        }
        # A set that cannot turn soon learns to stand still, which early on beats every real attempt.
        useful = tuple(name for name, each in machine.joint_sets.items() if each.steers or not recipe.turns)
        self.first_joint_sets = recipe.joint_sets or useful or tuple(machine.joint_sets)
        self._trials: dict[float, list[Ground]] = {}
        self._lock, self._of_thread = threading.Lock(), threading.local()

    def offers(self, need: type[Need], context: Context) -> bool:
        lacks = {OpenLoop: self.recipe.commanded or self.recipe.fallen, FromFalls: not self.recipe.fallen}
        return super().offers(need, context) and not lacks.get(need)

    def about(self, library: Sequence[Record]) -> dict[str, Any]:
        overrides = self.overrides.model_dump(mode="json", exclude_none=True)
        return {"role": self.recipe.maze_role, "turns": self.recipe.turns, "robot_settings": overrides}

    def why_incompatible(self, context: Context, record: Record) -> str | None:
        setup = record.modules[str(record.champion)].setup
        changed = [key for key, value in self.setup.items() if setup.get(key) != value]
        return f"the recipe's {changed[0]} differs" if changed else None

    def trials(self, period: float) -> list[Ground]:
        with self._lock:
            if period not in self._trials:
                self._trials[period] = [self.grounds.for_trial(each, period) for each in self.recipe.trials]
        return self._trials[period]

    def envs(self, period: float) -> list[MotionEnv]:
        own = vars(self._of_thread).setdefault("envs", {})
        if period not in own:
            own[period] = [ground.env() for ground in self.trials(period)]
        return own[period]

    def play(self, period: float, player: Player, count: int, rng: np.random.Generator) -> np.ndarray:
        """An episode earns its worst return in the open, plus its returns among walls."""
        trials = [player(env, count, rng) for env in self.envs(period)]
        results = trials[0]
        if len(trials) > 1:
            table, walled = np.stack(trials), np.array([trial.walls for trial in self.recipe.trials])
            results["return"] = table["return"][~walled].min(axis=0) + table["return"][walled].sum(axis=0)
            results["decisions"] = table["decisions"].sum(axis=0)
            results["sim_seconds"] = table["sim_seconds"].sum(axis=0)
            results["outcome"] = table["outcome"].max(axis=0)
        self.check_returns(results["return"])
        return results

    def term_sums(self, context: Context, motion: Motion) -> dict[str, float]:
        index = next(index for index, trial in enumerate(self.recipe.trials) if not trial.walls)
        period = motion.compiled_controller(self.machine).period
        earned = self.envs(period)[index].rewards.earned
        earned[:] = 0.0
        motion.play(context, _TESTS, np.random.default_rng(0), learning=False)
        names = terms_in_use(self.recipe.reward, self.grounds.own)
        return {
            name: each / _TESTS
            for name, each in zip(names, earned, strict=True)
            if self.recipe.reward.get(name)
        }

    def check_returns(self, returns: Floats) -> None:
        reraise()
        if not np.isfinite(returns).all():
            raise InputError(f"the reward function of {self.name!r} returned NaN or infinity")

    def run(
        self, context: Context, behavior: Behavior, count: int, rng: np.random.Generator, learning: bool
    ) -> np.ndarray:
        return cast(Motion, behavior).play(context, count, rng, learning)

    def score(self, results: np.ndarray) -> Floats:
        """A roll-over is spread over the full duration, or an early one would swamp the statistics."""
        full = self.recipe.duration * self.machine.time_scale
        seconds, outcome = results["sim_seconds"], results["outcome"]
        is_cut = (outcome == Outcome.TIME_OUT) & (seconds < 0.95 * full)  # by a fleet, in its one trial
        played = np.where(outcome == Outcome.GAVE_UP, seconds / len(self.recipe.trials), full)
        return results["return"] / np.where(is_cut, seconds, played)

    def note_progress(self, context: Context) -> None:
        """Now and then tests the behaviour that acted most of late, for the curve of speed by steps."""
        record, recipe = context.record, self.recipe
        figure = "turning_rate" if recipe.turns else "speed"
        curve = record.curve(figure)
        order = Order(recipe.duration * self.machine.time_scale)
        affordable = _CURVE_SHARE * record.episodes["sim_seconds"].sum() // order.until
        due = min(context.progress * _CURVE_POINTS, affordable)
        if recipe.commanded or recipe.fallen or len(curve) >= due:
            return
        lately = record.episodes["behavior"][-len(record.episodes) // (len(curve) + 1) :]
        counts = dict(zip(record.modules, np.bincount(lately, minlength=len(record.modules)), strict=True))
        busiest = max(competing([*record.all(Behavior)]), key=lambda each: counts[each.name])
        test = self.drive(context, busiest, [order], (), np.random.default_rng(0))
        if test.outcome != Outcome.DIVERGED:
            record.extend_curve(figure, self._figures([test])[figure])

    def record(
        self, context: Context, behavior: Behavior, rng: np.random.Generator, learning: bool
    ) -> Trajectory:
        """In the open with learning off: a tour of the commands, a rise from a fall, or ten seconds."""
        if not behavior.arrays:  # A candidate makes its arrays when it first trains.
            behavior.train(context, 1, rng)
        if self.recipe.commanded:
            orders = tour(self.stepping.speeds)
            return self.drive(context, behavior, list(orders.values()), tuple(orders), rng)
        return self.drive(context, behavior, [Order(self._test_seconds)], (), rng)

    def drive(
        self,
        context: Context,
        behavior: Behavior,
        orders: Sequence[Order],
        names: tuple[str, ...],
        rng: np.random.Generator,
    ) -> Trajectory:
        controller = cast(Motion, behavior).compiled_controller(self.machine)
        ground = self.test_ground(context, controller.period, orders[-1].until)
        env = (from_falls(ground, 1, rng) if self.recipe.fallen else ground).env().recording()
        driver = Driver(env, controller, rng)
        for label, order in enumerate(orders):
            driver.follow(order, label)
        return Trajectory(
            env.simulation.recorder.recorded(), names, driver.outcome, robot=self.machine, scene=ground.scene
        )

    @property
    def _test_seconds(self) -> float:
        scale = self.machine.time_scale
        return GET_UP_SECONDS * max(scale, 1.0) if self.recipe.fallen else TEST_SECONDS * scale

    def test_ground(self, context: Context, period: float, seconds: float) -> Ground:
        return context.once(
            ("test ground", period, seconds),
            lambda: self.grounds.for_test(context.conditions, period, seconds),
        )

    def assess(self, context: Context, behavior: Behavior, rng: np.random.Generator) -> dict[str, float]:
        if self.recipe.commanded or self.recipe.fallen:
            controller, episodes = (
                cast(Motion, behavior).compiled_controller(self.machine),
                context.tests or _SKILL_TESTS,
            )
            if self.recipe.fallen:
                ground = self.test_ground(context, controller.period, self._test_seconds)
                return get_up_figures(ground, controller, episodes, rng)
            ground = self.test_ground(context, controller.period, WALK_SECONDS)
            return walk_figures(ground, controller, self.stepping.speeds, episodes, rng)
        return self._figures(
            [self.record(context, behavior, rng, False) for _ in range(context.tests or _TESTS)]
        )

    def _figures(self, tests: Sequence[Trajectory]) -> dict[str, float]:
        sound = [test.rows for test in tests if test.outcome != Outcome.DIVERGED]
        stride = self.machine.ticks(self.recipe.stride or 1.0, tests[0].rows[1, 0])
        figures = motion_figures(sound, stride, self.recipe.turns, self.machine.length, self.machine.planar)
        return figures | ({"diverged": float(len(tests) - len(sound))} if len(sound) < len(tests) else {})
