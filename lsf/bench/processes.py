"""Times whole processes. As a script, it runs its arguments and then prints what they cost."""

import os
import resource
import subprocess
import sys
import time
from typing import NamedTuple

_RSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    """By the clock."""
    megabytes: float
    """The peak of the largest process."""


def cost_of(folder: str, command: str, **environment: str) -> Cost:
    return cost_of_python(folder, "-m", "lsf", *command.split(), **environment)


def cost_of_python(folder: str, *arguments: str, **environment: str) -> Cost:
    """Through a small process in between, since a child's peak memory starts from its parent's."""
    command, variables = (
        [sys.executable, "-P", __file__, sys.executable, *arguments],
        os.environ | environment,
    )
    done = subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True, check=True)
    return Cost(*map(float, done.stdout.split()))


if __name__ == "__main__":
    start = time.perf_counter()
    ran = subprocess.run(sys.argv[1:], capture_output=True, text=True)
    print(
        time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * _RSS_BYTES / 1e6
    )
    sys.exit(ran.stderr if ran.returncode else 0)
