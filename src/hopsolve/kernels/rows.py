"""A dense network as a matrix whose rows are added to the fields.

Each replica keeps its fields, `Σ w·s`, and adds a row to them when a neuron changes; quiet
neurons cost next to nothing. `matrix` leaves out the bias neuron, whose couplings are `biases`,
and is padded to a multiple of `BLOCK`. Spins are +1 for bit 0 and -1 for bit 1, so flipping
neuron i costs `-spins[i]·fields[i]`.
"""

import math

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import (
    lanes_like,
    largest,
    load,
    load_first,
    load_neuron,
    store,
    where,
)

BLOCK = 32
PLANE_BLOCK = 256
_BYTE_STEPS = 63  # whose sum fits in a byte

# A matrix of few values as `base + Σ worths[p]·bits[p]`: the bits, packed along rows padded to
# `PLANE_BLOCK`; the worths; the base; 1 for each neuron and 0 for padding; a byte for each bit.
Planes = tuple[Array, Array, int, Array, Array]


@kernel
def fill_rows(
    indptr: Array,
    indices: Array | None,
    weights: Array,
    size: int,
    scale: float,
    half: float,
    matrix: Array,
) -> float:
    """Copy scaled weights into a zeroed matrix, and return the largest, which may not have
    fitted. `half` is 0.5 to round them, or else 0."""
    peaks, peak = lanes_like(weights, 0, BLOCK), 0.0
    for i in range(min(size, indptr.size - 1)):
        first = np.int64(indptr[i])
        if indices is None:
            for j in range(0, size, BLOCK):
                scaled = load_first(weights, first + j, size - j, BLOCK) * scale
                store(
                    matrix, i * matrix.shape[1] + j, where(scaled < 0, scaled - half, scaled + half)
                )
                scaled = where(scaled < 0, 0 - scaled, scaled)
                peaks = where(scaled > peaks, scaled, peaks)
        else:
            for k in range(first, indptr[i + 1]):
                if indices[k] < size:
                    value = weights[k] * scale
                    matrix[i, indices[k]] = value + math.copysign(half, value)
                    peak = max(peak, abs(value))
    return max(peak, largest(peaks))


@helper
def add_row(matrix: Array, i: int, step: int, fields: Array, at: int) -> None:
    size = len(matrix)
    for j in range(0, size, BLOCK):
        row = lanes_like(fields, load(matrix, i * size + j, BLOCK), BLOCK)
        store(fields, at + j, load(fields, at + j, BLOCK) + row * step)


@helper
def add_rows(matrix: Array, rows: Array, steps: Array, count: int, fields: Array, at: int) -> None:
    """Four rows at a time: that overlaps their cache misses and stores the fields less often."""
    size = len(matrix)
    for k in range(0, count - 3, 4):
        a, b, c, d = rows[k] * size, rows[k + 1] * size, rows[k + 2] * size, rows[k + 3] * size
        sa, sb, sc, sd = steps[k], steps[k + 1], steps[k + 2], steps[k + 3]
        for j in range(0, size, BLOCK):
            total = load(fields, at + j, BLOCK)
            total = total + lanes_like(fields, load(matrix, a + j, BLOCK), BLOCK) * sa
            total = total + lanes_like(fields, load(matrix, b + j, BLOCK), BLOCK) * sb
            total = total + lanes_like(fields, load(matrix, c + j, BLOCK), BLOCK) * sc
            total = total + lanes_like(fields, load(matrix, d + j, BLOCK), BLOCK) * sd
            store(fields, at + j, total)
    for k in range(count & -4, count):
        add_row(matrix, rows[k], steps[k], fields, at)


@helper
def add_bit_rows(
    planes: Planes, rows: Array, steps: Array, count: int, fields: Array, at: int
) -> None:
    """The same from planes of bits, for steps of at most 2. A word masks an addition of bytes."""
    words, worths, base, is_used, sums = planes
    moved = 0
    for k in range(count):
        share, own = base * is_used[rows[k]] * steps[k], at + rows[k]
        store(fields, own, load(fields, own, 1) - share)  # the diagonal has no bit, and yet is 0
        moved += share
    for plane in range(worths.size):
        for first in range(0, count, _BYTE_STEPS):
            for w in range(np.uint64(0), np.uint64(words.shape[2]), np.uint64(4)):
                a = b = c = d = lanes_like(sums, 0, 64)
                for k in range(np.uint64(first), np.uint64(min(first + _BYTE_STEPS, count))):
                    row, step = words[plane, np.uint64(rows[k])], lanes_like(sums, steps[k], 64)
                    a = where(load_neuron(row, w), a + step, a)
                    b = where(load_neuron(row, w + np.uint64(1)), b + step, b)
                    c = where(load_neuron(row, w + np.uint64(2)), c + step, c)
                    d = where(load_neuron(row, w + np.uint64(3)), d + step, d)
                place = 64 * np.int64(w)
                store(sums, place, a)
                store(sums, place + 64, b)
                store(sums, place + 128, c)
                store(sums, place + 192, d)
            for j in range(0, is_used.size, BLOCK):
                change = lanes_like(fields, load(sums, j, BLOCK), BLOCK) * worths[plane]
                change = change + load(is_used, j, BLOCK) * moved
                store(fields, at + j, load(fields, at + j, BLOCK) + change)
            moved = 0
