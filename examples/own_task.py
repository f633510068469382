"""A task of your own: swinging a weak pendulum upright. Any strategy that needs discrete actions applies."""

import numpy as np

import lsf


class Pendulum:
    def __init__(self):
        self.state = np.zeros(2)  # the angle from upright, and its rate

    def reset(self, rng):
        self.state[:], self.steps = (np.pi * rng.choice([-1, 1]), 0.0), 0

    def step(self, action):
        angle, rate = self.state
        rate = np.clip(rate + 0.1 * (10 * np.sin(angle) + 3 * (action - 1)), -8, 8)
        self.state[:], self.steps = ((angle + 0.1 * rate + np.pi) % (2 * np.pi) - np.pi, rate), self.steps + 1
        if abs(self.state[0]) < 0.3:
            return 1.0, lsf.Outcome.GOAL
        return 0.0, lsf.Outcome.TIME_OUT if self.steps == 300 else lsf.Outcome.RUNNING

    def seconds(self):
        return 0.1 * self.steps


class SwingUp(lsf.ChoiceTask):
    basis = lsf.grid_basis(low=[-np.pi, -8], high=[np.pi, 8], levels=[15, 15])
    discount = 0.97

    def actions(self, context):
        return "clockwise", "coast", "anticlockwise"

    def make_world(self, context):
        return Pendulum()


if __name__ == "__main__":
    run = lsf.run({"tasks": [{"world": "SwingUp", "episodes": 300}]}, trust=[SwingUp])
    print(lsf.evaluate(run, trust=[SwingUp]))
