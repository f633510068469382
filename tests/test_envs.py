import copy
import importlib.util
import pickle
import subprocess
import sys
import unittest
import warnings

import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import lsf
from lsf.envs.registry import ENVIRONMENTS

WITH_MUJOCO = [name for name in ENVIRONMENTS if "Humanoid" in name or "Omniwheel" in name]
ROOM = {"bounds": [0, 0, 4, 4], "start": [2, 1], "goal": [2, 3], "corridor": 1}


def play(env, seed, actions):
    steps = [(env.reset(seed=seed)[0], 0.0)]
    for action in actions:
        observation, reward, terminated, truncated, _ = env.step(action)
        steps.append((observation, reward))
        if terminated or truncated:
            break
    return steps


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_every_environment_keeps_gymnasiums_contract(name):
    with gymnasium.make(name, render_mode="rgb_array").unwrapped as env:
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)
            # Joint angles are left in radians, and speeds have no bound.
            warnings.filterwarnings("ignore", ".*(symmetric and normalized|infinity)")
            check_env(env, skip_render_check=True, skip_close_check=True)
        env.action_space.seed(0)
        actions = [env.action_space.sample() for _ in range(12)]
        first = play(env, 1, actions)
        assert all(observation in env.observation_space for observation, _ in first)
        moved = env.render()
        np.testing.assert_equal(play(env, 1, actions), first)
        env.reset(seed=1)
        assert (moved.shape, moved.dtype) == ((480, 640, 3), np.uint8)
        assert (env.render() != moved).any()
        for bad in (-1, 99, np.full(17, np.nan)):
            with pytest.raises(lsf.InputError, match="action"):
                env.step(bad)


def test_the_goal_terminates_and_the_time_limit_truncates():
    env = gymnasium.make("lsf/PointMaze-v0", maze=ROOM, settings={"maze.time_limit": 3})
    north, south = (env.unwrapped.action_names.index(name) for name in ("90°", "270°"))
    env.reset()
    assert env.step(north)[0] == pytest.approx([2, 2.1])
    _, reward, terminated, truncated, info = env.step(north)
    assert (reward, terminated, truncated) == (pytest.approx(1 - 11 * 0.000225), True, False)
    assert info == {"outcome": "goal", "is_success": True}
    env.reset()
    assert [env.step(a)[2:4] for a in (north, south, north)][-1] == (False, True)
    assert env.spec.max_episode_steps == 3


def test_reset_takes_a_start_and_a_goal_for_one_episode():
    env = gymnasium.make("lsf/PointMaze-v0", maze=ROOM)
    north = env.unwrapped.action_names.index("90°")
    assert env.reset(options={"start": (3, 0), "goal": np.array([2, 0])})[0] == pytest.approx([0.5, 0.5])
    assert env.step(north)[4]["is_success"]
    assert env.reset()[0] == pytest.approx(ROOM["start"])
    assert not env.step(north)[4]["is_success"]
    with pytest.raises(lsf.InputError, match="goal"):
        env.reset(options={"goal": (9, 9)})


def test_a_motion_step_is_a_tick_of_plain_mujoco_rewarded_by_the_recipe():
    recipe = {"reward": {"travel": 2.0}, "duration": 0.2}
    env = gymnasium.make("lsf/HumanoidCrawl-v0", recipe=recipe).unwrapped
    model, length = env.stage["scene"].model, env.stage["robot"].length
    data, action = mujoco.MjData(model), env.action_space.high / 4
    steps = play(env, 0, [action] * 50)
    assert len(steps) == 1 + 20
    data.qpos, data.ctrl = steps[0][0][: model.nq], action
    mujoco.mj_step(model, data, round(0.2 / model.opt.timestep))
    np.testing.assert_allclose(steps[-1][0], [*data.qpos, *data.qvel, 0.2], atol=1e-9)
    travelled = np.hypot(*np.diff([observation[:2] for observation, _ in steps], axis=0).T).sum()
    assert sum(reward for _, reward in steps) == pytest.approx(2 * travelled / length, rel=0.1)


@pytest.mark.parametrize("imports", ["lsf, gymnasium", "gymnasium, lsf"])
def test_importing_lsf_registers_the_names_and_loads_nothing_heavy(imports):
    first, second = imports.split(", ")
    script = (
        f"import sys, {first}; assert '{second}' not in sys.modules; import {second};"
        "gymnasium.spec('lsf/Push-v0'); assert not {'numba', 'mujoco'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", WITH_MUJOCO)
def test_the_mujoco_environments_keep_dm_envs_contract(name):
    pytest.importorskip("tree", reason="dm-tree has no build for this Python")
    from dm_env.test_utils import EnvironmentTestMixin

    env = lsf.dm_environment(name, seed=0)

    class Contract(EnvironmentTestMixin, unittest.TestCase):
        def make_object_under_test(self):
            return type(env)(env._env, 0)

    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(Contract).run(result)
    assert result.testsRun > 0
    assert result.wasSuccessful(), result.errors + result.failures


@pytest.mark.skipif(not importlib.util.find_spec("dm_control"), reason="dm-control is not installed")
def test_the_loop_of_dm_controls_viewer_drives_the_physics_and_frames_still_come():
    # In another process, since dm_control picks a GL backend and takes over MuJoCo's callbacks.
    script = f"""
import gymnasium, lsf, pytest
from dm_control.viewer.runtime import Runtime
for name in {WITH_MUJOCO}:
    env = lsf.dm_environment(name, seed=0)
    Runtime(env).tick(0.005, paused=False)
    assert env.physics.time() == pytest.approx(env.control_timestep())
    assert (env.physics.data.qpos == env._env.simulation.body.qpos).all()
env = gymnasium.make(name, render_mode="rgb_array")
env.reset()
env.render()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_time_out_keeps_the_discount_and_the_next_step_starts_again():
    env = lsf.dm_environment("lsf/HumanoidTurn-v0", settings={"recipe": {"duration": 0.1, "stride": 0.1}})
    steps = [env.step(np.zeros(17, np.float32)) for _ in range(12)]
    assert [step.step_type.name for step in steps] == ["FIRST", *["MID"] * 9, "LAST", "FIRST"]
    assert steps[-2].discount == 1.0


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_a_copy_goes_on_from_the_same_state_and_leaves_the_original_alone(name):
    env, twin = gymnasium.make(name), gymnasium.make(name)
    env.action_space.seed(0)
    first, second, third = (env.action_space.sample() for _ in range(3))
    for each in (env, twin):
        each.reset(seed=0)
        each.reset()
        each.step(first)
    expected = [twin.step(second)[0], twin.step(third)[0], twin.reset()[0]]
    for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        np.testing.assert_array_equal([each.step(second)[0], each.step(third)[0], each.reset()[0]], expected)
