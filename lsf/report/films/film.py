"""Films of a run's behaviours, with snapshots like the paper's Fig. 5."""

import contextlib
import functools
import logging
import math
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image
from rich.console import Console
from rich.progress import track

from lsf.errors import InputError
from lsf.experiments.folder import Run
from lsf.experiments.plan import Plan
from lsf.experiments.replay import revive, stream_of_test, task_index
from lsf.report.films.files import FRAME_RATE, Places, new_places, places_in, write_snapshots, write_video
from lsf.report.films.moments import MOST_SNAPSHOTS, snapshot_times, ticks
from lsf.report.films.options import FilmOptions
from lsf.report.films.panel import Panel, Take, route_map

SHORTEST_FILM, LONGEST_FILM = 3.0, 30.0
"""Seconds. Other episodes are slowed down or sped up by a whole factor."""
_SLOWEST = 4
_DIVIDER = 2

log = logging.getLogger("lsf")


def shoot(run: Run, plan: Plan, options: FilmOptions) -> list[Take]:
    """One episode for each stage asked for."""
    index, takes = task_index(run, options.task), []
    for episode in options.episode:
        revived = revive(run, plan, index, options.method, options.run, episode)
        if options.test is not None:
            revived = revived._replace(rng=stream_of_test(options.seed, options.test))
        stage = "best" if episode is None else f"episode {episode}"
        takes.append(Take(revived.record(), f"{revived.context.task.name} · {revived.method} · {stage}"))
    return takes


def write_closing_film(run: Run, plan: Plan) -> None:
    """Under the names that the report shows, even if a killed command has left some of them behind."""
    if not (places := places_in(run.path)).film.exists():
        takes, every = shoot(run, plan, FilmOptions()), run.experiment.snapshots
        if every and takes[0].seconds / every > MOST_SNAPSHOTS - 1:
            log.warning("The episode is too long for a snapshot every %g s, so there are fewer.", every)
            every = None
        _write(takes, places, FilmOptions(every=every))


def write_film(takes: Sequence[Take], folder: Path, options: FilmOptions) -> Path:
    with new_places(folder, options.tag, options.out) as places:
        _write(takes, places, options)
    return places.film


def _write(takes: Sequence[Take], places: Places, options: FilmOptions) -> None:
    """The film comes last, so that it stands for the whole."""
    longest = max(takes, key=lambda take: take.seconds)
    start, end = options.window or (0.0, longest.seconds)
    if start and start >= longest.seconds:
        raise InputError(
            f"--window starts at {start:g} s, but the episode lasts only {longest.seconds:.3g} s"
        )
    end = min(end, longest.seconds)
    seconds = end - start
    moments, speed = snapshot_times(longest.trajectory, start, end, options.every), film_speed(seconds)
    in_maze = longest.trajectory.maze and longest.trajectory.robot
    has_route = in_maze and len(takes) == 1 and options.every is None
    if speed != 1:
        log.info("The film covers %.1f s, so it runs at %s times real speed.", seconds, speed)
    width, height = size = options.frame_size
    edges = np.linspace(0, width + _DIVIDER, len(takes) + 1).astype(int).tolist()

    with contextlib.ExitStack() as stack:
        panels = {
            left: stack.enter_context(
                Panel(take, (right - left - _DIVIDER, height), options.camera, options.caption)
            )
            for take, left, right in zip(takes, edges, edges[1:], strict=False)
        }

        def frame(time: float, speed: Fraction | int = 1) -> Image.Image:
            image = Image.new("RGB", size, "white")
            for left, panel in panels.items():
                image.paste(panel.at(time, speed), (left, 0))
            return image

        route = functools.partial(route_map, longest, moments) if has_route else None
        write_snapshots(places, ((time, frame(time)) for time in moments), len(takes), route)
        console = Console(stderr=True)
        times = ticks(start, end, float(speed / FRAME_RATE))
        bar = track(times, "Filming", console=console, transient=True, disable=not console.is_terminal)
        write_video(places.film, (frame(time, speed) for time in bar))
    log.info("%d snapshots are in %s, and together in %s.", len(moments), places.snapshots, places.strip)


def film_speed(seconds: float) -> Fraction:
    if seconds < SHORTEST_FILM:
        return Fraction(1, math.ceil(SHORTEST_FILM / max(seconds, SHORTEST_FILM / _SLOWEST)))
    return Fraction(math.ceil(round(seconds / LONGEST_FILM, 6)))
