"""The records that describe a MuJoCo robot at one control tick. Units are SI.

The robot's frame has the axes forward, left and up. Arrays are padded to a fixed size, so that one compiled
function serves every robot.
"""

from typing import Any

import numpy as np

MOST_JOINTS, MOST_FEET = 64, 32

type Record = Any
"""One element of a structured array. Its fields are attributes, in kernels and through `trimmed`."""


def _floats(names: str, *shape: int) -> list[tuple[Any, ...]]:
    return [(name, "f8", shape) for name in names.split()]


OBSERVATION = np.dtype(
    [
        ("joints", "i8"),
        *_floats("gravity gyro", 3),
        *_floats("joint_pos joint_vel", MOST_JOINTS),
        *_floats("heading yaw world_vx world_vy"),
    ]
)
"""What a controller sees. `gravity` is a unit vector. The last four are odometry, for wheeled robots."""

STATE = np.dtype(
    [
        *((name, "i8") for name in ("ticks", "joints", "feet")),
        *_floats("period length time_scale weight standing_height"),
        *_floats("x y height heading yaw ahead_x ahead_y tilt roll"),
        *_floats("moved_x moved_y turned climb"),
        *_floats("velocity smooth_velocity gravity gyro mass_centre", 3),
        *_floats("root_contact head_contact body_contact"),
        *_floats("contact_level contact_slope", 2),
        *_floats("joint_pos joint_vel torque target last_target", MOST_JOINTS),
        *_floats("rest low high torque_limit", MOST_JOINTS),
        *_floats(
            "foot_contact foot_x foot_y foot_height foot_level foot_speed air_time landed_after", MOST_FEET
        ),
    ]
)
"""All that is known of the robot. docs/extending.md describes the fields."""


def trimmed(record: np.ndarray, joints: int, feet: int = 0) -> Record:
    """A live, read-only view of an array of one record, without the padding."""
    lengths = {(MOST_JOINTS,): (joints,), (MOST_FEET,): (feet,)}
    fields = {
        name: ((kind.base, lengths.get(kind.shape, kind.shape)), offset)
        for name, (kind, offset, *_) in (record.dtype.fields or {}).items()
    }
    formats, offsets = zip(*fields.values(), strict=True)
    layout: Any = {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": record.itemsize}
    view = record.view(np.dtype(layout)).view(np.recarray)
    view.flags.writeable = False
    return view[0]
