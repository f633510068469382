"""The folder in which compiled kernels are kept between runs: one file to a kernel, named by its content."""

import contextlib
import functools
import hashlib
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import platformdirs
from filelock import FileLock

_UNUSED_SECONDS = 90 * 24 * 3600
"""Kernels that no run has loaded for this long are deleted."""


@functools.cache
def _toolchain() -> str:
    versions = [sys.implementation.cache_tag, *map(version, ("numba", "llvmlite", "numpy", "mujoco"))]
    return hashlib.sha256(str(versions).encode()).hexdigest()[:16]


def cache_folder() -> Path:
    return Path(os.environ.get("LSF_CACHE") or platformdirs.user_cache_dir("lsf"), _toolchain())


def is_cold() -> bool:
    return not any(cache_folder().glob("*.kernel"))


def is_writable() -> bool:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_folder()).close()
    except OSError:
        return False
    return True


def read(key: str) -> bytes | None:
    """Returns what is stored under `key`, or None if that is missing or damaged."""
    path = cache_folder() / f"{key}.kernel"
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return stored[32:] if hashlib.sha256(stored[32:]).digest() == stored[:32] else None


def write(key: str, content: bytes) -> None:
    """Stores `content` if there is room. Its checksum tells a reader of a half-written file."""
    with contextlib.suppress(OSError):
        (cache_folder() / f"{key}.kernel").write_bytes(hashlib.sha256(content).digest() + content)
        for path in cache_folder().glob("*.kernel"):
            if path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                path.unlink()
                path.with_suffix(".lock").unlink(missing_ok=True)


@contextlib.contextmanager
def turn(key: str) -> Iterator[None]:
    """Makes processes that need the same kernel wait for the first. Others compile meanwhile."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # A full or read-only disk has no room for the lock.
            cache_folder().mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(cache_folder() / f"{key}.lock"))
        yield
