"""Runs slices on a Dask cluster, whose workers may come late, go, or have other packages than ours."""

import contextlib
import functools
import logging
import pickle
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from importlib.metadata import distributions
from typing import Any

import cloudpickle

from lsf.errors import InputError, LsfError
from lsf.experiments.job import Slice, advance
from lsf.experiments.plan import Plan, installed_versions

CONNECTION_SECONDS = 10
PATIENCE_SECONDS = 5.0
"""With no slice done in this time, the scheduler is asked how it stands."""


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: install lsf with its extra, as in `pip install '.[dask]'`"
        ) from None
    try:
        return Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


class Cluster:
    capacity = 1000
    """Workers may join later, as Slurm grants them, so the scheduler gets far more than it can run."""

    def __init__(self, client: Any, plan: Plan) -> None:
        self.client, self.address = client, client.scheduler.address
        self.executor, self.plan = client.get_executor(pure=False), cloudpickle.dumps(plan)
        self.call = _call_if_installed(installed_versions())
        self.had_workers = True

    def submit(self, *arguments: Any) -> Future[Slice]:
        work = pickle.dumps(functools.partial(advance, self.plan, *arguments))
        with self._connected():
            return self.executor.submit(self.call, work)

    def wait(self, running: Collection[Future[Any]]) -> set[Future[Slice]]:
        with self._connected():
            while not (done := wait(running, PATIENCE_SECONDS, FIRST_COMPLETED).done):
                self._look_in()
            results = [future.result() for future in done if future.exception() is None]
        for reason in (result for result in results if isinstance(result, str)):
            raise LsfError(reason)
        return done

    def _look_in(self) -> None:
        if self.client.status != "running":  # A slice whose result was on its way might never end.
            raise ConnectionError
        with contextlib.suppress(OSError):  # A busy scheduler may not answer.
            has_workers = bool(self.client.nthreads())
            if self.had_workers and not has_workers:
                logging.getLogger("lsf").warning("Waiting for workers to join %s.", self.address)
            self.had_workers = has_workers

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Which one Dask raises depends on the moment of the loss.
            raise LsfError(f"lost the Dask scheduler at {self.address} ({type(error).__name__})") from error


def _call_if_installed(versions: dict[str, str]) -> Callable[[bytes], Any]:
    """A closure travels by value, so neither the scheduler nor a worker needs lsf to read it."""

    def call(work: bytes) -> Any:
        for package, ours in versions.items():
            theirs = next((found.version for found in distributions(name=package)), None)
            if theirs != ours:
                has = f"{package} {theirs}" if theirs else f"no {package}"
                return f"a Dask worker has {has}; install {package} {ours} there, as this command has"
        return pickle.loads(work)()

    return call
