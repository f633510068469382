"""Run folders that earlier releases wrote, one of each format, go on working."""

import csv
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import plan_of

import lsf
from lsf.experiments.folder import Job
from lsf.fusion.library import Module

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))
pytestmark = pytest.mark.usefixtures("no_reports")


@pytest.mark.parametrize("folder", FOLDERS)
def test_it_opens_whole_and_evaluates(folder):
    run = lsf.Run(folder)
    rows = list(csv.DictReader((run.path / "episodes.csv").open()))
    np.testing.assert_array_equal(run.episodes["return"], [float(row["return"]) for row in rows])
    for method in run.experiment.methods:
        stored = run.results[Job(run.variant_index(method), 0)][-1].figures
        figures = lsf.evaluate(run, method=method, task="easy2")["easy2"]
        assert figures["success"] == stored["success"]
        assert figures["return"] == pytest.approx(stored["return"], abs=0.05)
    speed = run.results[Job(0, 0)][0].figures["speed"]
    assert lsf.evaluate(run, task="shuffle", method="lsf")["shuffle"]["speed"] == pytest.approx(
        speed, rel=0.3
    )


@pytest.mark.parametrize("folder", FOLDERS)
def test_it_resumes(folder, tmp_path):
    run = lsf.Run(shutil.copytree(folder, tmp_path / "run", ignore=shutil.ignore_patterns("episodes.csv")))
    job, kept = Job(0, 0), run.records(Job(0, 0))[:-1]
    forget_the_last_task(run.archive_path(job))
    records = lsf.resume(run, jobs=1).results[job]
    assert records[-1].figures["success"] == 1
    np.testing.assert_equal([each.episodes for each in records[:-1]], [each.episodes for each in kept])


def forget_the_last_task(path):
    """As a kill would have left it, in the file's own format."""
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    header = json.loads(members["lsf.json"])
    header["records"].pop()
    with zipfile.ZipFile(path, "w") as file:
        for name, content in (members | {"lsf.json": json.dumps(header)}).items():
            file.writestr(name, content)


@pytest.mark.parametrize("folder", FOLDERS)
def test_it_serves_as_a_library(folder):
    plan = plan_of({"maze": "easy1"}, robot="humanoid", library=folder)
    context = plan.context(Job(0, 0), 0, [])
    theirs = [record for record in context.library if record.origin == folder.name]
    assert theirs[0].robot == context.task.robot and not theirs[0].notes
    assert all(type(module) is not Module for record in theirs for module in record.modules.values())


@pytest.mark.parametrize("folder", FOLDERS)
def test_stored_modules_name_no_class(folder):
    run = lsf.Run(folder)
    kinds = {
        module.kind
        for records in run.results.values()
        for each in records
        for module in each.modules.values()
    }
    assert {"gait", "planner", "dyna"} <= kinds and all(map(str.islower, kinds))
