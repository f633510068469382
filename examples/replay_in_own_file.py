"""Learns a sprint for a robot, and plays its targets in the robot's own file, in plain MuJoCo.

Usage: python examples/replay_in_own_file.py examples/dog.xml [EPISODES [SEED]]

The file keeps its own step, solver and actuators, which are motors or position actuators on joints.
If it has no floor, it gets a plane.
"""

import sys

import mujoco
import numpy as np

import lsf


def own_model(path: str) -> mujoco.MjModel:
    spec = mujoco.MjSpec.from_file(path)
    if not any(geom.type == mujoco.mjtGeom.mjGEOM_PLANE for geom in spec.geoms):
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    return spec.compile()


def replay(model: mujoco.MjModel, saved: dict[str, np.ndarray]) -> np.ndarray:
    """The root's position and quaternion at each of the trajectory's times."""
    data, joints = mujoco.MjData(model), model.actuator_trnid[:, 0]
    order = [saved["joints"].tolist().index(model.joint(joint).name) for joint in joints]
    angles, speeds = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
    is_motor, gear = model.actuator_biasprm[:, 1] == 0, model.actuator_gear[:, 0]
    kp, kd, (low, high) = saved["kp"][order], saved["kd"][order], saved["torque_range"][order].T
    data.qpos, data.qvel = saved["qpos"][0], saved["qvel"][0]
    roots = [data.qpos[:7].copy()]
    for targets, until in zip(saved["ctrl"][:, order], saved["time"][1:], strict=False):
        while data.time < until - model.opt.timestep / 2:
            torque = np.clip(kp * (targets - data.qpos[angles]) - kd * data.qvel[speeds], low, high)
            data.ctrl = np.where(is_motor, torque / (gear * model.actuator_gainprm[:, 0]), targets * gear)
            mujoco.mj_step(model, data)
        roots.append(data.qpos[:7].copy())
    return np.array(roots)


def summary(roots: np.ndarray, seconds: float) -> str:
    """The speed along the path, taken over ten equal parts of it, and the largest tilt from upright."""
    marks = roots[np.linspace(0, len(roots) - 1, 11).astype(int), :2]
    speed = np.linalg.norm(np.diff(marks, axis=0), axis=1).sum() / seconds
    straight = np.linalg.norm(marks[-1] - marks[0]) / seconds
    tilt = np.degrees(np.arccos((1 - 2 * (roots[:, 4:6] ** 2).sum(axis=1)).clip(-1, 1))).max()
    return f"{straight:.2f} m/s from start to end, {speed:.2f} along its path, tilting up to {tilt:.0f}°"


if __name__ == "__main__":
    robot, *numbers = sys.argv[1:]
    options = dict(zip(("episodes", "seed"), map(int, numbers), strict=False))
    run = lsf.pretrain("sprint", robot=robot, strategies=["gait", "accelerating", "freeing"], **options)
    lsf.evaluate(run, trajectory=run.path / "sprint.npz")
    saved = dict(np.load(run.path / "sprint.npz"))
    print("in lsf:     ", summary(saved["qpos"][:, :7], saved["time"][-1]))
    print("in its file:", summary(replay(own_model(robot), saved), saved["time"][-1]))
