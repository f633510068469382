"""Runs on a real Dask scheduler, on loopback."""

import contextlib
import os
import signal
import subprocess
import sys
import threading

import cloudpickle
import pytest
import threadpoolctl
from helpers import MAZES, contents

import lsf
from lsf.experiments import cluster, runner
from lsf.experiments.process import learning_mode

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("no_reports")


@pytest.fixture(scope="module")
def local(tmp_path_factory, no_reports):
    return contents(lsf.run(MAZES, out=tmp_path_factory.mktemp("local"), jobs=1))


def started(workers, processes=False, threads=1):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        processes=processes,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
    )


def after_the_first_slice(monkeypatch, blow):
    """Returns a list that is empty once the blow has been struck."""
    blows, write = [blow], runner.write_file

    def write_and_strike(path, content):
        write(path, content)
        if blows:
            blows.pop()()

    monkeypatch.setattr(runner, "write_file", write_and_strike)
    monkeypatch.setattr(runner, "FIRST_SLICE_SECONDS", 0.0)
    return blows


def test_workers_in_another_folder_give_the_same_run_even_if_one_is_killed(local, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    with started(2, processes=True) as dask:
        monkeypatch.chdir(tmp_path)
        blows = after_the_first_slice(monkeypatch, lambda: os.kill(dask.workers[0].pid, signal.SIGKILL))
        run = lsf.run(MAZES, out="run", scheduler=dask.scheduler_address)
    assert not blows and contents(run) == local
    assert not list((tmp_path / "elsewhere").iterdir())


def test_the_threads_of_one_worker_share_no_environment(tmp_path):
    tasks = [{"world": "gym:MountainCar-v0", "episodes": 20}]
    experiment = {"runs": 8, "tasks": tasks, "settings": {"gym.time_limit": 10}}
    alone = lsf.run(experiment, out=tmp_path / "alone", jobs=1)
    with started(1, threads=3) as dask:
        together = lsf.run(experiment, out=tmp_path / "together", scheduler=dask.scheduler_address)
    assert contents(together) == contents(alone)


def test_blas_keeps_to_one_thread_until_the_last_slice_ends():
    def threads():
        return {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

    with threadpoolctl.threadpool_limits(2), contextlib.ExitStack() as later:
        with learning_mode():
            later.enter_context(learning_mode())
        assert threads() == {1}
        later.close()
        assert threads() == {2}


def test_a_run_that_loses_its_scheduler_stops_and_can_be_resumed(local, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECTION_SECONDS", 2)
    with started(1) as dask, pytest.raises(lsf.LsfError, match="lost the Dask scheduler"):
        after_the_first_slice(monkeypatch, dask.close)
        lsf.run(MAZES, out=tmp_path, scheduler=dask.scheduler_address)
    assert contents(lsf.resume(tmp_path, jobs=1)) == local


def test_a_run_waits_for_workers_and_says_so_once(local, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.05)
    with started(0) as dask:
        said = []

        def join_late(message, *_):
            said.append(message)
            threading.Timer(0.2, dask.scale, [1]).start()

        monkeypatch.setattr(runner.log, "warning", join_late)
        run = lsf.run(MAZES, out=tmp_path, scheduler=dask.scheduler_address)
    assert said == ["Waiting for workers to join %s."] and contents(run) == local


def test_a_worker_with_another_version_learns_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "installed_versions", lambda: {"mujoco": "1.5"})
    with started(1) as dask, pytest.raises(lsf.LsfError, match=r"has mujoco [\d.]+; install mujoco 1\.5"):
        lsf.run(MAZES, out=tmp_path, scheduler=dask.scheduler_address)
    assert not list(tmp_path.glob("library/*/*.npz"))


def test_a_worker_without_lsf_can_tell_that_it_has_none():
    task = cloudpickle.dumps(cluster._call_if_installed({"no-such-package": "1"}))
    code = "import pickle, sys; sys.modules['lsf'] = None; print(pickle.load(sys.stdin.buffer)(b''))"
    done = subprocess.run([sys.executable, "-c", code], input=task, capture_output=True, check=True)
    assert b"has no no-such-package" in done.stdout
