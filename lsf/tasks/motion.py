"""Learning a motion from a recipe."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.control.episodes import Learner, run_episodes
from lsf.control.figures import motion_figures
from lsf.control.practice import Motor, Practice, Rewarded, RewardFunction, Rules
from lsf.errors import InputError, unknown
from lsf.fusion.context import Behavior, Context, Task
from lsf.fusion.library import Record
from lsf.fusion.motions import Motion
from lsf.fusion.needs import Need
from lsf.robots.robot import Robot
from lsf.robots.settings import RobotSettings
from lsf.tasks.recipe import Recipe, Trial
from lsf.worlds.body import Body, Starts, Stride
from lsf.worlds.outcome import Outcome
from lsf.worlds.placing import PEN, placed, poses_by_walls
from lsf.worlds.scene import Scene, build_scene
from lsf.worlds.terms import CONTACT_TERMS, SAFETY_TERMS, Term
from lsf.worlds.trajectory import Trajectory
from lsf.worlds.world import World
from lsf.worlds.zones import Zones

TEST_SECONDS = 10.0
_TESTS = 5

Controller = Callable[[Body], tuple[Motor, Learner]]


class _Ground(NamedTuple):
    scene: Scene
    starts: Starts
    rules: Rules
    walls: bool


class MotionTask(Task, Need):
    wanted = "joints to move, as in a recipe"

    def __init__(
        self,
        name: str,
        recipe: Recipe,
        machine: Robot,
        function: RewardFunction | None,
        overrides: RobotSettings,
    ) -> None:
        if machine.wheeled:
            raise InputError(
                f"{machine.name} rolls on wheels and has no motions to learn; run `lsf maze` with it"
            )
        if machine.planar and recipe.turns:
            raise InputError(
                f"{machine.name} has a planar root, so it cannot turn and cannot learn {name!r}; "
                "name recipes that go straight, such as crawl or sprint"
            )
        for joints in recipe.joint_sets or ():
            if joints not in machine.joint_sets:
                raise unknown(f"joint set of {machine.name}", joints, machine.joint_sets)
        self.name, self.recipe, self.machine, self.function = name, recipe, machine, function
        self.robot, self.strategies = machine.identity, recipe.strategies
        self.overrides = overrides
        self.start = placed(machine, recipe.pose)
        self.stride_seconds = recipe.stride or recipe.duration
        self._of_thread = threading.local()

    def about(self, library: Sequence[Record]) -> dict[str, Any]:
        overrides = self.overrides.model_dump(mode="json", exclude_none=True)
        return {"role": self.recipe.maze_role, "turns": self.recipe.turns, "robot_settings": overrides}

    def why_incompatible(self, context: Context, record: Record) -> str | None:
        setup, own = record.modules[str(record.champion)].setup, next(iter(self.setups.values()))
        changed = [key for key in ("pose", "stride", "rests") if setup.get(key) != own[key]]
        return f"the recipe's {changed[0]} differs" if changed else None

    @functools.cached_property
    def setups(self) -> dict[str, dict[str, Any]]:
        """By joint set: what every motion of this task must remember."""
        recipe = self.recipe
        shared = {
            "slowness": 1.0,
            "pose": recipe.pose,
            "stride": self.stride_seconds,
            "rests": bool(recipe.stride and recipe.rests),
        }
        return {name: shared | {"joints": each.table()} for name, each in self.machine.joint_sets.items()}

    @property
    def first_joint_sets(self) -> tuple[str, ...]:
        """A set that cannot turn soon learns to stand still, which early on beats every real attempt."""
        sets = self.machine.joint_sets
        useful = tuple(name for name, joints in sets.items() if joints.steers or not self.recipe.turns)
        return self.recipe.joint_sets or useful or tuple(sets)

    @functools.cached_property
    def grounds(self) -> list[_Ground]:
        return [self._ground(trial) for trial in self.recipe.trials]

    def _ground(self, trial: Trial) -> _Ground:
        robot, recipe = self.machine, self.recipe
        walls = trial.walls and not robot.planar
        counted = SAFETY_TERMS if trial.walls else tuple(Term)
        weights = np.array([recipe.reward.get(term.name, 0.0) * (term in counted) for term in Term])
        scene = build_scene(
            robot,
            PEN if walls else None,
            robot.length,
            timestep=robot.step_near(robot.timestep * trial.timestep_share),
            friction=trial.friction,
            touch=bool(self.function or weights[list(CONTACT_TERMS)].any()),
        )
        stride = robot.ticks(self.stride_seconds)
        last_tick = stride * max(1, round(robot.ticks(recipe.duration) / stride))
        least = -np.inf if recipe.least_return is None else recipe.least_return
        rules = Rules(weights, last_tick, bool(weights[Term.rollover]), least)
        poses = poses_by_walls(robot, scene) if walls else self.start[None]
        return _Ground(scene, Starts(poses, recipe.disturbance), rules, trial.walls)

    def body(self, ground: _Ground) -> Body:
        stride = Stride(self.machine.ticks(self.stride_seconds), self.recipe.distance, self.recipe.radians)
        return Body.of(self.machine, ground.scene, ground.starts, Zones.of(None), stride)

    def bodies(self) -> list[Body]:
        """One for each trial, and this thread's own."""
        if not hasattr(self._of_thread, "bodies"):
            self._of_thread.bodies = [self.body(ground) for ground in self.grounds]
        return self._of_thread.bodies

    def world(self, motor: Motor, ground: _Ground) -> World:
        practice = Practice.of(motor, ground.rules)
        return Rewarded(practice, self.function) if self.function and not ground.walls else practice

    def play(self, controller: Controller, count: int, rng: np.random.Generator) -> np.ndarray:
        """Each episode is played in every trial."""
        trials = []
        for ground, body in zip(self.grounds, self.bodies(), strict=True):
            motor, learner = controller(body)
            trials.append(run_episodes(self.world(motor, ground), learner, count, rng))
        results = trials[0]
        if len(trials) > 1:
            table, walled = np.stack(trials), np.array([ground.walls for ground in self.grounds])
            results["return"] = table["return"][~walled].min(axis=0) + table["return"][walled].sum(axis=0)
            results["decisions"] = table["decisions"].sum(axis=0)
            results["sim_seconds"] = table["sim_seconds"].sum(axis=0)
            results["outcome"] = table["outcome"].max(axis=0)
        if not np.isfinite(results["return"]).all():
            raise InputError(f"the reward function of {self.name!r} returned NaN or infinity")
        return results

    def run(
        self, context: Context, behavior: Behavior, count: int, rng: np.random.Generator, learning: bool
    ) -> np.ndarray:
        assert isinstance(behavior, Motion)

        def controller(body: Body) -> tuple[Motor, Learner]:
            make = functools.partial(behavior.controller, self.machine, body, context if learning else None)
            return context.once((behavior.name, body.data), make) if learning else make()

        return self.play(controller, count, rng)

    def score(self, results: np.ndarray) -> Floats:
        """A roll-over is spread over the full duration, or an early one would swamp the statistics."""
        full = self.recipe.duration * self.machine.time_scale
        gave_up = results["outcome"] == Outcome.GAVE_UP
        return results["return"] / np.where(gave_up, results["sim_seconds"] / len(self.recipe.trials), full)

    def record(
        self, context: Context, behavior: Behavior, rng: np.random.Generator, learning: bool
    ) -> Trajectory:
        """Ten seconds in the open with learning off, which only a divergence cuts short."""
        assert isinstance(behavior, Motion)
        if not behavior.arrays:  # A candidate makes its arrays when it first practises.
            behavior.train(context, 1, rng)
        ground = context.once("test ground", lambda: self._test_ground(*context.physics))
        body = self.body(ground).recording(ground.rules.last_tick)
        motor, learner = behavior.controller(self.machine, body, None)
        body.recorder.rewind()
        outcome = Outcome(run_episodes(Practice.of(motor, ground.rules), learner, 1, rng)["outcome"][0])
        return Trajectory(body.recorder.recorded(), (), outcome, robot=self.machine, scene=ground.scene)

    def assess(self, context: Context, behavior: Behavior, rng: np.random.Generator) -> dict[str, float]:
        tests = [self.record(context, behavior, rng, False) for _ in range(_TESTS)]
        tapes = [test.rows for test in tests if test.outcome != Outcome.DIVERGED]
        stride = self.machine.ticks(self.recipe.stride or 1.0)
        diverged = {"diverged": float(len(tests) - len(tapes))} if len(tapes) < len(tests) else {}
        return motion_figures(tapes, stride, self.recipe.turns, self.machine.length) | diverged

    def _test_ground(self, timestep: float | None, friction: float | None) -> _Ground:
        scene = build_scene(self.machine, timestep=timestep, friction=friction)
        rules = Rules(np.zeros(len(Term)), self.machine.ticks(TEST_SECONDS), False, -np.inf)
        return _Ground(scene, Starts(self.start[None], self.recipe.disturbance), rules, False)
