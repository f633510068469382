"""LS-Freeing: a trained motion again, in a larger joint set that contains its own."""

import functools
from collections.abc import Iterator

from lsf.fusion.context import Context, Strategy
from lsf.fusion.motions import Motion, best_trained
from lsf.robots.joint_sets import JointSet
from lsf.tasks.motion import MotionTask


def larger_sets(task: MotionTask, joints: JointSet) -> list[str]:
    sets = task.machine.joint_sets
    return [name for name, other in sets.items() if other.size > joints.size and other.contains(joints)]


class Freeing(Strategy):
    needs = (Motion,)

    def generate(self, context: Context) -> Iterator[Motion]:
        task = context.task
        for motion in best_trained(context):
            assert isinstance(task, MotionTask)
            key = ("larger sets", motion.joints.name)
            for name in context.once(key, functools.partial(larger_sets, task, motion.joints)):
                yield motion.child(name, joints=task.setups[name]["joints"])
