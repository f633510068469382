"""Claims a folder, so that no two commands write it and no run overwrites another."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from lsf.errors import InputError
from lsf.experiments.folder import CONFIG
from lsf.files import file_name

_LOCK = ".lock"
_RUNS = Path("runs")


@contextlib.contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Keeps other commands from writing the folder. The lock dies with its process."""
    lock = FileLock(folder / _LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another lsf command is writing {folder}; wait for it to end") from None
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def new_folder(out: Path | None, name: str) -> Iterator[Path]:
    """Claims `out`, which must be empty, or else the first free one of runs/NAME, runs/NAME-2, ..."""
    try:
        (out or _RUNS).mkdir(parents=True, exist_ok=True)
        out = out or _first_free_folder(name)
    except OSError as error:
        raise InputError(
            f"cannot make the folder {out or _RUNS}: {error.strerror}; name another with --out"
        ) from None
    _refuse_if_used(out)
    with writing(out):
        _refuse_if_used(out)
        yield out


def _first_free_folder(name: str) -> Path:
    folder, count = _RUNS / file_name(name), 1
    while True:
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            return folder
        count += 1
        folder = _RUNS / f"{file_name(name)}-{count}"


def _refuse_if_used(folder: Path) -> None:
    if any(path.name != _LOCK for path in folder.iterdir()):
        mend = f"continue it with `lsf resume {folder}`, or " if (folder / CONFIG).exists() else ""
        raise InputError(f"{folder} is not empty, and a run never overwrites; {mend}name another --out")
