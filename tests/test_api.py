"""Python callers pass what they have at hand, and get what a file would have given."""

from pathlib import Path

import numpy as np
import pytest

import lsf

pytestmark = pytest.mark.usefixtures("no_reports")

GRID = [[1, 1, 1, 1, 1], [1, 0, 0, 0, 1], [1, 1, 1, 0, 1], [1, 1, 1, 1, 1]]


@pytest.fixture(autouse=True)
def in_an_empty_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


def test_numpy_values_and_paths_give_the_same_run_as_plain_ones():
    def experiment(maze, whole, array):
        return {
            "tasks": [{"maze": maze, "start": array([1, 1]), "goal": (whole(2), whole(3))}],
            "methods": array(["lsf", "q-lambda"]),
            "sweep": {"maze.directions": [whole(4), whole(8)]},
            "settings": {"custom.weights": array([0.5, 2.0])},
        }

    Path("maze.json").write_text(str(GRID))
    digests = {
        lsf.run(experiment(maze, whole, array), seed=whole(3), episodes=whole(2), jobs=whole(1)).digest
        for maze, whole, array in [
            ("maze.json", int, list),
            (Path("maze.json"), np.int32, np.array),
            (GRID, int, tuple),
            (np.array(GRID, float), np.int64, np.array),
        ]
    }
    assert len(digests) == 1


def test_one_item_stands_for_a_list_of_one_and_none_for_an_empty_one():
    first = lsf.maze("easy1", episodes=2, methods=None, library=None, settings=None, trust=None)
    for library in (first, first.path, str(first.path)):
        run = lsf.maze("easy1", episodes=2, methods="q-lambda", strategies="scratch", library=library)
        assert run.experiment.methods == ("q-lambda",) and run.experiment.library
        assert run.variants[0].settings.strategies == ("scratch",)


def test_a_tilde_means_home_in_every_path(tmp_path):
    lsf.maze("easy1", episodes=2, out="~/first")
    lsf.pack("~/first", out="~/pack.npz")
    run = lsf.run({"tasks": [{"maze": "easy1"}], "library": ["~/pack.npz"]}, episodes=2, out="~/second")
    assert run.path == lsf.Run("~/second").path == tmp_path / "home" / "second"
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: lsf.maze(["easy1", "easy2"]), "give one name, file or table"),
        (lambda: lsf.maze("easy1", settings={"custom.scale": None}), "custom.scale: a setting is text"),
        (lambda: lsf.maze("easy1", settings={"custom.rule": print}), "custom.rule: a setting is text"),
        (lambda: lsf.maze("easy1", settings={"custom": {0.5: 1}}), "key must be text"),
        (lambda: lsf.run({"tasks": [{"maze": "easy1"}], "sweep": {"q.discount": [None]}}), "not None"),
        (lambda: lsf.write_report(["a", "b"]), "expected one path"),
    ],
)
def test_what_cannot_be_stored_or_understood_is_refused_before_a_folder_is_made(call, expected, tmp_path):
    with pytest.raises(lsf.InputError, match=expected):
        call()
    assert not list(tmp_path.iterdir())
