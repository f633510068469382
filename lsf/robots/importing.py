"""Rewrites anyone's legged robot in the form that lsf stores: alone on its floor, on position servos."""

import json
from collections.abc import Collection
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError, unknown
from lsf.robots import arena, checks, contacts, geometry, mjcf
from lsf.robots.actuators import followers, joint_force, remove_actuators, stated_servos
from lsf.robots.checks import UNNAMED, listed, refusal
from lsf.robots.geometry import FLOOR_BIT, ROOT, SKY
from lsf.robots.poses import STANDING, Pose, likely_poses, stated_poses
from lsf.robots.servos import Servo, overridden, write_servos
from lsf.robots.settings import RobotSettings
from lsf.robots.source import Source
from lsf.robots.tuning import Trial, Tuner

NOTE_TEXT = "lsf/note/"
"""The start of the names of the custom <text> elements that say what the import dropped and added."""
TIMESTEP_TEXT, SOLVER_TEXT = "lsf/timestep", "lsf/solver"
_SOLVER = ("integrator", "solver", "iterations", "ls_iterations", "disableflags")
"""The custom <text> that holds the step of the user's own file."""
TOPPLES = (
    "It falls over unless it balances, so its pose `home` is as it lands, and gaits move it lying down. "
    f"Its pose `{STANDING}`, in which it learns to walk, is upright."
)

_STAND_IN = "lsf_floor"
_NUMERICS = (
    "timestep", "integrator", "solver", "jacobian", "iterations", "tolerance", "ls_iterations",
    "ls_tolerance", "sleep_tolerance", "actuatorgroupdisable",
)  # fmt: skip
_NUMERIC_FLAGS = (
    "autoreset", "clampctrl", "energy", "eulerdamp", "fwdinv", "invdiscrete", "midphase", "sensor", "sleep",
)  # fmt: skip


def name_the_unnamed(spec: mujoco.MjSpec) -> None:
    """Names let a message find an element's line, and let one model's parts be found in another."""
    kinds = {"body": spec.bodies, "joint": spec.joints, "geom": spec.geoms, "key": spec.keys}
    for kind, elements in (
        kinds | {"actuator": spec.actuators, "tendon": spec.tendons, "equality": spec.equalities}
    ).items():
        taken = {element.name for element in elements}
        for index, element in enumerate(elements):
            if not element.name:
                element.name = mjcf.unused_name(f"{UNNAMED}{kind}{index}", taken)


def import_robot(
    source: Source, given: mujoco.MjModel, with_controls: set[str], settings: RobotSettings
) -> tuple[str, mjcf.Assets]:
    """The text and files of the robot in `source`, whose spec compiled to `given` and is used up."""
    spec, notes = source.spec, list(source.notes)
    servos = _servos(given, settings, notes)
    root = checks.find_root(given, servos)
    checks.check_angle_unit(given, servos, spec.compiler.degree)
    if source.is_urdf:
        notes.append(
            "It has a floating base. A URDF's speed limits, transmissions and Gazebo tags are not read."
        )
    tree = _robot_alone(spec, given, root, notes)
    _free_joints(tree, given, servos)
    named = {value for element in tree.iterfind("asset/*") for value in element.attrib.values()}
    assets = {name: content for name, content in source.assets if name in named}

    model = mjcf.compile_model(mjcf.write(tree), assets, looks=False)
    if (normal := checks.plane_normal(model, ROOT)) is not None:
        _turn_plane_to_x(tree, model, normal, settings)
        model = mjcf.compile_model(mjcf.write(tree), assets, looks=False)
    joints = np.array([model.joint(servo.joint).id for servo in servos.values()])
    wanted = settings.pose or (STANDING if settings.upright else None)
    keys, rest, dropped = stated_poses(given, with_controls, model, joints, wanted)
    is_stated = rest is not None and not np.array_equal(given.key(rest).qpos, given.qpos0)
    poses = [keys[rest]] if rest and (is_stated or rest in with_controls) else likely_poses(model, joints)

    length, gravity = (
        settings.length or geometry.length_of(model, poses[0].qpos),
        -model.opt.gravity[2],
    )
    if not settings.time_scale:
        checks.check_length_unit(length, model.body_subtreemass[ROOT], gravity)
    time_scale = settings.time_scale or geometry.time_scale_of(length, gravity)
    tuner = Tuner(tree, assets, model, overridden(list(servos.values()), settings), length, time_scale)
    trial = tuner.tune(poses, settings.timestep)

    step = trial.model.opt.timestep
    mjcf.set_options(tree, timestep=step)
    write_servos(tree, trial.servos, step)
    _write_keyframes(tree, keys, rest, trial)
    notes += dropped + _derivations(trial, rest, given.opt.timestep)
    mjcf.set_text(tree, TIMESTEP_TEXT, str(given.opt.timestep))
    mjcf.set_text(tree, SOLVER_TEXT, json.dumps({name: int(getattr(given.opt, name)) for name in _SOLVER}))
    for index, note in enumerate(notes):
        mjcf.set_text(tree, f"{NOTE_TEXT}{index}", note)
    return mjcf.write(tree), assets


def _servos(model: mujoco.MjModel, settings: RobotSettings, notes: list[str]) -> dict[int, Servo]:
    """The actuators' servos. With no actuators, one for each joint that has or is given a torque limit."""
    if model.nactuator:
        if not (active := checks.active_actuators(model)):
            raise InputError("`actuatorgroupdisable` disables every actuator; enable a group")
        if disabled := [model.actuator(each).name for each in range(model.nactuator) if each not in active]:
            notes.append(f"Dropped the actuators that actuatorgroupdisable disables: {listed(disabled)}.")
        return stated_servos(model, notes)
    is_inner = model.body_parentid[model.jnt_bodyid] != 0
    names = {
        model.joint(each).name: each
        for each in np.flatnonzero(checks.has_one_axis(model) & is_inner).tolist()
    }
    limits = settings.torque_limit
    given = limits if isinstance(limits, dict) else names if limits else {}
    for name in given.keys() - names.keys():
        raise unknown("joint in torque_limit:", name, names)
    driven = {joint for name, joint in names.items() if model.jnt_actfrclimited[joint] or name in given}
    driven -= followers(model, driven, driven)
    if not driven:
        raise InputError(
            "the model has no <actuator>, and its joints state no torque limit; add actuators, or "
            "give the robot setting torque_limit, such as `torque_limit = 20` in a TOML file of its name"
        )
    if passive := [name for name, joint in names.items() if joint not in driven]:
        notes.append(f"Left passive the joints that have no torque limit or are linked: {listed(passive)}.")
    return {
        joint: Servo(model.joint(joint).name, force=joint_force(model, joint)) for joint in sorted(driven)
    }


def _robot_alone(spec: mujoco.MjSpec, model: mujoco.MjModel, root: int, notes: list[str]) -> Element:
    """The robot's elements as they are written, and its floor; no scene, actuators or keyframes."""
    floor = contacts.find_floor(model)
    surface = contacts.floor_attributes(spec, floor)
    _fix_inertias(spec, model, root)
    doomed = _scenery(spec, model, root, floor, notes)
    notes += contacts.set_contact_bits(spec, model, root, floor)
    # Deleting an element deletes what refers to it, so the floor's pairs move to a stand-in first.
    spec.worldbody.add_geom(name=_STAND_IN, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    for pair in spec.pairs:
        for end in ("geomname1", "geomname2"):
            if floor is not None and getattr(pair, end) == model.geom(floor).name:
                setattr(pair, end, _STAND_IN)
    for element in doomed:
        spec.delete(element)

    tree = mjcf.parse(mjcf.as_written(spec))
    mjcf.remove_sections(tree, "size", "visual", "statistic", "keyframe", "custom")
    remove_actuators(tree, model)
    if (
        not tree.findall("*/*//plugin[@instance]")
        + tree.findall("worldbody//plugin")
        + tree.findall("asset//plugin")
    ):
        mjcf.remove_sections(tree, "extension")
    _set_numerics(tree, model)
    world = mjcf.last(tree, "worldbody")
    world[:] = [element for element in world if element.get("name") != _STAND_IN]
    arena.rename_clashes(tree)
    arena.confine_defaults(tree)
    mjcf.add(
        world, "geom", name="floor", type="plane", size="0 0 1", contype=FLOOR_BIT, conaffinity=0, **surface
    )
    for pair in tree.iterfind("contact/pair"):
        pair.attrib |= {key: "floor" for key in ("geom1", "geom2") if pair.get(key) == _STAND_IN}
    return tree


def _fix_inertias(spec: mujoco.MjSpec, model: mujoco.MjModel, root: int) -> None:
    """States each body's inertia, so that it no longer depends on props, visual meshes or the compiler."""
    for body in spec.bodies:
        if model.body_rootid[body.id] == root:
            body.explicitinertial, body.fullinertia[0] = True, np.nan
            body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
            body.mass, body.inertia = model.body_mass[body.id], model.body_inertia[body.id]
            body.ipos, body.iquat = model.body_ipos[body.id], model.body_iquat[body.id]
    for compiler in (spec.compiler, *(body.compiler for body in spec.bodies)):
        compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO
        compiler.settotalmass, compiler.boundmass, compiler.boundinertia = -1, 0, 0
        compiler.fusestatic = compiler.discardvisual = False


def _scenery(
    spec: mujoco.MjSpec, model: mujoco.MjModel, root: int, floor: int | None, notes: list[str]
) -> list:
    """The elements that are no part of the robot. Refuses those that tie it to its surroundings."""
    in_robot = model.body_rootid == root
    own_geoms = in_robot[model.geom_bodyid]
    doomed = [*spec.actuators, *spec.keys, *spec.tuples, *spec.lights, *spec.cameras]
    for pair in spec.pairs:
        ends = {int(model.pair_geom1[pair.id]), int(model.pair_geom2[pair.id])}
        if not own_geoms[list(ends - {floor})].all():
            doomed.append(pair)
    for kind, elements in (("equality", spec.equalities), ("tendon", spec.tendons)):
        for element in elements:
            bodies = (
                _bodies_of_equality(model, element.id)
                if kind == "equality"
                else _bodies_of_tendon(model, element.id)
            )
            if not in_robot[bodies].all():
                if in_robot[bodies].any() and getattr(element, "active", True):
                    raise refusal(model, kind, element.id, "ties the robot to its surroundings; remove it")
                doomed.append(element)
    world, worn = spec.worldbody, {geom.meshname for geom in spec.geoms if own_geoms[geom.id]}
    props = [body for body in world.bodies if body.id != root]
    if dropped := [each.name for each in (*props, *(geom for geom in world.geoms if geom.id != floor))]:
        notes.append(f"Dropped the scenery: {listed(dropped)}.")
    if floor is None:
        notes.append("It has no floor, so it meets ours as it would a plane added to the file.")
    meshes = [mesh for mesh in spec.meshes if mesh.name not in worn | {site.meshname for site in spec.sites}]
    skies = [texture for texture in spec.textures if texture.type == mujoco.mjtTexture.mjTEXTURE_SKYBOX]
    return [*doomed, *world.geoms, *world.sites, *props, *meshes, *skies]


def _bodies_of_tendon(model: mujoco.MjModel, tendon: int) -> list[int]:
    kinds = mujoco.mjtWrap
    owners = {kinds.mjWRAP_JOINT: model.jnt_bodyid, kinds.mjWRAP_SITE: model.site_bodyid}
    wraps = range(model.tendon_adr[tendon], model.tendon_adr[tendon] + model.tendon_num[tendon])
    return [
        owners.get(kind, model.geom_bodyid)[model.wrap_objid[wrap]]
        for wrap in wraps
        if (kind := kinds(model.wrap_type[wrap])) != kinds.mjWRAP_PULLEY
    ]


def _bodies_of_equality(model: mujoco.MjModel, equality: int) -> list[int]:
    ends = [end for end in (model.eq_obj1id[equality], model.eq_obj2id[equality]) if end >= 0]
    if model.eq_type[equality] == mujoco.mjtEq.mjEQ_JOINT:
        return model.jnt_bodyid[ends].tolist()
    if model.eq_type[equality] == mujoco.mjtEq.mjEQ_TENDON:
        return [body for tendon in ends for body in _bodies_of_tendon(model, tendon)]
    return (
        model.site_bodyid[ends].tolist() if model.eq_objtype[equality] == mujoco.mjtObj.mjOBJ_SITE else ends
    )


def _set_numerics(tree: Element, given: mujoco.MjModel) -> None:
    """Takes the humanoid's solver. The options that are physics stay, and so does the step for now."""
    options = {key: value for option in tree.iterfind("option") for key, value in option.items()}
    flags = {key: value for flag in tree.iterfind("option/flag") for key, value in flag.items()}
    option = mjcf.replace_section(tree, "option")
    option.attrib |= {key: value for key, value in options.items() if key not in _NUMERICS}
    flags = {key: value for key, value in flags.items() if key not in _NUMERIC_FLAGS}
    mjcf.add(option, "flag", **flags | {"island": "disable", "warmstart": "disable"})
    mjcf.set_options(tree, integrator="implicitfast", timestep=given.opt.timestep)


def _free_joints(tree: Element, given: mujoco.MjModel, servos: Collection[int]) -> None:
    """Leaves each torque limit to the servo, where a setting can change it, unless gravcomp shares it."""
    names = {
        given.joint(each).name
        for each in servos
        if given.jnt_actfrclimited[each] > given.jnt_actgravcomp[each]
    }
    for joint in tree.iterfind("worldbody//joint"):
        if joint.get("name") in names:
            joint.set("actuatorfrclimited", "false")


def _turn_plane_to_x(tree: Element, model: mujoco.MjModel, normal: Floats, settings: RobotSettings) -> None:
    ahead = np.cross(normal, SKY)
    wanted = (
        geometry.root_rotation(model, model.qpos0) @ settings.forward if settings.forward else [1, 0.5, 0]
    )
    x, y, _ = ahead if ahead @ wanted > 0 else -ahead
    world, half = mjcf.last(tree, "worldbody"), -np.arctan2(y, x) / 2
    (*robot, floor), turn, wind = world, np.array([np.cos(half), 0, 0, np.sin(half)]), np.zeros(3)
    world[:] = [floor]
    mjcf.add(world, "frame", quat=turn).extend(robot)
    mujoco.mju_rotVecQuat(wind, model.opt.wind, turn)
    mjcf.set_options(tree, wind=mjcf.numbers(wind))


def _write_keyframes(tree: Element, keys: dict[str, Pose], rest: str | None, trial: Trial) -> None:
    upright = trial.settled if trial.stays_upright else trial.start
    poses = {"home": trial.settled, STANDING: keys.get("stand", upright) if rest != "stand" else upright}
    poses |= {name: upright if name == rest else pose for name, pose in keys.items() if name != "home"}
    section, limits = mjcf.add(tree, "keyframe"), np.transpose([servo.targets for servo in trial.servos])
    for name, pose in poses.items():
        mjcf.add(section, "key", name=name, qpos=pose.qpos, ctrl=pose.targets.clip(*limits))


def _derivations(trial: Trial, rest: str | None, own_step: float) -> list[str]:
    notes = []
    for source, title in (("kp", "kp"), ("kd", "kd"), ("torque", "the torque limit")):
        derived = [servo for servo in trial.servos if getattr(servo.sources, source) == "derived"]
        if values := sorted(
            {each.force[1] if source == "torque" else getattr(each, source) for each in derived}
        ):
            span = f"{values[0]:g}" + f" to {values[-1]:g}" * (len(values) > 1)
            notes.append(f"Derived {title} of {len(derived)} servos: {span}.")
    pose = f"the keyframe {rest!r}" if rest else "a pose derived from the drawing, as it has no keyframe"
    notes.append(f"It is set down in {pose}.")
    notes += [TOPPLES] * (not trial.stays_upright)
    step = f"Its step is {trial.model.opt.timestep:g} s (the file's is {own_step:g})"
    return [*notes, f"{step}. The file's solver settings, sensors, lights and cameras are dropped."]
