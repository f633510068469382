"""LS-Planning: a behaviour that plans through the task's models."""

from collections.abc import Iterator

from lsf.fusion.context import Behavior, Context, Strategy
from lsf.fusion.models import MazeModel


class Planning(Strategy):
    needs = (MazeModel,)

    def generate(self, context: Context) -> Iterator[Behavior]:
        return context.get(MazeModel).planners(context)
