from pathlib import Path
from types import SimpleNamespace

import gymnasium
import mujoco
import numpy as np
import pytest
from helpers import FIRST, learn, plan_of

import lsf
from lsf.experiments.inheritance import inherited
from lsf.tasks.foreign.environment import legs_of
from lsf.tasks.foreign.open_floor import walk_in
from lsf.tasks.foreign.pilots import Walking
from lsf.tasks.foreign.survey import is_known, is_surveying, note_ground
from lsf.tasks.foreign.walk import Walk
from lsf.worlds.outcome import EPISODE, Outcome

ROWS = ["#######", "#..#..#", "#..#..#", "#.....#", "#######"]
CELLS = [(x, -y) for y, row in enumerate(ROWS) for x, cell in enumerate(row) if cell == "."]
BALL = """<mujoco><option timestep="0.02"/><worldbody>{}
  <body><joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
    <geom size="0.2" mass="1" condim="1"/></body></worldbody>
  <actuator><motor joint="x" gear="8" ctrlrange="-1 1"/>
    <motor joint="y" gear="8" ctrlrange="-1 1"/></actuator>
</mujoco>"""
WALLS = "".join(
    f'<geom type="box" pos="{x} {-y} 0" size="0.5 0.5 0.5" condim="1"/>'
    for y, row in enumerate(ROWS)
    for x, cell in enumerate(row)
    if cell == "#"
)


class BallMaze(gymnasium.Env):
    """In the form of Gymnasium-Robotics' point mazes."""

    action_space = gymnasium.spaces.Box(-1, 1, (2,))
    dt = 0.02

    def __init__(self, path):
        path.write_text(BALL.format(WALLS))
        self.fullpath, self.model = str(path), mujoco.MjModel.from_xml_path(str(path))
        self.data = mujoco.MjData(self.model)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos, self.goal = self.np_random.choice(CELLS, 2, replace=False).astype(float)
        return self.observe(), {}

    def step(self, action):
        self.data.ctrl = action
        mujoco.mj_step(self.model, self.data)
        return self.observe(), 0.0, False, False, {"success": np.hypot(*self.data.qpos - self.goal) < 0.3}

    def observe(self):
        state = np.append(self.data.qpos, self.data.qvel)
        return {"observation": state, "achieved_goal": state[:2], "desired_goal": self.goal}


class Blind(gymnasium.Env):
    """Offers `reset`, `step` and the model in `path`."""

    def __init__(self, inner, path):
        self.action_space, self.dt, self.spec, self.fullpath = (
            inner.action_space,
            inner.dt,
            inner.spec,
            str(path),
        )
        self.reset = lambda **options: inner.reset(**options)
        self.step = lambda action: inner.step(action)


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("navigate")
    env = BallMaze(folder / "maze.xml")
    return env, lsf.navigate(env, steps=6000, jobs=1, out=folder / "run")


def test_the_agent_reaches_new_goals_in_a_loop_of_the_users_own(learned):
    env, run = learned
    agent, reached = run.agent(trust=[env]), 0
    for seed in range(20):
        observation, _ = env.reset(seed=seed)
        agent.begin()
        for _ in range(400):
            observation, *_, info = env.step(agent.act(observation))
            if info["success"]:
                reached += 1
                break
    assert reached >= 19
    assert set(run.episodes["task"]) == {"maze"}
    assert 6000 <= run.episodes["sim_seconds"].sum() / env.dt <= 7000
    assert list((run.path / "figures").glob("known-map-1.*"))


def test_the_learner_cannot_see_the_map(learned, tmp_path, no_reports):
    (tmp_path / "ball.xml").write_text(BALL.format(""))
    blind = Blind(BallMaze(tmp_path / "maze.xml"), tmp_path / "ball.xml")
    again = lsf.navigate(blind, steps=6000, jobs=1, out=tmp_path / "run")
    for column in ("decisions", "sim_seconds", "success"):
        np.testing.assert_array_equal(again.episodes[column], learned[1].episodes[column])


def test_an_environment_with_no_robot_model_is_refused():
    with pytest.raises(lsf.InputError, match="names no robot model"):
        lsf.navigate("Pendulum-v1")


ANT = Path(gymnasium.__file__).parent / "envs" / "mujoco" / "assets" / "ant.xml"


class AntPen(gymnasium.Env):
    """In the form of OGBench's ant mazes: Gymnasium's ant, `room` metres from each of four walls."""

    action_space, dt = gymnasium.spaces.Box(-1, 1, (8,)), 0.05
    spec = gymnasium.envs.registration.EnvSpec("AntPen-v0", max_episode_steps=60)

    def __init__(self, path, room=1.3):
        spec = mujoco.MjSpec.from_file(str(ANT))
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            size = [1 + 99 * abs(y), 1 + 99 * abs(x), 2]
            place = [x * (room + 1), y * (room + 1), 0]
            spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=place, size=size, conaffinity=1)
        self.fullpath, self.model = str(path), spec.compile()
        path.write_text(spec.to_xml())
        self.data = mujoco.MjData(self.model)

    def reset(self, seed=None, options=None):
        mujoco.mj_resetData(self.model, self.data)
        return np.append(self.data.qpos, self.data.qvel), {"goal": np.array([9.0, 0.0])}

    def step(self, action):
        self.data.ctrl = action
        mujoco.mj_step(self.model, self.data, 5)
        return np.append(self.data.qpos, self.data.qvel), 0.0, False, False, {}


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ant")
    env = AntPen(folder / "pen.xml")
    return env, lsf.navigate(env, steps=300, pretrain_steps=6000, jobs=1, out=folder / "run")


def walk_of(run, env):
    legs = legs_of(env, "pen")
    return Walk.of(legs, walk_in(inherited([str(run.path)]), legs).arrays)


def test_a_legged_learner_cannot_see_the_map(walked, tmp_path, no_reports):
    env, run = walked
    blind = Blind(env, AntPen(tmp_path / "open.xml", room=90).fullpath)
    again = lsf.navigate(blind, steps=300, pretrain_steps=6000, jobs=1, out=tmp_path / "run")
    assert set(run.episodes["task"]) == {"walk", "maze"}
    ours, theirs = (each.records(FIRST)[-1].arrays for each in (run, again))
    np.testing.assert_equal(ours, theirs)
    assert len(ours["barred"]) > 10


def test_a_robot_whose_root_is_not_observed_is_refused_before_any_learning(tmp_path):
    env = AntPen(tmp_path / "pen.xml")
    step, shuffled = env.step, np.r_[0:4, 9:29, 4:9]  # What stands for the quaternion is near to a unit one.
    env.step = lambda action: (step(action)[0][shuffled] + 0.05, 0.0, False, False, {})
    with pytest.raises(lsf.InputError, match="qpos and then qvel"):
        lsf.navigate(env, out=tmp_path / "run")


def test_a_walk_from_the_library_is_not_learned_again(walked, tmp_path, no_reports):
    wider = AntPen(tmp_path / "wide.xml", room=3)
    again = lsf.navigate(wider, steps=60, library=[walked[1].path], jobs=1, out=tmp_path / "run")
    assert set(again.episodes["task"]) == {"maze"}


def test_a_twin_feels_a_wall_when_mujoco_has_a_contact_with_one(walked):
    env, run = walked
    pilot, state = Walking(walk_of(run, env), env.action_space, np.zeros(3)), env.reset()[0]
    walls, felt, near = env.model.geom_type == mujoco.mjtGeom.mjGEOM_BOX, [], []
    env.data.qpos[0] = state[0] = -0.1
    env.data.qvel[0] = state[15] = 3.0
    for _ in range(8):
        state = env.step(pilot.act(state, 0))[0]
        felt.append(pilot.pose(state)[6:])
        near.append(walls[env.data.contact.geom].any())
    first = near.index(True)
    assert first > 1 and np.abs(felt[: first - 1]).max() < 1e-4
    east, north = np.sum(felt[first:], axis=0)
    assert east > 0.1 and east > abs(north)


def test_a_format_2_experiment_with_a_robot_file_is_played_on_commands_to_its_walk(tmp_path):
    env = AntPen(tmp_path / "pen.xml")
    maze = {"world": "gym:<AntPen>", "navigate": True, "steps": 60}
    plan = plan_of({"recipe": "walk", "steps": 500}, maze, robot=str(ANT), trust=[env])
    record = learn(plan)[1]
    assert "arc-left" in record.modules["primitives"].setup["roles"]
    assert np.ptp(record.arrays["paths"], axis=0).min() > 0.01


@pytest.mark.parametrize(("area", "end"), [(1000, 15_000), (4000, 52_000)])
def test_the_survey_ends_when_new_ground_runs_out_and_the_maze_is_known_after_practice(area, end):
    record = SimpleNamespace(about={}, arrays={}, steps=0, episodes=np.zeros(10, EPISODE))
    while is_surveying(record, 0.1):
        record.steps += 1000
        note_ground(record, min(record.steps // 10, area))
    assert end - 1000 <= record.steps <= end
    record.episodes["outcome"] = Outcome.GOAL
    assert not is_known(record)
    record.steps += 12_000
    assert is_known(record)
    record.episodes["outcome"][::2] = Outcome.TIME_OUT
    assert not is_known(record)
