"""Presolve under constraints: fix what is forced, and simplify the rows that are left."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.compressed import Compressed
from hopsolve.core.steps import CALL, Steps
from hopsolve.kernels import matrices, propagation, tidying
from hopsolve.linalg.system import System

_MOST_ROUNDS = 12  # later ones hardly fix anything


class Part(NamedTuple):
    """What is left of a system when some of its variables are fixed."""

    system: System
    fixed: Bits  # for each variable of the whole: 0, 1, or -1 where it is one of the part

    def lift(self, bits: Bits) -> Bits:
        whole = self.fixed.copy()
        whole[self.fixed < 0] = bits
        return whole

    def restrict(self, bits: Array) -> Array:
        return bits[self.fixed < 0]

    def then(self, inner: Part) -> Part:
        """A part of this part, as a part of the whole."""
        return Part(inner.system, self.lift(inner.fixed))


def _substitute(system: System, fixed: Bits) -> Steps[tuple[System, bool] | None]:
    """The system over its free variables, and whether another round may simplify it further."""
    is_free = fixed < 0
    places = is_free.cumsum(dtype=np.uint32) - is_free
    rows = Compressed.blank(system.rows.height, system.rows.values.size)
    sides = np.empty((4, rows.height))
    count, constant = tidying.shrink_rows(system.rows, system.sides, fixed, places, rows, sides)
    yield 10 * CALL + 5 * system.row_work
    if count < 0:
        return None
    rows, sides = rows.trimmed(count), sides[:, :count].copy()
    merged = count and tidying.merge_repeats(rows, sides, sides[3].argsort(kind="stable"))
    matrix, sign, linear = system.matrix, system.sign, system.linear
    if not is_free.all():
        constant += float(linear[fixed == 1].sum())
        linear, sign = linear[is_free], 1.0
        room = min(int(matrix.lengths[is_free].sum()), matrix.values.size)
        out = Compressed.blank(linear.size, room)
        constant += matrices.restrict(matrix, system.sign, fixed, places, out, linear)
        yield 8 * CALL + 3 * int(matrix.lengths[fixed != 0].sum())
        matrix = out.trimmed(linear.size)
    return System(matrix, sign, linear, system.offset + constant, rows, sides[:3]), bool(merged)


def _fix_unopposed(system: System, fixed: Bits) -> Steps[None]:
    """Give a variable the value that neither the objective nor any row can object to."""
    columns = system.columns
    is_floored, is_capped = (np.isfinite(side).take(columns.indices) for side in system.sides[:2])
    is_positive = columns.values > 0
    may_rise = ~columns.reduce(np.where(is_positive, is_capped, is_floored), np.logical_or)
    may_fall = ~columns.reduce(np.where(is_positive, is_floored, is_capped), np.logical_or)
    yield 15 * CALL + 4 * system.row_work
    if (may_rise | may_fall).any():
        least, most = system.extremes(1.0)
        fixed[may_rise & (most <= 0) & (fixed < 0)] = 1
        fixed[may_fall & (least >= 0) & (fixed < 0)] = 0
        yield 8 * CALL + 3 * system.matrix.values.size


def presolve(
    system: System, fixed: Bits | None = None, keeps_all: bool = False
) -> Steps[Part | None]:
    """The part that holds a best point with these variables fixed, or None if there is no
    feasible one. With `keeps_all`, the part holds every feasible point."""
    part = Part(system, np.full(system.size, -1, np.int8))
    fixed = part.fixed if fixed is None else fixed
    for turn in range(_MOST_ROUNDS):
        if (outcome := (yield from _substitute(part.system, fixed))) is None:
            return None
        system, has_merged = outcome
        part = part.then(Part(system, fixed))
        domains = system.domains()
        holds = propagation.propagate(domains)
        yield 10 * CALL + 6 * system.row_work + 3 * int(domains.counts[propagation.WORK])
        if not holds:
            return None
        fixed = domains.values
        if not keeps_all and not has_merged and turn < _MOST_ROUNDS - 1:
            yield from _fix_unopposed(system, fixed)
        if not has_merged and (fixed < 0).all():
            break
    return part
