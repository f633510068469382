import ast
from pathlib import Path

import numba
import pytest
from helpers import learn, plan_of

import lsf
from lsf.fusion.settings import Settings
from lsf.schema import Schema
from lsf.tasks.recipe import Recipe
from lsf.tasks.terms import TERMS

PACKAGE = Path(lsf.__file__).parent
DOCS = Path(__file__).parents[1] / "docs"
LAYERS = (
    "learning", "robots", "worlds", "control", "navigation", "fusion", "tasks", "strategies", "experiments",
    "report", "envs",
)  # fmt: skip
LEVELS = {name: level for level, name in enumerate((*LAYERS, "running", "api", "bench", "cli"))}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    nodes = [
        node for path in (PACKAGE / layer).rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))
    ]
    modules = {
        node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("lsf.")
    }
    imported = {module.split(".")[1] for module in modules} - {layer}
    assert imported and not {other for other in imported if LEVELS.get(other, -1) >= LEVELS[layer]}


def test_a_users_own_numba_code_is_left_as_it_was():
    from typing import NamedTuple

    class Theirs(NamedTuple):
        step: float

    folder = numba.config.CACHE_DIR
    learn(plan_of({"maze": "easy1"}, episodes=1))
    assert numba.njit(lambda theirs: theirs.step + 1)(Theirs(1.0)) == 2
    assert folder == numba.config.CACHE_DIR == ""


def test_the_docs_name_every_setting_and_term():
    text = "".join(path.read_text() for path in DOCS.glob("*.md"))
    keys = [*Recipe.model_fields, *TERMS]
    for section, value in Settings():
        keys += [f"{section}.{key}" for key, _ in value] if isinstance(value, Schema) else [section]
    assert [key for key in keys if f"`{key}`" not in text] == []
