"""A robot that takes servo targets and gives observations, one control tick at a time."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.compiling import compiled, kernel
from lsf.conditions import Disturbances
from lsf.robots.robot import Robot
from lsf.worlds.body import Body
from lsf.worlds.events import Events, Variation
from lsf.worlds.scene import Scene
from lsf.worlds.sensors import Foot, Sensors
from lsf.worlds.state import OBSERVATION, STATE
from lsf.worlds.world import Recorder

HEADING, YAW, TILT, QPOS = range(4, 8)
"""Columns of a recorded row. qvel and ctrl follow qpos; the controls are held until the next row."""

_CALM = Disturbances()


class Starts(NamedTuple):
    """Each episode starts from one row of `poses`, with the joints disturbed by up to `noise` radians."""

    poses: Floats
    noise: float


@compiled
class Simulation(NamedTuple):
    body: Body
    sensors: Sensors
    events: Events
    starts: Starts
    period: float
    """Of a control tick (s)."""
    steps_per_tick: int
    state: np.ndarray
    observation: np.ndarray
    """Arrays of one STATE and one OBSERVATION."""
    queue: Floats
    """The last ticks' targets, in a ring, for a delay to read from."""
    recorder: Recorder

    @classmethod
    def of(
        cls,
        robot: Robot,
        scene: Scene,
        starts: Starts,
        period: float | None = None,
        disturbances: Disturbances = _CALM,
        variation: float = 0.0,
        pose: str = "home",
        feet: Sequence[Foot] = (),
    ) -> Simulation:
        """With `variation`, each episode has physics of its own, and a delay of up to the stated one."""
        model = copy.copy(scene.model) if variation else scene.model
        data, timestep = mujoco.MjData(model), model.opt.timestep
        steps, delay = max(1, round((period or robot.tick) / timestep)), round(disturbances.delay / timestep)
        varied = Variation.of(model, variation)
        events = Events(
            varied,
            disturbances.pushes,
            robot.planar,
            disturbances.sensor_noise,
            delays=(0 if variation else delay, delay),
            drawn=np.zeros(len(varied.ranges) + 1),
        )
        state, observation = np.zeros(1, STATE), np.zeros(1, OBSERVATION)
        data.qpos = robot.poses[pose]
        mujoco.mj_kinematics(model, data)
        constants = {
            "joints": model.nu,
            "feet": len(feet),
            "period": steps * timestep,
            "length": robot.length,
            "time_scale": robot.time_scale,
            "weight": model.body(robot.root).subtreemass[0] * np.linalg.norm(model.opt.gravity),
            "standing_height": data.body(robot.root).xpos[2],
        }
        by_joint = (
            {}
            if robot.wheeled
            else {
                "rest": robot.rest_targets(pose),
                "low": robot.target_low,
                "high": robot.target_high,
                "torque_limit": np.abs(robot.torque_range).max(axis=1),
            }
        )
        for name, value in constants.items():
            state[name] = value
        for name, values in by_joint.items():
            state[name][0, : model.nu] = values
        observation["joints"] = model.nu
        return cls(
            Body.of(robot, data),
            Sensors.of(robot, data, feet),
            events,
            starts,
            steps * timestep,
            steps,
            state,
            observation,
            np.zeros((math.ceil(delay / steps) + 1, model.nu)),
            Recorder.blank(0, QPOS + model.nq + model.nv + model.nu),
        )

    def recording(self, ticks: int) -> Simulation:
        """The same simulation, with room to record so many ticks."""
        return self._replace(recorder=Recorder.blank(ticks + 2, self.recorder.rows.shape[1]))

    def episode_arrays(self) -> tuple[np.ndarray, ...]:
        """All that an episode under way has changed, apart from MuJoCo's own state."""
        return self.state, self.observation, self.queue, self.events.drawn, self.sensors.last_rotation

    @kernel
    def reset(self, rng: np.random.Generator) -> None:
        """Nothing of the last episode is left, not even the solver's warm start."""
        state, poses = self.state[0], self.starts.poses
        self.events.draw_episode(rng)
        self.body.place(poses[int(rng.random() * len(poses))], self.starts.noise, rng)
        self.sensors.restart(state)
        for i in range(state.joints):
            state.target[i] = state.last_target[i] = state.joint_pos[i]
            for row in range(len(self.queue)):
                self.queue[row, i] = state.joint_pos[i]
        self.recorder.note_reset()
        self._observe(rng)

    @kernel
    def seconds(self) -> float:
        return self.state[0].ticks * self.period

    @kernel
    def advance(self, targets: Floats, label: int, rng: np.random.Generator) -> None:
        """One tick. `label` is the running action's index, for the recording."""
        body, state, queue, steps = self.body, self.state[0], self.queue, self.steps_per_tick
        for i in range(state.joints):
            state.last_target[i] = state.target[i]
            state.target[i] = queue[state.ticks % len(queue), i] = targets[i]
        self.events.maybe_push(body.qvel, self.period, rng)
        for step in range(steps):
            arrived = queue[(state.ticks + (step - int(self.events.drawn[-1])) // steps) % len(queue)]
            for i in range(len(arrived)):
                body.ctrl[i] = arrived[i]
            body.integrate()
            self.sensors.filter_contacts(state, self.period / steps, step == 0)
        self._record_controls(label)
        self.sensors.read(state)
        self._observe(rng)

    @kernel
    def _observe(self, rng: np.random.Generator) -> None:
        state, seen = self.state[0], self.observation[0]
        for i in range(3):
            seen.gravity[i], seen.gyro[i] = state.gravity[i], state.gyro[i]
        for i in range(state.joints):
            seen.joint_pos[i], seen.joint_vel[i] = state.joint_pos[i], state.joint_vel[i]
        seen.heading, seen.yaw = state.heading, state.yaw
        seen.world_vx, seen.world_vy = self.body.qvel[0], self.body.qvel[1]
        self.events.add_noise(seen, rng)
        self._record_state()

    @kernel
    def _record_state(self) -> None:
        index, qpos, qvel = self.recorder.next_row(), self.body.qpos, self.body.qvel
        if index >= 0:
            row, state = self.recorder.rows[index], self.state[0]
            row[0], row[1], row[2] = self.seconds(), state.x, state.y
            row[3] = self.recorder.rows[index - 1, 3] if index else 0.0
            row[HEADING], row[YAW], row[TILT] = state.heading, state.yaw, state.tilt
            for i in range(len(qpos)):
                row[QPOS + i] = qpos[i]
            for i in range(len(qvel)):
                row[QPOS + len(qpos) + i] = qvel[i]

    @kernel
    def _record_controls(self, label: int) -> None:
        index, ctrl = self.recorder.last_row(), self.body.ctrl
        if index >= 0:
            row = self.recorder.rows[index]
            row[3] = label
            for i in range(len(ctrl)):
                row[len(row) - len(ctrl) + i] = ctrl[i]
