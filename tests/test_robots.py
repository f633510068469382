import importlib.util
import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest

from lsf.bundled import locate
from lsf.errors import InputError
from lsf.robots.robot import load_robot
from lsf.robots.settings import RobotSettings
from lsf.worlds.scene import build_scene

ROBOTS = Path(__file__).parent / "robots"
QUADRUPED, HEXAPOD, CRAWLER = ROBOTS / "quadruped.xml", ROBOTS / "hexapod/hexapod.xml", ROBOTS / "crawler.xml"


def edited(path, folder, *replacements):
    text = path.read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    (folder / path.name).write_text(text, encoding="utf-8")
    return folder / path.name


def as_bytes(robot):
    model = build_scene(robot).model
    buffer = np.zeros(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, buffer)
    return buffer.tobytes()


def run(robot, targets, ticks):
    """The model and its data after following `targets(tick)` from the rest pose."""
    model = build_scene(robot).model
    data = mujoco.MjData(model)
    data.qpos = robot.poses["home"]
    for tick in range(ticks):
        data.ctrl = targets(tick)
        mujoco.mj_step(model, data, round(robot.tick / robot.timestep))
    return model, data


def assert_holds_its_pose(robot):
    _, data = run(robot, lambda _: robot.rest_targets(), 200)
    np.testing.assert_allclose(data.qpos, robot.poses["home"], atol=0.03)
    assert (data.xmat[1].reshape(3, 3) @ robot.forward)[0] > 0.98
    np.testing.assert_allclose(data.xpos[1, :2], 0, atol=0.01)
    assert data.ncon > 0


def test_humanoids_sets_are_the_authors():
    sets = load_robot("humanoid").joint_sets
    assert [(name, each.size, each.levels, each.units) for name, each in sets.items()] == [
        ("3", 3, 5, None), ("4", 4, 4, None), ("5", 5, 3, None),
        ("6", 6, None, 300), ("7", 7, None, 600), ("16", 16, None, 600),
    ]  # fmt: skip
    targets = {
        name: (each.origin + each.matrix @ np.arange(1, each.size + 1)).tolist()
        for name, each in sets.items()
    }
    assert targets["3"] == [0, 1, 0, 1, 1, 0, 1, 0, 2, 3, -3, 0, 0, 2, 3, -3, 0]
    assert targets["4"] == [0, 1, 0, 1, 2, 0, 2, 0, 3, -3, 3, 0, 0, 4, -4, 4, 0]
    assert targets["7"] == [0, 1, 2, 3, 1, -2, 3, 4, 5, 6, 7, 0, -4, 5, 6, 7, 0]
    assert sets["4"].read.tolist() == [1, 4, 10, 15]


def test_lifting_keeps_the_targets_and_projecting_averages_them():
    sets = load_robot("humanoid").joint_sets
    assert [name for name, each in sets.items() if each.contains(sets["3"])] == ["3", "5", "6", "7", "16"]
    assert [name for name, each in sets.items() if each.contains(sets["4"])] == ["4", "16"]
    assert sets["5"].lift(sets["3"], np.array([1.0, 2.0, 3.0])).tolist() == [1, 1, 2, 3, -3]
    np.testing.assert_allclose(sets["3"].project(np.arange(17.0)), [(1 + 3 + 4 + 6) / 4, 10.5, -0.5])


@pytest.mark.parametrize(
    ("path", "mass", "length", "forward", "planar"),
    [
        (QUADRUPED, 1.0, 0.269, [1, 0, 0], False),
        (HEXAPOD, 50.0, 1.09, [0, 1, 0], False),
        (CRAWLER, 3.43, 0.61, [0, 1, 0], True),
    ],
)
def test_a_users_robot_loads_with_no_settings_and_holds_its_pose(path, mass, length, forward, planar):
    robot = load_robot(path)
    assert build_scene(robot).model.body_mass.sum() == pytest.approx(mass)
    assert robot.length == pytest.approx(length, rel=0.02)
    assert robot.planar == planar
    np.testing.assert_allclose([robot.forward, robot.up], [forward, [0, 0, 1]], atol=0.05)
    assert_holds_its_pose(robot)
    for each in robot.joint_sets.values():
        np.testing.assert_array_equal(each.matrix[each.read], np.eye(each.size))
        reached = each.origin + np.vstack([np.diag(each.low), np.diag(each.high)]) @ each.matrix.T
        assert np.all((robot.target_low - 1e-9 <= reached) & (reached <= robot.target_high + 1e-9))
        assert robot.joint_sets["all"].contains(each)


@pytest.mark.parametrize(
    ("package", "file", "stands"),
    [
        ("dm_control", "suite/walker.xml", True),
        ("dm_control", "suite/cheetah.xml", True),
        ("dm_control", "suite/hopper.xml", True),
        ("gymnasium", "envs/mujoco/assets/humanoid.xml", False),
        ("dm_control", "suite/quadruped.xml", True),
        ("dm_control", "suite/humanoid.xml", True),
        ("gymnasium", "envs/mujoco/assets/ant.xml", True),
    ],
)
def test_well_known_walkers_load_and_hold_their_pose(package, file, stands):
    if (found := importlib.util.find_spec(package)) is None:
        pytest.skip(f"{package} is not installed")
    robot = load_robot(Path(found.origin).parent / file)
    assert (robot.up[2] > 0.95) == stands != robot.must_balance
    assert robot.stance("standing").up[2] > 0.95
    if stands:
        assert_holds_its_pose(robot)


def test_motors_become_servos_in_joint_order_that_keep_their_torque_and_follow_any_target():
    robot = load_robot(QUADRUPED)
    model, data = run(robot, lambda _: np.tile([0.3, -0.3], 4), 100)
    assert robot.joint_qpos.tolist() == list(range(7, 15))
    np.testing.assert_allclose(model.actuator_forcerange[:, 1], [0.9, 0.7] * 4)
    np.testing.assert_allclose([robot.target_low[0], robot.target_high[0]], np.radians([-50, 70]), atol=1e-5)
    np.testing.assert_allclose(data.qpos[7:], data.ctrl, atol=0.2)


def test_position_actuators_keep_their_gain_and_keyframe_and_control_range():
    robot = load_robot(HEXAPOD)
    np.testing.assert_allclose(robot.rest_targets(), [0, 0.1, 0] * 6)
    model, data = run(robot, lambda _: np.array([0, -0.9, 0] * 6), 100)
    assert set(model.actuator_gainprm[:, 0]) == {400}
    np.testing.assert_allclose(data.qpos[8::3], robot.target_low[1], atol=0.06)
    assert robot.target_low[1] > -0.6
    assert build_scene(load_robot(CRAWLER)).model.actuator("shoulder").gainprm[0] == 5 * 2**2


@pytest.mark.parametrize("path", [QUADRUPED, HEXAPOD])
def test_derived_sets_walk_straight_and_steer(path):
    robot = load_robot(path, RobotSettings(kp=2.2) if path == QUADRUPED else RobotSettings())
    trot, steer = robot.joint_sets["trot"], robot.joint_sets["steer"]
    assert steer.contains(trot)

    def heading_and_travel(left, right):
        def targets(tick):
            angle = 2 * np.pi * tick / 40
            u = steer.lift(trot, min(1, tick / 40) * np.array([0.3 * np.sin(angle), 0.25 * np.cos(angle)]))
            return steer.origin + steer.matrix @ (u * [left, 1, right, 1])

        _, data = run(robot, targets, 200)
        x, y, _ = data.xmat[1].reshape(3, 3) @ robot.forward
        return abs(np.arctan2(y, x)), abs(data.qpos[0]) / robot.length

    heading, travel = heading_and_travel(1, 1)
    assert heading < 0.3 and travel > 0.5
    assert heading_and_travel(1, -1)[0] > 0.6


def test_a_mirrored_set_keeps_left_and_right_feet_mirrored_though_their_axes_differ():
    robot = load_robot(HEXAPOD)
    mirrored, model = robot.joint_sets["mirrored"], build_scene(robot).model
    data = mujoco.MjData(model)
    data.qpos = robot.poses["home"]
    data.qpos[robot.joint_qpos] = mirrored.origin + mirrored.matrix @ np.linspace(-0.5, 0.6, mirrored.size)
    mujoco.mj_kinematics(model, data)
    for row in "123":
        left, right = (data.geom(f"{side}{row}_foot").xpos for side in "lr")
        np.testing.assert_allclose(left * [1, -1, 1], right, atol=1e-3)


@pytest.mark.parametrize("name", ["humanoid", "omniwheel", QUADRUPED, HEXAPOD, CRAWLER], ids=str)
def test_a_saved_robot_loads_identically(name, tmp_path):
    robot = load_robot(name, RobotSettings(timestep=0.01 / 3))
    copy = load_robot(robot.save(tmp_path))
    assert as_bytes(copy) == as_bytes(robot)
    assert (copy.settings, copy.tick, list(copy.joint_sets)) == (
        robot.settings,
        robot.tick,
        list(robot.joint_sets),
    )
    np.testing.assert_array_equal(copy.poses["home"], robot.poses["home"])
    assert (
        RobotSettings.parse(robot.settings.model_dump(mode="json", exclude_none=True), "") == robot.settings
    )


def test_a_wheeled_robot_loads_untouched():
    robot = load_robot("omniwheel")
    assert robot.xml == locate("robot", "omniwheel").read_text()
    assert (robot.wheeled, robot.joint_sets, robot.length) == (True, {}, 0.2)


@pytest.mark.parametrize("source", [locate("robot", "humanoid"), HEXAPOD], ids=str)
def test_given_settings_win_over_the_sidecar_which_wins_over_the_model(source, tmp_path):
    path = Path(shutil.copytree(source.parent, tmp_path / "copy")) / source.name
    first = build_scene(load_robot(path)).model.joint(1).name
    path.with_suffix(".toml").write_text(f"length = 0.5\nkv = 0.05\ntorque_limit = {{ {first} = 0.7 }}\n")
    robot = load_robot(path, RobotSettings(length=0.6, time_scale=2, timestep=0.004))
    model = build_scene(robot).model
    assert (robot.length, robot.tick, set(model.actuator_biasprm[:, 2])) == (0.6, 0.02, {-0.05})
    assert model.actuator_forcerange[0, 1] == 0.7 != model.actuator_forcerange[1, 1]


@pytest.mark.parametrize(("path", "forward"), [(QUADRUPED, (-1, 0, 0)), (CRAWLER, (0, -2, 0))])
def test_a_given_forward_axis_turns_the_robot_round(path, forward):
    robot = load_robot(path, RobotSettings(forward=forward))
    np.testing.assert_array_equal(robot.forward, np.sign(forward))
    assert_holds_its_pose(robot)


def test_a_file_that_only_mujocos_lenient_parser_reads_gives_the_same_robot(tmp_path):
    path = edited(QUADRUPED, tmp_path, ("<mujoco ", "\ufeff<!-- ---- dog ---- -->\r\n<mujoco "))
    np.testing.assert_allclose(load_robot(path).poses["home"], load_robot(QUADRUPED).poses["home"], atol=1e-4)


ROOT = '<freejoint/>\n      <geom type="box"'
MOTOR = '<motor joint="fl_hip"/>'
LEASH = '<spatial name="leash"><site site="hook"/><site site="back"/></spatial>'
MANY = '<replicate count="60"><body><joint name="j"/><geom size="0.01 0.01" contype="0"/></body></replicate>'


@pytest.mark.parametrize(
    ("replacements", "message"),
    [
        ([("</worldbody>", "")], "XML parse error"),
        ([('mass="0.72"', 'mass="nan"')], "an attribute is NaN"),
        ([(MOTOR, '<motor joint="nose"/>')], "nose"),
        ([("<asset>", '<include file="gone.xml"/><asset>')], "gone.xml"),
        ([("<actuator>", "<!--"), ("</actuator>", "-->")], "has no <actuator>"),
        ([(ROOT, '<geom type="box"')], "line 19: an unnamed body is fixed to the world.*freejoint"),
        ([(ROOT, '<joint type="slide"/><geom type="box"')], "neither freely nor in an upright plane"),
        (
            [(MOTOR, '<adhesion name="glue" body="head" ctrlrange="0 1"/>')],
            "actuator 'glue' acts through a body",
        ),
        ([('"fl_knee" range="-60 60"', '"fl_knee" type="ball"')], "joint 'fl_knee', which has several axes"),
        ([(MOTOR, '<motor joint="fl_hip" gear="0"/>')], "gear of 0"),
        ([(MOTOR, '<general joint="fl_hip" gainprm="0"/>')], "joint 'fl_hip' has a gain of 0"),
        ([(MOTOR, '<velocity joint="fl_hip"/>'), (' range="-50 70"', "")], "joint 'fl_hip' .* like a wheel"),
        (
            [('0 0">\n      <freejoint/>', '0 0"><joint name="b"/>'), (MOTOR, '<motor joint="b"/>')],
            "both body 'ball'",
        ),
        ([('friction="0.6"', 'contype="0" conaffinity="0"')], "fall through the floor"),
        (
            [(MOTOR, '<damper joint="fl_hip" kv="1" ctrlrange="0 1"/>')],
            "line .*actuator has a gain that changes",
        ),
        ([("<default>", '<option><flag contact="disable"/></option><default>')], 'contact="disable"'),
        ([("<default>", '<option actuatorgroupdisable="0"/><default>')], "disables every actuator"),
        (
            [
                ("<light", '<site name="hook"/><light'),
                ('<freejoint/>\n      <geom type="box"', '<freejoint/><site name="back"/><geom type="box"'),
                ("<sensor>", f"<tendon>{LEASH}</tendon><sensor>"),
            ],
            "tendon 'leash' ties the robot to its surroundings",
        ),
        ([('timestep="0.001"', 'gravity="0 -9.8 0"')], "gravity .* along -z"),
        (
            [("<sensor>", '<equality><weld name="rig" body1="head"/></equality><sensor>')],
            "equality 'rig' ties",
        ),
        ([('<body name="head"', f'{MANY}<body name="head"'), (MOTOR, '<motor joint="j"/>')], "67 .* limit"),
        (
            [('damping="0.005"', 'damping="0.005" stiffness="-1e6"')],
            "line 29: joint 'fl_knee' makes the simulation diverge",
        ),
        (
            [("<sensor>", '<custom><numeric name="cruise_speed" data="1"/></custom><sensor>')],
            "wheeled robot's",
        ),
    ],
)
def test_an_unsuitable_model_is_refused_with_the_element_and_the_reason(
    replacements, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=f"quadruped.xml: .*{message}"):
        load_robot(edited(QUADRUPED, tmp_path, *replacements))
    assert not Path("MUJOCO_LOG.TXT").exists()


def test_a_planar_root_may_not_be_driven(tmp_path):
    thruster = [('<joint type="hinge"', '<joint name="pitch"'), ('joint="spike"', 'joint="pitch"')]
    with pytest.raises(InputError, match=r"joint 'pitch' .* against the world"):
        load_robot(edited(CRAWLER, tmp_path, *thruster))


def coordinates(*joints, **basis):
    return {
        "joint_sets": {"a": {"coordinates": [{"joint": joint, "span": [-1, 1]} for joint in joints], **basis}}
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"pose": "standin"}, "unknown keyframe 'standin' .*'standing'"),
        ({"forward": [1, 0, 0]}, "forward .* cannot point along"),
        ({"head": "skull"}, "unknown head body 'skull'"),
        ({"kp": {"l_kne": 1}}, "'l_kne' .*'l_knee'"),
        ({"forward": [0, 0, 0]}, "must be a direction"),
        (coordinates("tail"), "'tail'; choose from: head_yaw"),
        (coordinates("l_knee", "l_knee"), "only once"),
        (coordinates("l_knee", levels=3, units=9), "not both"),
        (coordinates("l_knee", "r_knee", levels=1000), "over the limit"),
    ],
)
def test_a_wrong_setting_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        load_robot("humanoid", RobotSettings.parse(table, "recipe"))
