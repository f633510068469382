"""Two strategies that hand the point robot what its models would have to learn, to see what limits them.

Run them with `lsf run examples/true-models.toml`.
"""

import numpy as np

import lsf
from lsf.learning.dynamics import COLUMN_CAPACITY
from lsf.learning.sparse import Columns
from lsf.strategies.dyna import PaperModel
from lsf.worlds.outcome import Outcome
from lsf.worlds.point import STEPS_PER_ACTION

PLACES = 60
"""Along each side of the field."""


class TrueStep(lsf.Strategy):
    """MixFS that starts from the exact d_a, which is the most that transfer could give."""

    supplementary = True

    def generate(self, context):
        model = PaperModel("mixfs")
        model.arrays["d"] = STEPS_PER_ACTION * context.task.world(context).commands
        yield model


class TrueModel(lsf.Strategy):
    """A Simple model whose F_a and b_a are each unit's mean outcome, with walls, wind and ends."""

    supplementary = True

    def generate(self, context):
        if not context.find(PaperModel):
            model = PaperModel("simple")
            model.arrays = {name: array.copy() for name, array in survey(context).items()}
            yield model


_surveys = {}


def survey(context):
    """Tries every action from a lattice of places, once for each maze and basis."""
    task = context.task
    key = task.maze.fingerprint(), str(task.grid), len(task.actions(context))
    if key in _surveys:
        return _surveys[key]
    world, basis, actions = task.make_world(context), task.basis, key[-1]
    low, high = np.reshape(task.maze.bounds, (2, 2))
    places = low + (high - low) * (np.indices((PLACES, PLACES)).reshape(2, -1).T + 0.5) / PLACES
    features = np.array([basis.dense(place) for place in places])
    following, rewards = np.zeros((actions, *features.shape)), np.zeros((len(places), actions))
    rng = np.random.default_rng(0)
    for index, action in np.ndindex(rewards.shape):
        world.reset(rng)
        world.state[:] = places[index]
        rewards[index, action], outcome = world.step(action)
        if outcome == Outcome.RUNNING:
            following[action, index] = basis.dense(world.state)
    weights = features.T / np.maximum(features.sum(axis=0), 1e-12)[:, None]
    means = (weights @ following).transpose(1, 0, 2)

    arrays = _surveys[key] = {"b": weights @ rewards}
    columns = Columns.stored(arrays, "F", len(weights), actions, COLUMN_CAPACITY)
    columns.row[:] = np.argsort(-means, axis=2)[:, :, : columns.row.shape[2]]
    columns.entry[:] = np.take_along_axis(means, columns.row, axis=2)
    columns.filled[:] = np.count_nonzero(columns.entry, axis=2)
    return arrays
