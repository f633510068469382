"""Settings of the whole process that hold while lsf learns, and are then put back.

BLAS has one thread: more would only fight the other workers, and could change the last digits.
"""

import contextlib
import functools
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController

from lsf.worlds.mujoco_api import unprofiled

_thread_pools = functools.cache(ThreadpoolController)
_lock, _limit, _holders = threading.Lock(), contextlib.ExitStack(), 0


@contextlib.contextmanager
def learning_mode() -> Iterator[None]:
    """Of threads that overlap, the last to leave puts the settings back."""
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(_thread_pools().limit(limits=1))
            _limit.enter_context(unprofiled())
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()
