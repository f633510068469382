"""Finds a stored module's class by its kind, which other files, notebook cells and factories may use too."""

import contextlib
import io
from typing import Any

import cloudpickle

from lsf.errors import InputError

_OURS = "lsf"
_DEFINED: dict[str, dict[str, type]] = {}
"""By kind, and then by the Python module that last defined one of that kind."""


def kind_of(cls: type) -> str:
    """The string that its modules are stored under: its own `KIND`, or else its name."""
    return vars(cls).get("KIND", cls.__name__)


def register(cls: type) -> None:
    _DEFINED.setdefault(kind_of(cls), {})[_home(cls)] = cls


class Kinds:
    """The classes of one strategy's modules; with None, of a strategy that is not at hand."""

    def __init__(self, strategy: type | None) -> None:
        self.home = None if strategy is None else _home(strategy)
        self.used = [] if strategy is None else _classes_used_by(strategy)

    def named(self, kind: str) -> type | None:
        """Nothing is imported for it."""
        defined, found = _DEFINED.get(kind, {}), [each for each in self.used if kind_of(each) == kind]
        if not found and self.home in defined:
            return defined[self.home]
        found = found or [each for home, each in defined.items() if home != _OURS] or list(defined.values())
        if len(found) > 1 and self.home:
            places = " and ".join(each.__module__ for each in found)
            raise InputError(f"two classes are named {kind}, in {places}; rename one")
        return found[0] if len(found) == 1 else None


def _home(cls: type) -> str:
    return _OURS if cls.__module__.startswith("lsf.") else cls.__module__


def _classes_used_by(strategy: type) -> list[type]:
    """Users' classes that would travel to a worker with it. An installed package's code takes none along."""
    used = []

    class Finder(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, type) and hasattr(part, "revived") and _home(part) != _OURS:
                used.append(part)
            return super().reducer_override(part)

    with contextlib.suppress(Exception):  # What cannot be pickled may still run in this process.
        Finder(io.BytesIO()).dump(strategy)
    return used
