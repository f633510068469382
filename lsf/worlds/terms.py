"""The named quantities from which a recipe builds its reward."""

import enum


class Term(enum.IntEnum):
    """Lengths are in body lengths and angles in radians. Each is summed over the episode."""

    forward = 0
    """Distance along the heading of the moment."""
    travel = enum.auto()
    """Distance in any direction."""
    turn = enum.auto()
    """Rotation about the vertical, anticlockwise."""
    spin = enum.auto()
    """Rotation about the vertical, either way."""
    root_contact = enum.auto()
    head_contact = enum.auto()
    contact = enum.auto()
    """1 for each action in which the root body, the head, or either, touched the floor."""
    advance = enum.auto()
    """Per stride: displacement along the heading that it began with."""
    advance_error = enum.auto()
    """Per stride: how far that was from the recipe's distance."""
    drift = enum.auto()
    """Per stride: displacement in any direction."""
    turn_error = enum.auto()
    """Per stride: how far its turn was from the recipe's angle."""
    tilt = enum.auto()
    """Per stride: the largest angle by which the robot tipped from its rest pose."""
    roll = enum.auto()
    """Per stride: the largest angle by which it leaned sideways."""
    unrest = enum.auto()
    """Per stride: how far it was tipped at the end."""
    rollover = enum.auto()
    """1 when it tips past a right angle. A recipe that weights this ends the episode there."""


CONTACT_TERMS = (Term.root_contact, Term.head_contact, Term.contact)
SAFETY_TERMS = (Term.tilt, Term.roll, Term.unrest, Term.rollover)
"""All that counts among walls, where no progress can be asked for."""
