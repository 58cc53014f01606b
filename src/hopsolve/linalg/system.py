"""A constrained program as the search sees it: minimised, and with rows of integers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Constraints
from hopsolve.core.forms import Dense, Form
from hopsolve.kernels import matrices, propagation, tidying
from hopsolve.kernels.propagation import Domains

_DENSE = 0.1  # the density from which adding a full row beats indexing


class Point(NamedTuple):
    """A state of a system, with how it ranks: by violation, then by objective."""

    rank: tuple[float, float]
    bits: Bits

    @property
    def is_feasible(self) -> bool:
        return self.rank[0] == 0

    @property
    def objective(self) -> float:
        return self.rank[1]


def transposed(matrix: Compressed, width: int) -> Compressed:
    out = Compressed.blank(width, matrix.indices.size)
    matrices.transpose(matrix, out)
    return out


def full_rows(square: Array) -> Compressed:
    """A square matrix as kernels take it: without indices."""
    starts = np.arange(len(square) + 1, dtype=np.uint32) * len(square)
    return Compressed(starts, np.empty(0, np.uint32), square.ravel())


@dataclass(frozen=True, eq=False)
class System:
    """Minimise `sign·x'·matrix·x + linear·x + offset`, plus what the soft rows cost.

    The offset is what fixed variables add. The user's own is left out, as it could swamp the rest.
    """

    matrix: Compressed  # as the user wrote it, and not copied
    sign: float
    linear: Floats
    offset: float
    rows: Compressed
    sides: Floats  # three rows: the lower bounds, the upper bounds, and the costs

    @classmethod
    def of(cls, form: Form, linear: Array, sign: int, stated: Constraints) -> System:
        size, linear = form.size, linear * float(sign)
        if isinstance(form, Dense) and np.count_nonzero(form.values) > _DENSE * size**2 > size:
            matrix = full_rows(form.values.astype(np.float64, copy=False))
        else:
            matrix = form.compressed()
            if 0 < matrix.values.size <= size and (matrix.owners() == matrix.indices).all():
                matrix, linear = Compressed.blank(size), linear + sign * form.diagonal()
        rows = stated.rows.with_values(stated.rows.values.copy())
        sides = np.array([stated.lower, stated.upper, stated.costs])
        sides[:2] += np.outer([-1, 1], stated.tolerances * stated.absorbed * ~stated.is_soft)
        tidying.make_whole(rows, *sides, stated.tolerances)
        return cls(matrix, float(sign), linear, 0.0, rows, sides)

    @property
    def size(self) -> int:
        return self.linear.size

    @property
    def lower(self) -> Floats:
        return self.sides[0]

    @property
    def upper(self) -> Floats:
        return self.sides[1]

    @property
    def costs(self) -> Floats:
        return self.sides[2]

    @property
    def is_linear(self) -> bool:
        return self.matrix.values.size == 0

    @property
    def is_dense(self) -> bool:
        return self.matrix.values.size > _DENSE * self.size**2

    @property
    def row_work(self) -> float:
        """The ticks of one pass over the rows and the variables."""
        return 2.0 * (self.rows.values.size + self.size) + 4.0 * self.rows.height

    @cached_property
    def columns(self) -> Compressed:
        return transposed(self.rows, self.size)

    def extremes(self, share: float) -> tuple[Floats, Floats]:
        """The least and the most that each variable adds when it is on, the soft rows apart, if
        it is charged with this share of each of its products."""
        least, most = self.linear.copy(), self.linear.copy()
        matrices.add_extremes(self.matrix, self.sign, share, least, most)
        return least, most

    def point(self, bits: Bits) -> tuple[Point, float]:
        """A state ranked, and the ticks that this took."""
        violation, objective, work = matrices.evaluate(
            self.matrix, self.sign, self.linear, self.rows, self.sides, bits
        )
        return Point((violation, objective + self.offset), bits), 3000 + work + self.size

    def domains(self) -> Domains:
        """Every variable free, and every hard row waiting to be propagated."""
        height = self.rows.height
        domains = Domains(
            *(self.rows, self.columns, self.sides),
            values=np.full(self.size, -1, np.int8),
            reach=np.zeros((height, 3)),
            trail=np.empty(self.size, np.uint32),
            queue=np.empty(height, np.uint32),
            is_queued=np.zeros(height, bool),
            counts=np.zeros(3, np.int64),
        )
        propagation.begin(domains)
        return domains

    def with_rows(self, rows: Array) -> System:
        """Only these rows, and no objective."""
        blank, sides = Compressed.blank(self.size), self.sides.take(rows, axis=1)
        return System(blank, 1.0, np.zeros(self.size), 0.0, self.rows.take(rows), sides)
