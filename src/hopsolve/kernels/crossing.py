"""Merging two states of a constrained system."""

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.matrices import column_at
from hopsolve.kernels.patterns import join, root


@helper
def _tie_rows(
    rows: Compressed, sides: Array, x: Array, y: Array, parents: Array, gains: Array
) -> None:
    """Join the differing variables of each row that some mix of the states could violate."""
    for r in range(sides.shape[1]):
        ours = rise = fall = 0.0
        first = -1
        for k in range(rows.starts[r], rows.starts[r + 1]):
            j, term = rows.indices[k], rows.values[k]
            ours += term * x[j]
            if x[j] != y[j]:
                change = term * (y[j] - x[j])
                rise, fall, first = rise + max(change, 0.0), fall + min(change, 0.0), signed(j)
        lower, upper, theirs = sides[0, r], sides[1, r], ours + rise + fall
        if first < 0 or (ours + fall >= lower and ours + rise <= upper):
            continue
        for k in range(rows.starts[r], rows.starts[r + 1]):
            if x[rows.indices[k]] != y[rows.indices[k]]:
                join(parents, first, signed(rows.indices[k]))
        gain = max(ours - upper, lower - ours, 0.0) - max(theirs - upper, lower - theirs, 0.0)
        if sides[2, r] < np.inf:
            gains[1, first] += gain * sides[2, r]
        else:
            gains[0, first] += gain / (rise - fall)


@kernel
def merge(
    linear: Array,
    couplings: Compressed,
    unit: float,
    rows: Compressed,
    sides: Array,
    x: Array,
    y: Array,
    parents: Array,
    gains: Array,
) -> int:
    """Where x and y differ falls into pieces that share no coupling and no tight row. Give x each
    piece in which y is nearer to feasible, or else cheaper, and return how many variables changed.
    `parents` comes as 0, 1, 2 and so on, and the two rows of `gains` zeroed."""
    _tie_rows(rows, sides, x, y, parents, gains)
    for i in range(x.size):
        if x[i] != y[i]:
            first, field = couplings.starts[i], linear[i]
            for k in range(first, couplings.starts[i + 1]):
                j = column_at(couplings, first, k)
                field += couplings.values[k] * (x[j] + y[j]) / 2
                if x[j] != y[j] and couplings.values[k]:
                    join(parents, i, signed(j))
            gains[1, i] += unit * field * (x[i] - y[i])
    for i in range(x.size):
        piece = root(parents, i)
        if piece != i:
            gains[0, piece] += gains[0, i]
            gains[1, piece] += gains[1, i]
    changed = 0
    for i in range(x.size):
        piece = root(parents, i)
        if x[i] != y[i] and (gains[0, piece], gains[1, piece]) > (0.0, 0.0):
            x[i] = y[i]
            changed += 1
    return changed
