import math

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from lsf.experiments.lineage import family_tree, score_by_strategy
from lsf.experiments.measures import collapsed, measure, solved_at, tallies
from lsf.experiments.statistics import estimate, mean_band, ratio
from lsf.fusion.library import EPISODE_ROW, Module, Record
from lsf.worlds.outcome import Outcome


def record_of(**columns):
    rows = np.zeros(len(next(iter(columns.values()))), EPISODE_ROW)
    for name, values in columns.items():
        rows[name] = values
    return Record("task", "point", {}, arrays={"episodes": rows})


def maze_record(successes):
    outcomes = np.where(successes, Outcome.GOAL, Outcome.TIME_OUT)
    return record_of(outcome=outcomes, decisions=np.arange(1, len(successes) + 1))


@given(st.lists(st.sampled_from([1, 1, 1, 1, 0]), max_size=60))
def test_solving_is_the_first_ten_episodes_with_nine_successes(successes):
    counts = [end for end in range(10, len(successes) + 1) if sum(successes[end - 10 : end]) >= 9]
    assert solved_at(np.array(successes)) == min(counts, default=None)


def test_decisions_are_summed_up_to_solving():
    measures = measure(maze_record([0] * 5 + [1] * 17), "maze")
    assert (measures["episodes_to_solve"], measures["decisions_to_solve"]) == (14, 14 * 15 / 2)
    assert measures["final_success"] == 17 / 20


def test_a_run_that_never_solves_counts_its_whole_budget_and_an_infinite_path():
    record = maze_record([1, 0] * 15)
    measures = measure(record, "maze")
    assert (measures["episodes_to_solve"], measures["decisions_to_solve"]) == (30, 465)
    assert measures["path_ratio"] == math.inf
    assert tallies(record, "maze") == {
        "solved": 0,
        "collapsed": 0,
        "greedy_failed": 1,
        "episodes_diverged": 0,
    }


def test_solving_in_the_very_last_episode_counts_as_solved():
    assert tallies(maze_record([0] * 11 + [1] * 9), "maze")["solved"] == 1


@pytest.mark.parametrize(("failures", "expected"), [(10, False), (11, True)])
def test_a_collapse_is_under_half_success_after_solving(failures, expected):
    assert collapsed(np.array([0] * 30 + [1] * 12 + [0] * failures + [1] * 30)) is expected


@pytest.mark.parametrize("statistic", ["median", "mean"])
@pytest.mark.parametrize("size", [200, 201])
def test_intervals_agree_with_scipy(statistic, size):
    rng = np.random.default_rng(1)
    above, below, function = rng.uniform(10, 20, size), rng.uniform(4, 6, size), getattr(np, statistic)

    def quotient(top, bottom, axis):
        return function(top, axis=axis) / function(bottom, axis=axis)

    for found, data, reference in (
        (estimate(above, statistic), (above,), function),
        (ratio(above, below, statistic), (above, below), quotient),
    ):
        low, high = scipy.stats.bootstrap(data, reference, method="percentile", rng=rng).confidence_interval
        assert found.value == reference(*data, axis=0)
        assert found[1:3] == pytest.approx((low, high), abs=0.1 * (high - low))


@pytest.mark.parametrize("statistic", [np.median, np.mean])
def test_a_paired_interval_agrees_with_scipy_and_is_narrower_for_like_runs(statistic, rng):
    below = rng.uniform(10, 100, 200)
    above = below * rng.uniform(0.7, 0.9, 200)
    low, high = scipy.stats.bootstrap(
        (above, below),
        lambda top, bottom, axis: statistic(top, axis) / statistic(bottom, axis),
        paired=True,
        method="percentile",
        rng=rng,
    ).confidence_interval
    apart, paired = (ratio(above, below, statistic.__name__, each) for each in (False, True))
    assert paired[1:3] == pytest.approx((low, high), abs=0.1 * (high - low))
    assert paired.high - paired.low < (apart.high - apart.low) / 2


def test_unsolved_runs_give_bounds():
    assert estimate([20, 30, 100], "median", [0, 0, 1]) == (30, 20, math.inf, "")
    assert estimate([20, 100, 100], "median", [0, 1, 1]) == (100, 20, math.inf, "lower")
    assert estimate([20, 30, 10], "median", [0, 0, 1])[::3] == (20, "lower")
    for above, below, expected in [(0, 0, ""), (1, 0, "lower"), (0, 1, "upper")]:
        assert ratio([50], [100], "median", censored=([above], [below]))[::3] == (0.5, expected)
    assert ratio([50], [100], "median", censored=([1], [1])).bound == "unknown"


def test_an_even_samples_interval_averages_its_middle_two():
    # A resample of six holds the 0 thrice with probability 5.4 %, and more often with 0.9 %.
    assert estimate([0, 1, 1, 1, 1, 1], "median") == (1, 0.5, 1, "")


def test_failures_stay_in_a_median_as_infinities():
    assert estimate([1.0, 2.0, 3.0, math.inf, math.inf], "median") == (3.0, 1.0, math.inf, "")


def test_one_run_has_no_interval():
    np.testing.assert_equal(estimate([4.0], "mean"), (4.0, np.nan, np.nan, ""))
    np.testing.assert_equal(ratio([4.0], [1.0, 3.0], "median"), (2.0, np.nan, np.nan, ""))


def test_a_band_uses_the_runs_that_got_that_far():
    band = mean_band(np.array([[1.0, np.nan, np.nan], [3.0, 5.0, np.nan]]))
    np.testing.assert_equal(band.T, [[2, 1, 3], [5, np.nan, np.nan], [np.nan] * 3])


def test_a_child_is_set_against_its_parent_as_it_was_then():
    turns = [(0, 1.0), (1, 0.2), (2, 1.5), (0, 9.0), (3, 4.0), (2, 2.0)]
    record = record_of(**dict(zip(("behavior", "score"), np.repeat(turns, 20, axis=0).T, strict=True)))
    modules = [
        Module("a", strategy="gait"),
        Module("b", strategy="scratch"),
        Module("a > faster", parent="a", strategy="accelerating"),
        Module("a > faster > 16", parent="a > faster", strategy="freeing"),
        Module("never acted", strategy="model"),
    ]
    record.modules, record.champion = {module.name: module for module in modules}, "a > faster > 16"
    tree = [(member.own_name, member.depth, member.gain) for member in family_tree(record)]
    assert tree == [("a", 0, None), ("faster", 1, 1.0), ("16", 2, 2.5), ("b", 0, None)]
    assert score_by_strategy(record) == {"gait": 1.0, "accelerating": 0.5, "freeing": 2.5}
    assert measure(record, "motion")["best_score"] == 4.0
