"""Builds the environment of each of a recipe's trials."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import mujoco
import numpy as np

from lsf.conditions import Conditions, Disturbances
from lsf.control.stepping import Stepping
from lsf.robots.robot import Robot
from lsf.tasks.motion_env import MotionEnv, Rules
from lsf.tasks.recipe import Recipe, Trial
from lsf.tasks.rewards import OwnCode, Rewards, terms_in_use
from lsf.tasks.terms import GOAL, SAFETY_TERMS, TERMS
from lsf.worlds.falls import fallen_poses
from lsf.worlds.loads import under_load
from lsf.worlds.placing import PEN, placed, poses_by_walls
from lsf.worlds.scene import Scene, build_scene
from lsf.worlds.sensors import with_touch_sensors
from lsf.worlds.simulation import Simulation, Starts

_STORED_FALLS = 400
_CRUDE_ITERATIONS = 2
_PUSH_SHARE, _DELAY_SHARE = 0.6, 0.5
"""What `randomise` adds: pushes as a share of the top forward command, and a delay as one of the period."""


@dataclass(frozen=True, eq=False)
class Ground:
    """One setting in which a recipe is played. Each thread makes an environment of its own from it."""

    source: Grounds
    period: float
    scene: Scene
    starts: Starts
    disturbances: Disturbances
    rules: Rules
    variation: float = 0.0
    weights: Mapping[str, float] = field(default_factory=dict)
    own: OwnCode = field(default_factory=OwnCode)

    @property
    def robot(self) -> Robot:
        return self.source.robot

    def env(self) -> MotionEnv:
        robot, recipe, stepping = self.robot, self.source.recipe, self.source.stepping
        simulation = Simulation.of(
            robot,
            self.scene,
            self.starts,
            self.period,
            self.disturbances,
            self.variation,
            recipe.pose,
            stepping.feet,
        )
        if recipe.commanded:
            simulation.state["rest"][0, : len(stepping.centre)] = stepping.centre
        goal = np.zeros(1, GOAL)
        goal["tick"], goal["speeds"] = simulation.period / robot.time_scale, stepping.speeds
        goal["lift"], goal["leg_joints"] = stepping.lift, stepping.in_legs.sum()
        goal["mass_height"], goal["level"] = stepping.mass_height, stepping.level
        goal["distance"], goal["angle"] = recipe.distance, recipe.radians
        goal["foot_turn"][0, : len(stepping.feet)] = stepping.turns
        rewards = Rewards.of(self.weights, self.own, simulation.state, goal)
        return MotionEnv.of(
            simulation, rewards, self.rules, stepping.clock(self.period, recipe.commanded), goal
        )


@dataclass(frozen=True, eq=False)
class Grounds:
    """A recipe as one robot meets it."""

    robot: Robot
    recipe: Recipe
    own: OwnCode

    @cached_property
    def stepping(self) -> Stepping:
        return Stepping(self.robot, self.recipe.pose, self.recipe.speeds)

    def for_trial(self, trial: Trial, period: float, looks: bool = False) -> Ground:
        robot, recipe, own = self.robot, self.recipe, OwnCode() if trial.walls else self.own
        counted = SAFETY_TERMS if trial.walls else recipe.reward
        weights = {name: weight for name, weight in recipe.reward.items() if name in counted}
        touch = any(term.needs_touch for term in terms_in_use(weights, own).values())
        walls = trial.walls and not robot.planar
        scene = self._training_scene(trial, period, walls, touch, looks)
        starts = Starts(poses_by_walls(robot, scene) if walls else self._poses(scene), recipe.disturbance)
        added = {
            "pushes": _PUSH_SHARE * self.stepping.speeds[0] * (not recipe.fallen),
            "sensor_noise": 1.0,
            "delay": _DELAY_SHARE * period,
        }
        sizes = {name: getattr(trial, name) or recipe.randomise * size for name, size in added.items()}
        rules, disturbances = self._rules(weights, period), trial.model_copy(update=sizes)
        return Ground(self, period, scene, starts, disturbances, rules, recipe.randomise, weights, own)

    def for_test(self, conditions: Conditions, period: float, seconds: float) -> Ground:
        """The open floor with the robot's own physics and no reward, which only a divergence cuts short."""
        robot, recipe, ticks = self.robot, self.recipe, round(seconds / period)
        timestep = robot.step_near(conditions.timestep, period)
        scene = self._equipped(
            build_scene(robot, timestep=timestep, friction=conditions.friction), conditions, True
        )
        starts = Starts(placed(robot, recipe.pose)[None], recipe.disturbance)
        return Ground(self, period, scene, starts, conditions, Rules(ticks, ticks))

    def _training_scene(self, trial: Trial, period: float, walls: bool, touch: bool, looks: bool) -> Scene:
        robot, recipe = self.robot, self.recipe
        # A solver that is cut so short gives other physics, in which a policy from exact ones may fall.
        is_crude = robot.file_solver.get("iterations", math.inf) <= _CRUDE_ITERATIONS
        as_in_file = trial.file_solver == "always" or (trial.file_solver == "if-crude" and is_crude)
        own_step = min(robot.timestep * trial.timestep_share, max(robot.timestep, period / 3))
        timestep = robot.step_near(robot.file_timestep if as_in_file else own_step, period)
        maze = PEN if walls else None
        scene = build_scene(
            robot, maze, robot.length, timestep=timestep, friction_scale=trial.friction, looks=looks
        )
        scene = self._equipped(scene, trial, touch)
        if recipe.contacts == "feet" and not self.stepping.is_biped:  # A biped's legs must not cross.
            feet = [geom for leg in self.stepping.legs for geom in leg.geoms]
            _keep_contacts_of(scene.model, feet, robot.root)
        if recipe.randomise:  # Such physics need not be solved exactly, and a warm start then pays.
            scene.model.opt.tolerance = 1e-3
            scene.model.opt.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
        for option, value in robot.file_solver.items() if as_in_file else ():
            setattr(scene.model.opt, option, value)
        return scene

    def _rules(self, weights: Mapping[str, float], period: float) -> Rules:
        robot, recipe = self.robot, self.recipe
        stride = robot.ticks(recipe.stride or recipe.duration, period)
        return Rules(
            last_tick=stride * max(1, round(robot.ticks(recipe.duration, period) / stride)),
            stride_ticks=stride,
            least_return=-math.inf if recipe.least_return is None else recipe.least_return,
            least_reward=0.0 if recipe.never_negative else -math.inf,
            forfeit=_worst_return(recipe, weights),
            charges_falls=not recipe.never_negative,
            command_share=float(recipe.commanded),
        )

    def _equipped(self, scene: Scene, disturbances: Disturbances, touch: bool) -> Scene:
        scene = under_load(scene, self.robot, disturbances.slope, disturbances.added_mass)
        return with_touch_sensors(scene, self.robot, self.stepping.feet) if touch else scene

    def _poses(self, scene: Scene) -> np.ndarray:
        upright, falls = placed(self.robot, self.recipe.pose), round(_STORED_FALLS * self.recipe.fallen)
        if not falls:
            return upright[None]
        fallen = fallen_poses(self.robot, scene, falls, np.random.default_rng(0))
        return np.vstack([fallen, np.tile(upright, (_STORED_FALLS - falls, 1))])


def _keep_contacts_of(model: mujoco.MjModel, geoms: list[str], root: str) -> None:
    """Lets the robot's other geoms pass through everything."""
    others = model.body_rootid[model.geom_bodyid] == model.body(root).id
    others[[model.geom(name).id for name in geoms]] = False
    model.geom_contype[others] = model.geom_conaffinity[others] = 0
    idle = np.setdiff1d(model.geom_bodyid[others], model.geom_bodyid[~others])
    model.body_contype[idle] = model.body_conaffinity[idle] = 0


def _worst_return(recipe: Recipe, weights: Mapping[str, float]) -> float:
    """What a robot that flails for a whole episode, and misses every aim, might earn from lsf's terms."""
    strides = max(1, round(recipe.duration / (recipe.stride or recipe.duration)))
    return sum(
        min(weight * bound for bound in TERMS[name].bounds) * max(recipe.duration, strides)
        + min(weight, 0.0) * recipe.aims.get(name, 0.0) * strides
        for name, weight in weights.items()
        if name in TERMS
    )
