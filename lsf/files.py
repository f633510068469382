"""Writes files so that a crash or a full disk never leaves half of one."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from lsf.errors import InputError, LsfError


def user_path(path: object) -> Path:
    """With ~ expanded, as the shell would have. `Path.expanduser` raises for a name such as ~old.txt."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected one path, not {path!r:.60}")
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextlib.contextmanager
def replacing(path: Path, suffix: str = "") -> Iterator[Path]:
    """Yields a path to write to, which becomes `path` once it is whole and on the disk."""
    draft = path.with_name(f".draft-{path.name}{suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise LsfError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_file(path: Path, content: bytes | str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def file_name(text: str) -> str:
    """A user's text as one harmless part of a path."""
    return re.sub(r"[^\w=+-]+", "_", text).strip("_")[:60] or "unnamed"


def csv_text(value: object) -> object:
    """Keeps a spreadsheet from running a user's text as a formula."""
    return (
        f"'{value}"
        if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        else value
    )
