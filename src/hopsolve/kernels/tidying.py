"""Bringing constraint rows to one form, so that their scale, sign and repeats do not matter.

After `make_whole`, every row holds integers whose absolute values sum to under 2**51, so all later
arithmetic on rows is exact in float64.
"""

import math

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed

_ROOM = 2.0**50  # sums of whole numbers below this are exact, with bits to spare


@helper
def _divides(values: Array, first: int, end: int, unit: float) -> bool:
    for k in range(first, end):
        ratio = abs(values[k] / unit)
        if abs(ratio - np.rint(ratio)) > ratio * 2.0**-50:
            return False
    return True


@helper
def _finest_unit(total: float) -> float:
    return max(2.0 ** np.ceil(np.log2(total) - 50), 5e-324)


@helper
def _unit(values: Array, first: int, end: int, least: float, total: float) -> float:
    """A number of which a row's values are multiples, or else the finest that leaves room."""
    if total < least * 2.0**36 and _divides(values, first, end, least):
        return least
    unit = 1.0
    while unit > 5e-7 and total < unit * 2.0**36:
        if _divides(values, first, end, unit):
            return unit
        unit /= 10
    return _finest_unit(total)


@kernel
def make_whole(
    rows: Compressed, lower: Array, upper: Array, costs: Array, tolerances: Array
) -> None:
    """Scale each row to integers, in place. A hard row then admits every point that the recheck
    does, and those few more that rounding cannot tell from them."""
    values = rows.values
    for r in range(lower.size):
        first, end = rows.starts[r], rows.starts[r + 1]
        plus = minus = error = 0.0
        least = math.inf
        for k in range(first, end):
            plus, minus = plus + max(values[k], 0.0), minus + max(-values[k], 0.0)
            least = min(least, abs(values[k]))
        total, is_soft = plus + minus, costs[r] < math.inf
        if is_soft:
            for bound in (lower[r], upper[r]):
                total += abs(bound) if abs(bound) < math.inf else 0.0
        if total == 0 or (tolerances[r] == 0 and total < _ROOM):
            continue
        unit = _finest_unit(total) if is_soft else _unit(values, first, end, least, total)
        for k in range(first, end):
            ratio = values[k] / unit
            values[k] = np.rint(ratio)
            error += abs(ratio - values[k])
        if is_soft:
            lower[r], upper[r] = np.rint(lower[r] / unit), np.rint(upper[r] / unit)
            costs[r] *= unit
            continue
        low, high = (
            min(max(lower[r], -2 * total), 2 * total) / unit,
            min(max(upper[r], -2 * total), 2 * total) / unit,
        )
        error += total / unit * 2.0**-51
        cancelled, share = 2 * min(plus, minus) / unit, 1.02 * tolerances[r]
        lower[r] = np.ceil(low - error - share * (abs(low) + cancelled))
        upper[r] = np.floor(high + error + share * (abs(high) + cancelled))


@helper
def _tighten(values: Array, first: int, end: int, upper: float, excess: float) -> float:
    """In a row with only an upper bound, no term need be larger than what the row can exceed it
    by. Returns the bound that goes with the clipped terms."""
    for k in range(first, end):
        upper -= max(values[k] - excess, 0.0)
        values[k] = min(max(values[k], -excess), excess)
    return upper


@helper
def _scale(values: Array, first: int, end: int, divisor: float) -> None:
    for k in range(first, end):
        values[k] /= divisor


@helper
def _simplify(
    values: Array, first: int, end: int, lower: float, upper: float, least: float, most: float
) -> tuple[float, float]:
    """Tighten a hard row, divide out its common factor and make its first term positive."""
    if upper == math.inf:
        _scale(values, first, end, -1.0)
        lower, upper, most = -math.inf, -lower, -least
    if lower == -math.inf:
        upper = _tighten(values, first, end, upper, most - upper)
    factor = signed(0)
    for k in range(first, end):
        other = signed(abs(values[k]))
        while other:
            factor, other = other, factor % other
        if factor == 1:
            break
    if values[first] < 0:
        lower, upper = -upper, -lower
    _scale(values, first, end, math.copysign(factor, values[first]))
    return np.ceil(lower / factor), np.floor(upper / factor)


@kernel
def shrink_rows(
    rows: Compressed, sides: Array, fixed: Array, places: Array, out: Compressed, kept: Array
) -> tuple[int, float]:
    """Put fixed variables into the rows, simplify them, and drop those that always hold.

    `sides` has each row's lower bound, upper bound and cost; `kept` gets those and a hash of the
    terms. Returns the number of rows kept, or -1 if one cannot hold, and the cost of the soft rows
    that have become constant.
    """
    count, end, constant = 0, 0, 0.0
    for r in range(sides.shape[1]):
        lower, upper, cost = sides[0, r], sides[1, r], sides[2, r]
        first, least, most = end, 0.0, 0.0
        for k in range(rows.starts[r], rows.starts[r + 1]):
            j, value = rows.indices[k], rows.values[k]
            if fixed[j] == 1:
                lower, upper = lower - value, upper - value
            elif fixed[j] < 0 and value != 0:
                out.indices[end], out.values[end] = places[j], value
                least, most, end = least + min(value, 0.0), most + max(value, 0.0), end + 1
        miss = max(lower - most, least - upper, lower - upper, 0.0)
        if miss and cost == math.inf:
            return -1, 0.0
        if first == end or (lower <= least and upper >= most):
            constant += cost * miss if miss else 0.0
            end = first
            continue
        lower = lower if lower > least else -math.inf
        upper = upper if upper < most else math.inf
        if cost == math.inf:
            lower, upper = _simplify(out.values, first, end, lower, upper, least, most)
            if lower > upper:
                return -1, 0.0
        code = np.uint64(0)
        for k in range(first, end):
            code = (code + out.indices[k]) * np.uint64(0x9E3779B97F4A7C15)
            code = (code ^ code >> np.uint64(29)) + np.uint64(signed(out.values[k]))
        kept[0, count], kept[1, count], kept[2, count] = lower, upper, cost
        kept[3, count] = code * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(11)
        count += 1
        out.starts[count] = end
    return count, constant


@kernel
def merge_repeats(rows: Compressed, sides: Array, order: Array) -> int:
    """Give the bounds of hard rows with equal terms to the first of them, and free the others.
    `order` sorts the rows by their hashes. Returns how many were freed."""
    keeper, count = order[0], 0
    for place in range(1, order.size):
        r = order[place]
        ours, theirs = signed(rows.starts[r]), signed(rows.starts[keeper])
        length = rows.starts[r + 1] - ours
        is_same = sides[3, r] == sides[3, keeper] and length == rows.starts[keeper + 1] - theirs
        for k in range(length if is_same else 0):
            is_same &= rows.indices[ours + k] == rows.indices[theirs + k]
            is_same &= rows.values[ours + k] == rows.values[theirs + k]
        if is_same and sides[2, r] == sides[2, keeper] == math.inf:
            sides[0, keeper] = max(sides[0, keeper], sides[0, r])
            sides[1, keeper] = min(sides[1, keeper], sides[1, r])
            sides[0, r], sides[1, r] = -math.inf, math.inf
            count += 1
        elif not is_same or sides[2, r] == math.inf:
            keeper = r
    return count
