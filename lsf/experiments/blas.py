"""Holds BLAS to one thread: more would only fight the other workers, and could change the last digits."""

import contextlib
import functools
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController

_thread_pools = functools.cache(ThreadpoolController)
_lock, _limit, _holders = threading.Lock(), contextlib.ExitStack(), 0


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so of threads that overlap, the last to leave lifts it."""
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(_thread_pools().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()
