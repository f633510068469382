"""What users write is checked before any work starts."""

import os
import pkgutil
import re
import shutil
import subprocess
import sys

import pytest
from helpers import ROBOTS, plan_of

import lsf
from lsf.cli import main
from lsf.experiments.reading import parse_assignments
from lsf.strategies import STRATEGIES

EXPERIMENT = 'tasks = [{ maze = "easy1" }]\n'


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(capsys, tmp_path, *arguments):
    assert main(list(arguments)) == 2
    assert not (tmp_path / "runs").exists()
    *before, message = capsys.readouterr().err.splitlines()
    assert message.startswith("lsf: ") and all("with corridors of" in line for line in before)
    return message


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("maze hardd", "did you mean 'hard'?); choose from: easy1, easy2, hard, middle"),
        ("maze hard --robot dog", "choose from: humanoid, omniwheel, point"),
        ("maze hard --methods lsf-mix", "did you mean 'lsf-mixfs'"),
        ("maze hard --strategies fuse", "unknown strategy 'fuse'; choose from: scratch, gait"),
        ("maze hard --strategies mine.py:Mine", "there is no Python file at mine.py"),
        ("maze hard --set selection.optimsm=1", "did you mean 'optimism'"),
        ("maze hard --set selection.optimism=high", "selection.optimism: input should be a valid number"),
        ("maze hard --set q.trace_decay=nan", "q.trace_decay: input should be a finite number"),
        ("maze hard --set model.carry=1", "model.carry: input should be a valid boolean"),
        ("maze hard --set custom.weights=[1,inf]", "custom.weights: a setting is text, a finite number"),
        ("maze ~old.txt", "there is no maze file at ~old.txt"),
        ("maze hard --set optimism", "--set takes KEY=VALUE"),
        ("maze hard --set maze.resolution=50 maze.directions=64", "the limit"),
        ("maze hard --set recipe.duration=2", "there is no recipe"),
        ("maze hard --set robot.kp=2", "there is no MuJoCo robot"),
        ("maze hard --episodes -3", "episodes: input should be greater than or equal to 1"),
        ("maze hard --runs 1000000", "the limit is 100,000"),
        ("maze hard --jobs 0", "jobs must be a whole number from 1"),
        ("maze hard --methods lsf lsf", "has 'lsf' twice"),
        ("maze hard --library nowhere", "nowhere is not a run folder"),
        ("maze hard --library dog.npz", "cannot read dog.npz: No such file"),
        ("maze", "name at least one maze"),
        ("pretrain crawll", "did you mean 'crawl'"),
        ("pretrain --robot point", "the point robot has no joints"),
        ("pretrain --robot omniwheel", "rolls on wheels"),
        ("pretrain crawl --set recipe.reward.speed=1", "unknown reward term 'speed'"),
        ("pretrain crawl --set recipe.pose=sitting", "choose from: home, standing"),
        ("run point-transfr", "did you mean 'point-transfer'"),
        ("evaluate .", "is not a run folder"),
        ("mze hard", "did you mean 'maze'"),
    ],
)
def test_a_mistake_gets_one_message_and_no_folder(command, expected, capsys, tmp_path):
    assert expected in refusal(capsys, tmp_path, *command.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (EXPERIMENT + "rnus = 3", "did you mean 'runs'"),
        (EXPERIMENT + "runs = 2.5", "runs: input should be a valid integer"),
        (EXPERIMENT + "format = 3", "has format 3, and this lsf reads up to 2"),
        (EXPERIMENT + "[method.a]\nbase = 'b'\n[method.b]\nbase = 'a'", "is its own base"),
        (
            EXPERIMENT + "[sweep]\nselection.optimism = [1, -1]",
            "sweep: selection.optimism: input should be greater",
        ),
        (EXPERIMENT + "[sweep]\nselection.optimism = 1", "input should be a valid list"),
        (EXPERIMENT + "runs =\N{NO-BREAK SPACE}3\n", r"line 2, column 7): 'runs =\xa03'"),
        (EXPERIMENT + "robot = 'POINT'", "did you mean 'point'"),
        (EXPERIMENT + "runs = ", "is not valid TOML"),
        ("tasks = [{ maze = 'easy1', recipe = 'crawl' }]", "exactly one of maze, recipe and world"),
        ("runs = 1", "tasks: this is required"),
        ("film = true\ntasks = [{ world = 'dual-0' }]", "has nothing to film"),
    ],
)
def test_a_mistake_in_an_experiment_is_named(text, expected, capsys, tmp_path):
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    assert expected in refusal(capsys, tmp_path, "run", "mine.toml")


def test_an_experiment_named_like_its_robot_is_told_of_the_clash(capsys, tmp_path):
    shutil.copy(ROBOTS / "crawler.xml", tmp_path)
    (tmp_path / "crawler.toml").write_text('robot = "crawler.xml"\ntasks = [{ recipe = "crawl" }]')
    assert "by its name holds the settings of crawler.xml" in refusal(capsys, tmp_path, "run", "crawler.toml")


def test_values_on_the_command_line_are_toml_or_words():
    assert parse_assignments(["a.b=1", "c = simple", "d=[1, 2]"]) == {"a.b": 1, "c": "simple", "d": [1, 2]}


def test_an_override_changes_one_setting_and_keeps_its_neighbours():
    plan = plan_of({"maze": "hard"}, methods=["lsf-mixfs-untuned"], settings={"q.temperature.decay": 0.5})
    settings = plan.variants[0].settings
    assert settings.q.temperature.values() == (0.1, 0.5, 0.0)
    assert (settings.model.kind, settings.maze.resolution) == ("mixfs", 1.2)


def test_the_authors_basis_is_eight_by_eight_with_a_sigma_of_a_tenth():
    basis = plan_of({"maze": "hard"}, methods=["q-lambda"]).task(0, 0).basis
    assert basis.centres[[0, -1]].ravel() == pytest.approx([-1.1, -1.1, 1.1, 1.1])
    assert len(basis.centres) == 64 and basis.sigma == pytest.approx([0.1, 0.1], abs=1e-3)


def test_the_list_describes_every_bundled_name():
    catalogue = lsf.catalogue()
    assert catalogue["strategies"].keys() == STRATEGIES.keys()
    assert all(description for entries in catalogue.values() for description in entries.values())
    assert catalogue["experiments"]["point-transfer"].endswith("and then hard.")
    assert {"point-transfer", "cross-robot", "dual-q"} < catalogue["experiments"].keys()


def test_no_exported_name_is_hidden_by_a_module_once_that_is_imported():
    assert not set(lsf.__all__) & {module.name for module in pkgutil.iter_modules(lsf.__path__)}


def test_the_command_alone_gives_help_and_it_tells_its_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main([])
    assert "Learn motion primitives" in capsys.readouterr().out
    assert main(["--version"]) == 0 and re.fullmatch(r"lsf \d+\.\d+\.\d+\n", capsys.readouterr().out)


def test_the_list_imports_neither_numba_nor_mujoco_and_prints_in_any_encoding():
    code = "import sys, lsf.cli; lsf.cli.main(['list']); assert not {'numba', 'mujoco'} & set(sys.modules)"
    subprocess.run(
        [sys.executable, "-c", code],
        check=True,
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )


def test_an_override_of_a_two_way_recipe_is_mirrored_with_it():
    plan = plan_of({"recipe": "paper-turn"}, settings={"recipe.reward.turn": 1.0})
    assert [plan.task(0, index).recipe.reward["turn"] for index in range(2)] == [1.0, -1.0]


def test_a_recipe_overrides_the_robot_and_the_command_line_overrides_the_recipe():
    recipe = {"name": "soft", "reward": {"advance": 1}, "robot": {"kp": 1.0, "time_scale": 2.0}}
    plan = plan_of({"recipe": recipe}, settings={"robot.time_scale": 1.5})
    assert plan.robots["humanoid"].time_scale == 1.5
    assert plan.task(0, 0).trials(0.01)[0].scene.model.actuator_gainprm[0, 0] == 1.0
