"""MuJoCo's C functions, for kernels to call with no Python in between.

They are linked by name, which numba can cache; a ctypes function it cannot.
"""

import contextlib
import ctypes
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import mujoco
from numba.core.types import ExternalFunction, int32, intp, uintp, void

from lsf.compiling import helper
from lsf.errors import LsfError

_package = Path(mujoco.__file__).parent
# Linux, macOS and Windows. The package holds other libraries whose names start the same way.
_library = next(
    path for name in ("libmujoco.so.*", "libmujoco.*.dylib", "mujoco.dll") for path in _package.glob(name)
)
llvm.load_library_permanently(str(_library))
_timer = ctypes.c_void_p.in_dll(ctypes.CDLL(str(_library)), "mjcb_time")
_timers_are_ours = False

# MuJoCo ends the process on an error, unless the log handler never returns. As its Python bindings do, we set
# a handler for this thread and this call alone, which jumps back out. It drops warnings, which mjData counts.
# Neither Python nor numba can express setjmp, so this is LLVM's assembly language.
_TRAP = f"""
@lsf_error = global [1024 x i8] zeroinitializer
@lsf_jump_key = global ptr null
declare ptr @_mjPRIVATE_setTlsLogHandler(ptr)
declare ptr @PyThread_tss_get(ptr)
declare i32 @PyThread_tss_set(ptr, ptr)
declare ptr @strncpy(ptr, ptr, i64)
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn

define internal void @handle(ptr %message) {{
  %level = load i32, ptr %message
  %fatal = icmp eq i32 %level, {int(mujoco.mjtLogLevel.mjLOG_ERROR)}
  br i1 %fatal, label %leave, label %ignore
leave:
  %subject = getelementptr i8, ptr %message, i64 8
  call ptr @strncpy(ptr @lsf_error, ptr %subject, i64 1023)
  %key = load ptr, ptr @lsf_jump_key
  %jump = call ptr @PyThread_tss_get(ptr %key)
  call void @_longjmp(ptr %jump, i32 1)
  unreachable
ignore:
  ret void
}}

define internal i32 @trapped(ptr %function, ptr %model, ptr %data) noinline {{
  %jump = alloca [128 x i64], align 16
  %key = load ptr, ptr @lsf_jump_key
  call i32 @PyThread_tss_set(ptr %key, ptr %jump)
  %before = call ptr @_mjPRIVATE_setTlsLogHandler(ptr @handle)
  %failed = call i32 @_setjmp(ptr %jump) returns_twice
  %first = icmp eq i32 %failed, 0
  br i1 %first, label %call, label %end
call:
  call void %function(ptr %model, ptr %data)
  br label %end
end:
  call ptr @_mjPRIVATE_setTlsLogHandler(ptr %before)
  ret i32 %failed
}}
"""
# Windows cannot jump out through generated code.
_NO_TRAP = """
@lsf_error = global [1 x i8] zeroinitializer
@lsf_jump_key = global ptr null
define internal i32 @trapped(ptr %function, ptr %model, ptr %data) {
  call void %function(ptr %model, ptr %data)
  ret i32 0
}
"""
_ENTRY = """
declare void @NAME(ptr, ptr)
define i32 @lsf_NAME(ptr %model, ptr %data) {
  %failed = call i32 @trapped(ptr @NAME, ptr %model, ptr %data)
  ret i32 %failed
}
"""


def _link(*names: str) -> tuple[Any, ...]:
    """Returns the code's owner, and then each function, which gives 1 if MuJoCo met an error."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    source = _NO_TRAP if sys.platform == "win32" else _TRAP
    module = llvm.parse_assembly(source + "".join(_ENTRY.replace("NAME", name) for name in names))
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    key = ctypes.c_void_p.from_address(engine.get_global_value_address("lsf_jump_key"))
    key.value = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))()
    ctypes.pythonapi.PyThread_tss_create(key)
    for name in names:
        llvm.add_symbol(f"lsf_{name}", engine.get_function_address(f"lsf_{name}"))
    return engine, *(ExternalFunction(f"lsf_{name}", int32(intp, intp)) for name in names)


_engine, _step, _reset_data, _kinematics = _link("mj_step", "mj_resetData", "mj_kinematics")
mj_getState: Any = ExternalFunction("mj_getState", void(intp, intp, uintp, int32))
mj_setState: Any = ExternalFunction("mj_setState", void(intp, intp, uintp, int32))


class MujocoError(LsfError):
    """MuJoCo could not go on. The simulation is usable again after a reset."""

    def __init__(self, message: str | None = None) -> None:
        cause = ctypes.string_at(_engine.get_global_value_address("lsf_error")).decode(errors="replace")
        super().__init__(message or f"MuJoCo stopped with an error: {' '.join(cause.split())}")


@helper
def mj_step(model: int, data: int) -> None:
    if _step(model, data):
        raise MujocoError


@helper
def mj_resetData(model: int, data: int) -> None:
    if _reset_data(model, data):
        raise MujocoError


@helper
def mj_kinematics(model: int, data: int) -> None:
    if _kinematics(model, data):
        raise MujocoError


@contextlib.contextmanager
def unprofiled() -> Iterator[None]:
    """Turns off MuJoCo's own timers meanwhile, which take 8 % of a small model's step."""
    global _timers_are_ours
    before = _timers_are_ours, _timer.value
    _timers_are_ours, _timer.value = True, None
    try:
        yield
    finally:
        _timers_are_ours, _timer.value = before


def stop_profiling() -> None:
    """Making an MjData turns the timers on again. Outside `unprofiled`, they are the user's."""
    if _timers_are_ours:
        _timer.value = None
