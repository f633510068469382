"""What each action does when nothing is in its way: the part of the model that serves every maze.

A step is (ahead, left, turn) in the robot's own frame, so one sample serves every place and heading. A mean
would be shortened by walls and bent by wind. The estimate is instead the sample that explains the others
best, each as a free step, a disturbed one, or one that a wall took a part of.
"""

import math

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import helper

SAMPLES = 12
STEP = np.dtype(
    [
        ("step", "f8", (3,)),
        ("samples", "f8", (SAMPLES, 3)),
        ("count", "i8"),
        ("support", "f8"),  # How many samples agree with the step.
        ("tries", "i8"),
    ],
    align=True,
)
_RADIAN = 0.5
"""The length that a turn of one radian counts for."""
LEAST = 0.03
"""A shorter step says nothing."""
_NOISE, _DISTURBANCE = 0.1, 0.3
"""σ of a free step and of a disturbed one, relative to its length."""
_FREE = 0.45
"""A step that misses by less than this share of its length was free."""
SETTLED, _MEMORY = 2.8, 30.0
"""From this support on, the step is a running mean of about that many free steps."""
_PULL = 0.2
"""Steps that miss by more than this hardly move that mean, since they may have grazed a wall."""
_MOST_ALIKE = 2
"""A slide along one wall repeats exactly, and must not outvote the free step."""


@helper
def own_step(state: Floats, next_state: Floats, scale: float) -> tuple[float, float, float]:
    """(ahead, left, turn) for a state (x, y, cos, sin), and (Δx, Δy, 0) for a state (x, y)."""
    dx, dy = (next_state[0] - state[0]) / scale, (next_state[1] - state[1]) / scale
    if len(state) == 2:
        return dx, dy, 0.0
    cos, sin = state[2], state[3]
    turn = math.atan2(cos * next_state[3] - sin * next_state[2], cos * next_state[2] + sin * next_state[3])
    return cos * dx + sin * dy, cos * dy - sin * dx, turn


@helper
def _squared(ahead: float, left: float, turn: float) -> float:
    return ahead * ahead + left * left + (_RADIAN * turn) ** 2


@helper
def is_sure(action: np.void) -> bool:
    return action["support"] > 1.5


@helper
def _is_turn(step: Floats) -> bool:
    return (_RADIAN * step[2]) ** 2 >= 0.5 * _squared(step[0], step[1], step[2])


@helper
def _is_stopped(step: Floats, ahead: float, left: float, turn: float) -> bool:
    """Whether a wall could have made this of `step`, by taking away what lies along its normal."""
    off_centre = _squared(ahead - 0.5 * step[0], left - 0.5 * step[1], turn - 0.5 * step[2])
    return off_centre < 0.3 * _squared(step[0], step[1], step[2]) and not _is_turn(step)


@helper
def include(action: np.void, ahead: float, left: float, turn: float, clear: bool) -> None:
    """Takes in a step that ran to its end. `clear` says that the map knew of nothing in its way."""
    samples, step, size = action["samples"], action["step"], _squared(ahead, left, turn)
    error = _squared(ahead - step[0], left - step[1], turn - step[2]) / (
        _squared(step[0], step[1], step[2]) + 1e-12
    )
    if action["support"] >= SETTLED and error < _FREE**2:
        if clear:
            action["support"] = min(action["support"] + 1.0, _MEMORY)
            _pull(step, ahead, left, turn, math.exp(-error / _PULL**2) / action["support"])
            _keep_sample(action, step[0], step[1], step[2])  # Or in the end there would be only outliers.
        return
    if size < LEAST**2 or (action["support"] >= SETTLED and _is_stopped(step, ahead, left, turn)):
        return
    # A wall kicks a turn rather than stopping it, and a wedged robot repeats that many times.
    if action["support"] >= _MEMORY and _is_turn(step):
        return
    alike = 0
    for i in range(min(action["count"], SAMPLES)):
        alike += _squared(samples[i, 0] - ahead, samples[i, 1] - left, samples[i, 2] - turn) < size * LEAST**2
    if alike >= _MOST_ALIKE:
        action["support"] += error < _NOISE**2
        return
    _keep_sample(action, ahead, left, turn)
    count = min(action["count"], SAMPLES)

    best = -math.inf
    for i in range(count):
        ahead, left, turn = samples[i, 0], samples[i, 1], samples[i, 2]
        size = _squared(ahead, left, turn)
        likelihood = support = sum_ahead = sum_left = sum_turn = 0.0
        for j in range(count):
            a, b, c = samples[j, 0], samples[j, 1], samples[j, 2]
            apart = _squared(a - ahead, b - left, c - turn) / size
            free = math.exp(-0.5 * apart / _NOISE**2)
            stopped = _is_stopped(samples[i], a, b, c)
            disturbed = math.exp(-0.5 * apart / _DISTURBANCE**2)
            likelihood += math.log(8.0 * free + 0.5 * disturbed + 0.8 * stopped + 0.01)
            support += free
            sum_ahead, sum_left, sum_turn = sum_ahead + free * a, sum_left + free * b, sum_turn + free * c
        if likelihood > best:
            best, action["support"] = likelihood, support
            step[0], step[1], step[2] = sum_ahead / support, sum_left / support, sum_turn / support


@helper
def average(action: np.void, ahead: float, left: float, turn: float) -> None:
    """Takes in a step that is known to have been free."""
    action["count"], action["support"] = action["count"] + 1, min(action["support"] + 1.0, _MEMORY)
    _pull(action["step"], ahead, left, turn, 1.0 / action["support"])


@helper
def _keep_sample(action: np.void, ahead: float, left: float, turn: float) -> None:
    sample = action["samples"][action["count"] % SAMPLES]
    sample[0], sample[1], sample[2] = ahead, left, turn
    action["count"] += 1


@helper
def _pull(step: Floats, ahead: float, left: float, turn: float, share: float) -> None:
    step[0], step[1] = step[0] + share * (ahead - step[0]), step[1] + share * (left - step[1])
    step[2] += share * (turn - step[2])


@helper
def guess(action: np.void, ahead: float, left: float, turn: float) -> None:
    """Takes in a step that ended its episode: cut short or swept away, it gives a direction at best."""
    if action["count"] == 0:
        share, step = 1.0 / max(math.sqrt(ahead * ahead + left * left), 1.0), action["step"]
        step[0], step[1], step[2] = share * ahead, share * left, turn


@helper
def longest(actions: np.ndarray) -> tuple[float, float]:
    """The longest move and the largest turn that an action makes; neither is 0."""
    move = turn = LEAST
    for i in range(len(actions)):
        step = actions[i]["step"]
        move, turn = max(move, math.sqrt(step[0] ** 2 + step[1] ** 2)), max(turn, abs(step[2]))
    return move, turn


@helper
def shift(actions: np.ndarray, dx: float, dy: float) -> None:
    """Adds (dx, dy) to every step and sample."""
    for index in range(len(actions)):
        step, samples = actions[index]["step"], actions[index]["samples"]
        step[0], step[1] = step[0] + dx, step[1] + dy
        for i in range(SAMPLES):
            samples[i, 0], samples[i, 1] = samples[i, 0] + dx, samples[i, 1] + dy
