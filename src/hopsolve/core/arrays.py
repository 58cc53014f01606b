"""Names for array types, and allocation for vector code."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Indices = NDArray[np.uint32]
Bits = NDArray[np.int8]
Words = NDArray[np.uint64]


def aligned_zeros(count: int, dtype: Any) -> Array:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = count * np.dtype(dtype).itemsize
    buffer = np.zeros(size + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start + size].view(dtype)
