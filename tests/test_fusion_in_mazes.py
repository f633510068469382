from pathlib import Path

import numpy as np
import pytest
from helpers import fusion_of, learn, plan_of

import lsf
from lsf.control.episodes import run_episodes
from lsf.errors import InputError
from lsf.experiments.folder import Job
from lsf.experiments.measures import solved_at
from lsf.worlds.mazes.geometry import distances
from lsf.worlds.mazes.grids import maze_from_grid, random_grid
from lsf.worlds.mazes.pairs import Pairs
from lsf.worlds.outcome import Outcome
from lsf.worlds.point import directions

MIDDLE, HARD = {"maze": "middle"}, {"maze": "hard"}


def success(record, last):
    return (record.episodes["outcome"][-last:] == Outcome.GOAL).mean()


def test_q_lambda_with_the_authors_settings_ends_where_the_authors_library_does():
    plan = plan_of(HARD, methods=["q-lambda"], episodes=1000)
    assert (
        np.median([learn(plan, Job(0, run))[0].episodes["return"][-20:].mean() for run in range(5)]) >= 0.95
    )


def test_lsf_solves_hard_within_thirty_episodes_of_middle():
    record = learn(plan_of(MIDDLE, HARD, episodes=30))[1]
    assert success(record, 10) >= 0.9
    assert record.champion == "planner"


@pytest.mark.parametrize("seed", range(3))
def test_lsf_solves_a_grid_that_is_not_square(seed):
    maze = maze_from_grid(random_grid(9, 15, np.random.default_rng(seed)), "grid")
    assert success(learn(plan_of({"maze": maze.model_dump()}, episodes=20))[0], 10) >= 0.9


def test_a_route_so_long_that_success_scores_nothing_stays_with_the_planner():
    maze = maze_from_grid(random_grid(41, 41, np.random.default_rng(142)), "grid")
    record = learn(plan_of({"maze": maze.model_dump()}, episodes=30))[0]
    assert record.episodes["return"].max() < 0.1 and success(record, 30) == 1
    walks = 9 * record.episodes["decisions"].min()
    assert record.episodes["decisions"][:10].sum() - walks < 20 * 799  # free cells


def test_a_small_perfect_maze_takes_under_twenty_decisions_for_each_free_cell():
    costs = []
    for seed in range(5):
        plan = plan_of({"maze": random_grid(15, 15, np.random.default_rng(seed))}, episodes=10)
        decisions = learn(plan)[0].episodes["decisions"]
        costs.append((decisions.sum() - 9 * decisions.min()) / 97)
    assert np.median(costs) < 20


def test_a_long_narrow_field_is_solved():
    strip = {"bounds": [0, 0, 100, 1], "start": [0.5, 0.5], "goal": [99.5, 0.5]}
    assert success(learn(plan_of({"maze": strip}, episodes=100))[0], 10) >= 0.9


def test_after_random_pairs_a_frozen_learner_reaches_new_ones():
    fusion = fusion_of(plan_of(HARD, episodes=300, settings={"maze.pairs": "random"}))
    planner, context = fusion.learn_until(300), fusion.context
    before = {key: array.copy() for key, array in context.record.modules["evidence"].arrays.items()}
    results = context.task.run(context, planner, 100, np.random.default_rng(1), learning=False)
    assert (results["outcome"] == Outcome.GOAL).mean() >= 0.95
    np.testing.assert_equal(context.record.modules["evidence"].arrays, before)


def test_random_pairs_are_drawn_only_where_the_start_is_joined_and_there_is_room(rng):
    grid = ["#######", "#S.G#.#", "#.###.#", "#######"]
    pairs = Pairs(maze := maze_from_grid(grid, "rooms"))
    ends = [end for _ in range(100) for drawn in [pairs.draw(rng)] for end in (drawn.start, drawn.goal)]
    assert {maze.cells.containing(end) for end in ends} == {(1, 1), (1, 2), (1, 3), (2, 1)}
    assert all(distances(np.array(end), maze.segments()).min() > 0.4 for end in ends)


def doors(near, far):
    """A wall parts start and goal. Its doors are right between them, and at the far end."""
    rows = ["S...G", "..#..", "..#..", "..#..", "..#..", "....."]
    rows[0], rows[-1] = f"S.{'#.'[near]}.G", f"..{'#.'[far]}.."
    return {"maze": [list(row) for row in rows]}


@pytest.mark.parametrize(("was_open", "least", "most"), [(True, 9, 20), (False, 1, 5)])
def test_a_door_that_closes_or_opens_is_found_out(was_open, least, most):
    plan = plan_of(
        doors(was_open, True), doors(not was_open, True), episodes=30, settings={"maze.keep_map": True}
    )
    first, second = learn(plan)
    assert second.notes == ["starts from the map of 'maze'"] and success(second, 30) == 1
    assert least <= second.figures["decisions"] <= most and not least <= first.figures["decisions"] <= most


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"goal": [1, 0]}, "the goal moved from (2, 2.5) to (-2, 1.5)"),
        ({"start": [1, 0]}, "the start moved from (-2, 2.5) to (-2, 1.5)"),
        (doors(True, True), "the walls, bounds, wind or forbidden boxes differ"),
    ],
)
def test_a_library_of_another_maze_is_told_apart_and_its_map_kept_if_only_the_ends_moved(change, why):
    earlier = learn(plan_of(doors(False, True), episodes=5))[0].handed_down("before")
    plan = plan_of(doors(False, True) | change, episodes=1)
    plan.library.append(earlier)
    kept = ["starts from the map of 'maze' of before"] * ("moved" in why)
    assert learn(plan)[0].notes == [f"did not go on from 'maze' of before: {why}", *kept]


def test_lsf_finds_a_goal_that_it_was_not_told_of():
    assert success(learn(plan_of(MIDDLE, episodes=150, settings={"model.knows_goal": False}))[0], 10) >= 0.9


def test_lsf_learns_to_keep_out_of_a_forbidden_region():
    maze = {"bounds": [0, 0, 9, 7], "start": [1.5, 3.5], "goal": [7, 3.5], "corridor": 0.6}
    record = learn(plan_of({"maze": maze | {"forbidden": [{"box": [4, 2, 5, 5]}]}}, episodes=25))[0]
    assert success(record, 10) == 1


@pytest.mark.parametrize(("method", "carried"), [("lsf-mixfs", True), ("lsf-mixfs-fresh", False)])
def test_a_and_d_alone_carry_over_to_the_next_maze(method, carried):
    plan = plan_of(MIDDLE, HARD, methods=[method], episodes=20)
    first = learn(plan)[0]
    second = fusion_of(plan, [first])
    second.candidates()
    before, model = first.modules["mixfs"].arrays, second.record.modules["mixfs"].model(second.context)
    states = model.dynamics.states
    assert before["d"].any() and before["B"].any() and not states.B.any()
    np.testing.assert_array_equal(states.d, before["d"] * carried)
    np.testing.assert_array_equal(states.A, before["A"] * carried)


def test_the_step_that_lsf_carries_is_the_robots_own_despite_wind_and_walls():
    model = learn(plan_of(MIDDLE, episodes=30))[0].modules["evidence"].arrays
    assert (
        np.median(np.hypot(*(model["actions"]["step"][:, :2] - 1.1 * directions(16)).T)) < 0.2
    )  # wind: 0.37


def test_a_model_learns_from_the_actions_of_a_behaviour_that_does_not_use_it():
    record = learn(plan_of(HARD, episodes=5, settings={"strategies": ["model", "scratch"]}))[0]
    assert record.champion == "q-lambda" and record.modules["evidence"].arrays["node_trodden"].sum() > 5


def test_selection_moves_to_the_rival_where_the_map_misleads():
    maze = {"maze": Path(__file__).parents[1] / "examples" / "misleading-wind.toml"}
    alone = learn(plan_of(maze, episodes=100, settings={"strategies": ["model", "planning"]}))[0]
    record = learn(plan_of(maze, episodes=200))[0]
    actors = np.array(list(record.modules))[record.episodes["behavior"]]
    assert actors[0] == "planner" and (actors[-50:] == "q-lambda").all()
    assert record.champion == "q-lambda" and record.figures["success"] == 1 > alone.figures["success"]


def test_the_rival_learns_as_the_method_q_lambda_tuned_does():
    rival, tuned = (
        learn(plan_of(HARD, episodes=10, **given))[0].modules["q-lambda"].arrays["theta"]
        for given in ({"settings": {"strategies": ["model", "scratch"]}}, {"methods": ["q-lambda-tuned"]})
    )
    assert rival.any()
    np.testing.assert_array_equal(rival, tuned)


def test_strategies_that_cannot_start_are_refused_before_any_work():
    with pytest.raises(lsf.InputError, match=r"gait needs joints to move.*planning needs a dynamics model"):
        plan_of(HARD, settings={"strategies": ["gait", "planning"]})


@pytest.mark.parametrize(
    ("later", "strategies"),
    [
        (HARD, ["gait"]),
        ({"recipe": {"name": "hard", "reward": {"turn": 1}, "strategies": ["model"]}}, None),
    ],
)
def test_a_task_that_follows_a_recipe_is_checked_before_that_is_learned(later, strategies):
    with pytest.raises(lsf.InputError, match="can start on 'hard'"):
        plan_of({"recipe": "crawl"}, later, robot="humanoid", settings={"strategies": strategies})


def test_the_loop_learns_the_same_compiled_and_as_python():
    class Plain:
        def __init__(self, learner):
            self.begin, self.choose, self.learn = learner.begin, learner.choose, learner.learn

    outcomes = []
    for wrap in (lambda learner: learner, Plain):
        fusion = fusion_of(plan_of(HARD, methods=["q-lambda"]))
        behavior, context = fusion.choose_behavior(), fusion.context
        results = run_episodes(
            context.task.world(context), wrap(behavior.learner(context, True)), 20, fusion.rng
        )
        outcomes.append((results.tolist(), behavior.arrays["theta"].tolist()))
    assert outcomes[0] == outcomes[1]


def test_a_maze_until_solved_ends_with_that_turn_and_learns_as_it_would_have():
    task = {"maze": "easy1", "episodes": 100}
    whole, short = (learn(plan_of(each))[0].episodes for each in (task, task | {"until_solved": True}))
    assert 0 <= len(short) - solved_at(whole["outcome"] == Outcome.GOAL) < 10
    assert short.tolist() == whole[: len(short)].tolist()
    with pytest.raises(InputError, match="until_solved is for a maze"):
        plan_of({"recipe": "crawl", "until_solved": True})


def test_the_papers_reward_model_starts_with_the_goal_the_forbidden_places_and_the_edge_embedded():
    maze = {"bounds": [0, 0, 9, 7], "start": [1, 1], "goal": [7, 5], "corridor": 1.0}
    plan = plan_of(
        {"maze": maze | {"forbidden": [{"box": [3, 2, 5, 4], "reward": -2}]}},
        methods=["lsf-simple"],
        settings={"model.knows_edge": True},
    )
    fusion = fusion_of(plan)
    fusion.candidates()
    model = fusion.record.modules["simple"].model(fusion.context)
    rewards = [model.basis.dense(place) @ model.b[:, 5] for place in ([7, 5], [4, 3], [1, 6], [-5, 3])]
    assert rewards == pytest.approx([1, -2, 0, -0.5], abs=0.2)
