"""Learns a sprint for a robot, and plays its targets in the robot's own file, in plain MuJoCo.

Usage: python examples/replay_in_own_file.py examples/dog.xml [EPISODES [SEED]]

The file keeps its own step, solver and actuators, which are motors or position actuators on joints.
If it has no floor, it gets a plane.
"""

import sys

import mujoco
import numpy as np

import lsf

STARTS = 9


def own_model(path: str) -> mujoco.MjModel:
    spec = mujoco.MjSpec.from_file(path)
    if not any(geom.type == mujoco.mjtGeom.mjGEOM_PLANE for geom in spec.geoms):
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    return spec.compile()


def replay(model: mujoco.MjModel, saved: dict[str, np.ndarray], seed: int) -> np.ndarray:
    """The root's position and quaternion at each of the trajectory's times, from a disturbed start."""
    data, joints = mujoco.MjData(model), model.actuator_trnid[:, 0]
    order = [saved["joints"].tolist().index(model.joint(joint).name) for joint in joints]
    angles, speeds = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
    is_motor, gear = model.actuator_biasprm[:, 1] == 0, model.actuator_gear[:, 0]
    kp, kd, (low, high) = saved["kp"][order], saved["kd"][order], saved["torque_range"][order].T
    data.qpos, data.qvel = saved["qpos"][0], saved["qvel"][0]
    data.qpos[angles] += np.random.default_rng(seed).uniform(-0.01, 0.01, len(order))[order]
    roots = [data.qpos[:7].copy()]
    for targets, until in zip(saved["ctrl"][:, order], saved["time"][1:], strict=False):
        while data.time < until - model.opt.timestep / 2:
            torque = np.clip(kp * (targets - data.qpos[angles]) - kd * data.qvel[speeds], low, high)
            data.ctrl = np.where(is_motor, torque / (gear * model.actuator_gainprm[:, 0]), targets * gear)
            mujoco.mj_step(model, data)
        roots.append(data.qpos[:7].copy())
    return np.array(roots)


def summary(model: mujoco.MjModel, saved: dict[str, np.ndarray]) -> str:
    """Median speeds over several starts, and how many of them tipped past a right angle."""
    roots, seconds = np.array([replay(model, saved, seed) for seed in range(STARTS)]), saved["time"][-1]
    straight = np.linalg.norm(roots[:, -1, :2] - roots[:, 0, :2], axis=1) / seconds
    marks = roots[:, np.linspace(0, roots.shape[1] - 1, 11).astype(int), :2]
    along = np.linalg.norm(np.diff(marks, axis=1), axis=2).sum(axis=1) / seconds
    falls = ((roots[..., 4:6] ** 2).sum(axis=2) > 0.5).any(axis=1).sum()
    return (
        f"{np.median(straight):.2f} m/s from start to end, {np.median(along):.2f} along its path, "
        f"{falls} falls in {STARTS}"
    )


if __name__ == "__main__":
    robot, *numbers = sys.argv[1:]
    options = dict(zip(("episodes", "seed"), map(int, numbers), strict=False))
    run = lsf.pretrain("sprint", robot=robot, strategies=["gait", "accelerating", "freeing"], **options)
    lsf.evaluate(run, trajectory=run.path / "sprint" / "motion.npz")
    saved = dict(np.load(run.path / "sprint" / "motion.npz"))
    scene = mujoco.MjModel.from_xml_string(
        str(saved["xml"]), {file.name: file.read_bytes() for file in run.path.glob("sprint/*")}
    )
    print("in lsf:     ", summary(scene, saved))
    print("in its file:", summary(own_model(robot), saved))
