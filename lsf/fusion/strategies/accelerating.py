"""LS-Accelerating: a copy of a trained motion whose movements take less time."""

from collections.abc import Iterator

from lsf.fusion.context import Context, Strategy
from lsf.fusion.tasks.motion import Motion


class Accelerating(Strategy):
    def generate(self, context: Context) -> Iterator[Motion]:
        settings = context.settings
        for motion in context.record.all(Motion):
            if motion.standing.trained_enough(settings.selection):
                yield motion.child("faster", slowness=motion.setup["slowness"] * settings.motion.acceleration)
