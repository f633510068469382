"""The module library: everything that a run has learned, task by task, as plain data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from lsf.arrays import Store
from lsf.fusion.kinds import Kinds, kind_of, register
from lsf.fusion.reward_stats import RewardStats
from lsf.worlds.outcome import EPISODE

OURS = "lsf"
"""The origin of shipped records."""


@dataclass(eq=False)
class Module:
    """Something that a strategy generated. It keeps all its state in `setup` and `arrays`."""

    name: str
    """Names its setup, so that nothing is generated twice for one task."""
    setup: dict[str, Any] = field(default_factory=dict)
    """What JSON can hold."""
    parent: str | None = None
    arrays: Store = field(default_factory=dict, repr=False)
    strategy: str = ""
    kind: str = ""
    """Names its class. A class that states a `KIND` can be renamed, and its stored modules still open."""
    stats: RewardStats = field(default_factory=RewardStats)

    def __init_subclass__(cls) -> None:
        register(cls)

    def __post_init__(self) -> None:
        self.kind = self.kind or kind_of(type(self))

    def revived(self, kinds: Kinds) -> Module:
        """As an instance of its own class, if that is among its strategy's `kinds`."""
        cls = kinds.named(self.kind) or Module
        return cls(**{each.name: getattr(self, each.name) for each in fields(self)})


@dataclass(eq=False)
class Record:
    """What was learned in one task, and how it went."""

    task: str
    robot: str
    about: dict[str, Any]
    """What a later task must know of this one to judge whether its modules fit."""
    origin: str = ""
    """The run that it was inherited from, if any."""
    modules: dict[str, Module] = field(default_factory=dict)
    champion: str | None = None
    """The best behaviour, once the task is over."""
    figures: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """For the user: what was passed over, and why."""
    steps: int = 0
    """The control steps spent so far."""
    status: str = ""
    """A few words on how learning stands, for the progress bar."""
    physics: dict[str, Any] = field(default_factory=dict, repr=False)
    """Of the robot that learned it, once it is handed down from its run folder."""
    arrays: Store = field(default_factory=dict, repr=False)
    """`episodes` holds a row per episode, and the rest is for the report."""

    @property
    def episodes(self) -> np.ndarray:
        """Fields: return, decisions, sim_seconds, outcome, score (R) and behavior (an index of `modules`)."""
        return self.arrays.get("episodes", _NO_EPISODES)

    def all[Kind: Module](self, kind: type[Kind]) -> Iterator[Kind]:
        return (module for module in self.modules.values() if isinstance(module, kind))

    def curve(self, figure: str) -> np.ndarray:
        """Rows of the steps spent and the figure's value then."""
        return self.arrays.get(f"curve/{figure}", np.zeros((0, 2)))

    def extend_curve(self, figure: str, value: float) -> None:
        self.arrays[f"curve/{figure}"] = np.vstack([self.curve(figure), (self.steps, value)])

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def revive(self, kinds: Mapping[str, Kinds]) -> None:
        """`kinds` are by the strategy's name."""
        self.modules = {
            name: each.revived(kinds.get(each.strategy, Kinds(None))) for name, each in self.modules.items()
        }

    def handed_down(self, origin: str) -> Record:
        """Returns what another run may start from: the best behaviour and the supplementary modules."""
        kept = {n: m for n, m in self.modules.items() if n == self.champion or not m.stats.episodes}
        return replace(self, origin=self.origin or origin, modules=kept, notes=[], arrays={})

    @property
    def title(self) -> str:
        return f"{self.task!r} of {self.origin}" if self.origin else repr(self.task)


EPISODE_ROW = np.dtype([*EPISODE.descr, ("score", "f8"), ("behavior", "i8")])
_NO_EPISODES = np.zeros(0, EPISODE_ROW)
