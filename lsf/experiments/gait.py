"""What a recorded motion's joints and feet did over a few strides: the data of the report's gait plots."""

import mujoco
import numpy as np

from lsf.arrays import Floats, Store
from lsf.fusion.context import Behavior, Context
from lsf.robots.geometry import driven_joints
from lsf.worlds.outcome import Outcome
from lsf.worlds.trajectory import Trajectory

_STRIDES = 2
_MOST_MISMATCH = 0.15
"""A lag counts as a period if the joints differ by less than this share of what shorter lags give."""


def stride_period(trajectory: Trajectory) -> float | None:
    """Returns the seconds after which the joint angles repeat, or None if they do not."""
    rows, robot = trajectory.rows[len(trajectory.rows) // 4 :], trajectory.robot
    if robot is None or len(rows) < 8:
        return None
    angles = _states(trajectory, rows)[0][:, robot.joint_qpos]
    lags = np.arange(1, min(len(rows) // 2, 1000))
    errors = np.array([np.mean((angles[lag:] - angles[:-lag]) ** 2) for lag in lags])
    mismatch = errors * lags / (errors.cumsum() + 1e-12)
    dips = (errors[1:-1] <= errors[2:]) & (errors[1:-1] < errors[:-2]) & (mismatch[1:-1] < _MOST_MISMATCH)
    if not dips.any() or errors.max() < 1e-6:
        return None
    return float(rows[lags[1:-1][dips][0], 0] - rows[0, 0])


def typical_moment(trajectory: Trajectory, start: float, end: float) -> float:
    """The middle of that time; in a tour of commands, of the one that is held longest in it."""
    rows = trajectory.rows[(trajectory.rows[:, 0] >= start) & (trajectory.rows[:, 0] <= end)]
    if trajectory.actions and len(rows):
        labels, counts = np.unique(rows[:, 3], return_counts=True)
        return float(np.median(rows[rows[:, 3] == labels[counts.argmax()], 0]))
    return (start + end) / 2


def _gait(trajectory: Trajectory) -> tuple[dict[str, list[str]], Store]:
    """Returns the names of the joints and of the bodies that touch the floor, and the arrays."""
    assert trajectory.scene is not None
    rows, model = trajectory.rows[:-1], trajectory.scene.model
    if period := stride_period(trajectory):
        start = typical_moment(trajectory, 0.0, rows[-1, 0]) // period * period
        rows = rows[(rows[:, 0] >= start) & (rows[:, 0] <= start + _STRIDES * period)]
    rows, data = rows[:: len(rows) // 300 + 1], mujoco.MjData(model)
    states, joints, gear = _states(trajectory, rows), driven_joints(model), model.actuator_gear[:, :1]
    torques, touching = [], np.zeros((len(rows), model.nbody), bool)
    for index, state in enumerate(zip(*states, strict=True)):
        data.qpos, data.qvel, data.ctrl = state
        mujoco.mj_forward(model, data)
        torques.append(data.qfrc_actuator[model.jnt_dofadr[joints]])
        bodies = model.body_weldid[model.geom_bodyid[data.contact.geom]]
        touching[index, bodies[bodies.min(axis=1, initial=1) == 0]] = True
    feet = np.flatnonzero(touching[:, 1:].any(axis=0)) + 1
    names = {
        "joints": [model.joint(joint).name for joint in joints],
        "feet": [model.body(foot).name or f"body {foot}" for foot in feet],
    }
    # A row does not hold the state of a servo that lags, from which its torque would follow.
    known = {} if model.na or model.nhistory else {"gait/torques": np.array(torques, np.float32)}
    return names, known | {
        "gait/time": rows[:, 0],
        "gait/touching": touching[:, feet],
        "gait/angles": states[0][:, model.jnt_qposadr[joints]].astype(np.float32),
        "gait/angle_limits": model.jnt_range[joints] * model.jnt_limited[joints, None],
        "gait/torque_limits": np.sort(model.actuator_forcerange * gear)
        * model.actuator_forcelimited[:, None],
    }


def _states(trajectory: Trajectory, rows: Floats) -> list[Floats]:
    """qpos, qvel and ctrl, with which a row ends."""
    assert trajectory.scene is not None
    model = trajectory.scene.model
    return np.split(rows, np.cumsum([model.nu, model.nv, model.nq])[::-1] * -1, axis=1)[1:]


def note_gait(context: Context) -> None:
    """Plays a finished motion once more, and leaves its gait in the record."""
    record = context.record
    behavior = next(each for each in record.all(Behavior) if each.name == record.champion)
    trajectory = context.task.record(context, behavior, np.random.default_rng(0), False)
    if trajectory.outcome != Outcome.DIVERGED and len(trajectory.rows) > 2:
        record.about["gait"], arrays = _gait(trajectory)
        record.arrays.update(arrays)
