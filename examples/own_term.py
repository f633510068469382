"""A reward term of your own: a function of the robot's state, measured at every control tick."""

import numpy as np

import lsf


def feet_up(robot, goal):
    """How high the feet are carried, in body lengths, over the tick's length."""
    return goal.tick * np.mean(robot.foot_height) / robot.length


if __name__ == "__main__":
    recipe = {
        "name": "prance",
        "terms": {"feet_up": feet_up},
        "reward": {"advance": 1.0, "feet_up": 10.0, "power": -0.1, "rollover": -1.0},
    }
    run = lsf.pretrain(recipe, episodes=400)
    print(lsf.evaluate(run, trust=[feet_up]))
