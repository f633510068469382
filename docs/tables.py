"""Writes the table of settings in settings.md from their declarations: `python docs/tables.py`."""

import ast
import inspect
import itertools
import json
from pathlib import Path

from lsf.fusion.settings import Settings
from lsf.learning.settings import Decay
from lsf.schema import Schema

PAGE = Path(__file__).with_name("settings.md")
MARK = "<!-- docs/tables.py writes the rest of this page. -->\n"


def meanings(schema):
    """The string under each field."""
    body = ast.parse(inspect.getsource(schema)).body[0].body
    return {
        field.target.id: " ".join(after.value.value.split())
        for field, after in itertools.pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def shown(default):
    if isinstance(default, Decay):
        return ", ".join(f"{value:g}" for _, value in default)
    return "" if default in (None, {}) else f"`{json.dumps(default)}`"


def table(settings, prefix=""):
    known = meanings(type(settings))
    rows = [
        f"| `{prefix}{key}` | {shown(default)} | {known[key].replace('|', '\\|')} |\n"
        for key, default in settings
        if isinstance(default, Decay) or not isinstance(default, Schema)
    ]
    return "| Key | Default | Meaning |\n|---|---|---|\n" + "".join(rows)


def page():
    parts = [PAGE.read_text().partition(MARK)[0] + MARK, table(Settings())]
    for name, section in Settings():
        if isinstance(section, Schema):
            parts += [f"### {name}\n", inspect.getdoc(section) + "\n", table(section, f"{name}.")]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page())
