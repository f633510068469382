"""Start poses: a robot's keyframe, moved and turned on the floor."""

import math

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from lsf.arrays import Floats
from lsf.errors import unknown
from lsf.robots.geometry import WALL_BIT
from lsf.robots.robot import Robot
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.scene import Scene

PEN = Maze(
    name="pen",
    bounds=(-1.0, -1.0, 1.0, 1.0),
    start=(0.0, 0.0),
    goal=(0.9, 0.9),
    goal_radius=1e-6,
    corridor=1.0,
)
"""Four walls to train among. Its unit is a body length."""


def placed(
    robot: Robot, pose: str = "home", position: ArrayLike = (0.0, 0.0), heading: float = 0.0
) -> Floats:
    if pose not in robot.poses:
        raise unknown("pose", pose, robot.poses)
    qpos = robot.poses[pose].copy()
    if not robot.planar:
        qpos[:2] += np.asarray(position)
        turn = np.array([math.cos(heading / 2), 0.0, 0.0, math.sin(heading / 2)])
        mujoco.mju_mulQuat(qpos[3:7], turn, qpos[3:7].copy())
    return qpos


def touches_wall(scene: Scene, qpos: Floats, data: mujoco.MjData | None = None) -> bool:
    model, data = scene.model, data or mujoco.MjData(scene.model)
    data.qpos = qpos
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    return bool((model.geom_contype[data.contact.geom[data.contact.exclude == 0]] == WALL_BIT).any())


def poses_by_walls(robot: Robot, pen: Scene, count: int = 128) -> Floats:
    """Rest poses in the pen, each slid in a random direction until it touches a wall."""
    rng, data = np.random.default_rng(0), mujoco.MjData(pen.model)
    poses = np.empty((count, pen.model.nq))
    for pose in poses:
        heading, bearing = rng.uniform(0.0, math.tau, 2)
        towards = np.array([math.cos(bearing), math.sin(bearing)])
        free, blocked = 0.0, robot.length / np.abs(towards).max()
        for _ in range(6):
            distance = (free + blocked) / 2
            touches = touches_wall(pen, placed(robot, "home", distance * towards, heading), data)
            free, blocked = (free, distance) if touches else (distance, blocked)
        pose[:] = placed(robot, "home", free * towards, heading)
    return poses
