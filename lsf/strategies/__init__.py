"""The learning strategies, one file each."""

from lsf.fusion.context import Strategy
from lsf.strategies.accelerating import Accelerating
from lsf.strategies.feedback import FeedbackStrategy
from lsf.strategies.freeing import Freeing
from lsf.strategies.gait import GaitStrategy
from lsf.strategies.hierarchy import Hierarchy
from lsf.strategies.keyframes import KeyframeStrategy
from lsf.strategies.linear import Linear
from lsf.strategies.model import ModelStrategy
from lsf.strategies.planning import Planning
from lsf.strategies.scratch import Scratch
from lsf.strategies.steering import Steering
from lsf.strategies.table import Table
from lsf.strategies.translation import Translation

STRATEGIES: dict[str, type[Strategy]] = {
    "scratch": Scratch,
    "gait": GaitStrategy,
    "feedback": FeedbackStrategy,
    "linear": Linear,
    "keyframes": KeyframeStrategy,
    "steering": Steering,
    "accelerating": Accelerating,
    "freeing": Freeing,
    "hierarchy": Hierarchy,
    "model": ModelStrategy,
    "planning": Planning,
    "translation": Translation,
    "table": Table,
}
