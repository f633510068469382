"""A motion that Q(λ) learns over DCOB's discrete actions, or over WF-DCOB's wires."""

import functools
import math
from typing import Self, cast

import numpy as np

from lsf.arrays import Floats
from lsf.control.dcob import START, Dcob, DcobController, basis_of, neighbour_radii
from lsf.control.episodes import run_episodes
from lsf.fusion.context import Context
from lsf.learning.basis import Basis
from lsf.learning.boltzmann import Schedule
from lsf.learning.linear import LinearValues
from lsf.learning.q_lambda import GREEDY, QLambda, Rates, Trace
from lsf.learning.wires import WireValues
from lsf.robots.joint_sets import JointSet
from lsf.robots.robot import Robot
from lsf.tasks.dcob_world import Credit, DcobWorld
from lsf.tasks.handovers import handover_poses
from lsf.tasks.joints import Joints, JointSetMotion
from lsf.tasks.motion_env import MotionEnv
from lsf.tasks.recipe import Recipe
from lsf.tasks.repertoire import Repertoire, motions_by_role
from lsf.worlds.simulation import Starts

SPEED_FACTORS = ((0.075, 0.075), (0.1, 0.1), (0.2, 0.2))
SPEED_INTERVALS = ((0.05, 0.1), (0.1, 0.2), (0.2, 0.3))
"""In s/rad, for DCOB and WF-DCOB."""
_ONE_SPEED = SPEED_FACTORS[:1]
"""For a recipe with an aim. Among several speeds, discounting by the action favours the slowest."""

_CHILDS_AGE = 700
"""A derived policy's schedules go back to this episode, so that it explores a little again."""
_FAVOURITES, _VARIATIONS = 16, 8
_VARIATION_SIZE = 0.35
"""Freeing varies the parent's most used commands, each in several ways, by about this many radians."""
_FALL_COST = 5.0
"""What a fall costs a learner, in reward scales."""


def _reward_scale(recipe: Recipe) -> float:
    """Returns the most that the recipe pays for a body length or a radian of progress."""
    prices = (abs(weight) for term, weight in recipe.reward.items() if weight > 0 or recipe.aims.get(term))
    return max(prices, default=1.0) or 1.0


def _handovers(context: Context) -> Starts:
    task = context.get(Joints)
    robot, recipe = task.machine, task.recipe
    motions = motions_by_role(context.library, robot.identity)
    motions.pop(str(recipe.maze_role), None)
    others = Repertoire.of(motions, robot.length).primitives(context.library, robot)
    poses = handover_poses(
        robot, [each for each in others if each.controller.period == robot.tick], recipe.pose
    )
    return Starts(poses, recipe.disturbance)


class DcobPolicy(JointSetMotion):
    """Each row of the array `plan` is an action: its least and greatest speed factor, radius and target."""

    KIND = "dcob"
    promise = 0.5
    restarts = True
    final_episodes = 256
    """A faster child may roll over once in 16 episodes, which a short play-off would miss."""

    @classmethod
    def fresh(cls, task: Joints, joints: str, wire_fitting: bool) -> DcobPolicy:
        setup, recipe = cls.first_setup(task, joints), task.recipe
        own = {
            "sensed": setup["joints"],
            "wire_fitting": wire_fitting,
            "abbreviation": recipe.abbreviation,
            "maximum_norm": recipe.maximum_norm,
            "reward_scale": _reward_scale(recipe),
            "aimed": any(recipe.aims.values()),
        }
        return cls(f"{'wf-dcob' if wire_fitting else 'dcob'} {joints}", setup | own)

    def controller(self, robot: Robot) -> DcobController:
        dcob, policy = self._build(robot, None)
        return DcobController(dcob.period, dcob.memory_size, dcob, policy)

    def play(self, context: Context, count: int, rng: np.random.Generator, learning: bool) -> np.ndarray:
        task = context.get(Joints)
        build = functools.partial(self._build, task.machine, context if learning else None)
        dcob, learner = context.once(self.name, build) if learning else build()
        recipe, envs = task.recipe, task.envs(dcob.period)

        def player(env: MotionEnv, count: int, rng: np.random.Generator) -> np.ndarray:
            walls = any(trial.walls and each is env for trial, each in zip(recipe.trials, envs, strict=True))
            if recipe.handovers and not walls:
                starts = context.once("handovers", lambda: _handovers(context))
                env = env._replace(simulation=env.simulation._replace(starts=starts))
            # No progress is paid among walls, and a policy that cannot see them would blame its actions.
            learns = learning and not walls
            store = self.arrays if learns else {"uses": np.zeros(len(dcob.commands))}
            usual_reward = store.setdefault("usual_reward", np.zeros(1))
            credit = Credit.of(env, recipe, _FALL_COST * self.setup["reward_scale"], usual_reward)
            world = DcobWorld.of(env, dcob, store["uses"], credit, count, rng)
            results = run_episodes(world, learner if learns else self._frozen(learner.values), count, rng)
            results["return"] = world.returns
            return results

        return task.play(dcob.period, player, count, rng)

    def _build(self, robot: Robot, learning: Context | None) -> tuple[Dcob, QLambda]:
        """Frozen, unless given the context to learn in."""
        setup, sensed = self.setup, JointSet.from_table(self.setup["sensed"])
        basis = basis_of(sensed)
        targets = basis.centres[:, : sensed.size]
        radii = neighbour_radii(targets, basis.sigma.max(), setup["maximum_norm"])
        if learning and "plan" not in self.arrays:
            self._begin(learning, basis, targets, radii)
        values, commands = self._values(basis)
        dcob = Dcob(
            period=robot.tick,
            memory_size=START + self.joints.size,
            state=np.zeros(basis.centres.shape[1]),
            basis=basis,
            features=basis.vector(),
            radii=radii,
            commands=commands,
            matrix=self.joints.matrix,
            origin=self.joints.origin,
            driven=self.joints.read,
            sensed=sensed.read,
            slowness=setup["slowness"] * robot.time_scale,
            abbreviation=setup["abbreviation"],
            maximum_norm=setup["maximum_norm"],
        )
        if learning:
            # A trace is as long as the values and outlives no episode, so policies of like size share one.
            length = 2 ** len(values.parameters).bit_length()
            trace = learning.once(("trace", length), lambda: Trace.empty(length))
            return dcob, QLambda.stored(self.arrays, values, self._rates(learning), trace)
        return dcob, self._frozen(values)

    def _frozen(self, values: LinearValues | WireValues) -> QLambda:
        """A trace of randomness frees it from a pose whose best action is to stay in it."""
        rates = GREEDY._replace(temperature=Schedule(self.setup["last_temperature"]))
        return QLambda.stored({}, values, rates, Trace.empty(0))

    def _values(self, basis: Basis) -> tuple[LinearValues | WireValues, Floats]:
        plan = self.arrays["plan"]
        if not self.setup["wire_fitting"]:
            return LinearValues.stored(self.arrays, basis, len(plan)), np.delete(plan, (1, 2), axis=1)
        wires = WireValues.stored(
            self.arrays, basis, plan[:, :2].copy(), plan[:, 3:].copy(), plan[:, 2].copy()
        )
        return wires, wires.points

    def _rates(self, context: Context) -> Rates:
        settings, wire_fitting = context.settings.motion, self.setup["wire_fitting"]
        step_size, temperature, trace_decay = (
            (settings.aimed_step_size, settings.aimed_temperature, settings.aimed_trace_decay)
            if self.setup.get("aimed")
            else (settings.step_size, settings.temperature, settings.trace_decay)
        )
        return Rates(
            Schedule(*step_size.values()),
            Schedule(*temperature.values(self.setup["reward_scale"])),
            settings.discount,
            trace_decay,
            trace_cap=math.inf if wire_fitting else 1.0,
            gradient_cap=1.0 if wire_fitting else math.inf,
        )

    def _begin(self, context: Context, basis: Basis, targets: Floats, radii: Floats) -> None:
        self.setup = self.setup | {"last_temperature": self._rates(context).temperature.floor}
        if self.parent is None:
            factors = _ONE_SPEED if self.setup.get("aimed") else SPEED_FACTORS
            speeds = SPEED_INTERVALS if self.setup["wire_fitting"] else factors
            places = np.repeat(np.column_stack([radii, targets]), len(speeds), axis=0)
            self.arrays["plan"] = np.column_stack([np.tile(speeds, (len(targets), 1)), places])
        else:
            self._take_over(context, cast(Self, context.record.modules[self.parent]), basis)
        self.arrays["uses"] = np.zeros(len(self.arrays["plan"]))

    def _take_over(self, context: Context, parent: DcobPolicy, basis: Basis) -> None:
        """Keeps the parent's features, actions and values, so that at first it moves as the parent did."""
        values, commands = parent._values(basis)
        theta = values.parameters[: len(basis.centres) * len(commands)].reshape(-1, len(commands))
        plan = parent.arrays["plan"]
        plan = np.column_stack([plan[:, :3], self.joints.lift(parent.joints, commands[:, 1:])])
        speeds = commands[:, 0]
        self.arrays["episodes"] = np.minimum(parent.arrays["episodes"], _CHILDS_AGE)
        self.arrays["usual_reward"] = parent.arrays.get("usual_reward", np.zeros(1)).copy()
        if self.joints.size > parent.joints.size:
            varied = np.repeat(np.argsort(-parent.arrays["uses"], kind="stable")[:_FAVOURITES], _VARIATIONS)
            rng = np.random.default_rng([len(context.record.episodes), parent.stats.episodes])
            variations = plan[varied]
            variations[:, 3:] += rng.normal(0.0, _VARIATION_SIZE, (len(varied), self.joints.size))
            # Valued a little below the commands that they vary, they are tried without being preferred.
            handicap = 2.0 * self._rates(context).temperature.after(self.arrays["episodes"][0])
            plan, speeds = np.vstack([plan, variations]), np.append(speeds, speeds[varied])
            theta = np.hstack([theta, theta[:, varied] - handicap])
        self.arrays["plan"] = plan
        own, own_commands = self._values(basis)
        own.parameters[: theta.size], own_commands[:, 0] = theta.ravel(), speeds
