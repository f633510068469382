"""An imported robot against its own file in plain MuJoCo. The oracles use nothing of the importer."""

import importlib.util
import warnings
from pathlib import Path

import mujoco
import numpy as np
import pytest
from helpers import ROBOTS

from lsf.errors import InputError
from lsf.robots.robot import load_robot
from lsf.worlds.scene import build_scene

FAR = 1e4
WALKERS = {
    "gymnasium/envs/mujoco/assets": (
        "ant",
        "half_cheetah",
        "hopper",
        "humanoid",
        "humanoidstandup",
        "walker2d",
        "walker2d_v5",
    ),
    "dm_control/suite": ("cheetah", "hopper", "humanoid", "humanoid_CMU", "quadruped", "walker"),
}


def folder_of(place):
    package, _, inner = place.partition("/")
    if (found := importlib.util.find_spec(package)) is None:
        pytest.skip(f"{package} is not installed")
    return Path(found.origin).parent / inner


def original(path):
    """The file's model, with a plane if it has none."""
    with warnings.catch_warnings(action="ignore"):
        spec = mujoco.MjSpec.from_file(str(path))
        if not any(geom.type == mujoco.mjtGeom.mjGEOM_PLANE for geom in spec.geoms):
            spec.worldbody.add_geom(
                type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], contype=1, conaffinity=1
            )
        return spec.compile()


def contacts(data, geoms):
    """The parameters of the contacts among `geoms`, in an order that does not depend on ids."""
    each = data.contact
    rows = np.column_stack([each.dist, each.dim, each.includemargin, each.friction, each.solref, each.solimp])
    rows = rows[np.isin(each.geom, geoms).all(axis=1)]
    return rows[np.lexsort(rows.round(7).T[::-1])]


def assert_same_dynamics(theirs, ours, robot):
    """Equal states and joint torques give equal contacts and accelerations."""
    root = theirs.body_rootid[theirs.joint(robot.joints[0]).bodyid[0]]
    joints = np.flatnonzero(theirs.body_rootid[theirs.jnt_bodyid] == root)
    places = theirs.jnt_qposadr[joints[0]] + np.arange(ours.nq)
    dofs = theirs.jnt_dofadr[joints[0]] + np.arange(ours.nv)
    floor = np.flatnonzero(theirs.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)[0]
    theirs.geom_pos[floor, 2], theirs.geom_sameframe[floor] = 0, 0
    scenery = theirs.body_rootid[theirs.geom_bodyid] != root
    scenery[floor] = False
    theirs.geom_contype[scenery] = theirs.geom_conaffinity[scenery] = 0
    for model in (theirs, ours):
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION | mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        model.opt.timestep, model.opt.solver, model.opt.tolerance = 1e-4, mujoco.mjtSolver.mjSOL_NEWTON, 1e-14
        model.opt.iterations = model.opt.ls_iterations = 200
    rng, touched = np.random.default_rng(0), 0
    for spread in (0.001, 0.01, 0.1, 0.3, 0.3):
        a, b = mujoco.MjData(theirs), mujoco.MjData(ours)
        b.qpos, b.qvel, b.qfrc_applied = robot.poses["standing"], *rng.normal(0, 0.5, (2, ours.nv))
        b.qpos[robot.joint_qpos] += rng.normal(0, spread, len(robot.joints))
        a.qpos[places], a.qvel[dofs], a.qfrc_applied[dofs] = b.qpos, b.qvel, b.qfrc_applied
        mujoco.mj_forward(theirs, a)
        mujoco.mj_forward(ours, b)
        expected = contacts(a, np.flatnonzero(~scenery))
        np.testing.assert_allclose(contacts(b, np.arange(ours.ngeom)), expected, atol=1e-9)
        np.testing.assert_allclose(b.qacc, a.qacc[dofs], rtol=1e-5, atol=1e-6 * abs(a.qacc[dofs]).max())
        touched += len(expected)
    assert touched


def reachable(model, joints):
    """The least and most torque at each joint, held still as drawn, over all settings of the controls."""
    dofs = [model.joint(name).dofadr[0] for name in joints]
    ends = np.where(model.actuator_ctrllimited[:, None], model.actuator_ctrlrange, [-FAR, FAR])

    def torques(ctrl):
        data = mujoco.MjData(model)
        data.ctrl = ctrl
        for _ in range(400 if model.na or model.nhistory else 1):
            data.qpos, data.qvel = model.qpos0, 0
            mujoco.mj_step(model, data)
        return data.qfrc_actuator[dofs].copy()

    # No joint here has two actuators that pull in opposite senses, so the two corners hold the extremes.
    return np.sort([torques(ends[:, 0]), torques(ends[:, 1])], axis=0).T


@pytest.mark.parametrize(("place", "name"), [(place, name) for place in WALKERS for name in WALKERS[place]])
def test_a_well_known_robot_is_the_same_as_in_its_file(place, name):
    path = folder_of(place) / f"{name}.xml"
    robot, theirs = load_robot(path), original(path)
    if not theirs.na:  # the quadruped's servos pull on tendons, and state no limit
        expected = reachable(theirs, robot.joints)
        np.testing.assert_allclose(reachable(build_scene(robot).model, robot.joints), expected)
        np.testing.assert_allclose(robot.torque_range, expected)
    assert_same_dynamics(theirs, build_scene(robot).model, robot)


@pytest.mark.parametrize("place", WALKERS)
def test_every_other_model_of_those_packages_is_refused_with_a_message(place):
    for path in folder_of(place).glob("*.xml"):
        if path.stem not in WALKERS[place]:
            with pytest.raises(InputError, match=rf"{path.name}: "):
                load_robot(path)


def generated(folder, actuator='<motor ctrlrange="-2 2"/>', *, head="", foot="", joint="", world="", tail=""):
    """A two-legged sledge with one joint to a leg. `actuator` is put on both joints."""
    legs = "".join(
        f'<body pos="0.1 {y} 0"><joint name="{side}" axis="0 1 0" range="-60 60" armature="0.01" {joint}/>'
        f'<geom name="{side}_foot" type="capsule" size="0.01" fromto="0 0 0 0.03 0 -0.08" {foot}/></body>'
        for side, y in (("left", 0.08), ("right", -0.08))
    )
    tag, _, rest = actuator.partition(" ")
    actuators = "".join(f'{tag} joint="{side}" {rest}' for side in ("left", "right")) if actuator else ""
    path = folder / "sledge.xml"
    path.write_text(
        f'<mujoco>{head}<worldbody><body name="trunk" pos="0 0 0.1"><freejoint/>'
        f'<geom type="box" size="0.12 0.05 0.02"/>{legs}</body>{world}</worldbody>'
        f"<actuator>{actuators}</actuator>{tail}</mujoco>"
    )
    return path


FLOOR = '<geom name="ground" type="plane" size="0 0 1" {}/>'
PID = '<extension><plugin plugin="mujoco.pid"/></extension>'


@pytest.mark.parametrize(
    "parts",
    [
        {"actuator": '<motor ctrlrange="-1 1" gear="-3" armature="0.002" damping="0.05 0.01"/>'},
        {"foot": 'friction="0.3" priority="1" condim="6" solref="0.015 0.8" solimp="0.5 0.9 0.01"'},
        {
            "foot": 'margin="0.004" gap="0.002" friction="1.4"',
            "world": FLOOR.format('margin="0.001" solref="0.04 1"'),
        },
        {
            "head": '<option fricmix="min" solmix="series" cone="elliptic" impratio="9"/>',
            "foot": 'friction="0.2"',
        },
        {"head": '<default><geom friction="0.4" condim="4"/></default>'},
        {"head": '<option wind="1 2 0" density="900" viscosity="0.3"/>', "foot": 'fluidshape="ellipsoid"'},
        {
            "head": '<option><flag spring="disable" limit="disable" filterparent="disable"/></option>',
            "joint": 'stiffness="3"',
        },
        {"head": '<option o_friction="0.2 0.2" o_margin="0.002"><flag override="enable"/></option>'},
        {
            "head": '<compiler settotalmass="5"/>',
            "world": '<body pos="2 0 1"><freejoint/><geom size="0.1"/></body>',
        },
        {
            "head": '<compiler inertiafromgeom="true" boundmass="0.2"/>',
            "joint": 'frictionloss="0.1" springdamper="0.1 1"',
        },
        {
            "foot": 'contype="0" conaffinity="0"',
            "world": FLOOR.format(""),
            "tail": '<contact><pair geom1="left_foot" geom2="ground" friction="0.2 0.7" '
            'margin="0.003"/></contact>',
        },
        {
            "world": f"<body>{FLOOR.format('')}</body>",
            "tail": '<contact><pair geom1="ground" geom2="right_foot" condim="4" solref="0.03 1"/></contact>',
        },
        {
            "foot": 'contype="1073741824" conaffinity="1073741824"',
            "world": FLOOR.format('contype="1073741825"'),
        },
        {
            "tail": '<tendon><fixed stiffness="2" range="-0.2 0.2"><joint joint="left" coef="1"/>'
            '<joint joint="right" coef="-1"/></fixed></tendon>'
        },
    ],
    ids=lambda parts: " ".join(parts.values())[:50],
)
def test_what_a_file_states_of_masses_contacts_and_options_is_kept(parts, tmp_path):
    path = generated(tmp_path, **parts)
    robot = load_robot(load_robot(path).save(tmp_path / "stored"))
    assert_same_dynamics(original(path), build_scene(robot).model, robot)


TENDON = '<tendon><fixed name="t" actuatorfrcrange="-1 2"><joint joint="left" coef="0.5"/></fixed></tendon>'


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"actuator": '<motor ctrlrange="-2 6"/>'}, (-2, 6)),
        ({"actuator": '<motor ctrlrange="0 2" gear="-3" forcerange="-1 1.5"/>'}, (-4.5, 0)),
        ({"actuator": '<motor gear="1"/>', "joint": 'actuatorfrcrange="-1 3"'}, (-1, 3)),
        ({"actuator": '<general gainprm="2" biastype="affine" biasprm="1" ctrlrange="-1 1"/>'}, (-1, 3)),
        ({"actuator": '<position kp="20" ctrlrange="-0.2 0.1"/>'}, (-4, 2)),
        ({"actuator": '<position kp="5" gear="2" forcerange="-1 2"/>'}, (-2, 4)),
        ({"actuator": '<velocity kv="0.2" ctrlrange="-10 10"/>'}, (-2, 2)),
        ({"actuator": '<cylinder area="0.5" timeconst="0.01" ctrlrange="-4 4"/>'}, (-2, 2)),
        ({"actuator": '<dcmotor nominal="12 0.5 30" gear="4" ctrlrange="-12 12"/>'}, (-2, 2)),
        ({"actuator": '<dcmotor nominal="12 0.5 30" gear="4" saturation="0.3"/>'}, (-1.2, 1.2)),
        ({"actuator": '<muscle force="3" range="0.999 1.001" ctrlrange="0 1"/>'}, (-3, 0)),
        (
            {
                "actuator": '<motor ctrlrange="-2 2"/>',
                "head": '<option actuatorgroupdisable="3"/>',
                "tail": '<actuator><motor joint="left" group="3" gear="50" ctrlrange="-1 1"/></actuator>',
            },
            (-2, 2),
        ),
        ({"actuator": "", "tail": f'{TENDON}<actuator><motor tendon="t" gear="3"/></actuator>'}, (-1.5, 3)),
    ],
    ids=lambda each: " ".join(each.values())[:50] if isinstance(each, dict) else "",
)
def test_the_reachable_torques_are_the_files(parts, expected, tmp_path):
    path = generated(tmp_path, **parts)
    robot = load_robot(load_robot(path).save(tmp_path / "stored"))
    for model in (original(path), build_scene(robot).model):
        np.testing.assert_allclose(reachable(model, ["left"])[0], expected, rtol=1e-3, atol=1e-3)


def response(model, control):
    """The left joint's angles in free fall under a square wave of targets; `control` turns one into ctrl."""
    model.opt.timestep, model.opt.integrator = 5e-4, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    model.opt.gravity, data, angles = 0, mujoco.MjData(model), []
    data.qpos[2] = 1
    for step in range(1200):
        data.ctrl[0] = control(0.6 if step % 600 < 300 else -0.3, data.qpos[7], data.qvel[6])
        mujoco.mj_step(model, data)
        angles.append(data.qpos[7])
    assert np.ptp(angles) > 0.15
    return np.array(angles)


@pytest.mark.parametrize(
    ("actuator", "gear"),
    [
        ('<position kp="4" kv="0" ctrlrange="-0.2 0.2"/>', 1),
        ('<position kp="1" dampratio="0.5" gear="-2" forcerange="-0.3 0.6"/>', -2),
        ('<position kp="4" kv="0.2" timeconst="0.05" delay="0.02" nsample="50"/>', 1),
        ('<pid kp="1" kv="0.1" ki="5" imax="0.05" slewmax="8" gear="2"/>', 2),
        (
            '<plugin plugin="mujoco.pid" actdim="1">'
            '<config key="kp" value="4"/><config key="kd" value="0.2"/>'
            '<config key="ki" value="20"/><config key="imax" value="0.5"/></plugin>',
            1,
        ),
        (
            '<dcmotor input="pos" nominal="12 0.5 30" controller="1 1 0.05 20 0.1 9" gear="3" '
            'inductance="0 0.004" cogging="0.02 4 1" '
            'lugre="5 0.02 0.01 0.02 0.1" thermal="5 0.2 0 0.004 20 20"/>',
            3,
        ),
    ],
    ids=lambda each: str(each)[:40],
)
def test_a_position_actuator_follows_targets_as_in_its_file(actuator, gear, tmp_path):
    path = generated(tmp_path, actuator, head=PID)
    ours = build_scene(load_robot(load_robot(path).save(tmp_path / "stored"))).model
    expected = response(original(path), lambda target, *_: gear * target)
    np.testing.assert_allclose(response(ours, lambda target, *_: target), expected, atol=0.012)


@pytest.mark.parametrize(
    ("actuator", "control"),
    [
        ('<motor gear="2" ctrlrange="-0.2 0.5"/>', lambda torque, speed: torque / 2),
        ('<general dyntype="filterexact" dynprm="0.02" ctrlrange="-1 1"/>', lambda torque, speed: torque),
        ('<velocity kv="0.3" ctrlrange="-3 3"/>', lambda torque, speed: torque / 0.3 + speed),
        (
            '<dcmotor resistance="2" motorconst="0.2" gear="3" ctrlrange="-4 4"/>',
            lambda torque, speed: torque / 0.3 + 0.6 * speed,
        ),
    ],
    ids=lambda each: each[:30] if isinstance(each, str) else "",
)
def test_a_motor_given_the_servos_torque_moves_as_the_servo_does(actuator, control, tmp_path):
    path = generated(tmp_path, actuator)
    robot = load_robot(path)
    kp, kd = robot.kp[0], robot.kd[0]
    expected = response(
        original(path), lambda target, q, speed: control(kp * (target - q) - kd * speed, speed)
    )
    np.testing.assert_allclose(
        response(build_scene(robot).model, lambda target, *_: target), expected, atol=0.015
    )


@pytest.mark.parametrize("name", ["quadruped.xml", "hexapod/hexapod.xml"])
def test_the_tests_own_robots_are_the_same_as_in_their_files(name):
    robot = load_robot(ROBOTS / name)
    assert_same_dynamics(original(ROBOTS / name), build_scene(robot).model, robot)
