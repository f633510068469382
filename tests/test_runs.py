"""Run folders: repeatable, resumable, and never damaged."""

import csv
import io
import json
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace

import mujoco
import numpy as np
import pytest
from helpers import MAZES, contents, plan_of

import lsf
from lsf.experiments import runner
from lsf.experiments.archive import Archive
from lsf.experiments.claims import writing
from lsf.experiments.folder import Job
from lsf.fusion.algorithm import Fusion
from lsf.fusion.library import Record
from lsf.report.page import write_report

MOTIONS = {
    "robot": "humanoid",
    "tasks": [
        {
            "recipe": {
                "name": "crawl",
                "duration": 1.0,
                "stride": 1.0,
                "reward": {"advance": 1},
                "joint_sets": ["3"],
            },
            "episodes": 120,
        },
        {"maze": "easy1", "episodes": 4},
    ],
    "settings": {"maze.time_limit": 10, "selection.behavior_interval": 2},
}
# The command line, with the shortest possible slices.
FINELY_SLICED = (
    "import sys, lsf.cli, lsf.experiments.runner as r;"
    "r.SLICE_SECONDS = r.FIRST_SLICE_SECONDS = 0; sys.exit(lsf.cli.main())"
)


pytestmark = pytest.mark.usefixtures("no_reports")


@pytest.fixture(scope="module")
def mazes(tmp_path_factory, no_reports):
    return lsf.run(MAZES, out=tmp_path_factory.mktemp("mazes"), jobs=1)


@pytest.fixture(scope="module")
def motions(tmp_path_factory, no_reports):
    return lsf.run(MOTIONS, out=tmp_path_factory.mktemp("motions"), jobs=1)


def test_episodes_csv_has_the_documented_columns_in_order(mazes):
    header, *rows = csv.reader((mazes.path / "episodes.csv").open())
    assert (
        ",".join(header)
        == "method,run,task,episode,return,decisions,sim_seconds,success,outcome,behavior,strategy"
    )
    assert [row[:4] for row in rows] == [
        [method, str(run), task, str(episode)]
        for method in MAZES["methods"]
        for run in range(2)
        for task in ("easy1", "easy2")
        for episode in range(40)
    ]
    assert all((row[7] == "1") == (row[8] == "goal") for row in rows)
    np.testing.assert_array_equal(mazes.episodes["return"], [float(row[4]) for row in rows])


@pytest.mark.parametrize("name", ["mazes", "motions"])
def test_config_repeats_the_run_exactly_on_two_workers(name, request, tmp_path):
    first = request.getfixturevalue(name)
    assert contents(lsf.run(first.path / "config.toml", out=tmp_path, jobs=2)) == contents(first)


def test_the_second_run_is_the_first_run_of_the_next_seed(mazes, tmp_path):
    other = lsf.run(MAZES, out=tmp_path, seed=1, runs=1, methods=["lsf"], jobs=1)
    first, second = (mazes.results[Job(0, run)][0].episodes for run in range(2))
    np.testing.assert_array_equal(other.results[Job(0, 0)][0].episodes, second)
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    ("name", "blow"), [("mazes", signal.SIGKILL), ("motions", signal.SIGKILL), ("mazes", signal.SIGINT)]
)
def test_a_killed_run_resumes_to_where_the_unbroken_one_ends(name, blow, request, tmp_path, monkeypatch):
    unbroken = request.getfixturevalue(name)
    arguments = ["run", unbroken.path / "config.toml", "--out", tmp_path, "--jobs", "1"]
    with subprocess.Popen(
        [sys.executable, "-c", FINELY_SLICED, *arguments], stderr=subprocess.PIPE
    ) as process:
        while process.poll() is None and not list(tmp_path.glob("library/*/0.npz")):
            time.sleep(0.002)
        process.send_signal(blow)
        message = process.stderr.read()
    assert process.returncode == (130 if blow == signal.SIGINT else -9) and b"Traceback" not in message
    assert runner.unfinished(lsf.Run(tmp_path))
    monkeypatch.setattr(runner, "SLICE_SECONDS", 0.0)
    assert contents(lsf.resume(tmp_path, jobs=1)) == contents(unbroken)


def test_the_workers_of_a_killed_command_do_not_outlive_it(mazes, tmp_path):
    arguments = ["run", mazes.path / "config.toml", "--out", tmp_path, "--jobs", "2", "--episodes", "50000"]
    command = [sys.executable, "-c", FINELY_SLICED, *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(tmp_path.glob("library/*/0.npz")):
            time.sleep(0.01)
        process.kill()
        process.communicate(timeout=60)  # The pipe stays open while any worker holds it.
    assert process.returncode == -9


def test_a_full_disk_stops_the_run_and_damages_nothing(mazes, tmp_path, monkeypatch):
    write, calls = Path.write_bytes, iter(range(10**6))

    def until_full(path, content):
        if next(calls) < 4:
            return write(path, content)
        write(path, content[: len(content) // 2])
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", until_full)
        patch.setattr(runner, "FIRST_SLICE_SECONDS", 0.0)
        with pytest.raises(lsf.LsfError, match="No space left on device"):
            lsf.run(mazes.path / "config.toml", out=tmp_path, jobs=1)
    assert contents(lsf.resume(tmp_path, jobs=1)) == contents(mazes)


def test_a_resumed_run_ends_with_the_film_that_it_asked_for(tmp_path, monkeypatch):
    experiment = {"film": True, "snapshots": 0.25, "tasks": [{"maze": "easy1", "episodes": 10}]}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(runner, "write_file", lambda *arguments: signal.raise_signal(signal.SIGINT))
        lsf.run(experiment, out=tmp_path)
    (tmp_path / "snapshots").mkdir()  # as a kill while filming leaves it
    for _ in range(2):
        lsf.resume(tmp_path)
    assert [path.name for kind in ("*.mp4", "*.png") for path in tmp_path.glob(kind)] == [
        "film.mp4",
        "strip.png",
    ]
    assert (tmp_path / "snapshots" / "00000.25s.png").exists()


def test_methods_draw_the_same_numbers_unless_the_run_is_of_format_1(tmp_path):
    experiment = {"tasks": [{"maze": "easy1", "episodes": 3}], "method": {"a": {}, "b": {}}}
    for version, same in ((1, False), (2, True)):
        run = lsf.run(experiment | {"format": version}, out=tmp_path / str(version), jobs=1)
        assert np.array_equal(*(records[0].episodes for records in run.results.values())) is same


def test_methods_share_the_motions_that_they_would_learn_alike(tmp_path, monkeypatch):
    recipe, maze = MOTIONS["tasks"]
    experiment = MOTIONS | {
        "tasks": [recipe | {"episodes": 16, "method": "motions"}, maze | {"episodes": 1}],
        "method": {"motions": {"strategies": ["gait"]}},
        "methods": ["q-lambda", "lsf"],
    }
    concluded, conclude = [], Fusion.conclude
    monkeypatch.setattr(Fusion, "conclude", lambda self: concluded.append(self.record.task) or conclude(self))
    shared = lsf.run(experiment, out=tmp_path / "shared", jobs=1)
    assert sorted(concluded) == ["crawl", "easy1", "easy1"]
    assert set(shared.episodes["strategy"][shared.episodes["task"] == "crawl"]) == {"gait"}
    expected = contents(shared)
    for lost in (shared.archive_path(Job(1, 0)), shared.path / "episodes.csv"):
        lost.unlink()
    assert contents(lsf.resume(shared, jobs=1)) == expected and concluded.count("crawl") == 1
    monkeypatch.setattr(runner, "motion_sources", lambda run: [(0, 0), (1, 0)])
    assert contents(lsf.run(experiment, out=tmp_path / "apart", jobs=1)) == expected


def test_motions_are_not_shared_across_settings_that_they_read():
    sweep = {"motion.population": [8, 16], "maze.width": [0.3, 0.4]}
    plan = plan_of(*MOTIONS["tasks"], robot="humanoid")
    experiment = plan.experiment.model_copy(update={"sweep": sweep})
    run = SimpleNamespace(experiment=experiment, variants=list(experiment.variants()))
    assert runner.motion_sources(run) == [(0, 0), (0, 1), (2, 0), (2, 1)]


def test_a_budget_of_steps_ends_with_the_episode_that_spends_it(tmp_path, monkeypatch):
    run = lsf.maze("easy1", "easy2", steps=700, runs=2, out=tmp_path / "whole", jobs=1)
    for record in (record for records in run.results.values() for record in records):
        spent = record.episodes["decisions"].cumsum()
        assert spent[-2] < 700 <= spent[-1] == record.steps
    monkeypatch.setattr(runner, "SLICE_SECONDS", 0.0)
    monkeypatch.setattr(runner, "FIRST_SLICE_SECONDS", 0.0)
    assert contents(lsf.run(run.path / "config.toml", out=tmp_path / "sliced", jobs=1)) == contents(run)
    assert len(lsf.maze("easy1", steps=10**6, episodes=3, out=tmp_path / "both").episodes["return"]) == 3


def test_a_log_tells_how_far_a_run_has_got(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("lsf.progress.SECONDS_BETWEEN_LINES", 0.0)
    with caplog.at_level("INFO", "lsf"):
        lsf.maze("easy1", episodes=3, runs=2, out=tmp_path, jobs=1)
    assert caplog.messages[-2:] == [f"{tmp_path}: {done} of 6 episodes" for done in (3, 6)]


def test_no_run_overwrites_another(mazes, tmp_path, monkeypatch):
    with pytest.raises(lsf.InputError, match="is not empty, and a run never overwrites"):
        lsf.maze("easy1", out=mazes.path)
    monkeypatch.chdir(tmp_path)
    assert [lsf.maze("easy1", episodes=1).path.name for _ in range(2)] == ["maze", "maze-2"]


def test_two_commands_cannot_write_one_folder(mazes):
    with writing(mazes.path), pytest.raises(lsf.InputError, match="another lsf command is writing"):
        lsf.resume(mazes)


def newer(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        file.writestr("lsf.json", json.dumps({"format": 99}))
    return buffer.getvalue()


def foreign(content):
    np.savez(buffer := io.BytesIO(), theta=np.zeros(3))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda content: content[:-100], "is damaged"),
        (lambda content: content[:200] + b"x" + content[201:], "is damaged"),
        (foreign, "is not an lsf library file"),
        (newer, "has format 99"),
    ],
)
def test_a_spoiled_file_is_refused_by_name(mazes, spoil, expected, tmp_path):
    (tmp_path / "spoiled.npz").write_bytes(spoil(mazes.archive_path(Job(0, 0)).read_bytes()))
    with pytest.raises(lsf.InputError, match=f"spoiled.npz.*{expected}"):
        lsf.maze("easy1", library=[tmp_path / "spoiled.npz"], out=tmp_path / "run")


def test_an_edited_config_is_refused(tmp_path):
    config = lsf.maze("easy1", episodes=1, out=tmp_path).path / "config.toml"
    config.write_text(config.read_text().replace("directions = 16", "directions = 32"))
    with pytest.raises(lsf.InputError, match="undo the edit"):
        lsf.evaluate(tmp_path)


@pytest.mark.parametrize("lost", ["library/*/*.npz", "library/1-*/1.npz"])
def test_episodes_csv_outlives_deleted_library_files(mazes, lost, tmp_path):
    folder = shutil.copytree(mazes.path, tmp_path / "run")
    for file in folder.glob(lost):
        file.unlink()
    for command in (
        lsf.resume,
        lambda _: write_report([lsf.Run(folder)], None),
        lambda _: lsf.Run(folder).episodes,
    ):
        with pytest.raises(lsf.InputError, match=r"has 320 episodes, but library/ has only (0|240);.*npz"):
            command(folder)
    assert (folder / "episodes.csv").read_bytes() == (mazes.path / "episodes.csv").read_bytes()
    (folder / "episodes.csv").unlink()
    assert contents(lsf.resume(folder, jobs=1)) == contents(mazes)


def test_a_folder_cut_down_to_one_run_still_serves_that_run(mazes, tmp_path):
    folder = shutil.copytree(mazes.path, tmp_path / "run", ignore=shutil.ignore_patterns("1.npz"))
    assert lsf.evaluate(folder) == lsf.evaluate(mazes)


def test_one_runs_file_does_not_pass_for_anothers(mazes, tmp_path):
    run = lsf.Run(shutil.copytree(mazes.path, tmp_path / "run"))
    shutil.copy(run.archive_path(Job(0, 0)), run.archive_path(Job(0, 1)))
    with pytest.raises(lsf.InputError, match=r"1\.npz belongs to another run"):
        lsf.resume(run)


def test_resuming_with_other_packages_is_not_passed_over_in_silence(tmp_path, monkeypatch, caplog):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("lsf.experiments.plan.installed_versions", lambda: {"mujoco": "1.5"})
        patch.setattr(runner, "write_file", lambda *arguments: signal.raise_signal(signal.SIGINT))
        lsf.maze("easy1", episodes=1, out=tmp_path)
    caplog.clear()
    lsf.resume(tmp_path)
    assert f"began with mujoco 1.5 and goes on with {mujoco.__version__}" in caplog.text


def test_a_trajectory_replaces_only_a_trajectory(motions, tmp_path):
    pack = lsf.pack(motions, out=tmp_path / "motions.npz")
    packed = pack.read_bytes()
    with pytest.raises(lsf.InputError, match="is not a trajectory"):
        lsf.evaluate(motions, task="crawl", trajectory=pack)
    assert pack.read_bytes() == packed
    np.savez(earlier := tmp_path / "earlier.npz", xml="")
    lsf.evaluate(motions, task="crawl", trajectory=earlier)
    assert "qpos" in np.load(earlier)


def test_no_nan_is_saved():
    with pytest.raises(lsf.LsfError, match="theta of 'maze' is no longer finite"):
        Archive([Record("maze", "point", {}, arrays={"theta": np.array([np.nan])})]).to_bytes()


def test_users_names_stay_text_in_paths_and_csv(tmp_path):
    name = '=../../"a",\n<b>'
    run = lsf.run(
        {"tasks": [{"maze": "easy1", "name": name, "episodes": 1}], "method": {name: {}}},
        out=tmp_path / "run",
    )
    row = list(csv.reader((run.path / "episodes.csv").open(newline="")))[1]
    assert row[0] == row[2] == "'" + name
    assert run.archive_path(Job(0, 0)).resolve().parents[1] == run.path / "library"


@pytest.mark.parametrize(("task", "timestep"), [("crawl", None), ("crawl", 0.001), ("easy1", None)])
def test_a_trajectory_replays_in_plain_mujoco(motions, task, timestep, tmp_path):
    lsf.evaluate(motions, task=task, timestep=timestep, trajectory=tmp_path / "motion.npz")
    saved = dict(np.load(tmp_path / "motion.npz"))
    model = mujoco.MjModel.from_xml_string(str(saved["xml"]))
    data = mujoco.MjData(model)
    data.qpos, data.qvel = saved["qpos"][0], saved["qvel"][0]
    for ctrl, until, expected in zip(saved["ctrl"], saved["time"][1:], saved["qpos"][1:], strict=False):
        data.ctrl = ctrl
        mujoco.mj_step(model, data, round((until - data.time) / model.opt.timestep))
        np.testing.assert_array_equal(data.qpos, expected)
    assert saved["time"][-1] >= 1 and np.ptp(saved["qpos"][:, 0]) > 0.05


def test_pretraining_goes_on_from_a_librarys_motion(motions, tmp_path):
    experiment = MOTIONS | {"tasks": MOTIONS["tasks"][:1]}
    before = motions.results[Job(0, 0)][0]
    after = lsf.run(experiment, library=[motions], episodes=16, out=tmp_path).results[Job(0, 0)][0]
    assert after.modules[before.champion].stats.episodes > before.modules[before.champion].stats.episodes


def test_a_library_of_motions_with_no_robot_named_is_not_passed_over_in_silence(motions, tmp_path, caplog):
    lsf.maze("easy1", library=[motions], episodes=1, out=tmp_path)
    assert "to use them, name that robot with --robot" in caplog.text


def test_a_library_that_has_lost_what_it_inherited_is_refused(motions, tmp_path):
    folder = shutil.copytree(motions.path, tmp_path / "run", ignore=shutil.ignore_patterns("inherited.npz"))
    with pytest.raises(lsf.InputError, match=r"cannot read .*inherited\.npz"):
        lsf.pack(folder, out=tmp_path / "pack.npz")


def test_an_unfinished_library_says_what_it_lacks(mazes, tmp_path, caplog):
    run = lsf.Run(shutil.copytree(mazes.path, tmp_path / "run"))
    for job in run.jobs:
        run.archive_path(job).write_bytes(Archive(run.records(job, True)[:1], run.digest).to_bytes())
    pack = lsf.pack(run, out=tmp_path / "pack.npz")
    assert [record.task for record in Archive.read(pack).records] == ["easy1"]
    assert "gives nothing of easy2, which it has not finished" in caplog.text


def test_a_maze_goes_on_from_a_library_only_if_it_was_learned_the_same_way(tmp_path):
    pack = lsf.pack(lsf.maze("hard", episodes=40, out=tmp_path / "first"), out=tmp_path / "hard.npz")
    run = lsf.maze(
        "hard", library=[pack], methods=["lsf", "lsf-mixfs"], episodes=5, out=tmp_path / "next", jobs=1
    )
    same, other = (run.results[job][0] for job in run.jobs)
    assert same.notes == ["goes on from 'planner' of first"] and same.episodes["return"].min() > 0.9
    assert other.notes[0].startswith("did not go on from 'hard' of first")


def test_a_motions_stored_torques_keep_within_its_servos_limits(motions):
    record = motions.results[Job(0, 0)][0]
    gait = {name.removeprefix("gait/"): each for name, each in record.arrays.items()}
    low, high = gait["torque_limits"].T
    assert (low - 1e-6 <= gait["torques"]).all() and (gait["torques"] <= high + 1e-6).all()
    assert np.ptp(gait["torques"]) > 0.1 and gait["touching"].any(axis=0).all()
    assert gait["touching"].shape == (len(gait["time"]), len(record.about["gait"]["feet"]))
