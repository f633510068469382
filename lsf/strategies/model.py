"""LS-Model: a dynamics and a reward model for a maze. MixFS starts from an earlier task's A_a and d_a."""

from collections.abc import Iterator

import numpy as np

from lsf.arrays import Store
from lsf.fusion.context import Context, Strategy
from lsf.fusion.models import MazeModel
from lsf.fusion.needs import Places, Poses
from lsf.strategies.dyna import PaperModel
from lsf.strategies.navigating import EvidenceMap


def rescaled(source: Store, ratio: float) -> Store:
    """A_a and d_a for a maze whose corridors are `ratio` times as many units wide."""
    units = np.ones(source["d"].shape[1])
    units[:2] = ratio
    return {"A": source["A"] * units[:, None] / units, "d": source["d"] * units}


class ModelStrategy(Strategy):
    supplementary = True
    needs = (Poses,)

    def generate(self, context: Context) -> Iterator[MazeModel]:
        settings = context.settings.model
        if context.find(MazeModel):
            return
        model = (EvidenceMap if settings.kind == "evidence" else PaperModel)(settings.kind)
        for record in context.library if settings.carry and settings.kind != "simple" else ():
            source = record.modules.get(settings.kind)
            if source is None or record.robot != context.record.robot:
                continue
            if record.about["action_space"] != context.record.about["action_space"]:
                context.record.note(f"passed over the model of {record.title}: it has other actions")
                continue
            if isinstance(model, EvidenceMap):
                model.carry_from(context, record)
            else:
                model.arrays = rescaled(source.arrays, context.get(Places).unit / record.about["corridor"])
            model.setup["carried_from"] = record.task
        yield model
