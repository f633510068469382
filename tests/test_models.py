import itertools
from pathlib import Path

import mujoco
import numpy as np
import pytest

from lsf.bundled import bundled
from lsf.robots.robot import load_robot
from lsf.worlds.mazes.files import load_maze
from lsf.worlds.scene import build_scene

ROBOTS = Path(__file__).parent / "robots"
EVERY_ROBOT = [
    *bundled("robot"),
    ROBOTS / "quadruped.xml",
    ROBOTS / "hexapod/hexapod.xml",
    ROBOTS / "crawler.xml",
]


def humanoid_at(pose):
    robot = load_robot("humanoid")
    model = build_scene(robot).model
    data = mujoco.MjData(model)
    data.qpos, data.ctrl = robot.poses[pose], robot.rest_targets(pose)
    mujoco.mj_forward(model, data)
    return model, data


def clearance(model, data, geom):
    return mujoco.mj_geomDistance(model, data, model.geom("floor").id, model.geom(geom).id, 1.0, None)


def test_humanoid_has_the_authors_mass_height_and_anchors():
    model, data = humanoid_at("standing")
    assert model.body("torso").subtreemass[0] == pytest.approx(1.2, abs=1e-5)
    assert data.geom("head").xpos[2] + model.geom("head").size[2] == pytest.approx(0.328, abs=1e-4)
    assert clearance(model, data, "l_foot") == pytest.approx(0, abs=1e-9)
    torso = data.body("torso").xpos
    np.testing.assert_allclose(data.joint("r_elbow").xanchor - torso, [0, -0.082295, -0.028425], atol=1e-9)
    np.testing.assert_allclose(data.joint("l_ankle_roll").xanchor - torso, [0, 0.023, -0.224485], atol=1e-9)
    np.testing.assert_allclose(data.body("r_shank").xipos - torso, [0, -0.0282, -0.164305], atol=1e-9)
    np.testing.assert_allclose(model.joint("l_knee").range / np.pi, [-0.78, 1 / 18], atol=1e-6)


def test_prone_humanoid_rests_on_head_forearms_and_hips_with_its_torso_clear():
    model, data = humanoid_at("home")
    for geom in ("head", "l_forearm", "r_forearm", "l_hip", "r_hip"):
        assert abs(clearance(model, data, geom)) < 2e-4
    assert clearance(model, data, "torso") == pytest.approx(0.0097, abs=1e-4)
    assert data.body("head").xpos[0] > 0 > data.body("l_foot").xpos[0]


@pytest.mark.parametrize(
    ("target", "speed", "torque"), [(0.2, 1.0, 0.42), (5.0, 0.0, 1.029), (0.0, 20.0, -1.029)]
)
def test_humanoid_servo_is_the_authors_clipped_pd_law(target, speed, torque):
    model, data = humanoid_at("standing")
    data.ctrl, data.qvel[6:] = target, speed
    mujoco.mj_forward(model, data)
    np.testing.assert_allclose(data.qfrc_actuator[6:], torque)


def test_humanoid_links_whose_contact_bits_differ_never_overlap():
    robot = load_robot("humanoid")
    model = mujoco.MjModel.from_xml_string(robot.xml)
    data, random = mujoco.MjData(model), np.random.default_rng(0)
    kind, meets, body = model.geom_contype, model.geom_conaffinity, model.geom_bodyid
    skipped = [
        (a, b)
        for a, b in itertools.combinations(np.flatnonzero(meets), 2)
        if not (kind[a] & meets[b] or kind[b] & meets[a]) and model.body_parentid[body[b]] != body[a]
    ]
    assert 0 < len(skipped) < 60
    for _ in range(500):
        data.qpos[7:] = robot.target_low + random.beta(0.4, 0.4, 17) * (robot.target_high - robot.target_low)
        mujoco.mj_kinematics(model, data)
        assert min(mujoco.mj_geomDistance(model, data, a, b, 0.01, None) for a, b in skipped) > 0


@pytest.mark.parametrize("division", [1, 4])
@pytest.mark.parametrize("name", EVERY_ROBOT, ids=lambda name: Path(name).stem)
def test_noise_over_every_range_in_a_maze_raises_no_warning(name, division):
    robot = load_robot(name)
    model = build_scene(
        robot, load_maze("hard"), 7.5 * robot.length, timestep=robot.timestep / division
    ).model
    data, random = mujoco.MjData(model), np.random.default_rng(0)
    data.qpos = robot.poses["home"]
    if not robot.planar:
        data.qpos[:2] = 7.5 * robot.length * np.array(load_maze("hard").start)
    low, high = model.actuator_ctrlrange.T if robot.wheeled else (robot.target_low, robot.target_high)
    for _ in range(20):
        data.ctrl = random.uniform(low, high)
        mujoco.mj_step(model, data, 15 * round(robot.tick / model.opt.timestep))
    assert [mujoco.mjtWarning(kind).name for kind in np.flatnonzero(data.warning.number)] == []
    assert data.time == pytest.approx(300 * robot.tick)
