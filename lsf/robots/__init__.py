"""MuJoCo robots: reading anyone's MJCF, and deriving what learning needs from it."""

from lsf.robots.backend import survive_bad_backend

survive_bad_backend()
