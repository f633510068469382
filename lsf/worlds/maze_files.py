"""Reads a maze from a bundled name, our TOML or a grid."""

from pathlib import Path

from lsf.bundled import locate
from lsf.schema import read_toml
from lsf.worlds.maze import Maze


def load_maze(
    name_or_path: str | Path,
    base: Path = Path(),
    start: tuple[int, int] | None = None,
    goal: tuple[int, int] | None = None,
) -> Maze:
    path = locate("maze", name_or_path, base)
    return Maze.parse({"name": path.stem} | read_toml(path), path)
