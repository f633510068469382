"""Takes a Gymnasium environment's observations to a vector, and a vector to its actions."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from lsf.arrays import Floats
from lsf.errors import InputError

MOST_OBSERVED, MOST_ACTIONS = 1024, 64
_UNBOUNDED = 1e6


def bounds_of(box: spaces.Box) -> tuple[Floats, Floats]:
    """Flat, and infinite where a huge number stands for no bound."""
    low, high = (np.ravel(bound).astype(float) for bound in (box.low, box.high))
    return np.where(low < -_UNBOUNDED, -np.inf, low), np.where(high > _UNBOUNDED, np.inf, high)


class Spaces:
    def __init__(self, env: gymnasium.Env, title: str) -> None:
        self._seen, self._acted = seen, acted = env.observation_space, env.action_space
        if not seen.is_np_flattenable or not 1 <= spaces.flatdim(seen) <= MOST_OBSERVED:
            found = f"{spaces.flatdim(seen):,} numbers" if seen.is_np_flattenable else type(seen).__name__
            raise InputError(
                f"{title} observes {found}, and lsf needs a vector of at most {MOST_OBSERVED:,}; "
                "make one with gymnasium.wrappers.TransformObservation"
            )
        self.observed: Any = spaces.flatten_space(seen)
        is_real = isinstance(acted, spaces.Box) and np.issubdtype(acted.low.dtype, np.floating)
        if not (is_real or isinstance(acted, spaces.Discrete)) or spaces.flatdim(acted) > MOST_ACTIONS:
            raise InputError(
                f"{title} acts in {acted}, and lsf needs Discrete actions or a Box of floats, at most "
                f"{MOST_ACTIONS}; make them with gymnasium.wrappers.TransformAction"
            )
        self.action_size, self.choices = spaces.flatdim(acted), range(0)
        if isinstance(acted, spaces.Discrete):
            self.choices = range(int(acted.start), int(acted.start + acted.n))
        elif isinstance(acted, spaces.Box):
            self._low, self._high = low, high = bounds_of(acted)
            # A missing bound is taken to lie 2 from the other, or at ±1, but clips nothing.
            low = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high - 2, -1.0))
            high = np.where(np.isfinite(high), high, low + 2)
            self._middle, self._half = (high + low) / 2, (high - low) / 2

    def vector(self, observation: Any) -> Any:
        if type(observation) is np.ndarray and type(self._seen) is spaces.Box:  # The same, and much faster.
            return observation.ravel()
        return spaces.flatten(self._seen, observation)

    def checked_vector(self, observation: Any) -> Floats:
        """For an observation from a user's own loop. Kernels would read past the end of a wrong one."""
        try:
            return np.array(self.vector(observation), float).reshape(self.observed.shape)
        except ValueError, TypeError, KeyError, IndexError:
            raise InputError(f"an observation must be one of {self._seen}, not {observation!r:.80}") from None

    def action(self, vector: Floats) -> Any:
        """±1 are a Box's bounds. Of discrete actions, the one with the largest element is taken."""
        if self.choices:
            return self.choices[vector.argmax()]
        action = np.minimum(np.maximum(self._middle + self._half * vector, self._low), self._high)
        return action.astype(self._acted.dtype).reshape(self._acted.shape)
