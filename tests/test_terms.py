"""Terms, ends and random events, against plain MuJoCo and numbers worked by hand."""

import math

import mujoco
import numpy as np
import pytest
from helpers import ROBOTS, fusion_of, learn, plan_of
from scipy.spatial.transform import Rotation

import lsf
from lsf.conditions import Conditions
from lsf.control.gait import GaitSpace
from lsf.tasks.joints import play_in
from lsf.tasks.terms import TERMS
from lsf.worlds.outcome import EPISODE, Outcome
from lsf.worlds.simulation import QPOS

QUADRUPED = str(ROBOTS / "quadruped.xml")


def env_of(recipe, robot="humanoid", trust=()):
    task = plan_of({"recipe": {"name": "test", "disturbance": 0.0} | recipe}, robot=robot, trust=trust).task(
        0, 0
    )
    return task, task.envs(task.machine.tick)[0].recording()


def flail(env, rest, rng, ticks=None, size=0.3):
    """Returns the targets and rewards of each tick."""
    env.simulation.recorder.rewind()
    env.reset(rng)
    waves, targets, rewards = rng.normal(0, size, (2, len(rest))), [], []
    for tick in range(ticks or env.rules.last_tick):
        env.action[:] = rest + waves[0] * math.sin(0.15 * tick) + waves[1] * math.cos(0.15 * tick)
        targets.append(env.action.copy())
        reward, outcome = env.tick(rng)
        rewards.append(reward)
        if outcome != Outcome.RUNNING:
            break
    return np.array(targets), np.array(rewards), outcome


def test_a_reward_function_reads_every_term_and_they_agree_with_plain_mujoco(rng):
    seen = []

    def note(terms):
        seen.append(terms)
        return 0.0

    task, env = env_of({"duration": 1.0, "reward_function": "note"}, QUADRUPED, [note])
    robot, model = task.machine, task.trials(task.machine.tick)[0].scene.model
    targets, *_ = flail(env, robot.rest_targets(), rng)
    total = {name: sum(terms[name] for terms in seen) for name in TERMS}

    data, steps, tick = mujoco.MjData(model), env.simulation.steps_per_tick, robot.tick / robot.time_scale
    data.qpos, joules, effort, heights, touches, places = robot.poses["home"], 0.0, 0.0, [], [], []
    feet = [model.body(leg.foot).id for leg in robot.stance().legs]
    for data.ctrl in targets:
        mujoco.mj_step(model, data, steps)
        joules += robot.tick * np.abs(data.actuator_force * data.qvel[6:]).sum()
        effort += tick * np.mean((data.actuator_force / robot.torque_range[:, 1]) ** 2)
        on_floor = data.contact.geom[(data.contact.geom == model.geom("floor").id).any(axis=1)]
        touches.append(np.isin(feet, model.geom_bodyid[on_floor]))
        heights.append(data.body(robot.root).xpos[2])
        places.append(data.body(robot.root).xpos[:2].copy())
    ahead = data.body(robot.root).xmat.reshape(3, 3) @ robot.forward
    moves = np.diff([robot.poses["home"][robot.joint_qpos], *targets], axis=0)
    wanted = {
        "power": joules / (robot.mass * robot.gravity * robot.length),
        "torque": effort,
        "action_rate": np.mean(moves**2, axis=1).sum() / tick,
        "foot_contact": tick * np.mean(touches, axis=1).sum(),
        "height": tick * sum(heights) / robot.poses["home"][2],
        "velocity_z": (heights[-1] - robot.poses["home"][2]) / robot.length,
        "advance": places[-1][0] / robot.length,
        "drift": np.hypot(*places[-1]) / robot.length,
        "turn_error": abs(math.atan2(ahead[1], ahead[0])),
    }
    assert {name: total[name] for name in wanted} == pytest.approx(wanted, rel=1e-6)
    assert min(map(abs, wanted.values())) > 1e-3 and total["foot_slip"] > 0
    assert 0 < total["air_time"] <= tick * np.mean(~np.array(touches), axis=1).sum()


def test_a_contact_flag_rises_after_8_ms_and_falls_38_ms_after_the_contact_ends():
    simulation, flags = env_of({"reward": {"contact": -1.0}})[1].simulation, []
    for step in range(1500):
        simulation.sensors.sensordata[simulation.sensors.touch[0]] = step < 1000
        simulation.sensors.filter_contacts(simulation.state[0], 0.0002, True)
        flags.append(simulation.state["root_contact"][0])
    raised = 0.0002 * np.flatnonzero(flags)
    assert (raised[0], raised[-1] - 0.2) == pytest.approx((0.008, 0.038), abs=0.001)


def restless(terms):
    return -terms["spin"] - 0.05


@pytest.mark.parametrize(
    "recipe",
    [
        "crawl",
        "turn-left",
        {"name": "gains", "duration": 4.0, "reward": {"advance": 1, "rollover": -1}},
        {"name": "costs", "reward": {"spin": -1, "torque": -2, "forward": 3, "rollover": -0.01}},
        {"name": "own", "reward": {"rollover": -1}, "reward_function": "restless"},
    ],
)
def test_falling_does_not_pay(recipe, rng):
    task = plan_of({"recipe": recipe}, trust=[restless]).task(0, 0)
    env, fallen, upright = task.envs(task.machine.tick)[0], [], []
    for size in np.tile([0.2, 0.9, 1.3], 8):
        _, rewards, outcome = flail(env, task.machine.rest_targets(), rng, size=size)
        (fallen if outcome == Outcome.ROLLED_OVER else upright).append(rewards.sum())
    # The worst that a function of the user's can give is unknown, so only a typical episode is sure to win.
    bar = np.median(upright) if task.recipe.reward_function else min(upright)
    assert len(fallen) > 2 and len(upright) > 8 and max(fallen) < bar


def held_still(conditions, rng, seconds=1.0, robot=QUADRUPED):
    task = env_of({"reward": {"advance": 1}}, robot)[0]
    ground = task.grounds.for_test(Conditions(**conditions), task.machine.tick, seconds)
    env = ground.env().recording()
    return ground, env, flail(env, task.machine.rest_targets(), rng, size=0.1 * ("delay" in conditions))[0]


def test_a_slope_and_a_load_are_in_the_model_and_the_robot_senses_the_slope(rng):
    ground, env, _ = held_still({"slope": 10.0, "added_mass": 0.25}, rng)
    robot, model = ground.robot, ground.scene.model
    assert model.body(robot.root).subtreemass[0] == pytest.approx(robot.mass + 0.25)
    np.testing.assert_allclose(
        model.opt.gravity, -robot.gravity * np.array([0.173648, 0, 0.984808]), atol=1e-5
    )
    down = (
        Rotation.from_quat(env.simulation.body.qpos[3:7], scalar_first=True)
        .inv()
        .apply(model.opt.gravity.copy())
    )
    np.testing.assert_allclose(env.observation["gravity"][0], robot.axes @ down / robot.gravity, atol=0.005)


def test_a_delay_shifts_the_targets(rng):
    tick = env_of({"reward": {"advance": 1}}, QUADRUPED)[0].machine.tick
    _, env, targets = held_still({"delay": 3 * tick}, rng)
    np.testing.assert_array_equal(env.simulation.recorder.recorded()[3:-1, -targets.shape[1] :], targets[:-3])


def test_pushes_come_every_four_seconds_at_their_size_and_noise_only_blurs_the_observation(rng):
    ground, env, _ = held_still({"pushes": 0.1, "sensor_noise": 2.0}, rng, 0.1)
    qvel, sizes = np.zeros(6), []
    for _ in range(4000):
        qvel[:] = 0
        env.simulation.events.maybe_push(qvel, 0.1, rng)
        sizes.append(np.linalg.norm(qvel))
    assert np.count_nonzero(sizes) == pytest.approx(100, abs=30) and max(sizes) == pytest.approx(0.1)
    angles = env.simulation.recorder.recorded()[-1, QPOS + ground.robot.joint_qpos]
    assert 0.005 < np.abs(env.observation["joint_pos"][0, : len(angles)] - angles).max() <= 0.02


def test_randomised_physics_stay_in_their_ranges_and_leave_the_scene_alone(rng):
    task, env = env_of({"reward": {"advance": 1}, "randomise": 1.0}, QUADRUPED)
    nominal, own = (
        task.trials(task.machine.tick)[0].scene.model,
        env.simulation.body.owner.base.obj.objects[0],
    )
    masses, ratios = nominal.body_mass.copy(), []
    for _ in range(200):
        env.reset(rng)
        pairs = [
            (m.geom("floor").friction[0], m.body_mass[1], m.actuator_biasprm[0, 2]) for m in (own, nominal)
        ]
        ratios.append(np.divide(*pairs))
        assert (own.actuator_gainprm[:, 0] == -own.actuator_biasprm[:, 1]).all()
    np.testing.assert_allclose(
        [np.min(ratios, 0), np.max(ratios, 0)], [[0.5, 0.9, 0.8], [1.25, 1.1, 1.2]], atol=0.02
    )
    assert (nominal.body_mass == masses).all()


def test_a_users_term_sees_the_robots_own_joints_and_its_error_reaches_the_user():
    def broken(robot, goal):
        raise KeyError(f"{len(robot.joint_pos)} joints, {len(robot.foot_contact)} feet")

    recipe = {"name": "own", "terms": {"mine": "broken"}, "reward": {"mine": 1}, "strategies": ["gait"]}
    with pytest.raises(KeyError, match="8 joints, 4 feet"):
        learn(plan_of({"recipe": recipe}, robot=QUADRUPED, trust=[broken], episodes=1))
    with pytest.raises(lsf.InputError, match="'torque' is the name of one of lsf's terms"):
        plan_of({"recipe": recipe | {"terms": {"torque": "broken"}, "reward": {"torque": 1}}})


def test_a_gait_that_tips_over_in_a_sprint_keeps_nothing_that_it_gained(rng):
    task = plan_of({"recipe": "sprint"}).task(0, 0)
    space, env = GaitSpace(task.machine.joint_sets["5"], task.machine), task.envs(task.machine.tick)[0]
    gaits = [space.gait(rng.normal(space.at_rest(), 0.6), "home", 400, False, 1.0) for _ in range(24)]
    results = np.concatenate([play_in(gait, env, 1, rng) for gait in gaits])
    fell = results["outcome"] == Outcome.ROLLED_OVER
    assert fell.sum() > 2 and (results["return"][fell] == -10).all() and results["return"][~fell].min() >= 0


def test_an_episode_that_a_fleet_played_in_one_trial_scores_its_reward_per_second():
    task, results = plan_of({"recipe": "sprint"}).task(0, 0), np.zeros(3, EPISODE)
    results["outcome"], results["return"], results["sim_seconds"] = Outcome.TIME_OUT, [12, 12, 3], [8, 4, 1]
    assert task.score(results).tolist() == [3, 3, 3]


def test_a_planar_robot_is_never_reported_as_turning(rng):
    fusion = fusion_of(
        plan_of({"recipe": "sprint"}, robot=str(ROBOTS / "crawler.xml"), settings={"strategies": ["gait"]})
    )
    figures = fusion.context.task.assess(fusion.context, fusion.take_turn(), rng)
    assert "forward_speed" in figures and not {"turning_rate", "wander"} & figures.keys()
