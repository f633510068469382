"""The map: a lattice of nodes that grows round the robot, with the pieces of wall that it has felt.

Lengths are in units of the robot's scale, in which a passage is about 1 wide. Nodes come in square tiles,
found through a hash table, so the map has no bounds. Its arrays are reserved as zeros, which take no memory
until they are written. Tile 0 and its nodes stand for all that has not been laid.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from lsf.compiling import helper
from lsf.navigation.walls import LONGEST_HALF, WALL, WING, along, depth

# numba compiles a helper again for each type of argument, and a literal or an int32 is a type of its own.
wide = cast(Callable[[Any], int], np.int64)
YES, NO = cast(tuple[bool, bool], (np.True_, np.False_))

SPACING = 1 / 3
SIDE = 4
"""Nodes along a tile."""
TILE_NODES, TILE_WALLS, TILE_WIDTH = SIDE * SIDE, 32, SIDE * SPACING
MOST_TILES = 2**15
OFFER, TOLLS = 1, 2
EAST, NORTH_EAST, NORTH = range(3)
STEP_X = np.array([1, 1, 0, -1, -1, -1, 0, 1])
STEP_Y = np.array([0, 1, 1, 1, 0, -1, -1, -1])
STEP_LENGTH = SPACING * np.hypot(STEP_X, STEP_Y)

TILE = np.dtype(
    [("i", "i4"), ("j", "i4"), ("slot", "i4"), ("walls", "i4"), ("dx", "f8"), ("dy", "f8"), ("steps", "f8")],
    align=True,
)
"""Its place in tiles and in the hash table, its count of pieces, and the mean drift of `steps` free steps."""
NODE = np.dtype(
    [
        ("value", "f8"),  # The cost of the way to the goal.
        ("offer", "f8"),  # What the neighbours' values make of that.
        ("price", "f8"),  # The cost of a unit of length here.
        ("exit", "f8"),  # The cost of going straight to the goal, where that is allowed.
        ("x", "f8"),
        ("y", "f8"),
        ("danger", "f8"),  # Grows each time that episodes have ended badly near here.
        ("fatal", "i8"),  # Bit a % 64 is set if action a has ended an episode badly from here.
        ("trodden", "i4"),
        ("place", "i4"),  # In the heap, or 0.
        ("stale", "i4"),  # What must be worked out again: 0, OFFER or TOLLS.
        ("next_stale", "i4"),
        ("next", "i4", (8,)),
        ("toll", "f4", (8,)),  # Of the pieces that each edge goes through.
    ],
    align=True,
)
ENTRY = np.dtype([("key", "f8"), ("node", "i8")], align=True)
TOTALS = np.dtype(
    [
        ("tiles", "i8"),
        ("waiting", "i8"),
        ("first_stale", "i8"),
        ("trodden", "i8"),
        ("episode", "i8"),
        ("losses", "i8"),  # Episodes that ended badly.
        ("unknown_danger", "f8"),  # The least danger of untrodden ground.
        ("goal_x", "f8"),
        ("goal_y", "f8"),
        ("goal_radius", "f8"),  # 0 while the goal is unknown.
        ("unknown_price", "f8"),
        ("horizon", "f8"),  # Values below this are exact, and the rest count as this.
    ],
    align=True,
)


class Lattice(NamedTuple):
    totals: np.ndarray
    """One record."""
    slots: NDArray[np.int32]
    tiles: np.ndarray
    nodes: np.ndarray
    walls: np.ndarray
    """`TILE_WALLS` for each tile: the pieces whose (x, y) it holds."""
    heap: np.ndarray
    nearby: np.ndarray
    """Copies of the pieces last gathered."""

    @classmethod
    def empty(cls) -> Lattice:
        nodes = np.zeros(MOST_TILES * TILE_NODES, NODE)
        nodes["value"][0] = nodes["offer"][0] = math.inf
        totals = np.zeros(1, TOTALS)
        totals["tiles"] = 1
        return cls(
            totals,
            np.zeros(2 * MOST_TILES, np.int32),
            np.zeros(MOST_TILES, TILE),
            nodes,
            np.zeros(MOST_TILES * TILE_WALLS, WALL),
            np.zeros(len(nodes), ENTRY),
            np.zeros(512, WALL),
        )


@helper
def slot_of(slots: NDArray[np.int32], tiles: np.ndarray, i: int, j: int) -> int:
    """Where tile (i, j) is in the hash table, or would go."""
    slot = (i * 40503 + j * 9973) & (2 * MOST_TILES - 1)
    while slots[slot] and (tiles[slots[slot]]["i"] != i or tiles[slots[slot]]["j"] != j):
        slot = (slot + 1) & (2 * MOST_TILES - 1)
    return slot


@helper
def node_at(slots: NDArray[np.int32], tiles: np.ndarray, i: int, j: int) -> int:
    """The node at (i, j) × SPACING, or 0."""
    tile = slots[slot_of(slots, tiles, i // SIDE, j // SIDE)]
    return tile * TILE_NODES + (j % SIDE) * SIDE + i % SIDE if tile else 0


@helper
def nearest_node(slots: NDArray[np.int32], tiles: np.ndarray, x: float, y: float) -> int:
    return node_at(slots, tiles, math.floor(x / SPACING + 0.5), math.floor(y / SPACING + 0.5))


@helper
def span(centre: float, radius: float, width: float) -> range:
    """The indices of the squares of this width that come within `radius` of `centre`."""
    return range(math.floor((centre - radius) / width), math.floor((centre + radius) / width) + 1)


@helper
def gather(lattice: Lattice, x: float, y: float, radius: float) -> int:
    """Copies the pieces within `radius` that are not in doubt to `nearby`, and returns their count."""
    count, reach, nearby = 0, radius + WING + LONGEST_HALF + SPACING, lattice.nearby
    for i in span(x, reach, TILE_WIDTH):
        for j in span(y, reach, TILE_WIDTH):
            tile = lattice.slots[slot_of(lattice.slots, lattice.tiles, i, j)]
            for index in range(tile * TILE_WALLS, tile * TILE_WALLS + lattice.tiles[tile]["walls"]):
                wall = lattice.walls[index]
                at = along(wall, x, y)
                beside = max(wall["low"] - WING - at, at - wall["high"] - WING, 0.0)
                near = beside**2 + depth(wall, x, y) ** 2 <= radius**2
                if near and wall["cost"] > 0.0 and not wall["doubted"] and count < len(nearby):
                    nearby[count] = wall
                    count += 1
    return count


@helper
def touch(totals: np.void, nodes: np.ndarray, node: int, tolls: bool) -> None:
    """Notes that the node's offer, and perhaps its tolls, must be worked out again."""
    here = nodes[node]
    if node:
        if not here["stale"]:
            here["next_stale"], totals["first_stale"] = totals["first_stale"], node
        here["stale"] = TOLLS if tolls else max(here["stale"], OFFER)


@helper
def touch_front(lattice: Lattice, wall: np.void) -> None:
    """Touches the nodes whose edges may go through `wall`. Call it before a change and after."""
    edge = 1.5 * SPACING
    low, high = wall["low"] - WING - edge, wall["high"] + WING + edge
    for i in span(wall["x"], max(-low, high) * abs(wall["ny"]) + edge, SPACING):
        for j in span(wall["y"], max(-low, high) * abs(wall["nx"]) + edge, SPACING):
            x, y = i * SPACING, j * SPACING
            if -edge <= depth(wall, x, y) <= 0.0 and low <= along(wall, x, y) <= high:
                touch(lattice.totals[0], lattice.nodes, node_at(lattice.slots, lattice.tiles, i, j), YES)


@helper
def lay_around(lattice: Lattice, x: float, y: float, radius: float) -> None:
    """Lays the missing tiles within `radius`. A full map stops growing."""
    totals, slots, tiles, nodes = lattice.totals[0], lattice.slots, lattice.tiles, lattice.nodes
    for i in span(x, radius, TILE_WIDTH):
        for j in span(y, radius, TILE_WIDTH):
            tile, slot = totals["tiles"], slot_of(slots, tiles, i, j)
            if slots[slot] or tile == MOST_TILES:
                continue
            totals["tiles"] += 1
            slots[slot], tiles[tile] = tile, tiles[0]
            tiles[tile]["i"], tiles[tile]["j"], tiles[tile]["slot"] = i, j, slot
            for node in range(tile * TILE_NODES, (tile + 1) * TILE_NODES):
                nodes[node] = nodes[0]
            for index in range(8 * TILE_NODES):
                node, k = tile * TILE_NODES + index // 8, index % 8
                column, row = i * SIDE + node % SIDE, j * SIDE + node // SIDE % SIDE
                other, here = node_at(slots, tiles, column + STEP_X[k], row + STEP_Y[k]), nodes[node]
                here["x"], here["y"], here["next"][k] = column * SPACING, row * SPACING, other
                if other:
                    nodes[other]["next"][(k + 4) % 8] = node
                    touch(totals, nodes, other, other // TILE_NODES == tile)
