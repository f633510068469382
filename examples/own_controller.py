"""A way of moving the joints of your own: a wave that leans against the robot's roll.

Run it with `python examples/own_controller.py`. CMA-ES searches its parameters, in competition with gaits.
"""

import numpy as np

import lsf


class LevellingWave(lsf.Controller):
    memory_size = 1  # the time

    def __init__(self, parameters, robot):
        self.sine, self.cosine, self.gain = parameters.reshape(3, -1)
        self.rest, self.period = robot.rest_targets(), robot.tick

    def act(self, observation, command, memory):
        memory[0] += self.period
        phase, roll = 2 * np.pi * 2.0 * memory[0], observation.gravity[1]
        return self.rest + self.sine * np.sin(phase) + self.cosine * np.cos(phase) + self.gain * roll


class LevellingSearch(lsf.Search):
    def first_guess(self, robot):
        return np.zeros(3 * len(robot.joints))

    def controller_of(self, parameters, robot):
        return LevellingWave(parameters, robot)


class Levelling(lsf.Strategy):
    needs = (lsf.Joints,)

    def generate(self, context):
        yield LevellingSearch("levelling")


if __name__ == "__main__":
    run = lsf.pretrain("sprint", strategies=[Levelling, "gait"], episodes=800)
    print(lsf.evaluate(run, trust=[Levelling]))
