"""Settings of mazes, and of finding the way in them."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from lsf.schema import Count, NonNegative, Positive, Schema, Whole


class MazeSettings(Schema):
    """Mazes: their actions, bases and scale, and how `lsf` explores them."""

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
    pairs: Literal["fixed", "random"] = "fixed"
    """Whether every episode has the maze's own start and goal, or draws new ones."""
    unknown_price: Annotated[Positive, Field(ge=1, le=100)] = 2.5
    """What `lsf` takes untrodden ground to cost while it learns, against 1 for trodden ground."""
    recheck: Annotated[Whole, Field(le=10**9)] = 30
    """Episodes after which it tests a wall again that hides a short cut; 0 for never."""
    keep_map: StrictBool = False
    """Whether it starts from the map of an earlier maze even if the walls differ."""
    stop_when_known: StrictBool = False
    """Whether `lsf navigate` ends once it has surveyed the maze and practised, as it does with no budget."""
    lookahead: Annotated[Count, Field(le=20)] | None = None
    """How many actions it looks ahead. Left out, 4 for a robot with a heading and 1 for any other."""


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
