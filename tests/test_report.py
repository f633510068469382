import csv
import json
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np
import pytest
import tomli_w

import lsf
from lsf.experiments.archive import Archive
from lsf.experiments.claims import writing
from lsf.experiments.folder import Run
from lsf.experiments.reading import Overrides, resolve
from lsf.experiments.study import Study
from lsf.experiments.summary import PAPER_TABLE, summarise
from lsf.files import write_file
from lsf.fusion.library import EPISODE_ROW, Module, Record
from lsf.report.plotting import colours
from lsf.report.tables import summary_text
from lsf.worlds.outcome import Outcome

GRID = {"low": [-1, -1], "high": [1, 1], "levels": [3, 2]}


def made_run(folder, records_of, **table):
    """A run folder whose jobs hold what `records_of(job)` gives, with no learning."""
    table = {"name": "made", "tasks": [{"maze": "middle", "episodes": 30}]} | table
    experiment = resolve(table, "test", folder, Overrides())
    write_file(folder / "config.toml", tomli_w.dumps(experiment.model_dump(mode="json", exclude_none=True)))
    run = Run(folder)
    for job in run.jobs:
        if records := records_of(job):
            write_file(run.archive_path(job), Archive(records, run.digest).to_bytes())
    return run


def played(failures=0, episodes=30, task="middle", name="planner", finished=True, about=None, **arrays):
    """Fails at first, and then always succeeds. Every episode has 10 decisions."""
    rows = np.zeros(episodes, EPISODE_ROW)
    won = np.arange(episodes) >= failures
    rows["return"] = rows["score"] = won
    rows["outcome"], rows["decisions"] = np.where(won, Outcome.GOAL, Outcome.TIME_OUT), 10
    return Record(
        task,
        "point",
        about or {"grid": GRID},
        modules={name: Module(name, strategy=name)},
        champion=name if finished else None,
        figures={"path_ratio": 1.25} if finished and won[-1] else {},
        arrays={"episodes": rows, **arrays},
    )


def reported(run):
    page = lsf.write_report(run).read_text(encoding="utf-8")
    return json.loads((run.path / "summary.json").read_text(), parse_constant=pytest.fail), page


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    failures, values = [[1, 3, 5], [15, 30, 30]], np.arange(6.0).reshape(2, 3)
    run = made_run(
        tmp_path_factory.mktemp("compared"),
        lambda job: [played(failures[job.variant][job.run], value_map=values)],
        methods=["lsf", "q-lambda"],
        runs=3,
    )
    return run, *reported(run)


def test_summary_has_medians_counts_and_ratios(compared):
    _, summary, _ = compared
    task = summary["tasks"]["middle"]
    ours, plain = task["methods"].values()
    assert ours["measures"]["episodes_to_solve"] == {"median": 12, "interval": [10, 14]}
    assert (ours["solved"], plain["solved"], plain["greedy_failed"]) == (3, 1, 2)
    assert plain["measures"]["path_ratio"] == {"median": None, "interval": [1.25, None]}
    assert ours["strategy_shares"] == {"planner": 1}
    first = task["comparisons"][0]
    assert (first["method"], first["against"]) == ("lsf", "q-lambda")
    assert first["decisions_to_solve"] == {"ratio": 0.4, "interval": [0, 0.466666667], "bound": "upper"}
    assert first["paired"] and plain["measures"]["episodes_to_solve"]["bound"] == "lower"


def test_page_and_terminal_show_the_summarys_figures(compared):
    _, summary, page = compared
    sentence = "lsf solved middle in 12 episodes and ended with 100 % success; no other method did in 30"
    assert page.index(sentence) < page.index("<table>")
    assert "120 <small>[100, 140]</small>" in page
    assert " ".join(summary_text(summary).splitlines()[2].split()) == (
        "q-lambda 1/3 > 30 [24, ∞] > 300 [240, ∞] 0 [0, 0.75] ∞ [1.25, ∞]"
    )


def test_a_run_too_short_to_be_solved_says_why(tmp_path):
    run = made_run(tmp_path, lambda job: [played(episodes=5)], tasks=[{"maze": "middle", "episodes": 5}])
    assert "a run of fewer than 10 cannot be" in summary_text(summarise(Study([run])))


def test_learning_next_to_nothing_and_rolling_over_are_told(tmp_path):
    def records(job):
        motion, maze = played(task="sprint"), played()
        motion.figures = {"speed": [0.002, 0.3][job.run], "body_lengths_per_second": [0.006, 1.0][job.run]}
        maze.episodes["outcome"][-[4, 10][job.run] :] = Outcome.ROLLED_OVER
        return [motion, maze]

    tasks = [{"recipe": "sprint", "episodes": 30}, {"maze": "middle", "episodes": 30}]
    summary = summarise(Study([made_run(tmp_path, records, runs=2, tasks=tasks)]))
    (idle,), (falling,) = (task["methods"]["lsf"]["warnings"] for task in summary["tasks"].values())
    assert "next to nothing in 1 of 2 runs (0.002 m/s). The budget is likely too short" in idle
    assert "rolling over in 1 of 2 runs, in 50% of its last episodes" in falling


def test_a_motions_plots_show_its_stored_gait_and_terms(tmp_path):
    gait = {
        "gait/time": np.arange(3.0),
        "gait/touching": np.array([[True], [False], [True]]),
        "gait/angles": np.array([[0.0], [0.5], [0.25]]),
        "gait/angle_limits": np.array([[-1.0, 1.0]]),
        "gait/torque_limits": np.array([[-2.0, 2.0]]),
        "terms/advance": np.array([3.0]),
        "terms/tilt": np.array([-1.0]),
    }
    record = played(task="walk", about={"gait": {"feet": ["toe"], "joints": ["hip"]}}, **gait)
    record.figures = {"velocity_miss": 0.5, "stayed_up": 0.1}
    _, page = reported(made_run(tmp_path, lambda job: [record], tasks=[{"recipe": "walk", "episodes": 30}]))
    assert "walk has a velocity miss of 0.5 m/s" in page and "it stayed up in 10% of its tests" in page
    assert [row["toe"] for row in rows_of(tmp_path / "figures" / "footfalls-1-walk.csv")] == ["1", "0", "1"]
    assert [row["share"] for row in rows_of(tmp_path / "figures" / "terms-1-walk.csv")] == ["0.75", "0.25"]


def test_each_plot_comes_with_the_data_that_it_draws(compared):
    figures = compared[0].path / "figures"
    plots = "learning-curves", "by-steps", "intervals-maze", "mazes", "strategies"
    assert {path.name for path in figures.iterdir()} == {
        f"{plot}.{kind}" for plot in plots for kind in ("pdf", "svg", "csv")
    }
    curve = [float(row["mean"]) for row in rows_of(figures / "learning-curves.csv")[:6]]
    assert curve == pytest.approx(np.array([0, 1, 1, 2, 2, 3]) / 3)
    # Runs fail their first 1, 3 and 5 episodes, of 10 decisions each.
    ours = [row for row in rows_of(figures / "by-steps.csv") if row["method"] == "lsf"]
    (fourth, *_) = (float(row["mean"]) for row in ours if 40 <= float(row["decisions"]) < 50)
    assert fourth == pytest.approx((3 / 4 + 1 / 4 + 0) / 3)
    places = {(row["x"], row["y"]): row["value"] for row in rows_of(figures / "mazes.csv")}
    assert (places["1", "-1"], places["-1", "1"]) == ("2", "3")


def test_another_process_writes_the_same_bytes_without_numba_or_mujoco(compared, tmp_path):
    script = (
        "import sys, lsf; lsf.write_report(sys.argv[1], out=sys.argv[2]);"
        "assert not {'numba', 'mujoco'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, compared[0].path, tmp_path], check=True)
    for name in ("summary.json", "report.html", "figures/mazes.pdf"):
        assert (tmp_path / name).read_bytes() == (compared[0].path / name).read_bytes()


def test_a_folder_that_is_being_written_is_left_alone(compared):
    with writing(compared[0].path), pytest.raises(lsf.InputError, match="another lsf command"):
        lsf.write_report(compared[0])


def test_unfinished_runs_are_named_and_left_out_of_the_figures(tmp_path):
    jobs = [[played(3)], [played(episodes=11, finished=False)], []]
    tasks = [{"maze": "middle", "episodes": 30}, {"maze": "hard"}]
    summary, page = reported(made_run(tmp_path, lambda job: jobs[job.run], runs=3, tasks=tasks))
    figures = summary["tasks"]["middle"]["methods"]["lsf"]
    assert figures["measures"]["episodes_to_solve"] == {"median": 12, "interval": None}
    assert "middle, lsf: 1 of 3 runs finished (1 part-way, 1 with no episodes)" in page
    assert "hard, lsf: 0 of 3 runs finished" in summary_text(summary)
    assert len(rows_of(tmp_path / "episodes.csv")) == 41


def test_a_run_with_nothing_in_it_says_so(tmp_path):
    assert "no run has finished" in reported(made_run(tmp_path, lambda job: []))[1]


def test_a_film_beside_the_page_is_shown(tmp_path):
    run = made_run(tmp_path, lambda job: [])
    assert "<video" not in reported(run)[1]
    (tmp_path / "film.mp4").touch()
    (tmp_path / "strip.png").write_bytes(b"abc")
    page = reported(run)[1]
    assert '<video src="film.mp4"' in page and "data:image/png;base64,YWJj" in page


def test_users_names_stay_text_even_after_one_episode(tmp_path):
    name = "=<b>$\\x$/../\x1b迷"
    tasks = [
        {"name": name, "maze": "middle", "episodes": 1},
        {"name": "../m", "recipe": "sprint", "episodes": 1},
    ]
    run = made_run(
        tmp_path / "run",
        lambda job: [played(episodes=1, task=task["name"], name=name) for task in tasks],
        name=name,
        tasks=tasks,
        method={name: {}},
    )
    summary, page = reported(run)
    assert "<b>$" not in page and "=&lt;b&gt;$" in page
    assert "\x1b" not in summary_text(summary)
    figures = run.path / "figures"
    for path in figures.glob("*.svg"):
        assert "=<b>$\\x$/../ 迷" in "".join(ElementTree.parse(path).getroot().itertext())
    assert rows_of(figures / "family-2-m.csv")[0]["behavior"] == f"'{name}"


def test_an_overlay_tells_runs_apart_and_keeps_other_mazes_apart(tmp_path):
    one = made_run(tmp_path / "x" / "run", lambda job: [played(1)])
    other = made_run(tmp_path / "y" / "run", lambda job: [played(11)], seed=5)
    unlike = made_run(tmp_path / "z" / "run", lambda job: [], tasks=[{"name": "middle", "maze": "hard"}])
    page = lsf.write_report(one, other, unlike, out=tmp_path / "both")
    tasks = json.loads(page.with_name("summary.json").read_text())["tasks"]
    assert list(tasks) == ["middle", "middle (z/run)"]
    assert list(tasks["middle"]["methods"]) == ["x/run: lsf", "y/run: lsf"]
    assert tasks["middle"]["comparisons"][0]["episodes_to_solve"]["ratio"] == 0.5
    assert not tasks["middle"]["comparisons"][0]["paired"]
    with pytest.raises(lsf.InputError, match="named twice"):
        lsf.write_report(one, one, out=tmp_path / "twice")


def test_a_sweep_plots_every_point_and_draws_curves_for_the_best(tmp_path):
    sweep = {"selection.optimism": [0.0, 1.0, 2.0, 3.0], "maze.directions": [4, 8, 16]}
    reported(made_run(tmp_path, lambda job: [played(12 - job.variant)], sweep=sweep))
    points = rows_of(tmp_path / "figures" / "sweep-1-middle.csv")
    assert [point["value"] for point in points[:12]] == [str(count) for count in range(21, 9, -1)]
    assert (points[5]["selection.optimism"], points[5]["maze.directions"]) == ("1", "16")
    curves = {row["method"] for row in rows_of(tmp_path / "figures" / "learning-curves.csv")}
    assert curves == {"lsf selection.optimism=3.0 maze.directions=16"}


def test_push_has_mean_steps_and_its_table_beside_the_papers(tmp_path):
    about = {"measure": "decisions", "source_actions": list("fbrl"), "target_actions": list("FBRLXY")}
    table = np.eye(4, 6) + 0.1 * np.arange(4)[:, None]

    def records(job):
        return [played(task="push", about=about, translation_table=table * (1 + 2 * job.run))]

    summary, _ = reported(made_run(tmp_path, records, runs=2, tasks=[{"world": "push", "episodes": 30}]))
    figures = summary["tasks"]["push"]["methods"]["lsf"]
    assert figures["measures"]["total_decisions"] == {"mean": 300, "interval": [300, 300]}
    np.testing.assert_allclose(figures["translation_table"]["mean"], 2 * table)
    assert figures["translation_table"]["largest"] == list("fbrlll")
    assert figures["translation_table"]["largest_as_in_paper"] == 5
    first = rows_of(tmp_path / "figures" / "translation-1-push-1-lsf.csv")[0]
    assert (first["mean"], first["paper"]) == ("2", "2.573")


def test_table_1_is_the_papers():
    paper = Path(__file__).parents[2] / "shared" / "papers" / "action-translation.txt"
    if not paper.exists():
        pytest.skip("the paper is not at hand")
    lines = paper.read_text(encoding="utf-8").split("Table 1. Result of AT-table")[1].splitlines()[4:10]
    np.testing.assert_equal(np.array([line.split("\t")[1:] for line in lines], float).T, PAPER_TABLE)


def test_a_method_keeps_its_colour_and_shares_it_with_no_other():
    many = colours(["mine", "lsf", "lsf", "dual", "q-lambda"])
    assert [many[1], many[4]] == colours(["lsf", "q-lambda"])
    assert len(set(many)) == 5
