"""The planner: it acts on a map, which it learns from every step.

It sees a pose, a goal and the index of an action, and nothing else of the world. A pose is (x, y), or
(x, y, cos, sin) for a robot with a heading. One that senses touch adds where its last move met a wall, and
what the wall took from it, as four more numbers.
"""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, helper, kernel
from lsf.navigation.lattice import (
    SPACING,
    STEP_X,
    STEP_Y,
    TILE_NODES,
    TILE_WALLS,
    Lattice,
    gather,
    lay_around,
    nearest_node,
    touch_front,
    wide,
)
from lsf.navigation.lookahead import free_move, ground, passing, search
from lsf.navigation.mapping import (
    SUSPECTED,
    add_wall,
    centre_drift,
    certain_cost,
    feel,
    include_drift,
    is_graze,
    mark,
    raise_costs,
)
from lsf.navigation.steps import LEAST, SETTLED, average, guess, include, is_sure, longest, own_step, shift
from lsf.navigation.touching import bump, is_touch, sweep
from lsf.navigation.values import aim, best_edge, refresh, settle, value_at
from lsf.navigation.walls import length, toll

PROGRESS = np.dtype([("x", "f8"), ("y", "f8"), ("idle", "i8"), ("decisions", "i8")], align=True)
"""The best place that the episode has reached, and the decisions since."""
_SIGHT = 2.5
"""Nodes are laid this far beyond one step."""
_TREAD_RADIUS, _DANGER_RADIUS = 0.28, 1.3
_LAG = 0.5
"""The share of a stride that a robot with a heading may lose to the action before."""
_DEEPER = 2
"""How many more actions it looks ahead when it sees no way forward."""
_PUSH_AFTER, _BAR_AFTER = 2, 6
"""Decisions without progress before it pushes where the way leads, and before it bars that way."""
_JOSTLE = 0.3
"""The chance of a random safe action while it pushes, which gives it another angle on a narrow gap."""
_TRIES = 10
"""How often an action is tried for its own sake, while its step is in doubt."""
_GOLDEN = (math.sqrt(5) - 1) / 2


class Map(NamedTuple):
    lattice: Lattice
    actions: np.ndarray
    found: Floats
    """The move that met an untold goal (x, y, dx, dy), and the share of it at which to look."""


@compiled
class Planner(NamedTuple):
    """Learning, it acts on the task's map. Frozen, it starts each episode from a copy, and learns in that."""

    map: Map
    original: Map
    frozen: bool
    scale: float
    """The lattice's unit of length, in the units of a state."""
    goal: Floats
    """x, y and radius in the units of a state, read when an episode begins. A radius of 0 means untold, and
    one below 0 that there is no goal but to tread new ground."""
    depth: int
    recheck: int
    """Episodes after which a wall is worth testing again; 0 for never."""
    beams: np.ndarray
    scores: Floats
    """Empty, or filled with each action's cost at every choice."""
    progress: np.ndarray

    @kernel
    def begin(self) -> None:
        lattice, found = self.map.lattice, self.map.found
        totals = lattice.totals[0]
        if self.frozen:
            _copy(self.original, self.map)
        self.progress[0]["decisions"] = 0
        totals["episode"] += 1
        for tile in range(1, totals["tiles"]):
            for index in range(tile * TILE_WALLS, tile * TILE_WALLS + lattice.tiles[tile]["walls"]):
                if lattice.walls[index]["doubted"]:
                    lattice.walls[index]["doubted"] = 0
                    touch_front(lattice, lattice.walls[index])
        x, y, radius = self.goal[0] / self.scale, self.goal[1] / self.scale, self.goal[2] / self.scale
        if radius == 0.0 and found[4] > 0.0:
            x, y, radius = found[0] + found[4] * found[2], found[1] + found[4] * found[3], SPACING
        radius = max(radius, 0.0)
        # Where most new ground has been fatal, a detour through it is no safer than going straight on.
        lost = totals["losses"] / (totals["losses"] + totals["trodden"] * SPACING**2 + 4.0)
        danger = math.floor(8.0 * lost**2) / 4.0  # In steps, so that values seldom start afresh.
        moved = x != totals["goal_x"] or y != totals["goal_y"] or radius != totals["goal_radius"]
        if self.frozen or moved or danger != totals["unknown_danger"]:
            totals["unknown_danger"] = danger
            aim(totals, lattice.nodes, x, y, radius)

    @kernel
    def choose(self, state: Floats, rng: np.random.Generator) -> int:
        lattice, actions, progress = self.map.lattice, self.map.actions, self.progress[0]
        x, y, heading = _pose(state, self.scale)
        stride, turn_rate = longest(actions)
        turns, first = len(state) > 2, progress["decisions"] == 0
        turning = min(math.ceil(math.pi / turn_rate), 16) if turns else 0  # The decisions to face about.
        lay_around(lattice, x, y, stride + _SIGHT)
        progress["decisions"] += 1
        progress["idle"] += 1
        cost = best = 0.0
        for again in range(2):
            refresh(lattice)
            cost = settle(
                lattice, lattice.nearby[: gather(lattice, x, y, 1.5 * SPACING)], x, y, 3.0 * stride + 0.5
            )
            walls = lattice.nearby[: gather(lattice, progress["x"], progress["y"], 1.5 * SPACING)]
            best, node = value_at(lattice, walls, progress["x"], progress["y"], math.inf)
            stuck = progress["idle"] > _BAR_AFTER + turning
            if first or stuck or cost <= best - 0.1 * stride:
                progress["x"], progress["y"], progress["idle"], best = x, y, 0, cost
            if again:
                break
            if stuck and not first and len(state) <= 4:
                _bar_the_way(lattice, node)
            elif not (first and self.recheck > 0 and _doubt_a_wall(lattice, self.recheck)):
                break

        # Where no action gets nearer, look further ahead. Failing that, push where the way leads.
        choice, idle = 0, progress["idle"] - turning
        for attempt in range(_DEEPER + 1 if idle > _PUSH_AFTER and idle % 2 else 0, _DEEPER + 2):
            root, pushing = self.beams[0, 0], attempt > _DEEPER
            root["x"], root["y"], root["heading"], root["spent"], root["arrived"] = x, y, heading, 0.0, 0
            depth, reach = (
                (self.depth, min(1.2 * SPACING / stride, 0.99)) if pushing else (self.depth + attempt, 1.0)
            )
            end = search(lattice, actions, self.beams, depth, reach, turns, self.scores)
            choice = wide(end["first"])
            if end["rest"] < best - 0.15 * stride or (attempt == _DEEPER and cost > best + 0.3 * stride):
                break
        trial = (
            -1 if self.frozen else _action_to_try(lattice, actions, x, y, heading, progress["decisions"], rng)
        )
        if trial >= 0:
            progress["idle"] = 0
            return trial
        if stride == LEAST or (idle > _PUSH_AFTER + 1 and rng.random() < _JOSTLE):
            other = int(rng.random() * len(actions))
            dx, dy = free_move(lattice, actions[other]["step"], x, y, heading, stride)
            return other if ground(lattice, x, y, dx, dy)[1] < 0.1 else choice
        return choice

    @kernel
    def learn(self, state: Floats, action: int, reward: float, next_state: Floats, ended: bool) -> None:
        """An end with a positive reward is the goal, and any other is to be avoided."""
        lattice, model, found = self.map.lattice, self.map.actions[action], self.map.found
        totals, stride = lattice.totals[0], longest(self.map.actions)[0]
        x, y, heading = _pose(state, self.scale)
        moved_x, moved_y = next_state[0] / self.scale - x, next_state[1] / self.scale - y
        ahead, left, turn = own_step(state, next_state, self.scale)
        lay_around(lattice, x, y, stride + _SIGHT)
        dx, dy = free_move(lattice, model["step"], x, y, heading, stride)
        feels, size = len(state) > 4, length(dx, dy)
        touched = feels and is_touch(next_state[6] / self.scale, next_state[7] / self.scale)
        fatal = ended and reward <= 0.0 and not touched  # A wall that tripped it is only a wall.
        model["tries"] += 1
        totals["losses"] += fatal
        if ended:
            guess(model, ahead, left, turn)
            share = min(1.0, max(1.0, size) / (length(moved_x, moved_y) + 1e-12))
            if not fatal and self.goal[2] > 0.0:
                share = passing(totals, x, y, moved_x, moved_y)[0]
            moved_x, moved_y = share * moved_x, share * moved_y
        elif feels:
            if touched:
                guess(model, ahead, left, turn)
            else:
                average(model, ahead, left, turn)
        else:
            clear = toll(lattice.nearby[: gather(lattice, x, y, size)], x, y, dx, dy) == 0.0
            lag = _LAG * stride if len(state) > 2 else 0.0
            stopped = size > 0.3 * stride and feel(
                lattice, x, y, x + moved_x, y + moved_y, dx, dy, is_sure(model), lag
            )
            if len(state) == 2:  # With a heading, a drift averages out of the steps by itself.
                error_x, error_y = moved_x - dx, moved_y - dy
                ahead, left = model["step"][0] + error_x, model["step"][1] + error_y
                grazed = is_graze(lattice, x + dx / 2, y + dy / 2, dx, dy, -error_x, -error_y)
                clear = clear and not grazed
                if model["count"] and clear and not stopped and length(error_x, error_y) < 0.7 * size:
                    include_drift(lattice, x + dx / 2, y + dy / 2, error_x, error_y)
            include(model, ahead, left, turn, clear)

        # A robot that falls where it stands says less of the ground than one that runs into something.
        danger = min((moved_x**2 + moved_y**2) / stride**2 + 0.05, 1.0) if fatal else 0.0
        origin = nearest_node(lattice.slots, lattice.tiles, x, y)
        ends, certain = lattice.nodes[origin]["fatal"], certain_cost(totals)
        if feels and not fatal:
            sweep(lattice, x, y, moved_x, moved_y, touched)
        else:
            radius = _DANGER_RADIUS if fatal else _TREAD_RADIUS
            mark(lattice, x, y, moved_x, moved_y, radius, danger, ends != 0)
        if touched:
            at_x, at_y = next_state[4] / self.scale, next_state[5] / self.scale
            bump(lattice, at_x, at_y, next_state[6] / self.scale, next_state[7] / self.scale)
        if certain_cost(totals) > certain:
            raise_costs(lattice, certain, certain_cost(totals) / certain)
        if len(state) == 2:
            bit = 1 << action % 64
            lattice.nodes[origin]["fatal"] = ends & ~bit | bit * (fatal and origin > 0)
            if ended:  # The steps were first measured in the wind that blows at the start.
                mean_x, mean_y = centre_drift(lattice.tiles[: totals["tiles"]])
                shift(self.map.actions, mean_x, mean_y)

        if self.goal[2] != 0.0 or (ended and reward <= 0.0):
            return
        if ended and found[4] == 0.0:
            found[0], found[1], found[2], found[3], found[4] = x, y, moved_x, moved_y, _GOLDEN
        elif not ended and found[4] > 0.0 and passing(totals, x, y, moved_x, moved_y)[1] < SPACING:
            found[4] = (found[4] + _GOLDEN) % 1.0
            aim(
                totals, lattice.nodes, found[0] + found[4] * found[2], found[1] + found[4] * found[3], SPACING
            )


@helper
def _pose(state: Floats, scale: float) -> tuple[float, float, float]:
    return state[0] / scale, state[1] / scale, math.atan2(state[3], state[2]) if len(state) > 2 else 0.0


@helper
def _copy(original: Map, copy: Map) -> None:
    source, target = original.lattice, copy.lattice
    for tile in range(1, target.totals[0]["tiles"]):
        target.slots[target.tiles[tile]["slot"]] = 0
    price = target.totals[0]["unknown_price"]
    target.totals[0] = source.totals[0]
    target.totals[0]["unknown_price"] = price
    for tile in range(1, source.totals[0]["tiles"]):
        target.tiles[tile], target.slots[source.tiles[tile]["slot"]] = source.tiles[tile], tile
        for node in range(tile * TILE_NODES, (tile + 1) * TILE_NODES):
            target.nodes[node] = source.nodes[node]
        for wall in range(tile * TILE_WALLS, tile * TILE_WALLS + source.tiles[tile]["walls"]):
            target.walls[wall] = source.walls[wall]
    for action in range(len(copy.actions)):
        copy.actions[action] = original.actions[action]
    for i in range(len(copy.found)):
        copy.found[i] = original.found[i]


@helper
def _action_to_try(
    lattice: Lattice,
    actions: np.ndarray,
    x: float,
    y: float,
    heading: float,
    decision: int,
    rng: np.random.Generator,
) -> int:
    """One never tried; else, at every other decision, one whose step is in doubt and looks safe; else −1."""
    choice, first = -1, int(rng.random() * len(actions))
    for offset in range(len(actions)):
        index = (first + offset) % len(actions)
        action = actions[index]
        if action["tries"] == 0:
            return index
        if decision % 2 == 0 and action["tries"] < _TRIES and action["support"] < SETTLED:
            dx, dy = free_move(lattice, action["step"], x, y, heading, 1.0)
            new, danger = ground(lattice, x, y, dx, dy)
            clear = toll(lattice.nearby[: gather(lattice, x, y, length(dx, dy))], x, y, dx, dy) == 0.0
            if clear and new < 0.5 and danger < 0.05:
                choice = index
    return choice


@helper
def _bar_the_way(lattice: Lattice, node: int) -> None:
    """Puts a piece across the way from `node`, which no action has been able to follow."""
    totals, nodes = lattice.totals[0], lattice.nodes
    x = y = dx = dy = 0.0
    dearest = -1.0
    for edges in range(3 if node and nodes[node]["value"] < totals["horizon"] else 0):
        here, edge = nodes[node], best_edge(nodes, node)[0]
        ex, ey = totals["goal_x"] - here["x"], totals["goal_y"] - here["y"]
        cost = here["exit"] - length(ex, ey) if length(ex, ey) < 1.0 else 0.0
        if edge >= 0:
            ex, ey, cost = SPACING * STEP_X[edge], SPACING * STEP_Y[edge], here["toll"][edge]
        if (cost > dearest or (edges == 1 and cost == dearest)) and 0.0 < length(ex, ey) < 1.0:
            x, y, dx, dy, dearest = here["x"], here["y"], ex, ey, cost
        if edge < 0:
            break
        node = wide(here["next"][edge])
    if dearest >= 0.0:
        size, cost = length(dx, dy), min(max(3.0 * dearest, SUSPECTED / 2), 1e9)
        add_wall(lattice, x + dx / 2, y + dy / 2, dx / size, dy / size, 0.1, cost)


@helper
def _doubt_a_wall(lattice: Lattice, age: int) -> bool:
    """Opens, for this episode, the stretch of old wall behind which most would be saved. Says if it did."""
    totals, walls, nodes = lattice.totals[0], lattice.walls, lattice.nodes
    x = y = 0.0
    most = 2.0
    for opening in range(2):
        for tile in range(1, totals["tiles"]):
            for index in range(tile * TILE_WALLS, tile * TILE_WALLS + lattice.tiles[tile]["walls"]):
                wall = walls[index]
                if opening and wall["cost"] > 0.0 and length(wall["x"] - x, wall["y"] - y) < 0.6:
                    wall["doubted"], wall["felt"] = 1, totals["episode"]
                    touch_front(lattice, wall)
                elif not opening and wall["cost"] > 0.0 and totals["episode"] - wall["felt"] >= age:
                    dx, dy = SPACING * wall["nx"], SPACING * wall["ny"]
                    front = nearest_node(lattice.slots, lattice.tiles, wall["x"] - dx, wall["y"] - dy)
                    back = nearest_node(lattice.slots, lattice.tiles, wall["x"] + dx, wall["y"] + dy)
                    saved = min(nodes[front]["value"], totals["horizon"]) - nodes[back]["value"]
                    if saved > most:
                        x, y, most = wall["x"], wall["y"], saved
        if most == 2.0:
            return False
    return True
