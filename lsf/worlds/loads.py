"""Puts a scene on a slope, and a load on its robot."""

import dataclasses
import math

import numpy as np

from lsf.robots import mjcf
from lsf.robots.robot import Robot
from lsf.worlds.scene import Scene


def under_load(scene: Scene, robot: Robot, slope: float, added_mass: float) -> Scene:
    """The scene on a slope, in degrees uphill along +x, with `added_mass` at the trunk's centre of mass."""
    if not (slope or added_mass):
        return scene
    root, model, angle = mjcf.parse(scene.xml), scene.model, math.radians(slope)
    gravity = model.opt.gravity[2] * np.array([math.sin(angle), 0.0, math.cos(angle)])
    mjcf.set_options(root, gravity=mjcf.numbers(gravity))
    if added_mass:
        trunk = next(body for body in root.iter("body") if body.get("name") == robot.trunk)
        inertia = [0.4 * added_mass * (0.05 * robot.length) ** 2] * 3
        load = mjcf.add(trunk, "body", pos=model.body(robot.trunk).ipos)
        mjcf.add(load, "inertial", pos=[0, 0, 0], mass=added_mass, diaginertia=inertia)
    xml = mjcf.write(root)
    return dataclasses.replace(scene, xml=xml, model=mjcf.compile_model(xml, scene.assets))
