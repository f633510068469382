"""LS-Hierarchy: an action space whose actions run the motions that other tasks have learned."""

from collections.abc import Iterator

from lsf.fusion.context import Context, Strategy
from lsf.fusion.needs import Roles
from lsf.tasks.repertoire import Repertoire, sources


class Hierarchy(Strategy):
    supplementary = True
    needs = (Roles,)

    def generate(self, context: Context) -> Iterator[Repertoire]:
        machine = context.get(Roles).machine
        if any(context.record.all(Repertoire)):
            return
        if motions := sources(context.library, machine.identity):
            yield Repertoire.of(motions, context.get(Roles).passage)
        else:
            name = machine.name
            context.record.note(
                f"{name} has no motions to act with: run `lsf pretrain --robot {name}.xml`, and name "
                "its folder with --library"
            )
