"""Many robots that learn one policy, each in an episode of its own."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lsf.arrays import Store
from lsf.control.feedback import Feedback
from lsf.learning.ppo import GOING_ON, Rollout
from lsf.tasks.joints import Joints
from lsf.tasks.motion_env import MotionEnv
from lsf.tasks.rollouts import PRIVILEGED, TRACKING, Episodes, roll_out
from lsf.worlds.outcome import EPISODE

_ROBOTS_PER_STREAM = 16
"""Each such group has a random stream of its own, so the number of threads changes nothing."""
_STORED_AS = tuple(f"under_way_{name}" for name in Episodes._fields)


class Fleet:
    """The episodes under way are kept in `store`. Only this release can read them, so others start anew."""

    def __init__(self, task: Joints, store: Store, policy: Feedback, robots: int, share: float) -> None:
        """Commands and pushes are `share` of the recipe's."""
        self.task, self.robots, self.share, envs = task, robots, share, task.envs(policy.period)
        self.last_tick = envs[0].rules.last_tick
        blank = Episodes(
            begun=np.zeros(robots, np.int64),
            physics=np.zeros((robots, max(env.simulation.body.state_size for env in envs))),
            others=np.zeros((robots, max(sum(map(len, _as_bits(env))) for env in envs)), np.int64),
            memory=np.zeros((robots, policy.memory_size)),
        )
        if [np.shape(store.get(name, ())) for name in _STORED_AS] != [each.shape for each in blank]:
            store.update(zip(_STORED_AS, blank, strict=True))
        self.episodes = Episodes(*(store[name] for name in _STORED_AS))

    @staticmethod
    def forget(store: Store) -> None:
        for name in _STORED_AS:
            store.pop(name, None)

    @property
    def steps_under_way(self) -> int:
        return int(self.episodes.begun.sum())

    def staggered(self, update: int, steps: int) -> np.ndarray:
        """The robots whose first episode to cut at this update, so that they do not all end together."""
        return np.arange(self.robots) % math.ceil(self.last_tick / steps) == update

    def run(
        self,
        policy: Feedback,
        steps: int,
        cut: np.ndarray,
        rng: np.random.Generator,
        spread: Callable[..., Any],
    ) -> tuple[Rollout, np.ndarray, np.ndarray]:
        """Returns what they did, its TRACKING, and the episodes that ended. `spread` is a threaded `map`."""
        rollout = Rollout.empty(self.robots, steps, len(policy.inputs) + PRIVILEGED, len(policy.centre))
        tracking, results = (np.zeros((self.robots, steps), each) for each in (TRACKING, EPISODE))
        trials = [index for index, trial in enumerate(self.task.recipe.trials) if not trial.walls]
        groups = np.array_split(np.arange(self.robots), max(len(trials), self.robots // _ROBOTS_PER_STREAM))

        def play(group: int, seed: int) -> None:
            env, robots, own = (
                self._env(policy, trials[group % len(trials)]),
                groups[group],
                np.random.default_rng(seed),
            )
            roll_out(
                env,
                _as_bits(env),
                policy.with_own_scratch(),
                self.episodes,
                robots,
                cut,
                own,
                rollout,
                tracking,
                results,
            )
            self.task.check_returns(rollout.rewards[robots])

        spread(play, range(len(groups)), rng.integers(2**63, size=len(groups)))
        return rollout, tracking, results.T[rollout.ends.T != GOING_ON]

    def _env(self, policy: Feedback, trial: int) -> MotionEnv:
        env = self.task.envs(policy.period)[trial].scaled(self.share)
        return env._replace(clock=policy.clock, rules=env.rules._replace(pays_early=True))


def _as_bits(env: MotionEnv) -> tuple[np.ndarray, ...]:
    return tuple(array.reshape(-1).view(np.int64) for array in env.episode_arrays())
