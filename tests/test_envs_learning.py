import sys

import gymnasium
import imageio.v3 as iio
import numpy as np
import pytest
from gymnasium import spaces
from helpers import learn, plan_of

import lsf
from lsf.cli import main
from lsf.tasks.gym_world import covered_box

WALK = """
import gymnasium, numpy as np

class Walk(gymnasium.Env):
    '''Steps of -1, 0 or 1 from 0 to 5, each at a cost; the picture brightens on the way.'''
    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,), np.float64)
    action_space = gymnasium.spaces.Discrete(3, start=-1)

    def __init__(self, cost=1.0, render_mode=None):
        self.cost, self.render_mode = cost, render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(0, 0.5)
        return np.array([self.x]), {}

    def step(self, action):
        self.x = max(self.x + action, -3.0)
        return np.array([self.x]), -self.cost, bool(self.x >= 5), False, {}

    def render(self):
        return np.full((8, 8, 3), 40 * int(self.x), np.uint8)

if "Walk-v0" not in gymnasium.registry:
    gymnasium.register("Walk-v0", Walk)
"""


@pytest.fixture
def walk(tmp_path, monkeypatch):
    (tmp_path / "walking.py").write_text(WALK)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lsf.report.page.write_report", lambda *_, **__: None)
    yield __import__("walking").Walk
    del sys.modules["walking"], gymnasium.registry["Walk-v0"]


@pytest.mark.parametrize("cost", [1e-3, 1e3])
def test_the_shortest_walk_is_found_whatever_the_scale_of_rewards(walk, cost):
    env = walk(cost)
    run = lsf.learn(env, episodes=150, jobs=1)
    assert lsf.evaluate(run, trust=[env])["Walk"]["return"] == pytest.approx(-5 * cost)
    with pytest.raises(lsf.InputError, match="trust="):
        lsf.evaluate(run)
    with pytest.raises(lsf.InputError, match="render_mode='rgb_array'"):
        lsf.render(run, trust=[env])


def test_an_id_a_class_and_a_file_give_the_same_episodes_and_another_seed_does_not(walk):
    def returns(source, seed=0):
        return lsf.learn(source, episodes=10, seed=seed, jobs=1).episodes["return"].tolist()

    assert returns("Walk-v0") == returns(walk) == returns("walking.py:Walk") != returns(walk, seed=1)


def test_a_module_that_only_the_run_folder_names_is_not_imported(walk, capsys):
    run = lsf.learn("walking:Walk-v0", episodes=2, jobs=1, settings={"gym.time_limit": 10})
    assert main(["evaluate", str(run.path)]) == 2
    assert "--trust gym:walking" in capsys.readouterr().err
    with pytest.raises(lsf.InputError, match="--trust gym:walking"):
        lsf.run(run.path / "config.toml")
    assert main(["evaluate", str(run.path), "--trust", "gym:walking"]) == 0


def test_the_film_shows_the_environments_own_frames(walk):
    run = lsf.learn("Walk-v0", episodes=150, jobs=1)
    lsf.render(run, size="64x64", out="walk.gif")
    shades = [iio.imread(path)[32, 32, 0] for path in sorted(run.path.parents[1].glob("walk-snapshots/*"))]
    assert shades == [0, 40, 80, 120, 160, 200]


def test_the_command_reports_each_behaviours_curve(tmp_path):
    assert main(["learn", "Pendulum-v1", "--steps", "15000", "--jobs", "1", "--out", str(tmp_path)]) == 0
    curves = (tmp_path / "figures" / "behaviours-1-Pendulum-v1.csv").read_text()
    assert {"feedback", "linear", "gait"} <= {line.split(",")[0] for line in curves.splitlines()}


def test_r_is_the_return_and_the_environments_limit_is_a_time_out():
    (record,) = learn(plan_of({"world": "gym:MountainCar-v0"}, episodes=2))
    assert record.episodes[["score", "decisions", "outcome"]].tolist() == [(-200, 200, 3)] * 2


def respaced(**changes):
    env = gymnasium.make("Pendulum-v1").unwrapped
    vars(env).update(changes)
    return env


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (lambda: respaced(action_space=spaces.MultiBinary(2)), r"acts in MultiBinary.*Discrete"),
        (lambda: respaced(action_space=spaces.Box(0, 3, (2,), int)), "a Box of floats"),
        (lambda: respaced(observation_space=spaces.Box(0, 255, (64, 64, 3))), r"12,288 numbers.*1,024"),
        (lambda: respaced(observation_space=spaces.Sequence(spaces.Discrete(2))), "observes Sequence"),
        ("MountainCat-v0", "Did you mean"),
        (lambda: 3, "gymnasium.Env"),
    ],
)
def test_what_cannot_be_learned_is_refused_by_name_before_a_folder_is_made(tmp_path, source, words):
    with pytest.raises(lsf.InputError, match=words):
        lsf.learn(source, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_nan_from_an_environment_is_refused(walk):
    with pytest.raises(lsf.InputError, match="NaN"):
        lsf.learn(walk(np.nan))


def test_the_basis_covers_what_was_seen_and_keeps_within_stated_bounds():
    box = spaces.Box(
        np.array([-np.inf, 0, -10, -1, -1e30]), np.array([np.inf, np.inf, 10, 1, 1e30]), dtype=float
    )
    low, high = covered_box(box, np.array([[-2.0, 0, -1, -1, 7], [2, 4, 1, 1, 7]]))
    assert (low.tolist(), high.tolist()) == ([-3, 0, -5, -1, 6.5], [3, 6, 5, 1, 7.5])
