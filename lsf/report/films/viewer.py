"""Plays episodes in MuJoCo's viewer."""

import itertools
import sys
import time
from collections.abc import Sequence
from typing import Any

import mujoco

from lsf.errors import InputError
from lsf.report.films.files import FRAME_RATE
from lsf.report.films.options import FilmOptions
from lsf.report.films.panel import Take
from lsf.robots.robot import Robot
from lsf.worlds.drawing.frames import trail
from lsf.worlds.drawing.gl import has_display
from lsf.worlds.drawing.rendered import Puppet, add_trail

_PAUSE = 1.0


def check_live(options: FilmOptions) -> None:
    if options.out or options.size or options.every or options.window:
        raise InputError("--live writes no files; leave out --out, --size, --every and --window")
    if not has_display():
        raise InputError("--live needs a display, and there is none; leave it out to write a film")


def open_window(puppet: Puppet, robot: Robot, from_above: bool = False, **options: Any) -> Any:
    from mujoco import viewer

    try:
        window = viewer.launch_passive(
            puppet.model, puppet.data, show_left_ui=False, show_right_ui=False, **options
        )
    except RuntimeError as error:
        mend = "; run `mjpython -m lsf` in place of `lsf`" if sys.platform == "darwin" else ""
        raise InputError(f"MuJoCo's viewer cannot start: {error}{mend}") from None
    camera = window.cam
    camera.azimuth, camera.elevation, camera.distance = 90.0, -90.0, 2.5 * puppet.model.stat.extent
    if not from_above:
        camera.type = mujoco.mjtCamera.mjCAMERA_TRACKING
        camera.trackbodyid = puppet.model.body(robot.root).id
        camera.elevation, camera.distance = -50.0, 5 * robot.length
    return window


def play(takes: Sequence[Take], options: FilmOptions) -> None:
    """One after another and over again, in real time, until the window is closed."""
    scene, robot = takes[0].trajectory.scene, takes[0].trajectory.robot
    if scene is None or robot is None:
        raise InputError("MuJoCo's viewer shows only MuJoCo robots; leave out --live to write a film")
    puppet = Puppet(scene.model)
    with open_window(puppet, robot, from_above=options.camera == "top") as window:
        for take in itertools.cycle(takes):
            start = time.monotonic()
            while (now := time.monotonic() - start) < take.seconds + _PAUSE:
                if not window.is_running():
                    return
                rows = take.until(now)
                with window.lock():
                    puppet.pose(rows[-1])
                    window.user_scn.ngeom = 0
                    # With a shadow map, a line is drawn twice, and the colours add up.
                    add_trail(window.user_scn, trail(rows), robot.length, 3.0, shade=0.55)
                window.set_texts((None, None, f"{take.title}\n{take.status(now)}".replace("·", "-"), None))
                window.sync()
                time.sleep(1 / FRAME_RATE)
