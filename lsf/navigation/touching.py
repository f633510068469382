"""What one step teaches the map of a robot that senses touch. Its unit of length is its body's.

A swinging leg meets a wall anywhere within its reach and at any angle, so a contact places no piece of wall.
It raises the danger of the ground instead: a little where the robot stood, and a lot on new ground beyond.
Ground that the body has swept stays open, so no contact can cut the robot off from where it has been.
"""

from lsf.compiling import helper
from lsf.navigation.lattice import NO, SPACING, YES, Lattice, node_at, span
from lsf.navigation.mapping import nearest_share, tread
from lsf.navigation.walls import length

_BODY, _TRUNK = 0.5, 0.25
"""The radii that a move sweeps clear, if it touched nothing and if it did."""
_ROUGH, _ROUGHEST, _BLOCKED = 0.2, 0.5, 10.0
"""The danger of ground where the robot may brush a wall, where it does, and where it has run into one."""
_WALL_AT, _WALL_RADIUS = 0.9, 0.85
"""The disc, beyond the robot, that a contact puts under suspicion."""
_FAINTEST, _FIRM = 0.01, 0.25
"""What a wall must take from a move to be noticed, and to be believed in full."""


@helper
def sweep(lattice: Lattice, x: float, y: float, dx: float, dy: float, touched: bool) -> None:
    """Ground is the smoother, the nearer to it the robot has passed without a touch."""
    radius = _TRUNK if touched else _BODY
    for i in span(x + dx / 2, abs(dx) / 2 + radius, SPACING):
        for j in span(y + dy / 2, abs(dy) / 2 + radius, SPACING):
            off = nearest_share(i * SPACING - x, j * SPACING - y, dx, dy)[1] / radius
            node = node_at(lattice.slots, lattice.tiles, i, j) if off < 1.0 else 0
            if node:
                here = lattice.nodes[node]
                danger = here["danger"] if here["trodden"] else _ROUGH * (1.0 if touched else off)
                kept = 1.0 if touched else 0.6 + 0.4 * off**2
                tread(lattice, node, kept * min(danger, _ROUGHEST), YES)


@helper
def is_touch(lost_x: float, lost_y: float) -> bool:
    return length(lost_x, lost_y) > _FAINTEST


@helper
def bump(lattice: Lattice, x: float, y: float, lost_x: float, lost_y: float) -> None:
    """Takes in that a wall took (lost_x, lost_y) from the robot at (x, y). Dangers compound."""
    lost = length(lost_x, lost_y)
    wall_x, wall_y = x + _WALL_AT * lost_x / lost, y + _WALL_AT * lost_y / lost
    belief, reach = min(lost / _FIRM, 1.0), _WALL_AT + _BODY
    for i in span(wall_x, reach, SPACING):
        for j in span(wall_y, reach, SPACING):
            away = length(i * SPACING - wall_x, j * SPACING - wall_y)
            node = node_at(lattice.slots, lattice.tiles, i, j) if away < reach else 0
            if node:
                here = lattice.nodes[node]
                near, inside = 1.0 - away / reach, belief * max(1.0 - away / _WALL_RADIUS, 0.0)
                danger = here["danger"] + 0.5 * near * max(_ROUGHEST - here["danger"], 0.0)
                danger += inside**2 * (min(2.0 * danger, 1e3) + (0.0 if here["trodden"] else _BLOCKED))
                tread(lattice, node, danger, NO)
