"""Each node's cost to the goal, kept up to date as the map changes.

This is Lifelong Planning A* without a heuristic, searching from the goal. A change is passed on only as
far as the robot's own cost and a margin. Untrodden ground is taken for free, at a higher price, and the
lattice's rim leads straight to the goal at that price.
"""

import math

import numpy as np

from lsf.compiling import helper
from lsf.navigation.lattice import (
    EAST,
    NO,
    NORTH,
    NORTH_EAST,
    SPACING,
    STEP_LENGTH,
    STEP_X,
    STEP_Y,
    TILE_NODES,
    TOLLS,
    Lattice,
    gather,
    node_at,
    touch,
    wide,
)
from lsf.navigation.walls import length, toll

DANGER_PRICE = 20.0
"""What a danger of 1 adds to the cost of a unit of length."""
_GOAL_REACH = 1.5 * SPACING
"""Nodes this near to the goal lead straight to it."""


@helper
def _price_beyond(totals: np.void) -> float:
    return totals["unknown_price"] + DANGER_PRICE * totals["unknown_danger"]


@helper
def _steepest(totals: np.void) -> float:
    """The most by which the values round a square may differ, for a point in it to take their mean."""
    return 0.5 * _price_beyond(totals) + 0.5


@helper
def danger_of(totals: np.void, node: np.void) -> float:
    return node["danger"] if node["trodden"] else max(node["danger"], totals["unknown_danger"])


@helper
def edge_cost(nodes: np.ndarray, node: int, k: int) -> float:
    here = nodes[node]
    return 0.5 * STEP_LENGTH[k] * (here["price"] + nodes[here["next"][k]]["price"]) + here["toll"][k]


@helper
def best_edge(nodes: np.ndarray, node: int) -> tuple[int, float]:
    """The edge on which the cheapest way starts, or −1 for the exit, and that way's cost."""
    best, cost = -1, nodes[node]["exit"]
    for k in range(8):
        through = edge_cost(nodes, node, k) + nodes[nodes[node]["next"][k]]["value"]
        if through < cost:
            best, cost = k, through
    return best, cost


@helper
def _sift(nodes: np.ndarray, heap: np.ndarray, size: int, place: int, node: int, key: float) -> None:
    """Puts `node` in the heap's hole at `place`, counted from 1, and restores the order."""
    while True:
        other = place // 2
        if other == 0 or heap[other]["key"] <= key:
            other = 2 * place
            if other < size and heap[other + 1]["key"] < heap[other]["key"]:
                other += 1
            if other > size or heap[other]["key"] >= key:
                break
        heap[place] = heap[other]
        nodes[heap[place]["node"]]["place"] = place
        place = other
    heap[place]["key"], heap[place]["node"], nodes[node]["place"] = key, node, place


@helper
def _offer(totals: np.void, nodes: np.ndarray, heap: np.ndarray, node: int, cost: float) -> None:
    here = nodes[node]
    here["offer"] = cost
    if cost != here["value"]:
        if here["place"] == 0:
            totals["waiting"] += 1
            here["place"] = totals["waiting"]
        _sift(nodes, heap, totals["waiting"], wide(here["place"]), node, min(cost, here["value"]))


@helper
def aim(totals: np.void, nodes: np.ndarray, x: float, y: float, radius: float) -> None:
    """Forgets all values, and starts on those for this goal."""
    totals["goal_x"], totals["goal_y"], totals["goal_radius"], totals["waiting"] = x, y, radius, 0
    for node in range(TILE_NODES, totals["tiles"] * TILE_NODES):
        nodes[node]["value"], nodes[node]["place"] = math.inf, 0
        touch(totals, nodes, node, NO)


@helper
def refresh(lattice: Lattice) -> None:
    """Works out the prices, tolls and exits of the stale nodes, and then their offers."""
    totals, nodes = lattice.totals[0], lattice.nodes
    node = totals["first_stale"]
    while node:
        here = nodes[node]
        x, y, to_x, to_y = here["x"], here["y"], totals["goal_x"] - here["x"], totals["goal_y"] - here["y"]
        distance, on_rim = length(to_x, to_y), False
        here["price"] = 1.0 if here["trodden"] else totals["unknown_price"]
        here["price"] += DANGER_PRICE * danger_of(totals, here)
        for k in range(8):
            on_rim |= here["next"][k] == 0
        here["exit"] = _price_beyond(totals) * distance if on_rim else math.inf
        if here["stale"] == TOLLS or distance <= _GOAL_REACH:
            walls = lattice.nearby[: gather(lattice, x, y, _GOAL_REACH)]
            for k in range(8):
                here["toll"][k] = toll(walls, x, y, SPACING * STEP_X[k], SPACING * STEP_Y[k])
            if distance <= _GOAL_REACH:
                here["exit"] = distance + toll(walls, x, y, to_x, to_y)
        if totals["goal_radius"] == 0.0:  # The goal may be anywhere that the robot has not been.
            here["exit"] = math.inf if here["trodden"] else here["price"]
        node = wide(here["next_stale"])
    while totals["first_stale"]:
        node = totals["first_stale"]
        totals["first_stale"], nodes[node]["stale"] = nodes[node]["next_stale"], 0
        _offer(totals, nodes, lattice.heap, node, best_edge(nodes, node)[1])


@helper
def value_at(lattice: Lattice, walls: np.ndarray, x: float, y: float, most: float) -> tuple[float, int]:
    """The cost from a point, capped at `most`, and the node that its way starts at. `walls` are near it."""
    totals, nodes = lattice.totals[0], lattice.nodes
    first = node_at(lattice.slots, lattice.tiles, math.floor(x / SPACING), math.floor(y / SPACING))
    if first == 0:
        return totals["horizon"], 0
    links, horizon = nodes[first]["next"], totals["horizon"]
    corners = first, wide(links[EAST]), wide(links[NORTH_EAST]), wide(links[NORTH])
    u, v = (x - nodes[first]["x"]) / SPACING, (y - nodes[first]["y"]) / SPACING
    weights = (1.0 - u) * (1.0 - v), u * (1.0 - v), u * v, (1.0 - u) * v
    mean, lowest, highest, tolls, best = 0.0, math.inf, 0.0, 0.0, 0
    for k in range(4):
        here = nodes[corners[k]]
        value = min(here["value"], horizon) if corners[k] else math.inf
        mean, highest = mean + weights[k] * value, max(highest, value)
        tolls += here["toll"][2 * k] + here["toll"][(2 * k + 2) % 8]
        if value < lowest:
            lowest, best = value, corners[k]
    if tolls == 0.0 and highest - lowest < _steepest(totals):  # No wall runs through this square.
        return min(mean, most), best

    cost, best = most, 0
    for node in corners:
        here = nodes[node]
        dx, dy = here["x"] - x, here["y"] - y
        through = min(here["value"], horizon) + here["price"] * length(dx, dy)
        if node and through < cost:
            through += toll(walls, x, y, dx, dy)
            if through < cost:
                cost, best = through, node
    return cost, best


@helper
def settle(lattice: Lattice, walls: np.ndarray, x: float, y: float, margin: float) -> float:
    """Makes the values exact up to `margin` above that of (x, y), and returns the latter."""
    totals, nodes, heap = lattice.totals[0], lattice.nodes, lattice.heap
    totals["horizon"], margin = math.inf, margin + _steepest(totals)
    while True:
        cost = value_at(lattice, walls, x, y, math.inf)[0]
        if totals["waiting"] == 0 or heap[1]["key"] > cost + margin:
            totals["horizon"] = cost + margin
            return cost
        for _ in range(64):
            if totals["waiting"] == 0 or heap[1]["key"] > cost + margin:
                break
            node, last = heap[1]["node"], heap[totals["waiting"]]
            totals["waiting"] -= 1
            _sift(nodes, heap, totals["waiting"], wide(1), last["node"], last["key"])
            here = nodes[node]
            here["place"], before = 0, here["value"]
            if here["offer"] == before:
                continue
            here["value"] = here["offer"] if here["offer"] < before else math.inf
            _offer(totals, nodes, heap, node, here["offer"])
            for k in range(8):
                other = wide(here["next"][k])
                if other:
                    edge = edge_cost(nodes, other, (k + 4) % 8)
                    if edge + here["value"] < nodes[other]["offer"]:
                        _offer(totals, nodes, heap, other, edge + here["value"])
                    elif here["value"] > before and edge + before == nodes[other]["offer"]:
                        _offer(totals, nodes, heap, other, best_edge(nodes, other)[1])
