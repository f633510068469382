"""Learning to walk with feedback, driving the result, and taking it home."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import ROBOTS, contents, fusion_of, plan_of

import lsf
from lsf.control.feedback import VELOCITY
from lsf.control.stepping import Stepping
from lsf.report.films.driving import steered
from lsf.robots.robot import load_robot
from lsf.tasks.command_table import read_orders
from lsf.tasks.driving import Driver, Order

ROOT = Path(__file__).parents[1]
DOG = ROOT / "examples" / "dog.xml"
BRIEF = {"feedback.robots": 32, "recipe.duration": 1.0}


@pytest.fixture(scope="module")
def walker(tmp_path_factory, no_reports):
    out = tmp_path_factory.mktemp("walk") / "run"
    return lsf.pretrain("walk", robot=DOG, steps=40_000, settings=BRIEF, out=out, jobs=1)


def test_a_walk_spends_its_steps_and_widens_its_commands(walker):
    episodes = walker.episodes
    assert 40_000 <= episodes["decisions"].sum() < 40_032
    assert list(dict.fromkeys(episodes["strategy"])) == ["feedback", "accelerating"]


def test_threads_and_slices_change_nothing(walker, tmp_path, monkeypatch):
    monkeypatch.setattr("lsf.experiments.runner.FIRST_SLICE_SECONDS", 0.0)
    monkeypatch.setattr("lsf.experiments.runner.SLICE_SECONDS", 0.5)
    again = lsf.pretrain("walk", robot=DOG, steps=40_000, settings=BRIEF, out=tmp_path / "run", jobs=2)
    assert contents(again) == contents(walker)


@pytest.mark.parametrize("is_trained", [True, False], ids=["shipped, on servos", "barely trained, on motors"])
def test_the_manuals_loop_walks_the_export_in_the_users_own_file(is_trained, walker, tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.chdir(tmp_path)
    run, file = ("humanoid-walk", ROOT / "models" / "humanoid.xml") if is_trained else (walker, DOG)
    lsf.export(run, out="walk.onnx")
    floor = '<worldbody><geom type="plane" size="0 0 1"/>'
    Path("scene.xml").write_text(file.read_text().replace("<worldbody>", floor))
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "export.md").read_text(), re.S)[1], names)
    qpos, wanted = names["data"].qpos, 10 * names["command"][0]
    assert names["is_servo"].all() == is_trained and qpos[2] > 0.8 * names["meta"]["root"][0]
    assert (0.9 if is_trained else 0.1) * wanted < qpos[0] < 1.1 * wanted


def reflexes_alone(robot, command, seconds):
    """The states of a robot whose network is silent, and at each tick the velocity that it estimates."""
    fusion = fusion_of(plan_of({"recipe": "walk"}, robot=str(robot)))
    policy, task = fusion.choose_behavior(), fusion.context.task
    policy.begin(fusion.context, fusion.rng)
    controller = policy.controller(task.machine)
    controller = controller._replace(scale=0 * controller.scale)
    env = task.test_ground(fusion.context, controller.period, seconds).env()
    driver, states, estimates = Driver(env, controller, fusion.rng), [], []
    for tick in range(env.rules.last_tick):
        driver.follow(Order((tick + 1) * controller.period, command))
        states.append(env.simulation.state[0].copy())
        estimates.append(driver.memory[VELOCITY : VELOCITY + 2].copy())
    return np.array(states), np.array(estimates)


def test_reflexes_alone_trot_the_way_that_is_asked_and_know_the_velocity():
    states, estimates = (each[50:] for each in reflexes_alone(DOG, (0.5, 0.25, 0), 4))
    velocity, heights = states["velocity"][:, :2].mean(axis=0), states["foot_height"][:, :4]
    assert (velocity > [0.25, 0.1]).all()
    np.testing.assert_allclose(estimates.mean(axis=0), velocity, atol=0.1)
    assert np.sign(np.corrcoef(heights.T)[0]).tolist() == [1, -1, -1, 1]


@pytest.mark.parametrize("command", [(0, 0, 0), (0.2, 0, 0)], ids=["standing", "walking"])
def test_reflexes_alone_keep_up_a_biped_that_falls_without_them(command):
    assert load_robot(ROBOTS / "biped.xml").must_balance
    states, _ = reflexes_alone(ROBOTS / "biped.xml", command, 6)
    assert states["tilt"].max() < 0.3
    assert (states["foot_height"][-100:, :2].max(axis=0) > 0.02).tolist() == [any(command)] * 2


@pytest.mark.parametrize("bias", [0.0, 3.0])
def test_a_network_that_topples_a_standing_robot_has_no_say_there(bias):
    plan = plan_of({"recipe": "walk"}, library=["humanoid-walk"], settings={"recipe.duration": 2})
    fusion = fusion_of(plan)
    (policy,) = fusion.candidates()
    policy._ppo().actor.layers[-1][-1] += bias
    policy._choose_standing(fusion.context.task)
    assert policy.controller(fusion.context.task.machine).stands_by_reflex == bool(bias)


def test_a_robot_with_one_leg_steps_without_a_regulator():
    states, _ = reflexes_alone(ROBOTS / "crawler.xml", (0.2, 0, 0), 1)
    assert np.ptp(states["joint_pos"][:, :3], axis=0).max() > 0.1


def test_legs_that_cannot_step_aside_are_asked_for_less():
    dog, flat = (Stepping(load_robot(each), "home") for each in (DOG, ROBOTS / "quadruped.xml"))
    assert dog.speeds[1] > 0.5 * dog.speeds[0] and flat.speeds[1] < 0.15 * flat.speeds[0]


def test_a_walk_stands_up_no_other_task_of_its_run():
    plan = plan_of({"recipe": "crawl"}, {"recipe": "walk"}, robot="humanoid")
    assert [plan.task(0, index).machine.up[2] > 0.9 for index in (0, 1)] == [False, True]


def test_gaits_are_not_offered_a_recipe_with_commands():
    with pytest.raises(lsf.InputError, match="gait needs a recipe that gives no commands"):
        plan_of({"recipe": "walk"}, robot=str(ROBOTS / "quadruped.xml"), settings={"strategies": ["gait"]})


def test_a_table_of_commands_drives_a_film(walker, tmp_path):
    (tmp_path / "go.csv").write_text("time,vx,vy,yaw\n0,0.5,0,0\n")
    film = lsf.drive(walker, commands=tmp_path / "go.csv", out=tmp_path / "go.gif", size="64x64")
    assert film == tmp_path / "go.gif" and film.stat().st_size > 1000


@pytest.mark.parametrize(
    "text",
    [
        "time,vx,vy,yaw\n1,0.5,0,0\n2.5,0,-0.25,1\n",
        "\ufeffMy tour\r\n\r\nYaw (rad/s);Time [s];VX;VY\r\n0;1;0,5;0\r\n1;2,5;0;−0,25\r\n;;;\r\n",
        '"time"\t"vx"\t"vy"\t"yaw"\tnote\n1\t.5\t0\t0\tgo\n# then\n2.5\t0\t-2.5e-1\t1\t\n',
    ],
)
def test_a_table_of_commands_is_read_as_people_save_it(text, tmp_path):
    (tmp_path / "go.csv").write_bytes(text.encode())
    orders = [(until, *command) for until, command in read_orders(tmp_path / "go.csv", np.ones(3))]
    assert orders == [(1, 0, 0, 0), (2.5, 0.5, 0, 0), (4.5, 0, -0.25, 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,0,0", "no row that names the columns"),
        ("time,vx,vy,yaw\n0,0,5,0,0", "line 2 has 5 cells"),
        ("time,vx,vy,yaw\n0,fast,0,0", "vx must be a number, not 'fast'"),
        ("time,vx,vy,yaw\n1,0,0,0\n1,0,0,0", "line 3: times must rise"),
        ("time,vx,vy,yaw\n0,0,0,45", "yaw is 45, and the skill was trained for up to ±1"),
    ],
)
def test_a_bad_table_of_commands_is_refused_by_its_cause(text, cause, tmp_path):
    (tmp_path / "go.csv").write_text(text)
    with pytest.raises(lsf.InputError, match=cause):
        read_orders(tmp_path / "go.csv", np.ones(3))


def test_keys_nudge_the_command_within_its_range():
    command, largest = np.zeros(3), np.array([2.0, 1.0, 1.0])
    for key in [265] * 6 + [262, ord(",")]:
        command = steered(command, key, largest)
    assert command.tolist() == [2.0, 0.25, -0.25] and not steered(command, ord(" "), largest).any()


def test_the_shipped_walk_meets_its_figures_in_plain_mujoco(tmp_path):
    pytest.importorskip("onnxruntime")
    plain = runpy.run_path(str(ROOT / "examples" / "measure_export.py"))
    model, file = (
        plain["load"](str(ROOT / "models" / "humanoid.xml")),
        lsf.export("humanoid-walk", out=tmp_path / "w.onnx"),
    )
    miss, turning_miss, stayed_up = plain["walk"](plain["Robots"](model, file, 3), np.random.default_rng(0))
    assert miss < 0.025 and turning_miss < 0.17 and stayed_up == 1
    assert plain["walk"](plain["Robots"](model, file, 1), np.random.default_rng(0), share=0)[0] < 0.02 * 0.35


def test_a_trained_walk_is_the_parent_of_the_next():
    recipe = {
        "name": "slow",
        "reward": {"velocity_match": 1},
        "robot": {"upright": True},
        "strategies": ["feedback"],
    }
    (first,) = fusion_of(plan_of({"recipe": recipe}, library=["humanoid-walk"])).candidates()
    assert first.name == "feedback from walk" and first.arrays["updates"][0] > 500


def test_a_walk_stored_before_there_were_reflexes_acts_as_it_did(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    session = onnxruntime.InferenceSession(lsf.export(ROOT / "tests" / "first-walk", out=tmp_path / "w.onnx"))
    memory, rng = np.zeros((1, session.get_inputs()[-1].shape[1])), np.random.default_rng(0)
    for _ in range(20):
        inputs = {
            "quaternion": [[1, 0, 0, 0]],
            "gyro": rng.normal(size=(1, 3)),
            "joint_pos": rng.normal(0, 0.1, (1, 17)),
            "joint_vel": rng.normal(size=(1, 17)),
            "command": [[0.2, 0.1, 0.5]],
            "memory": memory,
        }
        targets, memory = session.run(None, {name: np.float32(each) for name, each in inputs.items()})
    # The left leg's, as the release that stored it gave them.
    np.testing.assert_allclose(targets[0, 7:12], [0.066, 0.3308, -0.6114, 0.1897, 0.1429], atol=2e-4)


def test_a_walk_stored_before_there_were_reflexes_learns_on():
    fusion = fusion_of(plan_of({"recipe": "walk"}, library=[ROOT / "tests" / "first-walk"], settings=BRIEF))
    (policy,) = fusion.candidates()
    before = policy.arrays["updates"][0]
    results = policy.train(fusion.context, 1, fusion.rng)
    assert policy.arrays["updates"][0] > before > 900 and results["return"][0] > 0
