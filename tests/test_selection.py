import math

import numpy as np
import pytest

from lsf.fusion.context import Behavior
from lsf.fusion.reward_stats import RewardStats
from lsf.fusion.selection import selection_probabilities
from lsf.fusion.settings import Selection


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
