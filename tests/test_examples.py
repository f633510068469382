"""The examples run as they stand, with fewer episodes."""

import runpy
import sys
from pathlib import Path

import pytest
from helpers import ROBOTS

import lsf.api

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("name", "arguments", "episodes", "printed"),
    [
        ("sarsa", [], 20, "film"),
        ("own_reward", [], 40, "forward_speed"),
        ("own_term", [], 20, "forward_speed"),
        ("own_controller", [], 20, "forward_speed"),
        ("own_task", [], 150, "'success': 1.0"),
        ("own_maze", [], None, "lsf: success 1.00"),
        ("own_robot", [str(ROBOTS / "quadruped.xml")], 4, "decisions"),
    ],
)
def test_example_runs(name, arguments, episodes, printed, tmp_path, monkeypatch, capsys):
    learn = lsf.api._learn

    def briefly(table, options, *more, **named):
        options = options | {"episodes": episodes or options["episodes"]}
        if options.get("library"):  # Motions that are barely trained would be given ages to cross a maze.
            options["settings"] = {"maze.time_limit": 2}
        return learn(table, options, *more, **named)

    monkeypatch.setattr(lsf.api, "_learn", briefly)
    monkeypatch.setattr("lsf.report.page.write_report", lambda *arguments, **options: None)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert printed in capsys.readouterr().out


def test_each_child_is_compared_with_its_parent_on_the_same_episodes(monkeypatch):
    compare = runpy.run_path(str(EXAMPLES / "children.py"))["compare"]
    for name, episodes in {"FIRST": 3, "FURTHER": 2, "TESTS": 1}.items():
        monkeypatch.setitem(compare.__globals__, name, episodes)
    monkeypatch.setattr("lsf.tasks.motion._TESTS", 1)
    parent, reheated, faster, freed = compare("crawl", 0)
    assert parent == reheated  # It is too young to have cooled.
    assert parent != faster and parent != freed


def test_tuning_ends_in_a_play_off_with_and_without_the_edge(monkeypatch, capsys):
    tune = runpy.run_path(str(EXAMPLES / "tune_methods.py"))["tune"]
    for name, value in {"GENERATIONS": 1, "POPULATION": 4, "RUNS": 1, "PLAY_OFF": [100]}.items():
        monkeypatch.setitem(tune.__globals__, name, value)
    tune("q-lambda-tuned")
    lines = capsys.readouterr().out.splitlines()
    assert ["'q.embeds_edge': True" in line for line in lines] == [False, True, False, True]
    assert lines[0] != lines[2]
