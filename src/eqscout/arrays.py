"""Names for the array types that every layer uses."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

# One element of a structured array, and an array of them. Compiled code reads fields as attributes,
# which type checkers cannot follow.
Record: TypeAlias = Any
Records: TypeAlias = Any
