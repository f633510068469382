"""How lsf uses numba: cached kernels, and NamedTuples whose methods work inside and outside them.

Worlds, learners and models are NamedTuples of arrays. numba resolves `world.step(...)` from the tuple's
class, so one episode loop serves them all and can still be cached; jitclasses and closures cannot be.
"""

import inspect
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import is_jitted, overload, register_jitable

from lsf.fingerprint import helpers
from lsf.numba_internals import (
    ContentCache,
    EntryPipeline,
    InnerPipeline,
    overload_method_where,
    wrapper_address,
)

# Kernels allocate nothing, so they need no reference counts, which would cost more than their arithmetic.
_OPTIONS: Any = {"_nrt": False, "error_model": "numpy"}
_INNER = {"pipeline_class": InnerPipeline}
_METHOD_OPTIONS = _OPTIONS | {"forceinline": True}
_ENTRY_OPTIONS = _OPTIONS | {"nogil": True, "no_cfunc_wrapper": True, "pipeline_class": EntryPipeline}
_addressed: list[object] = []
"""Code is freed with its dispatcher."""
_classes: set[type] = set()
_method_parameters: dict[str, list[str]] = {}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiles `function` on its first call, and keeps the result on disk."""
    dispatcher = numba.njit(**_ENTRY_OPTIONS)(function)
    ContentCache(dispatcher, salt=str(_METHOD_OPTIONS))
    return cast(Function, dispatcher)


def c_address(function: Callable[..., Any], signature: Any) -> int:
    """Compiles `function` now, or takes it from the cache, and returns where C code could call it."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    ContentCache(dispatcher, salt="")
    _addressed.append(dispatcher)
    return wrapper_address(dispatcher, signature)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Lets kernels call `function`. From Python it runs as written."""
    helpers.add(function)
    return cast(Function, register_jitable(**_OPTIONS | _INNER)(function))


def compiled[Class: type](cls: Class) -> Class:
    """Lets kernels call the `@kernel` methods of a NamedTuple class."""
    _classes.add(cls)
    for name, method in vars(cls).items():
        if is_jitted(method):
            parameters = list(inspect.signature(method.py_func).parameters)
            if name not in _method_parameters:
                _dispatch_by_class(name, method.py_func)
            if _method_parameters.setdefault(name, parameters) != parameters:
                raise TypeError(f"numba needs every method called {name} to take {_method_parameters[name]}")
    return cls


def is_compiled(*parts: object) -> bool:
    """Whether a kernel can take these objects."""
    return all(type(part) in _classes for part in parts)


def _dispatch_by_class(name: str, example: Callable[..., Any]) -> None:
    def implementation(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name).py_func

    implementation.__signature__ = inspect.signature(example)  # type: ignore[attr-defined]
    overload(implementation, strict=False, jit_options=_METHOD_OPTIONS | _INNER)(implementation)
    overload_method_where(
        lambda cls: cls in _classes and hasattr(vars(cls).get(name), "py_func"), name, implementation
    )
