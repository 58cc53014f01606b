"""A dense network that is read off the user's matrix M as `scale·(M + M')`, without its diagonal.

Spins and fields are as in `rows`.
"""

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import kernel
from hopsolve.kernels.lanes import add_up, lanes_like, load, load_first, store


@kernel
def add_fields(matrix: Array, scale: float, spins: Array, fields: Array) -> None:
    """One pass along the rows serves both M and M'. The vectors have 16 spare zeros."""
    size = len(matrix)
    for i in range(size):
        total, step = lanes_like(fields, 0, 16), scale * spins[i]
        for j in range(0, size, 16):
            row = lanes_like(fields, load_first(matrix, i * size + j, min(size - j, 16), 16), 16)
            total = total + row * load(spins, j, 16)
            store(fields, j, load(fields, j, 16) + row * step)
        fields[i] += scale * add_up(total) - 2 * step * matrix[i, i]


@kernel
def descend(
    matrix: Array, scale: float, margins: Array, spins: Array, fields: Array, most: int
) -> int:
    """Flip up to `most` neurons that gain more than their `margins`, and count them."""
    size, flips, before = len(matrix), 0, -1
    while before < flips < most:
        before = flips
        for i in range(size):
            if spins[i] * fields[i] > margins[i] and flips < most:
                own, step = fields[i], -2 * scale * spins[i]
                for j in range(size):
                    fields[j] += step * (np.float64(matrix[i, j]) + matrix[j, i])
                spins[i], fields[i], flips = -spins[i], own, flips + 1
    return flips
