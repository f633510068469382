"""The interfaces that Algorithm 1 works with: tasks, behaviours and strategies."""

import abc
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, ClassVar, Protocol, cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from lsf.arrays import Floats, Ints, Store
from lsf.conditions import Conditions
from lsf.control.episodes import Learner, Model
from lsf.errors import InputError
from lsf.fusion.library import Module, Record
from lsf.fusion.needs import Choices, Need
from lsf.fusion.settings import Rule, Settings
from lsf.worlds.trajectory import Trajectory


class Behavior(Module):
    """A module that acts. Make its arrays in `learner`, since only a selected candidate needs any."""

    promise: ClassVar[float] = 0.0
    """Exploration bonus of an untried behaviour, as a multiple of the spread of R."""
    final_episodes: ClassVar[int] = 8
    """Those that it plays in the closing play-off."""
    replaces_parent: ClassVar[bool] = False
    """Whether it carries on all that its parent learned, so that the parent no longer competes."""

    def learner(self, context: Context, learning: bool) -> Learner:
        """Returns the learner, which updates `self.arrays` in place; a greedy one if `learning` is false."""
        raise NotImplementedError

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        """Learns for one turn, of at most `most` episodes, and returns their results."""
        count = min(most, context.settings.selection.behavior_interval)
        if context.steps_left == math.inf:
            return context.task.run(context, self, count, rng, learning=True)
        results, left = list[np.ndarray](), context.steps_left
        while left > 0 and len(results) < count:
            results.append(context.task.run(context, self, 1, rng, learning=True))
            left -= self.steps(context, results[-1]).sum()
        return np.concatenate(results)

    def steps(self, context: Context, results: np.ndarray) -> Ints:
        """The control steps of each episode."""
        return context.task.steps(results)

    def finish(self) -> None:
        """Drops what it keeps only for its next turn, when the task is over."""

    def report_arrays(self, context: Context) -> Store:
        """Arrays for the report to show, if this is the task's best behaviour."""
        return {}


def competing[Kind: Behavior](behaviors: Sequence[Kind]) -> list[Kind]:
    """Those that no child has replaced."""
    replaced = {each.parent for each in behaviors if each.replaces_parent}
    return [each for each in behaviors if each.name not in replaced]


class Observer(Module):
    """A supplementary module that learns from every action in its task, whichever behaviour took it."""

    def model(self, context: Context) -> Model:
        raise NotImplementedError


class Strategy(abc.ABC):
    supplementary: ClassVar[bool] = False
    """Supplementary modules all join the library. Behaviours are candidates, and join it if selected."""
    needs: ClassVar[tuple[Any, ...]] = (Choices,)
    """Classes of `Need`; `A | B` where either will do. `generate` is called only while all are met."""

    @abc.abstractmethod
    def generate(self, context: Context) -> Iterable[Module]:
        """Yields the modules that apply now. A name that the task already has is ignored."""

    def unmet_need(self, context: Context) -> str | None:
        """The first need that the task does not meet, in words."""
        for need in self.needs:
            either = get_args(need) or (need,)
            if not any(map(context.find, either)):
                return ", or else ".join(each.wanted for each in either)
        return None


class Agent(Protocol):
    """A frozen behaviour for a loop of the user's own. It keeps nothing from one episode to the next."""

    def begin(self, goal_xy: ArrayLike | None = None) -> None: ...

    def act(self, observation: Any) -> Any:
        """The environment's action."""


class Task(abc.ABC):
    name: str
    robot: str
    """The robot's identity: modules serve only the robot that learned them."""
    strategies: tuple[str, ...]
    """Those that suit it."""
    selection: Rule = "ucb-boltzmann"
    """The rule that suits it."""
    usual_budget: Mapping[str, int] = MappingProxyType({"episodes": 3000})
    """Where the experiment states none."""
    longest_turn = 10**9
    """In episodes. A run is saved only between turns, so a slow task keeps them short."""

    def offers(self, need: type[Need], context: Context) -> bool:
        return isinstance(self, need)

    def about(self, library: Sequence[Record]) -> dict[str, Any]:
        return {}

    @abc.abstractmethod
    def run(
        self, context: Context, behavior: Behavior, count: int, rng: np.random.Generator, learning: bool
    ) -> np.ndarray:
        """Plays episodes, and returns an EPISODE record for each."""

    def why_incompatible(self, context: Context, record: Record) -> str | None:
        """Why learning cannot go on from `record`, a task of the same name and robot; None if it can."""
        return "only motions and mazes can be continued"

    def steps(self, results: np.ndarray) -> Ints:
        """The control steps of each episode."""
        return results["decisions"]

    def note_progress(self, context: Context) -> None:  # noqa: B027
        """After a turn, may set the record's `status` for the progress line, or add to its curves."""

    def score(self, results: np.ndarray) -> Floats:
        """R = Σ r / T for each episode."""
        return results["return"] / results["sim_seconds"]

    @abc.abstractmethod
    def assess(self, context: Context, behavior: Behavior, rng: np.random.Generator) -> dict[str, float]:
        """The behaviour's figures with learning off. It may leave arrays for the report in the record."""

    def record(
        self, context: Context, behavior: Behavior, rng: np.random.Generator, learning: bool
    ) -> Trajectory:
        """One episode, recorded for a film or a trajectory file."""
        raise InputError(f"the task {self.name!r} has nothing to show")

    def agent(self, context: Context, behavior: Behavior) -> Agent:
        raise InputError(
            f"{self.name!r} was not learned by `lsf learn` or `lsf navigate`, so it has no agent"
        )


@dataclass(eq=False)
class Context:
    """One task in one run."""

    task: Task
    settings: Settings
    record: Record
    """This task's modules."""
    library: list[Record]
    """The inherited and earlier tasks, oldest first. They are only read."""
    threads: int = 1
    conditions: Conditions = field(default_factory=Conditions)
    """To be assessed in."""
    tests: int | None = None
    """How many episodes `assess` plays, if not the task's usual number."""
    progress: float = 0.0
    """The share of the task's budget that was spent before this turn."""
    steps_left: float = math.inf
    _made: dict[Hashable, Any] = field(default_factory=dict)

    def find[Met](self, need: Callable[..., Met]) -> Met | None:
        """What meets the need: the task, or the first of its modules of that class."""
        kind: Any = need
        if issubclass(kind, Module):
            return next(self.record.all(kind), None)
        return cast(Met, self.task) if self.task.offers(kind, self) else None

    def get[Met](self, need: Callable[..., Met]) -> Met:
        """The same, for a need that was declared."""
        if (met := self.find(need)) is None:
            raise InputError(f"{self.task.name!r} does not have {cast(Need, need).wanted}")
        return met

    def in_threads[Made](self, function: Callable[..., Made], *arguments: Iterable[Any]) -> list[Made]:
        """`map`, on the cores that this run may use."""
        spread = (
            self.once("threads", lambda: ThreadPoolExecutor(self.threads)).map if self.threads > 1 else map
        )
        return list(spread(function, *arguments))

    def once[Made](self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Keeps what is costly to build. It may be built again at any episode, so it must hold no state."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]
