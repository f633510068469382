"""How lsf uses numba: cached kernels, and NamedTuples whose methods work inside and outside them.

Worlds, learners and models are NamedTuples of arrays. numba resolves `world.step(...)` from the tuple's
class, so one episode loop serves them all and can still be cached; jitclasses and closures cannot be.
"""

import contextlib
import hashlib
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing.templates import infer_getattr, make_overload_method_template
from numba.extending import overload, register_jitable

from lsf.compile_cache import LOCK, cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# Kernels allocate nothing, so they need no reference counts, which would cost more than their arithmetic.
_OPTIONS: Any = {"_nrt": False, "error_model": "numpy"}
_ENTRY_OPTIONS: Any = {"cache": True, "nogil": True, "no_cfunc_wrapper": True}
_index_lock = FileLock(cache_folder() / LOCK)
"""Two processes in numba's index at once can swap its entries."""
_classes: set[type] = set()
_method_parameters: dict[str, list[str]] = {}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiles `function` on its first call, and keeps the result on disk."""
    users_folder = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(cache_folder())  # type: ignore[attr-defined]
    try:
        dispatcher: Any = numba.njit(**_OPTIONS, **_ENTRY_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder  # type: ignore[attr-defined]
    cache, compile_unlocked = dispatcher._cache, dispatcher.compile
    load, save = cache.load_overload, cache.save_overload

    def compile_once(signature: Any) -> Any:
        """Processes that need the same code wait for the first. Others compile meanwhile."""
        name = hashlib.sha256(f"{function.__qualname__}{signature}".encode()).hexdigest()[:16]
        with global_compiler_lock, contextlib.ExitStack() as held:
            with contextlib.suppress(OSError):  # A full disk may have no room for the lock.
                held.enter_context(FileLock(cache_folder() / f"{name}.lock"))
            return compile_unlocked(signature)

    def load_in_turn(*wanted: Any) -> Any:
        with _index_lock:
            return load(*wanted)

    def save_if_there_is_room(*compiled: Any) -> None:
        with _index_lock, contextlib.suppress(OSError):
            save(*compiled)

    dispatcher.compile = compile_once
    cache.load_overload, cache.save_overload = load_in_turn, save_if_there_is_room
    return cast(Function, dispatcher)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Lets kernels call `function`. From Python it runs as written."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def compiled[Class: type](cls: Class) -> Class:
    """Lets kernels call the `@kernel` methods of a NamedTuple class."""
    _classes.add(cls)
    for name, method in vars(cls).items():
        if hasattr(method, "py_func"):
            parameters = list(inspect.signature(method.py_func).parameters)
            if name not in _method_parameters:
                _dispatch_by_class(name, method.py_func)
            if _method_parameters.setdefault(name, parameters) != parameters:
                raise TypeError(f"numba needs every method called {name} to take {_method_parameters[name]}")
    return cls


def is_compiled(*parts: object) -> bool:
    """Whether a kernel can take these objects. Users' classes never qualify, so they are never cached."""
    return all(type(part) in _classes for part in parts)


def _dispatch_by_class(name: str, example: Callable[..., Any]) -> None:
    """numba's `overload_method`, for our classes alone: as it is, it hides any tuple's field of that name."""

    def implementation(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name).py_func

    implementation.__signature__ = inspect.signature(example)  # type: ignore[attr-defined]
    overload(implementation, strict=False, jit_options=_OPTIONS | {"forceinline": True})(implementation)
    template: Any = make_overload_method_template(
        numba.types.BaseNamedTuple, name, implementation, inline="never"
    )

    @infer_getattr
    class OurMethod(template):
        def _resolve(self, tuple_type: Any, attribute: str) -> Any:
            cls = tuple_type.instance_class
            is_ours = cls in _classes and hasattr(getattr(cls, attribute, None), "py_func")
            return super()._resolve(tuple_type, attribute) if is_ours else None
