"""Judges a generation of controllers cheaply: all play a short heat, and only the best play every trial."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lsf.arrays import Floats
from lsf.control.controller import Controller
from lsf.tasks.joints import Joints, play_in, play_in_trials
from lsf.tasks.motion_env import Rules
from lsf.tasks.recipe import Recipe
from lsf.tasks.rewards import OwnCode, terms_in_use
from lsf.tasks.terms import Measured
from lsf.worlds.outcome import Outcome

_HEATS_PER_EPISODE = 3
_PER_STRIDE = ("tilt", "roll", "unrest", "stood")


def fitness(results: np.ndarray) -> Floats:
    return np.where(results["outcome"] == Outcome.DIVERGED, -np.inf, results["return"])


def race(
    task: Joints,
    controllers: Sequence[Controller],
    finalists: int,
    rng: np.random.Generator,
    spread: Callable[..., Any],
) -> np.ndarray:
    """Returns an EPISODE record for each controller. `spread` is a `map` that may use threads.

    All meet the same starts and disturbances, so luck does not rank them. A dropped controller's return is
    an estimate: its heat's, plus the median of what the finalists that lasted earned beyond theirs.
    """
    recipe, period = task.recipe, controllers[0].period
    heat_seed, final_seed = rng.integers(2**63, size=2)
    trial = rng.choice([index for index, each in enumerate(recipe.trials) if not each.walls])
    whole = task.envs(period)[trial].rules
    rules = _heat_rules(recipe, whole)
    share = rules.last_tick / whole.last_tick
    scales = _heat_scales(recipe, share)

    def heat(controller: Controller) -> np.ndarray:
        env = task.envs(period)[trial]
        env = env._replace(rules=rules, rewards=env.rewards._replace(weights=scales * env.rewards.weights))
        result = play_in(controller, env, 1, np.random.default_rng(heat_seed))
        task.check_returns(result["return"])
        return result

    def final(controller: Controller) -> np.ndarray:
        return play_in_trials(task, controller, 1, np.random.default_rng(final_seed))

    if finalists >= len(controllers) or (rules == whole and len(recipe.trials) == 1):
        return np.concatenate(spread(final, controllers))
    results = np.concatenate(spread(heat, controllers))
    lasted = results["outcome"] == Outcome.TIME_OUT
    results["return"][lasted] /= share
    results["outcome"][lasted] = Outcome.DROPPED
    best = np.argsort(-fitness(results), kind="stable")[:finalists]
    finals = np.concatenate(spread(final, [controllers[index] for index in best]))
    # A finalist's fall is its own. Charged to a whole generation, it would end a promising search.
    beyond = (finals["return"] - results["return"][best])[finals["outcome"] == Outcome.TIME_OUT]
    results["return"][lasted] += np.median(beyond) if len(beyond) else 0.0
    for cost in ("decisions", "sim_seconds"):
        finals[cost] += results[cost][best]
    results[best] = finals
    return results


def _heat_rules(recipe: Recipe, whole: Rules) -> Rules:
    """An episode's first part, or all of it if a part would ask for something else."""
    if recipe.terms or recipe.reward_function:
        return whole
    if recipe.stride:
        strides = max(1, whole.last_tick // whole.stride_ticks // _HEATS_PER_EPISODE)
        return whole._replace(last_tick=strides * whole.stride_ticks)
    if any(recipe.aims.values()):
        return whole
    ticks = max(1, whole.last_tick // _HEATS_PER_EPISODE)
    return whole._replace(last_tick=ticks, stride_ticks=ticks)


def _heat_scales(recipe: Recipe, share: float) -> Floats | float:
    """Lowers the weights of the terms that a longer stride would not add to, such as its greatest tilt."""
    if recipe.stride or share == 1:
        return 1.0
    terms = terms_in_use(recipe.reward, OwnCode()).items()
    is_peak = [name in _PER_STRIDE or term.measured == Measured.AT_PEAK for name, term in terms]
    return np.where(is_peak, share, 1.0)
