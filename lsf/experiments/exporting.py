"""Writes a run's learned motion as an ONNX file."""

from pathlib import Path

from lsf.control.export import to_onnx
from lsf.errors import InputError
from lsf.experiments.folder import Run
from lsf.experiments.plan import Plan
from lsf.experiments.replay import revive, task_index
from lsf.files import write_file
from lsf.tasks.joints import Joints, Motion


def motion_index(run: Run, task: str | None, commanded: bool = False) -> int:
    """The index of the named task; by default of the last walk, or else of the last motion."""
    tasks = run.experiment.tasks
    motions = [index for index, each in enumerate(tasks) if each.recipe]
    walks = [index for index, each in enumerate(tasks) if each.recipe and each.recipe.commanded]
    suitable, what = (walks, "takes commands") if commanded else (motions, "is a motion of a robot's joints")
    if not suitable:
        raise InputError(f"no task of {run.path} {what}; `lsf pretrain walk` learns one")
    index = (walks or suitable)[-1] if task is None else task_index(run, task)
    if index not in suitable:
        raise InputError(f"name a task that {what}: {', '.join(tasks[each].name for each in suitable)}")
    return index


def export_motion(run: Run, plan: Plan, task: str | None, method: str | None, number: int, out: Path) -> Path:
    if out.suffix.lower() != ".onnx" or out.is_dir():
        raise InputError(f"--out names the controller's file, ending in .onnx, which {out} is not")
    revived = revive(run, plan, motion_index(run, task), method, number)
    joints, motion = revived.context.get(Joints), revived.behavior
    assert isinstance(motion, Motion)
    controller, speeds = (
        motion.compiled_controller(joints.machine),
        motion.setup.get("command_range", [0.0] * 3),
    )
    write_file(out, to_onnx(controller, joints.machine, joints.recipe.pose, speeds))
    return out
