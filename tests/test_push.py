import math

import numpy as np
import pytest

from lsf.worlds import push
from lsf.worlds.outcome import Outcome
from lsf.worlds.push import SOURCE_ACTIONS, TARGET_ACTIONS, PushWorld


def world_at(actions, x, y, heading, object_x, object_y):
    world = PushWorld.of(actions)
    world.recorder.rewind()
    world.reset(np.random.default_rng(0))
    world.pose[:] = x, y, math.cos(heading), math.sin(heading), object_x, object_y
    world.state[0] = world.camera_state()
    return world


def view_by_angles(x, y, heading, target, large_within):
    bearing = math.degrees(math.remainder(math.atan2(target[1] - y, target[0] - x) - heading, math.tau))
    if abs(bearing) > 30:
        return "lost left" if bearing > 0 else "lost right"
    third = "left" if bearing > 10 else "right" if bearing < -10 else "centre"
    return third, math.dist((x, y), target) < large_within


def test_the_160_states_are_the_distinct_views_of_object_and_goal():
    rng, world, states = np.random.default_rng(0), PushWorld.of(SOURCE_ACTIONS), {}
    for _ in range(20_000):
        x, y, heading = rng.uniform([5, 5, -1.5], [95, 45, 1.5])
        ball = rng.normal([x, y], 15)
        world.pose[:] = x, y, math.cos(heading), math.sin(heading), *ball
        goal, line = view_by_angles(x, y, heading, (100, 25), 40), math.degrees(math.atan2(25 - y, 100 - x))
        side = None if isinstance(goal, str) else (line > 15) - (line < -15)
        view = view_by_angles(x, y, heading, ball, 15), goal, side
        assert states.setdefault(world.camera_state(), view) == view
    assert len(set(states.values())) == len(states) > 150
    assert min(states) == 0 and max(states) == push.STATES - 1 == 159


@pytest.mark.parametrize(
    ("action", "advance", "turn"),
    [("forward", 1, 0), ("backward", -1, 0), ("F right", 1, -1), ("F left", 1, 1), ("B right", -1, 1)],
)
def test_a_move_is_half_a_centimetre_and_a_tenth_of_a_radian(action, advance, turn):
    world = world_at(TARGET_ACTIONS, 30, 25, 0.0, 70, 25)
    world.step(list(TARGET_ACTIONS).index(action))
    _, x, y, _, heading, *_ = world.recorder.recorded()[1]
    assert heading == pytest.approx(0.1 * turn)
    assert (x - 30, y - 25) == pytest.approx(0.5 * advance * np.array([math.cos(heading), math.sin(heading)]))


def test_a_step_lasts_until_the_view_changes():
    world = world_at(SOURCE_ACTIONS, 20, 25, 0.0, 50, 25)
    world.step(0)
    assert world.pose[0] == pytest.approx(35.5)  # The first place within 15 cm of the object.


def test_pushing_straight_carries_the_object_into_the_goal():
    world = world_at(SOURCE_ACTIONS, 20, 25, 0.0, 50, 25)
    steps = [world.step(0) for _ in range(3)]
    assert steps == [(0.0, Outcome.RUNNING), (0.0, Outcome.RUNNING), (1.0, Outcome.GOAL)]
    assert world.pose[4:] == pytest.approx([80, 25])


def test_backing_into_the_object_shoves_it_aside():
    world = world_at(SOURCE_ACTIONS, 50, 25, 0.0, 42, 30)
    world.step(1)
    rows = world.recorder.recorded()[1:]
    assert rows[-1, 6] > 32
    assert np.hypot(*(rows[:, 1:3] - rows[:, 5:7]).T).min() == pytest.approx(9)


def test_the_robot_stops_at_the_edge():
    world = world_at(SOURCE_ACTIONS, 8, 25, 0.0, 50, 25)
    assert world.step(1) == (0.0, Outcome.RUNNING)
    assert world.pose[0] == pytest.approx(5)


def test_the_object_at_the_edge_restarts_without_ending_the_episode():
    world = world_at(SOURCE_ACTIONS, 50, 30, math.pi / 2, 50, 40)
    assert world.step(0) == (0.0, Outcome.RESTARTED)
    assert tuple(world.pose[:2]) in push.ROBOT_STARTS
    assert tuple(world.pose[4:]) == push.OBJECT_START


def test_an_episode_times_out_and_the_next_starts_from_either_place():
    world, rng, starts = PushWorld.of(SOURCE_ACTIONS), np.random.default_rng(0), set()
    for _ in range(10):
        world.reset(rng)
        starts.add(tuple(world.pose[:2]))
    assert starts == {(20, 17), (20, 33)}
    assert [world.step(2)[1] for _ in range(3000)] == [Outcome.RUNNING] * 2999 + [Outcome.TIME_OUT]
