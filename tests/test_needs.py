import re
from pathlib import Path

import pytest
from helpers import plan_of

import lsf

SARSA = f"{Path(__file__).parents[1] / 'examples' / 'sarsa.py'}:Sarsa"


@pytest.mark.parametrize(
    ("task", "strategies", "cause"),
    [
        ({"recipe": "crawl"}, [SARSA], "Sarsa needs discrete actions"),
        ({"recipe": "crawl"}, ["planning"], "planning needs a dynamics model"),
        ({"recipe": "crawl"}, ["freeing"], "freeing needs a motion that another strategy has trained"),
        ({"maze": "easy1"}, ["model"], "model only supports strategies that act"),
        ({"maze": "easy1"}, ["table"], "table needs a world of a few discrete states"),
        ({"maze": "easy1", "robot": "humanoid"}, ["scratch"], "scratch needs discrete actions"),
    ],
)
def test_a_strategy_that_cannot_apply_is_told_apart_by_its_need(task, strategies, cause):
    with pytest.raises(lsf.InputError, match=cause):
        plan_of(task, settings={"strategies": strategies})


def test_the_order_of_supplementary_strategies_does_not_matter():
    plan_of({"maze": "easy1"}, robot="humanoid", settings={"strategies": ["planning", "model", "hierarchy"]})


def test_no_strategy_names_a_tasks_class():
    sources = [path.read_text() for path in (Path(lsf.__file__).parent / "strategies").glob("*.py")]
    assert len(sources) > 5 and not [each for each in sources if re.search(r"\b[A-Z]\w+Task\b", each)]
