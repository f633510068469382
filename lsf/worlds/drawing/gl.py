"""Finds an OpenGL backend when a picture is wanted."""

import functools
import importlib
import logging
import os
import subprocess
import sys
from typing import Any

from lsf.errors import InputError
from lsf.robots.backend import GL_VARIABLE

_TRIAL = "import mujoco as m; m.Renderer(m.MjModel.from_xml_string('<mujoco/>'), 8, 8).close()"

log = logging.getLogger("lsf")


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


@functools.cache
def context_class() -> Any:
    """A `mujoco.GLContext` that works here, or else None, with one warning that names the mend."""
    if asked := os.environ.get(GL_VARIABLE):
        backends, problem = [asked], f"{GL_VARIABLE}={asked} gives no OpenGL here"
    elif sys.platform == "linux":
        backends, problem = ["egl", "osmesa", *["glfw"] * has_display()], "There is no EGL or OSMesa here"
    else:
        backends, problem = [""], "There is no OpenGL here"
    for backend in filter(_works, backends):
        # MuJoCo chose its own class when it was imported; its other backends can still be had by name.
        return importlib.import_module("mujoco" if asked or not backend else f"mujoco.{backend}").GLContext
    log.warning(
        "%s, so the robot is drawn flat. For the full picture on Linux, %sinstall Mesa's EGL: "
        "`apt install libegl1 libopengl0 libgl1-mesa-dri` or `dnf install mesa-libEGL libglvnd-opengl "
        "mesa-dri-drivers`.",
        problem,
        f"unset {GL_VARIABLE} and " if asked else "",
    )
    return None


def _works(backend: str) -> bool:
    """In another process, since a bad driver can crash, and PyOpenGL keeps the first backend it tries."""
    command = [sys.executable, "-P", "-c", _TRIAL]
    return (
        subprocess.run(command, env=os.environ | {GL_VARIABLE: backend}, capture_output=True).returncode == 0
    )


def share_backend() -> None:
    """Gives the working backend to others' `mujoco.Renderer`s, whose default needs a display."""
    if (working := context_class()) is None:
        raise InputError("an environment's own frames need OpenGL")
    chosen: Any = importlib.import_module("mujoco.rendering.classic.gl_context")
    chosen.GLContext = working
