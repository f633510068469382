"""LS-Accelerating: a copy of a trained motion whose movements take less time."""

from collections.abc import Iterator

from lsf.fusion.context import Context, Strategy
from lsf.fusion.motions import Motion, best_trained


class Accelerating(Strategy):
    needs = (Motion,)

    def generate(self, context: Context) -> Iterator[Motion]:
        for motion in best_trained(context):
            yield motion.child(
                "faster", slowness=motion.setup["slowness"] * context.settings.motion.acceleration
            )
