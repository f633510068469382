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
        return learn(table, options | {"episodes": episodes or options["episodes"]}, *more, **named)

    monkeypatch.setattr(lsf.api, "_learn", briefly)
    monkeypatch.setattr("lsf.report.page.write_report", lambda *arguments, **options: None)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert printed in capsys.readouterr().out
