"""One contract for every controller, and its export."""

import copy
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import ROBOTS, fusion_of, plan_of
from scipy.spatial.transform import Rotation

import lsf
from lsf.control.drive import drives
from lsf.control.export import to_onnx
from lsf.learning.boltzmann import Schedule
from lsf.robots import mjcf
from lsf.robots.robot import load_robot
from lsf.worlds.state import OBSERVATION

OWN = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "own_controller.py"))["Levelling"]
QUICK = {"name": "quick", "duration": 1.0, "reward": {"advance": 1.0}}
LEARNED = {
    "gait 4": (QUICK, "gait"),
    "gait 3": (QUICK | {"stride": 0.5}, "gait"),
    "dcob 3": (QUICK, "scratch"),
    "wf-dcob 6": (QUICK | {"maximum_norm": True}, "scratch"),
    "feedback": ("walk", "feedback"),
    "linear": (QUICK, "linear"),
    "keyframes": ({"name": "up", "fallen": 0.02, "duration": 0.3, "reward": {"rise": 1}}, "keyframes"),
}
EXPORTED = list(LEARNED)
LEARNED["levelling"] = (QUICK, "Levelling")


@pytest.fixture(scope="module")
def made():
    """By name: a controller that has learned for a turn, and its robot."""
    wheeled = load_robot("omniwheel")
    made = {
        "drive": (drives(mjcf.compile_model(wheeled.xml, {}), wheeled.tick, 4, 0.1)[0].controller, wheeled)
    }
    for name, (recipe, strategy) in LEARNED.items():
        robot = str(ROBOTS / "quadruped.xml") if strategy in ("feedback", "keyframes") else "humanoid"
        settings = {"strategies": [strategy], "feedback.robots": 16}
        fusion = fusion_of(plan_of({"recipe": recipe}, robot=robot, trust=[OWN], settings=settings))
        behavior = next(each for each in fusion.candidates() if name.startswith(each.name))
        behavior.train(fusion.context, 32, fusion.rng)
        if "actor" in behavior.arrays:  # Or the network would hardly show beside the nominal stepping.
            behavior.arrays["actor"] += fusion.rng.normal(0, 0.03, len(behavior.arrays["actor"]))
        made[name] = behavior.compiled_controller(fusion.context.task.machine), fusion.context.task.machine
    return made


def sensed(robot, count=300):
    """Yields what a robot's sensors might give, and the observation that lsf makes of it."""
    rng, joints = np.random.default_rng(0), len(robot.joint_qpos)
    for tick in range(count):
        turn = Rotation.from_rotvec(rng.normal(0, 0.7, 3))
        raw = {
            "quaternion": turn.as_quat(scalar_first=True),
            "gyro": rng.normal(size=3),
            "joint_pos": robot.rest_targets() + rng.normal(0, 0.3, joints),
            "joint_vel": rng.normal(0, 2, joints),
            "command": rng.uniform(-0.3, 0.3, 3) * (tick % 40 < 30),
        }
        observation = np.zeros(1, OBSERVATION)
        observation["joints"], observation["gyro"] = joints, robot.axes @ raw["gyro"]
        observation["gravity"] = robot.axes @ turn.inv().apply([0, 0, -1])
        observation["joint_pos"][0, :joints], observation["joint_vel"][0, :joints] = (
            raw["joint_pos"],
            raw["joint_vel"],
        )
        yield raw, observation


def actions(controller, robot, memory, inputs):
    rng, rows = np.random.default_rng(1), []
    for raw, observation in inputs:
        rows.append(np.full(len(robot.joint_qpos), np.nan))
        controller.act(observation[0], raw["command"], memory, rows[-1], rng)
    return np.array(rows)


@pytest.mark.parametrize("name", ["drive", *LEARNED])
def test_a_controller_is_a_function_of_its_arguments(name, made):
    controller, robot = made[name]
    inputs, memory = list(sensed(robot)), np.zeros(controller.memory_size)
    untouched = copy.deepcopy(inputs)
    first = actions(controller, robot, memory, inputs[:45])
    assert 0 < controller.period < 0.05 and np.isfinite(first).all() and np.ptp(first, axis=0).max() > 0.01
    midway = memory.copy()
    rest = actions(controller, robot, memory, inputs[45:])
    np.testing.assert_array_equal(actions(controller, robot, 0 * memory, inputs[:45]), first)
    np.testing.assert_array_equal(actions(controller, robot, midway, inputs[45:]), rest)
    for (raw, observation), (raw_before, before) in zip(inputs, untouched, strict=True):
        assert observation == before and (raw["command"] == raw_before["command"]).all()


@pytest.mark.parametrize("name", EXPORTED)
def test_an_exported_controller_acts_as_its_kernel_does(name, made, rng):
    runtime = pytest.importorskip("onnxruntime")
    controller, robot = made[name]
    if "dcob" in name:  # Greedy on values that have no ties.
        policy = controller.policy
        policy.values.parameters[: len(policy.policy) * len(controller.dcob.radii)] = rng.normal(
            size=len(policy.policy) * len(controller.dcob.radii)
        )
        controller = controller._replace(
            policy=policy._replace(rates=policy.rates._replace(temperature=Schedule(0.0)))
        )
    session = runtime.InferenceSession(to_onnx(controller, robot, "home", [1, 1, 1]))
    assert json.loads(session.get_modelmeta().custom_metadata_map["period"]) == pytest.approx(
        controller.period
    )
    memory, exported = np.zeros((2, session.get_inputs()[-1].shape[1]), np.float32), []
    for raw, _ in sensed(robot):
        batch = {key: np.array([value, value], np.float32) for key, value in raw.items()}
        targets, memory = session.run(["targets", "next_memory"], batch | {"memory": memory})
        exported.append(targets[1])
    wanted = actions(controller, robot, np.zeros(controller.memory_size), sensed(robot))
    np.testing.assert_allclose(exported, wanted, atol=2e-4)


def test_a_controller_in_python_is_not_exported(made):
    with pytest.raises(lsf.InputError, match="not a controller in Python"):
        to_onnx(*made["levelling"], "home", [0, 0, 0])
