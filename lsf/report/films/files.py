"""Where a film and its snapshots go, and how they are written."""

import contextlib
import itertools
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import imageio_ffmpeg
from PIL import Image

from lsf.errors import InputError, LsfError
from lsf.files import replacing
from lsf.worlds.drawing.view import Size

FRAME_RATE = 25

# A palette for each frame lets a GIF stream too; one for the whole film would wait for its end.
_PALETTE = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
ENCODINGS: dict[str, dict[str, Any]] = {
    ".mp4": {"codec": "libx264", "output_params": ["-preset", "veryfast", "-movflags", "faststart"]},
    ".gif": {"codec": "gif", "pix_fmt_out": "pal8", "output_params": ["-vf", _PALETTE]},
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


def write_video(path: Path, frames: Iterable[Image.Image], size: Size) -> None:
    with replacing(path) as draft:
        encoder = imageio_ffmpeg.write_frames(
            draft.absolute(), size, fps=FRAME_RATE, quality=None, macro_block_size=1,
            ffmpeg_log_level="quiet", **ENCODINGS[path.suffix.lower()],
        )  # fmt: skip
        sent = 0
        try:
            with contextlib.closing(encoder):
                encoder.send(None)
                for frame in frames:
                    encoder.send(frame.tobytes())
                    sent += 1
            # The encoder does not tell whether it could finish the file.
            whole = imageio_ffmpeg.count_frames_and_secs(draft.absolute())[0] == sent
        except OSError, RuntimeError:
            whole = False
        if not whole:
            raise LsfError(f"ffmpeg could not write {path}; is the disk full?")


def write_snapshots(places: Places, snapshots: Iterable[tuple[float, Image.Image]], panels: int) -> None:
    """Each at full size under its time, and all of them small in one strip that wraps into rows."""
    thumbnails = []
    for seconds, image in snapshots:
        with replacing(places.snapshots / f"{seconds:08.2f}s.png") as draft:
            image.save(draft, compress_level=3)
        image.thumbnail((panels * _THUMBNAIL_WIDTH, _THUMBNAIL_WIDTH), Image.Resampling.LANCZOS)
        thumbnails.append(image)
    columns = min(len(thumbnails), max(1, _STRIP_COLUMNS // panels))
    width, height = (side + _GAP for side in thumbnails[0].size)
    rows = -(-len(thumbnails) // columns)
    strip = Image.new("RGB", (columns * width - _GAP, rows * height - _GAP), "white")
    for index, thumbnail in enumerate(thumbnails):
        strip.paste(thumbnail, (index % columns * width, index // columns * height))
    with replacing(places.strip) as draft:
        strip.save(draft)
