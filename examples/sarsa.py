"""A strategy of your own: SARSA in plain Python, compared with the paper's LS fusion.

Run it with `python examples/sarsa.py`. On the command line it is `--strategies examples/sarsa.py:Sarsa`.
"""

import numpy as np

import lsf


class SarsaLearner:
    def __init__(self, basis, theta, step_size, temperature):
        self.features, self.theta = basis.dense, theta
        self.step_size, self.temperature = step_size, temperature

    def begin(self):
        self.waiting = None  # a step whose next action is not known yet

    def choose(self, state, rng):
        q = self.features(state) @ self.theta
        action = int(np.argmax(q + self.temperature * rng.gumbel(size=len(q))))
        if self.waiting:
            self.update(*self.waiting, future=0.9 * q[action])
        return action

    def learn(self, state, action, reward, next_state, ended):
        self.waiting = self.features(state), action, reward
        if ended:
            self.update(*self.waiting, future=0.0)

    def update(self, features, action, reward, future):
        error = reward + future - features @ self.theta[:, action]
        self.theta[:, action] += self.step_size * error * features


class SarsaBehavior(lsf.Behavior):
    def learner(self, context, learning):
        basis, actions = context.task.basis, context.task.actions(context)
        theta = self.arrays.setdefault("theta", np.zeros((len(basis.centres), len(actions))))
        return SarsaLearner(basis, theta, *((0.7, 0.01) if learning else (0.0, 0.0)))


class Sarsa(lsf.Strategy):
    def generate(self, context):
        yield SarsaBehavior("sarsa")


if __name__ == "__main__":
    experiment = {
        "tasks": [{"maze": "easy2", "episodes": 150}],
        "methods": ["sarsa", "lsf-mixfs"],
        "method": {"sarsa": {"base": "q-lambda", "strategies": ["Sarsa"]}},
    }
    run = lsf.run(experiment, runs=3, jobs=2, trust=[Sarsa])
    print(lsf.evaluate(run, method="sarsa"))
    print(lsf.render(run, method="sarsa"))
