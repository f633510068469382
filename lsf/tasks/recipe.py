"""A recipe says what a motion should achieve, and nothing of how."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, model_validator

from lsf.bundled import locate
from lsf.conditions import Disturbances, Friction
from lsf.errors import InputError, unknown
from lsf.robots.settings import RobotSettings
from lsf.schema import Count, Name, NonNegative, Number, Positive, Schema, Share, read_toml
from lsf.tasks.terms import COMMAND_TERMS, TERMS

MOST_EPISODES = 1_000_000
Episodes = Annotated[Count, Field(le=MOST_EPISODES)]
Seconds = Annotated[Positive, Field(ge=0.1, le=600)]
Weight = Annotated[Number, Field(ge=-1e6, le=1e6)]


class Trial(Disturbances):
    """One setting in which every episode is played. A motion that must pass several exploits none."""

    friction: Friction | None = None
    """As a multiple of the robot's own."""
    timestep_share: Annotated[Positive, Field(ge=0.05, le=2)] = 1.0
    """Of the robot's own physics step."""
    file_solver: Literal["never", "if-crude", "always"] = "never"
    """When to use the step and solver of the robot's own file. A crude one stops after two iterations."""
    walls: StrictBool = False
    """Start against a wall. Only the terms that keep the robot upright count."""


class Recipe(Schema):
    """Times are for a robot as quick as the humanoid, and stretch with a robot's time scale."""

    name: Name
    reward: dict[str, Weight] = Field(default_factory=dict)
    """A weight for each term that matters."""
    reward_function: str | None = None
    """`file.py:function`, which takes an action's terms by name and returns a reward to add."""
    terms: dict[str, str] = Field(default_factory=dict)
    """Terms of your own, each as `file.py:function`, for `reward` to weight."""
    never_negative: StrictBool = False
    """Whether an action's reward is held to at least zero, so that ending early cannot pay."""
    episodes: Episodes = 3000
    steps: Count | None = None
    """A budget in control steps, in place of `episodes`."""
    steps_if: dict[Literal["biped", "balancing"], Count] = Field(default_factory=dict)
    """The same for a robot on two legs, and for one that falls over unless it balances."""
    duration: Seconds = 3.0
    stride: Seconds | None = None
    """With this, the motion is a maze action that lasts so long."""
    rests: StrictBool = True
    """Whether a gait begins and ends each such stride in the rest pose."""
    handovers: StrictBool = False
    """Whether a motion that does not rest trains from the poses in which the other maze actions end."""
    distance: Annotated[Number, Field(ge=-1000, le=1000)] = 0.0
    """The advance that a stride aims at, in body lengths."""
    angle: Annotated[Number, Field(ge=-3600, le=3600)] = 0.0
    """The turn that a stride aims at, in degrees anticlockwise."""
    role: Name | None = None
    """The maze action that it stands for; by default its name."""
    both_ways: StrictBool = False
    """Learn it twice, as NAME-left and, mirrored, as NAME-right."""
    pose: str = "home"
    disturbance: Annotated[NonNegative, Field(le=1)] = 0.05
    """The most by which each joint starts off its pose (rad)."""
    fallen: Share = 0.0
    """The share of episodes that start from a fall, in any orientation."""
    speeds: tuple[Positive, NonNegative, NonNegative] | None = None
    """The largest commands: forward and sideways (m/s), and turning (rad/s). Left out, the robot's own."""
    randomise: Annotated[NonNegative, Field(le=1.5)] = 0.0
    """How far each episode's friction, masses, gains, delay, sensor noise and pushes vary; 1 is usual."""
    contacts: Literal["all", "feet"] = "all"
    """What meets the floor in training. With `feet` it is faster, but needs the term `fall`."""
    least_return: Number | None = None
    """An episode is given up when its return falls below this."""
    trials: Annotated[tuple[Trial, ...], Field(min_length=1, max_length=16)] = (Trial(),)
    """An episode earns its worst return in the open, plus its returns among walls."""
    strategies: tuple[str, ...] = ("scratch", "gait", "accelerating", "freeing")
    joint_sets: tuple[str, ...] | None = None
    """The joint sets to start from; by default all."""
    abbreviation: Positive = 1.0
    maximum_norm: StrictBool = False
    """DCOB's κ, and the norm in which it measures distances."""
    robot: RobotSettings = RobotSettings()

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        for term in self.reward:
            if term not in TERMS | self.terms:
                raise unknown("reward term", term, TERMS | self.terms)
        for term in self.terms.keys() & TERMS:
            raise InputError(f"{term!r} is the name of one of lsf's terms; give yours another")
        if self.speeds and not self.commanded:
            raise InputError("speeds has no effect until commands count; add velocity_match = 1 to [reward]")
        if not any(self.reward.values()) and self.reward_function is None:
            raise InputError("nothing is rewarded; add a [reward] table, such as advance = 1")
        if all(trial.walls for trial in self.trials):
            raise InputError("every trial is among walls; add one in the open, where progress counts")
        if self.stride and self.stride > self.duration:
            raise InputError(f"stride ({self.stride:g} s) is longer than duration ({self.duration:g} s)")
        for aim, term in (("distance", "advance_error"), ("angle", "turn_error")):
            if getattr(self, aim) and term not in self.reward and self.reward_function is None:
                raise InputError(f"{aim} has no effect until it is weighted; add {term} = -1 to [reward]")
        return self

    @property
    def turns(self) -> bool:
        return bool(self.angle or self.reward.get("turn") or self.reward.get("spin", 0) > 0)

    @property
    def commanded(self) -> bool:
        return any(self.reward.get(term) for term in COMMAND_TERMS)

    @property
    def maze_role(self) -> str | None:
        return (self.role or self.name) if self.stride else None

    @property
    def radians(self) -> float:
        return math.radians(self.angle)

    @property
    def aims(self) -> dict[str, float]:
        """The errors of a stride that goes nowhere, by term."""
        return {"advance_error": abs(self.distance), "turn_error": abs(self.radians)}

    def ways(self) -> list[Recipe]:
        """The recipe as the tasks that it stands for."""
        if not self.both_ways:
            return [self]
        ways = []
        for side, sign in (("left", 1), ("right", -1)):
            reward = {term: weight * (sign if term == "turn" else 1) for term, weight in self.reward.items()}
            names = {"name": f"{self.name}-{side}", "role": self.role and f"{self.role}-{side}"}
            changes = {"reward": reward, "angle": sign * self.angle, "both_ways": False}
            ways.append(self.model_copy(update=names | changes))
        return ways


def recipe_table(name_or_path: str | Path, base: Path = Path()) -> tuple[dict[str, Any], Path]:
    """A recipe file's table, named after the file, and the file."""
    path = locate("recipe", name_or_path, base)
    return {"name": path.stem} | read_toml(path), path
