import numpy as np
import pytest
from helpers import learn, plan_of

from lsf.experiments.folder import Job
from lsf.learning.boltzmann import Schedule
from lsf.learning.linear import LinearValues
from lsf.learning.q_lambda import QLambda, Rates
from lsf.learning.tables import DualTables, table_basis
from lsf.learning.translation import ActionTable, EnvTable, Translator
from lsf.worlds.doors import DoorsWorld
from lsf.worlds.outcome import Outcome
from lsf.worlds.signed_grid import SignedGrid

ZERO, ONE = np.zeros(1), np.ones(1)
DUAL_Q = "dual", "partial-only", "whole-only"


def q_table(levels, theta, step_size=0.4):
    rates = Rates(Schedule(step_size), Schedule(0.05), 0.9, 0.0)
    table = QLambda.stored({}, LinearValues.over(table_basis(levels), np.array(theta, float)), rates)
    table.begin()
    return table


def choices(learner, state):
    rng = np.random.default_rng(0)
    return {learner.choose(np.array(state, float), rng) for _ in range(50)}


def translator(own, entries, literal=False, may_act_alone=True):
    """In state 0 the source prefers its action 0, which led to state 1 three times in four."""
    environment = EnvTable.stored({}, table_basis([2]), 2)
    for action, next_state in [(0, ONE), (0, ONE), (0, ONE), (0, ZERO), (1, ONE), (1, ZERO)]:
        environment.learn(ZERO, action, 0.0, next_state, False)
    table = ActionTable(np.array(entries, float), 0.9, 0.35, 0.5, np.zeros(3))
    source = q_table([2], [[2, 0], [0, 0]], step_size=0.0)
    return Translator.of(source, environment, table, q_table([2], own), may_act_alone, literal)


def trials(method, *worlds, episodes):
    """The last world's records in eight runs."""
    plan = plan_of(*({"world": world} for world in worlds), methods=[method], episodes=episodes)
    return [learn(plan, Job(0, run))[-1] for run in range(8)]


def mean_steps(records, first_episode=0):
    return np.mean([record.episodes["decisions"][first_episode:] for record in records])


def test_both_tables_learn_from_a_step_by_equation_3():
    partial, whole = q_table([2], [[0, 0], [0.5, 1]]), q_table([2, 2], [[0, 0], [0.5, 0], [0, 2], [0, 0]])
    dual, state = DualTables(partial, whole), np.array([0.0, 1.0])
    assert dual.choose(state, np.random.default_rng(0)) == 1
    dual.learn(state, 1, 0.1, np.array([1.0, 0.0]), False)
    np.testing.assert_allclose(partial.values.theta, [[0, 0.4 * (0.1 + 0.9)], [0.5, 1]])
    np.testing.assert_allclose(whole.values.theta, [[0, 0], [0.5, 0], [0, 2 + 0.4 * (0.55 - 2)], [0, 0]])


def test_the_table_with_the_lower_entropy_acts():
    dual = DualTables(q_table([2], [[1, 0], [1, 0]]), q_table([2, 2], [[0, 0.01], [0, 0], [0, 2], [0, 0]]))
    assert choices(dual, [0, 0]) == {0}
    assert choices(dual, [0, 1]) == {1}


@pytest.mark.parametrize(("share", "rooms"), [(1.0, 6), (0.5, 3), (0.0, 0)])
def test_the_room_alone_decides_the_door_in_its_share_of_rooms(share, rooms):
    counts = sorted(len(set(doors)) for doors in DoorsWorld.of(share).open_door)
    assert counts == [1] * rooms + [4] * (6 - rooms)


@pytest.mark.parametrize(("literal", "other"), [(False, 0.9 + 0.35 * 0.5), (True, 1.0)])
def test_a_step_updates_its_column_of_the_at_table_by_equation_10(literal, other):
    learner = translator(np.zeros((2, 3)), [[0, 0, 9], [1, 1, 1]], literal)
    assert learner.choose(ZERO, np.random.default_rng(0)) == 2
    learner.learn(ZERO, 2, 1.0, ONE, True)
    np.testing.assert_allclose(learner.table.entries, [[0, 0, 0.9 * 9 + 0.35 * 0.75], [1, 1, other]])
    np.testing.assert_allclose(learner.own.values.theta, [[0, 0, 0.4], [0, 0, 0]])


def test_translation_acts_only_while_source_and_at_table_together_are_surer():
    entries = [[0, 0, 5], [0, 0, 5]]
    assert choices(translator([[0.1, 0, 0], [0.2, 0, 0]], entries), [0]) == {2}
    assert choices(translator([[1, 0, 0], [1, 0, 0]], entries), [0]) == {0}
    assert choices(translator([[1, 0, 0], [1, 0, 0]], entries, may_act_alone=False), [0]) == {2}
    assert choices(translator([[0, 0, 0], [0.1, 0.1, -1]], entries), [1]) == {0, 1}  # The source is torn.


def test_dual_tables_learn_as_early_as_a_partial_table_that_suffices():
    dual, partial, whole = (mean_steps(trials(method, "dual-100", episodes=100)) for method in DUAL_Q)
    assert dual < 1.1 * partial < 0.7 * whole


def test_a_useless_partial_table_delays_dual_tables_without_stopping_them():
    dual, partial, whole = (mean_steps(trials(method, "dual-0", episodes=200), 150) for method in DUAL_Q)
    assert whole < dual < 0.7 * partial


def test_a_walk_over_the_signed_grid_shows_its_cell_in_one_component_or_the_other(rng):
    world = SignedGrid.of(0.5, 3, goal=5)
    world.reset(rng)
    for action, cell in [(2, 0), (0, 1), (0, 2), (0, 2)]:
        assert world.step(action) == (0, Outcome.RUNNING)
        first, second = world.state
        assert first == cell if cell % 2 else first >= 9 and second == cell
    assert world.step(1) == (1, Outcome.GOAL)


def test_dual_tables_beat_both_tables_where_the_partial_one_sees_half_of_the_grid():
    dual, partial, whole = (mean_steps(trials(method, "grid-50", episodes=100)) for method in DUAL_Q)
    assert dual < 0.9 * min(partial, whole)


def test_translation_speeds_pushing_up_and_finds_the_pairs_of_table_1():
    records, alone = (trials(each, "push-source", "push", episodes=300) for each in ("dual", "target-only"))
    assert mean_steps(records) < mean_steps(alone) / 3
    table, about = np.mean([each.arrays["translation_table"] for each in records], axis=0), records[0].about
    pairs = {about["target_actions"][a]: about["source_actions"][s] for a, s in enumerate(table.argmax(0))}
    assert pairs == {
        "forward": "forward",
        "backward": "backward",
        "F right": "pivot right",
        "F left": "pivot left",
        "B right": "pivot left",
        "B left": "pivot right",
    }


def test_a_source_with_other_states_is_passed_over_and_the_run_says_why():
    record = trials("dual", "dual-0", "push", episodes=1)[0]
    assert record.champion == "whole"
    assert record.notes == ["passed over 'dual-0' as a source: it has other states"]
