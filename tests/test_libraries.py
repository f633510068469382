"""A library is used where it fits, and nowhere else."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ROBOTS, fusion_of, plan_of

import lsf
from lsf.bundled import locate
from lsf.experiments.folder import Job
from lsf.tasks.repertoire import motions_by_role
from lsf.worlds.outcome import Outcome

pytestmark = pytest.mark.usefixtures("no_reports")

FORMAT_1 = Path(__file__).with_name("format-1")
RECIPE = {"name": "hop", "duration": 1.0, "stride": 1.0, "reward": {"advance": 1}, "strategies": ["gait"]}
CRAWLER = ROBOTS / "crawler.xml"


def on_the_moon(robot, folder):
    for path in robot.parent.glob(f"{robot.stem}.*"):
        shutil.copy(path, folder)
    copy = folder / robot.name
    copy.write_text(robot.read_text().replace("</mujoco>", '<option gravity="0 0 -1.6"/></mujoco>'))
    return str(copy)


@pytest.fixture(scope="module")
def hopping(tmp_path_factory, no_reports):
    return lsf.pretrain(RECIPE, robot=CRAWLER, episodes=16, out=tmp_path_factory.mktemp("hop"), jobs=1)


@pytest.mark.parametrize("packed", [False, True])
def test_motions_of_other_physics_are_passed_over_by_name_unless_asked_for(hopping, packed, tmp_path):
    library = lsf.pack(hopping, out=tmp_path / "hop.npz") if packed else hopping.path
    moon = on_the_moon(CRAWLER, tmp_path)

    def record(robot, **options):
        return fusion_of(plan_of({"recipe": RECIPE}, robot=robot, library=library, **options)).record

    assert record(str(CRAWLER)).modules
    refused, adapted = record(moon), record(moon, adapt=True)
    assert not refused.modules and adapted.modules
    assert "gravity (0 0 -1.6, was 0 0 -9.81)" in refused.notes[0] and "--adapt" in refused.notes[0]


def test_the_settings_that_motions_were_learned_with_come_along(tmp_path):
    soft = lsf.pretrain(RECIPE, robot=CRAWLER, episodes=1, out=tmp_path, settings={"robot.kp": 3.0})
    assert fusion_of(plan_of({"recipe": RECIPE}, robot=str(CRAWLER), library=soft)).record.modules
    stiff = plan_of({"recipe": RECIPE}, robot=str(CRAWLER), library=soft, settings={"robot.kp": 9.0})
    assert "servo gains" in fusion_of(stiff).record.notes[0]


def test_the_shipped_motions_serve_only_the_bundled_humanoid(tmp_path):
    moon = on_the_moon(locate("robot", "humanoid"), tmp_path)
    with pytest.raises(lsf.InputError, match="passed over the shipped motions: humanoid differs in gravity"):
        plan_of({"maze": "easy1"}, robot=moon)
    assert fusion_of(plan_of({"maze": "easy1"}, robot=moon, adapt=True)).candidates()


def test_a_format_1_folder_is_checked_against_its_own_copy_of_the_robot(tmp_path):
    def roles(robot):
        plan = plan_of({"recipe": RECIPE}, robot=robot, library=FORMAT_1)
        return motions_by_role(plan.library, plan.task(0, 0).robot)

    assert roles("humanoid") and not roles(on_the_moon(locate("robot", "humanoid"), tmp_path))


def test_going_on_from_a_solved_maze_starts_as_well_as_that_ended(tmp_path):
    """On a long route even success scores below the zero that a blank learner is credited with."""
    first = lsf.maze("hard", episodes=40, out=tmp_path / "first")
    plan = plan_of({"maze": "hard"}, library=first, episodes=30, runs=8)
    for module in plan.library[0].modules.values():
        module.stats.mean = module.stats.peak = -0.01
    for run in range(8):
        fusion = fusion_of(plan, job=Job(0, run))
        fusion.learn_until(30)
        assert "q-lambda" not in fusion.record.modules
        assert np.mean(fusion.record.episodes["outcome"] == Outcome.GOAL) >= 0.9
