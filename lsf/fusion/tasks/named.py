"""The tasks that an experiment names with `world = "..."`."""

from collections.abc import Mapping
from typing import Any

from lsf.errors import unknown
from lsf.fusion.context import Task
from lsf.fusion.settings import Settings
from lsf.fusion.tasks.tabular import TABULAR_TASKS


def named_task(name: str, world: str, settings: Settings, extensions: Mapping[str, Any]) -> Task:
    if world in TABULAR_TASKS:
        return TABULAR_TASKS[world](name)
    raise unknown("world", world, TABULAR_TASKS)
