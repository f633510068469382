"""Chooses the moments that a strip of snapshots shows."""

import logging
import math

import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.experiments.gait import stride_period, typical_moment
from lsf.worlds.trajectory import Trajectory

USUAL_SNAPSHOTS, MOST_SNAPSHOTS = 60, 600
PHASES, WAYPOINTS = 6, 8


def snapshot_times(trajectory: Trajectory, start: float, end: float, every: float | None) -> Floats:
    """By default the phases of a motion's stride, or moments along a robot's route through a maze."""
    seconds = end - start
    if every is None and trajectory.robot is not None and seconds > 0:
        return (_waypoints if trajectory.maze else _phases)(trajectory, start, end)
    if every is None:
        every = max(1, math.ceil(seconds / (USUAL_SNAPSHOTS - 1)))
        if every > 1:
            message = "Snapshots are %d s apart, to keep them few; --every sets another interval."
            logging.getLogger("lsf").info(message, every)
    elif seconds / every > MOST_SNAPSHOTS - 1:
        raise InputError(
            f"a snapshot every {every:g} s of {seconds:.0f} s is more than the limit of {MOST_SNAPSHOTS}; "
            f"use --every {math.ceil(100 * seconds / (MOST_SNAPSHOTS - 1)) / 100:g} or more"
        )
    return ticks(start, end, every)


def ticks(start: float, end: float, interval: float) -> Floats:
    """From `start` by `interval`, and then the very end. Times are told apart to a hundredth of a second."""
    return np.append(np.arange(start, end - 0.0099, interval), end)


def _phases(trajectory: Trajectory, start: float, end: float) -> Floats:
    """A stride from the middle, when the motion has settled. One that does not repeat is shown whole."""
    period = stride_period(trajectory)
    if period is None or period > end - start:
        return _distinct(np.linspace(start, end, PHASES))
    first = max(start, min(typical_moment(trajectory, start, end) // period * period, end - period))
    return _distinct(first + period * np.arange(PHASES) / PHASES)


def _waypoints(trajectory: Trajectory, start: float, end: float) -> Floats:
    """Actions often last a second each, from rest to rest, so each moment is also later in its second."""
    shares = np.linspace(0, 1, WAYPOINTS)
    times = start + shares * (end - start)
    if end - start >= WAYPOINTS:
        times[1:-1] = np.floor(times[1:-1]) + shares[1:-1]
    return _distinct(times)


def _distinct(times: Floats) -> Floats:
    return times[np.unique(times.round(2), return_index=True)[1]]
