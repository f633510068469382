"""Where slices run: in this process, in a pool of processes, or on a Dask cluster."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple

import cloudpickle
from joblib.externals.loky import get_reusable_executor

from lsf.errors import InputError
from lsf.experiments.job import Slice, advance
from lsf.experiments.plan import Plan

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_CONNECTION_SECONDS = 10


class Workers(NamedTuple):
    submit: Callable[..., Future[Slice]]
    """Takes the arguments of `advance` after the plan."""
    capacity: int
    """How many slices to have under way."""


@contextlib.contextmanager
def start_workers(plan: Plan, processes: int, scheduler: str | None) -> Iterator[Workers]:
    if scheduler is not None:
        with connect(scheduler) as client:
            executor, packed = client.get_executor(pure=False), cloudpickle.dumps(plan)
            # Workers may join later, as Slurm grants them, so the scheduler gets far more than it can run.
            yield Workers(lambda *arguments: executor.submit(advance, packed, *arguments), 1000)
    elif processes > 1:
        packed = cloudpickle.dumps(plan)

        def pool() -> Any:
            """A new one if a worker has died."""
            return get_reusable_executor(
                processes, env=_ONE_THREAD, initializer=_serve, initargs=(os.getpid(),)
            )

        try:
            yield Workers(lambda *arguments: pool().submit(advance, packed, *arguments), processes + 1)
        except BaseException:
            pool().shutdown(wait=False, kill_workers=True)
            raise
    else:
        yield Workers(lambda *arguments: _run_here(plan, *arguments), 1)


def _run_here(*arguments: Any) -> Future[Slice]:
    future: Future[Slice] = Future()
    try:
        future.set_result(advance(*arguments))
    except Exception as error:
        future.set_exception(error)
    return future


def _serve(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends with it: a killed one would leave the worker waiting for ever."""

    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: install lsf with its extra, as in `pip install '.[dask]'`"
        ) from None
    try:
        return Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
