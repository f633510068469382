"""How one run did in one task, as numbers."""

import math
from typing import Literal

import numpy as np

from lsf.fusion.library import Record
from lsf.worlds.outcome import Outcome

SOLVED_WINDOW, SOLVED_SUCCESSES = 10, 9
WINDOW = 20
"""The episodes that count as early or final, and those over which a collapse shows."""

Kind = Literal["maze", "motion", "steps", "return"]
"""What a task is judged by. In the last two, which have no maze, fewer steps or more return is better."""


def solved_at(successes: np.ndarray) -> int | None:
    """The count of episodes at which the last 10 first hold 9 successes."""
    solved = _window_sums(successes, SOLVED_WINDOW) >= SOLVED_SUCCESSES
    return int(solved.argmax()) + SOLVED_WINDOW if solved.any() else None


def is_solved(record: Record) -> bool:
    return solved_at(record.episodes["outcome"] == Outcome.GOAL) is not None


def collapsed(successes: np.ndarray) -> bool:
    """Whether it solved the maze, and yet failed in more than half of some later 20 episodes."""
    count = solved_at(successes)
    return count is not None and bool((_window_sums(successes[count:], WINDOW) < WINDOW / 2).any())


def _winners_last(record: Record) -> np.ndarray:
    episodes = record.episodes
    return episodes[episodes["behavior"] == list(record.modules).index(str(record.champion))][-WINDOW:]


def measure(record: Record, kind: Kind) -> dict[str, float]:
    """The measures of a finished task."""
    episodes = record.episodes
    early, final = episodes[:WINDOW], episodes[-WINDOW:]
    measures = {
        "final_return": final["return"].mean(),
        "total_decisions": episodes["decisions"].sum(),
        "sim_seconds": episodes["sim_seconds"].sum(),
    }
    if kind == "motion":
        return {"best_score": _winners_last(record)["score"].mean()} | record.figures | measures
    if kind == "return":
        measures["best_return"] = record.figures.get("return", _winners_last(record)["return"].mean())
    if kind != "maze":
        return measures | {
            "early_return": early["return"].mean(),
            "early_decisions": early["decisions"].mean(),
            "final_decisions": final["decisions"].mean(),
        }
    successes = episodes["outcome"] == Outcome.GOAL
    count = solved_at(successes) or len(episodes)
    return measures | {
        "episodes_to_solve": count,
        "decisions_to_solve": episodes["decisions"][:count].sum(),
        "final_success": successes[-WINDOW:].mean(),
        "path_ratio": record.figures.get("path_ratio", math.inf),
    }


def tallies(record: Record, kind: Kind) -> dict[str, int]:
    """What is added up over the finished runs."""
    counts = {"episodes_diverged": int((record.episodes["outcome"] == Outcome.DIVERGED).sum())}
    if kind != "maze":
        return counts
    successes = record.episodes["outcome"] == Outcome.GOAL
    return counts | {
        "solved": int(is_solved(record)),
        "collapsed": int(collapsed(successes)),
        "greedy_failed": int("path_ratio" not in record.figures),
    }


def acting_strategies(record: Record) -> dict[str, np.ndarray]:
    """For each strategy that acted, a mask of its episodes."""
    masks: dict[str, np.ndarray] = {}
    for index, module in enumerate(record.modules.values()):
        if (acted := record.episodes["behavior"] == index).any():
            masks[module.strategy] = masks.get(module.strategy, False) | acted
    return masks


def _window_sums(flags: np.ndarray, width: int) -> np.ndarray:
    totals = np.concatenate([[0], np.cumsum(flags)])
    return totals[width:] - totals[:-width]
