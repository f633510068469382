"""Poses in which a fallen robot lies."""

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.robots.robot import Robot
from lsf.worlds.scene import Scene

_HOLD_SECONDS = 1.0


def fallen_poses(robot: Robot, scene: Scene, count: int, rng: np.random.Generator) -> Floats:
    """qpos after a drop from standing height, in any orientation, holding any joint angles for a second."""
    model, data = scene.model, mujoco.MjData(scene.model)
    floor, poses = model.geom(scene.floor).id, np.empty((count, model.nq))
    for pose in poses:
        mujoco.mj_resetData(model, data)
        data.qpos = robot.poses["home"]
        data.qpos[3:7] = (turn := rng.normal(size=4)) / np.linalg.norm(turn)
        data.qpos[robot.joint_qpos] = data.ctrl = rng.uniform(robot.target_low, robot.target_high)
        mujoco.mj_fwdPosition(model, data)
        data.qpos[2] -= data.contact.dist[(data.contact.geom == floor).any(axis=1)].min(initial=0.0)
        mujoco.mj_step(model, data, round(_HOLD_SECONDS / model.opt.timestep))
        pose[:] = data.qpos
    poses[:, :2] = 0.0
    return poses
