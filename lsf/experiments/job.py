"""A job's learning, a slice at a time. A slice is a pure function, so it can run anywhere and run again."""

import functools
import io
import pickle
import time
from typing import NamedTuple

from threadpoolctl import ThreadpoolController

from lsf.experiments.archive import Archive
from lsf.experiments.folder import Job
from lsf.experiments.plan import Plan


class Slice(NamedTuple):
    state: bytes
    episodes: int
    """In all the job's tasks so far."""
    finished: bool


@functools.lru_cache(maxsize=1)
def _unpacked(plan: bytes) -> Plan:
    """The plan comes from the command that started this worker, never from a file."""
    return pickle.loads(plan)


_thread_pools = functools.cache(ThreadpoolController)


def advance(plan: Plan | bytes, job: Job, state: bytes | None, seconds: float, threads: int) -> Slice:
    """Learns on from `state` for about `seconds`. Where the slices fall changes nothing that is learned."""
    plan = _unpacked(plan) if isinstance(plan, bytes) else plan
    records, _, stream, _ = Archive.read(io.BytesIO(state)) if state else Archive([])
    deadline, tasks = time.monotonic() + seconds, len(plan.experiment.tasks)
    index = sum(record.champion is not None for record in records)
    # More BLAS threads would only fight the other workers, and could change the last digits.
    with _thread_pools().limit(limits=1):
        while index < tasks:
            rng = plan.rng(job, index)
            if stream:
                rng.bit_generator.state = stream
            fusion = plan.fusion(job, index, records, rng, threads)
            records[index:] = [fusion.record]
            while fusion.done < fusion.budget:
                fusion.take_turn()
                if time.monotonic() > deadline:
                    break
            if fusion.done < fusion.budget:
                stream = dict(rng.bit_generator.state)
                break
            fusion.conclude()
            index, stream = index + 1, None
    episodes = sum(len(record.episodes) for record in records)
    return Slice(Archive(records, plan.digest, stream, list(job)).to_bytes(), episodes, index == tasks)
