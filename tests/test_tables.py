import numpy as np
import pytest

import lsf
from lsf.learning.boltzmann import Schedule
from lsf.learning.linear import LinearValues
from lsf.learning.q_lambda import QLambda, Rates
from lsf.learning.tables import DualTables, table_basis
from lsf.learning.translation import ActionTable, EnvTable, Translator
from lsf.worlds.doors import DoorsWorld

ZERO, ONE = np.zeros(1), np.ones(1)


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


def mean_steps(run, task, method, episodes=slice(None)):
    variant = run.variant_index(method)
    records = [records[task] for job, records in run.results.items() if job.variant == variant]
    return np.mean([record.episodes["decisions"][episodes] for record in records])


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


def test_dual_tables_learn_as_early_as_a_partial_table_that_suffices(tmp_path):
    run = lsf.run("dual-q", runs=10, jobs=1, out=tmp_path)
    assert mean_steps(run, 0, "dual") < 1.1 * mean_steps(run, 0, "partial-only")
    assert mean_steps(run, 0, "dual") < 0.6 * mean_steps(run, 0, "whole-only")
    assert mean_steps(run, 2, "dual", slice(50, None)) < 0.9 * mean_steps(run, 2, "partial-only")


def test_translation_speeds_pushing_up_and_finds_the_pairs_of_table_1(tmp_path):
    run = lsf.run("push-transfer", runs=6, methods=["dual", "target-only"], jobs=1, out=tmp_path)
    assert mean_steps(run, 1, "dual") < mean_steps(run, 1, "target-only") / 3
    records = [records[1] for job, records in run.results.items() if job.variant == 0]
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


def test_a_source_with_other_states_is_passed_over_and_the_run_says_why(tmp_path):
    tasks = [{"world": "dual-0"}, {"world": "push"}]
    run = lsf.run({"tasks": tasks}, episodes=2, methods=["dual"], jobs=1, out=tmp_path)
    record = run.records(run.jobs[0])[1]
    assert record.champion == "whole"
    assert record.notes == ["passed over 'dual-0' as a source: it has other states"]
