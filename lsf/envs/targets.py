"""The motor of the motion environments."""

from typing import NamedTuple

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.worlds.body import Body


@compiled
class Targets(NamedTuple):
    """Its one action holds, for a tick, the servo targets that were written in `body.ctrl`."""

    body: Body
    state: Floats

    @kernel
    def observe(self) -> None:
        """The environment reads the body itself."""

    @kernel
    def perform(self, action: int, last_tick: int) -> None:
        self.body.hold()
