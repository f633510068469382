"""What ships with lsf, by name. It imports nothing heavy, so `lsf list` answers at once."""

import re
from pathlib import Path

from lsf.bundled import bundled, bundled_methods, trained_runs

STRATEGY_DESCRIPTIONS = {
    "scratch": "Q(λ) from nothing, over discrete actions, DCOB or WF-DCOB",
    "gait": "a periodic motion, improved by CMA-ES",
    "feedback": "a small network that senses the robot, trained by PPO",
    "linear": "actions as a linear function of what is observed, improved by CMA-ES",
    "keyframes": "a few poses to get up by from each side, found by CMA-ES",
    "accelerating": "a trained motion again, faster",
    "freeing": "a trained motion again, in a larger joint set",
    "hierarchy": "learned motions as a legged robot's actions",
    "model": "dynamics and reward models, carried from maze to maze",
    "planning": "acts by planning through those models",
    "translation": "acts through what a robot of another form has learned",
    "steering": "a fast gait, and a network that steers it, for the robot of another project's maze",
    "table": "Q-tables over a world with a few discrete states",
}


def catalogue() -> dict[str, dict[str, str]]:
    """For each kind of thing, its bundled names and a line about each."""
    files = {
        f"{kind}s": {name: _first_sentence(path) for name, path in bundled(kind).items()}
        for kind in ("robot", "maze", "recipe", "experiment")
    }
    files["robots"] = {"point": "The author's 2-D robot, with no physics."} | files["robots"]
    descriptions = {name: table["description"] for name, table in bundled_methods().items()}
    runs = dict.fromkeys(trained_runs(), "A skill that ships trained: evaluate, render, drive or export it.")
    return files | {"trained runs": runs, "methods": descriptions, "strategies": STRATEGY_DESCRIPTIONS}


def _first_sentence(path: Path) -> str:
    """Of the comment that every bundled file opens with."""
    text = path.read_text(encoding="utf-8")
    comment = re.search(r"(?:^#|<!--)\s*(.+?\.)\s(?!\d)", text, re.DOTALL | re.MULTILINE)
    return re.sub(r"\s*\n\s*#?\s*", " ", comment[1]) if comment else ""
