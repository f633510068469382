"""Measures an exported skill in your own model file, with plain MuJoCo and onnxruntime, and no lsf.

    python examples/measure_export.py MODEL.xml walk.onnx [--push 0.8]
    python examples/measure_export.py MODEL.xml get-up.onnx --get-up [--seconds 8.6]

docs/skills.md defines the measures. A floor is added if the file has none, and visual meshes are left out.
"""

import argparse
import json

import mujoco
import numpy as np
import onnxruntime
from mujoco.batch import Batch
from scipy.spatial.transform import Rotation


def load(path):
    spec = mujoco.MjSpec.from_file(path)
    for geom in spec.geoms:
        if geom.meshname and not (geom.contype or geom.conaffinity) and geom.parent.explicitinertial:
            spec.delete(geom)
    for mesh in spec.meshes:
        if not any(geom.meshname and mesh.name in (geom.meshname, "") for geom in spec.geoms):
            spec.delete(mesh)
    if not spec.worldbody.geoms:
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    return spec.compile()


class Robots:
    """Copies of the model under the exported controller, standing in its rest pose."""

    def __init__(self, model, controller, count):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(controller, options)
        self.meta = {k: json.loads(v) for k, v in self.session.get_modelmeta().custom_metadata_map.items()}
        self.model, self.batch, self.period = model, Batch(model, count, nthread=1), self.meta["period"]
        self.joints = np.array([model.joint(name).id for name in self.meta["joints"]])
        self.q, self.v = model.jnt_qposadr[self.joints], model.jnt_dofadr[self.joints]
        self.actuators = [model.actuator_trnid[:, 0].tolist().index(joint) for joint in self.joints]
        self.memory = np.zeros((count, self.session.get_inputs()[-1].shape[1]), np.float32)
        self.qpos, self.qvel = self.batch.qpos, self.batch.qvel
        self.qpos[:, :7], self.qpos[:, self.q] = [0, 0, *self.meta["root"]], self.meta["rest"]

    def hold(self, targets):
        """A position actuator is given the target, and a motor the torque, at every physics step."""
        meta, model, limit = self.meta, self.model, np.array(self.meta["torque_limit"])
        is_servo, gear = (
            model.actuator_biasprm[self.actuators, 1] != 0,
            model.actuator_gear[self.actuators, 0],
        )
        for _ in range(round(self.period / model.opt.timestep)):
            torque = meta["kp"] * (targets - self.qpos[:, self.q]) - meta["kd"] * self.qvel[:, self.v]
            self.batch.ctrl[:, self.actuators] = np.where(
                is_servo, targets, torque.clip(-limit, limit) / gear
            )
            self.batch.step()

    def act(self, commands):
        inputs = {
            "quaternion": self.qpos[:, 3:7],
            "gyro": self.qvel[:, 3:6],
            "joint_pos": self.qpos[:, self.q],
            "joint_vel": self.qvel[:, self.v],
            "command": commands,
            "memory": self.memory,
        }
        targets, self.memory = self.session.run(None, {k: v.astype(np.float32) for k, v in inputs.items()})
        self.hold(targets)

    def pose(self):
        """The tilt from the rest pose, the share of its height, and the velocity in the heading frame."""
        now, rest = (
            Rotation.from_quat(q, scalar_first=True) for q in (self.qpos[:, 3:7], self.meta["root"][1:])
        )
        turned = (now * rest.inv()).as_matrix()
        level = Rotation.from_euler("z", np.arctan2(turned[:, 1, 0], turned[:, 0, 0])[:, None]).inv()
        velocity = level.apply(self.qvel[:, :3].copy())
        velocity[:, 2] = now.apply(self.qvel[:, 3:6].copy())[:, 2]
        return np.arccos(turned[:, 2, 2].clip(-1, 1)), self.qpos[:, 2] / self.meta["root"][0], velocity


def walk(robots, rng, push=0.0, share=1.0):
    count, period = len(robots.qpos), robots.period
    smooth, up, errors = np.zeros((count, 3)), np.ones(count, bool), []
    for tick in range(round(20 / period)):
        if (since := tick % round(3 / period)) == 0:
            commands = share * rng.uniform(-1, 1, (count, 3)) * robots.meta["command_range"]
        angles, pushed = rng.uniform(0, 2 * np.pi, count), rng.random(count) < period / 4
        robots.qvel[:, :2] += push * pushed[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        robots.act(commands)
        tilt, height, velocity = robots.pose()
        up &= (tilt < np.radians(53)) & (height > 0.55)
        smooth += 8 * period * (velocity - smooth)
        if since * period >= 1:
            errors.append((smooth - commands)[up])
    errors = np.concatenate(errors)
    return np.hypot(errors[:, 0], errors[:, 1]).mean(), np.abs(errors[:, 2]).mean(), up.mean()


def get_up(robots, rng, seconds):
    model, count, data = robots.model, len(robots.qpos), mujoco.MjData(robots.model)
    angles = rng.uniform(*model.jnt_range[robots.joints].T, (count, len(robots.joints)))
    robots.qpos[:, 3:7], robots.qpos[:, robots.q] = Rotation.random(count, rng=rng).as_quat(), angles
    for qpos in robots.qpos:  # Higher, if it would touch the floor.
        data.qpos = qpos
        mujoco.mj_fwdPosition(model, data)
        qpos[2] -= data.contact.dist[(model.geom_bodyid[data.contact.geom] == 0).any(axis=1)].min(initial=0)
    for _ in range(round(1 / robots.period)):
        robots.hold(angles)
    success = np.ones(count, bool)
    for left in np.arange(round(seconds / robots.period), 0, -1) * robots.period:
        robots.act(np.zeros((count, 3)))
        if left <= 1:
            tilt, height, _ = robots.pose()
            success &= (
                (tilt < np.radians(15)) & (height > 0.85) & (abs(robots.qvel[:, robots.v]) < 1).all(axis=1)
            )
    return success.mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("controller")
    parser.add_argument("--push", type=float, help="m/s")
    parser.add_argument("--get-up", action="store_true")
    parser.add_argument("--seconds", type=float, default=6.0, help="to get up in")
    parser.add_argument("--robots", type=int, default=40)
    given = parser.parse_args()
    model, rng = load(given.model), np.random.default_rng(0)

    def robots(count=given.robots):
        return Robots(model, given.controller, count)

    if given.get_up:
        print(f"got up: {get_up(robots(), rng, given.seconds):.1%}")
    else:
        print("miss: {:.3f} m/s, {:.3f} rad/s; stayed up: {:.1%}".format(*walk(robots(), rng)))
        print(f"drift at command zero: {walk(robots(1), rng, share=0.0)[0]:.4f} m/s")
        if given.push:
            print(f"stayed up under pushes: {walk(robots(), rng, given.push)[2]:.1%}")
