"""What one step teaches the map: free ground, a drift, a wall or a danger."""

import math

import numpy as np

from lsf.compiling import helper
from lsf.navigation.lattice import (
    NO,
    SPACING,
    STEP_X,
    STEP_Y,
    TILE_NODES,
    TILE_WALLS,
    TILE_WIDTH,
    YES,
    Lattice,
    gather,
    nearest_node,
    node_at,
    slot_of,
    span,
    touch,
    touch_front,
    wide,
)
from lsf.navigation.walls import LONGEST_HALF, WING, along, depth, length, meeting, slide, toll

SUSPECTED = 2.0
"""The cost of a piece that one glancing contact suggests."""
_MOST_CONFIRMED = 16.0
"""Each contact doubles a piece's cost, up to this multiple of a new one's."""
_GAP = 0.005
"""A piece lies this far beyond where the robot stopped."""
_CORE = 0.15
"""How far a piece reaches to each side of where it was felt."""
_PLAY = 0.15
"""A robot that ends less than this behind a piece has only found the wall to be a little farther."""
_ALIKE = 0.9
"""The cosine above which two pieces face the same way."""
_SLACK = 0.04
"""The share of a move by which its prediction may be off."""
_LEAST_DANGER = 0.01
_LEAST_DRIFT = 0.1
"""Grazing walls gives this much where there is no wind."""


@helper
def drift_at(lattice: Lattice, x: float, y: float) -> tuple[float, float]:
    tile = lattice.tiles[nearest_node(lattice.slots, lattice.tiles, x, y) // TILE_NODES]
    return (tile["dx"], tile["dy"]) if length(tile["dx"], tile["dy"]) > _LEAST_DRIFT else (0.0, 0.0)


@helper
def is_graze(
    lattice: Lattice, x: float, y: float, dx: float, dy: float, lost_x: float, lost_y: float
) -> bool:
    """Whether a move lost what a wall could have taken, where no wind is known. Wind also lengthens moves."""
    size, lost = length(dx, dy), length(lost_x, lost_y)
    if lost < _SLACK * size or length(lost_x - dx / 2, lost_y - dy / 2) > (0.5 + _SLACK) * size:
        return False
    for k in range(8):
        drift_x, drift_y = drift_at(
            lattice, x + 0.75 * TILE_WIDTH * STEP_X[k], y + 0.75 * TILE_WIDTH * STEP_Y[k]
        )
        if drift_x != 0.0 or drift_y != 0.0:
            return False
    return drift_at(lattice, x, y) == (0.0, 0.0)


@helper
def include_drift(lattice: Lattice, x: float, y: float, error_x: float, error_y: float) -> None:
    """Takes in the error of a free step's prediction. One step alone is believed by half."""
    index = nearest_node(lattice.slots, lattice.tiles, x, y) // TILE_NODES
    if index:
        tile = lattice.tiles[index]
        tile["steps"] = min(tile["steps"] + 1.0, 8.0)
        tile["dx"] += error_x / (tile["steps"] + 1.0)
        tile["dy"] += error_y / (tile["steps"] + 1.0)


@helper
def centre_drift(tiles: np.ndarray) -> tuple[float, float]:
    """Takes the mean out of the drifts, and returns it."""
    mean_x, mean_y, total = 0.0, 0.0, 1.0
    for i in range(len(tiles)):
        if tiles[i]["steps"] > 0.0:
            mean_x, mean_y, total = mean_x + tiles[i]["dx"], mean_y + tiles[i]["dy"], total + 1.0
    for i in range(len(tiles)):
        if tiles[i]["steps"] > 0.0:
            tiles[i]["dx"], tiles[i]["dy"] = tiles[i]["dx"] - mean_x / total, tiles[i]["dy"] - mean_y / total
    return mean_x / total, mean_y / total


@helper
def nearest_share(x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """The share of a move from the origin at which it is nearest to (x, y), and its distance there."""
    share = min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-18), 0.0), 1.0)
    return share, length(x - share * dx, y - share * dy)


@helper
def tread(lattice: Lattice, node: int, danger: float, trodden: bool) -> None:
    """Sets a node's danger, and notes if the robot has now been there."""
    totals, here = lattice.totals[0], lattice.nodes[node]
    here["danger"] = danger if danger > _LEAST_DANGER or not trodden else 0.0
    if trodden and not here["trodden"]:
        totals["trodden"], here["trodden"] = totals["trodden"] + 1, 1
    for k in range(9):  # An edge's cost depends on the prices at both its ends.
        touch(totals, lattice.nodes, wide(here["next"][k]) if k < 8 else node, NO)


@helper
def mark(
    lattice: Lattice, x: float, y: float, dx: float, dy: float, radius: float, danger: float, trap: bool
) -> None:
    """Marks the nodes within `radius` of a move: as trodden and safer, or else with this much `danger`.

    The cause of a bad end is more likely far along the move, and on new ground. In a `trap`, from which
    another move has ended badly too, it is as likely to be the place itself.
    """
    for i in span(x + dx / 2, abs(dx) / 2 + radius, SPACING):
        for j in span(y + dy / 2, abs(dy) / 2 + radius, SPACING):
            share, away = nearest_share(i * SPACING - x, j * SPACING - y, dx, dy)
            weight = 1.0 - away / radius
            node = node_at(lattice.slots, lattice.tiles, i, j) if weight > 0.0 else 0
            here = lattice.nodes[node]
            if node == 0 or (danger == 0.0 and here["trodden"] and here["danger"] == 0.0):
                continue
            if danger > 0.0:  # It compounds, so that in the end any doubtful wall is a better bet.
                weight *= 0.5 if trap else share * (0.3 if here["trodden"] else 1.0)
                revised = here["danger"] + danger * weight * (1.0 + 0.5 * min(here["danger"], 1e3))
            else:
                revised = here["danger"] * (1.0 - 0.5 * weight)
            tread(lattice, node, revised, danger == 0.0)


@helper
def add_wall(lattice: Lattice, x: float, y: float, nx: float, ny: float, half: float, cost: float) -> None:
    """The new piece takes in those that it mostly repeats. A full tile gives up its cheapest."""
    tiles, walls = lattice.tiles, lattice.walls
    tile = lattice.slots[
        slot_of(lattice.slots, tiles, math.floor(x / TILE_WIDTH), math.floor(y / TILE_WIDTH))
    ]
    if tile == 0:
        return
    first, count, high = tile * TILE_WALLS, tiles[tile]["walls"], min(half, LONGEST_HALF)
    index, low = first, -high
    for other in range(first, first + count):
        old = walls[other]
        if old["cost"] > 0.0 and old["nx"] * nx + old["ny"] * ny > _ALIKE:
            middle, reach = (old["low"] + old["high"]) / 2, (old["high"] - old["low"]) / 2
            to_x, to_y = old["x"] - middle * old["ny"] - x, old["y"] + middle * old["nx"] - y
            at = to_y * nx - to_x * ny
            if (
                abs(to_x * nx + to_y * ny) < _PLAY
                and low - _CORE <= at - reach
                and at + reach <= high + _CORE
            ):
                touch_front(lattice, old)
                low, high = max(min(low, at - reach), -LONGEST_HALF), min(max(high, at + reach), LONGEST_HALF)
                cost, old["cost"] = max(cost, old["cost"]), 0.0
        if old["cost"] < walls[index]["cost"]:
            index = other
    if count == 0 or (count < TILE_WALLS and walls[index]["cost"] > 0.0):
        index, tiles[tile]["walls"] = first + count, count + 1
        walls[index] = walls[0]
    wall = walls[index]
    if wall["cost"] > 0.0:
        touch_front(lattice, wall)
    wall["x"], wall["y"], wall["nx"], wall["ny"], wall["low"], wall["high"] = x, y, nx, ny, low, high
    wall["cost"], wall["felt"], wall["doubted"] = cost, lattice.totals[0]["episode"], 0
    touch_front(lattice, wall)


@helper
def certain_cost(totals: np.void) -> float:
    """The cost of a piece that is beyond doubt: a power of 2 that outgrows any detour in the known area."""
    area = totals["trodden"] * SPACING**2
    return 2.0 ** round(math.log2(8.0 + area + (area / 8.0) ** 2))


@helper
def raise_costs(lattice: Lattice, least: float, factor: float) -> None:
    """Keeps old pieces as dear as new ones. When no way is left, the nearest is then tested first."""
    for tile in range(1, lattice.totals[0]["tiles"]):
        for index in range(tile * TILE_WALLS, tile * TILE_WALLS + lattice.tiles[tile]["walls"]):
            if lattice.walls[index]["cost"] >= least:
                lattice.walls[index]["cost"] *= factor
        for node in range(tile * TILE_NODES, (tile + 1) * TILE_NODES):
            touch(lattice.totals[0], lattice.nodes, node, YES)


@helper
def feel(
    lattice: Lattice,
    x: float,
    y: float,
    to_x: float,
    to_y: float,
    dx: float,
    dy: float,
    trusted: bool,
    lag: float,
) -> bool:
    """Learns from a move from (x, y) to (to_x, to_y) that should have been (dx, dy). Says if it was stopped.

    What a wall takes from a move lies along the wall's normal, and is at most the approach to the wall. A
    small loss may be wind, unless it is exactly that approach. `trusted` says that (dx, dy) is well known.
    `lag` is the length that the robot may lose by gathering speed.
    """
    moved_x, moved_y, size = to_x - x, to_y - y, length(dx, dy)
    lost = length(dx - moved_x, dy - moved_y) + 1e-12
    nx, ny = (dx - moved_x) / lost, (dy - moved_y) / lost
    approach = dx * nx + dy * ny
    flush = lost > 0.3 * size and abs(lost - approach) < _SLACK * size
    stopped = lost > lag and (flush or 0.45 * size < lost < 1.25 * approach)
    # After a glancing contact the robot may have slid past the wall's end, so its place is in doubt.
    certain = trusted and ((approach > 0.93 * size and lag == 0.0) or lost > 0.85 * approach)
    cost = certain_cost(lattice.totals[0]) if certain else SUSPECTED
    slid = (moved_y * nx - moved_x * ny) * min(lost / approach, 1.0) if stopped else 0.0

    walls = lattice.nearby[: gather(lattice, x, y, size)]
    expected_x, expected_y = slide(walls, x, y, dx, dy)
    short_x, short_y = expected_x - to_x, expected_y - to_y
    surprise, barred = length(short_x, short_y), toll(walls, x, y, dx, dy) > 0.0
    foreseen = barred and surprise < _PLAY
    if stopped and barred and not foreseen and abs(slid) < 0.1 and short_x * dx + short_y * dy > 0.0:
        nx, ny, slid = short_x / surprise, short_y / surprise, 0.0  # A second wall stopped its slide.

    play, reach = min(_PLAY, 0.2 * size), size + length(moved_x, moved_y) / 2 + LONGEST_HALF
    for i in span(x + moved_x / 2, reach, TILE_WIDTH):
        for j in span(y + moved_y / 2, reach, TILE_WIDTH):
            tile = lattice.slots[slot_of(lattice.slots, lattice.tiles, i, j)]
            for index in range(tile * TILE_WALLS, tile * TILE_WALLS + lattice.tiles[tile]["walls"]):
                old = lattice.walls[index]
                behind, at = depth(old, to_x, to_y), along(old, to_x, to_y)
                push, low, high, revised = 0.0, old["low"], old["high"], old["cost"]
                if revised == 0.0:
                    continue
                if stopped:
                    beside = -2.0 * _PLAY < behind < _PLAY and low - WING < at < high + WING
                    if not (
                        beside
                        and (nx * old["nx"] + ny * old["ny"] > _ALIKE or meeting(old, x, y, dx, dy) < 2.0)
                    ):
                        continue
                    push, old["felt"] = behind + _GAP if behind > 0.0 else 0.0, lattice.totals[0]["episode"]
                    revised = max(cost, revised, min(2.0 * revised, _MOST_CONFIRMED * cost))
                    if push == 0.0 and revised == old["cost"] and not old["doubted"]:
                        continue
                else:  # If it went through the piece, and not round it, only the longer side is kept.
                    crossed = meeting(old, x, y, moved_x, moved_y)
                    if crossed == 2.0 or behind < play or (lost > surprise and not old["doubted"]):
                        continue
                    at = along(old, x + crossed * moved_x, y + crossed * moved_y)
                    if at - low > high - at:
                        high = min(high, at - 1.3 * WING)
                    else:
                        low = max(low, at + 1.3 * WING)
                    revised *= high > low and not old["doubted"]
                touch_front(lattice, old)
                old["x"], old["y"] = old["x"] + push * old["nx"], old["y"] + push * old["ny"]
                old["low"], old["high"], old["cost"], old["doubted"] = low, high, revised, 0
                touch_front(lattice, old)
    if stopped and not foreseen:
        centre_x, centre_y = to_x + _GAP * nx + 0.5 * slid * ny, to_y + _GAP * ny - 0.5 * slid * nx
        add_wall(lattice, centre_x, centre_y, nx, ny, abs(slid) / 2 + _CORE, cost)
    return stopped
