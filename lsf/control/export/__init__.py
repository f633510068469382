"""A controller as one ONNX file that works without lsf. docs/export.md states the format."""

import json
from collections.abc import Sequence

import mujoco
import numpy as np

from lsf.control.controller import Controller
from lsf.control.dcob import DcobController
from lsf.control.export.controllers import Inputs, act, memory_size
from lsf.control.export.graph import Graph
from lsf.control.gait import Gait
from lsf.robots.robot import Robot

_NO_LIMIT = 1e30
"""JSON has no infinity."""


def to_onnx(controller: Controller, robot: Robot, pose: str, command_range: Sequence[float]) -> bytes:
    controller = _in_step(controller, robot.period_near(controller.period))
    graph, count, size = Graph(), len(robot.joints), memory_size(controller)
    sizes = {"quaternion": 4, "gyro": 3, "joint_pos": count, "joint_vel": count, "command": 3, "memory": size}
    quaternion, gyro, *others = (graph.input(name, each) for name, each in sizes.items())
    w, x, y, z = (quaternion[index] for index in range(4))
    down = ((w * y - x * z) * 2.0).join((y * z + w * x) * -2.0, x * x + y * y - w * w - z * z)
    targets, memory = act(controller, Inputs(down @ robot.axes.T, gyro @ robot.axes.T, *others))

    model, data = robot.model, mujoco.MjData(robot.model)
    data.qpos = robot.poses[pose]
    mujoco.mj_kinematics(model, data)
    root, torques = data.body(robot.root), robot.torque_range.clip(-_NO_LIMIT, _NO_LIMIT)
    metadata = {
        "joints": list(robot.joints),
        "period": round(controller.period, 9),
        "kp": robot.kp.tolist(),
        "kd": robot.kd.tolist(),
        "torque_limit": np.abs(torques).max(axis=1).tolist(),
        "torque_range": torques.tolist(),
        "rest": data.qpos[robot.joint_qpos].tolist(),
        "root": [root.xpos[2], *root.xquat],
        "command_range": list(command_range),
    }
    outputs = {"targets": (targets, count), "next_memory": (memory, size)}
    return graph.model(
        outputs, {key: json.dumps(value) for key, value in metadata.items()}
    ).SerializeToString()


def _in_step(controller: Controller, period: float) -> Controller:
    """The same motion at a period that the user's physics step divides. Feedback is trained at one."""
    match controller:
        case Gait():
            ticks = round(controller.stride_ticks * controller.period / period)
            return controller._replace(period=period, stride_ticks=ticks)
        case DcobController():
            return controller._replace(period=period, dcob=controller.dcob._replace(period=period))
    return controller
