"""Reads a maze from a bundled name, from our TOML, or from a grid in any of the forms that people have."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from lsf.bundled import locate
from lsf.errors import InputError
from lsf.schema import read_text, read_toml
from lsf.worlds.mazes.forms.movingai import read_movingai
from lsf.worlds.mazes.forms.source import read_source
from lsf.worlds.mazes.forms.text import read_lines
from lsf.worlds.mazes.forms.thin_walls import read_thin_walls
from lsf.worlds.mazes.grids import Layout, layout_of, maze_from_layout
from lsf.worlds.mazes.maze import Cell, Maze
from lsf.worlds.mazes.routes import moved, shortest_path

MAX_BYTES = 2_000_000
"""Of any file but a picture, whose limit is in pixels."""

_PICTURES = {".png", ".pgm", ".pbm", ".ppm", ".bmp", ".gif", ".jpg", ".jpeg", ".tif", ".tiff", ".webp"}
_ROS_MAPS = {".yaml", ".yml"}
_PLAIN_TYPOGRAPHY = str.maketrans("“”‘’\N{NO-BREAK SPACE}", "\"\"'' ")


def load_maze(
    name_or_path: str | Path, base: Path = Path(), start: Cell | None = None, goal: Cell | None = None
) -> Maze:
    """A checked maze whose goal can be reached. `start` and `goal` are cells that replace its own."""
    path = locate("maze", name_or_path, base)
    if path.suffix.lower() not in _PICTURES and path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is too large for a maze; the limit is {MAX_BYTES / 1e6:g} MB")
    if path.suffix.lower() == ".toml":
        return maze_from_table({"name": path.stem} | read_toml(path), path, start, goal)
    try:
        return maze_from_layout(_read_layout(path), path.stem, start, goal)
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"{path}: {error}") from None


def maze_from_table(
    table: dict[str, Any], source: str | Path, start: Cell | None = None, goal: Cell | None = None
) -> Maze:
    """The same for the keys of a TOML maze. A mistake is reported as being in `source`."""
    maze = Maze.parse(table, source)
    if start is not None or goal is not None:
        maze = moved(maze, start, goal)
    shortest_path(maze)
    logging.getLogger("lsf").info("%s", maze.describe())
    return maze


def _read_layout(path: Path) -> Layout:
    suffix = path.suffix.lower()
    if suffix in _PICTURES | _ROS_MAPS:
        from lsf.worlds.mazes.forms import pictures  # Other mazes are spared its imports.

        return pictures.read_picture(path) if suffix in _PICTURES else pictures.read_ros_map(path)
    if suffix == ".npy":
        return _read_array(path)
    text = read_text(path).translate(_PLAIN_TYPOGRAPHY)
    return read_movingai(text) or read_thin_walls(text) or layout_of(read_source(text) or read_lines(text))


def _read_array(path: Path) -> Layout:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError) as error:
        raise InputError(f"this is not a plain NumPy array of numbers or letters: {error}") from None
    if array.ndim != 2:
        raise InputError(f"the array has the shape {array.shape}; a grid has rows and columns")
    return layout_of(array.astype(str).tolist())
