"""Finds the robots, mazes, recipes and experiments that ship with lsf."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from lsf.errors import InputError, unknown
from lsf.files import user_path

Kind = Literal["robot", "maze", "recipe", "experiment"]

POINT = "point"
"""The one robot that has no file."""
MAZE_RECIPES = ("crawl", "turn-left", "turn-right")
"""The usual maze actions. Each is also a role, which the shipped primitives can fill."""

_PATTERNS: dict[Kind, str] = {
    "robot": "models/*.xml",
    "maze": "sims/mazes/*.toml",
    "recipe": "primitives/*.toml",
    "experiment": "sims/*.toml",
}
_NOT_CHOICES = {"arena", "methods"}


def data_root() -> Path:
    """The folder that holds models/, primitives/ and sims/: the package in a wheel, else the checkout."""
    package = Path(__file__).parent
    return package if (package / "models").is_dir() else package.parent


def bundled(kind: Kind) -> dict[str, Path]:
    paths = sorted(data_root().glob(_PATTERNS[kind]))
    return {path.stem: path for path in paths if path.stem not in _NOT_CHOICES}


def trained_runs() -> dict[str, Path]:
    """The run folders of the skills that ship trained."""
    return {path.parent.name: path.parent for path in sorted(data_root().glob("primitives/*/config.toml"))}


def bundled_methods() -> dict[str, dict[str, Any]]:
    return tomllib.loads((data_root() / "sims" / "methods.toml").read_text(encoding="utf-8"))


def locate(kind: Kind, name: str | Path, base: Path = Path()) -> Path:
    """The file for a bundled name, or for a path relative to `base`."""
    known = bundled(kind)
    if str(name) in known:
        return known[str(name)]
    path = base / user_path(name)
    if path.is_file():
        return path
    if kind == "experiment" and (path / "config.toml").is_file():
        raise InputError(f"{path} is a run; name its config.toml to repeat it, or use `lsf resume {path}`")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name the {kind} file itself")
    if path.suffix or len(Path(name).parts) > 1:
        raise InputError(f"there is no {kind} file at {path}")
    raise unknown(kind, str(name), [*known, POINT] if kind == "robot" else known)


def robot_source(name: str, base: Path) -> str:
    """Returns a bundled robot's name as it is, and for any other the path of its file."""
    return name if name == POINT or name in bundled("robot") else str(locate("robot", name, base))
