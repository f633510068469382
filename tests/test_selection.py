import math

import numpy as np
import pytest
from helpers import fusion_of, plan_of

from lsf.fusion.context import Behavior, Strategy
from lsf.fusion.forecast import Trend, forecasts
from lsf.fusion.reward_stats import RewardStats
from lsf.fusion.selection import selection_probabilities
from lsf.fusion.settings import Selection
from lsf.worlds.outcome import EPISODE, Outcome


class Promising(Behavior):
    promise = 1.0


def seasoned(name, mean, deviation, cls=Behavior):
    return cls(name, stats=RewardStats(mean, mean**2 + deviation**2, deviation, peak=1e9, episodes=10**6))


def test_statistics_follow_equations_1_to_3():
    stats = RewardStats()
    stats.observe([10.0, 20.0], forgetting=0.1)
    assert (stats.mean, stats.mean_square) == pytest.approx((2.9, 49.0))
    assert stats.bound(2.0) == pytest.approx(2.9 + 2 * math.sqrt(49 - 2.9**2))


def test_a_disaster_does_not_raise_the_bound():
    stats = RewardStats()
    stats.observe([1.0] * 50 + [-100.0], forgetting=0.1)
    assert stats.bound(2.0) <= 1.0


def test_probabilities_follow_equation_4_in_any_unit_of_reward():
    settings = Selection(temperature=0.5, cooling=math.log(2) * 10)
    for unit in (1e-6, 1.0, 1e6):
        behaviors = [seasoned("a", unit, 0.5 * unit), seasoned("b", 2.5 * unit, 0.0)]
        # The spread is 2 and a tenth of the budget is gone, so τ = 0.5 · 2 / 2; the bounds are 2 and 2.5.
        probabilities = selection_probabilities(behaviors, np.full(10, 2 * unit), 100, settings)
        assert probabilities[1] / probabilities[0] == pytest.approx(math.e)


def test_a_promising_newcomer_is_tried_but_a_plain_one_is_not():
    behaviors = [seasoned("old", 5.0, 0.0, Promising), Promising("new"), Behavior("plain")]
    assert selection_probabilities(behaviors, np.full(10, 5.0), 100, Selection())[1] > 0.999


def test_a_child_starts_with_its_parents_mean_and_largest_deviation():
    child = RewardStats(3.0, 9.25, largest_deviation=2.0, episodes=99).for_child()
    assert (child.mean, child.deviation, child.episodes) == (3.0, 2.0, 0)


@pytest.mark.parametrize(("later", "trained"), [(-5.0, False), (5.0, True)])
def test_steady_failure_is_not_training(later, trained):
    stats = RewardStats()
    stats.observe([-5.1, -4.9] * 5, 0.1)
    stats.observe([later] * 500, 0.1)
    assert stats.trained_enough(Selection()) == trained


def test_a_trend_weighs_episodes_by_their_cost():
    # Of 16 units: units 6 to 8 earn 2, and the last 4 earn (1 · 0 + 3 · 8) / 4.
    trend = Trend.of(np.array([2.0, 4, 2, 4, 1, 3]), np.array([1.0, 9, 2, 9, 0, 8]))
    assert trend == pytest.approx((16, 29 / 6, 6, 4))


def test_a_forecast_adds_the_gain_and_the_doubt_for_each_doubling_that_is_left():
    trends = [Trend(spent=7, first=0, level=10, gain=-3), Trend(spent=1, first=0, level=2, gain=1), None]
    assert forecasts(trends, left=7, doubt=0.2).tolist() == [10 + 2 * 1, 2 + 3 * 3, math.inf]


class Scripted(Promising):
    """Earns `curve(its own steps)`, in episodes of `length` steps."""

    def train(self, context, most, rng):
        spent = self.arrays["spent"] = self.arrays.get("spent", 0) + 10 * self.setup["length"]
        row = self.setup["curve"](spent), self.setup["length"], self.setup["length"], Outcome.TIME_OUT
        return np.array([row] * 10, EPISODE)


@pytest.mark.parametrize(("rule", "least", "most"), [("progress", 0.7, 0.95), ("ucb-boltzmann", 0, 0.1)])
def test_progress_backs_a_slow_starter_that_ends_highest(rule, least, most):
    class Both(Strategy):
        def generate(self, context):
            yield Scripted("quick", {"length": 1000, "curve": lambda steps: 1000 * steps / (steps + 1e4)})
            yield Scripted(
                "slow", {"length": 100, "curve": lambda steps: 4000 * steps**2 / (steps**2 + 1e12)}
            )

    settings = {"strategies": ["Both"], "selection.rule": rule}
    fusion = fusion_of(
        plan_of({"world": "gym:CartPole-v1"}, trust=[Both], steps=3_000_000, settings=settings)
    )
    fusion.learn_until(fusion.budget)
    slow = fusion.record.modules.get("slow")
    assert least <= (slow.arrays["spent"] / 3e6 if slow else 0) <= most
