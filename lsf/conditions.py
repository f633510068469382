"""The conditions in which a robot is trained or evaluated."""

from typing import Annotated

from pydantic import Field

from lsf.schema import NonNegative, Number, Positive, Schema

Friction = Annotated[Positive, Field(le=100)]


class Disturbances(Schema):
    """What a recipe's trial and an evaluation may both state."""

    slope: Annotated[Number, Field(ge=-60, le=60)] = 0.0
    """Degrees uphill, along +x."""
    added_mass: NonNegative = 0.0
    """On the trunk (kg)."""
    pushes: Annotated[NonNegative, Field(le=1e4)] = 0.0
    """The velocity that is added to the root, in a random level direction, every 4 s on average (m/s)."""
    sensor_noise: Annotated[NonNegative, Field(le=100)] = 0.0
    """As a multiple of usual sensors' errors."""
    delay: Annotated[NonNegative, Field(le=1)] = 0.0
    """From a controller's action to the servos (s)."""


class Conditions(Disturbances):
    timestep: Annotated[Positive, Field(ge=1e-5, le=0.05)] | None = None
    """The physics step (s), rounded to divide the control period."""
    friction: Friction | None = None
    """Between the robot and the floor."""
