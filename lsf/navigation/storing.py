"""A map as plain arrays, and planners over it. Values are not stored, but worked out again."""

import numpy as np

from lsf.arrays import Floats, Ints, Store
from lsf.compiling import kernel
from lsf.errors import InputError
from lsf.navigation.lattice import SPACING, TILE_NODES, TILE_WALLS, TILE_WIDTH, Lattice, lay_around
from lsf.navigation.lookahead import POSE
from lsf.navigation.planner import PROGRESS, Map, Planner
from lsf.navigation.settings import MazeSettings
from lsf.navigation.steps import STEP
from lsf.navigation.walls import WALL

_TILE_KEYS, _NODE_KEYS = ("i", "j", "walls", "dx", "dy", "steps"), ("trodden", "danger", "fatal")
_FROZEN_UNKNOWN_PRICE = {False: 4.0, True: 20.0}
"""By whether the robot senses touch. Then it maps ground and not walls, so new ground is mostly wall."""
_BARRED = 1.0
"""The danger from which a figure shows ground as barred."""
_BEAM, _DEPTH = {False: 3, True: 12}, {False: 1, True: 4}
"""Of the search, by whether the robot has a heading."""


def blank_map(actions: int, unknown_price: float) -> Map:
    lattice = Lattice.empty()
    lattice.totals["unknown_price"], lattice.totals["goal_radius"] = unknown_price, -1.0
    return Map(lattice, np.zeros(actions, STEP), np.zeros(5))


def stored(known: Map) -> Store:
    """Views of the map as it is now. They miss the tiles that it gains later."""
    lattice = known.lattice
    count = lattice.totals["tiles"][0]
    tiles, nodes = lattice.tiles[1:count], lattice.nodes[TILE_NODES : count * TILE_NODES]
    walls = lattice.walls[TILE_WALLS : count * TILE_WALLS]
    return (
        {"actions": known.actions, "found": known.found}
        | {key: lattice.totals[key] for key in ("episode", "losses")}
        | {f"tile_{key}": tiles[key] for key in _TILE_KEYS}
        | {f"node_{key}": nodes[key] for key in _NODE_KEYS}
        | {"walls": walls}
    )


def restored(store: Store, actions: int, unknown_price: float) -> Map:
    """The map that `store` holds. It may hold the actions alone, or nothing."""
    known = blank_map(actions, unknown_price)
    if "tile_i" in store:
        _lay(known.lattice, np.column_stack([store["tile_i"], store["tile_j"]]).astype(np.int64))
        known.lattice.totals["trodden"] = np.count_nonzero(store["node_trodden"])
    for key, view in stored(known).items():
        view[...] = store.get(key, view)
    if known.lattice.tiles["walls"][: known.lattice.totals["tiles"][0]].max() > TILE_WALLS:
        raise InputError("the stored map is damaged: a tile has too many walls")
    return known


@kernel
def _lay(lattice: Lattice, places: Ints) -> None:
    for index in range(len(places)):
        lay_around(lattice, (places[index, 0] + 0.5) * TILE_WIDTH, (places[index, 1] + 0.5) * TILE_WIDTH, 0.0)


def planner_over(
    known: Map,
    unit: float,
    goal: Floats,
    has_heading: bool,
    settings: MazeSettings,
    learning: bool,
    feels: bool = False,
) -> Planner:
    """With `learning` it adds to `known`. Without, it prefers trodden ground and leaves `known` alone."""
    return Planner(
        map=known
        if learning
        else blank_map(len(known.actions), max(_FROZEN_UNKNOWN_PRICE[feels], settings.unknown_price)),
        original=known,
        frozen=not learning,
        scale=float(unit),
        goal=goal,
        depth=settings.lookahead or _DEPTH[has_heading],
        recheck=settings.recheck * learning,
        beams=np.zeros((3, _BEAM[has_heading]), POSE),
        scores=np.zeros(0),
        progress=np.zeros(1, PROGRESS),
    )


def felt_walls(store: Store, unit: float) -> Floats:
    """The pieces of wall in a stored map, as rows of x1, y1, x2, y2 in the units of a state."""
    walls = store.get("walls", np.zeros(0, WALL))
    walls = walls[walls["cost"] > 0.0]
    ends = [
        (walls["x"] - walls[end] * walls["ny"], walls["y"] + walls[end] * walls["nx"])
        for end in ("low", "high")
    ]
    return unit * np.column_stack([*ends[0], *ends[1]])


def felt_ground(known: Map, unit: float) -> tuple[Floats, Floats]:
    """The places that the robot has trodden, and those that it takes for barred, as rows of x and y."""
    nodes = known.lattice.nodes[TILE_NODES : known.lattice.totals["tiles"][0] * TILE_NODES]
    places, is_trodden = unit * np.column_stack([nodes["x"], nodes["y"]]), nodes["trodden"] > 0
    return places[is_trodden], places[~is_trodden & (nodes["danger"] > _BARRED)]


def closeness(known: Map, places: Floats) -> Floats:
    """1 / (1 + the cost to the goal) at the node nearest to each place, or 0 where the robot has not been."""
    lattice = known.lattice
    nodes = lattice.nodes[TILE_NODES : lattice.totals["tiles"][0] * TILE_NODES]
    nodes = nodes[nodes["trodden"] > 0]
    keys = np.rint(np.column_stack([nodes["x"], nodes["y"]]) / SPACING).astype(int).tolist()
    values = dict(zip(map(tuple, keys), (1.0 / (1.0 + nodes["value"])).tolist(), strict=True))
    return np.array([values.get(tuple(key), 0.0) for key in np.rint(places / SPACING).astype(int).tolist()])
