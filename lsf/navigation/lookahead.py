"""Scores each action by a beam search over the poses that the action model and the map predict."""

import math

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import helper
from lsf.navigation.lattice import SPACING, Lattice, gather, nearest_node, wide
from lsf.navigation.mapping import drift_at, nearest_share
from lsf.navigation.steps import longest
from lsf.navigation.values import DANGER_PRICE, best_edge, danger_of, value_at
from lsf.navigation.walls import crowding, length, slide, toll

_TIME_SHARE = 0.7
"""Of the cost of a full stride on trodden ground, this share is for the time and the rest for the length."""
_NEW_SHARE = 0.6
"""A move pays this share of the surcharge on untrodden ground, or it would put off going there."""
_BUMP_PRICE, _CROWDING_COST = 0.1, 0.35
_AIM = 0.7
"""The share of the goal's radius that a move must come within to count as arriving."""
_HASTE = 0.05
"""Each pose on the way adds this share of its own cost, so that progress is made early."""

POSE = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("heading", "f8"),
        ("spent", "f8"),
        ("score", "f8"),  # What was spent, and the cost of the rest.
        ("rest", "f8"),
        ("first", "i4"),  # The action that the search took first.
        ("arrived", "i4"),
    ],
    align=True,
)


@helper
def free_move(
    lattice: Lattice, step: Floats, x: float, y: float, heading: float, stride: float
) -> tuple[float, float]:
    """The move that `step` makes from this pose with no wall in the way."""
    dx, dy = step[0], step[1]
    if heading != 0.0:
        cos, sin = math.cos(heading), math.sin(heading)
        dx, dy = cos * dx - sin * dy, sin * dx + cos * dy
    drift_x, drift_y = drift_at(lattice, x + dx / 2, y + dy / 2)
    share = min(2.0 * length(dx, dy) / stride, 1.0)
    return dx + share * drift_x, dy + share * drift_y


@helper
def ground(lattice: Lattice, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """The share of a move that is on untrodden ground, and its mean danger."""
    new = danger = 0.0
    for third in range(1, 4):
        here = lattice.nodes[
            nearest_node(lattice.slots, lattice.tiles, x + dx * third / 3, y + dy * third / 3)
        ]
        new, danger = new + (1 - here["trodden"]) / 3, danger + danger_of(lattice.totals[0], here) / 3
    return new, danger


@helper
def passing(totals: np.void, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """The share of a move at which it is nearest to the goal, and its distance from it there."""
    return nearest_share(totals["goal_x"] - x, totals["goal_y"] - y, dx, dy)


@helper
def _turn_needed(lattice: Lattice, node: int, x: float, y: float, heading: float) -> float:
    """The angle to where the way from `node` is three edges on."""
    totals, nodes = lattice.totals[0], lattice.nodes
    if node == 0 or nodes[node]["value"] >= totals["horizon"]:
        return math.pi
    to_x, to_y = totals["goal_x"], totals["goal_y"]
    for edges in range(3):
        edge = best_edge(nodes, node)[0]
        if edge < 0:
            break
        node = wide(nodes[node]["next"][edge])
        if edges == 2 or totals["goal_radius"] == 0.0:
            to_x, to_y = nodes[node]["x"], nodes[node]["y"]
    return abs((math.atan2(to_y - y, to_x - x) - heading + math.pi) % math.tau - math.pi)


@helper
def _keep(beam: np.ndarray, count: int, pose: np.void) -> int:
    """Inserts `pose` among the first `count`, best first, unless it is no better than a twin or the last."""
    place = min(count, len(beam) - 1)
    if count == len(beam) and pose["score"] >= beam[place]["score"]:
        return count
    twin = False
    for i in range(count):
        apart = abs(beam[i]["x"] - pose["x"]) + abs(beam[i]["y"] - pose["y"])
        if apart + abs(beam[i]["heading"] - pose["heading"]) < 0.1:
            if beam[i]["score"] <= pose["score"]:
                return count
            place, twin = i, True
            break
    while place > 0 and beam[place - 1]["score"] > pose["score"]:
        beam[place] = beam[place - 1]
        place -= 1
    beam[place] = pose
    return count if twin else min(count + 1, len(beam))


@helper
def search(
    lattice: Lattice,
    actions: np.ndarray,
    beams: np.ndarray,
    depth: int,
    reach: float,
    turns: bool,
    scores: Floats,
) -> np.void:
    """Searches `depth` actions on from the pose `beams[0, 0]`, and returns the best end.

    Each move is cut to the share `reach` of its length. `turns` says whether the robot has a heading.
    `scores`, unless empty, gets each first action's score. The last row of `beams` is for scratch.
    """
    totals = lattice.totals[0]
    stride, turn_rate = longest(actions)
    time_cost, count, child = _TIME_SHARE * stride, 1, beams[2, 0]
    danger_price = DANGER_PRICE * (_NEW_SHARE if turns else 1.0)
    for action in range(len(scores)):
        scores[action] = math.inf
    for level in range(depth):
        parents, kept, scoring = beams[level % 2], 0, level == 0 and len(scores) > 0
        children = beams[1 - level % 2, : 1 if level == depth - 1 else beams.shape[1]]
        for index in range(count):
            parent = parents[index]
            if parent["arrived"]:
                kept = _keep(children, kept, parent)
                continue
            x, y = parent["x"], parent["y"]
            fatal = lattice.nodes[nearest_node(lattice.slots, lattice.tiles, x, y)]["fatal"]
            walls = lattice.nearby[: gather(lattice, x, y, 1.3 * stride + 1.5 * SPACING)]
            for action in range(len(actions)):
                step = actions[action]["step"]
                dx, dy = free_move(lattice, step, x, y, parent["heading"], stride)
                dx, dy = reach * dx, reach * dy
                wall_cost = toll(walls, x, y, dx, dy)
                # A piece in the way either gives, at its cost, or holds.
                for holds in range(2 if wall_cost > 0.0 and reach == 1.0 else 1):
                    if holds:
                        to_x, to_y = slide(walls, x, y, dx, dy)
                        wall_cost = _BUMP_PRICE * length(x + dx - to_x, y + dy - to_y)
                        dx, dy = to_x - x, to_y - y
                    share, miss = passing(totals, x, y, dx, dy)
                    child["arrived"] = miss < _AIM * totals["goal_radius"]
                    part = share if turns and child["arrived"] else 1.0  # Legs do not overshoot.
                    new, danger = ground(lattice, x, y, part * dx, part * dy)
                    price = 1.0 - _TIME_SHARE + _NEW_SHARE * new * (totals["unknown_price"] - 1.0)
                    spent = parent["spent"] + time_cost + (price + danger_price * danger) * length(dx, dy)
                    spent += DANGER_PRICE * (fatal >> action % 64 & 1)
                    child["x"], child["y"], child["heading"] = x + dx, y + dy, parent["heading"] + step[2]
                    if child["arrived"]:
                        near_x, near_y = x + share * dx, y + share * dy
                        rest = toll(
                            walls, near_x, near_y, totals["goal_x"] - near_x, totals["goal_y"] - near_y
                        )
                        rest += (
                            miss
                            - stride
                            + (wall_cost if holds else toll(walls, x, y, share * dx, share * dy))
                        )
                    else:
                        spent += wall_cost
                        most = (
                            children[kept - 1]["score"] - spent
                            if kept == len(children) and not scoring
                            else math.inf
                        )
                        rest, node = value_at(lattice, walls, x + dx, y + dy, most)
                        if rest >= most:
                            continue
                        if turns:
                            spent += _CROWDING_COST * stride * crowding(walls, x + dx, y + dy)
                            rest += (
                                time_cost
                                * _turn_needed(lattice, node, x + dx, y + dy, child["heading"])
                                / turn_rate
                            )
                    child["first"] = parent["first"] if level else action
                    child["rest"], child["score"], child["spent"] = rest, spent + rest, spent + _HASTE * rest
                    if scoring:
                        scores[action] = min(scores[action], child["score"])
                    kept = _keep(children, kept, child)
        count = kept
    return beams[depth % 2, 0]
