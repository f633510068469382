"""Robots that choose how to learn. docs/extending.md describes the names exported here."""

import importlib
from typing import Any

from lsf.envs.registry import register

DISTRIBUTION = "learning-strategy-fusion"
SUMMARY = "Robots that choose how to learn."

_EXPORTS = {
    "lsf.api": (
        "demo",
        "drive",
        "evaluate",
        "export",
        "inspect",
        "learn",
        "maze",
        "navigate",
        "pack",
        "pretrain",
        "render",
        "resume",
        "run",
        "write_report",
    ),
    "lsf.control.python": ("Controller",),
    "lsf.learning.basis": ("grid_basis",),
    "lsf.strategies.search": ("Search",),
    "lsf.tasks.choice": ("ChoiceTask",),
    "lsf.tasks.joints": ("Joints",),
    "lsf.worlds.outcome": ("Outcome",),
    "lsf.listing": ("catalogue",),
    "lsf.envs.control": ("dm_environment",),
    "lsf.errors": ("InputError", "LsfError"),
    "lsf.experiments.folder": ("Run",),
    "lsf.fusion.context": ("Behavior", "Context", "Observer", "Strategy"),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)

register()


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `lsf --help` needs neither numba nor MuJoCo."""
    if name not in _HOMES:
        raise AttributeError(f"module 'lsf' has no attribute {name!r}")
    if _HOMES[name] == "lsf.api":
        importlib.import_module("lsf.versions").require_supported()
    return getattr(importlib.import_module(_HOMES[name]), name)
