"""Takes a run folder's jobs to their end, saving each after every slice."""

import collections
import itertools
import logging
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future

from lsf.errors import LsfError
from lsf.experiments.archive import Archive
from lsf.experiments.folder import Job, Progress, Run
from lsf.experiments.job import Slice
from lsf.experiments.workers import Workers
from lsf.files import write_file
from lsf.strategies import STRATEGIES

SLICE_SECONDS = 15.0
"""The most work that a crash can lose."""
FIRST_SLICE_SECONDS = 4.0
_DEATHS_TO_BLAME = 3
_NOT_READ_BY_MOTIONS = {"maze", "model", "planning", "table", "translation", "gym"}
"""Sections of the settings. A user's strategy may read any."""

log = logging.getLogger("lsf")


def unfinished(run: Run) -> dict[Job, Progress]:
    """Returns the jobs that have more to do, and how far each has got."""
    jobs = run.read_jobs()
    run.check_nothing_is_lost(jobs)
    return {job: Progress.of(records) for job, records in jobs.items() if not run.is_finished(records)}


def run_jobs(
    run: Run, jobs: dict[Job, Progress], workers: Workers, cores: int, tell: Callable[[Job, Progress], None]
) -> list[Job]:
    """Returns the jobs that failed. `tell` hears of each slice that is saved."""
    waiting, running = collections.deque[Job](), dict[Future[Slice], Job]()
    deaths, failed = collections.Counter[Job](), []
    sources, tasks = motion_sources(run), len(run.experiment.tasks)
    followers = collections.defaultdict[Job, list[Job]](list)

    def save(job: Job, done: Slice) -> None:
        write_file(run.archive_path(job), done.state)
        jobs[job] = done.progress
        tell(job, done.progress)

    def enqueue(job: Job) -> None:
        """A job that would learn the same motions as another waits for those, and starts from a copy."""
        variant, count = sources[job.variant]
        source = Job(variant, job.run)
        if count and jobs[job] == Progress() and source not in failed:
            if source in jobs and jobs[source].tasks < count:
                return followers[source].append(job)
            records = run.records(source, learned=True)[:count]
            save(job, Slice(Archive(records, run.digest, None, list(job)).to_bytes(), Progress(count)))
        return waiting.append(job)

    for job in list(jobs):
        enqueue(job)
    while waiting or running:
        # A dying worker takes the pool's other slices with it. Running them alone shows which was to blame.
        while waiting and len(running) < workers.capacity:
            if running and any(deaths[job] for job in (waiting[0], *running.values())):
                break
            job, path = waiting[0], run.archive_path(waiting[0])
            threads = max(1, cores // (len(waiting) + len(running)))
            state, seconds = (
                (path.read_bytes(), SLICE_SECONDS) if path.exists() else (None, FIRST_SLICE_SECONDS)
            )
            running[workers.submit(job, state, seconds, threads)] = waiting.popleft()
        for future in workers.wait(running):
            job, error = running.pop(future), future.exception()
            deaths[job] = deaths[job] + 1 if error else 0
            if error is None:
                save(job, future.result())
                if jobs[job].tasks < tasks:
                    waiting.appendleft(job)
            elif isinstance(error, BrokenExecutor) and deaths[job] < _DEATHS_TO_BLAME:
                waiting.appendleft(job)
            else:
                failed.append(job)
                cause = (
                    str(error) if isinstance(error, LsfError) else "".join(traceback.format_exception(error))
                )
                log.error("run %d of %s failed: %s", job.run, run.variants[job.variant].label, cause)
            for follower in followers.pop(job, ()):
                enqueue(follower)
    return failed


def motion_sources(run: Run) -> list[tuple[int, int]]:
    """For each variant, the first that learns its leading recipes exactly as it would, and how many."""
    experiment, first, sources = run.experiment, dict[tuple[str, ...], int](), []
    leading = list(itertools.takewhile(lambda task: task.recipe and experiment.paired, experiment.tasks))
    for number, variant in enumerate(run.variants):
        source, history = (number, 0), tuple[str, ...]()
        for index, task in enumerate(leading):
            settings = experiment.settings_of(variant, index)
            names = settings.strategies or (task.recipe.strategies if task.recipe else ())
            unread = _NOT_READ_BY_MOTIONS if set(names) <= STRATEGIES.keys() else None
            history += (settings.model_dump_json(exclude=unread),)
            if first.setdefault(history, number) != number:
                source = first[history], index + 1
        sources.append(source)
    return sources
