"""One episode's part of a frame: the world's picture, and what it shows in words."""

import functools
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Self

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from lsf.arrays import Floats
from lsf.worlds.drawing.flat import INK, chart_of
from lsf.worlds.drawing.frames import Camera, Frames, trail
from lsf.worlds.drawing.view import Size, View
from lsf.worlds.outcome import Outcome
from lsf.worlds.trajectory import Trajectory


class Take(NamedTuple):
    trajectory: Trajectory
    title: str

    @property
    def seconds(self) -> float:
        return float(self.trajectory.rows[-1, 0])

    def until(self, time: float) -> Floats:
        rows = self.trajectory.rows
        return rows[: np.searchsorted(rows[:, 0], time + 1e-6)]

    def status(self, time: float) -> str:
        """The time, and the running action or how the episode ended."""
        trajectory, rows = self.trajectory, self.until(time)
        action, state = int(rows[-1, 3]), ""
        if len(rows) < len(trajectory.rows):
            state = trajectory.actions[action] if 0 <= action < len(trajectory.actions) else ""
        elif trajectory.actions or trajectory.outcome != Outcome.TIME_OUT:
            state = trajectory.outcome.label
        return f"{min(time, self.seconds):.2f} s  {state}".strip()


class Panel:
    def __init__(self, take: Take, size: Size, camera: Camera | None, caption: bool) -> None:
        self.take, self.size, self.caption = take, size, caption
        self.frames = None if take.trajectory.picture else Frames(take.trajectory, size, camera)
        self.picture = functools.lru_cache(maxsize=1)(self._picture)

    def at(self, time: float, speed: Fraction | int) -> Image.Image:
        image = self.picture(len(self.take.until(time))).copy()
        height = min(image.size) // 22
        if self.caption and height >= 7:
            _write(image, self.take.title, round(0.75 * height), at_top=True)
            _write(image, self.take.status(time), height, at_top=False, before=f"×{speed}  " * (speed != 1))
        return image

    def _picture(self, count: int) -> Image.Image:
        trajectory = self.take.trajectory
        if self.frames:
            return self.frames.draw(trajectory.rows[:count])
        assert trajectory.picture is not None
        return ImageOps.pad(
            Image.fromarray(trajectory.picture(count - 1)).convert("RGB"), self.size, color=INK
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.frames:
            self.frames.close()


def route_map(take: Take, moments: Floats, height: int) -> Image.Image:
    """The whole route from above, with the places of the snapshots numbered in order."""
    chart = chart_of(take.trajectory)
    across, up = chart.field[2:] - chart.field[:2]
    view = View.fitting(chart.field, (round(height * np.clip(across / up, 0.3, 2)), height))
    image = chart.draw(view, trail(take.trajectory.rows), None)
    draw, radius = ImageDraw.Draw(image), max(6, height // 36)
    for number, time in enumerate(moments, 1):
        place = view.pixels(take.until(time)[-1, 1:3])
        draw.circle(place, radius, INK, "white")
        draw.text((place[0], place[1]), str(number), "white", _font(round(1.3 * radius)), anchor="mm")
    return image


@functools.cache
def _font(height: int) -> ImageFont.FreeTypeFont:
    """Pillow's own font has little beyond ASCII."""
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), height)


def _write(image: Image.Image, text: str, height: int, at_top: bool, before: str = "") -> None:
    """In the left corner, on a dark label."""
    text, font, draw = before + text.replace("\n", " "), _font(height), ImageDraw.Draw(image, "RGBA")
    margin = min(image.size) // 40
    top = margin if at_top else image.height - margin - 1.6 * height
    label = margin, top, margin + font.getlength(text) + height, top + 1.6 * height
    draw.rounded_rectangle(label, height / 3, (*INK, 200))
    draw.text((margin + height / 2, top + 0.8 * height), text, "white", font, anchor="lm")
