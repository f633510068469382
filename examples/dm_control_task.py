"""Tasks of dm_control as Gymnasium environments: `lsf learn examples/dm_control_task.py:cheetah_run`."""

import functools

import gymnasium
import numpy as np
from dm_control import suite


class SuiteEnv(gymnasium.Env):
    def __init__(self, domain, task, render_mode=None):
        self.env, self.render_mode = suite.load(domain, task), render_mode
        self.dt, actions = self.env.control_timestep(), self.env.action_spec()
        self.action_space = gymnasium.spaces.Box(actions.minimum, actions.maximum, dtype=float)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, self.reset()[0].shape, float)

    def reset(self, *, seed=None, options=None):
        self.env.task.random.seed(seed)
        return np.hstack([*map(np.ravel, self.env.reset().observation.values())]), {}

    def step(self, action):
        step = self.env.step(action)
        observation = np.hstack([*map(np.ravel, step.observation.values())])
        return observation, step.reward, step.discount == 0, step.last(), {}

    def render(self):
        return self.env.physics.render(camera_id=0)


walker_walk = functools.partial(SuiteEnv, "walker", "walk")
cheetah_run = functools.partial(SuiteEnv, "cheetah", "run")
cartpole_swingup = functools.partial(SuiteEnv, "cartpole", "swingup")
