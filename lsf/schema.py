"""Reads what users write, and checks it against a typed schema before any work starts."""

import math
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    ValidationError,
    model_validator,
)

from lsf.errors import InputError, unknown

Number = StrictFloat
Positive = Annotated[StrictFloat, Field(gt=0)]
NonNegative = Annotated[StrictFloat, Field(ge=0)]
Share = Annotated[StrictFloat, Field(ge=0, le=1)]
Fraction = Annotated[Positive, Field(le=1)]
Discount = Annotated[Positive, Field(lt=1)]
Count = Annotated[StrictInt, Field(ge=1)]
Whole = Annotated[StrictInt, Field(ge=0)]
Name = Annotated[str, Field(min_length=1, max_length=200)]


def _storable(value: Any) -> Any:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _storable(each)
    elif not (isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))):
        raise InputError(f"a setting is text, a finite number, or a list or table of them, not {value!r:.60}")
    return value


Storable = Annotated[Any, AfterValidator(_storable)]
"""A value of no fixed type, which must still come back from config.toml as it went in."""


def plain(value: Any) -> Any:
    """What a Python caller passed, as a file would have given it: no NumPy types, paths or tuples."""
    if isinstance(value, list | tuple | range):
        return [plain(each) for each in value]
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def several(given: Any) -> list[Any]:
    """For an option that takes a list, and may be given one item alone, or None."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [] if given is None else [given]
    return list(given)


class Schema(BaseModel):
    """An immutable table of settings. The string under a field is its documentation."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", str(key), cls.model_fields)
        return table

    @classmethod
    def parse(cls, table: Any, source: str | Path) -> Self:
        """Checks `table`; a mistake is reported as being in `source`."""
        try:
            return cls.model_validate(plain(table))
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "value_error":
                problem = str(first["ctx"]["error"])
            elif first["type"] == "missing":
                problem = "this is required"
            else:
                problem = f"{first['msg'][0].lower()}{first['msg'][1:]}, not {first['input']!r:.60}"
            key = ".".join(map(str, first["loc"]))
            raise InputError(": ".join(filter(None, [str(source), key, problem]))) from None

    def changed(self, changes: dict[str, Any], source: str | Path) -> Self:
        """Returns a checked copy with `changes`, by dotted key, laid over it."""
        return self.parse(merged(self.model_dump(exclude_none=True), changes), source) if changes else self


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # Escaped, since what is pasted from a page often holds spaces and quotes that only look plain.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        raise InputError(f"{path} is not valid TOML: {error}" + f": {line!a:.120}" * bool(line)) from None


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, table by table. A dotted key names a key in a nested table."""
    result = dict(base)
    for dotted, value in changes.items():
        if not isinstance(dotted, str):
            raise InputError(f"a setting's key must be text, not {dotted!r:.60}")
        key, _, rest = dotted.partition(".")
        value = {rest: value} if rest else value
        inner = result.get(key)
        result[key] = (
            merged(inner if isinstance(inner, dict) else {}, value) if isinstance(value, dict) else value
        )
    return result
