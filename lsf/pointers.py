"""Lets a cached kernel call a function that is chosen at run time: a compiled one, or a user's Python."""

import ctypes
import functools
import math
import threading
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from lsf.compiling import c_address

_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_void_p)
_raised = threading.local()


def _call(_: Any, address: Any, first: Any, second: Any) -> Any:
    """Calls the C function at `address` with two records, and returns its float."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [arguments[1].type, arguments[2].type])
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return numba.float64(address, first, second), emit


call: Callable[[int, Any, Any], float] = cast(Any, intrinsic(_call))


@functools.cache
def compiled_address(function: Callable[..., float], first: np.dtype, second: np.dtype) -> int:
    """Compiles a function of two records for `call`."""
    return c_address(function, numba.float64(numba.from_dtype(first), numba.from_dtype(second)))


class Callback:
    """A Python function for `call`. If it raises, the kernel gets NaN, and `reraise` has the exception."""

    def __init__(self, function: Callable[[], Any]) -> None:
        def guarded(*_: object) -> float:
            try:
                return float(function())
            except BaseException as error:
                vars(_raised).setdefault("error", error)
                return math.nan

        self.pointer = _CALLBACK(guarded)
        self.address = ctypes.cast(self.pointer, ctypes.c_void_p).value or 0


def reraise() -> None:
    """Raises the first exception of this thread's callbacks since the last call, if any."""
    if error := vars(_raised).pop("error", None):
        raise error


class _Owner(bytearray):
    objects: tuple[object, ...]


def keep_alive(*objects: object) -> NDArray[np.uint8]:
    """An array that owns `objects`, for a tuple that a kernel takes and that knows them only by address."""
    owner = _Owner(1)
    owner.objects = objects
    return np.frombuffer(owner, np.uint8)
