"""Settings of Q(λ), the models, planning and the Q-tables."""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, model_validator

from lsf.schema import Discount, Fraction, NonNegative, Positive, Schema, Share, Whole


def _ignoring(*retired: str) -> Any:
    """Returns a validator that drops keys of earlier releases, which stored runs still hold."""

    def without(table: Any) -> Any:
        return {key: table[key] for key in table if key not in retired} if isinstance(table, dict) else table

    return model_validator(mode="before")(without)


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


class QLearning(Schema):
    """Q(λ) over discrete actions."""

    step_size: StepSize = StepSize(initial=0.7, decay=0.002)
    """α"""
    temperature: Decay = Decay(initial=0.1, decay=0.005)
    """τ of the Boltzmann policy."""
    discount: Fraction | None = None
    """γ. Left out, it follows from the task."""
    trace_decay: Share = 0.9
    """λ"""
    trace_cap: Positive = 1.0
    """The largest trace."""
    knows_goal: StrictBool = False
    """Whether `scratch` starts from values that rise towards the goal, as if there were no walls."""
    embeds_goal: StrictBool = False
    """Whether it starts from the goal's reward alone, embedded as it is in the paper's reward model."""
    embeds_edge: StrictBool = False
    """With `embeds_goal`: whether the cost of leaving the field is embedded too."""


class ModelSettings(Schema):
    """The strategy `model`."""

    kind: Literal["evidence", "mixfs", "simple"] = "evidence"
    """`evidence` is the map of the method `lsf`. `mixfs` and `simple` are the paper's models."""
    carry: StrictBool = True
    """Whether A and d, or the action model and the map, are copied from an earlier task."""
    knows_goal: StrictBool = True
    """Whether the model is told the goal."""
    knows_edge: StrictBool = False
    """Whether the paper's reward model is told the cost of leaving the field. It needs `maze.overhang`."""
    step_size: StepSize = StepSize(initial=0.1, decay=1e-4)
    """β, for the gradient models."""
    staged: StrictBool = False
    """Whether MixFS fits A and d to unhindered steps first, and leaves walls and wind to B and δF."""

    _retired = _ignoring("doubt", "memory", "blocked_penalty", "repeat_penalty")


class Planning(Schema):
    """Dyna-MG, which plans through the paper's models."""

    step_size: StepSize = StepSize(initial=0.1, decay=0.002, floor=0.005)
    """η of Dyna-MG's back-ups."""
    before_episode: Whole = 40
    """Units that Dyna-MG takes from its queue before each episode."""
    after_action: Whole = 0
    """The same, after each action."""
    passes: Annotated[Whole, Field(le=1000)] = 0
    """Back-ups of every unit and action before an episode."""
    least_activation: Share = 0.2
    """φ_min: a real step queues the units that were more active than this."""
    least_probability: Share = 0.1
    """p_min: less likely ways into a unit are not backed up."""

    _retired = _ignoring("discount", "effort", "tolerance")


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
