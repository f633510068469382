"""The pure numbers from which any robot's reflexes follow."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """The weights of the errors, with lengths in legs, times in √(leg / g), and forces in body weights."""

    speed: float
    speed_standing: float
    turning: float
    tilt: float
    wobble: float
    height: float
    place_ahead: float
    place_aside: float
    lift: float
    landing: float
    """What the weights of a foot's lift and level are multiplied by as it lands."""
    scuff: float
    legs: float
    joint_speed: float
    target: float
    torque: float
    shear: float
    load: float
    """Of the floor's force on a foot, along it and upward."""
    eagerness: tuple[float, float, float]
    """No weight: it aims past the command by these factors, since the costs hold it back."""
    sweeping: float
    """The share of plain stepping's sweep that the targets make at no cost."""
    trust: float
    """The share by which each tick's odometry corrects the estimated velocity."""
    modelled: float
    pendulum: float
    """The next velocity is the share `modelled` of the model's, and the rest a pendulum's under that share of
    gravity. The model's alone runs away when a foot that should be held is not."""


# Each is rounded from one search over several robots, for how well the reflexes walk with no network.
TWO_LEGS = Tuning(
    speed=2.5, speed_standing=0.75, turning=4.0, tilt=9.0, wobble=2.5, height=22.0,
    place_ahead=1.8, place_aside=3.0, lift=20.0, landing=4.0, scuff=2.0,
    legs=0.18, joint_speed=0.02, target=2.0, torque=0.3, shear=2.0, load=0.45,
    eagerness=(1.45, 1.3, 1.05), sweeping=0.0, trust=0.05, modelled=0.4, pendulum=0.7,
)  # fmt: skip
MORE_LEGS = Tuning(
    speed=2.0, speed_standing=0.75, turning=14.0, tilt=3.8, wobble=5.0, height=1.9,
    place_ahead=0.9, place_aside=2.0, lift=5.3, landing=0.6, scuff=0.4,
    legs=0.45, joint_speed=0.02, target=4.0, torque=0.07, shear=2.8, load=0.12,
    eagerness=(1.35, 1.1, 1.0), sweeping=0.6, trust=0.14, modelled=0.18, pendulum=0.2,
)  # fmt: skip
