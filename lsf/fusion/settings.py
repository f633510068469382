"""Every setting of learning, by section. The defaults are the method `lsf`."""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, field_validator

from lsf.errors import InputError
from lsf.learning.settings import Decay, ModelSettings, Planning, QLearning, StepSize, TableSettings
from lsf.navigation.settings import MazeSettings, TranslationSettings
from lsf.schema import Count, Discount, Fraction, NonNegative, Positive, Schema, Share, Storable

Rule = Literal["progress", "ucb-boltzmann"]
Layers = Annotated[tuple[Annotated[Count, Field(le=1024)], ...], Field(min_length=1, max_length=4)]


class Selection(Schema):
    """Selection among behaviours."""

    rule: Rule | None = None
    """Left out, `progress` in a Gymnasium task and the paper's `ucb-boltzmann` elsewhere."""
    doubt: NonNegative = 0.45
    """What `progress` expects of each doubling beyond the trend, as a share of the range of R."""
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


class MotionSettings(Schema):
    """DCOB policies and gaits."""

    step_size: StepSize = StepSize(initial=0.3, decay=0.002, floor=0.05)
    """α of Q(λ) over DCOB."""
    temperature: Decay = Decay(initial=0.3, decay=0.004, floor=0.006)
    """Its τ, as a share of the recipe's largest reward weight."""
    discount: Discount = 0.9
    """Its γ."""
    trace_decay: Share = 0.9
    """Its λ."""
    aimed_step_size: StepSize = StepSize(initial=0.4, decay=0.001, floor=0.05)
    """α for a recipe with a `distance` or an `angle`. Its episodes are far shorter than the author's."""
    aimed_temperature: Decay = Decay(initial=0.05, decay=0.001, floor=0.006)
    """τ for such a recipe."""
    aimed_trace_decay: Share = 0.95
    """λ for such a recipe."""
    population: Annotated[Count, Field(ge=4, le=1024)] = 16
    """Candidates in a gait's generation."""
    finalists: tuple[Fraction, Fraction] = (0.1, 0.4)
    """The share of a generation that plays every trial after a short heat: at the start, and at the end."""
    search_width: Positive = 0.35
    """CMA-ES's first σ, as a share of a coordinate's swing."""
    derived_width: Positive = 0.04
    """What a derived gait adds to its parent's σ in every direction."""
    acceleration: Annotated[Positive, Field(lt=1)] = 0.85
    """What `accelerating` multiplies a motion's durations by."""


class FeedbackSettings(Schema):
    """PPO, for the strategy `feedback`."""

    robots: Annotated[Count, Field(ge=16, le=4096)] = 128
    """Simulated at once."""
    steps: Annotated[Count, Field(le=1024)] = 24
    """That each takes between updates."""
    epochs: Annotated[Count, Field(le=100)] = 4
    """Passes over each batch of steps."""
    minibatches: Annotated[Count, Field(le=16)] = 4
    """In each pass."""
    hidden: Layers = (96, 96)
    """The sizes of the hidden layers, in the actor and in the critic."""
    discount: Discount = 0.95
    """γ. Over the first half of the budget, 1 − γ falls from twice its value."""
    trace_decay: Share = 0.85
    """λ of the advantages, which rises in the same way."""
    divergence: Positive = 0.06
    """The KL divergence of an update, which the actor's step size is adapted to hold."""
    critic_step_size: Fraction = 1e-3
    """Adam's. It falls over the second half of the budget, as do `divergence` and `entropy`."""
    entropy: NonNegative = 0.003
    """The weight of the policy's entropy."""
    spread: Annotated[Positive, Field(le=1.5)] = 0.5
    """The first σ of the exploring noise, in units of `action_scale`."""
    action_scale: Positive = 0.25
    """Radians of target per unit of action."""
    first_command_share: Fraction = 0.6
    """Of the largest commands, until `accelerating` widens them."""


class GymFeedback(Schema):
    """PPO in a Gymnasium environment."""

    batch: Annotated[Count, Field(ge=64, le=1_000_000)] = 2048
    """The least steps between updates. Episodes are played whole."""
    epochs: Annotated[Count, Field(le=100)] = 10
    """Passes over each batch."""
    minibatches: Annotated[Count, Field(le=64)] = 8
    """In each pass."""
    hidden: Layers = (64, 64)
    """The sizes of the hidden layers, in the actor and in the critic."""
    horizon: Annotated[Positive, Field(ge=1)] = 100.0
    """1 / (1 − γ), in steps."""
    trace_decay: Share = 0.95
    """λ of the advantages."""
    divergence: Positive = 0.02
    """The KL divergence of an update, which the actor's step size is adapted to hold."""
    critic_step_size: Fraction = 1e-3
    """Adam's. It falls over the second half of the budget, as does `divergence`."""
    spread: Annotated[Positive, Field(le=1.5)] = 0.6
    """The first σ of the exploring noise, where an action's bounds are ±1."""
    derives: StrictBool = True
    """Whether it also offers a network that imitates `linear` if that leads, and one that looks further."""


class GymSettings(Schema):
    """Gymnasium tasks. All but the last two are for Q(λ), whose trace's cap is that of `q`."""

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
    feedback: GymFeedback = GymFeedback()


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
    feedback: FeedbackSettings = FeedbackSettings()
    gym: GymSettings = GymSettings()
    recipe: dict[str, Storable] = Field(default_factory=dict)
    """Laid over every recipe."""
    custom: dict[str, Storable] = Field(default_factory=dict)
    """Free for a strategy of your own to read."""

    @field_validator("recipe")
    @classmethod
    def _leaves_the_tasks_as_they_are(cls, changes: dict[str, Any]) -> dict[str, Any]:
        for key in changes.keys() & {
            "name",
            "episodes",
            "both_ways",
            "robot",
            "reward_function",
            "terms",
            "steps",
            "steps_if",
        }:
            raise InputError(f"{key} must be the same for every method; set it in the recipe itself")
        return changes
