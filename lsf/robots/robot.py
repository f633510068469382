"""A MuJoCo robot, with everything that the rest of lsf needs to know about it."""

import hashlib
import json
import logging
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from xml.etree.ElementTree import Element

import mujoco
import numpy as np
import tomli_w

from lsf.arrays import Floats, Ints
from lsf.bundled import locate
from lsf.errors import InputError, unknown
from lsf.files import write_file
from lsf.robots import geometry, mjcf
from lsf.robots.actuators import joint_force, remove_actuators, stated_servos
from lsf.robots.arena import rename_clashes
from lsf.robots.checks import UNNAMED, active_actuators, find_root, moment_arms, stands_alone
from lsf.robots.derived_sets import JointSetFinder
from lsf.robots.geometry import ROOT, SKY
from lsf.robots.importing import (
    NOTE_TEXT,
    SOLVER_TEXT,
    TIMESTEP_TEXT,
    TOPPLES,
    import_robot,
    name_the_unnamed,
)
from lsf.robots.joint_sets import JointSet
from lsf.robots.physics import Physics, digest, summarise
from lsf.robots.poses import STANDING
from lsf.robots.servos import Servo, are_servos, common, overridden, write_servos
from lsf.robots.settings import RobotSettings
from lsf.robots.source import Source
from lsf.robots.stance import Stance
from lsf.robots.symmetry import find_forward
from lsf.schema import read_toml

_HUMANOID_TICK = 0.01
_NO_SETTINGS = RobotSettings()
_IN_THE_XML = ("kp", "kv", "torque_limit", "timestep")
_LEVEL = 0.5
"""An axis can point ahead if at least this much of it is level."""
_SETTLED, _SETTLED_ON_OWN_FLOOR = 0.002, 0.05
"""How deep, in body lengths, a pose may have settled. A file's own contacts may be very soft."""

log = logging.getLogger("lsf")


@dataclass(frozen=True, eq=False)
class Robot:
    """For a legged robot, ctrl[i] is a position target for actuator i's joint. Instances are shared."""

    name: str
    xml: str = field(repr=False)
    """Self-contained MJCF of the robot alone; an imported one's also has the geom `floor`."""
    assets: dict[str, bytes] = field(repr=False)
    model: mujoco.MjModel = field(repr=False)
    """`xml` compiled, perhaps without what is only drawn. Its geoms' ids are not those of a scene."""
    root: str
    trunk: str
    """The root, unless that is a bare frame: then the body that has its shell."""
    head: str | None
    length: float
    """Body length (m); a wheeled robot's diameter."""
    time_scale: float
    """How many times slower than the humanoid's its natural motions are."""
    timestep: float
    file_timestep: float
    """The step of the user's own file."""
    tick: float
    """The control period, a multiple of the timestep."""
    planar: bool
    """Its root moves in the x-z plane on three joints. Otherwise the root is free; its qpos is first."""
    wheeled: bool
    forward: Floats
    up: Floats
    """Unit vectors of the root's frame that point ahead and to the sky in the rest pose."""
    poses: dict[str, Floats] = field(repr=False)
    """qpos by keyframe, on the floor at the origin and heading along +x. `home` is the rest pose."""
    pose_targets: dict[str, Floats] = field(repr=False)
    joints: tuple[str, ...]
    """(nu,) the name of each actuator's joint, as in the user's file."""
    servos: tuple[Servo, ...] = field(repr=False)
    """(nu,) for a legged robot, and none for a wheeled one."""
    joint_qpos: Ints
    """(nu,) where each actuator's joint is in qpos."""
    target_low: Floats
    target_high: Floats
    """(nu,) within the joints' and the controls' ranges; half a turn either way for a joint with neither."""
    joint_sets: dict[str, JointSet] = field(repr=False)
    """Smallest first."""
    settings: RobotSettings = field(repr=False)
    """Everything, given or derived, that `xml` does not hold."""
    notes: tuple[str, ...] = field(repr=False)
    """What its import dropped, added and derived."""

    @property
    def is_imported(self) -> bool:
        """Whether lsf rewrote it from a user's file, and it comes with that file's floor."""
        return bool(self.notes)

    @property
    def file_solver(self) -> dict[str, int]:
        """The solver options of the user's own file, by their names in MjOption; none for lsf's own."""
        return json.loads(mjcf.texts(self.model).get(SOLVER_TEXT, "{}"))

    @property
    def must_balance(self) -> bool:
        """Whether it falls over if it only holds its standing pose."""
        return TOPPLES in self.notes

    @property
    def axes(self) -> Floats:
        """Its forward, left and up, as rows in the root's frame."""
        return np.array([self.forward, np.cross(self.up, self.forward), self.up])

    @property
    def mass(self) -> float:
        return float(self.model.body_subtreemass[ROOT])

    @property
    def gravity(self) -> float:
        """Its size; it points along -z."""
        return -float(self.model.opt.gravity[2])

    @property
    def kp(self) -> Floats:
        """(nu,) at the joint, where torque = clip(kp (target - q) - kd q̇, torque_range)."""
        return np.array([servo.kp for servo in self.servos])

    @property
    def kd(self) -> Floats:
        return np.array([servo.kd for servo in self.servos])

    @property
    def torque_range(self) -> Floats:
        """(nu, 2) lowest and highest; infinite for a position actuator whose file states no limit."""
        limits = (joint_force(self.model, self.model.joint(name).id) for name in self.joints)
        return np.array(
            [common(servo.torque_range, limit) for servo, limit in zip(self.servos, limits, strict=False)]
        )

    def stance(self, pose: str = "home") -> Stance:
        """A legged robot's axes, legs and mirror in one of its poses."""
        if pose not in self.poses:
            raise unknown("pose", pose, self.poses)
        forward = _forward(self.model, self.poses[pose], self.head, self.forward)
        qpos = geometry.grounded(self.model, self.poses[pose], forward, _SETTLED_ON_OWN_FLOOR)
        return Stance.of(self.model, qpos, forward, self.length, self.head)

    def upright(self) -> Robot:
        """The same robot at rest in its standing pose, unless its settings name a pose."""
        if self.settings.pose:
            return self
        return _describe(self.name, self.xml, self.assets, self.settings.model_copy(update={"upright": True}))

    @cached_property
    def physics(self) -> Physics:
        """All that decides how it moves, by aspect."""
        return summarise(self.model)

    @cached_property
    def identity(self) -> str:
        """What a learned module names its robot by."""
        return digest(self.physics)

    @cached_property
    def build(self) -> str:
        """A hash of its links' places, masses and axes alone. Format 1 names a robot by it."""
        model = self.model
        parts = (model.body_pos[ROOT + 1 :], model.body_mass, model.jnt_axis, self.joint_qpos)
        numbers = np.concatenate([np.round(1000 * np.ravel(part)) for part in parts]).astype("<i8")
        return hashlib.sha256(numbers.tobytes()).hexdigest()[:12]

    def step_near(self, seconds: float | None, period: float | None = None) -> float:
        """The physics step nearest to `seconds`, or to its own, that divides the control period."""
        if seconds is None and period in (None, self.tick):
            return self.timestep
        return (period or self.tick) / max(1, round((period or self.tick) / (seconds or self.timestep)))

    def period_near(self, seconds: float) -> float:
        """The nearest control period that the step of the user's own file divides."""
        return self.file_timestep * max(1, round(seconds / self.file_timestep))

    def ticks(self, seconds: float, period: float | None = None) -> int:
        """For a time that is given for a robot as quick as the humanoid."""
        return max(1, round(seconds * self.time_scale / (period or self.tick)))

    def rest_targets(self, pose: str = "home") -> Floats:
        """The controls that hold a pose. Its joints sag a little from them under its weight."""
        if pose not in self.poses:
            raise unknown("pose", pose, self.poses)
        return self.pose_targets[pose].copy()

    def save(self, folder: Path) -> Path:
        """Writes a copy that `load_robot` reads back exactly, and returns its path."""
        sidecar = tomli_w.dumps(self.settings.model_dump(mode="json", exclude_none=True))
        files = {**self.assets, f"{self.name}.toml": sidecar.encode(), f"{self.name}.xml": self.xml.encode()}
        for name, content in files.items():
            write_file(folder / name, content)
        return folder / f"{self.name}.xml"


def load_robot(
    name_or_path: str | Path, settings: RobotSettings = _NO_SETTINGS, *, quiet: bool = False
) -> Robot:
    """A bundled robot, or an MJCF or URDF file. `settings` win over the TOML file of the same name.

    Unless `quiet`, the notes of an import are logged.
    """
    path = locate("robot", name_or_path)
    if (sidecar := path.with_suffix(".toml")).is_file():
        origin = f"{sidecar}, which by its name holds the settings of {path.name}"
        settings = settings.over(RobotSettings.parse(read_toml(sidecar), origin))
    try:
        source = Source.read(path, settings.meshes)
        robot = _load(path.stem, source, settings.model_dump_json())
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path} ')}") from None
    if not (quiet or _is_stored(source)):
        _log_once(robot.name, robot.notes, robot.settings.pose is None)
    return robot


def _is_stored(source: Source) -> bool:
    """Whether the file is one that an import wrote."""
    return source.spec.text(f"{NOTE_TEXT}0") is not None


@lru_cache
def _log_once(name: str, notes: tuple[str, ...], rests_at_home: bool) -> None:
    for note in notes:
        if note != TOPPLES:
            log.info("%s: %s", name, note)
        elif rests_at_home:
            log.warning("%s: %s", name, note)


@lru_cache(maxsize=16)
def _load(name: str, source: Source, settings_json: str) -> Robot:
    settings = RobotSettings.model_validate_json(settings_json)
    try:
        return _describe(name, *_stored_form(source, settings), settings)
    except InputError as error:
        raise source.located(error) from None


def _stored_form(source: Source, settings: RobotSettings) -> tuple[str, mjcf.Assets]:
    """The robot's text and files as a run folder holds them. A file that is in that form stays as it is."""
    spec, assets = source.spec, dict(source.assets)
    if not _is_stored(source):
        for sensor in spec.sensors:  # they may name a scene that the file does not include
            spec.delete(sensor)
        name_the_unnamed(spec)
        with_controls = {key.name for key in spec.keys if len(key.ctrl)}
        with mjcf.mujoco_errors():
            model = spec.compile()
        is_wheeled = _is_wheeled(model)
        if is_wheeled and not stands_alone(model):
            raise InputError(
                "a wheeled robot's file holds the robot alone, with a named root, a `home` keyframe and "
                "the contact bits of the bundled omniwheel.xml"
            )
        if not (is_wheeled or (stands_alone(model) and are_servos(model))):
            return import_robot(source, model, with_controls, settings)
        find_root(model, {joint for each in active_actuators(model) for joint in moment_arms(model, each)})
    return _edited(source.xml, assets, settings), assets


def _is_wheeled(model: mujoco.MjModel) -> bool:
    return mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_NUMERIC, "cruise_speed") >= 0


def _notes(root: Element) -> tuple[str, ...]:
    texts = root.iterfind("custom/text")
    return tuple(text.get("data", "") for text in texts if text.get("name", "").startswith(NOTE_TEXT))


def _edited(xml: str, assets: mjcf.Assets, settings: RobotSettings) -> str:
    """The text with the settings that it holds, and with names that a scene can use; else the very same."""
    root = mjcf.parse(xml)
    is_wheeled, is_changed = bool(root.findall("custom/numeric[@name='cruise_speed']")), False
    if not _notes(root):
        is_changed = rename_clashes(root)
        for tag in () if is_wheeled else ("body", "geom"):
            for index, element in enumerate(root.iterfind(f"worldbody//{tag}")):
                is_changed |= "name" not in element.attrib
                element.attrib.setdefault("name", f"{UNNAMED}{tag}{index}_")
    if any(getattr(settings, key) is not None for key in _IN_THE_XML):
        model, is_changed = mjcf.compile_model(xml, assets, looks=not _notes(root)), True
        timestep = settings.timestep or model.opt.timestep
        mjcf.set_options(root, timestep=timestep)
        mjcf.set_text(root, TIMESTEP_TEXT, mjcf.texts(model).get(TIMESTEP_TEXT, str(model.opt.timestep)))
        if (settings.kp, settings.kv, settings.torque_limit) != (None, None, None):
            if is_wheeled:
                raise InputError(
                    "kp, kv and torque_limit are for legged robots; edit the wheels' actuators instead"
                )
            remove_actuators(root, model)
            write_servos(root, overridden(_servos(model), settings), timestep)
    return mjcf.write(root) if is_changed else xml


def _servos(model: mujoco.MjModel) -> tuple[Servo, ...]:
    by_joint = stated_servos(model, [])
    return tuple(by_joint[joint] for joint in geometry.driven_joints(model).tolist())


def _describe(name: str, xml: str, assets: mjcf.Assets, given: RobotSettings) -> Robot:
    notes = _notes(mjcf.parse(xml))
    model = mjcf.compile_model(xml, assets, looks=not notes)
    wheeled, joints = _is_wheeled(model), geometry.driven_joints(model)
    joint_qpos = model.jnt_qposadr[joints].astype(np.int64)
    if given.upright and not given.pose:
        known = {model.key(index).name for index in range(model.nkey)}
        given = given.model_copy(
            update={"pose": next((each for each in (STANDING, "stand") if each in known), None)}
        )
    keys, targets = _keyframes(xml, model, given, joint_qpos, wheeled)
    head, rotation = _head(model, given.head), geometry.root_rotation(model, keys["home"])
    axis = given.forward or tuple(
        (rotation[0] if wheeled else find_forward(model, keys["home"], head)).tolist()
    )
    if given.pose and _is_level(model, model.key("home").qpos, np.array(axis)):
        # The axis may have been given for the keyframe `home`, and point up in this pose.
        axis = tuple(_forward(model, keys["home"], head, np.array(axis)).tolist())
    forward = np.divide(axis, np.linalg.norm(axis))
    poses = {
        key: geometry.grounded(model, qpos, _forward(model, qpos, head, forward), _SETTLED_ON_OWN_FLOOR)
        if notes and key != "home"
        else geometry.grounded(model, qpos, forward, _SETTLED_ON_OWN_FLOOR if notes else _SETTLED)
        for key, qpos in keys.items()
    }
    home = poses["home"]
    if geometry.root_rotation(model, home)[0] @ forward < _LEVEL:
        raise InputError(
            f"forward {list(axis)} cannot point along +x in the rest pose; set it to an axis of "
            f"the root body {model.body(ROOT).name!r} that is level then"
        )

    size = geometry.diameter(model, home) if wheeled else geometry.length_of(model, home)
    length = given.length or round(float(size), 4)
    time_scale = given.time_scale or geometry.time_scale_of(length, -model.opt.gravity[2])
    timestep = float(model.opt.timestep)

    servos, origin = () if wheeled else _servos(model), targets[given.origin or "home"]
    ranges = _target_ranges(model, servos, targets["home"], length)
    finder = JointSetFinder(model, home, ranges - origin[:, None], length)
    tables = {} if wheeled else given.joint_sets or finder.joint_sets()
    names = [model.joint(joint).name for joint in joints]
    joint_sets = [JointSet.build(key, table, names, origin) for key, table in tables.items()]

    derived = {"forward": axis, "length": length, "time_scale": time_scale, "head": head}
    spent = dict.fromkeys((*_IN_THE_XML, "meshes", "upright"))
    return Robot(
        name=name,
        xml=xml,
        assets=assets,
        model=model,
        root=model.body(ROOT).name,
        trunk=model.body(geometry.trunk(model)).name or model.body(ROOT).name,
        head=head,
        length=length,
        time_scale=time_scale,
        timestep=timestep,
        file_timestep=float(mjcf.texts(model).get(TIMESTEP_TEXT, timestep)),
        tick=timestep * max(1, round(_HUMANOID_TICK * time_scale / timestep)),
        planar=geometry.is_planar(model),
        wheeled=wheeled,
        forward=forward,
        up=rotation.T @ SKY,
        poses=poses,
        pose_targets=targets,
        joints=tuple(names),
        servos=servos,
        joint_qpos=joint_qpos,
        target_low=ranges[:, 0].copy(),
        target_high=ranges[:, 1].copy(),
        joint_sets={each.name: each for each in sorted(joint_sets, key=lambda each: each.size)},
        settings=given.model_copy(update={**derived, "joint_sets": tables or None, **spent}),
        notes=notes,
    )


def _is_level(model: mujoco.MjModel, qpos: Floats, axis: Floats) -> bool:
    return bool(np.hypot(*(geometry.root_rotation(model, qpos) @ axis)[:2]) >= _LEVEL * np.linalg.norm(axis))


def _forward(model: mujoco.MjModel, qpos: Floats, head: str | None, usual: Floats) -> Floats:
    """The root's axis that points ahead in a pose: the usual one, unless that points up or down."""
    return usual if _is_level(model, qpos, usual) else find_forward(model, qpos, head)


def _target_ranges(model: mujoco.MjModel, servos: tuple[Servo, ...], rest: Floats, length: float) -> Floats:
    joints = geometry.driven_joints(model)
    ranges = rest[:, None] + geometry.travel(model, joints, length)[:, None] * [-np.pi, np.pi]
    ranges = np.where(model.jnt_limited[joints, None], model.jnt_range[joints], ranges)
    for limits, servo in zip(ranges, servos, strict=False):
        limits[:] = limits.clip(*servo.targets)
    return ranges


def _keyframes(
    xml: str, model: mujoco.MjModel, given: RobotSettings, joint_qpos: Ints, wheeled: bool
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Each named keyframe's qpos, and the controls that hold it: its own, or else its joint angles."""
    keys = {key.name: key for key in map(model.key, range(model.nkey)) if key.name}
    for name in (given.pose, given.origin):
        if name is not None and name not in keys:
            raise unknown("keyframe", name, keys)
    keys["home"] = keys[given.pose or "home"]
    has_controls = {key.get("name") for key in mjcf.parse(xml).iterfind("keyframe/key[@ctrl]")}
    targets = {
        name: key.ctrl.copy() if wheeled or key.name in has_controls else key.qpos[joint_qpos]
        for name, key in keys.items()
    }
    return {name: key.qpos for name, key in keys.items()}, targets


def _head(model: mujoco.MjModel, given: str | None) -> str | None:
    bodies = [name for body in range(ROOT, model.nbody) if (name := model.body(body).name)]
    if given is not None and given not in bodies:
        raise unknown("head body", given, bodies)
    return given or next((name for name in bodies if name.lower() == "head"), None)
