"""Reads a table of timed velocity commands."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.schema import read_text
from lsf.tasks.driving import Order

COLUMNS = ("time", "vx", "vy", "yaw")
LAST_HOLD, MOST_SECONDS = 2.0, 600.0


def read_orders(path: Path, largest: Floats) -> list[Order]:
    """Each row holds from its time until the next row's, and the last for two seconds."""
    lines = read_text(path).splitlines()
    headers = (index for index, line in enumerate(lines) if set(COLUMNS) <= set(_names(line)))
    if (start := next(headers, None)) is None:
        raise InputError(f"{path} has no row that names the columns; begin it with {','.join(COLUMNS)}")
    names, delimiter, rows = _names(lines[start]), max(",;\t", key=lines[start].count), list[list[float]]()
    for number, cells in enumerate(
        csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True), start + 2
    ):
        if not "".join(cells).strip() or cells[0].startswith("#"):
            continue
        place = f"{path}, line {number}"
        if len(cells) < len(names) or "".join(cells[len(names) :]).strip():
            raise InputError(f"{place} has {len(cells)} cells, and the header has {len(names)}")
        time, *command = (_number(cells[names.index(name)], name, place) for name in COLUMNS)
        if not 0 <= time <= MOST_SECONDS or (rows and time <= rows[-1][0]):
            raise InputError(f"{place}: times must rise from row to row, within 0 to {MOST_SECONDS:g} s")
        for name, value, most in zip(COLUMNS[1:], command, largest, strict=True):
            if abs(value) > most * (1 + 1e-6):
                raise InputError(
                    f"{place}: {name} is {value:g}, and the skill was trained for up to ±{most:g}"
                )
        rows.append([time, *command])
    if not rows:
        raise InputError(f"{path} has no commands below its header")
    table = np.array(rows)
    ends = [*table[1:, 0], table[-1, 0] + LAST_HOLD]
    return [Order(table[0, 0]), *map(Order, ends, table[:, 1:], strict=True)]


def _names(line: str) -> list[str]:
    """Without quotes, capitals and units."""
    return [re.sub(r"[(\[].*", "", cell).strip("\"' #\xa0").lower() for cell in re.split(r"[,;\t]", line)]


def _number(text: str, column: str, place: str) -> float:
    """A comma within a cell can only be a decimal one, since no command or time reaches a thousand."""
    try:
        value = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{place}: {column} must be a number, not {text!r}")
    return value
