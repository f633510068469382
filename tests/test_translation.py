import math

import numpy as np
import pytest

import lsf
from lsf.experiments.measures import acting_strategies
from lsf.learning.basis import grid_basis
from lsf.learning.translation_guide import BearingTable, Guide
from lsf.worlds.outcome import Outcome

FACING_NORTH = np.array([0.0, 0.0, 0.0, 1.0])


def guide(theta, evidence, bend=(0.0, 0.0)):
    """Over a source that knows only the unit at the origin, where it can go east or north."""
    model = {
        "d": np.eye(2),
        "B": np.tile(bend, (4, 2, 1)),
        "evidence": np.tile(evidence, (4, 1)),
        "occupied": np.array([1, 0, 0, 0]),
    }
    return Guide.of(grid_basis([0, 0], [1, 1], [2, 2]), np.tile(theta, (4, 1)), model, wear=0.5)


def learn(maze, robot, out, **options):
    run = lsf.maze(maze, robot=robot, out=out, jobs=1, **options)
    return run.records(run.jobs[0])[0]


@pytest.fixture(scope="module")
def teachers(tmp_path_factory):
    """Run folders of the point robot, by maze."""
    root = tmp_path_factory.mktemp("teachers")
    return {maze: lsf.maze(maze, episodes=40, jobs=1, out=root / maze) for maze in ("hard", "easy2")}


@pytest.mark.parametrize(
    ("advice", "degrees"),
    [
        (lambda: guide([2.0, 1.0], [3.0, 3.0]), -90),
        (lambda: guide([2.0, 1.0], [0.1, 3.0]), 0),
        (lambda: guide([2.0, 1.0], [3.0, 3.0], bend=(0.0, 1.0)), -45),
    ],
    ids=["the best move", "not an untried one", "as a wall bent it"],
)
def test_advice_is_the_sources_move_relative_to_the_heading(advice, degrees):
    bearing, _ = advice().advise(FACING_NORTH)
    assert math.degrees(bearing) == pytest.approx(degrees)


def test_trust_wears_out_where_the_robot_lingers_and_returns_with_the_next_episode():
    advice = guide([2.0, 1.0], [3.0, 3.0])
    assert [advice.advise(FACING_NORTH)[1] for _ in range(3)] == pytest.approx(np.exp([0.0, -0.5, -1.0]))
    advice.begin()
    assert advice.advise(FACING_NORTH)[1] == 1.0


def test_one_step_of_each_primitive_teaches_which_serves_each_bearing():
    table, side = BearingTable.stored({}, 3, corridor=1.0), math.sqrt(0.5)
    after = {"right": [0, 0, side, side], "crawl": [0, 0.4, 0, 1], "left": [0, 0, -side, side]}
    for action, state in enumerate(after.values()):
        table.include_step(FACING_NORTH, action, np.array(state, float))
    expected = {-135: "right", -45: "right", -11: "crawl", 0: "crawl", 45: "left", 135: "left", 370: "crawl"}
    rows = {degrees: table.entries[table.row(math.radians(degrees))] for degrees in expected}
    assert {degrees: list(after)[row.argmax()] for degrees, row in rows.items()} == expected


def test_fusion_tries_a_good_teacher_first_and_keeps_it(teachers, tmp_path):
    options = {"episodes": 12, "library": [teachers["hard"]]}
    taught = learn("hard", "omniwheel", tmp_path / "taught", **options)
    alone = learn("hard", "omniwheel", tmp_path / "alone", methods=["lsf-alone"], **options)
    assert acting_strategies(taught)["translation"].all()
    assert "translation" not in acting_strategies(alone)
    assert taught.episodes["decisions"].sum() < alone.episodes["decisions"].sum() / 2
    assert taught.arrays["translation_table"].shape == (32, 16)


def test_fusion_drops_a_misleading_teacher_and_solves_the_maze_without_it(teachers, tmp_path):
    options = {"episodes": 30, "library": [teachers["easy2"]], "settings": {"translation.any_maze": True}}
    record = learn("hard", "omniwheel", tmp_path, **options)
    assert np.flatnonzero(acting_strategies(record)["translation"]).tolist() == [0, 1]
    assert (record.episodes["outcome"][-5:] == Outcome.GOAL).all()


def test_the_robots_own_values_take_over_where_bad_advice_wears_out(teachers, tmp_path):
    def successes(wear):
        settings = {"translation.any_maze": True, "translation.wear": wear}
        options = {"episodes": 20, "library": [teachers["easy2"]], "strategies": ["model", "translation"]}
        record = learn("hard", "omniwheel", tmp_path / str(wear), settings=settings, **options)
        return (record.episodes["outcome"] == Outcome.GOAL).sum()

    assert successes(0.3) > successes(0.0) + 5


@pytest.mark.parametrize(
    ("maze", "options", "why"),
    [
        ("middle", {}, "it learned a different maze; to follow it anyway, use --set translation.any_maze"),
        (
            {"bounds": [0, 0, 3, 3], "start": [1, 1], "goal": [2, 2], "corridor": 1.0},
            {"settings": {"translation.any_maze": True}},
            "it learned a different maze, with other bounds",
        ),
        ("hard", {"strategies": ["translation", "scratch"]}, "following it needs the strategy model"),
    ],
)
def test_a_teacher_that_does_not_fit_is_passed_over_with_the_reason(teachers, tmp_path, maze, options, why):
    record = learn(maze, "omniwheel", tmp_path, episodes=1, library=[teachers["hard"]], **options)
    assert "translation" not in acting_strategies(record)
    [note] = record.notes
    assert note.startswith(f"passed over 'hard' of hard as a teacher: {why}")


@pytest.mark.parametrize(
    ("task", "method", "why"),
    [
        ({"world": "dual-0"}, "dual", "its states are not places in a maze"),
        ({"maze": "hard"}, "q-lambda", "it kept no action values with an evidence model"),
        ({"maze": "hard"}, "lsf", "it has not learned the way to the goal"),
    ],
)
def test_a_source_with_nothing_to_teach_is_passed_over_with_the_reason(tmp_path, task, method, why):
    source = lsf.run({"tasks": [task]}, episodes=1, methods=[method], jobs=1, out=tmp_path / "source")
    [note] = learn("hard", "omniwheel", tmp_path / "target", episodes=1, library=[source]).notes
    assert why in note
