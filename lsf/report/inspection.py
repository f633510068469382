"""What lsf understood of a robot's file, as text and as a picture."""

from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.files import replacing
from lsf.robots import geometry
from lsf.robots.geometry import ROOT
from lsf.robots.poses import STANDING
from lsf.robots.robot import Robot
from lsf.robots.servos import Servo

_MARK = "lsf inspect"
_PANEL, _FINE = 400, 2
"""A view's side in pixels, and how many times finer it is drawn."""
_VIEWS = {
    "from its right": [(1, 0, 0), (0, 0, 1)],
    "from the front": [(0, 1, 0), (0, 0, 1)],
    "from above": [(1, 0, 0), (0, 1, 0)],
}
_ANGLES = np.linspace(0, 2 * np.pi, 96, endpoint=False)
_INK, _SHELL, _FOOT, _JOINT = (40, 44, 52), (150, 170, 196, 110), (235, 140, 30, 230), (205, 45, 85)


@dataclass(frozen=True)
class Inspection:
    text: str
    picture: Path

    def __str__(self) -> str:
        return f"{self.text}\n{self.picture}"


def inspect_robot(robot: Robot, out: Path | None) -> Inspection:
    """Writes the picture to `out`, or under runs/inspect/. It replaces an earlier one, and no other file."""
    path = out or Path("runs", "inspect", f"{robot.name}.png")
    if path.suffix.lower() != ".png":
        raise InputError(f"the picture is a .png file; name it {path.stem or 'robot'}.png")
    if path.exists() and not (path.is_file() and _MARK.encode() in path.read_bytes()):
        raise InputError(f"{path} exists and is not a picture from `lsf inspect`; name another --out")
    info = PngImagePlugin.PngInfo()
    info.add_text("Software", _MARK)
    with replacing(path) as draft:
        picture(robot).save(draft, "PNG", pnginfo=info)
    return Inspection(description(robot), path)


def _poses_shown(robot: Robot) -> dict[str, str]:
    """The rest pose, and the standing one if that is another, each with the name that the user knows."""
    differs = STANDING in robot.poses and not np.allclose(
        robot.poses[STANDING], robot.poses["home"], atol=1e-6
    )
    return {"home": robot.settings.pose or "home"} | ({STANDING: STANDING} if differs else {})


def description(robot: Robot) -> str:
    kind = "wheeled" if robot.wheeled else "planar" if robot.planar else "legged"
    rows = [
        ["mass", f"{robot.mass:.4g}"],
        ["length", f"{robot.length:g}"],
        ["gravity", f"{robot.gravity:g}"],
        ["time scale", f"{robot.time_scale:g}"],
        ["step", f"{robot.timestep:.3g} s, with a control tick of {robot.tick:.3g} s"],
        ["root", robot.root],
        ["keyframes", ", ".join(robot.poses)],
    ]
    if robot.wheeled:
        rows += [["forward", _axis(robot.forward)], ["wheels", ", ".join(robot.joints)]]
        return "\n".join([f"{robot.name}: a {kind} robot", *_table(rows)])
    rows.append(["joint sets", ", ".join(f"{name} ({each.size})" for name, each in robot.joint_sets.items())])
    lines = [
        f"{robot.name}: a {kind} robot with {len(robot.joints)} servos, in its file's units",
        *_table(rows),
    ]
    for pose, name in _poses_shown(robot).items():
        lines += ["", f"In the pose {name!r}", *_table(_stance_rows(robot, pose))]
    lines += [
        "",
        "Servos: torque = clip(kp (target - q) - kd dq/dt, torque range)",
        *_table(_servo_rows(robot)),
    ]
    if robot.notes:
        lines += ["", "Dropped, added and derived", *(f"  {note}" for note in robot.notes)]
    return "\n".join(lines)


def _stance_rows(robot: Robot, pose: str) -> list[list[str]]:
    stance = robot.stance(pose)
    rows = [["forward", _axis(stance.forward)], ["up", _axis(stance.up)], ["height", f"{stance.height:.3g}"]]
    for number, leg in enumerate(stance.legs, 1):
        joints = ", ".join(robot.joints[servo] for servo in leg.servos)
        rows.append([f"leg {number}", f"{joints}; foot {leg.foot} ({', '.join(leg.geoms)})"])
    rows += [["legs", "none reaches the floor"]] * (not stance.legs)
    return [*rows, ["mirror", "as in the servos' table" if stance.mirror else "none: it is not symmetric"]]


def _servo_rows(robot: Robot) -> list[list[str]]:
    mirror = next(filter(None, (robot.stance(pose).mirror for pose in _poses_shown(robot))), None)
    rows = [["joint", "kp", "kd", "torque range", "targets", "rest", "mirror", ""]]
    for index, (servo, (low, high)) in enumerate(zip(robot.servos, robot.torque_range, strict=True)):
        rows.append([
            servo.joint,
            f"{servo.kp:.4g} ({servo.sources.kp})",
            f"{servo.kd:.4g} ({servo.sources.kd})",
            f"{low:.4g} to {high:.4g} ({servo.sources.torque})",
            f"{robot.target_low[index]:.3g} to {robot.target_high[index]:.3g}",
            f"{round(robot.rest_targets()[index], 3) + 0:.3g}",
            f"{'+' if mirror.signs[index] > 0 else '-'}{robot.joints[mirror.order[index]]}" if mirror else "",
            _extras(servo),
        ])  # fmt: skip
    return rows


def _extras(servo: Servo) -> str:
    values = {"ki": servo.ki, "slew limit": servo.slew, "lag": servo.lag, "delay": servo.delay}
    if motor := servo.motor:
        values |= {"lag": motor.lag, "back EMF": round(motor.constant**2 / motor.resistance, 5)}
    return ", ".join(f"{name} {value:.3g}" for name, value in values.items() if value)


def _axis(vector: Floats) -> str:
    nearest = int(abs(vector).argmax())
    numbers = ", ".join(f"{value:g}" for value in vector.round(2) + 0)
    return f"{'+' if vector[nearest] > 0 else '-'}{'xyz'[nearest]} of the root ({numbers})"


def _table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]


def picture(robot: Robot) -> Image.Image:
    """Three views of each pose: the shapes that collide, with orange feet and red servos."""
    poses, side = _poses_shown(robot), _FINE * _PANEL
    image = Image.new("RGB", (side * len(_VIEWS), side * len(poses)), "white")
    for row, (pose, name) in enumerate(poses.items()):
        for column, (title, axes) in enumerate(_VIEWS.items()):
            image.paste(
                _view(robot, pose, np.array(axes, float), f"{name}, {title}", side),
                (column * side, row * side),
            )
    return image.reduce(_FINE)


def _view(robot: Robot, pose: str, axes: Floats, title: str, side: int) -> Image.Image:
    """`axes` (2, 3) are the world's directions to the right and upwards."""
    model, data = robot.model, geometry.posed(robot.model, robot.poses[pose])
    geoms = geometry.solid_geoms(model, -1)
    feet = set() if robot.wheeled else {name for leg in robot.stance(pose).legs for name in leg.geoms}
    outlines = _outlines(model, data, geoms, axes)
    points = np.vstack([*outlines, data.xpos[ROOT:] @ axes.T])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    zoom = 0.72 * side / max(robot.length, *np.ptp(points, axis=0))

    def pixels(flat: Floats) -> list[float]:
        return ((flat - centre) * [zoom, -zoom] + side / 2).ravel().tolist()

    image = Image.new("RGB", (side, side), "white")
    pen, font = ImageDraw.Draw(image, "RGBA"), ImageFont.load_default(15 * _FINE)
    if axes[1, 2]:
        pen.rectangle((0, pixels(np.zeros(2))[1], side, side), fill=(228, 231, 235))
    for geom, outline in zip(geoms, outlines, strict=True):
        pen.polygon(pixels(outline), _FOOT if model.geom(geom).name in feet else _SHELL, (*_INK, 150))
    for body in range(ROOT + 1, model.nbody):
        pen.line(pixels(data.xpos[[model.body_parentid[body], body]] @ axes.T), _INK, _FINE)
    for anchor in data.xanchor[geometry.driven_joints(model)]:
        pen.circle(pixels(anchor @ axes.T), 3 * _FINE, _JOINT)
    pen.text((0.04 * side, 0.03 * side), title, _INK, font)
    if axes[0, 0]:
        tip, top = 0.96 * side, 0.05 * side
        pen.text((tip - 0.06 * side, top), "forward", _INK, font, anchor="rm")
        pen.regular_polygon((tip - 0.02 * side, top, 0.018 * side), 3, rotation=-90, fill=_INK)
    return image


def _outlines(model: mujoco.MjModel, data: mujoco.MjData, geoms: np.ndarray, axes: Floats) -> Floats:
    """Each convex shape's outline (geoms, corners, 2), where its tangents in neighbouring directions meet."""
    normals = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    reaches = geometry.reach(model, data, normals @ axes, geoms)
    tangents = np.stack([normals, np.roll(normals, 1, axis=0)], axis=1)
    distances = np.stack([reaches, np.roll(reaches, 1, axis=1)], axis=2)
    return np.linalg.solve(tangents, distances[..., None])[..., 0]
