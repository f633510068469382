import ast
import re
import runpy
from pathlib import Path

import numba
import pytest
from helpers import learn, plan_of

import lsf
from lsf.tasks.recipe import Recipe, Trial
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


def test_the_tables_of_settings_and_options_are_as_their_declarations_give_them():
    rewritten = runpy.run_path(str(DOCS / "tables.py"))["rewritten"]
    for page in DOCS.glob("*.md"):
        assert rewritten(page) == page.read_text(), "run python docs/tables.py"


def test_the_docs_name_every_key_of_a_recipe_and_every_term():
    text = (DOCS / "recipes.md").read_text()
    assert [
        key for key in (*Recipe.model_fields, *Trial.model_fields, *TERMS) if f"`{key}`" not in text
    ] == []


def test_links_in_the_docs_lead_somewhere():
    for page in (DOCS.with_name("README.md"), *DOCS.glob("*.md")):
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, f"{page.name}: {name}#{anchor}"
