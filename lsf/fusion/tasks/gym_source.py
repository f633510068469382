"""Where a user's Gymnasium environment comes from. A task's `world` names it in one of four ways:

gym:ID for a registered one, gym:MODULE:ID for one that a module registers, gym:FILE.py:NAME for a class or
function that makes one, and gym:<NAME> for an object passed from Python. All but the first run users' code.
"""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from lsf.errors import InputError


def find_source(world: str, extensions: Mapping[str, Any]) -> Any:
    name = world.removeprefix("gym:")
    home, _, member = name.rpartition(":")
    if name.startswith("<"):
        key, mend = name[1:-1], f"trust=[your {name[1:-1]}] from Python"
    elif home.endswith(".py"):
        key, mend = f"{Path(home).name}:{member}", f"--trust {home}"
    elif home:
        key, mend = f"gym:{home}", f"--trust gym:{home}"
    else:
        return extensions.get(name, name)
    if key not in extensions:
        raise InputError(f"this run uses the code {name}, which lsf runs only if you name it: {mend}")
    return name if key.startswith("gym:") else extensions[key]


def make_env(source: Any, title: str, filmed: bool = False) -> gymnasium.Env:
    """An instance is used as it is. Others are asked for frames if `filmed` and they take a render mode."""
    mode: dict[str, Any] = {"render_mode": "rgb_array"} if filmed else {}
    try:
        if isinstance(source, str | EnvSpec):
            source = gymnasium.make(source, **mode)
        elif callable(source) and not isinstance(source, gymnasium.Env):
            source = source(**mode) if "render_mode" in inspect.signature(source).parameters else source()
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        raise InputError(f"cannot make the environment {title}: {error}") from error
    if not isinstance(source, gymnasium.Env):
        raise InputError(
            f"{title} is a {type(source).__name__}; give one gymnasium.Env, its id, or a function for it"
        )
    return source
