"""Tells when a finished task went plainly wrong, and the likely cause."""

from collections.abc import Iterator

import numpy as np

from lsf.experiments.measures import WINDOW
from lsf.experiments.study import Sample
from lsf.fusion.library import Record
from lsf.tasks.recipe import Recipe
from lsf.worlds.outcome import Outcome

_LEAST_SPEED, _LEAST_TURNING_RATE = 0.05, 0.1
"""In body lengths and in radians per second."""
_MOST_ROLLOVERS = 0.25
"""As a share of the final episodes."""
_SKILL_SHARES = {"stayed_up": "stayed up", "success": "got up"}
_TRAVEL_TERMS = ("advance", "forward", "travel", "velocity_x")


def diagnose(sample: Sample) -> Iterator[str]:
    """Yields a sentence for each thing that went wrong in some of the sample's runs."""
    records, recipe = list(sample.finished.values()), sample.spec.recipe

    def where(affected: list[Record]) -> str:
        return f" in {len(affected)} of {len(records)} runs" if len(records) > 1 else ""

    if recipe and (idle := [record for record in records if _barely_moves(record, recipe)]):
        figures = idle[0].figures
        rate = f"{abs(figures['turning_rate']):.2g} rad/s" if recipe.turns else f"{figures['speed']:.2g} m/s"
        yield f"it learned next to nothing{where(idle)} ({rate}). {_likely_cause(idle[0], recipe)}"
    for share, what in _SKILL_SHARES.items():
        if recipe and (failing := [each for each in records if each.figures.get(share, 1.0) < 0.5]):
            result = f"it {what} in {failing[0].figures[share]:.0%} of its tests"
            yield f"it did not learn its skill{where(failing)}: {result}. {_likely_cause(failing[0], recipe)}"
    falling = [each for each in records if _share(each, Outcome.ROLLED_OVER) > _MOST_ROLLOVERS]
    if sample.spec.maze and falling:
        rolled = _share(falling[0], Outcome.ROLLED_OVER)
        yield (
            f"the robot kept rolling over{where(falling)}, in {rolled:.0%} of "
            "its last episodes. Its motions are likely unstable when chained, or against walls: pre-train "
            "them for longer, and check their roll-overs with `lsf evaluate`"
        )


def _barely_moves(record: Record, recipe: Recipe) -> bool:
    if recipe.turns:
        return abs(record.figures.get("turning_rate", np.inf)) < _LEAST_TURNING_RATE
    travels = recipe.distance or any(recipe.reward.get(term) for term in _TRAVEL_TERMS)
    return bool(travels) and record.figures.get("body_lengths_per_second", np.inf) < _LEAST_SPEED


def _likely_cause(record: Record, recipe: Recipe) -> str:
    spent, usual = (record.steps, recipe.steps) if recipe.steps else (len(record.episodes), recipe.episodes)
    if spent < usual / 2:
        unit = "steps" if recipe.steps else "episodes"
        return f"The budget is likely too short: {spent:,} {unit}, where the recipe has {usual:,}"
    if _share(record, Outcome.DIVERGED) > 0.5:
        return "The simulation kept diverging: shorten its step with --set robot.timestep=SECONDS"
    if _share(record, Outcome.ROLLED_OVER) + _share(record, Outcome.GAVE_UP) > 0.5:
        return "Most episodes ended early in a fall: check the rest pose with `lsf inspect`"
    if not (recipe.commanded or recipe.fallen) and all(
        module.strategy != "gait" for module in record.modules.values()
    ):
        return "Its strategies likely need more episodes; `gait` is the quickest to find a motion"
    return (
        "Keeping still likely paid best: check with `lsf inspect` that the servos can carry the robot, "
        "and that the recipe's penalties do not outweigh its reward"
    )


def _share(record: Record, outcome: Outcome) -> float:
    return float(np.mean(record.episodes["outcome"][-WINDOW:] == outcome))
