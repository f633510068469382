"""Puts a robot in the arena, and builds a maze around it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from lsf.arrays import Floats, Ints
from lsf.robots import mjcf
from lsf.robots.arena import on_floor
from lsf.robots.geometry import EARTH_GRAVITY, solid_geoms
from lsf.robots.robot import Robot
from lsf.worlds.mazes.geometry import outlines, rows
from lsf.worlds.mazes.maze import Maze

WALL_HEIGHT = 1.2
WALL_THICKNESS = 0.16
"""In body lengths."""

# The broad phase drops a far body at once, but every body costs time in every step.
_WALL_BODIES = 16


@dataclass(frozen=True, eq=False)
class Scene:
    """`model` is compiled from this very text, so a motion replays from it exactly."""

    xml: str = field(repr=False)
    assets: dict[str, bytes] = field(repr=False)
    model: mujoco.MjModel
    floor: str = "floor"
    """The name of the floor's geom."""


def build_scene(
    robot: Robot,
    maze: Maze | None = None,
    scale: float = 1.0,
    *,
    timestep: float | None = None,
    friction: float | None = None,
    friction_scale: float | None = None,
    looks: bool = True,
) -> Scene:
    """The robot on the floor, in `maze` at `scale` metres to its unit if one is given.

    `friction` sets the sliding friction with the floor outright; `friction_scale` multiplies the robot's own.
    Without `looks`, an imported robot's model leaves out what is only drawn, and so compiles much faster.
    """
    root = on_floor(robot.xml, robot.time_scale, robot.timestep)
    mjcf.set_options(root, timestep=timestep or robot.timestep)
    if friction is not None:
        _set_friction(root, robot, lambda _: friction)
    elif friction_scale is not None:
        _set_friction(root, robot, lambda own: own * friction_scale)
    if robot.is_imported and not looks:
        mjcf.add(root, "compiler", discardvisual="true")
    if robot.gravity > 10 * EARTH_GRAVITY:  # the floor's lines stay a metre apart in any unit of length
        repeat = 2 * EARTH_GRAVITY / robot.gravity
        mjcf.last(root, "asset/material[@name='arena_floor']").set(
            "texrepeat", mjcf.numbers([repeat, repeat])
        )

    centre, radius = np.zeros(2), 12 * robot.length
    if maze is not None:
        _add_walls(mjcf.last(root, "worldbody"), maze, scale, robot.length)
        _add_marks(mjcf.last(root, "worldbody"), maze, scale, robot.length)
        low, high = scale * np.reshape(maze.bounds, (2, 2))
        centre, radius = (low + high) / 2, 0.6 * float(np.linalg.norm(high - low))
    _fit_view(root, centre, radius, robot.length)

    xml = mjcf.write(root)
    return Scene(xml, robot.assets, mjcf.compile_model(xml, robot.assets))


def _set_friction(root: Element, robot: Robot, changed: Callable[[float], float]) -> None:
    """Changes the sliding friction of all that has a say in a contact with the floor."""
    floor, model = mjcf.last(root, ".//geom[@name='floor']"), robot.model
    if not robot.is_imported:  # the arena's floor has priority
        floor.set("friction", str(changed(float(floor.attrib["friction"]))))
        return
    deciding = {
        model.geom(geom).name
        for geom in solid_geoms(model)
        if model.geom_priority[geom] >= model.geom_priority[0]
    }
    for geom in root.iterfind("worldbody//geom"):
        if geom is floor or geom.get("name") in deciding:
            sliding, *others = model.geom(geom.attrib["name"]).friction
            geom.set("friction", mjcf.numbers([changed(sliding), *others]))
    pairs = {
        frozenset((model.geom(first).name, model.geom(second).name)): own
        for first, second, own in zip(model.pair_geom1, model.pair_geom2, model.pair_friction, strict=True)
    }
    for pair in root.iterfind("contact/pair"):
        if "floor" in (ends := frozenset((pair.attrib["geom1"], pair.attrib["geom2"]))):
            pair.set("friction", mjcf.numbers([*map(changed, pairs[ends][:2]), *pairs[ends][2:]]))
    if model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE:
        own = model.opt.o_friction
        mjcf.set_options(root, o_friction=mjcf.numbers([*map(changed, own[:2]), *own[2:]]))


def _fit_view(root: Element, centre: Floats, radius: float, length: float) -> None:
    """MuJoCo measures the reach of shadows from the light's axis, and a camera's near plane, in extents."""
    mjcf.add(root, "statistic", center=[*centre, 0], extent=radius)
    mjcf.last(root, "visual/map").set("znear", str(0.2 * length / radius))
    light = mjcf.last(root, ".//light")
    direction = np.array(light.attrib["dir"].split(), dtype=float)
    light.set("pos", mjcf.numbers(np.append(centre, 0) - radius * direction))


def _add_walls(world: Element, maze: Maze, scale: float, length: float) -> None:
    half_height, half_width = WALL_HEIGHT * length / 2, WALL_THICKNESS * length / 2
    fence = outlines(scale * rows((maze.bounds,)) + half_width * np.array([-1, -1, 1, 1]))
    segments, blocks = np.vstack([fence, scale * rows(maze.walls)]), scale * rows(maze.blocks)
    centres = np.vstack([segments, blocks]).reshape(-1, 2, 2).mean(axis=1)
    inner = _neighbourhoods(np.arange(len(fence), len(centres)), centres, _WALL_BODIES)
    for group in [*np.arange(len(fence))[:, None], *inner]:
        body = mjcf.add(world, "body")
        # MuJoCo's tree of bounding boxes is laid out in this frame, so keep it square to the maze.
        mjcf.add(body, "inertial", pos=[0, 0, 0], mass=0, diaginertia=[0, 0, 0])
        for index in group:
            names = {"name": f"wall_{index}", "class_": "arena_wall"}
            if index >= len(segments):
                _add_box(body, blocks[index - len(segments)], half_height, **names)
                continue
            dx, dy = segments[index, 2:] - segments[index, :2]
            half_turn = np.arctan2(dy, dx) / 2
            mjcf.add(
                body, "geom", **names, pos=[*centres[index], half_height],
                size=[np.hypot(dx, dy) / 2 + half_width, half_width, half_height],
                quat=[np.cos(half_turn), 0, 0, np.sin(half_turn)],
            )  # fmt: skip


def _neighbourhoods(members: Ints, centres: Floats, count: int) -> list[Ints]:
    """Splits `members` into at most `count` compact groups, by halving along the longer side."""
    if count == 1 or len(members) <= 1:
        return [members] if len(members) else []
    axis = np.ptp(centres[members], axis=0).argmax()
    halves = np.array_split(members[np.argsort(centres[members, axis], kind="stable")], 2)
    return [group for half in halves for group in _neighbourhoods(half, centres, count // 2)]


def _add_marks(world: Element, maze: Maze, scale: float, length: float) -> None:
    flat = 0.002 * length
    for index, box in enumerate(scale * rows(tuple(zone.box for zone in maze.forbidden))):
        _add_box(world, box, flat, name=f"forbidden_{index}", class_="arena_mark", material="arena_forbidden")
    for name, point, radius in (
        ("start", maze.start, length / 2),
        ("goal", maze.goal, scale * maze.goal_radius),
    ):
        mjcf.add(
            world, "geom", name=f"maze_{name}", class_="arena_mark", material=f"arena_{name}",
            type="cylinder", pos=[scale * point[0], scale * point[1], 0], size=[radius, 3 * flat],
        )  # fmt: skip


def _add_box(world: Element, box: Floats, half_height: float, **attributes: str) -> None:
    centre, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2
    mjcf.add(world, "geom", type="box", pos=[*centre, half_height], size=[*half, half_height], **attributes)
