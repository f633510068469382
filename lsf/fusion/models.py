"""The interface between a maze's model and the planning that uses it."""

from collections.abc import Iterator

from lsf.fusion.context import Behavior, Context, Observer
from lsf.fusion.needs import Need


class MazeModel(Observer, Need):
    """A model of what actions do in a maze."""

    wanted = "a dynamics model, which the strategy model makes"

    def planners(self, context: Context) -> Iterator[Behavior]:
        """Yields the behaviours that can plan through it."""
        raise NotImplementedError
