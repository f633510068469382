import math

import numpy as np
import pytest
from helpers import fusion_of, learn, plan_of

from lsf.experiments.measures import acting_strategies
from lsf.navigation.settings import MazeSettings
from lsf.navigation.storing import blank_map, planner_over
from lsf.navigation.translation_guide import BearingTable, Guide
from lsf.worlds.outcome import Outcome

HARD, ANY_MAZE = {"maze": "hard"}, {"translation.any_maze": True}
FACING_NORTH = np.array([0.0, 0.0, 0.0, 1.0])


def guide(goal=(5.0, 0.0)):
    """Over a source that can go east or north-east, by a corridor's width."""
    known = blank_map(2, 1.0)
    known.actions["step"][:, :2] = [(1.0, 0.0), (0.6, 0.8)]
    source = planner_over(known, 1.0, np.array([*goal, 0.5]), False, MazeSettings(), learning=False)
    advice = Guide(source, 0.5, np.ones(50), np.zeros(2))
    advice.begin()
    return advice


def teacher(task=HARD, episodes=40, **options):
    return learn(plan_of(task, episodes=episodes, **options))[0]


def pupil(source, maze="hard", robot="omniwheel", episodes=1, **options):
    """The fusion of a task that comes after `source`."""
    plan = plan_of(HARD | {"name": "source"}, {"maze": maze, "robot": robot}, episodes=episodes, **options)
    return fusion_of(plan, [source])


def finished(fusion):
    fusion.learn_until(fusion.budget)
    fusion.conclude()
    return fusion.record


def only_note(fusion):
    assert "translation" not in {behavior.strategy for behavior in fusion.candidates()}
    [note] = fusion.record.notes
    return note


@pytest.mark.parametrize(
    ("world", "degrees"),
    [({}, -90), ({"goal": (3.0, 4.0)}, -36.87), ({"goal": (0.7, 0.1)}, -81.87)],
    ids=["east", "north-east", "to the goal if it gets there"],
)
def test_advice_is_the_sources_move_relative_to_the_heading(world, degrees, rng):
    bearing, _ = guide(**world).advise(FACING_NORTH, rng)
    assert math.degrees(bearing) == pytest.approx(degrees, abs=0.01)


def test_trust_wears_out_where_the_robot_lingers_and_returns_with_the_next_episode(rng):
    advice = guide()
    assert [advice.advise(FACING_NORTH, rng)[1] for _ in range(3)] == pytest.approx(np.exp([0.0, -0.5, -1.0]))
    advice.begin()
    assert advice.advise(FACING_NORTH, rng)[1] == 1.0


def test_one_step_of_each_primitive_teaches_which_serves_each_bearing():
    table, side = BearingTable.stored({}, 3, corridor=1.0), math.sqrt(0.5)
    after = {"right": [0, 0, side, side], "crawl": [0, 0.4, 0, 1], "left": [0, 0, -side, side]}
    for action, state in enumerate(after.values()):
        table.include_step(FACING_NORTH, action, np.array(state, float))
    expected = {-135: "right", -45: "right", -11: "crawl", 0: "crawl", 45: "left", 135: "left", 370: "crawl"}
    rows = {degrees: table.entries[table.row(math.radians(degrees))] for degrees in expected}
    assert {degrees: list(after)[row.argmax()] for degrees, row in rows.items()} == expected


def test_the_way_with_the_lower_entropy_acts(rng):
    fusion = pupil(teacher())
    follower, state = fusion.choose_behavior().learner(fusion.context, True), np.array([-0.8, 0.1])
    follower.begin()
    advised, own = 3, 7
    follower.own.map.actions["tries"] = np.arange(16) != own  # Its own wish is to try that action.
    follower.table.entries[:, advised] += 0.075
    choices = [follower.choose(state, rng) for _ in range(100)]
    assert list(dict.fromkeys(choices)) == [advised, own]  # Lingering wears the advice out.


def test_fusion_tries_a_good_teacher_first_and_keeps_it():
    source = teacher(HARD | {"robot": "omniwheel"})
    taught = finished(pupil(source, robot="humanoid", episodes=35))
    alone = finished(pupil(source, robot="humanoid", episodes=12, methods=["lsf-alone"]))
    assert acting_strategies(taught)["translation"].all()
    assert "translation" not in acting_strategies(alone)
    assert taught.episodes["decisions"][:12].sum() < alone.episodes["decisions"].sum()
    assert taught.arrays["translation_table"].shape == (72, 3)


def test_fusion_drops_a_misleading_teacher_and_solves_the_maze_without_it():
    record = finished(pupil(teacher({"maze": "easy2"}), episodes=30, settings=ANY_MAZE))
    assert np.flatnonzero(acting_strategies(record)["translation"]).tolist() == [0, 1]
    assert (record.episodes["outcome"][-5:] == Outcome.GOAL).all()


@pytest.mark.parametrize(
    ("maze", "settings", "why"),
    [
        ("middle", {}, "it learned a different maze; to follow it anyway, use --set translation.any_maze"),
        (
            {"bounds": [0, 0, 3, 3], "start": [1, 1], "goal": [2, 2], "corridor": 1.0},
            ANY_MAZE,
            "it learned a different maze, with other bounds",
        ),
        ("hard", {"strategies": ["translation", "scratch"]}, "following it needs the strategy model"),
    ],
)
def test_a_teacher_that_does_not_fit_is_passed_over_with_the_reason(maze, settings, why):
    note = only_note(pupil(teacher(), maze, settings=settings))
    assert note.startswith(f"passed over 'hard' as a teacher: {why}")


@pytest.mark.parametrize(
    ("task", "method", "why"),
    [
        ({"world": "dual-0"}, "dual", "its states are not places in a maze"),
        (HARD, "q-lambda", "it kept no map"),
        (HARD, "lsf", "it has not learned the way to the goal"),
    ],
)
def test_a_source_with_nothing_to_teach_is_passed_over_with_the_reason(task, method, why):
    assert why in only_note(pupil(teacher(task, episodes=1, methods=[method])))


def test_the_omniwheel_teaches_the_humanoid_and_the_lesson_can_be_handed_on():
    record = finished(pupil(teacher(HARD | {"robot": "omniwheel"}), robot="humanoid", episodes=3))
    assert acting_strategies(record)["translation"].all()
    assert (record.episodes["outcome"] == Outcome.GOAL).sum() >= 2
    table, about = record.arrays["translation_table"], record.about
    best = {
        row: about["target_actions"][a]
        for row, a in zip(about["source_actions"], table.argmax(1), strict=True)
    }
    assert [best["-90°"], best["+0°"], best["+90°"]] == ["turn-right", "crawl", "turn-left"]

    plan = plan_of(HARD, robot="humanoid", episodes=2)
    plan.library.append(record.handed_down("an earlier run"))
    [later] = learn(plan)
    assert acting_strategies(later)["translation"].all()
    assert (later.episodes["outcome"] == Outcome.GOAL).any()
