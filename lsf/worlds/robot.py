"""A MuJoCo robot, with everything that the rest of lsf needs to know about it."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import mujoco
import numpy as np
import tomli_w

from lsf.arrays import Floats, Ints
from lsf.bundled import locate
from lsf.errors import InputError, unknown
from lsf.schema import read_toml
from lsf.worlds import mjcf, robot_body
from lsf.worlds.joint_sets import JointSet
from lsf.worlds.robot_body import ROOT, SKY
from lsf.worlds.robot_servos import Servos
from lsf.worlds.robot_settings import RobotSettings

HUMANOID_LENGTH = 0.328
HUMANOID_TICK = 0.01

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
    head: str | None
    length: float
    """Body length (m); a wheeled robot's diameter."""
    mass: float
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
    joint_qpos: Ints
    """(nu,) where each actuator's joint is in qpos."""
    target_low: Floats
    target_high: Floats
    """(nu,) the joints' ranges; half a turn either way for a joint that has none."""
    joint_sets: dict[str, JointSet] = field(repr=False)
    """Smallest first."""
    settings: RobotSettings = field(repr=False)
    """Everything, given or derived, that `xml` does not hold."""

    def rest_targets(self, pose: str = "home") -> Floats:
        """The controls that hold a pose."""
        if pose not in self.poses:
            raise unknown("pose", pose, self.poses)
        return np.zeros(len(self.joint_qpos)) if self.wheeled else self.poses[pose][self.joint_qpos]

    def save(self, folder: Path) -> Path:
        """Writes a copy that `load_robot` reads back exactly, and returns its path."""
        folder.mkdir(parents=True, exist_ok=True)
        sidecar = tomli_w.dumps(self.settings.model_dump(mode="json", exclude_none=True))
        files = {**self.assets, f"{self.name}.toml": sidecar.encode(), f"{self.name}.xml": self.xml.encode()}
        for name, content in files.items():
            (folder / name).write_bytes(content)
        return folder / f"{self.name}.xml"


def load_robot(name_or_path: str | Path, settings: RobotSettings = _NO_SETTINGS) -> Robot:
    """A bundled robot or an MJCF file. `settings` win over those in the TOML file of the same name."""
    path = locate("robot", name_or_path)
    if (sidecar := path.with_suffix(".toml")).is_file():
        settings = settings.over(RobotSettings.parse(read_toml(sidecar), sidecar))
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
    if any(getattr(settings, key) is not None for key in _IN_THE_XML):
        xml = _overridden(xml, model, settings, wheeled)
        model = mjcf.compile_model(xml, assets)
    return _describe(name, xml, assets, model, settings, wheeled)


def _overridden(xml: str, model: mujoco.MjModel, settings: RobotSettings, wheeled: bool) -> str:
    root = mjcf.parse(xml)
    mjcf.set_options(root, timestep=settings.timestep or model.opt.timestep)
    if not wheeled:
        Servos.of(model).overridden(settings).write(root)
    elif (settings.kp, settings.kv, settings.torque_limit) != (None, None, None):
        raise InputError("kp, kv and torque_limit are for legged robots; edit the wheels' actuators instead")
    return mjcf.write(root)


def _describe(
    name: str, xml: str, assets: mjcf.Assets, model: mujoco.MjModel, given: RobotSettings, wheeled: bool
) -> Robot:
    keys = {model.key(key).name: model.key_qpos[key] for key in range(model.nkey) if model.key(key).name}
    for key in (given.pose, given.origin):
        if key is not None and key not in keys:
            raise unknown("keyframe", key, keys)
    keys["home"] = keys[given.pose or "home"]
    rotation = robot_body.root_rotation(model, keys["home"])
    axis = given.forward or tuple(rotation[0].tolist())
    forward = np.divide(axis, np.linalg.norm(axis))
    if abs(rotation[2] @ forward) > 0.9:
        raise InputError(
            f"forward {list(axis)} is upright in the rest pose; set it to a level axis of the root"
        )
    poses = {key: robot_body.placed(model, qpos, forward) for key, qpos in keys.items()}
    home = poses["home"]

    size = robot_body.diameter(model, home) if wheeled else robot_body.extents(model, home).max()
    length = given.length or round(float(size), 4)
    time_scale = given.time_scale or round((length / HUMANOID_LENGTH) ** 0.5, 3)
    timestep = float(model.opt.timestep)

    joints = robot_body.driven_joints(model)
    joint_qpos = model.jnt_qposadr[joints].astype(np.int64)
    unlimited = home[joint_qpos, None] + [-np.pi, np.pi]
    low, high = np.where(model.jnt_limited[joints, None], model.jnt_range[joints], unlimited).T.copy()
    tables = {} if wheeled else given.joint_sets or {}
    names, origin = [model.joint(joint).name for joint in joints], poses[given.origin or "home"][joint_qpos]
    joint_sets = [JointSet.build(key, table, names, origin) for key, table in tables.items()]

    head = _head(model, given.head)
    derived = dict(forward=axis, length=length, time_scale=time_scale, head=head, joint_sets=tables or None)  # noqa: C408
    return Robot(
        name=name,
        xml=xml,
        assets=assets,
        root=model.body(ROOT).name,
        head=head,
        length=length,
        mass=float(model.body_subtreemass[ROOT]),
        time_scale=time_scale,
        timestep=timestep,
        tick=timestep * max(1, round(HUMANOID_TICK * time_scale / timestep)),
        planar=robot_body.is_planar(model),
        wheeled=wheeled,
        forward=forward,
        up=rotation.T @ SKY,
        poses=poses,
        joint_qpos=joint_qpos,
        target_low=low,
        target_high=high,
        joint_sets={each.name: each for each in sorted(joint_sets, key=lambda each: each.size)},
        settings=given.model_copy(update=derived | dict.fromkeys(_IN_THE_XML)),
    )


def _head(model: mujoco.MjModel, given: str | None) -> str | None:
    bodies = [name for body in range(ROOT, model.nbody) if (name := model.body(body).name)]
    if given is not None and given not in bodies:
        raise unknown("head body", given, bodies)
    return given or next((name for name in bodies if name.lower() == "head"), None)
