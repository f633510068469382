"""The learning strategies, one file each."""

from lsf.fusion.context import Strategy
from lsf.fusion.strategies.accelerating import Accelerating
from lsf.fusion.strategies.freeing import Freeing
from lsf.fusion.strategies.gait import GaitStrategy
from lsf.fusion.strategies.hierarchy import Hierarchy
from lsf.fusion.strategies.model import ModelStrategy
from lsf.fusion.strategies.planning import Planning
from lsf.fusion.strategies.scratch import Scratch
from lsf.fusion.strategies.table import Table
from lsf.fusion.strategies.translation import Translation

STRATEGIES: dict[str, type[Strategy]] = {
    "scratch": Scratch,
    "gait": GaitStrategy,
    "accelerating": Accelerating,
    "freeing": Freeing,
    "hierarchy": Hierarchy,
    "model": ModelStrategy,
    "planning": Planning,
    "translation": Translation,
    "table": Table,
}
