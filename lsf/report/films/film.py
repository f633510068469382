"""Films of a run's behaviours, with snapshots like the paper's Fig. 5."""

import contextlib
import logging
import math
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image
from rich.console import Console
from rich.progress import track

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.experiments.folder import Run
from lsf.experiments.plan import Plan
from lsf.experiments.replay import revive, task_index
from lsf.report.films.files import FRAME_RATE, Places, new_places, places_in, write_snapshots, write_video
from lsf.report.films.options import FilmOptions
from lsf.report.films.panel import Panel, Take

SHORTEST_FILM, LONGEST_FILM = 3.0, 30.0
"""Seconds. Other episodes are slowed down or sped up by a whole factor."""
_SLOWEST = 4
USUAL_SNAPSHOTS, MOST_SNAPSHOTS = 60, 600
_DIVIDER = 2

log = logging.getLogger("lsf")


def shoot(run: Run, plan: Plan, options: FilmOptions) -> list[Take]:
    """One episode for each stage asked for."""
    index, takes = task_index(run, options.task), []
    for episode in options.episode:
        revived = revive(run, plan, index, options.method, options.run, episode)
        stage = "best" if episode is None else f"episode {episode}"
        takes.append(Take(revived.record(), f"{revived.context.task.name} · {revived.method} · {stage}"))
    return takes


def write_closing_film(run: Run, plan: Plan) -> None:
    """Under the names that the report shows, even if a killed command has left some of them behind."""
    if not (places := places_in(run.path)).film.exists():
        _write(shoot(run, plan, FilmOptions()), places, FilmOptions())


def write_film(takes: Sequence[Take], folder: Path, options: FilmOptions) -> Path:
    with new_places(folder, options.tag, options.out) as places:
        _write(takes, places, options)
    return places.film


def _write(takes: Sequence[Take], places: Places, options: FilmOptions) -> None:
    """The film comes last, so that it stands for the whole."""
    seconds = max(take.seconds for take in takes)
    moments, speed = snapshot_times(seconds, options.every), film_speed(seconds)
    if speed != 1:
        log.info("The episode lasts %.1f s, so the film runs at %s times its speed.", seconds, speed)
    width, height = size = options.frame_size
    edges = np.linspace(0, width + _DIVIDER, len(takes) + 1).astype(int).tolist()

    with contextlib.ExitStack() as stack:
        panels = {
            left: stack.enter_context(Panel(take, (right - left - _DIVIDER, height), options.camera))
            for take, left, right in zip(takes, edges, edges[1:], strict=False)
        }

        def frame(time: float, speed: Fraction | int = 1) -> Image.Image:
            image = Image.new("RGB", size, "white")
            for left, panel in panels.items():
                image.paste(panel.at(time, speed), (left, 0))
            return image

        write_snapshots(places, ((time, frame(time)) for time in moments), len(takes))
        console = Console(stderr=True)
        times = _ticks(seconds, float(speed / FRAME_RATE))
        bar = track(times, "Filming", console=console, transient=True, disable=not console.is_terminal)
        write_video(places.film, (frame(time, speed) for time in bar), size)
    log.info("%d snapshots are in %s, and together in %s.", len(moments), places.snapshots, places.strip)


def film_speed(seconds: float) -> Fraction:
    if seconds < SHORTEST_FILM:
        return Fraction(1, math.ceil(SHORTEST_FILM / max(seconds, SHORTEST_FILM / _SLOWEST)))
    return Fraction(math.ceil(round(seconds / LONGEST_FILM, 6)))


def snapshot_times(seconds: float, every: float | None) -> Floats:
    if every is None:
        every = max(1, math.ceil(seconds / (USUAL_SNAPSHOTS - 1)))
        if every > 1:
            log.info("Snapshots are %d s apart, to keep them few; --every sets another interval.", every)
    elif seconds / every > MOST_SNAPSHOTS - 1:
        raise InputError(
            f"a snapshot every {every:g} s of {seconds:.0f} s is more than the limit of {MOST_SNAPSHOTS}; "
            f"use --every {math.ceil(100 * seconds / (MOST_SNAPSHOTS - 1)) / 100:g} or more"
        )
    return _ticks(seconds, every)


def _ticks(seconds: float, interval: float) -> Floats:
    """From 0 by `interval`, and then the very end. Times are told apart to a hundredth of a second."""
    return np.append(np.arange(0.0, seconds - 0.0099, interval), seconds)
