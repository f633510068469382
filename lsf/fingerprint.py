"""Names compiled code by everything that goes into it, so that a cached kernel is never stale.

numba's own cache notices an edit only in a kernel's own file. This follows the bytecode as it is in memory:
to every function, constant and class that it can reach. Paths, comments and docstrings play no part.
"""

import dis
import enum
import functools
import hashlib
import inspect
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.extending import is_jitted

helpers: set[object] = set()
"""Plain functions that numba compiles as they are written."""

_FIXED_BY_VERSION = {"numpy", "numba", "llvmlite", "mujoco", *sys.stdlib_module_names}
_first_seen: dict[Any, str] = {}


class _Unknown(Exception):
    """Something that may change with no sign."""


def fingerprint(*parts: object) -> str | None:
    """Returns a hash of `parts` and all that they reach, or None if it cannot vouch for something."""
    reached: list[Any] = []
    try:
        lines = [_describe(parts, reached)]
        for definition in reached:  # It grows meanwhile.
            lines.append(_define(definition, reached))
    except _Unknown:
        return None
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:32]


def _describe(value: Any, reached: list[Any]) -> str:
    """Returns a constant's value, or the name of a function or class, which then joins `reached`."""
    inside = functools.partial(_describe, reached=reached)
    match value:
        case enum.Enum():
            return f"{inside(type(value))}.{value.name}"
        case None | bool() | int() | float() | complex() | str() | bytes() | slice() | np.dtype():
            return repr(value)
        case np.ndarray() | np.generic():
            return f"{value.dtype!r}{value.shape}{value.strides}{value.tobytes().hex()}"
        case tuple():
            return f"{inside(type(value))}({', '.join(map(inside, value))})"
        case frozenset():
            return str(sorted(map(inside, value)))
        case CodeType():
            constants = value.co_consts[bool(value.co_flags & inspect.CO_HAS_DOCSTRING) :]
            code = value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
            return inside((*code, value.co_argcount, value.co_kwonlyargcount, value.co_flags, constants))
        case types.BaseTuple():
            return inside((getattr(value, "instance_class", None), value.types))  # type: ignore[attr-defined]
        case types.EnumMember():
            return inside(value.instance_class)
        case types.ExternalFunction():
            return f"{value.symbol}{value.sig}"
        case types.Type() if not isinstance(value, types.Dispatcher | types.FunctionType):
            return str(value)
        case ModuleType() if _is_fixed(value.__name__):
            return value.__name__
        case _ if is_jitted(value):
            return f"{inside(value.py_func)}{sorted(value.targetoptions.items())}"
        case _ if type(value).__name__ == "_Intrinsic":
            return inside(inspect.unwrap(value))
        case _ if callable(value) and _is_fixed(getattr(value, "__module__", None) or ""):
            return f"{value.__module__}.{getattr(value, '__qualname__', None) or repr(value)}"
        case type() if issubclass(value, Exception):
            return f"{value.__module__}.{value.__qualname__}"
        case FunctionType() | type():
            if value not in reached:
                reached.append(value)
            return f"{value.__module__}.{value.__qualname__}#{reached.index(value)}"
    raise _Unknown


def _define(definition: Any, reached: list[Any]) -> str:
    if hasattr(definition, "__members__"):
        parts: Any = tuple((name, member.value) for name, member in definition.__members__.items())
    elif not inspect.isfunction(definition):
        if not hasattr(definition, "_fields"):
            raise _Unknown
        methods = [(name, method) for name, method in vars(definition).items() if is_jitted(method)]
        parts = definition._fields, *definition._field_defaults.items(), *sorted(methods)
    else:
        cells = tuple(cell.cell_contents for cell in definition.__closure__ or ())
        defaults = definition.__defaults__, *(definition.__kwdefaults__ or {}).items()
        parts = definition.__code__, defaults, cells, *_globals_read(definition)
    # numba freezes globals, so code compiled earlier in this process keeps a value that has since changed.
    if _first_seen.setdefault(definition, alone := _describe(parts, [])) != alone:
        raise _Unknown
    return _describe(parts, reached)


def _globals_read(function: FunctionType) -> list[Any]:
    values = []
    for name, *attributes in _global_paths(function.__code__):
        value = function.__globals__.get(name, name)  # A builtin stands for itself.
        while isinstance(value, ModuleType) and attributes and not _is_fixed(value.__name__):
            value = getattr(value, attributes.pop(0), None)
        if inspect.isfunction(value) and value not in helpers and not _is_fixed(value.__module__):
            raise _Unknown  # A stub, for which some @overload elsewhere supplies the code.
        values.append(value)
    return values


@functools.cache
def _global_paths(code: CodeType) -> list[list[str]]:
    """Returns each global that `code` reads, with the attributes that follow it, as in ["np", "exp"]."""
    paths: list[list[str]] = []
    path: list[str] = []
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            paths.append(path := [instruction.argval])
        elif instruction.opname == "LOAD_ATTR":
            path.append(instruction.argval)
        elif instruction.opname != "EXTENDED_ARG":
            path = []
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return paths + [path for each in inner for path in _global_paths(each)]


def _is_fixed(module: str) -> bool:
    return module.partition(".")[0] in _FIXED_BY_VERSION
