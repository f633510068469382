"""The tasks that an experiment names with `world = "..."`."""

from collections.abc import Mapping
from typing import Any

from lsf.errors import unknown
from lsf.fusion.context import Task
from lsf.fusion.settings import Settings


def named_task(name: str, world: str, settings: Settings, extensions: Mapping[str, Any]) -> Task:
    raise unknown("world", world, [])
