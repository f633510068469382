"""Times whole processes."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from lsf.errors import LsfError

_RSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    """By the clock."""
    megabytes: float
    """The peak of the largest process."""


def cost_of(folder: str, command: str, **environment: str) -> Cost:
    return cost_of_python(folder, "-m", "lsf", *command.split(), **environment)


def cost_of_python(folder: str, *arguments: str, **environment: str) -> Cost:
    start, command, variables = time.perf_counter(), [sys.executable, *arguments], os.environ | environment
    with subprocess.Popen(
        command, cwd=folder, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise LsfError(f"`{' '.join(arguments)}` failed: {output}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * _RSS_BYTES / 1e6)
