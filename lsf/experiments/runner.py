"""Takes a run folder's jobs to their end, saving each after every slice."""

import collections
import logging
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future

from lsf.errors import LsfError
from lsf.experiments.folder import Job, Run
from lsf.experiments.job import Slice
from lsf.experiments.workers import Workers
from lsf.files import write_file

SLICE_SECONDS = 15.0
"""The most work that a crash can lose."""
FIRST_SLICE_SECONDS = 4.0
_DEATHS_TO_BLAME = 3

log = logging.getLogger("lsf")


def unfinished(run: Run) -> dict[Job, int]:
    """The jobs that have more to do, and the episodes that each has done."""
    tasks = len(run.experiment.tasks)
    jobs = run.read_jobs()
    run.check_nothing_is_lost(jobs)
    return {
        job: sum(len(record.episodes) for record in records)
        for job, records in jobs.items()
        if len(records) < tasks or records[-1].champion is None
    }


def run_jobs(
    run: Run, jobs: dict[Job, int], workers: Workers, cores: int, tell: Callable[[int], None]
) -> list[Job]:
    """Returns the jobs that failed. `tell` hears of each batch of episodes done."""
    waiting, running = collections.deque(jobs), dict[Future[Slice], Job]()
    deaths, failed = collections.Counter[Job](), []
    while waiting or running:
        # A dying worker takes the pool's other slices with it. Running them alone shows which was to blame.
        while waiting and len(running) < workers.capacity:
            if running and any(deaths[job] for job in (waiting[0], *running.values())):
                break
            job, path = waiting[0], run.archive_path(waiting[0])
            threads = max(1, cores // (len(waiting) + len(running)))
            state, seconds = (path.read_bytes(), SLICE_SECONDS) if jobs[job] else (None, FIRST_SLICE_SECONDS)
            running[workers.submit(job, state, seconds, threads)] = waiting.popleft()
        for future in workers.wait(running):
            job, error = running.pop(future), future.exception()
            if error is None:
                done = future.result()
                write_file(run.archive_path(job), done.state)
                tell(done.episodes - jobs[job])
                jobs[job], deaths[job] = done.episodes, 0
                if not done.finished:
                    waiting.appendleft(job)
                continue
            deaths[job] += 1
            if isinstance(error, BrokenExecutor) and deaths[job] < _DEATHS_TO_BLAME:
                waiting.appendleft(job)
                continue
            failed.append(job)
            cause = str(error) if isinstance(error, LsfError) else "".join(traceback.format_exception(error))
            log.error("run %d of %s failed: %s", job.run, run.variants[job.variant].label, cause)
    return failed
