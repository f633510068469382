"""The versions of the libraries that results, and compiled code, depend on."""

import functools
from importlib.metadata import version

from lsf.errors import LsfError

SUPPORTED = {"mujoco": "4.2", "numba": "0.68"}
"""lsf uses parts of these that may change with any minor release. pyproject.toml states the same."""


@functools.cache
def require_supported() -> None:
    """Raises an error that names the cure if MuJoCo or numba is a release that lsf cannot work with."""
    for package, release in SUPPORTED.items():
        if not (found := version(package)).startswith(f"{release}."):
            raise LsfError(
                f"lsf works with {package} {release}, and {found} is installed. "
                f"Install it with: pip install '{package}=={release}.*'"
            )
