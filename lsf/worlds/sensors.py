"""Reads a robot's state from MuJoCo's arrays, once per control tick."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, helper, kernel
from lsf.robots import mjcf
from lsf.robots.robot import Robot
from lsf.worlds.scene import Scene
from lsf.worlds.state import Record

SMOOTHING_SECONDS = 1 / 8
"""The time constant of `smooth_velocity`, by which a walk's miss is measured."""
# The author's contact flag: a second-order low-pass filter over the raw signal, and a threshold.
_FILTER_RATE, _FILTER_QUALITY, _FILTER_THRESHOLD = math.tau * 10.0, 0.8, 0.1
_TOUCH = "lsf_touch_{}"
_ROOT, _HEAD, _ANY, _FIRST_FOOT = range(4)


class Foot(NamedTuple):
    body: str
    point: Floats
    up: Floats
    """Both in that body's frame."""
    rest_height: float


def with_touch_sensors(scene: Scene, robot: Robot, feet: Sequence[Foot]) -> Scene:
    """Adds sensors that count the floor's contacts with the trunk, the head, any link, and each foot."""
    root = mjcf.parse(scene.xml)
    section = mjcf.add(root, "sensor")
    # The floor never touches the world, which stands in for a missing head.
    parts = [{"body2": robot.trunk}, {"body2": robot.head or "world"}, {"subtree2": robot.root}]
    for index, part in enumerate([*parts, *({"body2": foot.body} for foot in feet)]):
        mjcf.add(section, "contact", name=_TOUCH.format(index), geom1=scene.floor, data="found", **part)
    xml = mjcf.write(root)
    return dataclasses.replace(scene, xml=xml, model=mjcf.compile_model(xml, scene.assets))


@helper
def _along(rotation: Floats, row: int, axis: Floats) -> float:
    return rotation[3 * row] * axis[0] + rotation[3 * row + 1] * axis[1] + rotation[3 * row + 2] * axis[2]


@helper
def _turn_between(before: Floats, after: Floats) -> float:
    """The rotation about the vertical between two close orientations. It holds even when upright."""
    sine = 0.0
    for column in range(3):
        sine += after[3 + column] * before[column] - after[column] * before[3 + column]
    return math.asin(min(max(sine / 2, -1.0), 1.0))


@compiled
class Sensors(NamedTuple):
    xpos: Floats
    xmat: Floats
    qpos: Floats
    qvel: Floats
    torques: Floats
    sensordata: Floats
    mass_centre: Floats
    spin: Floats
    """The root's angular velocity. All these arrays are MuJoCo's own."""
    spin_axes: Floats
    """The robot's axes in the frame of `spin`."""
    planar: bool
    root: int
    axes: Floats
    """The robot's axes in the root's frame."""
    sky: Floats
    """Against gravity, which on a slope is not the floor's normal."""
    joint_qpos: Ints
    joint_dofs: Ints
    touch: Ints
    """Where the touch sensors are in `sensordata`; empty if the scene has none."""
    foot_bodies: Ints
    foot_points: Floats
    """Rows of a Foot's point, its height at rest, and its up."""
    last_rotation: Floats

    @classmethod
    def of(cls, robot: Robot, data: mujoco.MjData, feet: Sequence[Foot]) -> Sensors:
        model, axes = data.model, robot.axes
        root, names = model.body(robot.root).id, map(_TOUCH.format, range(_FIRST_FOOT + len(feet)))
        sensors = [mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SENSOR, name) for name in names]
        joints = [model.jnt_qposadr.tolist().index(each) for each in robot.joint_qpos]
        return cls(
            data.xpos,
            data.xmat,
            data.qpos,
            data.qvel,
            data.qfrc_actuator,
            data.sensordata,
            data.subtree_com[root],
            # A planar root spins about the world's y, which is its own left.
            spin=data.cvel[root, :3] if robot.planar else data.qvel[3:6],
            spin_axes=np.eye(3) if robot.planar else axes,
            planar=robot.planar,
            root=root,
            axes=axes,
            sky=-model.opt.gravity / np.linalg.norm(model.opt.gravity),
            joint_qpos=robot.joint_qpos,
            joint_dofs=model.jnt_dofadr[joints].astype(np.int64),
            touch=model.sensor_adr[sensors if min(sensors) >= 0 else []].astype(np.int64),
            foot_bodies=np.array([model.body(foot.body).id for foot in feet], np.int64),
            foot_points=np.array([(*foot.point, foot.rest_height, *foot.up) for foot in feet]).reshape(-1, 7),
            last_rotation=np.zeros(9),
        )

    @kernel
    def restart(self, state: Record) -> None:
        """Reads a robot that has just been placed."""
        self.read(state)
        state.ticks, state.yaw = 0, 0.0
        state.moved_x = state.moved_y = state.turned = state.climb = 0.0
        state.root_contact = state.head_contact = state.body_contact = 0.0
        for i in range(2):
            state.contact_level[i] = state.contact_slope[i] = 0.0
        for i in range(3):
            state.velocity[i] = state.smooth_velocity[i] = 0.0
        for i in range(state.feet):
            state.foot_speed[i] = state.air_time[i] = state.landed_after[i] = 0.0

    @kernel
    def filter_contacts(self, state: Record, seconds: float, is_first: bool) -> None:
        """Takes in one physics step. A flag is raised if it was at any step since the tick's first."""
        if is_first:
            state.root_contact = state.head_contact = 0.0
        for i in range(min(len(self.touch), _ANY)):
            level, slope = state.contact_level[i], state.contact_slope[i]
            slope += seconds * _FILTER_RATE**2 * ((self.sensordata[self.touch[i]] > 0.0) - level)
            slope /= 1.0 + seconds * _FILTER_RATE / _FILTER_QUALITY
            state.contact_level[i], state.contact_slope[i] = level + seconds * slope, slope
            if level > _FILTER_THRESHOLD and i == _ROOT:
                state.root_contact = 1.0
            if level > _FILTER_THRESHOLD and i == _HEAD:
                state.head_contact = 1.0

    @kernel
    def read(self, state: Record) -> None:
        """Brings `state` forward by one tick."""
        state.ticks += 1
        self._read_root(state)
        self._read_feet(state)
        for i in range(state.joints):
            state.joint_pos[i] = self.qpos[self.joint_qpos[i]]
            state.joint_vel[i] = self.qvel[self.joint_dofs[i]]
            state.torque[i] = self.torques[self.joint_dofs[i]]

    @kernel
    def _read_root(self, state: Record) -> None:
        position, rotation, axes, sky = self.xpos[self.root], self.xmat[self.root], self.axes, self.sky
        state.moved_x, state.moved_y = position[0] - state.x, position[1] - state.y
        state.climb = (position[2] - state.height) / state.period
        state.x, state.y, state.height = position[0], position[1], position[2]
        state.turned = _turn_between(self.last_rotation, rotation)
        state.yaw += state.turned
        for i in range(9):
            self.last_rotation[i] = rotation[i]
        state.ahead_x, state.ahead_y = _along(rotation, 0, axes[0]), _along(rotation, 1, axes[0])
        # A planar robot that pitches past the vertical has not turned round.
        state.heading = 0.0 if self.planar else math.atan2(state.ahead_y, state.ahead_x)
        state.roll = math.asin(min(abs(_along(rotation, 2, axes[1])), 1.0))
        state.tilt = math.acos(min(max(_along(rotation, 2, axes[2]), -1.0), 1.0))

        cos, sin = math.cos(state.heading), math.sin(state.heading)
        state.velocity[0] = (cos * state.moved_x + sin * state.moved_y) / state.period
        state.velocity[1] = (cos * state.moved_y - sin * state.moved_x) / state.period
        state.velocity[2] = state.turned / state.period
        share = min(state.period / SMOOTHING_SECONDS, 1.0)
        for i in range(3):
            state.smooth_velocity[i] += share * (state.velocity[i] - state.smooth_velocity[i])
            state.gravity[i] = -sky[0] * _along(rotation, 0, axes[i]) - sky[2] * _along(rotation, 2, axes[i])
            state.mass_centre[i] = self.mass_centre[i]
            state.gyro[i] = _along(self.spin, 0, self.spin_axes[i])

    @kernel
    def _read_feet(self, state: Record) -> None:
        felt = len(self.touch) > 0
        elsewhere = self.sensordata[self.touch[_ANY]] if felt else 0.0
        for i in range(state.feet):
            origin, rotation = self.xpos[self.foot_bodies[i]], self.xmat[self.foot_bodies[i]]
            point = self.foot_points[i]
            x, y = origin[0] + _along(rotation, 0, point), origin[1] + _along(rotation, 1, point)
            state.foot_speed[i] = math.hypot(x - state.foot_x[i], y - state.foot_y[i]) / state.period
            state.foot_x[i], state.foot_y[i] = x, y
            state.foot_height[i] = origin[2] + _along(rotation, 2, point) - point[3]
            state.foot_level[i] = _along(rotation, 2, point[4:])
            contacts = self.sensordata[self.touch[_FIRST_FOOT + i]] if felt else 0.0
            elsewhere -= contacts
            state.foot_contact[i] = contacts > 0.0
            state.landed_after[i] = state.air_time[i] if contacts else 0.0
            state.air_time[i] = 0.0 if contacts else state.air_time[i] + state.period
        state.body_contact = elsewhere > 0.0
