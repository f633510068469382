"""Reads a picture with dark walls, and a ROS map: a picture with a YAML file that says how to read it."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml
from PIL import Image, ImageOps
from scipy.ndimage import maximum_filter

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.schema import Schema, read_text
from lsf.worlds.mazes.grids import MAX_CELLS, MAX_PIXELS, Layout, raster_layout

_DARK, _LIGHT = 0.3, 0.85
"""Shares of the way from the darkest pixel to the lightest. ROS draws the unknown at 0.8."""
_BLUR = 7
"""The side of the window, in pixels, in which a smoothed edge must reach both dark and light."""


class _RosMap(Schema):
    image: str
    resolution: float
    origin: tuple[float, float, float]
    negate: bool
    occupied_thresh: float
    free_thresh: float
    mode: Literal["trinary", "scale"] = "trinary"


def read_picture(path: Path) -> Layout:
    """A picture made of equal squares has a cell for each; any other has a cell for each pixel."""
    colours, opacity = _pixels(path)
    colours = colours * opacity[..., None] + 1 - opacity[..., None]  # As a viewer shows it, on white.
    grey = colours.mean(axis=2)
    if not grey.min() < 0.5 < grey.max():
        raise InputError("the picture is all dark or all light; draw black walls on white")
    shade = (grey - grey.min()) / np.ptp(grey)
    unclear = (shade > _DARK) & (shade < _LIGHT)
    if max(shade.shape) > MAX_CELLS:
        unclear &= ~(maximum_filter(shade <= _DARK, _BLUR) & maximum_filter(shade >= _LIGHT, _BLUR))
    unclear |= (np.ptp(colours, axis=2) > 0.5) & (shade > 0.1)
    for row, column in np.argwhere(unclear)[:1]:
        raise InputError(
            f"the pixel at row {row}, column {column} is neither dark nor light; draw black walls on white, "
            "and give --start and --goal instead of marks. For a ROS map, name its YAML file"
        )
    solid = shade < 0.5
    changes = [np.flatnonzero(np.diff(solid, axis=axis).any(axis=1 - axis)) + 1 for axis in (0, 1)]
    side = np.gcd.reduce(np.concatenate([solid.shape, *changes]))
    return raster_layout(solid[::side, ::side])


def read_ros_map(path: Path) -> Layout:
    """In metres. All that is not known to be free is a wall."""
    try:
        table: Any = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise InputError(f"this is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(table, dict):
        raise InputError(
            "a ROS map's YAML file has the keys image, resolution, origin, negate and two thresholds"
        )
    ros = _RosMap.parse({key: value for key, value in table.items() if key in _RosMap.model_fields}, "")
    if ros.resolution <= 0 or not 0 <= ros.free_thresh <= ros.occupied_thresh <= 1:
        raise InputError("resolution must be above 0, and 0 ≤ free_thresh ≤ occupied_thresh ≤ 1")
    if ros.origin[2]:
        raise InputError("the origin has a yaw, and a maze is square to its axes; set the yaw to 0")
    colours, opacity = _pixels(path.parent / ros.image)
    occupancy = colours.mean(axis=2) if ros.negate else 1 - colours.mean(axis=2)
    solid = (occupancy >= ros.free_thresh) | (opacity < 1)
    top_left = ros.origin[0], ros.origin[1] + len(solid) * ros.resolution
    return raster_layout(solid)._replace(size=ros.resolution, top_left=top_left)


def _pixels(path: Path) -> tuple[Floats, Floats]:
    """Colours of shape (rows, columns, channels), and opacities, from 0 to 1."""
    try:
        with Image.open(path) as stored:
            if max(stored.size) > MAX_PIXELS:
                raise InputError(
                    f"the picture has {stored.height} by {stored.width} pixels; the limit is {MAX_PIXELS}"
                )
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith("I"):  # Pillow would clip 16 bits to 8, and not scale them.
                grey = np.asarray(image, np.float32) / 65535
                return grey[..., None], np.ones_like(grey)
            values = np.asarray(image.convert("RGBA"), np.float32) / 255
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(
            f"cannot read the picture {path.name}: {getattr(error, 'strerror', None) or error}"
        ) from None
    return values[..., :3], values[..., 3]
