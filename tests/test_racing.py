import numpy as np
import pytest
from helpers import plan_of

from lsf.control.gait import GaitSpace
from lsf.tasks.joints import play_in_trials
from lsf.tasks.racing import race
from lsf.worlds.outcome import Outcome

TRIALS = [{}, {"friction": 0.5}]
RECIPE = {"name": "quick", "duration": 0.9, "reward": {"advance": 1.0}, "disturbance": 0.0}


def task_of(**changes):
    return plan_of({"recipe": RECIPE | changes}).task(0, 0)


def gaits(task, rng):
    space = GaitSpace(task.machine.joint_sets["3"], task.machine)
    return [space.gait(rng.normal(space.at_rest(), 0.3), "home", 90, False, 1.0) for _ in range(6)]


def returns(task, controllers, rng):
    return np.concatenate([play_in_trials(task, each, 1, rng)["return"] for each in controllers])


def in_turn(function, items):
    return list(map(function, items))


def test_the_winners_of_a_third_of_an_episode_play_it_all_and_the_rest_are_dropped(rng):
    task = task_of()
    controllers = gaits(task, rng)
    results = race(task, controllers, 2, rng, in_turn)
    heats = returns(task_of(duration=0.3), controllers, rng)
    winners, losers = np.split(np.argsort(-heats), [2])
    np.testing.assert_allclose(results["return"][winners], returns(task, controllers, rng)[winners])
    np.testing.assert_allclose(results["sim_seconds"][np.append(winners, losers)], [1.2] * 2 + [0.3] * 4)
    assert (results["outcome"][losers] == Outcome.DROPPED).all()
    np.testing.assert_allclose(np.diff(results["return"][losers]), 3 * np.diff(heats[losers]))


def test_the_finalists_falls_are_not_charged_to_the_dropped(rng):
    """The second trial starts the robot on its back. Being among walls, it is never the heat."""
    task = task_of(reward={"advance": 1.0, "rollover": -100.0}, trials=[{}, {"walls": True}])
    task.envs(task.machine.tick)[1].simulation.starts.poses[:, 3:7] = [0.707, 0.0, -0.707, 0.0]
    results = race(task, gaits(task, rng), 2, rng, in_turn)
    dropped = results["outcome"] == Outcome.DROPPED
    assert (results["return"] < -99).sum() >= 2 and dropped.any() and (results["return"][dropped] > -10).all()


@pytest.mark.parametrize(
    ("finalists", "changes"),
    [(6, {"trials": TRIALS}), (2, {"distance": 1.0, "reward": {"advance_error": -1.0}})],
    ids=["all are finalists", "a part of the episode would aim at something else"],
)
def test_with_no_heat_every_return_is_exact(finalists, changes, rng):
    task = task_of(**changes)
    controllers = gaits(task, rng)
    results = race(task, controllers, finalists, rng, in_turn)
    np.testing.assert_allclose(results["return"], returns(task, controllers, rng))
    assert (results["outcome"] == Outcome.TIME_OUT).all()
