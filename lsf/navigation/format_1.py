"""What format 1 stored for `lsf`: an evidence model and action values over a grid of basis units.

It acts as it did until it learns again, or its goal moves. It then becomes a map.
"""

from collections import Counter
from typing import Any

import numpy as np

from lsf.arrays import Floats, Ints, Store
from lsf.learning.basis import grid_basis
from lsf.navigation.lattice import TILE_NODES, Lattice, lay_around, nearest_node
from lsf.navigation.mapping import mark
from lsf.navigation.steps import SETTLED, STEP
from lsf.navigation.storing import blank_map, stored

_OFF_ROUTE = 0.1
"""The danger of all other ground. Format 1 knew no walls to keep a route from cutting across it."""
_HABITUAL = 1.5
"""The evidence of a move that was made again and again."""


def is_format_1(model: Store) -> bool:
    return "d" in model


class FrozenValues:
    """Format 1's planner with learning off: greedy, after one step of its model from the exact state."""

    def __init__(self, model: Store, planner: Store, about: dict[str, Any]) -> None:
        self.model, self.theta, self.values = model, planner["theta"], planner["passed_on"]
        self.basis, (x_min, y_min, x_max, y_max) = grid_basis(**about["grid"]), about["bounds"]
        self.discount = max(0.8, 1.0 - 30.0 * about["corridor"] ** 2 / ((x_max - x_min) * (y_max - y_min)))
        self.taken = Counter[tuple[int, int]]()

    def begin(self) -> None:
        self.taken.clear()

    def choose(self, state: Floats, rng: np.random.Generator) -> int:
        model, (units, weights) = self.model, self._locate(state, 0.7)
        moves = model["A"] @ state + model["d"] + np.tensordot(weights, model["B"][units], 1)
        scores, to_goal = weights @ self.theta[units], model["goal"][:2] - state[:2]
        for action, move in enumerate(moves):
            along = np.clip(to_goal @ move[:2] / (move[:2] @ move[:2] + 1e-18), 0.0, 1.0)
            depth = model["goal"][2] - np.hypot(*(along * move[:2] - to_goal))
            arrives = np.clip(0.5 + 2.0 * depth / self.basis.spacing[0], 0.0, 1.0)
            next_units, next_weights = self._locate(state + move, 1.0)
            ahead = arrives + (1.0 - arrives) * self.discount * next_weights @ self.values[next_units]
            scores[action] = np.clip(ahead, *scores[action] * self.discount ** np.array([0.5, -0.5]))
            scores[action] *= 0.5 ** self.taken[units[0], action]
        action = int(rng.choice(np.flatnonzero(scores == scores.max())))
        self.taken[units[0], action] += 1
        return action

    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        pass

    def _locate(self, state: Floats, power: float) -> tuple[Ints, Floats]:
        """The nearest unit, and then the occupied ones round it, with their weights."""
        active = self.basis.dense(state)
        nearest = active.argmax()
        others = np.flatnonzero((active > 0.0025 * active[nearest]) & (self.model["occupied"] > 0))
        units = np.append(nearest, others[others != nearest])
        return units, active[units] ** power / (active[units] ** power).sum()


def converted_actions(model: Store, unit: float) -> np.ndarray:
    actions = np.zeros(len(model["d"]), STEP)
    if "steps" in model:
        seen = model["step_counts"] > 0
        actions["step"] = actions["samples"][:, 0] = model["steps"] / [unit, unit, 1.0]
        actions["count"], actions["support"], actions["tries"] = seen, SETTLED * seen, model["step_tries"]
    return actions


def converted(model: Store, route: Floats | None, about: dict[str, Any]) -> Store:
    """The ground of the old `route` becomes trodden, or else that of the habitual moves. The wind is kept."""
    unit, grid, bounds = about["corridor"], about["grid"], np.array(about["bounds"]) / about["corridor"]
    known = blank_map(len(model["d"]), 1.0)
    known.actions[:] = converted_actions(model, unit)
    if "occupied" not in model:
        return stored(known)
    lattice, centres = known.lattice, grid_basis(**grid).centres[:, :2] / unit
    occupied = model["occupied"] > 0
    for x, y in centres[occupied].tolist():
        lay_around(lattice, x, y, 2.0)
    habitual = centres[occupied & (model["evidence"].max(axis=1) > _HABITUAL)]
    for x, y in (habitual if route is None else _resampled(route / unit)).tolist():
        mark(lattice, x, y, 0.0, 0.0, 0.45, 0.0, False)
    nodes = lattice.nodes[TILE_NODES : lattice.totals["tiles"][0] * TILE_NODES]
    nodes["danger"] = _OFF_ROUTE * (nodes["trodden"] == 0)
    if not grid["headings"]:
        places = np.column_stack([nodes["x"], nodes["y"]])
        nodes["danger"][((places < bounds[:2]) | (places > bounds[2:])).any(axis=1)] = 2.0
        _keep_drift(lattice, model, centres, unit)
    if model["goal"][2] > 0.0:
        known.found[:] = *(model["goal"][:2] if route is None else route[-1]) / unit, 0.0, 0.0, 0.5
    return stored(known)


def _resampled(path: Floats) -> Floats:
    along = np.append(0.0, np.hypot(*np.diff(path, axis=0).T).cumsum())
    return np.column_stack([np.interp(np.arange(0.0, along[-1] + 0.2, 0.2), along, axis) for axis in path.T])


def _keep_drift(lattice: Lattice, model: Store, centres: Floats, unit: float) -> None:
    """Each tile gets the median of the small errors of the moves through it."""
    errors, steps = model["B"] / unit, model["d"] / unit
    units, actions = np.nonzero((model["evidence"] > 0.5) & (np.linalg.norm(errors, axis=2) < 0.5))
    middles = (centres[units] + steps[actions] / 2).tolist()
    tiles = np.array([nearest_node(lattice.slots, lattice.tiles, *each) // TILE_NODES for each in middles])
    for index in np.unique(tiles[tiles > 0]).tolist():
        tile = lattice.tiles[index]
        tile["dx"], tile["dy"] = np.median(errors[units, actions][tiles == index], axis=0)
        tile["steps"] = 4.0
