"""Names for the array types."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

Store = dict[str, np.ndarray]
"""The named arrays that a module has learned. Learners work on them in place, so saving needs no copy."""
