"""`lsf evaluate`: how many episodes, which ones, and how sure its figures are."""

import json

import numpy as np
import pytest
import scipy.stats

import lsf
from lsf.cli import main
from lsf.experiments.evaluation import Figures
from lsf.experiments.plan import Plan
from lsf.experiments.statistics import proportion
from lsf.report.films.film import shoot
from lsf.report.films.options import FilmOptions

HOP = {"name": "hop", "duration": 0.5, "reward": {"advance": 1}, "strategies": ["gait"]}


@pytest.fixture(scope="module")
def maze(tmp_path_factory, no_reports):
    return lsf.maze("easy1", episodes=20, out=tmp_path_factory.mktemp("maze"))


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (7, 20), (40, 40)])
def test_a_share_has_wilsons_interval(successes, trials):
    expected = scipy.stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert proportion(successes, trials)[1:3] == pytest.approx(tuple(expected), abs=1e-12)


def test_figures_that_only_some_episodes_have():
    figures = Figures.over([{"path_ratio": 1, "peak_torque": 3}, {"diverged": 1, "peak_torque": 5}])
    assert figures == {"path_ratio": 1, "peak_torque": 5, "diverged": 0.5}


def test_the_command_prints_intervals_and_writes_them(maze, tmp_path, capsys):
    arguments = ["evaluate", str(maze.path), "--episodes", "8", "--json"]
    for _ in range(2):
        assert main([*arguments, str(tmp_path / "figures.json")]) == 0
    assert "1 [0.676, 1]" in capsys.readouterr().out
    task = json.loads((tmp_path / "figures.json").read_text())["tasks"]["easy1"]
    assert task["figures"]["decisions"] == np.mean([each["decisions"] for each in task["episodes"]])
    assert len(task["episodes"]) == 8 and task["intervals"]["success"] == pytest.approx([0.676, 1], abs=1e-3)
    (tmp_path / "mine.json").write_text("[1]")
    assert main([*arguments, str(tmp_path / "mine.json")]) == 2
    assert (tmp_path / "mine.json").read_text() == "[1]"


def test_a_seed_picks_the_episodes_and_render_shows_any_of_them(tmp_path, no_reports):
    run = lsf.pretrain(HOP, episodes=16, out=tmp_path, jobs=1)
    first, other = (lsf.evaluate(run, episodes=2, seed=seed)["hop"].episodes for seed in (3, 4))
    assert len({each["speed"] for each in first + other}) == 4
    (take,) = shoot(run, Plan.reopen(run, lsf.api.Extensions()), FilmOptions(test=1, seed=3))
    rows = take.trajectory.rows
    assert np.hypot(*(rows[-1, 1:3] - rows[0, 1:3])) / rows[-1, 0] == pytest.approx(first[1]["speed"])


def test_another_start_is_where_the_episode_begins(maze):
    usual = lsf.evaluate(maze)["easy1"]
    near = lsf.evaluate(maze, start=(5, 4))["easy1"]
    assert near["success"] == 1 and near["decisions"] < usual["decisions"]
    with pytest.raises(lsf.InputError, match="start"):
        lsf.evaluate(maze, start=(99, 99))
