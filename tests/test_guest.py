"""lsf leaves the user's process as it found it, and survives in its children."""

import logging
import os
import subprocess
import sys

import gymnasium
import joblib
import mujoco
import numpy as np
import pytest
import threadpoolctl

import lsf
from lsf.cli import main
from lsf.compiling import kernel
from lsf.envs.registry import ENVIRONMENTS
from lsf.experiments import runner
from lsf.experiments.folder import Job
from lsf.worlds.mujoco_api import MujocoError, mj_resetData, mj_step

pytestmark = pytest.mark.usefixtures("no_reports")

BALL = "<mujoco><worldbody><body><freejoint/><geom size='1'/></body></worldbody></mujoco>"
HOP = {"name": "hop", "duration": 0.5, "reward": {"advance": 1}, "strategies": ["gait"]}


@kernel
def reset_and_step(model, data):
    mj_resetData(model, data)
    mj_step(model, data)


def test_a_run_leaves_joblib_mujoco_blas_and_the_environment_as_they_were(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    model = mujoco.MjModel.from_xml_string(BALL)
    data, threads = mujoco.MjData(model), threadpoolctl.threadpool_info()[0]["num_threads"]
    environment = dict(os.environ)
    lsf.pretrain(HOP, episodes=1, jobs=1)
    lsf.maze("easy1", episodes=1, runs=2, jobs=2)
    assert joblib.Parallel(2)(joblib.delayed(abs)(each) for each in (-1, -2)) == [1, 2]
    assert os.environ == environment and threadpoolctl.threadpool_info()[0]["num_threads"] == threads
    data.qvel[0] = np.nan
    mujoco.mj_step(model, data, 100)
    assert data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration > 0
    assert mujoco.get_mju_user_warning() is None and "QVEL" in "".join(capfd.readouterr())


def test_the_command_line_gives_the_logger_back(caplog):
    main(["--version"])
    logging.getLogger("lsf").warning("heard")
    assert caplog.messages == ["heard"]


def test_an_error_of_mujoco_is_an_exception_after_which_it_works_again():
    model = mujoco.MjModel.from_xml_string(BALL)
    data = mujoco.MjData(model)
    model.opt.integrator = 99
    with pytest.raises(MujocoError, match="invalid integrator"):
        reset_and_step(model._address, data._address)
    model.opt.integrator = 0
    reset_and_step(model._address, data._address)
    assert data.time == model.opt.timestep


def test_an_error_of_mujoco_fails_the_run_and_loses_nothing_saved(tmp_path, monkeypatch, caplog):
    def spoil_after_saving(path, content, write=runner.write_file):
        write(path, content)
        for model in models:
            model.opt.integrator = 99

    def recorded(model, *arguments, make=mujoco.MjData.__init__):
        make(model, *arguments)
        models.append(model.model)

    models = []
    with monkeypatch.context() as patch, pytest.raises(lsf.LsfError, match="1 of 1 runs failed"):
        patch.setattr(mujoco.MjData, "__init__", recorded)
        patch.setattr(runner, "FIRST_SLICE_SECONDS", 0.0)
        patch.setattr(runner, "write_file", spoil_after_saving)
        lsf.pretrain(HOP, episodes=32, jobs=1, out=tmp_path)
    assert "MuJoCo stopped with an error: invalid integrator" in caplog.text
    assert len(lsf.Run(tmp_path).records(Job(0, 0))[0].episodes) == 16
    assert len(lsf.resume(tmp_path, jobs=1).episodes["return"]) == 32


def test_every_environment_works_in_processes_of_each_kind(tmp_path):
    (tmp_path / "script.py").write_text("""
import functools, multiprocessing, gymnasium, lsf
from lsf.envs.registry import ENVIRONMENTS

def play(name):
    env = gymnasium.make(name)
    env.reset(seed=0), env.action_space.seed(0)
    return str(env.step(env.action_space.sample()))

if __name__ == "__main__":
    expected = list(map(play, ENVIRONMENTS))
    for method in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(play, ENVIRONMENTS) == expected, method
    fork = {"context": "fork" if "fork" in multiprocessing.get_all_start_methods() else None}
    envs = gymnasium.make_vec("lsf/PointMaze-v0", 2, "async", vector_kwargs=fork)
    envs.reset(seed=0), envs.step(envs.action_space.sample()), envs.close()
""")
    subprocess.run([sys.executable, tmp_path / "script.py"], check=True, timeout=600)


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_an_environment_states_its_time_limit_and_refuses_unknown_options(name):
    env = gymnasium.make(name)
    assert env.spec.max_episode_steps == env.unwrapped.max_episode_steps > 1
    with pytest.raises(lsf.InputError, match="unknown option of reset 'seed'"):
        env.reset(options={"seed": 1})
