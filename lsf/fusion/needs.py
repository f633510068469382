"""What strategies may need of a task. A task offers one by inheriting from it."""

import abc
from typing import TYPE_CHECKING, Any, ClassVar, Self

from lsf.arrays import Floats
from lsf.learning.basis import Basis
from lsf.learning.q_lambda import Rates
from lsf.navigation.settings import MazeSettings
from lsf.robots.robot import Robot
from lsf.worlds.mazes.maze import Maze

if TYPE_CHECKING:
    from lsf.fusion.context import Context


class Need:
    """An interface of a task, or a kind of module in it, that a strategy cannot work without."""

    wanted: ClassVar[str]
    """Completes "the strategy needs …"."""


class Choices(Need, abc.ABC):
    """A few discrete actions, and features of the state."""

    wanted = "discrete actions, as a maze or a Gymnasium task has"
    basis: Basis
    initial_value = 0.0
    """What action values start at."""

    @abc.abstractmethod
    def actions(self, context: Context) -> tuple[str, ...]:
        """The actions' names; none until the robot has an action space."""

    @abc.abstractmethod
    def rates(self, context: Context) -> Rates:
        """The settings of Q(λ), completed by the task's own scales."""


class Tables(Choices):
    """Few enough states for a Q-table."""

    wanted = "a world of a few discrete states"
    levels: tuple[int, ...]
    """The number of values of each component of the state."""
    field: str
    """Equal for tasks that share their states and their goal."""


class Poses(Need, abc.ABC):
    """States that are poses, a goal among them, and a few discrete actions."""

    wanted = "a maze, and actions to move in it"
    has_heading: bool
    """Whether a state is (x, y, cos, sin), and not (x, y)."""
    feels = False
    """Whether such a state goes on with a sense of touch, in the form that the planner reads."""
    unit: float
    """The length that the robot is scaled to, in the units of a state. A passage is about this wide."""

    @abc.abstractmethod
    def actions(self, context: Context) -> tuple[str, ...]: ...

    @abc.abstractmethod
    def goal(self, context: Context) -> Floats:
        """x, y and radius. The task changes this array in place before an episode."""


class Places(Choices, Poses):
    """Poses in one of our mazes, with a basis over its field."""

    maze: Maze
    grid: dict[str, Any]

    @abc.abstractmethod
    def with_basis(self, settings: MazeSettings) -> Self:
        """The same task, for a learner with another basis."""

    @abc.abstractmethod
    def value_map(self, theta: Floats) -> Floats:
        """Each place's best value, as (rows, columns)."""


class Roles(Need):
    """A robot whose actions must come from motions learned earlier."""

    wanted = "a legged robot in a maze"
    machine: Robot
    passage: float
    """The width of a passage (m)."""
