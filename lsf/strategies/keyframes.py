"""LS-Keyframes (ours): getting up, by a CMA-ES search for a few poses for each side that a robot may lie on.

A search over whole sequences can try a crouch that pays only later, which a policy's step-by-step noise
hardly ever finds.
"""

from collections.abc import Iterator

import numpy as np

from lsf.arrays import Floats, Store
from lsf.control.keyframes import SIDE, SIDES, START, Keyframes
from lsf.fusion.context import Context, Strategy
from lsf.learning.evolution import Evolution
from lsf.robots.robot import Robot
from lsf.tasks.driving import Driver, Order
from lsf.tasks.joints import FromFalls, Joints, Motion, play_in
from lsf.tasks.motion_env import MotionEnv
from lsf.tasks.terms import stood
from lsf.worlds.simulation import Starts
from lsf.worlds.state import trimmed

FRAMES = 4
_PERIOD, _FRAME_SECONDS, _STRETCH_SECONDS, _RISE_SECONDS, _SETTLE_SECONDS = 0.02, 0.35, 0.4, 0.6, 0.5
_WIDEST_SWING, _FIRST_WIDTH, _POPULATION = 1.8, 0.6, 32
_LEAST_WIDTH = 0.1
"""A search that narrows further settles on poses that work only when met exactly."""
_PATIENCE = 25
"""A side's search starts afresh after so many generations without a success or a better return."""
_FORGETTING = 0.15
_CHECKS, _CHECK_WEIGHT, _TOLERATED = 4, 0.025, 0.015
"""The best guess's episodes in a turn, their weight in its success, and the failure at which to stop."""
_LOCKED = 1.0
"""A joint that stays so many radians off its target is locked."""
_FEET, _LEFT, _RIGHT, _ASKEW = (list(SIDES).index(name) for name in ("feet", "left", "right", "askew"))


class KeyframeSearch(Motion):
    """`arrays["SIDE/mean"]` is a side's best guess: for each frame, its coordinates and its duration."""

    KIND = "keyframes"
    promise = 1.5
    restarts = True

    @classmethod
    def fresh(cls, task: Joints) -> KeyframeSearch:
        robot = task.machine
        mirror = robot.stance(task.recipe.pose).mirror
        own = {
            "period": robot.period_near(_PERIOD * min(robot.time_scale, 1.0)),
            "mirror": mirror and mirror.lists(),
        }
        return cls("keyframes", task.setup | own)

    def controller(self, robot: Robot) -> Keyframes:
        rest, period = robot.rest_targets(self.setup["pose"]), self.setup["period"]
        seconds = np.tile([_STRETCH_SECONDS, *[0.0] * FRAMES, _SETTLE_SECONDS], (len(SIDES), 1))
        ticks, offsets = np.round(seconds * robot.time_scale / period), np.zeros((*seconds.shape, len(rest)))
        controller = Keyframes(period, START + len(rest), rest, offsets, ticks)
        for side in range(len(SIDES)):
            if (guess := self.arrays.get(f"{side}/mean")) is not None:
                controller = self._with_guess(controller, robot, side, guess)
        return controller

    def _with_guess(self, controller: Keyframes, robot: Robot, side: int, guess: Floats) -> Keyframes:
        """A copy of `controller` that plays `guess` from that side."""
        rest, offsets, ticks = controller.rest, controller.offsets.copy(), controller.ticks.copy()
        is_free, frames = robot.target_high - robot.target_low > 1.9 * np.pi, guess.reshape(FRAMES, -1)
        low, high = np.where(
            is_free, [rest - _WIDEST_SWING, rest + _WIDEST_SWING], [robot.target_low, robot.target_high]
        )
        # A sine keeps to the range. Clipping would leave a plateau for the search to drift on.
        waves = np.sin(frames[:, 1:]) @ self._coordinates(robot, side)
        offsets[side, :FRAMES] = (high + low) / 2 + (high - low) / 2 * waves - rest
        seconds = np.append(_FRAME_SECONDS * 1.6 ** np.sin(frames[:, 0]), _RISE_SECONDS)
        ticks[side, :-1] = np.round(seconds * robot.time_scale / controller.period)
        if side == _LEFT and self.setup["mirror"]:
            order, signs = self.setup["mirror"]
            offsets[_RIGHT], ticks[_RIGHT] = offsets[_LEFT][:, order] * signs, ticks[_LEFT]
        return controller._replace(offsets=offsets, ticks=ticks)

    def train(self, context: Context, most: int, rng: np.random.Generator) -> np.ndarray:
        """One generation for one side. Its candidates meet the same fall, and the best guess a few others."""
        task, period = context.get(Joints), self.setup["period"]
        falls = context.once((self.name, "falls"), lambda: self._falls_by_side(task))
        shares = np.array([len(each) for each in falls]) * (np.arange(len(SIDES)) != _FEET)
        success = self.arrays.setdefault("success", np.zeros(len(SIDES)))
        need = np.sqrt(shares * (1.0 + 1e-9 - success))
        side = int(rng.choice(len(SIDES), p=need / need.sum())) if shares.any() else _ASKEW
        store, size = self._search_of(side), FRAMES * (1 + len(self._coordinates(task.machine, side)))
        evolution = Evolution(store, np.zeros(size), _FIRST_WIDTH**2 * np.eye(size), _POPULATION)
        candidates, (shared, *others) = evolution.ask(rng), rng.integers(2**63, size=1 + _CHECKS)
        guesses = [*candidates, *[store["mean"]] * _CHECKS][:most]
        seeds = [*[shared] * len(candidates), *others]
        poses = falls[side] if shares.any() else task.envs(period)[0].simulation.starts.poses
        starts, trial = Starts(poses, 0.0), rng.integers(len(task.recipe.trials))
        best = self.controller(task.machine)

        def play(guess: Floats, seed: int) -> tuple[np.ndarray, float]:
            env = _starting(task.envs(period)[trial], starts)
            controller = self._with_guess(best, task.machine, side, guess)
            # One try, or it learns sequences that work only when repeated.
            env = env.lasting(int(controller.ticks[[_FEET, side]].sum()))
            result = play_in(controller, env, 1, np.random.default_rng(seed))
            task.check_returns(result["return"])
            return result, stood(trimmed(env.simulation.state, 0), None)

        episodes, successes = zip(*context.in_threads(play, guesses, seeds), strict=True)
        results = np.concatenate(episodes)
        evolution.tell(candidates[:most], results["return"][:_POPULATION])
        for each in successes[_POPULATION:]:
            success[side] += _CHECK_WEIGHT * (each - success[side])
        self._keep(side, store, results["return"], any(successes))
        failures = shares @ (1.0 - success) / max(sum(map(len, falls)), 1)
        context.record.status = f"{1 - failures:.0%} of its falls end standing"
        context.record.about["converged"] = bool(failures < _TOLERATED)
        return results

    def _coordinates(self, robot: Robot, side: int) -> Floats:
        """(coordinates, servos). From its front or back a robot need only pitch, so its halves move alike."""
        rows = np.eye(len(robot.joints))
        if self.setup["mirror"] and list(SIDES)[side] in ("front", "back"):
            order, signs = self.setup["mirror"]
            rows = np.sign(rows + rows[:, order] * signs)[np.arange(len(rows)) <= order]
        return rows[rows.any(axis=1)]

    def _search_of(self, side: int) -> Store:
        prefix = f"{side}/"
        return {
            name.removeprefix(prefix): each for name, each in self.arrays.items() if name.startswith(prefix)
        }

    def _keep(self, side: int, store: Store, returns: Floats, any_success: bool) -> None:
        """Stores a side's search, or drops it if it is stuck."""
        level, record, waited = store.get("progress", (returns.min(), returns.min(), 0.0))
        level += _FORGETTING * (np.median(returns) - level)
        improved = any_success or level > record + 0.02 * abs(record)
        store["progress"] = np.array([level, level, 0.0] if improved else [level, record, waited + 1.0])
        store["sigma"] = np.array(
            np.maximum(store["sigma"], _LEAST_WIDTH / np.sqrt(store["C"].diagonal().mean()))
        )
        for name, array in store.items():
            self.arrays[f"{side}/{name}"] = array
            if waited >= _PATIENCE and self.arrays["success"][side] < 0.1:
                del self.arrays[f"{side}/{name}"]

    def _falls_by_side(self, task: Joints) -> list[Floats]:
        """The recipe's start poses, by the side that the robot lies on once it has taken its rest pose."""
        env, controller = task.envs(self.setup["period"])[0], self.controller(task.machine)
        poses, sides = env.simulation.starts.poses, []
        for pose in poses:
            driver = Driver(_starting(env, Starts(pose[None], 0.0)), controller, np.random.default_rng(0))
            driver.follow(Order(controller.ticks[_FEET].sum() * controller.period))
            side, angles = (
                int(driver.memory[SIDE]),
                env.simulation.state["joint_pos"][0, : len(controller.rest)],
            )
            # A drop may begin with one link through another. Such falls would drown what can be learned.
            is_locked = side != _ASKEW and np.abs(angles - controller.rest).max() > _LOCKED
            sides.append(-1 if is_locked else side)
        if self.setup["mirror"]:  # The right is the left's mirror image, and needs no search.
            sides = [-1 if side == _RIGHT else side for side in sides]
        return [poses[np.equal(sides, side)] for side in range(len(SIDES))]


def _starting(env: MotionEnv, starts: Starts) -> MotionEnv:
    return env._replace(simulation=env.simulation._replace(starts=starts))


class KeyframeStrategy(Strategy):
    needs = (Joints, FromFalls)

    def generate(self, context: Context) -> Iterator[KeyframeSearch]:
        if not context.find(KeyframeSearch):
            yield KeyframeSearch.fresh(context.get(Joints))
