"""A legged robot's reflexes: the periodic linear-quadratic regulator of its whole body.

At each tick of a stride the model is linearised about the posture, with some feet lifted and the others held
by the floor. Where to step, how to lean, and what the ankles and arms do, all follow from the costs.

Every quantity is a matrix with a column for each of the pose's offset, the velocity, the command, a constant
and the targets. All but the targets are the regulator's state.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import mujoco
import numpy as np
import scipy.linalg

from lsf.arrays import Floats
from lsf.control.senses import Senses
from lsf.control.stepping import Stepping
from lsf.control.tuning import Tuning
from lsf.learning.riccati import Stage, regulator
from lsf.robots import geometry

_TWIST, _LEVEL, _UPPER_BODY, _MOMENTS = 1.5, 2.5, 1.5, (0.03, 0.03, 0.04)
"""The weights that only bipeds need. Moments are over the sole's half width or length."""
_TRUST_STANDING = 0.22
"""A standing robot must notice a push in time to step."""
_STRIDES_AHEAD, _LEAD_TICKS = 4, 2
_NUDGE, _RUN = 1e-5, 2.0


def plain_stepping(stepping: Stepping, period: float) -> list[Floats]:
    """A table like `Reflexes.table` that senses nothing. It lifts the feet in turn, and sweeps them."""
    count, senses = stepping.stride_ticks(period), Senses(stepping, period)
    table = np.zeros((count + 1, len(stepping.centre) + 2, len(senses.one)))
    for tick, rows in enumerate(table[:-1]):
        phases = stepping.phases((tick + _LEAD_TICKS) / count)
        rows[:-2] = np.outer(stepping.lifted(phases), senses.one)
        rows[:-2] += stepping.swept(phases, period) @ senses.command
    return list(table)


class Reflexes:
    """For a robot with at least two legs, so that one is always on the floor."""

    def __init__(self, stepping: Stepping, period: float) -> None:
        count, self.senses = stepping.stride_ticks(period), Senses(stepping, period)
        self.walking = [_Tick(stepping, period, stepping.phases(i / count), 1 / count) for i in range(count)]
        self.standing = _Tick(stepping, period, np.full(len(stepping.legs), 0.75), 0.0)

    def table(self, tuning: Tuning) -> list[Floats]:
        """For each tick of a stride, and last for standing: the targets and the next velocity."""
        count = len(self.walking)
        gains = [
            *regulator([tick.stage(tuning) for tick in self.walking] * _STRIDES_AHEAD)[:count],
            regulator([self.standing.stage(tuning)] * count * _STRIDES_AHEAD)[0],
        ]
        ticks = [*self.walking, self.standing]
        return [tick.reflex(gain, self.senses, tuning) for tick, gain in zip(ticks, gains, strict=True)]


class _Tick:
    """The linear model of one tick, in which the legs' phases go from `phases` on by `step`."""

    def __init__(self, stepping: Stepping, period: float, phases: Floats, step: float) -> None:
        self.stepping, self.period, self.step, robot = stepping, period, step, stepping.robot
        model, self.phases, self.down = robot.model, phases + step, np.flatnonzero(phases >= 0.5)
        columns = np.eye(2 * model.nv + 4 + len(robot.joints))
        parts = np.split(columns, np.cumsum([model.nv, model.nv, 3, 1]))
        self.pose, self.velocity, self.command, (self.one,), self.targets = parts
        self.servos = np.eye(model.nv)[model.jnt_dofadr[stepping.joints]]
        self.weight, self.length = robot.mass * robot.gravity, stepping.leg_length
        self.tau = math.sqrt(self.length / robot.gravity)

        self.lifted, self.swept = stepping.lifted(self.phases), stepping.swept(self.phases, period)
        self.moved = self.pose - np.outer(self.lifted @ self.servos, self.one)
        data = stepping.levelled(stepping.centre + self.lifted)
        mujoco.mj_forward(model, data)
        self.places, self.feet = self._feet(data)
        self.centre, self.of_mass = stepping.mass_centre(data)
        self.trunk, inertia = np.zeros((3, model.nv)), np.zeros((model.nv, model.nv))
        mujoco.mj_jacBody(model, data, None, self.trunk, model.body(robot.root).id)
        mujoco.mj_fullM(model, data, inertia)
        self.static, stiffness = self._statics(data)

        self.torque = robot.kp[:, None] * (self.targets - self.servos @ self.pose)
        self.torque -= robot.kd[:, None] * self.servos @ self.velocity
        force = np.outer(self.static, self.one) + stiffness @ self.moved + self.servos.T @ self.torque
        mobility, held = np.linalg.inv(inertia), self.feet[self.down][self._is_held[self.down]]
        unheld = mobility @ (force - model.dof_damping[:, None] * self.velocity)
        reaction = -np.linalg.pinv(held @ mobility @ held.T, hermitian=True, rtol=1e-9) @ held
        stopped = mobility @ held.T @ reaction
        rates = self.pose.T @ self.velocity + self.velocity.T @ (unheld + stopped @ unheld)
        half = scipy.linalg.expm(rates * period / 2)
        self.midway = half @ (columns + self.velocity.T @ stopped @ self.velocity)  # A foot lands dead.
        self.after, self.wrench = half @ self.midway, reaction @ unheld / self.weight

    def stage(self, tuning: Tuning) -> Stage:
        errors = np.vstack([*self._errors_of_body(tuning), *self._errors_of_feet(tuning)]) @ self.after
        efforts = np.vstack([*self._efforts(tuning)]) @ self.midway
        return Stage(self.after[: -len(self.targets)], np.vstack([errors, efforts]))

    def reflex(self, gain: Floats, senses: Senses, tuning: Tuning) -> Floats:
        """The trunk's place and velocity follow from the joints, since the feet on the floor hold still."""
        floor, still = self.feet[self.down, :3].mean(axis=0), np.zeros((3, len(senses.one)))
        solver = np.linalg.pinv(np.vstack([self.servos, self.trunk, floor]))
        pose = solver @ np.vstack([senses.angles, senses.tilt, still])
        velocity = solver @ np.vstack([senses.rates, senses.gyro, still])
        odometry = self.of_mass[:2] @ velocity
        estimate = senses.velocity(odometry, tuning.trust if self.step else _TRUST_STANDING)
        velocity += solver[:, -3:-1] @ (estimate - odometry)
        state = np.vstack([pose, velocity, np.diag(tuning.eagerness) @ senses.command, senses.one])
        modelled = self.of_mass[:2] @ self.velocity @ self.after @ np.vstack([state, gain @ state])
        lean = (self.of_mass - floor)[:2] @ pose + np.outer(self._lean, senses.one)
        falling = (self.step > 0) * self.stepping.robot.gravity * lean / self.stepping.mass_height
        simple = estimate + self.period * tuning.pendulum * falling
        return np.vstack([gain @ state, simple + tuning.modelled * (modelled - simple)])

    def _errors_of_body(self, tuning: Tuning) -> Iterator[Floats]:
        miss = self.of_mass[:2] @ self.velocity - self.command[:2]
        yield (tuning.speed if self.step else tuning.speed_standing) * self.tau / self.length * miss
        yield tuning.turning * self.tau * (self.trunk[2] @ self.velocity - self.command[2])
        yield tuning.tilt * self.trunk[:2] @ self.moved
        yield tuning.wobble * self.tau * self.trunk[:2] @ self.velocity
        yield tuning.height * self._rise(self.of_mass)
        yield np.where(self.stepping.in_legs, tuning.legs, _UPPER_BODY)[:, None] * self.servos @ self.moved
        yield tuning.joint_speed * self.tau * self.servos @ self.velocity

    def _errors_of_feet(self, tuning: Tuning) -> Iterator[Floats]:
        """Each foot is to follow the command's sweep, about a stance that is under the centre of mass."""
        yaw, arms = self.trunk[2] @ self.moved, self.places - self.centre
        for leg, (foot, phase) in enumerate(zip(self.feet, self.phases, strict=True)):
            sweep = self.stepping.sweep(leg, phase, self.period) @ self.command
            offset = (foot[:3] - self.of_mass) @ self.moved - np.outer(np.cross([0, 0, 1], arms[leg]), yaw)
            offset[0] += arms[:, 0].mean() * self.one
            yield np.diag([tuning.place_ahead, tuning.place_aside]) @ (offset[:2] - sweep[:2]) / self.length
            yield _TWIST * self._is_held[leg, 5] * (foot[5] @ self.moved - yaw - sweep[5])
            if leg not in self.down:
                lands = phase > 0.5 - self.step / 2
                yield tuning.lift * tuning.landing**lands * self._rise(foot)
                yield _LEVEL * tuning.landing**lands * foot[3:5][self._is_held[leg, 3:5]] @ self.moved
                yield tuning.scuff * lands * self.tau / self.length * foot[:2] @ self.velocity

    def _efforts(self, tuning: Tuning) -> Iterator[Floats]:
        """Targets are measured from those that lift and sweep the feet, and bear the weight."""
        robot, (_, sizes) = self.stepping.robot, self._soles
        levers = np.column_stack([np.ones((len(sizes), 3)), sizes[:, [1, 0, 0]]])
        weights = np.array([tuning.shear, tuning.shear, tuning.load, *_MOMENTS]) / levers
        yield weights[self.down][self._is_held[self.down], None] * self.wrench
        aside = self.weight * self._lean[1] / self.stepping.mass_height
        support = self.servos @ (self.static + aside * self.feet[self.down, 1].mean(axis=0))
        limits = np.abs(robot.torque_range).max(axis=1, keepdims=True)
        yield tuning.torque * (self.torque + np.outer(support, self.one)) / limits
        swept = tuning.sweeping * self.swept @ self.command
        yield tuning.target * (self.targets - swept - np.outer(self.lifted - support / robot.kp, self.one))

    @property
    def _lean(self) -> Floats:
        """The centre of mass's level offset from the feet on the floor."""
        return (self.centre - self.places[self.down].mean(axis=0))[:2]

    def _rise(self, jacobian: Floats) -> Floats:
        """How far a point is above where it should be, in legs."""
        return (jacobian[2] - self.feet[self.down, 2].mean(axis=0)) @ self.moved / self.length

    def _statics(self, data: mujoco.MjData) -> tuple[Floats, Floats]:
        """The forces on a still robot whose feet bear its weight, and how they change with its pose."""
        model, start, forces = data.model, data.qpos.copy(), []
        for nudge in (*np.eye(model.nv), np.zeros(model.nv)):
            data.qpos = start
            mujoco.mj_integratePos(model, data.qpos, nudge, _NUDGE)
            mujoco.mj_fwdKinematics(model, data)
            mujoco.mj_fwdVelocity(model, data)
            borne = self.weight * self._feet(data)[1][self.down, 2].mean(axis=0)
            forces.append(data.qfrc_passive - data.qfrc_bias + borne)
        return forces[-1], (np.array(forces[:-1]) - forces[-1]).T / _NUDGE

    def _feet(self, data: mujoco.MjData) -> tuple[Floats, Floats]:
        """The middle of each sole, and its Jacobian."""
        places = self.stepping.soles(data, self._soles[0])
        return places, np.array([self.stepping.jacobian(data, *each) for each in enumerate(places)])

    @cached_property
    def _soles(self) -> tuple[Floats, Floats]:
        """Each one's middle in its foot's frame, and its half length and width."""
        stepping, points, sizes = self.stepping, [], []
        model, data = stepping.robot.model, stepping.levelled(stepping.centre)
        for leg in stepping.legs:
            geoms, body = np.array([model.geom(name).id for name in leg.geoms]), data.body(leg.foot)
            floor = -geometry.reach(model, data, np.array([[0.0, 0.0, -1.0]]), geoms).max()
            # Planes that rise gently from the floor touch the sole's edges, and not a slanting shin.
            tilted = np.vstack([np.eye(2, 3), -np.eye(2, 3)]) - [0, 0, _RUN]
            plus, minus = (geometry.reach(model, data, tilted, geoms).max(0) + _RUN * floor).reshape(2, 2)
            points.append((np.append((plus - minus) / 2, floor) - body.xpos) @ body.xmat.reshape(3, 3))
            sizes.append((plus + minus) / 2)
        return np.array(points), np.array(sizes)

    @cached_property
    def _is_held(self) -> np.ndarray:
        """(legs, 6). A foot rocks on the floor about any level axis for which it has no ankle."""
        is_held = np.ones((len(self.feet), 6), bool)
        is_held[:, 5] = self.stepping.is_biped
        for row, leg, foot in zip(is_held, self.stepping.legs, self.feet, strict=True):
            own = foot @ self.servos[leg.servos].T
            row[3:5] = np.linalg.norm(own[3:5] @ scipy.linalg.null_space(own[:3]), axis=1) > 0.5
        return is_held
