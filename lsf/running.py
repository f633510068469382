"""Takes a run from its plan to its report: makes the folder, starts the workers, writes the film."""

import contextlib
import logging
from pathlib import Path

import joblib

from lsf.compile_cache import is_cold, is_writable
from lsf.errors import InputError, LsfError
from lsf.experiments.claims import new_folder
from lsf.experiments.cluster import connect
from lsf.experiments.diagnosis import diagnose
from lsf.experiments.experiment import Experiment
from lsf.experiments.extensions import Extensions
from lsf.experiments.folder import Run
from lsf.experiments.plan import Plan, installed_versions
from lsf.experiments.rehearsal import compiling_ahead
from lsf.experiments.runner import run_jobs, unfinished
from lsf.experiments.study import Study
from lsf.experiments.workers import start_workers
from lsf.progress import progress_of
from lsf.schema import plain
from lsf.worlds.outcome import Outcome

MOST_WORKERS = 1024

log = logging.getLogger("lsf")


def begin(
    experiment: Experiment,
    extensions: Extensions,
    may_import: bool,
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
) -> Run:
    _cores(jobs)
    plan = Plan.prepare(experiment, extensions, may_import)
    if scheduler is not None:
        connect(scheduler).close()
    for note in _library_notes(plan):
        log.warning("%s", note)
    with new_folder(out, experiment.name) as folder:
        plan.write(folder)
        run = Run(folder)
        # Learning from the folder's own copies is what makes a resumed run equal an unbroken one.
        return complete(run, Plan.reopen(run, extensions), jobs, scheduler)


def complete(run: Run, plan: Plan, jobs: int | None, scheduler: str | None) -> Run:
    from lsf.report.page import write_report

    cores, remaining = _cores(jobs), unfinished(run)
    if remaining:
        _warn_of_other_versions(run)
    compiles = bool(remaining) and scheduler is None and is_cold()
    if compiles:
        later = (
            "Later runs start at once"
            if is_writable()
            else "To keep them, set LSF_CACHE to a writable folder"
        )
        log.info("Compiling the learners, which takes up to a minute. %s.", later)
    has_spare_core = cores > len(remaining) and is_writable()
    try:
        with (
            compiling_ahead(run.experiment) if compiles and has_spare_core else contextlib.nullcontext(),
            progress_of(run, remaining) as tell,
            start_workers(plan, min(cores, len(remaining)), scheduler) as workers,
        ):
            failed = run_jobs(run, remaining, workers, 1 if scheduler else cores, tell)
    except KeyboardInterrupt, LsfError:
        log.warning("Stopped. To continue: lsf resume %s", run.path)
        raise
    run.write_episodes()
    _pass_on_notes(run, plan)
    try:
        if run.experiment.film and not failed:
            from lsf.report.films.film import write_closing_film

            write_closing_film(run, plan)
    finally:
        write_report([run], None, locked=True)
    if failed:
        raise LsfError(f"{len(failed)} of {len(run.jobs)} runs failed; the rest are in {run.path}")
    return run


def _cores(jobs: int | None) -> int:
    jobs = plain(jobs)
    if jobs is not None and not (isinstance(jobs, int) and 1 <= jobs <= MOST_WORKERS):
        raise InputError(f"jobs must be a whole number from 1 to {MOST_WORKERS}, not {jobs!r}")
    return jobs or joblib.cpu_count()


def _warn_of_other_versions(run: Run) -> None:
    for package, now in installed_versions().items():
        if (then := run.experiment.versions.get(package, now)) != now:
            message = "The run began with %s %s and goes on with %s, so it may end unlike an unbroken one."
            log.warning(message, package, then, now)


def _library_notes(plan: Plan) -> list[str]:
    return list(dict.fromkeys(note for record in plan.library for note in record.notes))


def _pass_on_notes(run: Run, plan: Plan) -> None:
    records = [record for records in run.results.values() for record in records]
    told = _library_notes(plan)
    for task, note in dict.fromkeys((record.task, note) for record in records for note in record.notes):
        if note not in told:
            log.warning("%s: %s", task, note)
    for topic in Study([run]).topics:
        for sample in topic.samples:
            for warning in diagnose(sample):
                log.warning("%s, %s: %s.", topic.name, sample.series.label, warning)
    if diverged := sum((record.episodes["outcome"] == Outcome.DIVERGED).sum() for record in records):
        log.warning(
            "The simulation diverged in %d episodes, which earned nothing. If that is many, "
            "shorten the physics step with --set robot.timestep=SECONDS.",
            diverged,
        )
