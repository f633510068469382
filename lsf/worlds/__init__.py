"""What a robot acts in. Nothing here knows a learner."""

from lsf.robots.backend import survive_bad_backend

survive_bad_backend()
