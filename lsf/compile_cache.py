"""Where compiled kernels are kept between runs."""

import atexit
import functools
import hashlib
import os
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import platformdirs

LOCK = "lock"
_ALSO_COMPILED_IN = ("compiling", "mujoco_api", "outcome", "terms")


@functools.cache
def cache_folder() -> Path:
    """A writable folder named after all kernel sources.

    numba notices an edit only in a kernel's own file, not in those it calls; a new name notices both.
    """
    digest = hashlib.sha256(version("numba").encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if b"from lsf.compiling " + b"import" in source or path.stem in _ALSO_COMPILED_IN:
            digest.update(source)
    name = digest.hexdigest()[:16]
    folder = Path(os.environ.get("LSF_CACHE") or platformdirs.user_cache_dir("lsf"), name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / LOCK).touch()
    except OSError:
        # A private folder, since numba unpickles what it finds there. Workers inherit it.
        os.environ["LSF_CACHE"] = scratch = tempfile.mkdtemp(prefix="lsf-")
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        folder = Path(scratch, name)
        folder.mkdir()
    return folder


def is_cold() -> bool:
    return not any(cache_folder().rglob("*.nbc"))
