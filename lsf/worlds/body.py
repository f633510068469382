"""A MuJoCo robot in its scene, stepped from compiled code."""

from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.robots.robot import Robot
from lsf.worlds.gauge import Gauge
from lsf.worlds.mujoco_api import mj_kinematics, mj_resetData, mj_step, stop_profiling
from lsf.worlds.scene import Scene
from lsf.worlds.world import Recorder
from lsf.worlds.zones import Zones

_DIVERGENCE_WARNINGS = slice(int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADCTRL) + 1)


class Starts(NamedTuple):
    """Each episode starts from one row of `poses`, with the joints disturbed by up to `noise` radians."""

    poses: Floats
    noise: float


class Stride(NamedTuple):
    """How often the per-stride terms are measured, and the advance and turn that they aim at."""

    ticks: int = 2**62
    distance: float = 0.0
    angle: float = 0.0


class _Anchor(bytearray):
    """Keeps alive what a body knows only by address. A kernel can take no object, but an array on this."""

    def __init__(self, *objects: object) -> None:
        super().__init__(1)
        self.objects = objects


_OPEN_ENDED = Stride()
_TICKS, _ACTION = range(2)

HEADING, YAW, TILT, QPOS = range(4, 8)
"""Columns of the recorder. qvel and ctrl follow qpos; the controls are held until the next row."""


@compiled
class Body(NamedTuple):
    """The state arrays are MuJoCo's own."""

    model: int
    data: int
    anchor: NDArray[np.uint8]
    qpos: Floats
    qvel: Floats
    ctrl: Floats
    touching: Floats
    warnings: NDArray[np.int32]
    joints: Ints
    tick: float
    steps_per_tick: int
    starts: Starts
    stride: Stride
    gauge: Gauge
    zones: Zones
    earned: Floats
    """From zones, since the current action began."""
    counters: Ints
    recorder: Recorder

    @classmethod
    def of(
        cls,
        robot: Robot,
        scene: Scene,
        starts: Starts,
        zones: Zones,
        stride: Stride = _OPEN_ENDED,
    ) -> Body:
        model, data = scene.model, mujoco.MjData(scene.model)
        stop_profiling()
        root = model.body(robot.root).id
        steps = max(1, round(robot.tick / model.opt.timestep))
        tick = steps * model.opt.timestep
        return cls(
            model=model._address,
            data=data._address,
            anchor=np.frombuffer(_Anchor(model, data), np.uint8),
            qpos=data.qpos,
            qvel=data.qvel,
            ctrl=data.ctrl,
            touching=data.sensordata,
            warnings=data.warning.number[_DIVERGENCE_WARNINGS],
            joints=robot.joint_qpos,
            tick=tick,
            steps_per_tick=steps,
            starts=starts,
            stride=stride,
            gauge=Gauge.of(robot, data.xpos[root], data.xmat[root]),
            zones=zones,
            earned=np.zeros(1),
            counters=np.zeros(2, np.int64),
            recorder=Recorder.blank(0, QPOS + model.nq + model.nv + model.nu),
        )

    def recording(self, ticks: int) -> Body:
        """The same body, with room on its recorder."""
        return self._replace(recorder=Recorder.blank(ticks + 2, self.recorder.rows.shape[1]))

    @kernel
    def reset(self, rng: np.random.Generator) -> None:
        """Nothing of the last episode is left, not even the solver's warm start."""
        mj_resetData(self.model, self.data)
        pose = self.starts.poses[int(rng.random() * len(self.starts.poses))]
        for i in range(len(pose)):
            self.qpos[i] = pose[i]
        for joint in self.joints:
            self.qpos[joint] += self.starts.noise * (2.0 * rng.random() - 1.0)
        mj_kinematics(self.model, self.data)
        self.counters[_TICKS] = 0
        self.gauge.restart()
        self.zones.rearm()
        self.recorder.note_reset()
        self._record_state()

    @kernel
    def seconds(self) -> float:
        return self.counters[_TICKS] * self.tick

    @kernel
    def ticks(self) -> int:
        return self.counters[_TICKS]

    @kernel
    def diverged(self) -> bool:
        """MuJoCo resets a simulation that blows up, and leaves only a warning to tell of it."""
        count = 0
        for warning in self.warnings:
            count += warning
        return count > 0

    @kernel
    def start_action(self, action: int) -> None:
        self.counters[_ACTION] = action
        self.earned[0] = 0.0
        self.gauge.begin_action()

    @kernel
    def hold(self) -> None:
        """Holds the controls for one tick."""
        self._record_controls()
        for _ in range(self.steps_per_tick):
            mj_step(self.model, self.data)
            self.gauge.feel(self.touching, self.tick / self.steps_per_tick)
        self.counters[_TICKS] += 1
        self.gauge.measure_tick()
        if self.counters[_TICKS] % self.stride.ticks == 0:
            self.gauge.measure_stride(self.stride.distance, self.stride.angle)
        self.earned[0] += self.zones.visit(self.gauge.position[0], self.gauge.position[1])
        self._record_state()

    @kernel
    def _record_state(self) -> None:
        index = self.recorder.next_row()
        if index >= 0:
            row, pose = self.recorder.rows[index], self.gauge.poses[0]
            row[0], row[1], row[2], row[3] = self.seconds(), pose["x"], pose["y"], self.counters[_ACTION]
            row[HEADING], row[YAW], row[TILT] = pose["heading"], pose["yaw"], pose["tilt"]
            for i in range(len(self.qpos)):
                row[QPOS + i] = self.qpos[i]
            for i in range(len(self.qvel)):
                row[QPOS + len(self.qpos) + i] = self.qvel[i]

    @kernel
    def _record_controls(self) -> None:
        index = self.recorder.last_row()
        if index >= 0:
            row = self.recorder.rows[index]
            row[3] = self.counters[_ACTION]
            for i in range(len(self.ctrl)):
                row[len(row) - len(self.ctrl) + i] = self.ctrl[i]
