"""The family tree of a task's behaviours, and what each child added to its parent."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lsf.arrays import Ints
from lsf.experiments.measures import WINDOW
from lsf.fusion.library import Record


class Member(NamedTuple):
    name: str
    strategy: str
    parent: str | None
    depth: int
    episodes: Ints
    """Those in which it acted."""
    score: float
    """Its mean R over its last 20 episodes."""
    parent_score: float | None
    """The same of its parent, when this one first acted."""

    @property
    def gain(self) -> float | None:
        return None if self.parent_score is None else self.score - self.parent_score

    @property
    def own_name(self) -> str:
        return self.name.removeprefix(f"{self.parent} > ")


def family_tree(record: Record) -> list[Member]:
    """The behaviours that acted, each followed by its descendants, elders first."""
    scores, modules = record.episodes["score"], record.modules
    acted = {name: np.flatnonzero(record.episodes["behavior"] == index) for index, name in enumerate(modules)}
    children: dict[str | None, list[str]] = {}
    born: set[str] = set()
    for name in sorted((name for name in modules if len(acted[name])), key=lambda name: acted[name][0]):
        parent = modules[name].parent
        children.setdefault(parent if parent in born else None, []).append(name)
        born.add(name)

    def score(name: str, before: int) -> float:
        return float(scores[acted[name][acted[name] < before][-WINDOW:]].mean())

    def descend(parent: str | None, depth: int) -> Iterator[Member]:
        for name in children.get(parent, ()):
            start = None if parent is None else score(parent, acted[name][0])
            yield Member(
                name, modules[name].strategy, parent, depth, acted[name], score(name, len(scores)), start
            )
            yield from descend(name, depth + 1)

    return list(descend(None, 0))


def score_by_strategy(record: Record) -> dict[str, float]:
    """The best behaviour's R, split among its ancestry's strategies by what each added before handing on."""
    members = {member.name: member for member in family_tree(record)}
    line = [members[str(record.champion)]]
    while line[0].parent is not None:
        line.insert(0, members[line[0].parent])
    levels = [member.parent_score or 0.0 for member in line] + [line[-1].score]
    added: dict[str, float] = {}
    for member, (before, after) in zip(line, itertools.pairwise(levels), strict=True):
        added[member.strategy] = added.get(member.strategy, 0.0) + after - before
    return added
