"""Users' strategies and rewards: trusted only when named, kept apart, and harmless to other runs."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import MAZES

import lsf
from lsf.experiments import runner
from lsf.experiments.folder import Job

pytestmark = pytest.mark.usefixtures("no_reports")

FAULTY = """
import os, lsf
class Raises(lsf.Behavior):
    def learner(self, context, learning):
        raise ValueError("my own bug")
class Dies(lsf.Behavior):
    def learner(self, context, learning):
        os._exit(1)
class Faulty(lsf.Strategy):
    def generate(self, context):
        yield {"raises": Raises, "dies": Dies}[context.settings.custom["fault"]]("faulty")
"""


@pytest.mark.parametrize("fault", ["raises", "dies"])
def test_one_failed_run_does_not_take_the_others_down(fault, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    faulty = {"strategies": [f"{tmp_path}/faulty.py:Faulty"], "custom.fault": fault}
    experiment = MAZES | {"runs": 1, "methods": ["faulty", "lsf"], "method": {"faulty": faulty}}
    with pytest.raises(lsf.LsfError, match="1 of 2 runs failed"):
        lsf.run(experiment, out=tmp_path / "run", jobs=2)
    assert list(runner.unfinished(lsf.Run(tmp_path / "run"))) == [Job(0, 0)]


def test_a_run_folder_never_imports_the_code_that_it_names(tmp_path):
    source = tmp_path / "mine.py"
    example = (Path(__file__).parents[1] / "examples" / "sarsa.py").read_text().replace("SarsaB", "MyB")
    source.write_text(f"open({str(tmp_path / 'imported')!r}, 'w').close()\n{example}")
    run = lsf.maze("easy1", strategies=[f"{source}:Sarsa"], episodes=2, out=tmp_path / "run", jobs=1)
    (tmp_path / "imported").unlink()
    code = (
        "import sys; from lsf.cli import main; run = sys.argv[1]\n"
        "for words in (['evaluate', run], ['resume', run], ['run', run + '/config.toml']):\n"
        "    assert main(words) == 2\n"
        "import os; assert not os.path.exists('imported')\n"
        "sys.exit(main(['evaluate', run, '--trust', 'mine.py']))"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, run.path], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0 and result.stderr.count("--trust") == 3 and "success" in result.stdout


OPEN_FIELD = {"bounds": [0, 0, 9, 9], "start": [4, 4], "goal": [4, 7], "corridor": 1.0}
FIXED = """
import lsf
class Learner:
    def begin(self): pass
    def choose(self, state, rng): return {action}
    def learn(self, *step): pass
class ValuePolicy(lsf.Behavior):  # as one of lsf's own classes is named
    def learner(self, context, learning): return Learner()
class Fixed(lsf.Strategy):
    def generate(self, context): yield ValuePolicy("fixed")
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_classes_of_one_name_in_different_files_stay_apart(jobs, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "FIRST_SLICE_SECONDS", 0.0)
    files = [tmp_path / "north.py", tmp_path / "south.py"]
    for file, action in zip(files, (0, 8), strict=True):
        file.write_text(FIXED.format(action=action))
    methods = {file.stem: {"strategies": [f"{file}:Fixed"]} for file in files} | {"q-lambda": {}}
    experiment = {"tasks": [{"maze": OPEN_FIELD, "episodes": 20}], "method": methods}
    run = lsf.run(experiment, out=tmp_path / "run", jobs=jobs)
    north, south, own = run.episodes["success"].reshape(3, 20)
    assert north.all() and not south.any() and 0 < own.mean() < 1
    assert [lsf.evaluate(run, method=file.stem, trust=files)["maze"]["success"] for file in files] == [1, 0]
    with pytest.raises(lsf.InputError, match="--trust north"):
        lsf.evaluate(run, method="north")


def test_a_class_that_states_its_kind_can_be_renamed(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "FIRST_SLICE_SECONDS", 0.0)
    source = FIXED.format(action=0).replace("    def learner", "    KIND = 'north'\n    def learner")
    (file := tmp_path / "fixed.py").write_text(source)
    run = lsf.maze(OPEN_FIELD, strategies=f"{file}:Fixed", episodes=20, runs=2, jobs=2, out=tmp_path / "run")
    file.write_text(source.replace("ValuePolicy", "Renamed"))
    assert lsf.evaluate(run, trust=file)["maze"]["success"] == 1


def test_workers_that_serve_run_after_run_revive_each_with_its_own_classes(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "FIRST_SLICE_SECONDS", 0.0)
    monkeypatch.setattr(runner, "SLICE_SECONDS", 0.0)
    north, south = ({"__name__": "__main__"} for _ in range(2))  # as a notebook's cell, run again
    for count, (cell, action) in enumerate([(north, 0), (north, 0), (south, 8), (north, 0)]):
        if "Fixed" not in cell:
            exec(FIXED.format(action=action), cell)
        run = lsf.maze(
            OPEN_FIELD, strategies=cell["Fixed"], episodes=30, runs=2, out=tmp_path / str(count), jobs=2
        )
        assert set(run.episodes["success"]) == {action == 0}


def strategy_of(choose, learn=lambda *_: None):
    class Mine(lsf.Behavior):
        def learner(self, context, learning):
            return SimpleNamespace(begin=lambda: None, choose=choose, learn=learn)

    class Own(lsf.Strategy):
        def generate(self, context):
            yield Mine("mine")

    return Own


def test_two_strategies_from_one_factory_keep_their_own_behaviours(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "FIRST_SLICE_SECONDS", 0.0)
    methods = {"north": {"strategies": ["Own"]}, "south": {"strategies": ["Own-2"]}}
    experiment = {"tasks": [{"maze": OPEN_FIELD, "episodes": 20}], "method": methods}
    run = lsf.run(
        experiment, trust=[strategy_of(lambda *_: 0), strategy_of(lambda *_: 8)], out=tmp_path, jobs=1
    )
    assert run.episodes["success"].tolist() == [1] * 20 + [0] * 20


@pytest.mark.parametrize("action", [16, -1, 2.0, None])
def test_an_action_that_does_not_exist_fails_the_run_by_name(action, tmp_path, caplog):
    with pytest.raises(lsf.LsfError, match="1 of 1 runs failed"):
        lsf.maze(OPEN_FIELD, strategies=strategy_of(lambda *_: action), episodes=1, out=tmp_path)
    assert f"'mine' chose the action {action}; choose must return a whole number from 0 to 15" in caplog.text


def test_a_learner_that_edits_its_states_does_not_move_the_robot(tmp_path):
    def normalise(state, action, reward, next_state, ended):
        next_state /= 9

    north = strategy_of(lambda *_: np.uint8(0), normalise)
    assert lsf.maze(OPEN_FIELD, strategies=north, episodes=1, out=tmp_path).episodes["success"].all()


def test_each_recipe_keeps_its_own_lambda(tmp_path):
    recipes = [{"duration": 0.1, "reward": reward} for reward in (lambda terms: 1.0, lambda terms: 2.0)]
    run = lsf.pretrain(*recipes, strategies=["gait"], episodes=1, out=tmp_path, jobs=1)
    assert run.episodes["return"].tolist() == [1, 2]
