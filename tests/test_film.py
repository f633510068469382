import os
import subprocess
import sys
from pathlib import Path

import imageio.v3 as iio
import imageio_ffmpeg
import mujoco
import numpy as np
import pytest
from PIL import Image

import lsf
from lsf.cli import main
from lsf.report.films import film
from lsf.report.films.panel import Take
from lsf.robots.robot import load_robot
from lsf.worlds.drawing import frames, gl, rendered
from lsf.worlds.drawing.frames import Frames
from lsf.worlds.drawing.view import TRAIL, View
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.outcome import Outcome
from lsf.worlds.placing import placed
from lsf.worlds.scene import build_scene
from lsf.worlds.simulation import QPOS
from lsf.worlds.trajectory import Trajectory

ROOM = Maze(name="room", bounds=(0, 0, 4, 4), start=(1.0, 1.0), goal=(3.0, 3.0), corridor=1.0)
SMALL = {"size": "160x120"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return lsf.maze("easy1", episodes=20, jobs=1, out=tmp_path_factory.mktemp("film") / "run")


def centre_of(mask):
    """As shares of the width and height, from the top left."""
    assert mask.any()
    return np.argwhere(mask).mean(axis=0)[::-1] / mask.shape[::-1]


def test_the_default_film_shows_the_episode_whole_with_a_snapshot_a_second(run):
    path = lsf.render(run)
    seconds = lsf.evaluate(run)["easy1"]["decisions"] * 0.11
    assert path == run.path / "film.mp4"
    assert imageio_ffmpeg.count_frames_and_secs(path)[1] == pytest.approx(
        seconds / film.film_speed(seconds), abs=0.15
    )
    first, *_, last = iio.imiter(path, plugin="FFMPEG")
    assert first.shape == (480, 640, 3)
    assert (first != last).any()
    snapshots = sorted((run.path / "snapshots").iterdir())
    assert [float(each.stem[:-1]) for each in snapshots] == pytest.approx([*np.arange(seconds), seconds])
    assert Image.open(snapshots[0]).size == (640, 480)
    assert (run.path / "strip.png").exists()


@pytest.mark.parametrize(("name", "size"), [("a.mp4", (202, 66)), ("b.GIF", (201, 67))])
def test_stages_side_by_side_have_exactly_the_size_asked_for(run, tmp_path, name, size):
    options = ["--episode", "0", "best", "--size", "{}x{}".format(*size), "--every", "1000"]
    assert main(["render", str(run.path), *options, "--out", str(tmp_path / name)]) == 0
    assert next(imageio_ffmpeg.read_frames(tmp_path / name))["size"] == size
    end = np.asarray(Image.open(max(tmp_path.glob("*-snapshots/*.png"))))
    red = end[..., 0].astype(int) - end[..., 1] > 60
    assert red[:, :100].sum() > red[:, 102:].sum() > 0, "the first episode wanders more than the last"


def test_a_window_with_no_caption_shows_those_seconds_and_no_text(run, tmp_path):
    options = ["--window", "0.2", "0.6", "--every", "0.2", "--size", "240x240"]
    for name, flag in (("plain", "--no-caption"), ("titled", "--caption")):
        assert main(["render", str(run.path), *options, flag, "--out", str(tmp_path / f"{name}.mp4")]) == 0
    plain, titled = (sorted(tmp_path.glob(f"{name}-snapshots/*")) for name in ("plain", "titled"))
    assert [float(each.stem[:-1]) for each in plain] == [0.2, 0.4, 0.6]
    changed = np.flatnonzero((iio.imread(plain[0]) != iio.imread(titled[0])).any(axis=(1, 2)))
    assert len(changed) and not ((changed > 40) & (changed < 200)).any()


def swinging(period, maze=None):
    robot, time = load_robot("humanoid"), np.arange(1101) / 100
    scene = build_scene(robot)
    rows = np.zeros((len(time), QPOS + scene.model.nq + scene.model.nv + scene.model.nu))
    swing = np.sin(2 * np.pi * time / period) + 0.5 * np.sin(4 * np.pi * time / period)
    rows[:, 0], rows[:, QPOS + robot.joint_qpos] = time, swing[:, None]
    return Trajectory(rows, (), Outcome.TIME_OUT, maze, 1.0, robot, scene)


@pytest.mark.parametrize("period", [0.37, 1.0])
def test_a_motions_strip_shows_the_phases_of_one_stride(period):
    times = film.snapshot_times(swinging(period), 0, 11, None)
    assert np.diff(times) == pytest.approx([period / 6] * 5) and 4 < times[0] < 6
    assert film.snapshot_times(swinging(period), 0, 11, 1.0) == pytest.approx(range(12))


def test_a_mazes_strip_spans_the_route_at_other_phases_of_an_action():
    times = film.snapshot_times(swinging(1.0, ROOM), 0, 7 * 1.5, None)
    assert (times[0], times[-1]) == (0, 10.5) and len(set((times % 1).round(2))) == len(times) == 8


def test_only_the_file_named_by_out_is_overwritten(run, tmp_path):
    for name in ("mine.mp4", "mine-strip.png"):
        (tmp_path / name).write_text("precious")
    lsf.render(run, out=tmp_path / "mine.mp4", **SMALL)
    assert (tmp_path / "mine-strip.png").read_text() == "precious"
    assert Image.open(tmp_path / "mine-strip-2.png").height == 120
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "mine.mp4")[0] > 1
    names = [lsf.render(run, camera=camera, **SMALL).name for camera in ("top", "follow", "top")]
    assert names == ["film-top-160x120.mp4", "film-follow-160x120.mp4", "film-top-160x120-2.mp4"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"size": "641x480"}, "642x480"),
        ({"size": "8000x6000"}, "at most 4096"),
        ({"size": "0x0"}, "at least 64"),
        ({"size": "big"}, "WIDTHxHEIGHT"),
        ({"every": 0}, "every"),
        ({"every": float("nan")}, "finite"),
        ({"episode": "last"}, "the word best"),
        ({"episode": -1}, "counted from 0"),
        ({"episode": 20}, "0 to 19"),
        ({"episode": range(7)}, "at most 6"),
        ({"camera": "front"}, "'top'"),
        ({"window": (2, 1)}, "a later end"),
        ({"window": (500, 600)}, "lasts only"),
        ({"out": "film.avi"}, ".mp4 or .gif"),
        ({"live": True}, "needs a display"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing_behind(run, monkeypatch, options, words):
    monkeypatch.setattr("lsf.report.films.viewer.has_display", lambda: False)
    before = set(run.path.iterdir())
    with pytest.raises(lsf.InputError, match=words):
        lsf.render(run, **options)
    assert set(run.path.iterdir()) == before


@pytest.mark.parametrize("repeats", [True, False])
def test_a_stage_that_learning_does_not_repeat_exactly_is_said_to_differ(
    run, repeats, tmp_path, monkeypatch, caplog
):
    if not repeats:
        monkeypatch.setattr("lsf.experiments.plan.Plan.rng", lambda *_: np.random.default_rng(1))
    lsf.render(run, episode=19, out=tmp_path / "stage.gif", **SMALL)
    assert ("only like the run's own" not in caplog.text) == repeats


def test_a_long_episode_is_sped_up_and_its_snapshots_thinned(tmp_path):
    rows = np.array([[0, 1, 1, 0], [3000, 2, 2, 0]], float)
    take = Take(Trajectory(rows, (), Outcome.TIME_OUT, ROOM), "long")
    choices = dict.fromkeys(["task", "method", "episode", "camera", "every", "out"])
    path = film.write_film([take], tmp_path, film.FilmOptions(**choices, run=0, size="64x64"))
    assert imageio_ffmpeg.count_frames_and_secs(path)[1] == pytest.approx(30, abs=0.1)
    assert 50 < len(list(tmp_path.glob("snapshots*/*"))) <= 60
    with pytest.raises(lsf.InputError, match=r"--every 5\.01 or more"):
        film.snapshot_times(take.trajectory, 0, 3000, 1.0)


def test_only_very_short_and_long_episodes_leave_real_time():
    assert [str(film.film_speed(s)) for s in (0, 1.1, 3, 30, 30.5)] == ["1/4", "1/3", "1", "1", "2"]


def test_the_pushed_object_is_drawn_where_it_is_and_the_path_starts_again_with_the_robot():
    rows = np.array(
        [[0, 20, 45, -1, 0, 50, 25], [1, 60, 45, 0, 0, 50, 25], [1, 20, 17, -1, 0, 50, 25]], float
    )
    image = np.asarray(Frames(Trajectory(rows, (), Outcome.GOAL), (432, 232)).draw(rows)).astype(int)
    assert centre_of(image[..., 0] - image[..., 2] > 80) == pytest.approx([0.5, 0.5], abs=0.005)


def test_the_caption_names_the_running_primitive_and_then_the_outcome():
    rows = np.array([[0, 0, 0, 1], [1, 0, 0, 0], [2, 0, 0, 0]], float)
    take = Take(Trajectory(rows, ("crawl", "turn-left"), Outcome.GOAL), "")
    assert [take.status(time) for time in (0.5, 1, 9)] == [
        "0.50 s  turn-left",
        "1.00 s  crawl",
        "2.00 s  goal",
    ]


def test_the_path_is_drawn_with_y_up():
    rows = np.array([[0, 1, 1, 0], [1, 3, 1, 0]], float)
    image = np.asarray(Frames(Trajectory(rows, (), Outcome.GOAL, ROOM), (400, 400)).draw(rows))
    assert centre_of((image == TRAIL).all(axis=2)) == pytest.approx([0.5, 0.73], abs=0.02)


@pytest.mark.parametrize("with_gl", [True, False])
@pytest.mark.parametrize(("camera", "where"), [("top", (0.73, 0.73)), ("follow", (0.5, 0.5))])
def test_the_humanoid_appears_where_it_is(monkeypatch, with_gl, camera, where):
    if not with_gl:
        monkeypatch.setattr(frames, "context_class", lambda: None)
    elif gl.context_class() is None:
        pytest.skip("there is no OpenGL")
    robot = load_robot("humanoid")
    rows = np.concatenate([[0, 3, 1], np.zeros(QPOS - 3), placed(robot, "home", np.array([3.0, 1.0]))])[None]
    trajectory = Trajectory(rows, (), Outcome.GOAL, ROOM, 1.0, robot, build_scene(robot, ROOM))
    with Frames(trajectory, (240, 240), camera) as camera:
        image = np.asarray(camera.draw(rows)).astype(int)
    assert centre_of(image[..., 0] - image[..., 2] > 80) == pytest.approx(where, abs=0.08)


def test_a_fine_mesh_is_drawn_with_fewer_faces_and_the_same_shape():
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><asset><mesh name="m" builtin="sphere" params="4"/></asset>'
        '<worldbody><geom type="mesh" mesh="m"/></worldbody></mujoco>'
    )

    def volume():
        return np.linalg.det(model.mesh_vert[model.mesh_face[: model.mesh_facenum[0]]]).sum() / 6

    faces, before = model.mesh_facenum[0], volume()
    rendered._coarsen(model, 0, 0.2)
    assert model.mesh_facenum[0] < faces / 3 and volume() == pytest.approx(before, rel=0.04)


@pytest.mark.parametrize("shape", ['size="0.2"', 'type="mesh" mesh="ball"'])
def test_a_balls_shadow_is_an_ellipse_of_one_colour_where_the_suns_ray_lands(shape):
    if gl.context_class() is None:
        pytest.skip("there is no OpenGL")
    ball = f"""<asset><mesh name="ball" builtin="sphere" params="4" scale="0.2 0.2 0.2"/></asset>
        <worldbody><body pos="0 0 1"><geom {shape}/></body></worldbody></mujoco>"""
    arena = (Path(__file__).parents[1] / "models" / "arena.xml").read_text()
    model = mujoco.MjModel.from_xml_string(arena.replace("</mujoco>", ball))
    ray, view = model.light("arena_sun").dir, View(0, 0, 150, (300, 300))
    studio = rendered.Studio(model, 1.0, view.size, gl.context_class(), view.zoom)
    image = np.asarray(studio.draw(view, rendered.Aim(-90, height=0), np.zeros((2, 2)), np.zeros(QPOS)))
    studio.close()
    dark = (abs(image - np.array(rendered.SHADOW)) <= 2).all(axis=2)
    assert dark.sum() == pytest.approx(np.pi * (0.2 * view.zoom) ** 2 / -ray[2], rel=0.12)
    assert 300 * centre_of(dark) == pytest.approx(view.pixels(ray[:2] / -ray[2]), abs=2)


@pytest.mark.parametrize(
    "environment", [{"MUJOCO_GL": "nonsense"}, {"MUJOCO_GL": "egl", "PYOPENGL_PLATFORM": "x"}]
)
def test_a_broken_backend_spares_the_physics_and_names_the_package(environment):
    script = (
        "import os; from lsf.worlds.drawing import gl; from lsf.robots import robot;"
        "robot.load_robot('omniwheel');"
        "print(gl.context_class(), os.environ['MUJOCO_GL'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.stdout.split() == ["None", environment["MUJOCO_GL"]], done.stderr
    assert "libegl1" in done.stderr
