"""What a user may ask of a film, checked before any work starts."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from lsf.errors import InputError
from lsf.files import file_name
from lsf.report.films.files import ENCODINGS
from lsf.schema import NonNegative, Number, Positive, Schema, Whole
from lsf.worlds.drawing.frames import Camera
from lsf.worlds.drawing.view import Size

LEAST_SIDE, MOST_SIDE = 64, 4096
MOST_PANELS = 6
BEST: Literal["best"] = "best"


def _as_size(size: Any) -> Any:
    if not isinstance(size, str):
        return size
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", size)):
        raise InputError(f"write it as WIDTHxHEIGHT, such as 640x480, not {size!r}")
    return int(match[1]), int(match[2])


def _as_stages(episode: Any) -> Any:
    stages = episode if isinstance(episode, list | tuple | range) else [BEST if episode is None else episode]
    for stage in stages:
        if stage != BEST and not re.fullmatch(r"\d{1,12}", str(stage)):
            raise InputError(f"give an episode's number, counted from 0, or the word {BEST}, not {stage!r}")
    if len(stages) > MOST_PANELS:
        raise InputError(f"at most {MOST_PANELS} stages can stand side by side, not {len(stages)}")
    return [None if stage == BEST else int(stage) for stage in stages] or [None]


class FilmOptions(Schema):
    task: str | None = None
    method: str | None = None
    run: Whole = 0
    episode: Annotated[tuple[int | None, ...], BeforeValidator(_as_stages)] = (None,)
    """A panel for each. None is the best behaviour at the end."""
    test: Whole | None = None
    seed: Whole = 0
    """Which of the episodes of `evaluate` with that seed to show."""
    window: tuple[NonNegative, Positive] | None = None
    caption: StrictBool = True
    camera: Camera | None = None
    every: Annotated[Number, Field(ge=0.01)] | None = None
    size: Annotated[tuple[Whole, Whole], BeforeValidator(_as_size)] | None = None
    out: Path | None = None

    @property
    def frame_size(self) -> Size:
        return self.size or (max(640, 480 * len(self.episode)), 480)

    @property
    def tag(self) -> str:
        """The choices that differ from the defaults, for the files' names."""
        stages = "+".join(BEST if stage is None else str(stage) for stage in self.episode)
        parts = (
            self.task,
            self.method,
            self.run and f"run{self.run}",
            stages != BEST and f"episode{stages}",
            self.test is not None and f"test{self.test}",
            self.seed and f"seed{self.seed}",
            self.window and "{:g}to{:g}".format(*self.window),
            not self.caption and "plain",
            self.camera,
            self.size and "{}x{}".format(*self.size),
            self.every and f"every{self.every:g}",
        )
        return "".join(f"-{file_name(part)[:40]}" for part in parts if part)

    @model_validator(mode="after")
    def _can_be_written(self) -> Self:
        if self.window and self.window[0] >= self.window[1]:
            raise InputError("--window takes a start and then a later end, in seconds")
        if self.seed and self.test is None:
            raise InputError("--seed picks the episodes that --test chooses from; add --test 0")
        suffix = self.out.suffix.lower() if self.out else ".mp4"
        if self.out and (suffix not in ENCODINGS or self.out.is_dir()):
            raise InputError(f"--out names the film's file, ending in .mp4 or .gif, which {self.out} is not")
        width, height = self.frame_size
        if max(width, height) > MOST_SIDE or min(width // len(self.episode), height) < LEAST_SIDE:
            raise InputError(
                f"the size {width}x{height} is out of range: a side is at most {MOST_SIDE} pixels, "
                f"and at least {LEAST_SIDE} for each episode shown"
            )
        if suffix == ".mp4" and (width % 2 or height % 2):
            raise InputError(
                f"an MP4's sides must be even; use {width + width % 2}x{height + height % 2}, or write a GIF"
            )
        return self
