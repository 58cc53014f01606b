"""Products of matrices and sheets, and the projections onto the subspace and the polytope."""

from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.lanes import lanes_like, larger, largest, load, pack, store, where
from hopsolve.kernels.matrices import column_at

WIDTH = 8
PENDING, DONE, EMPTY = range(3)
_MOST_PASSES = 1000  # of conjugate gradients, for the subspace
_FLAT = 1e-10  # of the largest entry: the residual at which they end
_MOST_TRIALS = 60  # of a line search


class Energy(NamedTuple):
    """T is `matrix`, or if there are `rights`, the sum of the Kronecker products of each of those
    and of a left factor. The left factors stand one below the other in `matrix`."""

    matrix: Compressed
    rights: Array
    linear: Array
    size: int  # of the decision variables
    work: float  # the ticks of a product


class Subspace(NamedTuple):
    """`rows·v = targets`, with rows of length 1.

    `lower`, `pivots` and `order` factorise a matrix near `rows·rows'`. Its inverse, less `shift`
    in every entry, is the true one if `is_exact`, and otherwise a preconditioner.
    """

    rows: Compressed
    columns: Compressed
    targets: Array
    lower: Compressed
    pivots: Array
    order: Array
    shift: float
    is_exact: bool


class Room(NamedTuple):
    """Sheets for a projection to work in."""

    shifted: Array  # for each neuron
    direction: Array
    prices: Array  # for each row; they are kept as the next projection's start
    residuals: Array
    scaled: Array
    heading: Array


@helper
def at(sheet: Array, row: int) -> Any:
    return load(sheet, row * WIDTH, WIDTH)


@helper
def put(sheet: Array, row: int, value: Any) -> None:
    store(sheet, row * WIDTH, lanes_like(sheet, value, WIDTH))


@helper
def zero(sheet: Array) -> Any:
    return lanes_like(sheet, 0, WIDTH)


@helper
def magnitude(lanes: Any) -> Any:
    return larger(lanes, 0 - lanes)


@helper
def between(lanes: Any, low: float, high: float) -> Any:
    return 0 - larger(0 - larger(lanes, low), -high)


@helper
def decay(lanes: Any) -> Any:
    """exp(x) for x up to 0, to 7 digits. It levels off at -80."""
    x = larger(lanes, -80.0) * (1 / 1024)
    value = ((((x * (1 / 120) + 1 / 24) * x + 1 / 6) * x + 0.5) * x + 1) * x + 1
    for _ in range(10):
        value = value * value
    return value


@helper
def row_times(matrix: Compressed, row: int, sheet: Array) -> Any:
    first, total = signed(matrix.starts[row]), zero(sheet)
    for k in range(first, matrix.starts[row + 1]):
        total = total + at(sheet, signed(column_at(matrix, first, k))) * matrix.values[k]
    return total


@kernel
def pull_block(e: Energy, v: Array, out: Array, spare: Array, block: int) -> None:
    """`Tv + i` for the neurons of one row of the left factors."""
    terms, width = len(e.rights), e.rights.shape[1]
    for a in range(width):
        put(out, block * width + a, e.linear[block * width + a])
    for term in range(terms):
        row = term * (e.size // width) + block
        for b in range(width):
            total = zero(v)
            for k in range(e.matrix.starts[row], e.matrix.starts[row + 1]):
                total = total + at(v, signed(e.matrix.indices[k]) * width + b) * e.matrix.values[k]
            put(spare, b, total)
        for a in range(0, width, 2):  # two sums at once, to hide their latency
            other = min(a + 1, width - 1)
            one, two = at(out, block * width + a), at(out, block * width + other)
            for b in range(width):
                one = one + at(spare, b) * e.rights[term, a, b]
                two = two + at(spare, b) * e.rights[term, other, b]
            put(out, block * width + a, one)
            put(out, block * width + other, two)


@kernel
def pull(e: Energy, v: Array, out: Array, spare: Array) -> None:
    """The force `Tv + i`."""
    is_product = len(e.rights) > 0
    for block in range(e.size // e.rights.shape[1] if is_product else 0):
        pull_block(e, v, out, spare, block)
    for j in range(0 if is_product else e.size):
        put(out, j, row_times(e.matrix, j, v) + e.linear[j])
    for j in range(e.size, len(v)):
        put(out, j, e.linear[j])


@helper
def _precondition(p: Subspace, residuals: Array, out: Array) -> None:
    lower, total = p.lower, zero(out)
    for r in range(p.order.size):
        total = total + at(residuals, r)
        put(out, p.order[r], at(residuals, p.order[r]) - row_times(lower, r, out))
    for r in range(p.order.size):
        put(out, p.order[r], at(out, p.order[r]) * (1 / p.pivots[r]) - total * p.shift)
    for r in range(p.order.size - 1, -1, -1):
        for k in range(lower.starts[r], lower.starts[r + 1]):
            other = signed(lower.indices[k])
            put(out, other, at(out, other) - at(out, p.order[r]) * lower.values[k])


@kernel
def flatten(p: Subspace, v: Array, room: Room, offset: float) -> float:
    """Replace v by `Tval·v + offset·s`. Returns the ticks, or -1 if that does not converge, as
    where the rows contradict each other. Each lane stops well above its rounding errors, which the
    factors of dependent rows would magnify."""
    previous, size = zero(v), zero(v) + offset
    for j in range(0 if p.is_exact else len(v)):
        size = larger(magnitude(at(v, j)), size)
    for passes in range(_MOST_PASSES):
        worst = product = length = zero(v)
        for r in range(p.targets.size):
            put(room.residuals, r, row_times(p.rows, r, v) - offset * p.targets[r])
            worst = larger(magnitude(at(room.residuals, r)), worst)
        is_off = worst > size * (0.0 if p.is_exact else _FLAT)
        if not pack(is_off):
            return 30 + (2 * passes + 1) * (p.rows.values.size + p.lower.values.size + len(v))
        _precondition(p, room.residuals, room.scaled)
        for r in range(p.targets.size):
            product = product + at(room.residuals, r) * at(room.scaled, r)
        memory = where(previous > 0, product / previous, 0)
        for j in range(len(v)):
            step = row_times(p.columns, j, room.scaled)
            step = step + memory * at(room.direction, j) if passes else step
            put(room.direction, j, step)
            length = length + step * step
        previous = where(is_off & (length > 0), product, 0)
        share = where(previous > 0, product / length, 0)
        for j in range(len(v)):
            put(v, j, at(v, j) - share * at(room.direction, j))
        if p.is_exact:
            return 30 + 2 * (p.rows.values.size + len(v))
    return -1.0


@helper
def _line_search(u: Array, g: Array, slope: Any, curvature: Any, least: Any) -> tuple[Any, int]:
    """How far to go for the dual's slope to vanish, by Newton's method in a bracket, and the
    trials. Infinity if it never does. A curvature below `least` would send it so far that u lost
    its digits."""
    low, high = zero(u), zero(u) + np.inf
    step = where(slope > 0, where(curvature > least, slope / curvature, 1), 0)
    for trial in range(_MOST_TRIALS):
        left, curvature = slope, zero(u)
        for j in range(len(u)):
            moved = at(u, j) - step * at(g, j)
            held = between(moved, 0.0, 1.0)
            left = left + at(g, j) * (held - between(at(u, j), 0.0, 1.0))
            curvature = curvature + where(held == moved, at(g, j) * at(g, j), 0)
        is_off = (magnitude(left) > slope * 0.02) & (slope > 0)
        if not pack(is_off):
            return step, trial + 1
        low, high = where(left > 0, step, low), where(left > 0, high, step)
        newton = where(curvature > least, step + left / curvature, low)
        halved = where(high < np.inf, (low + high) * 0.5, step * 4)
        step = where(is_off, where((newton > low) & (newton < high), newton, halved), step)
    is_endless = (left > slope * 0.02) & (high == np.inf)
    return where(is_endless, where(left > 1e-12, np.inf, zero(u)), step), _MOST_TRIALS


@helper
def _is_refuted(p: Subspace, y: Array, room: Room) -> bool:
    """Whether the prices weigh the rows into one that no point of the cube meets."""
    gap = size = zero(y)
    for j in range(len(y)):
        gap = gap - larger(at(room.shifted, j) - at(y, j), 0.0)
    for r in range(p.targets.size):
        gap = gap - at(room.prices, r) * p.targets[r]
        size = size + magnitude(at(room.prices, r))
    return bool(pack(gap > size * 1e-9 + 1e-6))


@kernel
def project(
    p: Subspace, y: Array, v: Array, room: Room, tolerance: float, work: float
) -> tuple[int, float]:
    """Make v the point of the polytope that is nearest to y: `clip(y - rows'·prices)`, for the
    prices at which that meets the rows. They are found by conjugate gradients. Returns whether it
    is `DONE`, `PENDING` for want of work, or `EMPTY`, and the ticks."""
    rows, u, g = p.rows, room.shifted, room.direction
    for j in range(len(y)):
        put(u, j, at(y, j) - row_times(p.columns, j, room.prices))
        put(v, j, between(at(u, j), 0.0, 1.0))
    ticks, previous, passes = 30.0 + rows.values.size + len(y), zero(y), 0
    while True:
        worst = product = change = slope = curvature = length = zero(y)
        for r in range(p.targets.size):
            residual, free = (
                zero(y) - p.targets[r],
                zero(y) + 0.2 / (rows.starts[r + 1] - rows.starts[r]),
            )
            for k in range(rows.starts[r], rows.starts[r + 1]):
                j, value = signed(rows.indices[k]), rows.values[k]
                residual = residual + at(v, j) * value
                free = where(at(v, j) == at(u, j), free + value * value, free)
            scaled, worst = residual / free, larger(magnitude(residual), worst)
            product, change = product + scaled * residual, change + scaled * at(room.residuals, r)
            put(room.residuals, r, residual)
            put(room.scaled, r, scaled)
        ticks += 20 + 1.2 * rows.values.size + 4 * p.targets.size
        if not largest(worst) > tolerance:
            return DONE, ticks
        if passes % 8 == 7 and _is_refuted(p, y, room):
            return EMPTY, ticks
        if passes > 1 and ticks > work:
            return PENDING, ticks
        memory = where(previous > 0, larger((product - change) / previous, 0.0), 0)
        for r in range(p.targets.size):
            heading = at(room.scaled, r) + memory * at(room.heading, r)
            put(room.heading, r, where(worst > tolerance / 4, heading, 0))
            slope = slope + at(room.heading, r) * at(room.residuals, r)
        for j in range(len(y)):
            put(g, j, row_times(p.columns, j, room.heading))
            square = at(g, j) * at(g, j)
            curvature, length = curvature + where(at(v, j) == at(u, j), square, 0), length + square
        step, trials = _line_search(u, g, slope, curvature, length * 1e-9)
        if largest(step) == np.inf:
            return EMPTY, ticks + trials * len(y)
        for r in range(p.targets.size):
            put(room.prices, r, at(room.prices, r) + step * at(room.heading, r))
        for j in range(len(y)):
            put(u, j, at(u, j) - step * at(g, j))
            put(v, j, between(at(u, j), 0.0, 1.0))
        previous, passes = where(slope > 0, product, 0), passes + 1
        ticks += 30 + rows.values.size + (2 + 1.5 * trials) * len(y)


@kernel
def alternate(p: Subspace, v: Array, room: Room, tolerance: float, most: int) -> float:
    """Gee's way to some point of the polytope: project onto the subspace and clip, in turn.
    Returns the ticks."""
    ticks = 0.0
    for _ in range(most):
        ticks, worst = ticks + abs(flatten(p, v, room, 1.0)) + len(v), zero(v)
        for j in range(len(v)):
            held = between(at(v, j), 0.0, 1.0)
            worst = larger(magnitude(held - at(v, j)), worst)
            put(v, j, held)
        if largest(worst) <= tolerance:
            break
    return ticks
