import math

import numpy as np
import pytest
from helpers import ROBOTS, fusion_of, learn, plan_of

import lsf
from lsf.control.controller import Primitive
from lsf.control.dcob import neighbour_radii
from lsf.control.gait import GaitSpace
from lsf.tasks.dcob_world import Credit, DcobWorld
from lsf.tasks.figures import motion_figures
from lsf.tasks.handovers import handover_poses
from lsf.worlds.outcome import Outcome
from lsf.worlds.state import OBSERVATION

QUICK = {"name": "quick", "duration": 1.0, "reward": {"advance": 1.0}, "disturbance": 0.0}


def candidate(fusion, name):
    chosen = next(each for each in fusion.candidates() if each.name == name)
    fusion.record.modules[name] = chosen
    chosen.train(fusion.context, 16, fusion.rng)
    return chosen


def controller_of(fusion, behavior):
    return behavior.controller(fusion.context.task.machine)


def test_neighbour_radius_of_the_authors_grid():
    fusion = fusion_of(plan_of({"recipe": QUICK}))
    dcob = controller_of(fusion, candidate(fusion, "dcob 3")).dcob
    assert dcob.commands.shape == (375, 4)
    np.testing.assert_allclose(dcob.radii, 0.6575)
    np.testing.assert_allclose(neighbour_radii(np.array([[0.0, 0], [3, 4]]), 4.5, maximum_norm=True), 4.5)


@pytest.mark.parametrize(("offset", "ticks"), [((0.0, 0.45, 0.0), 9), ((0.0, 1.2, -1.6), 10)])
def test_a_dcob_action_worked_by_hand(offset, ticks, rng):
    """T = 0.2 ‖offset‖∞. The near target runs all of its 0.09 s; the far one 0.6575 / 2 of 0.32 s."""
    fusion = fusion_of(plan_of({"recipe": QUICK}))
    dcob, observation = controller_of(fusion, candidate(fusion, "dcob 3")).dcob, np.zeros(1, OBSERVATION)[0]
    observation["joint_pos"][:17] = fusion.context.task.machine.rest_targets()
    dcob.observe(observation)
    start, memory, targets = dcob.state.copy(), np.zeros(dcob.memory_size), np.zeros((ticks, 17))
    dcob.commands[0] = [0.2001, *(start + offset)]
    assert dcob.select(0, observation, memory) == ticks
    for row in targets:
        dcob.act(observation, np.zeros(3), memory, row, rng)
    elapsed = 0.01 * np.arange(ticks) / (0.2001 * np.abs(offset).max())
    np.testing.assert_allclose(targets[:, 8], start[1] + offset[1] * (1 - (1 - elapsed) ** 3))


def test_a_freed_gait_starts_as_its_parent_moves():
    fusion = fusion_of(plan_of({"recipe": QUICK}))
    parent, task = candidate(fusion, "gait 3"), fusion.context.task
    child = parent.child("16", joints=task.machine.joint_sets["16"].table())
    child.train(fusion.context, 1, fusion.rng)
    before, after = (controller_of(fusion, each) for each in (parent, child))
    assert np.abs(before.waves[1:]).max() > 0.01
    np.testing.assert_allclose(after.waves, before.waves, atol=1e-12)
    assert after.frequency == before.frequency


@pytest.mark.parametrize("name", ["dcob 3", "wf-dcob 3"])
def test_a_freed_policy_picks_its_parents_targets(name, rng):
    fusion = fusion_of(plan_of({"recipe": QUICK}))
    parent, task = candidate(fusion, name), fusion.context.task
    child = parent.child("7", joints=task.machine.joint_sets["7"].table())
    child.play(fusion.context, 0, rng, learning=True)
    pairs = [controller_of(fusion, each)[2:] for each in (parent, child)]
    assert len(pairs[1][0].commands) > len(pairs[0][0].commands)
    for state in rng.uniform(parent.joints.low, parent.joints.high, (20, 3)):
        targets = []
        for dcob, learner in pairs:
            learner.values.evaluate(state)
            targets.append(dcob.matrix @ dcob.commands[learner.values.q.argmax(), 1:])
        np.testing.assert_allclose(*targets)


def test_an_accelerated_gait_cycles_faster():
    fusion = fusion_of(plan_of({"recipe": QUICK}))
    parent = candidate(fusion, "gait 3")
    child = parent.child("faster", slowness=0.8)
    child.train(fusion.context, 1, fusion.rng)
    before, after = (controller_of(fusion, each) for each in (parent, child))
    assert after.frequency == pytest.approx(before.frequency / 0.8)


def test_fusion_derives_children_and_each_setup_only_once():
    settings = {"selection.trained_after": 32, "selection.trained_share": 1.0, "selection.forgetting": 0.5}
    recipe = QUICK | {"joint_sets": ["3"], "strategies": ["gait", "accelerating", "freeing"]}
    record = learn(plan_of({"recipe": recipe}, episodes=480, settings=settings))[0]
    assert {module.strategy for module in record.modules.values()} == {"gait", "accelerating", "freeing"}
    assert all(module.parent in record.modules for module in record.modules.values() if module.parent)
    assert sum(module.stats.episodes for module in record.modules.values()) == 480
    assert record.episodes["return"][-32:].mean() > record.episodes["return"][:16].max()


def test_short_actions_share_a_strides_progress_and_the_return_stays_the_recipes(rng):
    """Both aims are out of reach, so each of two strides costs 3 × (50 − its advance)."""
    recipe = QUICK | {"stride": 0.5, "distance": 50, "reward": {"advance_error": -3.0}}
    fusion = fusion_of(plan_of({"recipe": recipe}))
    dcob, task = controller_of(fusion, candidate(fusion, "dcob 5")).dcob, fusion.context.task
    env = task.envs(dcob.period)[0]
    credit = Credit.of(env, task.recipe, 1.0, np.full(1, 10.0))  # A positive mean is not taken off.
    world = DcobWorld.of(env, dcob, np.zeros(len(dcob.commands)), credit, 1, rng)
    world.reset(rng)
    state, outcome = env.simulation.state[0], Outcome.RUNNING
    start = state["x"]
    while outcome == Outcome.RUNNING:
        before = state["x"]
        reward, outcome = world.step(int(rng.integers(len(dcob.commands))))
        ahead = np.sign(math.cos(world.goal[0]["stride_heading"]))
        assert reward == pytest.approx(3 * ahead * (state["x"] - before) / task.machine.length, abs=0.01)
    assert abs(world.returns[0] + 300) <= 3 * abs(state["x"] - start) / task.machine.length + 3


def test_a_policy_for_an_aim_has_one_speed_and_schedules_of_its_own():
    recipe = QUICK | {"distance": 1, "reward": {"advance_error": -1.0}}
    fusion = fusion_of(
        plan_of({"recipe": recipe}, settings={"motion.aimed_step_size": {"initial": 0, "floor": 0}})
    )
    policy = candidate(fusion, "dcob 5")
    assert controller_of(fusion, policy).dcob.commands[:, 0].tolist() == [0.075] * 3**5
    assert not policy.arrays["theta"].any()


def test_a_recipe_with_an_aim_offers_one_policy_in_the_largest_set_with_a_grid():
    offered = [
        [each.name for each in fusion_of(plan_of({"recipe": name})).candidates() if "dcob" in each.name]
        for name in ("crawl", "turn-left")
    ]
    assert offered == [["dcob 5"], ["dcob 4"]]


def test_handover_poses_are_centred_and_include_where_the_other_motions_end():
    robot = plan_of({"recipe": QUICK}).task(0, 0).machine
    space = GaitSpace(robot.joint_sets["16"], robot)
    gait = space.gait(space.at_rest(), "home", 50, False, 1.0)
    gait.waves[0, 0] = 1.0  # It turns the head, which no joint set can.
    alone, after = (
        handover_poses(robot, others, "home") for others in ([], [Primitive.of(gait, np.zeros(3), 50, True)])
    )
    head = robot.joint_qpos[0]
    assert np.abs(alone[:, head]).max() < 0.6 and 0.1 < np.mean(after[:, head] > 0.8) < 0.6
    assert not after[:, :2].any() and alone[:, robot.joint_qpos].std(axis=0).max() > 0.2


def test_figures_of_a_recording_worked_by_hand():
    rows = np.zeros((5, 7))
    rows[:, 0], rows[:, 1] = [0, 0.5, 1, 1.5, 2], [0, 0.5, 1, 1.5, 2]
    rows[:, 4], rows[:, 5], rows[3, 6] = [0, 0, 0, 2, 4 - math.tau], [0, 0, 0, 2, 4], 2.0
    figures = motion_figures([rows], 2, is_a_turn=False, length=0.5)
    expected = {"speed": 1, "body_lengths_per_second": 2, "forward_speed": 1, "turning_rate": 2, "wander": 2}
    assert figures == pytest.approx(expected | {"rollovers": 1})


def test_a_diverged_simulation_is_reported_and_earns_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fusion = fusion_of(
        plan_of({"recipe": QUICK | {"reward": {"drift": 1.0}}}, settings={"strategies": ["gait"]})
    )
    fusion.take_turn()
    fusion.context.task.trials(0.01)[0].scene.model.opt.gravity[2] = 1e12
    behavior = fusion.take_turn()
    sound, broken = fusion.record.episodes[:16], fusion.record.episodes[16:]
    assert (broken["outcome"] == Outcome.DIVERGED).all() and (broken["return"] == 0).all()
    assert broken["score"].max() <= sound["score"].min()
    assert np.isfinite(behavior.arrays["mean"]).all() and not list(tmp_path.iterdir())


def test_a_planar_robot_is_told_that_it_cannot_turn():
    planar = next(path for path in ROBOTS.rglob("*.xml") if "crawler" in path.name)
    with pytest.raises(lsf.InputError, match="planar root, so it cannot turn"):
        plan_of({"recipe": "turn-left"}, robot=str(planar))


def test_both_ways_mirrors_the_turn_and_names_two_maze_actions():
    left, right = (task.recipe for task in plan_of({"recipe": "paper-turn"}).experiment.tasks)
    assert (left.name, left.maze_role, right.maze_role) == ("paper-turn-left", "turn-left", "turn-right")
    assert right.reward == left.reward | {"turn": -2.5}


def test_a_turn_starts_only_from_joint_sets_that_can_steer():
    plan = plan_of({"recipe": "turn-left"}, {"recipe": "crawl"}, robot=str(ROBOTS / "quadruped.xml"))
    assert plan.task(0, 0).first_joint_sets == ("steer", "all")
    assert plan.task(0, 1).first_joint_sets == ("trot", "steer", "mirrored", "all")


def test_the_curve_of_speed_ends_at_what_the_gait_does_and_leaves_the_learning_as_it_was(monkeypatch):
    plan = plan_of({"recipe": QUICK | {"strategies": ["gait"], "joint_sets": ["3"]}}, episodes=64)
    monkeypatch.setattr("lsf.tasks.motion._CURVE_SHARE", 1)
    fusion = fusion_of(plan)
    gait = fusion.learn_until(64)
    steps, speeds = fusion.record.arrays["curve/speed"].T
    rows = fusion.context.task.record(fusion.context, gait, fusion.rng, False).rows
    assert len(steps) == 3 and steps[-1] == fusion.record.steps
    assert speeds[-1] == pytest.approx(math.dist(rows[100, 1:3], rows[0, 1:3]) / rows[100, 0])
    monkeypatch.setattr("lsf.tasks.motion._CURVE_POINTS", 0)
    np.testing.assert_array_equal(learn(plan)[0].episodes, fusion.record.episodes)
