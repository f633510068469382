"""Shows how far a run has got: as a bar on a terminal, and as a line now and then in a log."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterator

import rich.progress
from rich.console import Console

from lsf.experiments.folder import Job, Progress, Run

SECONDS_BETWEEN_LINES = 60.0


@contextlib.contextmanager
def progress_of(run: Run, remaining: dict[Job, Progress]) -> Iterator[Callable[[Job, Progress], None]]:
    """Yields a function to tell of how far a job has got. It counts episodes, unless steps are budgeted."""
    tasks = run.experiment.tasks
    counts_episodes = not any(task.steps for task in tasks)
    sizes = [task.episodes or 0 if counts_episodes else 1 for task in tasks]

    def left(progress: Progress) -> float:
        if progress.tasks == len(tasks):
            return 0
        task = tasks[progress.tasks]
        share = max(
            progress.episodes / (task.episodes or math.inf), progress.steps / (task.steps or math.inf)
        )
        return sum(sizes[progress.tasks :]) - min(share, 1) * sizes[progress.tasks]

    def text(status: str) -> str:
        count = f"{done:.0f} of {total} episodes" if counts_episodes else f"{100 * done / total:.0f} %"
        return f"{count}; {status}" if status else count

    lefts = {job: left(progress) for job, progress in remaining.items()}
    total = sum(sizes) * len(run.jobs)
    done, console, last_line = total - sum(lefts.values()), Console(stderr=True), time.monotonic()
    bar = rich.progress.Progress(
        rich.progress.SpinnerColumn(),
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TimeElapsedColumn(),
        rich.progress.TimeRemainingColumn(),
        rich.progress.TextColumn("{task.fields[text]}", markup=False),
        console=console,
        speed_estimate_period=120,
        disable=not console.is_terminal,
    )
    line = bar.add_task(str(run.path), total=total, completed=round(done), text=text(""))

    def tell(job: Job, progress: Progress) -> None:
        nonlocal done, last_line
        done, lefts[job] = done + lefts[job] - left(progress), left(progress)
        bar.update(line, completed=done, text=text(progress.status))
        if bar.disable and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            logging.getLogger("lsf").info("%s: %s", run.path, text(progress.status))
            last_line = time.monotonic()

    with bar:
        yield tell
