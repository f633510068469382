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

MARK = "<!-- tests/test_manual.py runs this section. -->"
WALK_THROUGHS = {
    page.stem: section
    for page in sorted((Path(__file__).parents[1] / "docs").glob("*.md"))
    for section in re.split(r"^## ", page.read_text(), flags=re.MULTILINE)
    if MARK in section
}
BLOCK = re.compile(r"(?:`([\w.-]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
"""A fenced block, and the name of the file to save it as, if the sentence before it ends with one."""
BUDGETS = {"skills": {"steps": 400}, "extending": {"episodes": 3, "runs": 2}}
USUAL_BUDGET = {"episodes": 2, "runs": 1}


def run_line(line):
    """Any robot's file is the tests' quadruped."""
    program, *arguments = shlex.split(line, comments=True)
    for robot in (each for each in arguments if each.endswith(".xml")):
        shutil.copy(ROBOTS / "quadruped.xml", robot)
    assert program == "lsf" and main(arguments) == 0, line
    for option, value in itertools.pairwise(arguments):
        assert option not in ("--out", "--json") or Path(value).exists(), line


@pytest.mark.parametrize("page", WALK_THROUGHS)
def test_a_walk_through_runs(page, tmp_path, monkeypatch, no_reports):
    learn = lsf.api._learn

    def briefly(table, options, *more, **named):
        return learn(table, options | BUDGETS.get(page, USUAL_BUDGET) | {"jobs": 1}, *more, **named)

    monkeypatch.setattr(lsf.api, "_learn", briefly)
    monkeypatch.setattr("lsf.report.films.film.LONGEST_FILM", 0.2)
    monkeypatch.setattr("lsf.report.films.moments.USUAL_SNAPSHOTS", 2)
    monkeypatch.setattr("lsf.cli._show_run", print)
    monkeypatch.chdir(tmp_path)
    for name, language, text in BLOCK.findall(WALK_THROUGHS[page]):
        if language == "sh":
            for line in text.splitlines():
                run_line(line)
        elif name:
            Path(name).write_text(text)
        elif language == "python":
            exec(text, {})
    assert list(tmp_path.glob("runs/*/episodes.csv"))
