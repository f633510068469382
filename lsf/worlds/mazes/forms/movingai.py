"""Reads a MovingAI `.map`. Its `G` is ground and its `S` swamp, so it marks no start and no goal."""

import re

import numpy as np

from lsf.errors import InputError
from lsf.worlds.mazes.grids import Layout, raster_layout

_HEADER = re.compile(r"\s*type\s+\w+\s+((?:(?:height|width)\s+\d{1,9}\s+){2})map\s", re.IGNORECASE)
_PASSABLE, _IMPASSABLE = ".GS", "@OTW"


def read_movingai(text: str) -> Layout | None:
    """None if `text` is not in this form."""
    if not (header := _HEADER.match(text)):
        return None
    size = {key: int(value) for key, value in re.findall(r"(\w+)\s+(\d+)", header[1].lower())}
    rows = text[header.end() :].split()
    if len(rows) != size.get("height") or {len(row) for row in rows} != {size.get("width")}:
        raise InputError(
            f"the header gives {' '.join(header[1].split())}, but the map has {len(rows)} rows of up to "
            f"{max(map(len, rows), default=0)} cells; check that the whole map was copied"
        )
    for index, row in enumerate(rows):
        if strange := re.search(f"[^{_PASSABLE}{_IMPASSABLE}]", row):
            raise InputError(
                f"unknown terrain {strange[0]!r} at row {index}, column {strange.start()}; "
                f"a MovingAI map has {_PASSABLE} for passable cells and {_IMPASSABLE} for the rest"
            )
    return raster_layout(np.isin([list(row) for row in rows], list(_IMPASSABLE)))
