import numpy as np
import pytest
from helpers import learn, plan_of
from oracles import at, one_hot_basis, value_iteration

import lsf
from lsf.experiments.folder import Job
from lsf.experiments.measures import measure
from lsf.fusion.settings import Settings
from lsf.learning.boltzmann import Schedule
from lsf.learning.dyna import Dyna, Sweeps
from lsf.learning.dynamics import FeatureMap
from lsf.learning.gradient_model import GradientModel
from lsf.learning.linear import LinearValues
from lsf.learning.q_lambda import QLambda, Rates


def test_passes_before_an_episode_reach_value_iteration_from_any_values(rng):
    next_units, rewards = (np.arange(12)[:, None] + [1, 4, 9]) % 12, rng.normal(size=(12, 3))
    basis = one_hot_basis(12)
    model = GradientModel.stored({}, basis, FeatureMap.stored({}, 12, 3, True), 3, Schedule(1.0))
    for (unit, action), following in np.ndenumerate(next_units):
        model.learn(at(unit), action, float(rewards[unit, action]), at(following), False)
    rates = Rates(Schedule(0.5), Schedule(1.0), 0.9, 0.0)
    learner = QLambda.stored({}, LinearValues.stored({}, basis, 3), rates)
    dyna = Dyna.stored({}, learner, model, Sweeps(Schedule(1.0), 0, 0, 0.2, 0.1, passes=300))
    dyna.theta[:] = rng.normal(size=(12, 3))
    dyna.begin()
    transitions = (next_units.T[:, None, :] == np.arange(12)[:, None]).astype(float)
    np.testing.assert_allclose(dyna.theta, value_iteration(transitions, rewards, 0.9), atol=1e-6)


def decisions_to_solve(method, runs=4):
    plan = plan_of({"maze": "middle"}, methods=[method], episodes=300)
    return np.median(
        [measure(learn(plan, Job(0, run))[0], "maze")["decisions_to_solve"] for run in range(runs)]
    )


def test_mixfs_needs_far_fewer_decisions_once_tuned():
    assert decisions_to_solve("lsf-mixfs") < 0.5 * decisions_to_solve("lsf-mixfs-untuned")


def test_the_report_plots_the_error_of_each_model_that_logged_one(tmp_path):
    methods = ["q-lambda", "lsf-simple"]
    run = lsf.maze("easy1", methods=methods, episodes=10, jobs=1, out=tmp_path / "run")
    path = run.path / "figures" / "prediction-errors.csv"
    rows = np.genfromtxt(path, delimiter=",", names=True, dtype=None)
    assert set(rows["method"]) == {"lsf-simple"}
    errors = run.results[Job(1, 0)][0].arrays["prediction_errors"]
    assert (rows["first_step"][1], rows["mean"][1]) == (5, pytest.approx(errors[4:8].mean()))


def test_settings_of_earlier_releases_are_accepted_and_dropped():
    retired = {"model.doubt": 0.2, "planning.effort": 5}
    plan = plan_of({"maze": "easy1"}, settings=retired | {"planning.passes": 3})
    assert plan.settings(0, 0) == Settings().changed({"planning.passes": 3}, "test")
