"""Keeps a broken OpenGL backend from stopping the import of MuJoCo."""

import importlib
import os

GL_VARIABLE = "MUJOCO_GL"


def survive_bad_backend() -> None:
    """`import mujoco` loads the backend that MUJOCO_GL names, and fails if that is misspelt or missing."""
    if not (asked := os.environ.get(GL_VARIABLE)):
        return
    try:
        importlib.import_module("mujoco")
    except Exception:  # PyOpenGL reports a missing library as an AttributeError, among others.
        os.environ[GL_VARIABLE] = "disable"
        try:
            importlib.import_module("mujoco")
        finally:
            os.environ[GL_VARIABLE] = asked
