"""`lsf bench`: each cost beside the peer's and our own limit."""

import importlib.util
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple


class Line(NamedTuple):
    work: str
    value: float
    unit: str
    """Costs are in "cpu" seconds, which are shown in yardsticks like their limits and the peer's."""
    limit: float
    peer: float | None = None
    at_least: bool = False


def yardstick() -> float | None:
    """Seconds per mj_step of dm_control's humanoid, if that is installed."""
    import mujoco

    from lsf.worlds.mujoco_api import stop_profiling

    package = importlib.util.find_spec("dm_control")
    if package is None or package.origin is None:
        return None
    model = mujoco.MjModel.from_xml_path(str(Path(package.origin).parent / "suite" / "humanoid.xml"))
    best, steps = math.inf, 20_000
    for _ in range(5):
        data = mujoco.MjData(model)
        stop_profiling()  # as in our own stepping
        start = time.process_time()
        mujoco.mj_step(model, data, steps)
        best = min(best, (time.process_time() - start) / steps)
    return best


def describe(line: Line, stick: float | None) -> str:
    value, unit = line.value, line.unit
    if unit == "cpu" and stick is None:
        return f"{line.work:<52}{1e6 * value:>9.4g} µs"
    if unit == "cpu" and stick is not None:
        value, unit = value / stick, "yd"
    met = value >= line.limit if line.at_least else value <= line.limit
    limit = f"{'≥' if line.at_least else '≤'} {line.limit:g}"
    peer = f"{line.peer:>8g}{line.peer / value:>6.0f}×" if line.peer else ""
    verdict = f"{value / line.limit:>7.2f} {'ok' if met else 'MISS':<5}"
    return f"{line.work:<52}{value:>9.3g} {unit:<3}{limit:>8}{verdict}{peer}".rstrip()


def bench(parts: tuple[str, ...] = ()) -> Iterator[str]:
    """Yields the table line by line. Without `parts`, all of them but the slow `growth`."""
    from lsf.bench import commands, growth, gym, learners, physics
    from lsf.errors import unknown
    from lsf.experiments.process import learning_mode

    known: dict[str, Callable[[], Iterator[Line]]] = {
        "learners": learners.lines,
        "physics": physics.lines,
        "learn": gym.lines,
        "skills": physics.skill_lines,
        "navigation": physics.navigation_lines,
        "workers": commands.worker_lines,
        "commands": commands.lines,
        "growth": growth.lines,
    }
    for part in set(parts) - set(known):
        raise unknown("part", part, known)
    stick = yardstick()
    yield f"One yardstick (yd) is {1e6 * stick:.1f} µs here." if stick else "No dm-control: times are plain."
    yield f"{'':<52}{'measured':>13}{'limit':>8}{'ratio':>7}{'peer':>14}{'lead':>7}"
    for part in parts or list(known)[:-1]:
        with learning_mode():
            yield from (describe(line, stick) for line in known[part]())
