"""Every setting of learning, declared once. The defaults are the method `lsf`."""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, field_validator

from lsf.errors import InputError
from lsf.schema import Count, NonNegative, Positive, Schema, Share, Storable, Whole

Fraction = Annotated[Positive, Field(le=1)]
Discount = Annotated[Positive, Field(lt=1)]


class Decay(Schema):
    """max(floor, initial · exp(−decay · episodes))"""

    initial: NonNegative
    decay: NonNegative = 0.0
    floor: NonNegative = 0.0

    def values(self, scale: float = 1.0) -> tuple[float, float, float]:
        return scale * self.initial, self.decay, scale * self.floor


class StepSize(Decay):
    initial: Share
    floor: Share = 0.0


class Selection(Schema):
    behavior_interval: Count = 10
    """N_LSBh: episodes between selections."""
    supplement_interval: Count = 20
    """N_LSSp: episodes between runs of the supplementary strategies."""
    forgetting: Fraction = 0.1
    """α_R: the weight of the newest episode in a behaviour's statistics."""
    optimism: NonNegative = 2.0
    """f_UCB: how many deviations a behaviour is credited with."""
    temperature: NonNegative = 0.05
    """τ_lsd at the start, as a share of the spread of R."""
    cooling: NonNegative = 2.0
    """τ_lsd falls by exp(−cooling) over the task's episodes."""
    patience: Fraction = 0.03
    """The share of the task's episodes over which a new behaviour's promise fades."""
    trained_after: Count = 400
    """Episodes before a motion can count as trained enough to accelerate or free."""
    trained_share: Fraction = 0.6
    """It must also have brought its deviation below this share of its largest."""


class MazeSettings(Schema):
    directions: Annotated[Count, Field(ge=3, le=64)] = 16
    """The actions of the point robot and the omniwheel."""
    resolution: Annotated[Positive, Field(le=50)] = 2.0
    """Basis units per corridor width."""
    overhang: NonNegative | None = None
    """How far past the bounds the outer units lie, in corridors. Left out, the units tile the field."""
    width: Annotated[Positive, Field(ge=0.05, le=2)] = 0.375
    """σ of a unit, over the spacing."""
    headings: Annotated[Count, Field(ge=4, le=64)] = 8
    """Basis units round the circle, for a legged robot."""
    corridor_lengths: Annotated[Positive, Field(ge=1, le=100)] = 2.3
    """A corridor's width in body lengths, for a MuJoCo robot."""
    time_limit: Annotated[Count, Field(le=200_000)] | None = None
    """Actions per episode. Left out, it follows from the maze and the robot."""


class QLearning(Schema):
    """Q(λ) over discrete actions."""

    step_size: StepSize = StepSize(initial=0.7, decay=0.002)
    temperature: Decay = Decay(initial=0.1, decay=0.005)
    discount: Fraction | None = None
    """γ. Left out, it follows from the task."""
    trace_decay: Share = 0.9
    """λ"""
    trace_cap: Positive = 1.0
    knows_goal: StrictBool = False
    """Whether `scratch` starts from values that rise towards the goal, as if there were no walls."""


class ModelSettings(Schema):
    kind: Literal["evidence", "mixfs", "simple"] = "evidence"
    """MixFS fitted by evidence, MixFS by gradient descent, or the Simple model."""
    carry: StrictBool = True
    """Whether A_a and d_a are copied from an earlier task."""
    knows_goal: StrictBool = True
    """Whether the goal is embedded in the reward model."""
    step_size: StepSize = StepSize(initial=0.1, decay=1e-4)
    """β, for the gradient models."""
    doubt: Positive = 0.1
    """The evidence at which a unit trusts what it saw over A_a and d_a."""
    memory: Positive = 2.0
    """The most evidence that a unit holds for an action."""
    blocked_penalty: Share = 0.1
    """The share of the future that a move forfeits when it goes astray."""
    repeat_penalty: Share = 0.3
    """The same, when the episode has made that move before."""


class Planning(Schema):
    step_size: StepSize = StepSize(initial=0.1, decay=0.002, floor=0.005)
    """η of Dyna-MG's back-ups."""
    before_episode: Whole = 40
    after_action: Whole = 0
    """Units that Dyna-MG takes from its queue."""
    least_activation: Share = 0.2
    """φ_min: a real step queues the units that were more active than this."""
    least_probability: Share = 0.1
    """p_min: less likely ways into a unit are not backed up."""
    discount: Discount | None = None
    """γ of planning through an evidence model. Left out, it follows from the maze's size."""
    effort: Count = 30
    """Units that such planning takes from its queue after each action."""
    tolerance: Positive = 0.01
    """The relative change of value that it lets pass."""


class TableSettings(Schema):
    """The action-translation paper's learners, with its parameters."""

    ways: Literal["both", "small", "whole"] = "both"
    """What may act: the whole Q-table, the small way (a partial table or a translated one), or both."""
    step_size: Fraction = 0.4
    """α"""
    discount: Discount = 0.9
    """γ"""
    temperature: NonNegative = 0.05
    """T"""
    at_retention: Annotated[Share, Field(lt=1)] = 0.9
    """α_AT: the share of an AT entry that an update keeps."""
    at_gain: Annotated[Share, Field(lt=1)] = 0.35
    """γ_AT: the weight of the Env-table's probability in that update."""
    at_temperature: NonNegative = 0.5
    """T_AT"""
    literal: StrictBool = False
    """Whether a step updates the AT-table for the drawn source action alone, instead of for all."""


class TranslationSettings(Schema):
    """Following a robot of another form through a maze."""

    any_maze: StrictBool = False
    """Whether a robot that learned a different maze, with the same bounds, may teach too."""
    credit: Count = 2
    """A teacher is dropped once its failed episodes outnumber its successful ones by this many."""
    wear: NonNegative = 0.3
    """Each action takes about this share of the trust in the advice for its place, until the episode ends."""
    guided_temperature: Positive = 0.01
    """Of way 1 over the AT-table, at full trust. The lower it is, the more often way 1 acts."""
    own_temperature: Positive = 0.5
    """Of way 2 over the logarithms of the robot's own values."""


class MotionSettings(Schema):
    step_size: StepSize = StepSize(initial=0.3, decay=0.002, floor=0.05)
    temperature: Decay = Decay(initial=0.3, decay=0.004, floor=0.006)
    """Of Q(λ) over DCOB, as a share of the recipe's largest reward weight."""
    discount: Discount = 0.9
    trace_decay: Share = 0.9
    population: Annotated[Count, Field(ge=4, le=1024)] = 16
    """Candidates in a gait's generation."""
    search_width: Positive = 0.35
    """CMA-ES's first σ, as a share of a coordinate's swing."""
    derived_width: Positive = 0.04
    """What a derived gait adds to its parent's σ in every direction."""
    acceleration: Annotated[Positive, Field(lt=1)] = 0.85
    """What `accelerating` multiplies a motion's durations by."""


class GymSettings(Schema):
    """Q(λ) in a Gymnasium environment. The trace's cap is that of `q`."""

    levels: Annotated[Count, Field(ge=2)] | None = None
    """Basis units per dimension. Left out, as many as make about 4,096 in all, and at most 20."""
    width: Annotated[Positive, Field(ge=0.05, le=2)] = 0.55
    """σ of a unit, over the spacing."""
    step_size: StepSize = StepSize(initial=0.25, decay=0.00077, floor=0.025)
    """The share of its error that an update takes off a value."""
    temperature: Decay = Decay(initial=0.1, decay=0.0004, floor=0.03)
    """As a share of the mean size of a reward in random play."""
    discount: Fraction | None = None
    """γ. Left out, 1 where random play meets only costs, and otherwise 0.99."""
    trace_decay: Share = 0.8
    """λ"""
    time_limit: Annotated[Count, Field(le=200_000)] | None = None
    """The most steps in an episode. Left out, the environment's own limit, or else 1,000."""


class Settings(Schema):
    strategies: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """Names, or `file.py:Class`. Left out, all that suit the task."""
    selection: Selection = Selection()
    maze: MazeSettings = MazeSettings()
    q: QLearning = QLearning()
    model: ModelSettings = ModelSettings()
    planning: Planning = Planning()
    table: TableSettings = TableSettings()
    translation: TranslationSettings = TranslationSettings()
    motion: MotionSettings = MotionSettings()
    gym: GymSettings = GymSettings()
    recipe: dict[str, Storable] = Field(default_factory=dict)
    """Laid over every recipe."""
    custom: dict[str, Storable] = Field(default_factory=dict)
    """Free for a strategy of your own to read."""

    @field_validator("recipe")
    @classmethod
    def _leaves_the_tasks_as_they_are(cls, changes: dict[str, Any]) -> dict[str, Any]:
        for key in changes.keys() & {"name", "episodes", "both_ways", "robot", "reward_function"}:
            raise InputError(f"{key} must be the same for every method; set it in the recipe itself")
        return changes
