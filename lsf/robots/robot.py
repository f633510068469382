"""A MuJoCo robot, with everything that the rest of lsf needs to know about it."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import mujoco
import numpy as np
import tomli_w

from lsf.arrays import Floats, Ints
from lsf.bundled import locate
from lsf.errors import InputError, unknown
from lsf.files import write_file
from lsf.robots import geometry, mjcf
from lsf.robots.checks import find_root, stands_alone
from lsf.robots.geometry import ROOT, SKY
from lsf.robots.importing import import_robot
from lsf.robots.joint_sets import JointSet
from lsf.robots.legs import Stance
from lsf.robots.physics import Physics, digest, summarise
from lsf.robots.servos import Servos, are_servos
from lsf.robots.settings import RobotSettings
from lsf.robots.symmetry import find_forward
from lsf.schema import read_toml

_HUMANOID_TICK = 0.01
_NO_SETTINGS = RobotSettings()
_IN_THE_XML = ("kp", "kv", "torque_limit", "timestep")


@dataclass(frozen=True, eq=False)
class Robot:
    """For a legged robot, ctrl[i] is a position target for actuator i's joint. Instances are shared."""

    name: str
    xml: str = field(repr=False)
    """Self-contained MJCF of the robot alone."""
    assets: dict[str, bytes] = field(repr=False)
    root: str
    trunk: str
    """The root, unless that is a bare frame: then the body that has its shell."""
    head: str | None
    length: float
    """Body length (m); a wheeled robot's diameter."""
    time_scale: float
    """How many times slower than the humanoid's its natural motions are."""
    timestep: float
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
    joint_qpos: Ints
    """(nu,) where each actuator's joint is in qpos."""
    target_low: Floats
    target_high: Floats
    """(nu,) the joints' ranges; half a turn either way for a joint that has none."""
    joint_sets: dict[str, JointSet] = field(repr=False)
    """Smallest first."""
    settings: RobotSettings = field(repr=False)
    """Everything, given or derived, that `xml` does not hold."""

    @cached_property
    def physics(self) -> Physics:
        """All that decides how it moves, by aspect."""
        return summarise(mjcf.compile_model(self.xml, self.assets))

    @cached_property
    def identity(self) -> str:
        """What a learned module names its robot by."""
        return digest(self.physics)

    @cached_property
    def build(self) -> str:
        """A hash of its links' places, masses and axes alone. Format 1 names a robot by it."""
        model = mjcf.compile_model(self.xml, self.assets)
        parts = (model.body_pos[ROOT + 1 :], model.body_mass, model.jnt_axis, self.joint_qpos)
        numbers = np.concatenate([np.round(1000 * np.ravel(part)) for part in parts]).astype("<i8")
        return hashlib.sha256(numbers.tobytes()).hexdigest()[:12]

    def step_near(self, seconds: float) -> float:
        """The nearest physics step that divides the control tick."""
        return self.tick / max(1, round(self.tick / seconds))

    def ticks(self, seconds: float) -> int:
        """For a time that is given for a robot as quick as the humanoid."""
        return max(1, round(seconds * self.time_scale / self.tick))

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


def load_robot(name_or_path: str | Path, settings: RobotSettings = _NO_SETTINGS) -> Robot:
    """A bundled robot or an MJCF file. `settings` win over those in the TOML file of the same name."""
    path = locate("robot", name_or_path)
    if (sidecar := path.with_suffix(".toml")).is_file():
        source = f"{sidecar}, which by its name holds the settings of {path.name}"
        settings = settings.over(RobotSettings.parse(read_toml(sidecar), source))
    try:
        xml, assets = mjcf.read(path)
        return _load(path.stem, xml, tuple(assets.items()), settings.model_dump_json())
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path} ')}") from None


@lru_cache(maxsize=16)
def _load(name: str, xml: str, files: tuple[tuple[str, bytes], ...], settings_json: str) -> Robot:
    assets, settings = dict(files), RobotSettings.model_validate_json(settings_json)
    model = mjcf.compile_model(xml, assets)
    wheeled = any(model.numeric(index).name == "cruise_speed" for index in range(model.nnumeric))
    find_root(model)
    if not stands_alone(model) and wheeled:
        raise InputError(
            "a wheeled robot's file holds the robot alone, with a named root, a `home` keyframe and "
            "the contact bits of the bundled omniwheel.xml"
        )
    if not (stands_alone(model) and (wheeled or are_servos(model))):
        xml, assets = import_robot(xml, assets, settings)
    elif any(getattr(settings, key) is not None for key in _IN_THE_XML):
        xml = _overridden(xml, model, settings, wheeled)
    return _describe(name, xml, assets, settings, wheeled)


def _overridden(xml: str, model: mujoco.MjModel, settings: RobotSettings, wheeled: bool) -> str:
    root = mjcf.parse(xml)
    mjcf.set_options(root, timestep=settings.timestep or model.opt.timestep)
    if not wheeled:
        Servos.of(model).overridden(settings).write(root)
    elif (settings.kp, settings.kv, settings.torque_limit) != (None, None, None):
        raise InputError("kp, kv and torque_limit are for legged robots; edit the wheels' actuators instead")
    return mjcf.write(root)


def _describe(name: str, xml: str, assets: mjcf.Assets, given: RobotSettings, wheeled: bool) -> Robot:
    model = mjcf.compile_model(xml, assets)
    joints = geometry.driven_joints(model)
    joint_qpos = model.jnt_qposadr[joints].astype(np.int64)
    keys, targets = _keyframes(xml, model, given, joint_qpos, wheeled)
    head, rotation = _head(model, given.head), geometry.root_rotation(model, keys["home"])
    axis = given.forward or tuple(
        (rotation[0] if wheeled else find_forward(model, keys["home"], head)).tolist()
    )
    forward = np.divide(axis, np.linalg.norm(axis))
    poses = {key: geometry.grounded(model, qpos, forward) for key, qpos in keys.items()}
    home = poses["home"]
    if geometry.root_rotation(model, home)[0] @ forward < 0.5:
        raise InputError(
            f"forward {list(axis)} cannot point along +x in the rest pose; set it to an axis of "
            f"the root body {model.body(ROOT).name!r} that is level then"
        )

    size = geometry.diameter(model, home) if wheeled else geometry.extents(model, home).max()
    length = given.length or round(float(size), 4)
    time_scale = given.time_scale or geometry.time_scale_of(length)
    timestep = float(model.opt.timestep)

    origin = targets[given.origin or "home"]
    unlimited = targets["home"][:, None] + geometry.travel(model, joints, length)[:, None] * [-np.pi, np.pi]
    ranges = np.where(model.jnt_limited[joints, None], model.jnt_range[joints], unlimited)
    stance = Stance(model, home, ranges - origin[:, None], length)
    tables = {} if wheeled else given.joint_sets or stance.joint_sets()
    names = [model.joint(joint).name for joint in joints]
    joint_sets = [JointSet.build(key, table, names, origin) for key, table in tables.items()]

    derived = {"forward": axis, "length": length, "time_scale": time_scale, "head": head}
    return Robot(
        name=name,
        xml=xml,
        assets=assets,
        root=model.body(ROOT).name,
        trunk=model.body(geometry.trunk(model)).name or model.body(ROOT).name,
        head=head,
        length=length,
        time_scale=time_scale,
        timestep=timestep,
        tick=timestep * max(1, round(_HUMANOID_TICK * time_scale / timestep)),
        planar=geometry.is_planar(model),
        wheeled=wheeled,
        forward=forward,
        up=rotation.T @ SKY,
        poses=poses,
        pose_targets=targets,
        joint_qpos=joint_qpos,
        target_low=ranges[:, 0].copy(),
        target_high=ranges[:, 1].copy(),
        joint_sets={each.name: each for each in sorted(joint_sets, key=lambda each: each.size)},
        settings=given.model_copy(
            update={**derived, "joint_sets": tables or None, **dict.fromkeys(_IN_THE_XML)}
        ),
    )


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
