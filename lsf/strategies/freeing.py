"""LS-Freeing: a trained motion again, with more joints to move."""

from collections.abc import Iterator

from lsf.fusion.context import Context, Strategy
from lsf.tasks.joints import Motion, best_trained


class Freeing(Strategy):
    needs = (Motion,)

    def generate(self, context: Context) -> Iterator[Motion]:
        for motion in best_trained(context):
            yield from motion.freed(context)
