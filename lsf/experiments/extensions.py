"""Users' own code: strategies and reward functions, named as `file.py:Name` or passed as objects."""

import hashlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from lsf.errors import InputError, unknown
from lsf.files import user_path
from lsf.schema import several


def is_code(name: str) -> bool:
    return ".py:" in name


def code_of_world(world: str) -> str | None:
    """What must be trusted for `gym:file.py:name`, or for `gym:MODULE:ID`, which imports the module."""
    if is_code(world):
        return world.removeprefix("gym:")
    return world.rpartition(":")[0] if world.startswith("gym:") and world.count(":") > 1 else None


def short_name(name: str) -> str:
    """`folder/file.py:Name` without its folder, which differs from machine to machine."""
    file, _, attribute = name.rpartition(":")
    return f"{Path(file).name}:{attribute}" if is_code(name) else name


def import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"there is no Python file at {path}")
    name = f"lsf_extension_{hashlib.sha256(bytes(path.resolve()) + path.read_bytes()).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise InputError(f"{path} is not a Python file")
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            del sys.modules[name]
            raise InputError(f"{path} failed on import: {type(error).__name__}: {error}") from error
        cloudpickle.register_pickle_by_value(module)  # Workers on a cluster do not have the file.
    return sys.modules[name]


class Extensions(dict[str, Any]):
    """By short name. Only code that the caller named gets in: never what a run folder alone names."""

    @classmethod
    def trusting(cls, sources: Any) -> Extensions:
        extensions = cls()
        extensions.trust(sources)
        return extensions

    def trust(self, sources: Any) -> None:
        """`sources` are Python files, classes and functions, or `gym:MODULE` for an environment's module."""
        for source in several(sources):
            if isinstance(source, str | Path) and str(source).startswith("gym:"):
                self[str(source)] = True
            elif isinstance(source, str | Path):
                path = user_path(str(source).rpartition(":")[0] if is_code(str(source)) else source)
                members = vars(import_file(path)).items()
                self.update({f"{path.name}:{name}": each for name, each in members if callable(each)})
            else:
                self.name_of(source)

    def name_of(self, source: Any) -> str:
        """Takes in an object, and returns the name by which settings refer to it."""
        if isinstance(source, str):
            return source
        name = own = getattr(source, "__name__", type(source).__name__)
        count = 1
        while self.setdefault(name, source) is not source:  # Every lambda has the same name.
            count += 1
            name = f"{own}-{count}"
        return name

    def load(self, name: str) -> None:
        members = self.trusting([name])
        if short_name(name) not in members:
            raise unknown("class or function", short_name(name), members)
        if self.setdefault(short_name(name), members[short_name(name)]) is not members[short_name(name)]:
            raise InputError(f"two different files give {short_name(name)}; rename one of them")

    def find(self, name: str) -> Any:
        mend = f"--trust {name.rpartition(':')[0]}" if is_code(name) else f"trust=[{name}] from Python"
        return self._trusted(short_name(name), name, mend)

    def environment(self, world: str) -> Any:
        """What makes the Gymnasium environment that `world` names, in one of four ways.

        gym:ID is a registered one, gym:MODULE:ID one that a module registers, gym:FILE.py:NAME a class or
        function, and gym:<NAME> an object passed from Python. All but the first run users' code.
        """
        name, code = world.removeprefix("gym:"), code_of_world(world)
        if name.startswith("<"):
            return self.find(name[1:-1])
        if code is None:
            return self.get(name, name)
        if is_code(code):
            return self.find(code)
        self._trusted(code, name, f"--trust {code}")
        return name

    def _trusted(self, key: str, name: str, mend: str) -> Any:
        if key not in self:
            raise InputError(f"this run uses the code {name}, which lsf runs only if you name it: {mend}")
        return self[key]
