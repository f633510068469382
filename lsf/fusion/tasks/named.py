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
    if world.startswith("gym:"):
        from lsf.fusion.tasks.gym import GymTask
        from lsf.fusion.tasks.gym_source import find_source

        return GymTask(name, world, find_source(world, extensions), settings.gym)
    raise unknown("world", world, [*TABULAR_TASKS, "gym:ID"])
