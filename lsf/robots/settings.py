"""What a user may say about a robot, in a recipe or in `X.toml` beside `X.xml`."""

from typing import Annotated, Self

from pydantic import Field, StrictBool, model_validator

from lsf.schema import Count, NonNegative, Number, Positive, Schema

MAX_UNITS = 20_000


class CoordinateSettings(Schema):
    """One coordinate of a joint set."""

    joint: str
    """The joint that it drives and is read from."""
    span: tuple[Number, Number]
    """The values that learning explores, from the origin (rad, or m for a slide joint)."""
    coupled: dict[str, Number] = Field(default_factory=dict)
    """Other joints that follow it, each with its coefficient."""

    @model_validator(mode="after")
    def _span_rises(self) -> Self:
        if self.span[0] >= self.span[1]:
            raise ValueError(f"span must be [low, high] with low < high, not {list(self.span)}")
        return self


class JointSetSettings(Schema):
    """A few coordinates that drive the joints, and the basis over them."""

    coordinates: Annotated[tuple[CoordinateSettings, ...], Field(min_length=1)]
    levels: Annotated[Count, Field(ge=2)] | None = None
    """The basis is a grid with this many centres per coordinate."""
    units: Annotated[Count, Field(ge=2, le=MAX_UNITS)] | None = None
    """The basis is this many packed centres. With neither, one is chosen by the number of coordinates."""
    steers: StrictBool = True
    """If not, a recipe that turns does not start from it."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.levels and self.units:
            raise ValueError("give either levels or units, not both")
        if self.levels and self.levels ** len(self.coordinates) > MAX_UNITS:
            raise ValueError(
                f"a grid of {self.levels}^{len(self.coordinates)} centres is over the limit of {MAX_UNITS}; "
                "lower levels, or give units"
            )
        driven = [joint for each in self.coordinates for joint in (each.joint, *each.coupled)]
        for each in self.coordinates:
            if driven.count(each.joint) > 1:
                raise ValueError(f"a coordinate is read from {each.joint!r}, so name that joint only once")
        return self


class RobotSettings(Schema):
    """Each setting that is given replaces what would be derived from the model."""

    kp: Positive | dict[str, Positive] | None = None
    """Servo stiffness (N m/rad): one number, or a table by joint."""
    kv: NonNegative | dict[str, NonNegative] | None = None
    """Servo damping (N m s/rad): one number, or a table by joint."""
    torque_limit: Positive | dict[str, Positive] | None = None
    """The most that a servo exerts (N m): one number, or a table by joint."""
    meshes: str | dict[str, str] | None = None
    """The folder of the meshes that are not where the file says, or a table of a path by file name."""
    pose: str | None = None
    """The keyframe to rest in and start from."""
    upright: StrictBool | None = None
    """Without `pose`, rest in the keyframe `standing` or `stand` if there is one."""
    length: Positive | None = None
    """Body length (m), the unit of speeds and mazes."""
    forward: tuple[Number, Number, Number] | None = None
    """An axis of the root body that points ahead in the rest pose."""
    timestep: Annotated[Positive, Field(ge=1e-5, le=0.05)] | None = None
    """The physics step (s)."""
    time_scale: Annotated[Positive, Field(ge=0.01, le=100)] | None = None
    """How many times slower than the humanoid's its natural motions are."""
    head: str | None = None
    """The body that counts as its head."""
    origin: str | None = None
    """The keyframe from which joint sets measure their coordinates; by default the rest pose."""
    joint_sets: Annotated[dict[str, JointSetSettings], Field(min_length=1)] | None = None
    """The joint sets, by name."""

    @model_validator(mode="after")
    def _forward_has_a_direction(self) -> Self:
        if self.forward is not None and not any(self.forward):
            raise ValueError("forward must be a direction, such as [1, 0, 0]")
        return self

    def over(self, base: RobotSettings) -> RobotSettings:
        """These settings, with those of `base` wherever none is given."""
        return base.model_copy(update={key: value for key, value in self if value is not None})
