"""Robots as users' files hold them: formats, units, names, meshes, feet, and what `lsf inspect` shows."""

import logging
import re

import mujoco
import numpy as np
import pytest
from PIL import Image

from lsf.errors import InputError
from lsf.report.inspection import inspect_robot
from lsf.robots.physics import differences
from lsf.robots.robot import load_robot
from lsf.robots.settings import RobotSettings
from lsf.worlds.drawing.sketch import Sketch
from lsf.worlds.placing import PEN
from lsf.worlds.scene import build_scene

CORNERS = {"fl": (1, 1), "fr": (1, -1), "hl": (-1, 1), "hr": (-1, -1)}
TETRAHEDRON = "v 0 0 0\nv .05 0 0\nv 0 .05 0\nv 0 0 .05\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def dog(unit=1, gravity=None):
    """A 4 kg quadruped on torque motors, in `unit`s to the metre."""

    def lengths(*values):
        return " ".join(f"{unit * value:g}" for value in values)

    legs = "".join(
        f"""
      <body name="{leg}_thigh" pos="{lengths(0.15 * x, 0.09 * y, 0)}"><joint name="{leg}_hip"/>
        <geom fromto="{lengths(0, 0, 0, -0.06, 0, -0.09)}" mass="0.25"/>
        <body name="{leg}_shin" pos="{lengths(-0.06, 0, -0.09)}"><joint name="{leg}_knee"/>
          <geom name="{leg}_foot" fromto="{lengths(0, 0, 0, 0.06, 0, -0.09)}" mass="0.15"/>
      </body></body>"""
        for leg, (x, y) in CORNERS.items()
    )
    motors = "".join(f'<motor joint="{leg}_{joint}"/>' for leg in CORNERS for joint in ("hip", "knee"))
    return f"""<mujoco>
  <option gravity="0 0 {-(gravity or 9.81 * unit)}"/>
  <default>
    <joint axis="0 1 0" range="-50 50" damping="{0.1 * unit**2}" armature="{0.004 * unit**2}"/>
    <geom type="capsule" size="{lengths(0.015)}"/>
    <motor ctrlrange="-1 1" gear="{6 * unit**2}"/>
  </default>
  <worldbody>
    <body name="trunk" pos="{lengths(0, 0, 0.2)}"><freejoint/>
      <geom name="back" type="box" size="{lengths(0.17, 0.06, 0.03)}" mass="2.4"/>{legs}
    </body>
  </worldbody>
  <actuator>{motors}</actuator>
</mujoco>"""


@pytest.fixture
def load(tmp_path):
    def load(text, *replacements, name="dog.xml", **settings):
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return load_robot(tmp_path / name, RobotSettings(**settings))

    return load


def before_end(text):
    return "</mujoco>", f"{text}</mujoco>"


def trot(robot):
    """How far, in body lengths, a fixed gait takes it."""
    model, joints = build_scene(robot).model, robot.joint_sets["trot"]
    data = mujoco.MjData(model)
    data.qpos = robot.poses["home"]
    for tick in range(200):
        data.ctrl = joints.origin + joints.matrix @ (0.5 * np.sin(tick / 6 + np.array([0, 2.5])))
        mujoco.mj_step(model, data, round(robot.tick / robot.timestep))
    return data.qpos[0] / robot.length


@pytest.mark.parametrize("unit", [100, 1000])
def test_a_robot_in_other_units_is_the_same_robot(unit, load, tmp_path):
    metric, other = load(dog()), load_robot(load(dog(unit)).save(tmp_path / "stored"))
    assert (other.time_scale, other.tick) == pytest.approx((metric.time_scale, metric.tick), rel=0.01)
    np.testing.assert_allclose([other.kp, other.kd], unit**2 * np.array([metric.kp, metric.kd]), rtol=0.02)
    assert abs(trot(metric)) > 0.5
    assert trot(other) == pytest.approx(trot(metric), rel=0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (dog(1000, gravity=9.81), 'millimetres with gravity in metres.*gravity="0 0 -9810"'),
        (" \n", "the file is empty"),
        (dog(100, gravity=9.81), "centimetres with gravity in metres"),
        (dog(1, gravity=981), "drawn in metres with gravity in a smaller unit"),
        (dog().replace("-50 50", "-0.87 0.87"), "line 11: joint 'fl_hip' .* look like radians"),
        (
            dog().replace(
                *before_end(f'<keyframe><key name="home" qpos="0 0 0.2 1 0 0 0{" 40 -30" * 4}"/></keyframe>')
            ),
            "line 34: the keyframe 'home' puts joint 'fl_hip' at 40, .* degrees",
        ),
    ],
    ids=lambda each: each[:20],
)
def test_mixed_units_and_an_empty_file_are_refused_by_their_cause(text, message, load):
    with pytest.raises(InputError, match=message):
        load(text)


def test_on_the_moon_time_runs_slower(load):
    assert load(dog(gravity=9.81 / 6)).time_scale == pytest.approx(load(dog()).time_scale * 6**0.5, rel=0.03)


def test_a_keyframes_controls_are_the_targets_of_position_actuators_only(load):
    key = before_end(
        f'<keyframe><key name="home" qpos="0 0 0.2 1 0 0 0{" 0 0" * 4}" ctrl="{"0.2 -0.4 " * 4}"/></keyframe>'
    )
    servos = ('<motor ctrlrange="-1 1" gear="6"/>', '<position kp="5" gear="2"/>'), ("<motor", "<position")
    np.testing.assert_allclose(load(dog(), key, *servos).rest_targets(), [0.1, -0.2] * 4)
    np.testing.assert_allclose(load(dog(), key).rest_targets(), 0)
    with pytest.raises(InputError, match="puts joint 'fl_knee' at -20"):
        load(dog(), key, *servos, ("-0.4", "-40"))


def test_the_arenas_names_are_free_for_a_robots_parts(load):
    plain = load(dog())
    robot = load(
        dog(),
        ('name="back"', 'name="floor" class="arena" material="arena_floor"'),
        ('name="fl_foot"', 'name="wall_0"'),
        ('name="fl_shin"', 'name="floor"'),
        ("  </default>", '<default class="arena"/></default><asset><material name="arena_floor"/></asset>'),
    )
    assert robot.identity == plain.identity
    assert build_scene(robot, PEN, friction=0.5).model.geom("floor").type == mujoco.mjtGeom.mjGEOM_PLANE


def test_friction_is_scaled_or_set_in_pairs_and_in_geoms_with_priority(load):
    robot = load(
        dog(),
        ('name="fl_foot"', 'name="fl_foot" friction="0.3" priority="1"'),
        before_end('<contact><pair geom1="hr_foot" geom2="floor" friction="0.6 0.6"/></contact>'),
    )
    for options, expected in (
        ({}, [0.3, 0.6, 1, 1]),
        ({"friction_scale": 2}, [0.6, 1.2, 2, 2]),
        ({"friction": 0.1}, [0.1] * 4),
    ):
        model = build_scene(robot, looks=False, **options).model
        data = mujoco.MjData(model)
        data.qpos = robot.poses["home"]
        mujoco.mj_forward(model, data)
        np.testing.assert_allclose(np.sort(data.contact.friction[:, 0]), expected)


def test_a_robot_whose_geoms_are_all_hidden_is_drawn(load):
    assert (
        len(Sketch(build_scene(load(dog(), ('type="capsule"', 'type="capsule" group="3"'))).model).surfaces)
        == 9
    )


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        (('0.06 0 -0.09" mass="0.15', '0.06 0 -0.11" mass="0.15'), "shape of 'fl_foot' and 3 more"),
        (('gear="6"', 'gear="7"'), "torque range of 'fl_hip' (-7 7, was -6 6) and 7 more"),
        (("-50 50", "-50 40"), "joint range of 'fl_hip'"),
        (("-9.81", "-9"), "gravity (0 0 -9, was 0 0 -9.81)"),
        (('name="hl_foot"', 'name="hl_foot" friction="2"'), "friction of 'hl_foot'"),
        (("<motor ctrl", '<motor delay="0.002" nsample="3" ctrl'), "actuator dynamics"),
        (("<option", '<option density="1.2"'), "air"),
    ],
)
def test_the_identity_covers_the_physics_and_says_what_differs(change, phrase, load):
    old, new = load(dog()), load(dog(), change)
    assert old.identity != new.identity
    assert any(each.startswith(phrase) for each in differences(old.physics, new.physics))


def test_names_looks_and_the_pose_are_no_part_of_the_identity(load):
    assert load(dog(), ("fl_", "a_"), ("<geom ", '<geom rgba="1 0 0 1" ')).identity == load(dog()).identity
    assert load_robot("humanoid", RobotSettings(upright=True)).identity == load_robot("humanoid").identity
    assert (load_robot("humanoid").build, load_robot("omniwheel").build) == ("683b5bb5b6a4", "5a5aebb9c634")


def test_with_no_actuators_the_torque_limits_come_from_joints_or_settings(load):
    bare = re.sub("<actuator>.*</actuator>", "", dog())
    with pytest.raises(InputError, match=r"no <actuator>.*torque_limit = 20"):
        load(bare)
    limited = load(
        bare, ('_hip"/>', '_hip" actuatorfrcrange="-2 3"/>'), torque_limit={"fl_knee": 4, "fr_hip": 9}
    )
    assert limited.joints == ("fl_hip", "fl_knee", "fr_hip", "hl_hip", "hr_hip")
    assert limited.torque_range.tolist() == [[-2, 3], [-4, 4], [-9, 9], [-2, 3], [-2, 3]]
    assert load(bare, torque_limit=6).identity == load(dog()).identity


def urdf(mesh):
    def link(name, mass, shapes):
        inertia = " ".join(
            f'{key}="{mass * 0.004 * (key[1] == key[2])}"'
            for key in ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
        )
        inertial = f'<inertial><mass value="{mass}"/><inertia {inertia}/></inertial>'
        return f'<link name="{name}">{inertial}{shapes}</link>\n'

    def joint(name, parent, child, xyz, low, high):
        return (
            f'<joint name="{name}" type="revolute"><parent link="{parent}"/><child link="{child}"/>'
            f'<origin xyz="{xyz}"/><axis xyz="0 1 0"/>'
            f'<limit effort="7" velocity="9" lower="{low}" upper="{high}"/></joint>\n'
        )

    text = '<robot name="pup">\n<link name="base"/>\n' + link(
        "trunk", 3,
        '<visual><geometry><mesh filename="package://pup/meshes/shell.dae"/></geometry></visual>'
        f'<collision><geometry><mesh filename="{mesh}"/></geometry></collision>',
    )  # fmt: skip
    text += '<joint name="mount" type="fixed"><parent link="base"/><child link="trunk"/></joint>\n'
    for leg, (x, y) in CORNERS.items():
        foot = '<collision><origin xyz="0 0 -0.12"/><geometry><sphere radius="0.02"/></geometry></collision>'
        text += link(f"{leg}_thigh", 0.3, "") + link(f"{leg}_shin", 0.2, foot)
        text += joint(f"{leg}_hip", "trunk", f"{leg}_thigh", f"{0.15 * x} {0.09 * y} 0", -1, 2)
        text += joint(f"{leg}_knee", f"{leg}_thigh", f"{leg}_shin", "0 0 -0.12", -2.2, -0.6)
    return text + "</robot>"


@pytest.fixture
def package(tmp_path):
    (tmp_path / "pup" / "meshes").mkdir(parents=True)
    (tmp_path / "pup" / "meshes" / "hull.obj").write_text(TETRAHEDRON)


@pytest.mark.usefixtures("package")
def test_a_urdf_in_a_ros_package_stands_with_its_feet_under_its_hips(load, caplog):
    caplog.set_level(logging.INFO, "lsf")
    robot = load(urdf("package://pup/meshes/hull.obj"), name="pup/urdf/pup.urdf")
    assert (robot.mass, robot.planar, robot.torque_range.tolist()) == (pytest.approx(5), False, [[-7, 7]] * 8)
    np.testing.assert_allclose(robot.rest_targets(), [0.7, -1.4] * 4, atol=0.07)
    assert [leg.foot for leg in robot.stance().legs] == [f"{leg}_shin" for leg in CORNERS]
    assert "shell.dae" in caplog.text


@pytest.mark.usefixtures("package")
def test_a_missing_mesh_that_collides_is_refused_with_advice_that_works(load):
    text = urdf("/home/someone/ws/hull.obj")
    with pytest.raises(InputError, match=r"line 3: the mesh .*hull.obj' collides, but is missing") as error:
        load(text, name="pup/pup.urdf")
    advised = re.search(r'meshes = "(.*)"', str(error.value))[1]
    assert list(load(text, name="pup/pup.urdf", meshes=advised).assets) == ["hull.obj"]
    assert load(urdf("hull.dae"), name="pup/pup.urdf", meshes={"hull.dae": "meshes/hull.obj"}).assets
    with pytest.raises(InputError, match="expand it first"):
        load(urdf("${folder}/hull.obj"), name="pup.urdf")


@pytest.mark.usefixtures("package")
@pytest.mark.parametrize(
    "asset",
    [
        '<compiler strippath="true" meshdir="pup/meshes"/><asset><mesh file="C:\\cad\\hull.obj"/></asset>',
        '<include file="pup/parts.xml"/>',
    ],
)
def test_meshes_are_found_as_mujoco_finds_them_from_a_relative_path(asset, load, tmp_path, monkeypatch):
    (tmp_path / "pup" / "parts.xml").write_text(
        '<mujoco><asset><mesh file="meshes/hull.obj"/></asset></mujoco>'
    )
    hull = "<freejoint/>", '<freejoint/><geom type="mesh" mesh="hull" mass="1"/>'
    assert load(dog(), hull, ("<worldbody>", f"{asset}<worldbody>")).mass == pytest.approx(5)
    monkeypatch.chdir(tmp_path.parent)
    assert list(load_robot(f"{tmp_path.name}/dog.xml").assets) == ["hull.obj"]


@pytest.mark.parametrize("content", [None, "solid text\nendsolid text\n"])
def test_an_unusable_visual_mesh_is_skipped_unless_it_has_mass(content, load, tmp_path):
    if content:
        (tmp_path / "skin.stl").write_text(content)
    asset = "<worldbody>", '<asset><mesh file="skin.stl"/><texture file="fur.png"/></asset><worldbody>'
    skin = '<freejoint/><geom type="mesh" mesh="skin" contype="0" conaffinity="0" density="{}"/>'
    robot = load(dog(), asset, ("<freejoint/>", skin.format(0)))
    assert robot.identity == load(dog()).identity
    assert "skin.stl, fur.png" in robot.notes[0]
    with pytest.raises(InputError, match="gives the body 'trunk' its mass"):
        load(dog(), asset, ("<freejoint/>", skin.format(5)))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ('gear="0"', "actuator 'x' has a gear of 0"),
        ('gera="1"', "gera"),
        ('class="nil"', "class"),
    ],
)
def test_a_message_names_the_included_file_and_its_line(fault, message, load, tmp_path):
    (tmp_path / "more.xml").write_text(
        f'<mujoco>\n<actuator>\n<motor name="x" joint="fl_hip" {fault}/>\n</actuator></mujoco>'
    )
    with pytest.raises(InputError, match=f"dog.xml: more.xml, line 3: .*{message}"):
        load(dog(), before_end('<include file="more.xml"/>'))


def biped():
    """1.2 m tall, with arms. Only its feet collide, and its ankles are too soft to hold it up."""
    limbs = "".join(
        f"""<body pos="0 {0.1 * y} -0.05"><joint name="{side}_hip"/><geom fromto="0 0 0 0 0 -0.6"/>
          <body name="{side}_foot" pos="0 0 -0.62"><joint name="{side}_ankle"/>
            <geom name="{side}_sole" type="box" size="0.12 0.04 0.015" conaffinity="1"/></body></body>
        <body pos="0 {0.16 * y} 0.4"><joint name="{side}_arm" axis="1 0 0"/>
          <geom fromto="0 0 0 0 0 -0.4"/></body>"""
        for side, y in (("l", 1), ("r", -1))
    )
    servos = "".join(
        f'<position joint="{side}_{joint}" kp="10"/>' for side in "lr" for joint in ("hip", "ankle", "arm")
    )
    return f"""<mujoco><default><geom type="capsule" size="0.04" contype="0" conaffinity="0"/>
      <joint axis="0 1 0" range="-90 90" damping="1"/></default><worldbody>
      <body name="trunk" pos="0 0 0.7"><freejoint/><geom fromto="0 0 0 0 0 0.435" size="0.08"/>{limbs}</body>
      </worldbody><actuator>{servos}</actuator></mujoco>"""


def test_a_biped_whose_feet_alone_collide_has_its_size_two_legs_and_a_solid_trunk(load):
    fallen, upright = load(biped()), load(biped(), upright=True)
    assert upright.length == pytest.approx(1.2, rel=0.01)
    assert 0.05 < fallen.stance().height < 0.2
    assert fallen.identity == upright.identity
    for stance in (upright.stance(), fallen.stance("standing")):
        assert [(leg.servos.tolist(), leg.foot, leg.geoms) for leg in stance.legs] == [
            ([0, 1], "l_foot", ("l_sole",)),
            ([3, 4], "r_foot", ("r_sole",)),
        ]
        assert (stance.mirror.order.tolist(), stance.mirror.signs.tolist()) == (
            [3, 4, 5, 0, 1, 2],
            [1, 1, -1] * 2,
        )
        np.testing.assert_allclose([stance.forward, stance.up], [[1, 0, 0], [0, 0, 1]], atol=1e-9)


def test_the_humanoid_stands_on_two_legs_facing_its_chest_and_a_lopsided_robot_has_no_mirror(load):
    robot = load_robot("humanoid", RobotSettings(pose="standing"))
    assert (robot.forward.tolist(), robot.up.tolist()) == ([1, 0, 0], [0, 0, 1])
    assert [leg.foot for leg in robot.stance().legs] == ["l_foot", "r_foot"]
    assert load(dog(), ('pos="0.15 0.09 0"', 'pos="0.1 0.09 0"')).stance().mirror is None


def test_inspecting_shows_each_values_source_also_from_a_stored_copy(load, tmp_path):
    robot = load(
        dog(), ("<worldbody>", '<worldbody><geom name="crate" size="1 1" pos="5 0 0"/>'), kp={"fl_hip": 9}
    )
    stored = load_robot(robot.save(tmp_path / "stored"), RobotSettings(torque_limit={"fr_hip": 2}))
    shown = inspect_robot(stored, tmp_path / "dog.png")
    assert re.search(r"fl_hip +9 \(settings\) +[\d.]+ \(derived\) +-6 to 6 \(file\) .* \+fr_hip", shown.text)
    assert re.search(r"fr_hip +[\d.]+ \(derived\) .* -2 to 2 \(settings\)", shown.text)
    assert "fl_hip, fl_knee; foot fl_shin (fl_foot)" in shown.text
    assert "Dropped the scenery: crate." in shown.text
    red, _, blue = np.asarray(Image.open(shown.picture), int).T
    assert (red - blue > 150).mean() > 0.002  # the orange feet
    inspect_robot(robot, shown.picture)
    Image.new("RGB", (4, 4)).save(shown.picture)
    with pytest.raises(InputError, match="is not a picture from"):
        inspect_robot(robot, shown.picture)
