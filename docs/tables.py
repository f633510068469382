"""Writes these pages' tables of settings and options from their declarations: `python docs/tables.py`."""

import ast
import inspect
import itertools
import json
import re
import typing
from pathlib import Path

from lsf import cli
from lsf.fusion.settings import Settings
from lsf.learning.settings import Decay
from lsf.schema import Schema

DOCS = Path(__file__).parent
MARK = "<!-- docs/tables.py writes the rest of this page. -->\n"
OPTIONS = re.compile(r"(<!-- docs/tables\.py writes this table: (\w+) -->\n\n)(?:\|.*\n)*")


def meanings(declaration):
    """By name: the string under a class's field, or the entry under a function's `Args`."""
    if inspect.isfunction(declaration):
        entries = re.findall(r"^    (\w+): (.*(?:\n {5,}.*)*)", inspect.getdoc(declaration), re.MULTILINE)
        return {name: " ".join(text.split()) for name, text in entries}
    body = ast.parse(inspect.getsource(declaration)).body[0].body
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


def settings_tables():
    parts = [table(Settings())]
    for name, section in Settings():
        if isinstance(section, Schema):
            parts += [f"### {name}\n", inspect.getdoc(section) + "\n", table(section, f"{name}.")]
    return "\n".join(parts)


def options_table(declaration):
    known, hints, rows = meanings(declaration), typing.get_type_hints(declaration, include_extras=True), []
    for option, parameter in inspect.signature(declaration).parameters.items():
        if parameter.default is parameter.empty:
            continue
        notes = getattr(hints[option], "__metadata__", ())
        value = next((f" {note.metavar}" for note in notes if getattr(note, "metavar", None)), "")
        meaning = known.get(option) or next(note.help for note in notes if getattr(note, "help", None))
        flag = "--" + option.replace("_", "-")
        written = f"{flag}`, `--no-{flag[2:]}" if parameter.default is True else flag + value
        rows.append(f"| `{written.replace('|', '\\|')}` | {meaning} |\n")
    return "| Option | Meaning |\n|---|---|\n" + "".join(rows)


def rewritten(page):
    text, mark, _ = page.read_text().partition(MARK)
    text = OPTIONS.sub(lambda found: found[1] + options_table(getattr(cli, found[2])), text)
    return f"{text}{mark}\n{settings_tables()}" if mark else text


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(rewritten(page))
