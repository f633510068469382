"""Records as an .npz file: a JSON header and plain arrays, never pickle."""

import dataclasses
import io
import json
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from lsf.arrays import Store
from lsf.errors import InputError, LsfError
from lsf.experiments.experiment import FORMAT
from lsf.experiments.migrations import check_format, migrate_header, migrate_module
from lsf.fusion.library import Module, Record
from lsf.fusion.reward_stats import RewardStats

_HEADER = "lsf.json"


class Archive(NamedTuple):
    records: list[Record]
    config: str = ""
    """A digest of the config.toml that it was learned under."""
    rng: dict[str, Any] | None = None
    """The random stream of the last task, while that is unfinished."""
    job: list[int] | None = None
    """The variant and the run that it is the state of."""

    def to_bytes(self) -> bytes:
        # Ctrl-C reaches only the main thread. Inside `zipfile` it can turn into a ValueError.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self._zipped).result()

    def _zipped(self) -> bytes:
        buffer, records = io.BytesIO(), []
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
            for index, record in enumerate(self.records):
                modules = [
                    _written(file, f"{index}/{number}/", module) | {"stats": vars(module.stats)}
                    for number, module in enumerate(record.modules.values())
                ]
                records.append(_written(file, f"{index}/", record) | {"modules": modules})
            header = {"format": FORMAT} | self._asdict() | {"records": records}
            with file.open(_HEADER, "w") as member:
                member.write(json.dumps(header, allow_nan=False).encode())
        return buffer.getvalue()

    @classmethod
    def read(cls, source: Path | IO[bytes], learned: bool = True) -> Archive:
        """Without `learned`, the modules' arrays are left out, which is all that a report needs."""
        try:
            with zipfile.ZipFile(source) as file:
                header = json.loads(file.read(_HEADER))
                check_format(header["format"], str(source))
                migrate_header(header)
                records = [
                    _record(file, index, table, learned) for index, table in enumerate(header["records"])
                ]
                return cls(records, header["config"], header["rng"], header.get("job"))
        except InputError:
            raise
        except (FileNotFoundError, PermissionError) as error:
            raise InputError(f"cannot read {source}: {error.strerror}") from None
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{source} is damaged, or is not an lsf library file ({error})") from None


def _written(file: zipfile.ZipFile, folder: str, owner: Module | Record) -> dict[str, Any]:
    for name, array in owner.arrays.items():
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            title = owner.name if isinstance(owner, Module) else owner.task
            raise LsfError(f"learning diverged: {name} of {title!r} is no longer finite; lower its step size")
        with file.open(f"{folder}{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, array, allow_pickle=False)
    return {each.name: getattr(owner, each.name) for each in dataclasses.fields(owner)} | {
        "arrays": list(owner.arrays)
    }


def _arrays(file: zipfile.ZipFile, folder: str, names: list[str]) -> Store:
    return {name: np.load(io.BytesIO(file.read(f"{folder}{name}.npy"))) for name in names}


def _record(file: zipfile.ZipFile, index: int, table: dict[str, Any], learned: bool) -> Record:
    modules = {}
    for number, each in enumerate(table["modules"]):
        arrays = _arrays(file, f"{index}/{number}/", each["arrays"] if learned else [])
        modules[each["name"]] = Module(**each | {"arrays": arrays, "stats": RewardStats(**each["stats"])})
        migrate_module(modules[each["name"]])
    table.update(modules=modules, arrays=_arrays(file, f"{index}/", table["arrays"]))
    return Record(**table)
