"""What `accelerating` and `freeing` add, against their parent given the same further episodes.

    python examples/children.py crawl 0 1 2 3 4

For each seed, a DCOB policy learns the recipe on one floor. Copies of it then go on in four ways. A child
also explores a little more again, so `reheated` is the parent with that change alone.
"""

import copy
import sys
from pathlib import Path

import numpy as np

from lsf.experiments.extensions import Extensions
from lsf.experiments.folder import Job
from lsf.experiments.plan import Plan
from lsf.experiments.reading import Overrides, resolve

FIRST, FURTHER, TESTS = 1200, 800, 60
WAYS = {
    "parent": lambda parent, context: copy.deepcopy(parent),
    "reheated": lambda parent, context: parent.child("again"),
    "accelerating": lambda parent, context: next(parent.accelerated(context)),
    "freeing": lambda parent, context: next(parent.freed(context)),
}


def compare(recipe, seed):
    """Returns each way's mean return from the hand-over poses, and its speed or turning rate from rest."""
    settings = {"strategies": ["scratch"], "recipe.trials": [{}]}
    table, overrides = {"tasks": [{"recipe": recipe}]}, Overrides(seed, episodes=FIRST, settings=settings)
    plan = Plan.prepare(resolve(table, "children", Path(), overrides), Extensions.trusting(()), False)
    fusion = plan.fusion(Job(0, 0), 0, [], np.random.default_rng(seed))
    parent, task, results = fusion.learn_until(FIRST), fusion.context.task, []
    for way in WAYS.values():
        context, rng = plan.context(Job(0, 0), 0, [fusion.record]), np.random.default_rng([seed, 1])
        motion = way(parent, context)
        motion.play(context, FURTHER, rng, learning=True)
        returns = motion.play(context, TESTS, rng, learning=False)["return"]
        pace = task.assess(context, motion, rng)["turning_rate" if task.recipe.turns else "forward_speed"]
        results.append((returns.mean(), pace))
    return results


if __name__ == "__main__":
    for seed in sys.argv[2:]:
        results = zip(WAYS, compare(sys.argv[1], int(seed)), strict=True)
        print(f"seed {seed}:", "; ".join(f"{way} {mean:.2f} at {pace:.3f}" for way, (mean, pace) in results))
