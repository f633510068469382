"""Steers a walking robot: by a table of commands into a film, or by keyboard in MuJoCo's viewer."""

import time
from pathlib import Path

import numpy as np

from lsf.arrays import Floats
from lsf.experiments.replay import Revived
from lsf.report.films.files import FRAME_RATE
from lsf.report.films.panel import Take
from lsf.report.films.viewer import open_window
from lsf.tasks.command_table import read_orders
from lsf.tasks.driving import Driver, Order
from lsf.tasks.joints import Motion
from lsf.tasks.motion import MotionTask
from lsf.worlds.drawing.rendered import Puppet
from lsf.worlds.simulation import QPOS

_UP, _DOWN, _LEFT, _RIGHT, _BACKSPACE = 265, 264, 263, 262, 259
"""GLFW's key codes. The viewer has its own uses for the letters."""
_NUDGES = {
    _UP: (1, 0, 0),
    _DOWN: (-1, 0, 0),
    ord(","): (0, 1, 0),
    ord("."): (0, -1, 0),
    _LEFT: (0, 0, 1),
    _RIGHT: (0, 0, -1),
}
_PRESSES_TO_FULL = 4
_HELP = "Up, Down: speed\nLeft, Right: turn\n, and . : sidestep\nSpace: stop\nBackspace: start again"


def describe(command: Floats) -> str:
    return "vx {:g}  vy {:g}  yaw {:g}".format(*np.round(command, 2) + 0.0)


def steered(command: Floats, key: int, largest: Floats) -> Floats:
    """The command after a key press."""
    nudged = command + largest * _NUDGES.get(key, (0, 0, 0)) / _PRESSES_TO_FULL
    return np.clip(nudged, -largest, largest) * (key not in (ord(" "), _BACKSPACE))


def drive_by_table(revived: Revived, commands: Path) -> Take:
    task, orders = revived.context.task, read_orders(commands, revived.behavior.setup["command_range"])
    assert isinstance(task, MotionTask)
    names = tuple(describe(np.array(order.command)) for order in orders)
    return Take(task.drive(revived.context, revived.behavior, orders, names, revived.rng), task.name)


def drive_by_keyboard(revived: Revived) -> None:
    """Until the window is closed."""
    task, motion, keys = revived.context.task, revived.behavior, list[int]()
    assert isinstance(task, MotionTask) and isinstance(motion, Motion)
    controller, largest = motion.compiled_controller(task.machine), np.array(motion.setup["command_range"])
    ground = task.test_ground(revived.context, controller.period, 0.0)
    puppet, env, command = Puppet(ground.scene.model), ground.env(), np.zeros(3)
    driver = Driver(env, controller, revived.rng)
    driver.follow(Order(controller.period))  # It compiles before the window opens.
    with open_window(puppet, task.machine, key_callback=keys.append) as window:
        while window.is_running():
            due = (
                time.monotonic()
                + (ticks := max(1, round(1 / FRAME_RATE / controller.period))) * controller.period
            )
            while keys:
                command = steered(command, key := keys.pop(0), largest)
                driver = Driver(env, controller, revived.rng) if key == _BACKSPACE else driver
            driver.follow(Order((driver.ticks + ticks) * controller.period, command))
            with window.lock():
                puppet.pose(np.concatenate([np.zeros(QPOS), env.simulation.body.qpos]))
            window.set_texts((None, None, f"{describe(command)}\n\n{_HELP}", None))
            window.sync()
            time.sleep(max(0.0, due - time.monotonic()))
