"""The manual's walk-throughs run as they are written, with tiny budgets."""

import itertools
import re
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import ROBOTS

import lsf.api
from lsf.cli import main

PAGE = (Path(__file__).parents[1] / "docs" / "walkthroughs.md").read_text()
_, *SECTIONS = re.split(r"^## ", PAGE, flags=re.MULTILINE)
BLOCK = re.compile(r"(?:`([\w.-]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
"""A fenced block, and the name of the file to save it as, if the sentence before it ends with one."""
BUDGETS = {
    "walk": {"steps": 400},
    "papers": {"episodes": 2, "runs": 1},
    "strategy": {"episodes": 3, "runs": 2},
}
"""For each section, in order."""


def run_line(line):
    """Any robot's file is the tests' quadruped."""
    program, *arguments = shlex.split(line, comments=True)
    for robot in (each for each in arguments if each.endswith(".xml")):
        shutil.copy(ROBOTS / "quadruped.xml", robot)
    assert program == "lsf" and main(arguments) == 0, line
    for option, value in itertools.pairwise(arguments):
        assert option not in ("--out", "--json") or Path(value).exists(), line


@pytest.mark.parametrize(
    ("section", "budget"), list(zip(SECTIONS, BUDGETS.values(), strict=True)), ids=BUDGETS
)
def test_a_walk_through_runs(section, budget, tmp_path, monkeypatch, no_reports):
    learn = lsf.api._learn

    def briefly(table, options, *more, **named):
        return learn(table, options | budget | {"jobs": 1}, *more, **named)

    monkeypatch.setattr(lsf.api, "_learn", briefly)
    monkeypatch.setattr("lsf.report.films.film.LONGEST_FILM", 0.2)
    monkeypatch.setattr("lsf.report.films.moments.USUAL_SNAPSHOTS", 2)
    monkeypatch.setattr("lsf.cli._show_run", print)
    monkeypatch.chdir(tmp_path)
    for name, language, text in BLOCK.findall(section):
        if language == "sh":
            for line in text.splitlines():
                run_line(line)
        elif name:
            Path(name).write_text(text)
        elif language == "python":
            exec(text, {})
    assert list(tmp_path.glob("runs/*/episodes.csv"))
