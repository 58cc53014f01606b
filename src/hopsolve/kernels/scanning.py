"""Single passes over the user's data."""

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import kernel
from hopsolve.kernels.lanes import add_up, lanes_like, largest, load_first, pack, where

_TILE = 64


@kernel
def scan_numbers(values: Array) -> tuple[float, float, float, int, float]:
    """Σ|v| (NaN if any is), the largest and the smallest nonzero |v|, the count of nonzeros,
    and the *grain*: the largest power of two that divides them all, or 0 if that is tiny."""
    total = peak = count = lanes_like(values, 0, 32)
    least = lanes_like(values, -np.inf, 32)
    grain = 2.0**30
    for k in range(0, values.size, 32):
        value = load_first(values, k, min(values.size - k, 32), 32)
        size = where(value < 0, 0 - value, value)
        total, peak = total + size, where(size > peak, size, peak)
        count = where(size > 0, count + 1, count)
        least = where((size > 0) & (0 - size > least), 0 - size, least)
        while grain:
            magic = 2.0**52 * grain  # adding it rounds to a multiple of the grain
            error = (size + magic) - magic - size
            if not pack(((error > 0) ^ (error < 0)) & (size < magic)):
                break
            grain = grain / 2 if grain > 2.0**-12 else 0.0
    return add_up(total), largest(peak), -largest(least), int(add_up(count)), grain


@kernel
def fold_symmetric(matrix: Array, tolerance: float) -> tuple[int, int]:
    """Clear the lower triangle of a matrix that is symmetric, to a relative tolerance.

    Stops at the first entry that is not, and returns its place; otherwise (-1, -1).
    """
    size = len(matrix)
    for top in range(0, size, _TILE):
        for left in range(0, top + 1, _TILE):
            for i in range(top, min(top + _TILE, size)):
                for j in range(left, min(left + _TILE, i)):
                    if abs(matrix[i, j] - matrix[j, i]) > tolerance * abs(matrix[i, j]):
                        return j, i
                    matrix[i, j] = 0
    return -1, -1


@kernel
def triangles_used(matrix: Array) -> tuple[bool, bool]:
    """Whether anything lies above the diagonal, and whether anything lies below."""
    above = below = False
    size = len(matrix)
    for i in range(size):
        if not below:
            for j in range(np.uint64(i)):
                below |= matrix[i, j] != 0
        if not above:
            for j in range(np.uint64(i + 1), np.uint64(size)):
                above |= matrix[i, j] != 0
    return above, below


@kernel
def number_words(text: Array, starts: Array, slots: Array, firsts: Array, places: Array) -> int:
    """Number the distinct lines of a text in order of appearance, and count them.

    A dict of strings is several times slower, as it chases pointers. `slots` is a zeroed hash
    table, a power of two long, of where a line starts and its number. `firsts` gets the line in
    which each number first appears.
    """
    count, mask = 0, np.uint64(len(slots) - 1)
    for word in range(places.size):  # hashes first, so that the cache misses below can overlap
        code = np.uint64(0)
        for k in range(starts[word], starts[word + 1]):
            code = (code + text[k]) * np.uint64(0x9E3779B97F4A7C15)
            code ^= code >> np.uint64(29)
        places[word] = code & mask
    for word in range(places.size):
        start, length, slot = starts[word], starts[word + 1] - starts[word], places[word]
        while slots[slot, 1]:
            differs = 0  # a line of another length differs at the first line end
            for k in range(0, length, 16):
                ours = load_first(text, start + k, min(length - k, 16), 16)
                theirs = load_first(text, slots[slot, 0] + k, min(length - k, 16), 16)
                differs |= pack((ours > theirs) ^ (ours < theirs)) != 0
            if not differs:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot, 1]:
            firsts[count] = word
            count += 1
            slots[slot, 0], slots[slot, 1] = start, count
        places[word] = slots[slot, 1] - 1
    return count
