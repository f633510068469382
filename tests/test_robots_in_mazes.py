import dataclasses
import math

import numpy as np
import pytest
from helpers import ROBOTS, fusion_of, learn, plan_of
from hypothesis import given, settings
from hypothesis import strategies as st

import lsf
from lsf.worlds.mazes.routes import moved
from lsf.worlds.outcome import Outcome
from lsf.worlds.point import directions

OPEN = {"bounds": [-20, -20, 20, 20], "start": [0, 0], "goal": [19, 19], "corridor": 1}
CORNERS = np.array([(-1.0, -1.0), (3.0, 0.0), (-1.0, 1.0)])
WEDGE = OPEN | {
    "goal": [2.5, 0],
    "goal_radius": 0.01,
    "walls": np.hstack([CORNERS, np.roll(CORNERS, -1, axis=0)]).tolist(),
}


def world_of(robot, maze, time_limit=None):
    fusion = fusion_of(plan_of({"maze": maze}, robot=robot, settings={"maze.time_limit": time_limit}))
    fusion.candidates()
    return fusion.context.task.world(fusion.context), len(fusion.context.task.actions(fusion.context))


def test_the_omniwheel_holds_its_directions_to_five_degrees(rng):
    world, _ = world_of("omniwheel", OPEN)
    world.reset(rng)
    for action in rng.integers(16, size=60).tolist():
        before = world.state.copy()
        world.step(action)
        step = world.state - before
        assert np.hypot(*step) == pytest.approx(1.1, rel=0.1)
        assert step @ directions(16)[action] / np.hypot(*step) > math.cos(math.radians(5))


@pytest.mark.parametrize("robot", ["omniwheel", "humanoid"])
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6))
def test_no_robot_gets_through_a_wall_or_a_corner(robot, seed):
    rng, (world, actions) = np.random.default_rng(seed), world_of(robot, WEDGE, time_limit=48)
    world.recorder.rewind()
    world.reset(rng)
    for action in rng.integers(actions, size=8).tolist():
        for repeat in range(6):
            world.step(action if robot == "omniwheel" or repeat < 2 else 0)
    x, y = world.recorder.recorded()[:, 1:3].T / world.scale
    clearances = [
        ((x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)) / math.hypot(x2 - x1, y2 - y1)
        for x1, y1, x2, y2 in WEDGE["walls"]
    ]
    assert 0 < np.min(clearances) < 0.5


def test_the_humanoid_solves_a_maze_over_the_shipped_primitives():
    record = learn(plan_of({"maze": "easy2"}, robot="humanoid", episodes=15))[0]
    assert record.modules["primitives"].setup["roles"] == ["crawl", "turn-left", "turn-right"]
    assert (record.episodes["outcome"][-10:] == Outcome.GOAL).sum() >= 8


def test_a_users_recipe_becomes_a_fourth_action_and_paper_primitives_replace_the_shipped_ones():
    backward = {"recipe": str(ROBOTS.parents[1] / "examples" / "crawl-backward.toml")}
    tasks = backward, {"recipe": "paper-crawl"}, {"maze": "easy1"}
    plan = plan_of(*tasks, robot="humanoid", episodes=1, settings={"maze.time_limit": 8})
    roles = learn(plan)[-1].modules["primitives"].setup["roles"]
    assert sorted(roles) == ["crawl", "crawl-backward", "turn-left", "turn-right"]
    assert [record.task for record in plan.library] == ["turn-left", "turn-right"]


def test_a_robot_with_no_motions_is_told_how_to_get_some():
    quadruped = next(ROBOTS.rglob("quadruped.xml"))
    with pytest.raises(lsf.InputError, match="lsf pretrain --robot quadruped"):
        plan_of({"maze": "easy1"}, robot=str(quadruped))


def test_a_start_too_near_a_wall_for_the_robot_is_refused():
    with pytest.raises(lsf.InputError, match="does not fit at the start"):
        plan_of({"maze": OPEN | {"walls": [[0.05, -1, 0.05, 1]]}}, robot="omniwheel")


def test_turns_are_short_where_episodes_are_long_so_that_the_run_is_saved_often():
    fusion = fusion_of(plan_of({"maze": "easy1"}, robot="omniwheel", settings={"maze.time_limit": 2500}))
    fusion.take_turn()
    assert fusion.done == 2


def test_the_time_limit_and_the_discount_follow_the_pace_of_the_motions():
    context = fusion_of(plan_of({"maze": "easy1"}, robot="humanoid")).context
    task = context.task
    assert (task.most_actions(context), task.usual_discount(context)) == (59, task.discount)
    crawl = context.library[0]
    context.library[0] = dataclasses.replace(
        crawl, figures={"forward_speed": 0.2 * 0.7544}
    )  # a quarter of brisk
    assert task.most_actions(context) == 4 * 59
    assert task.usual_discount(context) ** 4 == pytest.approx(task.discount)


def test_a_robot_starts_and_arrives_where_it_is_placed(rng):
    context = fusion_of(plan_of({"maze": OPEN}, robot="omniwheel")).context
    world = context.task.world(context)
    context.task.place(world, moved(context.task.maze, start=(5, 5), goal=(4, 5)))
    world.reset(rng)
    np.testing.assert_allclose(world.state, (-14.5, 14.5), atol=0.01)
    assert world.step(0)[1] == Outcome.GOAL


def walker(**options):
    return plan_of({"maze": "easy1"}, robot="humanoid", library=["humanoid-walk"], **options)


def test_the_humanoid_walks_a_maze_upright_on_commands():
    record = learn(walker(episodes=5))[0]
    assert {"ahead", "arc-left", "sidestep-right"} < set(record.modules["primitives"].setup["roles"])
    assert record.figures["success"] == 1 and record.figures["path_ratio"] < 1.5


@pytest.mark.parametrize("rises", [False, True])
def test_a_fall_ends_the_episode_unless_the_robot_gets_up(rng, rises):
    fusion = fusion_of(walker())
    fusion.candidates()
    world = fusion.context.task.world(fusion.context)

    class Lifting:
        """Stands in for a skill: it puts the robot back on its feet at the second try."""

        memory, tries = np.zeros(1), 0

        def run(self, plant, rng):
            self.tries += 1
            if self.tries == 2:
                world.simulation.reset(rng)

    world.get_up = Lifting() if rises else None
    world.reset(rng)
    world.simulation.body.qvel[3:5] = 30.0
    _, outcome = world.step(0)
    assert (outcome, world.actions_taken) == ((Outcome.RUNNING, 3) if rises else (Outcome.ROLLED_OVER, 1))
