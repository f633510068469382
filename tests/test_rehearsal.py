from pathlib import Path

import pytest

from lsf.bundled import locate
from lsf.experiments.reading import Overrides, resolve
from lsf.experiments.rehearsal import rehearsals, rehearse
from lsf.schema import read_toml


def rehearsed(table, **overrides):
    return rehearsals(resolve(table, "test", Path(), Overrides(**overrides)))


def test_the_demo_rehearses_dcob_and_then_a_maze():
    """A rehearsal's failure is silent in a run, so they are played here."""
    dcob, maze = rehearsed(read_toml(locate("experiment", "demo")))
    assert dcob["recipe"]["strategies"] == ["scratch"] and "maze" in maze
    rehearse(dcob)
    rehearse(maze)


@pytest.mark.parametrize("task", [{"maze": "easy1"}, {"recipe": "walk"}, {"recipe": "paper-crawl"}])
def test_nothing_is_compiled_that_a_run_will_not_use_or_is_compiling_itself(task):
    assert rehearsed({"tasks": [task]}) == []
