"""LS-Hierarchy: an action space whose actions run the motions that other tasks have learned."""

from collections.abc import Iterator

from lsf.fusion.context import Context, Strategy
from lsf.fusion.library import OURS
from lsf.tasks.repertoire import Repertoire, motions_by_role
from lsf.tasks.robot_maze import RobotMazeTask


class Hierarchy(Strategy):
    supplementary = True

    def generate(self, context: Context) -> Iterator[Repertoire]:
        task = context.task
        for record in context.library:
            if record.about.get("role") and record.robot != task.robot and record.origin not in ("", OURS):
                context.record.note(
                    f"passed over the motions of {record.origin}: another robot learned them; "
                    "to use them, name that robot with --robot"
                )
        if not isinstance(task, RobotMazeTask) or task.actions(context):
            return
        if motions := motions_by_role(context.library, task.robot):
            yield Repertoire.of(motions)
        else:
            name = task.machine.name
            context.record.note(
                f"{name} has no motions to act with: run `lsf pretrain --robot {name}.xml`, and name "
                "its folder with --library"
            )
