"""Where a film and its snapshots go, and how they are written."""

import contextlib
import itertools
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import imageio.v2 as imageio
import numpy as np
from imageio.v3 import imwrite
from PIL import Image

from lsf.errors import InputError, LsfError
from lsf.files import replacing, write_file

FRAME_RATE = 25

# A palette for each frame lets a GIF stream too; one for the whole film would wait for its end.
_PALETTE = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
ENCODINGS: dict[str, dict[str, Any]] = {
    ".mp4": {"codec": "libx264", "output_params": ["-preset", "veryfast", "-movflags", "faststart"]},
    ".gif": {"codec": "gif", "pixelformat": "pal8", "output_params": ["-vf", _PALETTE, "-f", "gif"]},
}  # fmt: skip
_IN_A_RUN = ("film{}.mp4", "strip{}.png", "snapshots{}")
_THUMBNAIL_WIDTH, _STRIP_COLUMNS, _GAP = 320, 6, 4


class Places(NamedTuple):
    film: Path
    strip: Path
    snapshots: Path


def places_in(folder: Path, tag: str = "") -> Places:
    return Places(*(folder / name.format(tag) for name in _IN_A_RUN))


@contextlib.contextmanager
def new_places(folder: Path, tag: str, out: Path | None) -> Iterator[Places]:
    """The first names that are all free, but for `out`. Making the snapshots' folder claims them."""
    for count in itertools.count(1):
        number = f"-{count}" if count > 1 else ""
        if out is None:
            places = places_in(folder, tag + number)
        else:
            places = Places(out, *(out.with_name(f"{out.stem}-{n.format(number)}") for n in _IN_A_RUN[1:]))
        try:
            if not any(path.exists() or path.is_symlink() for path in places if path != out):
                places.snapshots.parent.mkdir(parents=True, exist_ok=True)
                with contextlib.suppress(FileExistsError):
                    places.snapshots.mkdir()
                    break
        except OSError as error:
            raise InputError(
                f"cannot write in {places.film.parent}: {error.strerror}; name another place with --out"
            ) from None
    try:
        yield places
    except BaseException:
        shutil.rmtree(places.snapshots, ignore_errors=True)
        places.strip.unlink(missing_ok=True)
        raise


def write_video(path: Path, frames: Iterable[Image.Image]) -> None:
    # imageio's one streaming writer goes by the suffix, and does not know that ffmpeg writes GIFs.
    with replacing(path, ".mp4") as draft:
        sent, encoding = 0, ENCODINGS[path.suffix.lower()]
        try:
            with imageio.get_writer(
                draft.absolute(), "FFMPEG", fps=FRAME_RATE, macro_block_size=1, **encoding
            ) as writer:
                for frame in frames:
                    writer.append_data(np.asarray(frame))
                    sent += 1
            # The encoder does not tell whether it could finish the file.
            with imageio.get_reader(draft.absolute(), "FFMPEG") as reader:
                whole = reader.count_frames() == sent  # type: ignore[attr-defined]
        except OSError, RuntimeError:
            whole = False
        if not whole:
            raise LsfError(f"ffmpeg could not write {path}; is the disk full?")


def write_snapshots(
    places: Places,
    snapshots: Iterable[tuple[float, Image.Image]],
    panels: int,
    route: Callable[[int], Image.Image] | None = None,
) -> None:
    """Writes each at full size under its time, and all of them small in one strip that wraps into rows.

    `route` draws a map of a given height, which stands to the left of the strip's two rows.
    """
    thumbnails = []
    for seconds, image in snapshots:
        _write_image(places.snapshots / f"{seconds:08.2f}s.png", image, compress_level=3)
        image.thumbnail((panels * _THUMBNAIL_WIDTH, _THUMBNAIL_WIDTH), Image.Resampling.LANCZOS)
        thumbnails.append(image)
    columns = -(-len(thumbnails) // 2) if route else min(len(thumbnails), max(1, _STRIP_COLUMNS // panels))
    width, height = (side + _GAP for side in thumbnails[0].size)
    rows = -(-len(thumbnails) // columns)
    chart = route(rows * height - _GAP) if route else None
    left = chart.width + _GAP if chart else 0
    strip = Image.new("RGB", (left + columns * width - _GAP, rows * height - _GAP), "white")
    if chart:
        strip.paste(chart)
    for index, thumbnail in enumerate(thumbnails):
        strip.paste(thumbnail, (left + index % columns * width, index // columns * height))
    _write_image(places.strip, strip)


def _write_image(path: Path, image: Image.Image, **options: Any) -> None:
    write_file(path, imwrite("<bytes>", np.asarray(image), extension=".png", **options))
