"""Passes over `Compressed` matrices. One that has values but no indices has full rows."""

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.lanes import load_first, lowest_bit, pack

_TILE = 32


@helper
def column_at(matrix: Compressed, first: int, k: int) -> int:
    """The column of entry k, in the row that starts at `first`."""
    return np.uint32(matrix.indices[k] if matrix.indices.size else k - first)  # type: ignore[return-value]


@helper
def entry(matrix: Compressed, i: int, j: int) -> float:
    """One entry of a matrix without repeats."""
    first, end = signed(matrix.starts[i]), signed(matrix.starts[i + 1])
    if matrix.indices.size == 0:
        return matrix.values[first + j] if first + j < end else 0.0
    for k in range(first, end, 16):
        found = pack(load_first(matrix.indices, k, end - k, 16) == j)
        if found and k + lowest_bit(found) < end:
            return matrix.values[k + lowest_bit(found)]
    return 0.0


@helper
def add_row(matrix: Compressed, i: int, factor: float, total: Array) -> int:
    """Returns the row's length."""
    first, end = matrix.starts[i], matrix.starts[i + 1]
    if matrix.indices.size == 0:
        for j in range(np.uint32(end - first)):
            total[j] += factor * matrix.values[first + j]
    else:
        for k in range(first, end):
            total[matrix.indices[k]] += factor * matrix.values[k]
    return signed(end - first)


@kernel
def transpose(matrix: Compressed, out: Compressed) -> None:
    """`out` comes with zero starts."""
    for k in range(matrix.indices.size):
        out.starts[matrix.indices[k]] += 1
    for j in range(1, out.starts.size):
        out.starts[j] += out.starts[j - 1]
    for i in range(matrix.starts.size - 2, -1, -1):
        for k in range(matrix.starts[i], matrix.starts[i + 1]):
            j = matrix.indices[k]
            out.starts[j] -= 1
            out.indices[out.starts[j]], out.values[out.starts[j]] = i, matrix.values[k]


@kernel
def evaluate(
    matrix: Compressed, sign: float, linear: Array, rows: Compressed, sides: Array, x: Array
) -> tuple[float, float, int]:
    """A point's total violation of the hard rows, its objective, and the entries read for it."""
    violation = objective = 0.0
    work = rows.values.size
    for i in range(linear.size):
        if x[i]:
            first, inner = matrix.starts[i], 0.0
            for k in range(first, matrix.starts[i + 1]):
                inner += matrix.values[k] * x[column_at(matrix, first, k)]
            objective += linear[i] + sign * inner
            work += signed(matrix.starts[i + 1] - first)
    for r in range(sides.shape[1]):
        total = peak = 0.0
        for k in range(rows.starts[r], rows.starts[r + 1]):
            total += rows.values[k] * x[rows.indices[k]]
            peak = max(peak, abs(rows.values[k]))
        miss = max(sides[0, r] - total, total - sides[1, r])
        if miss > 0:
            if sides[2, r] < np.inf:
                objective += sides[2, r] * miss
            else:
                violation += miss / max(peak, 1.0)
    return violation, objective, work


@kernel
def restrict(
    matrix: Compressed, sign: float, fixed: Array, places: Array, out: Compressed, linear: Array
) -> float:
    """The form `sign·matrix` over the free variables. What is linear in them is added to `linear`,
    and what is constant is returned."""
    end, constant = 0, 0.0
    for i in range(fixed.size):
        first = matrix.starts[i]
        for k in range(first, matrix.starts[i + 1] if fixed[i] else first):
            j, value = column_at(matrix, first, k), sign * matrix.values[k]
            if fixed[j] == 0 or value == 0:
                continue
            if fixed[i] == 1 and fixed[j] == 1:
                constant += value
            elif fixed[i] == 1 or fixed[j] == 1 or i == j:
                linear[places[j if fixed[i] == 1 else i]] += value
            else:
                out.indices[end], out.values[end] = places[j], value
                end += 1
        if fixed[i] < 0:
            out.starts[places[i] + 1] = end
    return constant


@kernel
def add_extremes(matrix: Compressed, sign: float, share: float, least: Array, most: Array) -> None:
    """Give each variable its square, and a share of each of its products: of the negative ones
    in `least`, and of the positive ones in `most`."""
    for i in range(least.size):
        first, low, high = matrix.starts[i], 0.0, 0.0
        for k in range(first, matrix.starts[i + 1]):
            j, value = column_at(matrix, first, k), sign * matrix.values[k]
            if i == j:
                low, high = low + value, high + value
            else:
                low, high = low + share * min(value, 0.0), high + share * max(value, 0.0)
                least[j] += share * min(value, 0.0)
                most[j] += share * max(value, 0.0)
        least[i] += low
        most[i] += high


@kernel
def couple_densely(
    matrix: Compressed, scale: float, owners: Array, rivals: Compressed, linear: Array, out: Array
) -> None:
    """Fill a zeroed square with the whole numbers nearest to `scale·(M + M')`, leaving out pairs
    that are never both on. The scaled diagonal is added to `linear`."""
    size = linear.size
    for i in range(size):
        add_row(matrix, i, scale, out[i])
        linear[i] += out[i, i]
    for top in range(0, size, _TILE):
        for left in range(0, top + 1, _TILE):
            for i in range(top, min(top + _TILE, size)):
                for j in range(left, min(left + _TILE, i + 1)):
                    total = np.rint(out[i, j] + out[j, i]) if owners[i] != owners[j] else 0.0
                    out[i, j] = out[j, i] = total
    for i in range(size):
        for k in range(rivals.starts[i], rivals.starts[i + 1]):
            out[i, rivals.indices[k]] = 0


@kernel
def couple_sparsely(
    matrix: Compressed,
    turned: Compressed,
    scale: float,
    owners: Array,
    rivals: Compressed,
    linear: Array,
    sums: Array,
    out: Compressed,
) -> None:
    """The same for a sparse matrix and its transpose. `sums` is zeroed room for a row."""
    end = 0
    for i in range(linear.size):
        add_row(matrix, i, scale, sums)
        linear[i] += sums[i]
        add_row(turned, i, scale, sums)
        for k in range(rivals.starts[i], rivals.starts[i + 1]):
            sums[rivals.indices[k]] = 0
        for half in (matrix, turned):
            for k in range(half.starts[i], half.starts[i + 1]):
                j = half.indices[k]
                if np.rint(sums[j]) and owners[i] != owners[j]:
                    out.indices[end], out.values[end] = j, np.rint(sums[j])
                    end += 1
                sums[j] = 0
        out.starts[i + 1] = end
