"""LS-Accelerating: a trained motion again, faster."""

from collections.abc import Iterator

from lsf.fusion.context import Context, Strategy
from lsf.tasks.joints import Motion, best_trained


class Accelerating(Strategy):
    needs = (Motion,)

    def generate(self, context: Context) -> Iterator[Motion]:
        for motion in best_trained(context):
            yield from motion.accelerated(context)
