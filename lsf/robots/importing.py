"""Rewrites anyone's legged MJCF in the form of models/humanoid.xml: the robot alone, on position servos."""

from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError, unknown
from lsf.robots import mjcf
from lsf.robots.checks import find_root, label, plane_normal
from lsf.robots.geometry import FLOOR_BIT, ROOT, SKY, WALL_BIT, root_rotation
from lsf.robots.servos import stated_servos
from lsf.robots.settings import RobotSettings
from lsf.robots.tuning import tune

_REST_NAMES = ("home", "stand", "standing", "rest", "default")


def import_robot(xml: str, assets: mjcf.Assets, settings: RobotSettings) -> tuple[str, mjcf.Assets]:
    with mjcf.mujoco_errors():
        spec = mujoco.MjSpec.from_string(xml, assets=assets)
        _name_the_unnamed(spec)
        given = spec.compile()
    root = find_root(given)
    servos = stated_servos(given)
    _set_contact_bits(spec, given, root)
    _remove_scene(spec, given, root)
    with mjcf.mujoco_errors():
        spec.compile()
        tree = mjcf.parse(spec.to_xml())
    mjcf.remove_sections(tree, "size", "visual", "statistic", "keyframe", "custom")
    for default in tree.iter("default"):
        mjcf.remove_sections(default, "general")
    _set_physics(tree, given)
    named = {value for element in tree.iterfind("asset/*") for value in element.attrib.values()}
    assets = {name: content for name, content in assets.items() if name in named}

    model = mjcf.compile_model(mjcf.write(tree), assets)
    if (normal := plane_normal(model, ROOT)) is not None:
        _turn_plane_to_x(tree, model, normal, settings)
        model = mjcf.compile_model(mjcf.write(tree), assets)
    keys = {key.name: _carried_over(key.qpos, given, model) for key in map(given.key, range(given.nkey))}
    if settings.pose is not None and settings.pose not in {"home", *keys}:
        raise unknown("keyframe", settings.pose, keys)
    rest = next((name for name in (settings.pose, *_REST_NAMES, *keys) if name in keys), None)
    return tune(tree, assets, model, servos, keys, rest, settings), assets


def _name_the_unnamed(spec: mujoco.MjSpec) -> None:
    for kind, elements in (("body", spec.bodies), ("joint", spec.joints), ("key", spec.keys)):
        taken = {element.name for element in elements}
        for index, element in enumerate(elements):
            if not element.name:
                name = f"{kind}{index}"
                while name in taken:
                    name += "_"
                element.name = name


def _set_contact_bits(spec: mujoco.MjSpec, model: mujoco.MjModel, root: int) -> None:
    """Whatever met anything now meets the floor and walls; the model's own bits move up by two."""
    solid = (model.geom_contype | model.geom_conaffinity) != 0
    solid[model.pair_geom1] = solid[model.pair_geom2] = True
    if not solid[model.body_rootid[model.geom_bodyid] == root].any():
        raise InputError(
            f"no geom of {label(model, 'body', root)} or its limbs collides, so it would fall through the "
            "floor; give its feet and trunk a contype or conaffinity"
        )
    for geom in spec.geoms:
        geom.contype = (geom.contype << 2) & 0x7FFFFFFF
        geom.conaffinity = (geom.conaffinity << 2) & 0x7FFFFFFF | (FLOOR_BIT | WALL_BIT) * int(solid[geom.id])
        geom.margin = geom.gap = 0  # with a margin it would hover


def _remove_scene(spec: mujoco.MjSpec, model: mujoco.MjModel, root: int) -> None:
    in_robot = model.body_rootid == root
    doomed = [*spec.actuators, *spec.sensors, *spec.keys, *spec.tuples, *spec.lights, *spec.cameras]
    for pair in spec.pairs:
        if not in_robot[model.geom_bodyid[[model.pair_geom1[pair.id], model.pair_geom2[pair.id]]]].all():
            doomed.append(pair)
    for equality in spec.equalities:
        if equality.type in (mujoco.mjtEq.mjEQ_CONNECT, mujoco.mjtEq.mjEQ_WELD):
            ends = [model.eq_obj1id[equality.id], model.eq_obj2id[equality.id]]
            held = in_robot[model.site_bodyid[ends] if equality.objtype == mujoco.mjtObj.mjOBJ_SITE else ends]
            if equality.active and held.sum() == 1:
                raise InputError(
                    f"{label(model, 'equality', equality.id)} ties the robot to its surroundings; remove it"
                )
            if not held.all():
                doomed.append(equality)
    worn = model.geom_dataid[in_robot[model.geom_bodyid]]
    scenery = [mesh for mesh in spec.meshes if mesh.id in model.geom_dataid and mesh.id not in worn]
    skies = [texture for texture in spec.textures if texture.type == mujoco.mjtTexture.mjTEXTURE_SKYBOX]
    world = spec.worldbody
    props = [body for body in world.bodies if body.id != root]
    for element in (*doomed, *world.geoms, *world.sites, *props, *scenery, *skies, *spec.hfields):
        spec.delete(element)


def _set_physics(tree: Element, given: mujoco.MjModel) -> None:
    """Keeps the model's gravity and air, and takes the humanoid's solver."""
    option = mjcf.replace_section(tree, "option")
    mjcf.add(option, "flag", island="disable", warmstart="disable")
    mjcf.set_options(
        tree, integrator="implicitfast", gravity=mjcf.numbers(given.opt.gravity),
        density=given.opt.density, viscosity=given.opt.viscosity,
    )  # fmt: skip


def _turn_plane_to_x(tree: Element, model: mujoco.MjModel, normal: Floats, settings: RobotSettings) -> None:
    ahead = np.cross(normal, SKY)
    wanted = root_rotation(model, model.qpos0) @ settings.forward if settings.forward else [1, 0.5, 0]
    x, y, _ = ahead if ahead @ wanted > 0 else -ahead
    world, half = mjcf.last(tree, "worldbody"), -np.arctan2(y, x) / 2
    contents, world[:] = list(world), []
    mjcf.add(world, "frame", quat=[np.cos(half), 0, 0, np.sin(half)]).extend(contents)


def _carried_over(qpos: Floats, source: mujoco.MjModel, target: mujoco.MjModel) -> Floats:
    """The robot's part of a keyframe that may also place props."""
    parts = np.split(qpos, source.jnt_qposadr[1:])
    return np.concatenate([parts[source.joint(target.joint(joint).name).id] for joint in range(target.njnt)])
