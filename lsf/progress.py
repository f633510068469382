"""Shows how far a run has got: as a bar on a terminal, and as a line now and then in a log."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

from lsf.experiments.folder import Run

SECONDS_BETWEEN_LINES = 60.0


@contextlib.contextmanager
def progress_of(run: Run, done: int, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to tell of each further batch of episodes."""
    columns = SpinnerColumn(), *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()
    console, last_line = Console(stderr=True), time.monotonic()
    progress = Progress(*columns, console=console, speed_estimate_period=120, disable=not console.is_terminal)
    bar = progress.add_task(escape(str(run.path)), total=total, completed=done)

    def tell(episodes: int) -> None:
        nonlocal done, last_line
        done += episodes
        progress.advance(bar, episodes)
        if progress.disable and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            logging.getLogger("lsf").info("%s: %d of %d episodes", run.path, done, total)
            last_line = time.monotonic()

    with progress:
        yield tell
