"""Pieces of wall as a robot has felt them, and what they do to a straight move.

A piece is a segment that stops moves from one side only: that from which it was felt. It lies where the
robot's own position was stopped, so it already allows for the size of the body.
"""

import math

import numpy as np

from lsf.compiling import helper

WALL = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("nx", "f8"),  # The unit normal, pointing the way that is barred.
        ("ny", "f8"),
        ("low", "f8"),  # The ends, measured from (x, y) along (−ny, nx).
        ("high", "f8"),
        ("cost", "f8"),  # The longest detour that is worth taking to avoid it; 0 for an empty slot.
        ("felt", "i4"),  # The episode in which it was last felt or doubted.
        ("doubted", "i4"),  # Whether this episode is to test it again.
    ],
    align=True,
)
LONGEST_HALF = 0.7
_ROOM = 0.25
"""How near to a piece a robot with a body is in danger of scraping it as it turns."""
WING = 0.18
"""Each piece is taken to go on this far past both ends, so that neighbours leave no slit between them."""


@helper
def depth(wall: np.void, x: float, y: float) -> float:
    """How far behind the piece's line the point is."""
    return (x - wall["x"]) * wall["nx"] + (y - wall["y"]) * wall["ny"]


@helper
def along(wall: np.void, x: float, y: float) -> float:
    return (y - wall["y"]) * wall["nx"] - (x - wall["x"]) * wall["ny"]


@helper
def meeting(wall: np.void, x: float, y: float, dx: float, dy: float) -> float:
    """The share of the move after which it meets the piece from the front; 2 if it does not."""
    gap, approach = -depth(wall, x, y), dx * wall["nx"] + dy * wall["ny"]
    if gap < 0.0 or approach <= gap + 1e-9:
        return 2.0
    share = gap / approach
    at = along(wall, x + share * dx, y + share * dy)
    return share if wall["low"] - WING <= at <= wall["high"] + WING else 2.0


@helper
def toll(walls: np.ndarray, x: float, y: float, dx: float, dy: float) -> float:
    """The cost of the dearest piece that the move would go through."""
    dearest = 0.0
    for i in range(len(walls)):
        if meeting(walls[i], x, y, dx, dy) < 2.0:
            dearest = max(dearest, walls[i]["cost"])
    return dearest


@helper
def crowding(walls: np.ndarray, x: float, y: float) -> float:
    """1 right in front of a piece, falling to 0 at a distance of `_ROOM`."""
    most = 0.0
    for i in range(len(walls)):
        gap = -depth(walls[i], x, y)
        if gap >= 0.0 and walls[i]["low"] - WING <= along(walls[i], x, y) <= walls[i]["high"] + WING:
            most = max(most, 1.0 - gap / _ROOM)
    return most


@helper
def slide(walls: np.ndarray, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """Where the move ends if the pieces hold: it slides along one to its end, and stops between two."""
    left, sliding, reach = 1.0, -1, 0.0
    for _ in range(6):
        vx, vy, span = dx, dy, left
        if sliding >= 0:
            wall = walls[sliding]
            speed, at = dy * wall["nx"] - dx * wall["ny"], along(wall, x, y)
            vx, vy = -speed * wall["ny"], speed * wall["nx"]
            reach = (wall["high"] - at if speed > 0.0 else at - wall["low"]) + WING + 1e-3
            span = min(left, reach / (abs(speed) + 1e-9))
        first, share = -1, 1.0
        for i in range(len(walls)):
            met = meeting(walls[i], x, y, span * vx, span * vy)
            if met < share:
                first, share = i, met
        x, y, left = x + 0.99 * share * span * vx, y + 0.99 * share * span * vy, left - share * span
        if left < 1e-6:
            break
        if sliding >= 0 and first >= 0:
            if walls[first]["nx"] * walls[sliding]["nx"] + walls[first]["ny"] * walls[sliding]["ny"] < 0.8:
                break
        elif sliding >= 0:
            x, y = x + 0.01 * span * vx, y + 0.01 * span * vy
        sliding = first
    return x, y


@helper
def length(x: float, y: float) -> float:
    """`math.hypot` guards against overflow, and costs several times as much."""
    return math.sqrt(x * x + y * y)
