"""Learning the maze of a Gymnasium environment, by its `reset` and `step` alone."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any, cast

import gymnasium
import mujoco
import numpy as np
from numpy.typing import ArrayLike

from lsf.arrays import Floats, Ints
from lsf.control.episodes import Learner
from lsf.errors import InputError
from lsf.fusion.context import Behavior, Context
from lsf.fusion.library import Record
from lsf.fusion.needs import Choices, Need
from lsf.navigation.settings import MazeSettings
from lsf.tasks.foreign.environment import goal_in, make_maze_env, robot_alone, robot_state, seeded
from lsf.tasks.foreign.legs import Legs
from lsf.tasks.foreign.open_floor import walk_in
from lsf.tasks.foreign.pilots import STEERING, Pilot, Sliding, Walking
from lsf.tasks.foreign.survey import is_known, is_surveying, note_ground
from lsf.tasks.foreign.walk import Walk
from lsf.tasks.gym_world import STEP_LIMIT
from lsf.tasks.mapped import GrowingModel, MappedTask
from lsf.worlds.drawing.gl import share_backend
from lsf.worlds.outcome import Outcome
from lsf.worlds.point import direction_names
from lsf.worlds.trajectory import Trajectory

_ASSESSED_EPISODES = 20
_GOAL_RADIUS = {False: 0.13, True: 0.5}
"""In the planner's units. The environment's own is not observed, so the planner aims this near. A pilot that
feels its way steers the rest by itself."""


class ForeignWorld:
    """An episode ends at the environment's first success."""

    def __init__(self, env: gymnasium.Env, title: str, pilot: Pilot, dt: float, goal: Floats) -> None:
        self.env, self.title, self.pilot, self.dt, self.goal = env, title, pilot, dt, goal
        self.limit = (env.spec and env.spec.max_episode_steps) or STEP_LIMIT
        self.restart(0)

    def reset(self, rng: np.random.Generator) -> None:
        self.restart(int(rng.integers(2**31)))

    def restart(self, seed: int) -> None:
        with seeded(self.env, seed):
            observation, info = self.env.reset(seed=seed)
        if (goal := goal_in(observation, info)) is None:
            raise InputError(
                f"{self.title} states no goal; give it as `desired_goal`, or as info['goal'] at reset"
            )
        self.seed, self.goal[:2], self.observed = seed, goal, robot_state(observation)
        self.taken: list[tuple[Floats, int, float, float]] = []
        """For each step: the environment's action, the planner's, and x and y before it."""
        self.pilot.begin()
        self.state = self.pilot.pose(self.observed).copy()

    def step(self, action: int) -> tuple[float, Outcome]:
        outcome = Outcome.RUNNING
        for _ in range(self.pilot.steps):
            command = self.pilot.act(self.observed, action)
            self.taken.append((command, action, self.observed[0], self.observed[1]))
            observation, _, terminated, truncated, info = self.env.step(command)
            self.observed = robot_state(observation)
            if not np.isfinite(self.observed).all():
                raise InputError(f"{self.title} gave NaN or infinity in an observation")
            ends = {
                Outcome.GOAL: info.get("success") or info.get("is_success"),
                Outcome.TERMINATED: terminated,
                Outcome.ROLLED_OVER: self.pilot.is_lost(self.observed),
                Outcome.TIME_OUT: truncated or len(self.taken) >= self.limit,
            }
            if (outcome := next((end for end, met in ends.items() if met), outcome)) != Outcome.RUNNING:
                break
        self.state[:] = self.pilot.pose(self.observed)
        return float(outcome == Outcome.GOAL), outcome

    def seconds(self) -> float:
        return len(self.taken) * self.dt


class Agent:
    """A frozen navigator for a loop of the user's own. It keeps nothing from one episode to the next."""

    def __init__(self, learner: Learner, pilot: Pilot, goal: Floats) -> None:
        self._learner, self._pilot, self._goal = learner, pilot, goal
        self.begin()

    def begin(self, goal_xy: ArrayLike | None = None) -> None:
        """Without `goal_xy`, the first observation must have a `desired_goal`."""
        self._told, self._steps, self._rng = goal_xy, 0, np.random.default_rng(0)

    def act(self, observation: Any) -> Floats:
        """The environment's action."""
        state, learner = robot_state(observation), self._learner
        if self._steps == 0:
            goal = goal_in(observation, {}) if self._told is None else np.ravel(self._told)[:2]
            if goal is None:
                raise InputError(
                    "this observation holds no goal; call begin(info['goal'][:2]) after each reset"
                )
            self._goal[:2] = goal
            self._pilot.begin()
            learner.begin()
        if self._steps % self._pilot.steps == 0:
            pose = self._pilot.pose(state).copy()
            if self._steps:
                learner.learn(self._pose, self._action, 0.0, pose, False)
            self._pose: Floats = pose
            self._action: int = learner.choose(pose, self._rng)
        self._steps += 1
        return self._pilot.act(state, self._action)


def is_ball(model: mujoco.MjModel) -> bool:
    return model.nq == model.nu == 2 and bool((model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE).all())


class ForeignMazeTask(MappedTask):
    strategies: tuple[str, ...] = ("model", "planning")
    longest_turn = 1

    def __init__(self, name: str, source: Any, settings: MazeSettings) -> None:
        self.name, self.source, self.settings = name, source, settings
        self.env = make_maze_env(source, name)
        model, self.dt = robot_alone(self.env, name)
        self.has_heading = not is_ball(model)
        with seeded(self.env, 0):
            state = robot_state(self.env.reset(seed=0)[0])
        if self.has_heading:
            self.legs = Legs(model, self.dt, name)
            # A reset may add noise to the root's quaternion, and a step makes it a unit one again.
            state = robot_state(self.env.step(np.zeros(model.nu))[0])
            if len(state) < self.legs.size or abs(np.linalg.norm(state[3:7]) - 1) > 1e-4:
                raise InputError(
                    f"the environment of {name!r} must observe qpos and then qvel, as both suites' ants do"
                )
            self.robot, self.unit, self.feels = self.legs.identity, self.legs.length, True
        else:
            width = 2 * model.geom_rbound[model.geom_bodyid > 0].max()
            passage = settings.corridor_lengths * width
            self._ball = Sliding(model, self.dt, len(state) >= 4, settings.directions, passage)
            self.robot, self.unit = f"ball of {width:g} m", self._ball.unit

    def offers(self, need: type[Need], context: Context) -> bool:
        """The field is unknown, so there is no basis over it."""
        return not issubclass(need, Choices) and super().offers(need, context)

    def motions(self, library: Sequence[Record]) -> str:
        """The same text wherever the actions are the same."""
        if self.has_heading and (walk := walk_in(library, self.legs)):
            return hashlib.sha256(walk.arrays["actor"].tobytes()).hexdigest()[:16]
        return str(self.settings.directions)

    def about(self, library: Sequence[Record]) -> dict[str, Any]:
        actions = f"{self.motions(library)} for {self.dt:g} s at {self.unit:g}"
        about = {"action_space": actions, "corridor": self.unit}
        return about | ({"layout": self.env.spec.id} if self.env.spec else {})

    def why_incompatible(self, context: Context, record: Record) -> str | None:
        own = context.record.about
        if record.about.get("layout", "") != own.get("layout"):
            return "it learned another environment"
        return None if record.about.get("action_space") == own["action_space"] else "the actions differ"

    def actions(self, context: Context) -> tuple[str, ...]:
        return tuple(STEERING) if self.has_heading else direction_names(self.settings.directions)

    def goal(self, context: Context) -> Floats:
        return context.once("goal", lambda: np.array([0.0, 0.0, _GOAL_RADIUS[self.feels] * self.unit]))

    def pilot(self, context: Context) -> Pilot:
        if not self.has_heading:
            return self._ball
        if (walk := walk_in(context.library, self.legs)) is None:
            raise InputError(
                f"the robot of {self.name} has legs; learn it with `lsf navigate`, which teaches it to walk"
            )
        space = cast(gymnasium.spaces.Box, self.env.action_space)
        return Walking(Walk.of(self.legs, walk.arrays), space, self.goal(context))

    def make_world(self, context: Context) -> ForeignWorld:
        return ForeignWorld(self.env, self.name, self.pilot(context), self.dt, self.goal(context))

    def run(
        self, context: Context, behavior: Behavior, count: int, rng: np.random.Generator, learning: bool
    ) -> np.ndarray:
        goal = self.goal(context)
        if learning and is_surveying(context.record, context.progress):
            goal[2] *= -1
        results = super().run(context, behavior, count, rng, learning)
        goal[2] = abs(goal[2])
        return results

    def note_progress(self, context: Context) -> None:
        record = context.record
        note_ground(record, sum(model.extent() for model in record.all(GrowingModel)))
        record.about["converged"] = self.settings.stop_when_known and is_known(record)

    def agent(self, context: Context, behavior: Behavior) -> Agent:
        return Agent(behavior.learner(context, False), self.pilot(context), self.goal(context))

    def steps(self, results: np.ndarray) -> Ints:
        return np.rint(results["sim_seconds"] / self.dt).astype(np.int64)

    def assess(self, context: Context, behavior: Behavior, rng: np.random.Generator) -> dict[str, float]:
        world: Any = self.world(context)
        episodes, paths = [], []
        for _ in range(context.tests or _ASSESSED_EPISODES):
            episodes.append(self.run(context, behavior, 1, rng, learning=False))
            steps = world.taken[:: math.ceil(world.pilot.steps / 3)]
            paths.append([*(step[2:] for step in steps), world.observed[:2]])
        context.record.arrays["paths"] = np.concatenate(paths).astype(np.float32)
        context.record.arrays["path_ends"] = np.cumsum([len(path) for path in paths])
        results = np.concatenate(episodes)
        return {
            "success": float((results["outcome"] == Outcome.GOAL).mean()),
            "steps": float(self.steps(results).mean()),
        }

    def record(
        self, context: Context, behavior: Behavior, rng: np.random.Generator, learning: bool
    ) -> Trajectory:
        """The episode is played again for the environment's own frames, as they are wanted."""
        outcome = Outcome(self.run(context, behavior, 1, rng, learning)["outcome"][0])
        world: Any = self.world(context)
        seed, taken, env, played = (
            world.seed,
            world.taken,
            make_maze_env(self.source, self.name, filmed=True),
            -1,
        )
        if env.render_mode != "rgb_array":
            raise InputError(f"{self.name} gives no frames to film; make it with render_mode='rgb_array'")
        share_backend()

        def picture(row: int) -> np.ndarray:
            nonlocal played
            if row < played or played < 0:
                with seeded(env, seed):
                    env.reset(seed=seed)
                played = 0
            for step in taken[played:row]:
                env.step(step[0])
            played = row
            return np.asarray(env.render())

        rows = np.array([(index * self.dt, x, y, action) for index, (_, action, x, y) in enumerate(taken)])
        rows = np.vstack([rows, (world.seconds(), *world.observed[:2], rows[-1, 3])])
        return Trajectory(rows, self.actions(context), outcome, picture=picture)
