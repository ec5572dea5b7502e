"""Short names for the array types used throughout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]  # always float64; NumPy's stubs lose that in mixed arithmetic
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]
Sides = NDArray[np.int8]  # -1 where a value lies below its limit, 1 above, and 0 where it is known
