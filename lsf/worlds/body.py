"""A MuJoCo robot in its scene, stepped from compiled code. This is the physics and nothing else."""

from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.pointers import keep_alive
from lsf.robots.robot import Robot
from lsf.worlds.mujoco_api import (
    mj_getState,
    mj_kinematics,
    mj_resetData,
    mj_setState,
    mj_step,
    stop_profiling,
)

_DIVERGENCE_WARNINGS = slice(int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADCTRL) + 1)
_WHOLE_STATE = int(mujoco.mjtState.mjSTATE_INTEGRATION)


@compiled
class Body(NamedTuple):
    """The arrays are MuJoCo's own."""

    model: int
    data: int
    owner: NDArray[np.uint8]
    qpos: Floats
    qvel: Floats
    ctrl: Floats
    warnings: NDArray[np.int32]
    joints: Ints
    """Where each servo's joint is in `qpos`."""
    state_size: int

    @classmethod
    def of(cls, robot: Robot, data: mujoco.MjData) -> Body:
        model = data.model
        stop_profiling()
        return cls(
            model=model._address,
            data=data._address,
            owner=keep_alive(model, data),
            qpos=data.qpos,
            qvel=data.qvel,
            ctrl=data.ctrl,
            warnings=data.warning.number[_DIVERGENCE_WARNINGS],
            joints=robot.joint_qpos,
            state_size=mujoco.mj_stateSize(model, _WHOLE_STATE),
        )

    @kernel
    def place(self, pose: Floats, noise: float, rng: np.random.Generator) -> None:
        """Starts afresh from `pose`, with each joint off it by up to `noise`."""
        mj_resetData(self.model, self.data)
        for i in range(len(pose)):
            self.qpos[i] = pose[i]
        for joint in self.joints:
            self.qpos[joint] += noise * (2.0 * rng.random() - 1.0)
        mj_kinematics(self.model, self.data)

    @kernel
    def integrate(self) -> None:
        """One physics step."""
        mj_step(self.model, self.data)

    @kernel
    def diverged(self) -> bool:
        """MuJoCo resets a simulation that blows up, and leaves only a warning to tell of it."""
        count = 0
        for warning in self.warnings:
            count += warning
        return count > 0

    @kernel
    def save(self, saved: Floats) -> None:
        mj_getState(self.model, self.data, saved.ctypes.data, _WHOLE_STATE)

    @kernel
    def restore(self, saved: Floats) -> None:
        mj_setState(self.model, self.data, saved.ctypes.data, _WHOLE_STATE)
