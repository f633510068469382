"""Reads a grid pasted from Python or JSON: nested lists, or a drawing in quotes.

The text is scanned and never run, and no parser would do: what people paste is often neither language.
"""

import re

from lsf.errors import InputError
from lsf.worlds.mazes.forms.text import read_lines
from lsf.worlds.mazes.grids import Grid

# A backslash escapes nothing here, since D4RL's rows end in one whether or not it was doubled.
_TOKEN = re.compile(
    r"""(?P<comment> (?:\#|//)[^\n]* )
      | (?P<quote> "{3}|'{3}|["'] ) (?P<string> .*? ) (?P=quote) (?P<key> \s*: )?
      | (?P<word> [\[\]()=] | [^\[\]()=\s,\\"'\#]+ )""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"[": "]", "(": ")"}

type _Nested = list[str | _Nested]


def read_source(text: str) -> Grid | None:
    """The one grid in `text`, or None if it has no lists and no drawing in quotes."""
    tokens = [token for token in _TOKEN.finditer(text) if not token["comment"]]
    if any(token["word"] == "bounds" for token in tokens):
        raise InputError("this looks like a maze in TOML; end the file's name with .toml")
    grids = _listed_grids(tokens) or _quoted_grids(tokens)
    if len(grids) > 1:
        raise InputError(f"the file holds {len(grids)} grids; keep one maze in each file")
    return grids[0] if grids else None


def _listed_grids(tokens: list[re.Match[str]]) -> list[Grid]:
    """Every list of rows, whatever stands around it: an assignment, a call, a JSON object."""
    stack: list[tuple[str, _Nested]] = [("", [])]
    lists = [stack[0][1]]  # The file counts as one, for rows pasted without their outer brackets.
    for token in tokens:
        word = token["word"]
        if word in _CLOSERS:
            lists.append([])
            stack[-1][1].append(lists[-1])
            stack.append((_CLOSERS[word], lists[-1]))
        elif word not in _CLOSERS.values():
            stack[-1][1].append(word or token["string"])
        elif stack.pop()[0] != word:
            line = token.string.count("\n", 0, token.start()) + 1
            raise InputError(f"the {word} on line {line} has no partner; check the brackets")
    if len(stack) > 1:
        raise InputError(f"a closing {stack[-1][0]} is missing; check that the whole maze was copied")

    grids: list[Grid] = []
    for items in lists:
        first = _as_row(items[0]) if items else None
        if first and (len(items) > 1 or len(first[0]) == 1):  # not a lone list of drawn rows
            for index, item in enumerate(items):
                if _as_row(item) is None:
                    raise InputError(f"row {index} is not a plain list; write out each cell, as [1, 0, 1]")
            grids.append([_as_row(item) or [] for item in items])
    return grids


def _as_row(item: str | _Nested) -> list[str] | None:
    cells = [cell for cell in item if isinstance(cell, str)]
    return cells if isinstance(item, list) and len(cells) == len(item) else None


def _quoted_grids(tokens: list[re.Match[str]]) -> list[Grid]:
    """The strings of each assignment, as the rows of one grid."""
    assignments: list[list[str]] = [[]]
    for token in tokens:
        if token["word"] == "=" or token["key"]:
            assignments.append([])
        elif token["quote"]:
            assignments[-1].append(token["string"])
    drawings = [strings for strings in assignments if any(re.search("[#*█].|.[#*█]", row) for row in strings)]
    return [read_lines("\n".join(strings)) for strings in drawings]
