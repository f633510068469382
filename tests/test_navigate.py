import gymnasium
import mujoco
import numpy as np
import pytest

import lsf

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
    """Offers `reset`, `step` and a model with no walls in it."""

    action_space, dt = BallMaze.action_space, BallMaze.dt

    def __init__(self, inner, path):
        path.write_text(BALL.format(""))
        self.fullpath = str(path)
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
    blind = Blind(BallMaze(tmp_path / "maze.xml"), tmp_path / "ball.xml")
    again = lsf.navigate(blind, steps=6000, jobs=1, out=tmp_path / "run")
    for column in ("decisions", "sim_seconds", "success"):
        np.testing.assert_array_equal(again.episodes[column], learned[1].episodes[column])


def test_an_environment_with_no_robot_model_is_refused():
    with pytest.raises(lsf.InputError, match="names no robot model"):
        lsf.navigate("Pendulum-v1")
