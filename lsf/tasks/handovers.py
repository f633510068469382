"""The poses in which a maze action may find the robot when another has just ended."""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.conditions import Conditions
from lsf.control.controller import Primitive
from lsf.control.gait import GaitSpace
from lsf.robots.robot import Robot
from lsf.tasks.roaming import Roaming
from lsf.worlds.outcome import Outcome
from lsf.worlds.placing import placed
from lsf.worlds.zones import Zones

_POSES, _RESTING_POSES = 160, 24
_CHAIN = 4
_FLAILS, _FLAIL_SECONDS, _FLAIL_SIZE = 40, 0.4, 0.5
_SHARE_OF_OTHERS = 0.35
"""Of the poses, for each other motion."""
_MOST_TILT, _MOST_FLAILING_TILT = math.radians(70), math.radians(35)
"""Beyond these the robot is falling, whatever comes next."""


def handover_poses(robot: Robot, others: Sequence[Primitive], pose: str) -> Floats:
    """Returns rows of qpos, at the origin and facing +x: `pose`, and the ends of the `others` when chained.

    Motions that are yet to be learned cannot be asked, so random flailing takes their share.
    """
    rng, rest = np.random.default_rng(0), placed(robot, pose)
    primitives = [*others, *(_flail(robot, pose, rng) for _ in range(_FLAILS))]
    world = Roaming(robot, None, 1.0, rest, primitives, Conditions(), _CHAIN, Zones.of(None))
    poses, outcome = [rest] * _RESTING_POSES, Outcome.TIME_OUT
    for _ in range(_POSES):
        if outcome != Outcome.RUNNING:
            world.reset(rng)
        is_other = rng.random() < _SHARE_OF_OTHERS * len(others)
        _, outcome = world.step(int(rng.integers(len(others)) if is_other else -1 - rng.integers(_FLAILS)))
        state, qpos = world.simulation.state[0], world.simulation.body.qpos
        if outcome != Outcome.DIVERGED and state["tilt"] < (_MOST_TILT if is_other else _MOST_FLAILING_TILT):
            poses.append(_at_origin(qpos, state["heading"]))
    return np.array(poses)


def _flail(robot: Robot, pose: str, rng: np.random.Generator) -> Primitive:
    """A random gait in the smallest joint set that can steer, as a turn's would be."""
    joints = min(robot.joint_sets.values(), key=lambda each: (not each.steers, each.size))
    space, ticks = GaitSpace(joints, robot), robot.ticks(_FLAIL_SECONDS)
    vector = space.at_rest() + _FLAIL_SIZE * rng.normal(size=1 + 3 * joints.size)
    return Primitive.of(space.gait(vector, pose, ticks, False, 1.0), np.zeros(3), ticks, restarts=True)


def _at_origin(qpos: Floats, heading: float) -> Floats:
    moved, turn = qpos.copy(), np.array([math.cos(heading / 2), 0.0, 0.0, -math.sin(heading / 2)])
    moved[:2] = 0.0
    mujoco.mju_mulQuat(moved[3:7], turn, qpos[3:7])
    return moved
