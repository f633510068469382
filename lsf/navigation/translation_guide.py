"""Action translation in a maze (ours): a robot of any form follows one that moved in world directions.

As in the paper, way 1 goes through the source's tables and an AT-table, way 2 through the robot's own
values, and the way with the lower entropy acts. Here the AT-table's rows are bearings: the direction in
which the source went, relative to the robot's heading.
"""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints, Store
from lsf.compiling import compiled, kernel
from lsf.learning.basis import Basis, scattered_basis
from lsf.learning.boltzmann import boltzmann, draw, entropy
from lsf.learning.sparse import Sparse
from lsf.navigation.free_steps import own_step
from lsf.navigation.planner import Planner

BEARINGS = 72
_WELL_TRIED = 0.6
"""Evidence: most of a step from this very unit, or several from nearby."""
_ANCHOR = 0.3
"""A move advises the places around this share of its length. Any sooner and the follower cuts corners."""
_ARRIVING = 0.3
"""A move that reached the goal this often aims at the goal itself, and not at where it ran out."""
_REACH = 0.8
"""σ of a move's advice, in the source's grid spacings."""
_PROGRESS_WEIGHT = 0.15
"""What a corridor's width of progress is worth, against the cosine of the angle that is left to turn."""
_MEMORY = 30
"""An AT entry averages about this many of its action's latest steps."""


def well_tried(model: Store) -> np.ndarray:
    """(units, actions): the moves whose outcome a source's evidence model knows."""
    return (model["evidence"] > _WELL_TRIED) & (model["occupied"][:, None] > 0)


def best_moves(basis: Basis, theta: Floats, model: Store) -> Store:
    """A source's best move from each unit, by its Q-table and with its evidence model as the Env-table.

    Only well-tried actions count, since the values of the rest are hopes. What they did counts rather than
    what they commanded, since the source may rely on a wall or the wind to bend a move.
    """
    tried = well_tried(model)
    units = np.flatnonzero(tried.any(axis=1))
    best = np.where(tried, theta, -np.inf)[units].argmax(axis=1)
    origins, moves = basis.centres[units], model["d"][best] + model["B"][units, best]
    return {
        "anchors": origins + _ANCHOR * moves,
        "aims": np.where(model["b"][units, best, None] > _ARRIVING, model["goal"][:2], origins + moves),
        "weights": model["evidence"][units, best],
        "reach": _REACH * basis.spacing,
    }


@compiled
class Guide(NamedTuple):
    """The source's best moves, as advice that wears out wherever the robot lingers."""

    anchors: Basis
    aims: Floats
    weights: Floats
    wear: float
    trust: Floats
    features: Sparse

    @classmethod
    def stored(cls, store: Store, wear: float) -> Guide:
        """`store` holds what `best_moves` made."""
        anchors, weights = scattered_basis(store["anchors"], store["reach"]), store["weights"]
        return cls(anchors, store["aims"], weights, wear, np.ones(len(weights)), anchors.vector())

    @kernel
    def begin(self) -> None:
        self.trust[:] = 1.0

    @kernel
    def advise(self, state: Floats) -> tuple[float, float]:
        """A bearing, and the trust that is left in it."""
        self.anchors.activate(state, self.features)
        x = y = trust = 0.0
        for i in range(self.features.size[0]):
            move, activation = self.features.at[i], self.features.value[i]
            share = activation * self.trust[move]
            x += share * self.weights[move] * (self.aims[move, 0] - state[0])
            y += share * self.weights[move] * (self.aims[move, 1] - state[1])
            trust += share
            self.trust[move] *= math.exp(-self.wear * activation)
        heading = math.atan2(state[3], state[2]) if len(state) > 2 else 0.0
        return math.atan2(y, x) - heading, trust


@compiled
class BearingTable(NamedTuple):
    """The AT-table: how well each action serves a robot that should go along each bearing."""

    entries: Floats
    """(BEARINGS, actions), anticlockwise from straight ahead."""
    tries: Ints
    corridor: float

    @classmethod
    def stored(cls, store: Store, actions: int, corridor: float) -> BearingTable:
        """Entries start high, so that every action gets tried."""
        return cls(
            store.setdefault("translation", np.ones((BEARINGS, actions))),
            store.setdefault("tries", np.zeros(actions, np.int64)),
            corridor,
        )

    @kernel
    def row(self, bearing: float) -> int:
        return round(bearing / math.tau * BEARINGS) % BEARINGS

    @kernel
    def include_step(self, state: Floats, action: int, next_state: Floats) -> None:
        """Eq. 10 as a running mean. A step serves a bearing by moving along it and by turning towards it."""
        ahead, left, turn = own_step(state, next_state)
        self.tries[action] += 1
        share = 1.0 / min(self.tries[action], _MEMORY)
        for row in range(BEARINGS):
            bearing = math.tau * row / BEARINGS
            progress = (ahead * math.cos(bearing) + left * math.sin(bearing)) / self.corridor
            merit = _PROGRESS_WEIGHT * progress + math.cos(bearing - turn) - math.cos(bearing)
            self.entries[row, action] += share * (merit - self.entries[row, action])


@compiled
class Follower(NamedTuple):
    guide: Guide
    table: BearingTable
    own: Planner
    guided_temperature: float
    own_temperature: float
    learning: bool
    preferences: Floats
    policy: Floats

    @kernel
    def begin(self) -> None:
        self.guide.begin()
        self.own.begin()

    @kernel
    def choose(self, state: Floats, rng: np.random.Generator) -> int:
        """By the way with the lower entropy, which then acts at its best."""
        own, q = self.own, self.own.values.q
        own.model.surround(state, own.values.features)
        own.values.combine()
        for action in range(len(q)):  # The values span orders of magnitude, and only their ratios tell.
            self.preferences[action] = math.log(max(q[action], 1e-200))
        boltzmann(self.preferences, self.own_temperature, self.policy)
        way_2 = entropy(self.policy)

        bearing, trust = self.guide.advise(state)
        entries = self.table.entries[self.table.row(bearing)]
        boltzmann(entries, self.guided_temperature / trust, self.policy)
        if way_2 <= entropy(self.policy):
            return own.choose(state, rng)
        boltzmann(entries, 0.0, self.policy)
        return draw(self.policy, rng)

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        if self.learning and not ended:  # A last step may have been cut short, or swept away.
            self.table.include_step(state, action, next_state)
        self.own.learn(state, action, reward, next_state, ended)
