"""A job's learning, a slice at a time. A slice is a pure function, so it can run anywhere and run again."""

import io
import pickle
import threading
import time
from typing import NamedTuple

from lsf.experiments.archive import Archive
from lsf.experiments.folder import Job, Progress
from lsf.experiments.gait import note_gait
from lsf.experiments.plan import Plan
from lsf.experiments.process import learning_mode


class Slice(NamedTuple):
    state: bytes
    progress: Progress


_of_thread = threading.local()


def _unpacked(packed: bytes) -> Plan:
    """Each thread of a Dask worker has its own, since an environment serves one episode at a time."""
    if getattr(_of_thread, "packed", None) != packed:
        # It comes from the command that this worker serves, never from a file.
        _of_thread.plan, _of_thread.packed = pickle.loads(packed), packed
    return _of_thread.plan


def advance(plan: Plan | bytes, job: Job, state: bytes | None, seconds: float, threads: int) -> Slice:
    """Learns on from `state` for about `seconds`. Where the slices fall changes nothing that is learned."""
    plan = _unpacked(plan) if isinstance(plan, bytes) else plan
    records, _, stream, _ = Archive.read(io.BytesIO(state)) if state else Archive([])
    deadline, tasks = time.monotonic() + seconds, len(plan.experiment.tasks)
    index = sum(record.champion is not None for record in records)
    with learning_mode():
        while index < tasks:
            rng = plan.rng(job, index)
            if stream:
                rng.bit_generator.state = stream
            fusion = plan.fusion(job, index, records, rng, threads)
            records[index:] = [fusion.record]
            while fusion.progress < 1:
                fusion.take_turn()
                if time.monotonic() > deadline:
                    break
            if fusion.progress < 1:
                stream = dict(rng.bit_generator.state)
                break
            fusion.conclude()
            if plan.experiment.tasks[index].recipe and job.run == 0:
                note_gait(fusion.context)
            index, stream = index + 1, None
    return Slice(Archive(records, plan.digest, stream, list(job)).to_bytes(), Progress.of(records))
