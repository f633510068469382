"""Gymnasium's view of the worlds that the tasks learn in. Rewards, resets and ends are the worlds' own."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from numpy.typing import ArrayLike

from lsf.envs.targets import TargetWorld
from lsf.errors import InputError, unknown
from lsf.experiments.extensions import Extensions
from lsf.experiments.folder import Job
from lsf.experiments.plan import Plan
from lsf.experiments.reading import Overrides, resolve
from lsf.fusion.context import Context
from lsf.schema import Schema, Whole
from lsf.tasks.maze import MazeTask
from lsf.tasks.motion import MotionTask
from lsf.tasks.robot_maze import RobotMazeTask
from lsf.tasks.tabular import PushTask
from lsf.worlds import push
from lsf.worlds.drawing.frames import Frames
from lsf.worlds.mazes.routes import moved
from lsf.worlds.outcome import Outcome
from lsf.worlds.point import ACTION_SECONDS, STEPS_PER_ACTION
from lsf.worlds.simulation import Simulation
from lsf.worlds.trajectory import Trajectory
from lsf.worlds.world import Recorder, World

FRAME_SIZE = (640, 480)

Described = str | Path | Mapping[str, Any]


class WorldEnv(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    simulation: Simulation | None = None
    """A MuJoCo robot's."""
    max_episode_steps: int
    reset_options: tuple[str, ...] = ()
    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        """States the time limit, which depends on the maze or recipe and so cannot be registered."""
        return self._spec and dataclasses.replace(self._spec, max_episode_steps=self.max_episode_steps)

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        env = super().__new__(cls)
        vars(env)["_made_with"] = copy.deepcopy((arguments, keywords))
        return env

    def __init__(
        self, world: World, recorder: Recorder, step_seconds: float, render_mode: str | None, **stage: Any
    ) -> None:
        """`stage` is what a Trajectory says of the surroundings."""
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise unknown("render mode", str(render_mode), self.metadata["render_modes"])
        self.world, self.recorder, self.stage, self.step_seconds = world, recorder, stage, step_seconds
        self.render_mode, self.metadata = render_mode, self.metadata | {"render_fps": 1 / step_seconds}
        self._frames: Frames | None = None
        self._stream_at_reset: Any = None
        self._taken: list[Any] = []
        self._options: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A simulation is an address in this process, so a copy builds its own and replays the episode."""
        built = ("world", "recorder", "stage", "simulation", "task") if self.simulation is not None else ()
        return {key: value for key, value in vars(self).items() if key not in built} | {"_frames": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "world" not in state:
            arguments, keywords = state["_made_with"]
            type(self).__init__(self, *arguments, **keywords)
            if state["_stream_at_reset"] is not None:
                rng = state["_np_random"]
                now, rng.bit_generator.state = rng.bit_generator.state, state["_stream_at_reset"]
                self.np_random = rng
                WorldEnv.reset(self, options=state["_options"])
                for action in state["_taken"]:
                    WorldEnv.step(self, action)
                rng.bit_generator.state = now
        vars(self).update(state)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        for key in (options := dict(options or {})).keys() - self.reset_options:
            raise unknown("option of reset", key, self.reset_options)
        super().reset(seed=seed)
        stream = self.np_random.bit_generator.state
        self.arrange(options)
        self._stream_at_reset, self._taken, self._options = stream, [], options
        self.recorder.rewind()
        self.world.reset(self.np_random)
        return self.observation(), {}

    def arrange(self, options: dict[str, Any]) -> None:
        """Sets the next episode up as `reset_options` ask."""

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward, outcome = self.world.step(self.command(action))
        if self.simulation is not None:
            self._taken.append(np.array(action))
        truncated = outcome == Outcome.TIME_OUT
        terminated = not truncated and outcome not in (Outcome.RUNNING, Outcome.RESTARTED)
        info = {"outcome": outcome.label, "is_success": outcome == Outcome.GOAL}
        return self.observation(), float(reward), terminated, truncated, info

    def observation(self) -> Any:
        return self.world.state.copy()

    def command(self, action: Any) -> int:
        """Checked here, since kernels do not check their indices."""
        if not self.action_space.contains(action):
            raise InputError(f"the action {action!r} is not in {self.action_space}")
        return int(action)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        rows = self.recorder.recorded()
        if len(rows) == 0:
            raise gymnasium.error.ResetNeeded("call reset before render")
        if self._frames is None:
            self._frames = Frames(Trajectory(rows, (), Outcome.RUNNING, **self.stage), FRAME_SIZE)
        return np.array(self._frames.draw(rows))

    def close(self) -> None:
        if self._frames:
            self._frames.close()
        self._frames = None


class _Cells(Schema):
    start: tuple[Whole, Whole] | None = None
    goal: tuple[Whole, Whole] | None = None


class MazeEnv(WorldEnv):
    reset_options = ("start", "goal")

    def __init__(
        self,
        robot: str | Path,
        maze: Described | ArrayLike = "easy1",
        start: tuple[int, int] | None = None,
        goal: tuple[int, int] | None = None,
        library: Sequence[str | Path] = (),
        settings: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
    ) -> None:
        written = {"robot": robot, "maze": maze, "start": start, "goal": goal}
        context = _context(written, {**(settings or {}), "strategies": ["hierarchy", "scratch"]}, library)
        task = context.task
        assert isinstance(task, MazeTask)
        world, stage = task.make_world(context), {"maze": task.maze, "scale": task.scale}
        if isinstance(task, RobotMazeTask):
            self.simulation, stage = world.simulation, stage | {"robot": task.machine, "scene": world.scene}
            seconds, margin = world.longest_ticks * world.simulation.period, task.maze.corridor
        else:
            seconds, margin = ACTION_SECONDS, STEPS_PER_ACTION * world.reach
        super().__init__(world, world.recorder, seconds, render_mode, **stage)

        self.task, self.max_episode_steps = task, task.most_actions(context)
        self.action_names = task.actions(context)
        self.action_space = spaces.Discrete(len(self.action_names))
        corners, size = np.reshape(task.maze.bounds, (2, 2)), len(world.state)
        low, high = np.append(corners[0] - margin, [-1, -1]), np.append(corners[1] + margin, [1, 1])
        self.observation_space = spaces.Box(low[:size], high[:size], dtype=np.float64)

    def arrange(self, options: dict[str, Any]) -> None:
        cells, maze = _Cells.parse(options, "reset's options"), self.task.maze
        maze = (
            self.task.draw_pair(self.np_random) if cells == _Cells() else moved(maze, cells.start, cells.goal)
        )
        if maze is not self.stage["maze"]:
            self.task.place(self.world, maze)
            self.stage["maze"] = maze
            self.close()  # The pictures show the start and the goal.


class MotionEnv(WorldEnv):
    """In the recipe's first trial in the open."""

    simulation: Simulation
    world: TargetWorld
    action_space: spaces.Box

    def __init__(
        self,
        recipe: Described,
        robot: str | Path = "humanoid",
        settings: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
    ) -> None:
        task = _context({"name": "motion", "robot": robot, "recipe": recipe}, settings).task
        assert isinstance(task, MotionTask)
        machine, self._is_commanded = task.machine, task.recipe.commanded
        ground = task.grounds.for_trial(
            next(each for each in task.recipe.trials if not each.walls), machine.tick, looks=True
        )
        env = ground.env().recording()
        self.simulation, stage = env.simulation, {"robot": machine, "scene": ground.scene}
        super().__init__(
            TargetWorld(env), env.simulation.recorder, env.simulation.period, render_mode, **stage
        )

        self.max_episode_steps = ground.rules.last_tick
        self.action_space = spaces.Box(*np.array([machine.target_low, machine.target_high], np.float32))
        self.observation_space = spaces.Box(-np.inf, np.inf, self.observation().shape, np.float64)

    def observation(self) -> Any:
        body, command = self.simulation.body, self.world.env.command[: 3 * self._is_commanded]
        return np.concatenate([body.qpos, body.qvel, [self.simulation.seconds()], command])

    def command(self, action: Any) -> int:
        space = self.action_space
        if np.shape(action) != space.shape or not np.isfinite(action).all():
            raise InputError(f"an action is {space.shape[0]} finite servo targets, not {action!r}")
        self.world.env.action[:] = np.clip(action, space.low, space.high)
        return 0


class PushEnv(WorldEnv):
    def __init__(self, source: bool = False, render_mode: str | None = None) -> None:
        """With `source`, the robot that pivots on the spot; otherwise the one that steers."""
        context = _context({"world": "push-source" if source else "push"})
        assert isinstance(context.task, PushTask)
        world = context.task.make_world(context)
        super().__init__(world, world.recorder, 2 * push.MOVE_SECONDS, render_mode)
        self.max_episode_steps = push.MOST_STEPS
        self.action_names = context.task.actions(context)
        self.action_space = spaces.Discrete(len(self.action_names))
        self.observation_space = spaces.Discrete(push.STATES)

    def observation(self) -> Any:
        return np.int64(self.world.state[0])


def _context(
    task: dict[str, Any], settings: Mapping[str, Any] | None = None, library: Sequence[str | Path] = ()
) -> Context:
    """The task as an experiment of that one task would begin it, a legged robot's actions included."""
    overrides = Overrides(library=library, settings=settings)
    experiment = resolve({"tasks": [task]}, "environment", Path(), overrides)
    fusion = Plan.prepare(experiment, Extensions(), True).fusion(Job(0, 0), 0, [], np.random.default_rng(0))
    fusion.candidates()
    return fusion.context
