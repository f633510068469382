"""Where slices run: in this process, in a pool of processes, or on a Dask cluster."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any, NamedTuple

import cloudpickle
from joblib.externals.loky import ProcessPoolExecutor

from lsf.experiments.cluster import Cluster, connect
from lsf.experiments.job import Slice, advance
from lsf.experiments.plan import Plan

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_IDLE_SECONDS = 10
_idle_pools: dict[tuple[int, int], Any] = {}
"""Kept for a script's next run, by owner and size. joblib's shared pool is the user's."""


def _first_done(running: Collection[Future[Slice]]) -> set[Future[Slice]]:
    return wait(running, return_when=FIRST_COMPLETED).done


class Workers(NamedTuple):
    submit: Callable[..., Future[Slice]]
    """Takes the arguments of `advance` after the plan."""
    capacity: int
    """How many slices to have under way."""
    wait: Callable[[Collection[Future[Slice]]], set[Future[Slice]]] = _first_done
    """Returns the slices that are over. It raises if no run can go on."""


@contextlib.contextmanager
def start_workers(plan: Plan, processes: int, scheduler: str | None) -> Iterator[Workers]:
    if scheduler is not None:
        with connect(scheduler) as client:
            cluster = Cluster(client, plan)
            yield Workers(cluster.submit, cluster.capacity, cluster.wait)
    elif processes > 1:
        packed, key = cloudpickle.dumps(plan), (os.getpid(), processes)
        pool = _idle_pools.pop(key, None) or new_pool(processes)

        def submit(*arguments: Any) -> Future[Slice]:
            nonlocal pool
            with contextlib.suppress(BrokenExecutor):  # A worker has died.
                return pool.submit(advance, packed, *arguments)
            pool = new_pool(processes)
            return pool.submit(advance, packed, *arguments)

        try:
            yield Workers(submit, processes + 1)
        except BaseException:
            pool.shutdown(wait=False, kill_workers=True)
            raise
        _idle_pools[key] = pool
    else:
        yield Workers(lambda *arguments: _run_here(plan, *arguments), 1)


def new_pool(processes: int) -> Any:
    return ProcessPoolExecutor(
        processes, timeout=_IDLE_SECONDS, env=_ONE_THREAD, initializer=_serve, initargs=(os.getpid(),)
    )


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
