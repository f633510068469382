"""MuJoCo's C functions, for kernels to call with no Python in between.

They are linked by name, which numba can cache; a ctypes function it cannot.
"""

import ctypes
import logging
from pathlib import Path
from typing import Any

import llvmlite.binding
import mujoco
from numba.core.types import ExternalFunction, intp, void

_package = Path(mujoco.__file__).parent
# Linux, macOS and Windows. The package holds other libraries whose names start the same way.
_library = next(
    path for name in ("libmujoco.so.*", "libmujoco.*.dylib", "mujoco.dll") for path in _package.glob(name)
)
llvmlite.binding.load_library_permanently(str(_library))

mj_step: Any = ExternalFunction("mj_step", void(intp, intp))
mj_resetData: Any = ExternalFunction("mj_resetData", void(intp, intp))
mj_kinematics: Any = ExternalFunction("mj_kinematics", void(intp, intp))

_timer = ctypes.c_void_p.in_dll(ctypes.CDLL(str(_library)), "mjcb_time")


def stop_profiling() -> None:
    """Making an MjData switches on MuJoCo's own timers, which take 8 % of a small model's step."""
    _timer.value = None


if mujoco.get_mju_user_warning() is None:
    # Worlds report a diverged simulation themselves; MuJoCo's default would drop a log file on the user.
    mujoco.set_mju_user_warning(logging.getLogger("lsf").debug)
