"""Whether segments cut two points off from each other, without searching for a route.

They do exactly when some loop of touching segments winds round one point an odd number of times more than
round the other. Each segment gets two copies, and a joint that adds a turn leads from one copy to the other.
Such a loop then connects the two copies of a segment.
"""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lsf.arrays import Floats
from lsf.worlds.mazes.geometry import distances

type _Points = NDArray[np.complex128]

_PAIRS_AT_ONCE = 200_000


def separated(one: tuple[float, float], other: tuple[float, float], segments: Floats, gap: float) -> bool:
    """Segments that come within `gap` of each other count as touching."""
    # Where thousands of long walls cross, the few that are nearest to the points usually decide.
    nearness = np.minimum(distances(np.array(one), segments), distances(np.array(other), segments))
    ends = segments[nearness.argsort()].reshape(-1, 2, 2)
    boxes = shapely.box(*(ends.min(axis=1) - gap).T, *(ends.max(axis=1) + gap).T)
    tree, count = shapely.STRtree(boxes), len(ends)
    tails, heads = (ends @ [1, 1j]).T

    def winding(origin: _Points, end: _Points) -> Floats:
        first, second = complex(*one), complex(*other)
        return np.angle((end - first) / (origin - first)) - np.angle((end - second) / (origin - second))

    at_tail = np.angle((tails - complex(*one)) / (tails - complex(*other)))
    group, done, batch = np.arange(2 * count), 0, 64
    while done < count:
        i, j = tree.query(boxes[done : done + batch])
        i += done
        done, batch = done + batch, min(2 * batch, 1 + batch * _PAIRS_AT_ONCE // len(i))
        i, j = i[i < j], j[i < j]
        joint, apart = _closest_approach(tails[i], heads[i] - tails[i], tails[j], heads[j] - tails[j])
        i, j, joint = i[apart <= gap], j[apart <= gap], joint[apart <= gap]
        angle = at_tail[i] + winding(tails[i], joint) - at_tail[j] - winding(tails[j], joint)
        odd = np.rint(angle / math.tau).astype(int) % 2
        links = group[np.r_[2 * i, 2 * i + 1]], group[np.r_[2 * j + odd, 2 * j + 1 - odd]]
        graph = coo_array((np.ones(2 * len(i), bool), links), shape=(2 * count, 2 * count))
        group = connected_components(graph, directed=False)[1][group]
        if (group[::2] == group[1::2]).any():
            return True
    return False


def _closest_approach(a: _Points, u: _Points, b: _Points, v: _Points) -> tuple[_Points, Floats]:
    """The point of each segment from a to a + u that is nearest to that from b to b + v, and its distance."""
    crossing = (u.conj() * v).imag
    s = (((b - a).conj() * v).imag / np.where(crossing == 0, np.inf, crossing)).clip(0, 1)
    on_second = b + ((a + s * u - b) / v).real.clip(0, 1) * v
    on_first = a + ((on_second - a) / u).real.clip(0, 1) * u
    return on_first, np.abs(on_first - on_second)
