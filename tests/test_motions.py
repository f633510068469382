import math

import mujoco
import numpy as np
import pytest
from helpers import ROBOTS, fusion_of, learn, plan_of

import lsf
from lsf.control.dcob import neighbour_radii
from lsf.control.figures import motion_figures
from lsf.worlds.body import QPOS
from lsf.worlds.outcome import Outcome
from lsf.worlds.terms import Term

QUICK = {"name": "quick", "duration": 1.0, "reward": {"advance": 1.0}, "disturbance": 0.0}


def candidate(fusion, name):
    chosen = next(each for each in fusion.candidates() if each.name == name)
    fusion.record.modules[name] = chosen
    chosen.train(fusion.context, 16, fusion.rng)
    return chosen


def taped_motor(fusion, behavior, ticks=400):
    task = fusion.context.task
    body = task.bodies()[0].recording(ticks)
    motor, learner = behavior.controller(task.machine, body, None)
    body.recorder.rewind()
    body.reset(fusion.rng)
    motor.observe()
    return motor, learner


def test_neighbour_radius_of_the_authors_grid():
    fusion = fusion_of(plan_of({"recipe": QUICK}))
    motor, _ = taped_motor(fusion, candidate(fusion, "dcob 3"))
    assert motor.commands.shape == (375, 4)
    np.testing.assert_allclose(motor.radii, 0.6575)
    np.testing.assert_allclose(neighbour_radii(np.array([[0.0, 0], [3, 4]]), 4.5, maximum_norm=True), 4.5)


@pytest.mark.parametrize(("offset", "ticks"), [((0.0, 0.45, 0.0), 9), ((0.0, 1.2, -1.6), 10)])
def test_a_dcob_action_worked_by_hand(offset, ticks):
    """T = 0.2 ‖offset‖∞. The near target runs all of its 0.09 s; the far one 0.6575 / 2 of 0.32 s."""
    fusion = fusion_of(plan_of({"recipe": QUICK}))
    motor, _ = taped_motor(fusion, candidate(fusion, "dcob 3"))
    start = motor.state.copy()
    motor.commands[0] = [0.2001, *(start + offset)]
    motor.perform(0, 100)
    hip_targets = motor.body.recorder.recorded()[:-1, -17 + 8]
    elapsed = 0.01 * np.arange(ticks) / (0.2001 * np.abs(offset).max())
    np.testing.assert_allclose(hip_targets, start[1] + offset[1] * (1 - (1 - elapsed) ** 3))


def test_a_freed_gait_starts_as_its_parent_moves():
    fusion = fusion_of(plan_of({"recipe": QUICK}))
    parent, task = candidate(fusion, "gait 3"), fusion.context.task
    child = parent.child("16", joints=task.machine.joint_sets["16"].table())
    child.train(fusion.context, 1, fusion.rng)
    before, after = (taped_motor(fusion, each)[0] for each in (parent, child))
    assert np.abs(before.waves[1:]).max() > 0.01
    np.testing.assert_allclose(after.waves, before.waves, atol=1e-12)
    assert after.frequency == before.frequency


@pytest.mark.parametrize("name", ["dcob 3", "wf-dcob 3"])
def test_a_freed_policy_picks_its_parents_targets(name, rng):
    fusion = fusion_of(plan_of({"recipe": QUICK}))
    parent, task = candidate(fusion, name), fusion.context.task
    child = parent.child("7", joints=task.machine.joint_sets["7"].table())
    child.controller(task.machine, task.bodies()[0], fusion.context)
    pairs = [taped_motor(fusion, each) for each in (parent, child)]
    assert len(pairs[1][0].commands) > len(pairs[0][0].commands)
    for state in rng.uniform(parent.joints.low, parent.joints.high, (20, 3)):
        targets = []
        for motor, learner in pairs:
            learner.values.evaluate(state)
            targets.append(motor.matrix @ motor.commands[learner.values.q.argmax(), 1:])
        np.testing.assert_allclose(*targets)


def test_an_accelerated_gait_cycles_faster():
    fusion = fusion_of(plan_of({"recipe": QUICK}))
    parent = candidate(fusion, "gait 3")
    child = parent.child("faster", slowness=0.8)
    child.train(fusion.context, 1, fusion.rng)
    before, after = (taped_motor(fusion, each)[0] for each in (parent, child))
    assert after.frequency == pytest.approx(before.frequency / 0.8)


def test_fusion_derives_children_and_each_setup_only_once():
    settings = {"selection.trained_after": 32, "selection.trained_share": 1.0, "selection.forgetting": 0.5}
    recipe = QUICK | {"joint_sets": ["3"], "strategies": ["gait", "accelerating", "freeing"]}
    record = learn(plan_of({"recipe": recipe}, episodes=480, settings=settings))[0]
    assert {module.strategy for module in record.modules.values()} == {"gait", "accelerating", "freeing"}
    assert all(module.parent in record.modules for module in record.modules.values() if module.parent)
    assert sum(module.stats.episodes for module in record.modules.values()) == 480
    assert record.episodes["return"][-32:].mean() > record.episodes["return"][:16].max()


def test_terms_agree_with_mujocos_own_positions():
    fusion = fusion_of(plan_of({"recipe": QUICK | {"reward": {"turn": 1.0, "contact": -1.0}}}))
    motor, _ = taped_motor(fusion, candidate(fusion, "gait 4"))
    motor.waves[1] = np.random.default_rng(1).normal(0, 0.5, 17)
    motor.body.start_action(0)
    motor.perform(0, 100)
    qpos, terms = motor.body.recorder.recorded()[:, QPOS:], motor.body.gauge.terms
    ahead = np.zeros(3)
    mujoco.mju_rotVecQuat(ahead, np.array([0.0, 0, 1]), qpos[-1, 3:7].copy())
    assert terms[Term.drift] > 0.05 and terms[Term.turn_error] > 0.05
    assert terms[Term.advance] == pytest.approx((qpos[-1, 0] - qpos[0, 0]) / 0.328, abs=0.01)
    assert terms[Term.turn_error] == pytest.approx(abs(math.atan2(ahead[1], ahead[0])), abs=0.02)
    assert terms[Term.head_contact] == terms[Term.contact] == 1  # it starts with its face on the floor


def test_figures_of_a_tape_worked_by_hand():
    tape = np.zeros((5, 7))
    tape[:, 0], tape[:, 1] = [0, 0.5, 1, 1.5, 2], [0, 0.5, 1, 1.5, 2]
    tape[:, 4], tape[:, 5], tape[3, 6] = [0, 0, 0, 2, 4 - math.tau], [0, 0, 0, 2, 4], 2.0
    figures = motion_figures([tape], 2, is_a_turn=False, length=0.5)
    expected = {"speed": 1, "body_lengths_per_second": 2, "forward_speed": 1, "turning_rate": 2, "wander": 2}
    assert figures == pytest.approx(expected | {"rollovers": 1})


def test_a_diverged_simulation_is_reported_and_earns_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fusion = fusion_of(
        plan_of({"recipe": QUICK | {"reward": {"drift": 1.0}}}, settings={"strategies": ["gait"]})
    )
    fusion.take_turn()
    fusion.context.task.grounds[0].scene.model.opt.gravity[2] = 1e12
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


def test_a_contact_flag_rises_after_8_ms_and_falls_38_ms_after_the_contact_ends():
    gauge, flags = fusion_of(plan_of({"recipe": QUICK})).context.task.bodies()[0].gauge, []
    for step in range(1500):
        gauge.begin_action()
        gauge.feel(np.array([step < 1000, 0.0]), 0.0002)
        flags.append(gauge.terms[Term.root_contact])
    raised = 0.0002 * np.flatnonzero(flags)
    assert (raised[0], raised[-1] - 0.2) == pytest.approx((0.008, 0.038), abs=0.001)


def test_a_turn_starts_only_from_joint_sets_that_can_steer():
    plan = plan_of({"recipe": "turn-left"}, {"recipe": "crawl"}, robot=str(ROBOTS / "quadruped.xml"))
    assert plan.task(0, 0).first_joint_sets == ("steer", "all")
    assert plan.task(0, 1).first_joint_sets == ("trot", "steer", "mirrored", "all")
