"""Gymnasium tasks with vectors for actions, on toys whose best behaviour is known."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from helpers import contents, fusion_of, learn, plan_of

import lsf
from lsf.experiments import runner
from lsf.strategies.vector_feedback import VectorFeedback
from lsf.tasks.gym_spaces import Spaces
from lsf.worlds.state import OBSERVATION

pytestmark = pytest.mark.usefixtures("no_reports")


class Homing(gymnasium.Env):
    """An action of 3 − 2 x takes x to zero at once. It is observed in other units, among clutter."""

    dt = 0.25
    observation_space = spaces.Dict({"x": spaces.Box(-np.inf, np.inf, (1,), float), "y": spaces.Discrete(9)})
    action_space = spaces.Box(1.0, 5.0, (1, 1))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.steps = self.np_random.choice([-0.8, 0.8]), 0
        return self.observation(), {}

    def step(self, action):
        assert action in self.action_space
        self.x, self.steps = self.x + self.push(action), self.steps + 1
        return self.observation(), -abs(self.x), False, self.steps == 10, {}

    def push(self, action):
        return (action[0, 0] - 3) / 2

    def observation(self):
        return {"x": np.array([500 + self.x / 1000]), "y": 4}


class Stepping(Homing):
    action_space = spaces.Discrete(3, start=-1)

    def push(self, action):
        return 0.8 * action


class Drumming(Homing):
    """Pays for pushing in time with a beat that it does not show."""

    def step(self, action):
        self.steps += 1
        return self.observation(), self.push(action) * np.sin(self.steps / 4), False, self.steps == 50, {}


def plan_for(toy, steps, **settings):
    return plan_of({"world": f"gym:<{toy.__name__}>"}, trust=[toy], steps=steps, settings=settings)


def returns_of(agent, env):
    totals = []
    for seed in range(4):
        (observation, _), is_over = env.reset(seed=seed), False
        agent.begin()
        totals.append(0.0)
        while not is_over:
            observation, reward, _, is_over, _ = env.step(agent.act(observation))
            totals[-1] += reward
    return totals


def test_plus_and_minus_one_are_the_bounds_and_a_missing_bound_clips_nothing():
    env = Homing()
    env.action_space = spaces.Box(
        np.array([0, -np.inf, 1, -np.inf]), np.array([4, np.inf, np.inf, 0]), dtype=float
    )
    ours = Spaces(env, "toy")
    assert ours.action(np.array([-1, 0.5, -1, 1])).tolist() == [0, 0.5, 1, 0]
    assert ours.action(np.full(4, 3.0)).tolist() == [4, 3, 5, 0]


@pytest.mark.parametrize("strategy", ["feedback", "linear"])
@pytest.mark.parametrize("toy", [Homing, Stepping])
def test_each_strategy_learns_whatever_the_units(toy, strategy):
    (record,) = learn(plan_for(toy, 10_000, strategies=[strategy], **{"gym.feedback.batch": 256}))
    assert record.figures["return"] > -0.8  # Doing nothing earns -8.
    assert 10_000 <= record.steps < 10_010 and record.episodes["sim_seconds"][0] == 2.5


def test_fusion_gives_most_steps_to_the_only_behaviour_that_can_keep_the_beat():
    (record,) = learn(plan_for(Drumming, 24_000, **{"gym.feedback.batch": 128}))
    actors = np.array(list(record.modules))[record.episodes["behavior"]]
    assert {"feedback", "linear", "gait"} <= set(actors)
    assert record.champion == "gait" and np.mean(actors == "gait") > 0.5
    assert record.status.startswith(f"{actors[-1]} earns")
    assert record.figures["return"] > 0.85 * np.abs(np.sin(np.arange(1, 51) / 4)).sum()


def test_a_pupil_acts_as_its_teacher_after_one_lesson():
    fusion = fusion_of(plan_for(Homing, 15_000, strategies=["linear"], **{"gym.feedback.batch": 256}))
    teacher, context = fusion.learn_until(800), fusion.context
    pupil = VectorFeedback("pupil", {"hidden": [32]}, teacher.name)
    pupil.train(context, 1000, fusion.rng)
    taught, learned = (
        context.task.play(each.policy(context.task), np.random.default_rng(0)) for each in (teacher, pupil)
    )
    assert abs(taught.means[0, 0]) > 0.5
    np.testing.assert_allclose(learned.means, taught.means, atol=0.05)


def test_a_network_that_has_stalled_is_offered_again_with_a_longer_horizon(monkeypatch):
    monkeypatch.setattr("lsf.strategies.vector_feedback._LEAST_UPDATES", 4)
    fusion = fusion_of(plan_for(Homing, 10**6, strategies=["feedback"], **{"gym.feedback.batch": 256}))
    record = fusion.record
    while len(record.modules) < 2 and record.steps < 30_000:
        fusion.take_turn()
    child = record.modules["feedback > longer horizon"]
    first = record.episodes["return"][record.episodes["behavior"] == 1][:20]
    assert (child.setup["horizon"], child.setup["trace_decay"]) == pytest.approx((1000, 0.99))
    assert first.mean() > -5  # It goes on from its parent, which began at -14.


@pytest.mark.parametrize(
    ("toy", "strategy"), [(Homing, "linear"), (Drumming, "gait"), (Stepping, "feedback")]
)
def test_the_agent_earns_what_was_evaluated_and_keeps_nothing(tmp_path, toy, strategy):
    run = lsf.learn(toy, steps=3000, strategies=strategy, out=tmp_path, jobs=1)
    agent, env = run.agent(trust=[toy]), toy()
    totals = returns_of(agent, env)
    tested = lsf.evaluate(run, episodes=10, trust=[toy])[toy.__name__].episodes
    assert totals == returns_of(agent, env)
    assert totals[0] in [pytest.approx(each["return"]) for each in tested]
    with pytest.raises(lsf.InputError, match="an observation must be one of Dict"):
        agent.act(np.zeros(3))


def test_q_lambda_has_an_agent_too(tmp_path):
    run, env = lsf.learn("CartPole-v1", episodes=3, out=tmp_path, jobs=1), gymnasium.make("CartPole-v1")
    assert run.agent().act(env.reset(seed=0)[0]) in env.action_space
    with pytest.raises(lsf.InputError, match="an observation must be one of Box"):
        run.agent().act([0.0, 0.0])


def test_where_the_slices_fall_changes_nothing(tmp_path, monkeypatch):
    options = {"steps": 6000, "jobs": 1, "settings": {"gym.feedback.batch": 64}}
    lsf.learn(Drumming, out=tmp_path / "whole", **options)
    monkeypatch.setattr(runner, "FIRST_SLICE_SECONDS", 0.0)
    monkeypatch.setattr(runner, "SLICE_SECONDS", 0.0)
    lsf.learn(Drumming, out=tmp_path / "sliced", **options)
    assert contents(tmp_path / "whole") == contents(tmp_path / "sliced")


def test_the_usual_budget_is_in_steps_unless_a_grid_applies():
    tasks = plan_of({"world": "gym:Pendulum-v1"}, {"world": "gym:Acrobot-v1"}).experiment.tasks
    assert [(each.episodes, each.steps) for each in tasks] == [(None, 1_000_000), (3000, None)]


def test_a_robots_linear_policy_adds_its_weights_times_what_it_senses():
    recipe = {"name": "quick", "duration": 0.3, "reward": {"advance": 1.0}}
    fusion = fusion_of(plan_of({"recipe": recipe}, robot="humanoid", settings={"strategies": ["linear"]}))
    search, robot = fusion.take_turn(), fusion.context.task.machine
    observation, servos = np.zeros(1, OBSERVATION), len(robot.joints)
    observation["joints"], observation["gyro"] = servos, (1.0, -2.0, 0.5)
    controller = search.controller(robot)
    controller.act(
        observation[0], np.zeros(3), np.zeros(controller.memory_size), np.zeros(servos), fusion.rng
    )
    wanted = np.append(controller.inputs, 1.0) @ search.arrays["mean"].reshape(-1, servos)
    assert np.abs(wanted).max() > 0.01
    np.testing.assert_allclose(controller.explored, wanted, atol=1e-4)
