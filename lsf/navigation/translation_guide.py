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
from lsf.learning.boltzmann import boltzmann, draw, entropy
from lsf.navigation.lattice import TILE_NODES, gather, nearest_node
from lsf.navigation.lookahead import passing
from lsf.navigation.planner import Planner
from lsf.navigation.steps import own_step
from lsf.navigation.walls import length, slide

BEARINGS = 72
_LOG_DISCOUNT = 0.22
"""What a unit of cost takes off the logarithm of an action's value."""
_PROGRESS_WEIGHT = 0.15
"""What a corridor's width of progress is worth, against the cosine of the angle that is left to turn."""
_MEMORY = 30
"""An AT entry averages about this many of its action's latest steps."""


@compiled
class Guide(NamedTuple):
    """The source's frozen planner, whose advice wears out wherever the robot lingers."""

    source: Planner
    wear: float
    trust: Floats
    """For each tile of the source's map, and last for all the rest."""
    place: Floats

    @kernel
    def begin(self) -> None:
        self.source.begin()
        self.trust[:] = 1.0

    @kernel
    def advise(self, state: Floats, rng: np.random.Generator) -> tuple[float, float]:
        """The bearing of the source's move from here, as walls would bend it, and the trust left in it."""
        source, lattice = self.source, self.source.map.lattice
        self.place[0], self.place[1], source.progress[0]["decisions"] = state[0], state[1], 0
        step = source.map.actions[source.choose(self.place, rng)]["step"]
        x, y, totals = state[0] / source.scale, state[1] / source.scale, lattice.totals[0]
        walls = lattice.nearby[: gather(lattice, x, y, length(step[0], step[1]))]
        to_x, to_y = slide(walls, x, y, step[0], step[1])
        if passing(totals, x, y, to_x - x, to_y - y)[1] < totals["goal_radius"]:
            to_x, to_y = totals["goal_x"], totals["goal_y"]
        tile = min(nearest_node(lattice.slots, lattice.tiles, x, y) // TILE_NODES, len(self.trust) - 1)
        trust = self.trust[tile]
        self.trust[tile] = max(trust * math.exp(-self.wear), 1e-9)
        heading = math.atan2(state[3], state[2]) if len(state) > 2 else 0.0
        return math.atan2(to_y - y, to_x - x) - heading, trust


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
        ahead, left, turn = own_step(state, next_state, self.corridor)
        self.tries[action] += 1
        share = 1.0 / min(self.tries[action], _MEMORY)
        for row in range(BEARINGS):
            bearing = math.tau * row / BEARINGS
            progress = ahead * math.cos(bearing) + left * math.sin(bearing)
            merit = _PROGRESS_WEIGHT * progress + math.cos(bearing - turn) - math.cos(bearing)
            self.entries[row, action] += share * (merit - self.entries[row, action])


@compiled
class Follower(NamedTuple):
    guide: Guide
    table: BearingTable
    own: Planner
    """With room in `scores`."""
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
        choice = self.own.choose(state, rng)
        for action in range(len(self.preferences)):
            self.preferences[action] = -_LOG_DISCOUNT * min(self.own.scores[action], 1e9)
        boltzmann(self.preferences, self.own_temperature, self.policy)
        way_2 = entropy(self.policy)

        bearing, trust = self.guide.advise(state, rng)
        entries = self.table.entries[self.table.row(bearing)]
        boltzmann(entries, self.guided_temperature / trust, self.policy)
        if way_2 <= entropy(self.policy):
            return choice
        self.own.progress[0]["idle"] = 0  # It is not stuck, but led another way.
        boltzmann(entries, 0.0, self.policy)
        return draw(self.policy, rng)

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        if self.learning and not ended:  # A last step may have been cut short, or swept away.
            self.table.include_step(state, action, next_state)
        self.own.learn(state, action, reward, next_state, ended)
