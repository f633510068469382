"""What a learner is told of a maze's rewards, as weights over its basis."""

import itertools

import numpy as np

from lsf.arrays import Floats
from lsf.fusion.needs import Places
from lsf.learning.gradient_model import embed_rewards
from lsf.worlds.zones import FAILURE_REWARD, GOAL_REWARD


def known_rewards(task: Places, knows_goal: bool, knows_edge: bool) -> Floats:
    """Returns weights that give the rewards of the goal and the forbidden places, from every heading."""
    places, bounds = task.basis.centres[:, :2], task.maze.bounds
    # A normalised basis gives all that lies beyond it to its outer units, so a model sees a way round there.
    outside = ((places < bounds[:2]) | (places > bounds[2:])).any(axis=1)
    return _within_the_field(task, knows_goal) + FAILURE_REWARD * (outside & knows_edge)


def _within_the_field(task: Places, knows_goal: bool) -> Floats:
    maze, centres = task.maze, task.basis.centres
    places = [(maze.goal, GOAL_REWARD)] if knows_goal else []
    for zone in maze.forbidden:
        low, high = np.array(zone.box[:2]), np.array(zone.box[2:])
        inside = centres[((low <= centres[:, :2]) & (centres[:, :2] <= high)).all(axis=1), :2]
        places += [(tuple(place), zone.reward) for place in np.unique([(low + high) / 2, *inside], axis=0)]
    if not places:
        return np.zeros(len(centres))
    cases = list(itertools.product(places, np.unique(centres[:, 2:], axis=0)))
    points = np.array([(*place, *heading) for (place, _), heading in cases])
    return embed_rewards(task.basis, points, np.array([reward for (_, reward), _ in cases]))
