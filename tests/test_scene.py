from pathlib import Path

import mujoco
import numpy as np
import pytest

from lsf.robots.robot import load_robot
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.scene import build_scene
from lsf.worlds.sensors import with_touch_sensors

ROBOTS = Path(__file__).parent / "robots"
MAZE = Maze(
    name="<one & all>",
    bounds=(-1, -1, 1, 1),
    start=(0, 0),
    goal=(-0.7, -0.7),
    corridor=0.3,
    walls=((0.2, -0.3, 0.6, 0.5),),
    blocks=((-0.3, 0.5, 0.1, 0.8),),
    forbidden=({"box": (-0.8, -0.1, -0.5, 0.1)},),
)


def at_rest(robot, model, pose="home"):
    data = mujoco.MjData(model)
    data.qpos, data.ctrl = robot.poses[pose], robot.rest_targets(pose)
    return data


def distance_to_wall(model, origin, direction):
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return mujoco.mj_ray(
        model, data, np.array([*origin, 0.1]), np.array([*direction, 0.0]), None, 1, -1, None
    )


def test_walls_blocks_fence_and_marks_stand_where_the_scaled_maze_says():
    model = build_scene(load_robot("humanoid"), MAZE, 2.0).model
    half_thickness = 0.08 * 0.328
    assert distance_to_wall(model, (0.3, 0.2), (1, 0)) == pytest.approx(0.5 - half_thickness * 5**0.5 / 2)
    assert distance_to_wall(model, (0, 0.5), (0, 1)) == pytest.approx(0.5)
    assert distance_to_wall(model, (-0.5, 0), (-1, 0)) == pytest.approx(1.5)
    np.testing.assert_allclose(model.geom("maze_goal").pos[:2], [-1.4, -1.4])
    assert model.geom("maze_goal").size[0] == pytest.approx(0.3)
    for mark in map(model.geom, ("maze_start", "maze_goal", "forbidden_0")):
        assert mark.contype == mark.conaffinity == 0


def test_every_block_of_a_large_grid_is_built_in_few_bodies():
    cells = [(x, y) for x in range(0, 21, 2) for y in range(0, 21, 2)]
    blocks = [(x, y, x + 1, y + 1) for x, y in cells]
    maze = Maze(name="grid", bounds=(0, 0, 21, 21), start=(1.5, 1.5), goal=(19.5, 19.5), blocks=blocks)
    model = build_scene(load_robot("humanoid"), maze).model
    assert {(x + 0.5, y + 0.5) for x, y in cells} <= set(
        map(tuple, model.geom_pos[model.geom_contype == 2, :2])
    )
    assert np.count_nonzero(model.body_weldid == 0) <= 21


@pytest.mark.parametrize("name", ["humanoid", "omniwheel", ROBOTS / "quadruped.xml"], ids=str)
@pytest.mark.parametrize("height", [0.0, 0.15])
def test_a_robot_thrown_at_a_wall_stays_on_its_side(name, height):
    robot = load_robot(name)
    maze = Maze(name="wall", bounds=(-9, -9, 9, 9), start=(0, 0), goal=(-5, 0), walls=((1.5, -9, 1.5, 9),))
    model = build_scene(robot, maze, robot.length).model
    data = at_rest(robot, model)
    data.qpos[2] += height * robot.length
    data.qvel[0] = 3 * robot.time_scale
    farthest = 0
    for _ in range(150):
        mujoco.mj_step(model, data, round(robot.tick / robot.timestep))
        farthest = max(farthest, data.qpos[0] / robot.length)
    assert 0.6 < farthest < 1.5


@pytest.mark.parametrize(
    ("friction", "expected"), [({}, 0.6), ({"friction_scale": 0.5}, 0.3), ({"friction": 0.2}, 0.2)]
)
def test_friction_is_the_robots_own_but_the_arena_owes_nothing_to_its_defaults(friction, expected):
    robot = load_robot(ROBOTS / "quadruped.xml")
    model = build_scene(robot, MAZE, 2.0, **friction).model
    data = at_rest(robot, model)
    mujoco.mj_step(model, data, 10)
    assert data.ncon == 4
    np.testing.assert_allclose(data.contact.friction[:, 0], expected)
    np.testing.assert_allclose(model.geom("wall_0").rgba, [0.5, 0.5, 0.5, 1])
    assert model.body(robot.root).subtreemass[0] == pytest.approx(1.0)


def test_touch_sensors_tell_torso_from_head():
    robot = load_robot("humanoid")
    model = with_touch_sensors(build_scene(robot), robot, ()).model
    on_its_back = robot.poses["standing"].copy()
    on_its_back[2:7] = 0.018, 1, 0, -1, 0
    for qpos, expected in (
        (robot.poses["standing"], [0, 0]),
        (robot.poses["home"], [0, 1]),
        (on_its_back, [1, 0]),
    ):
        data = mujoco.MjData(model)
        data.qpos = qpos
        data.qpos[2] -= 3e-4
        mujoco.mj_forward(model, data)
        assert (data.sensordata[:2] > 0).tolist() == expected
    assert build_scene(robot).model.nsensor == 0


def test_a_headless_robot_with_a_bare_root_still_has_both_sensors():
    robot = load_robot(ROBOTS / "hexapod/hexapod.xml")
    model = with_touch_sensors(build_scene(robot), robot, ()).model
    data = at_rest(robot, model)
    data.qpos[2] = 0.06
    mujoco.mj_forward(model, data)
    assert (data.sensordata[:2] > 0).tolist() == [True, False]


def test_replicated_parts_do_not_multiply_the_sensors():
    assert (
        with_touch_sensors(build_scene(wheeled := load_robot("omniwheel")), wheeled, ()).model.nsensordata
        == 3
    )


def test_the_scenes_text_repeats_a_motion_exactly_in_plain_mujoco():
    robot = load_robot(ROBOTS / "hexapod/hexapod.xml")
    scene = build_scene(robot, MAZE, 8.0, timestep=0.01 / 3)
    ends = []
    for model in (scene.model, mujoco.MjModel.from_xml_string(scene.xml, scene.assets)):
        data = at_rest(robot, model)
        data.ctrl += np.linspace(-1, 1, model.nu)
        mujoco.mj_step(model, data, 300)
        ends.append(data.qpos)
    assert scene.model.opt.timestep == 0.01 / 3
    np.testing.assert_array_equal(*ends)
