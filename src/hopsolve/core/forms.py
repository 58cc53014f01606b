"""Square matrices as the user wrote them, for judging answers.

Nothing here calls BLAS, whose threads would defy `workers=1`, or any kernel of the search.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from operator import mul

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.errors import InputError
from hopsolve.core.limits import MAX_EXPANDED
from hopsolve.core.memory import check_room

LARGE_DENSE = 4000  # variables, from which each copy of a dense matrix counts
WIDENED = 60_000  # entries that are turned into float64 at a time, within the cache


@dataclass(frozen=True, eq=False)
class Sparse:
    """Entries in any order. Repeated positions add."""

    size: int
    rows: Array
    columns: Array
    values: Array

    @property
    def count(self) -> int:
        """Of the entries that are stored."""
        return self.values.size

    def _total(self, factors: Array) -> float:
        return float(np.einsum("k,k", self.values, factors.astype(np.float64)))

    def product(self, left: Array, right: Array) -> float:
        """left'·M·right, for vectors of integers."""
        if left.itemsize > 1:  # products of integer variables may not fit their type
            left = left.astype(np.float64)
        return self._total(left.take(self.rows) * right.take(self.columns))

    def cut(self, x: Array) -> float:
        """The sum of the entries whose row and column differ in x."""
        return self._total(x.take(self.rows) != x.take(self.columns))

    def diagonal(self) -> Floats:
        loops = (self.rows == self.columns).nonzero()
        return self._sums(self.rows[loops], self.values[loops])

    def margins(self) -> Floats:
        """Each row's sum plus its column's."""
        return self._sums(self.rows, self.values) + self._sums(self.columns, self.values)

    def total(self) -> float:
        return float(self.values.sum(dtype=np.float64))

    def _sums(self, places: Array, values: Array) -> Floats:
        return np.bincount(places, values, self.size).astype(np.float64, copy=False)

    def scaled(self, factor: float) -> Sparse:
        return Sparse(self.size, self.rows, self.columns, self.values * float(factor))

    def off_diagonal(self) -> Sparse:
        keep = self.rows != self.columns
        return Sparse(self.size, self.rows[keep], self.columns[keep], self.values[keep])

    def renumbered(self, places: Array, size: int) -> Sparse:
        return Sparse(size, places[self.rows], places[self.columns], self.values)

    def sparse(self) -> Sparse:
        return self

    def compressed(self) -> Compressed:
        return Compressed.of(self.size, self.rows, self.columns, self.values)


class ByRows(Sparse):
    """Entries row by row. Under constraints few variables are 1, and only their rows are read."""

    size: int
    matrix: Compressed

    def __init__(self, matrix: Compressed) -> None:
        self.__dict__.update(size=matrix.height, matrix=matrix, values=matrix.values)

    @cached_property
    def rows(self) -> Array:
        return self.matrix.owners()

    @cached_property
    def columns(self) -> Array:
        return self.matrix.indices.astype(np.intp)

    def product(self, left: Array, right: Array) -> float:
        used = left.nonzero()[0]
        return float((self.matrix.take(used).times(right) * left[used]).sum())

    def compressed(self) -> Compressed:
        return self.matrix


class Kronecker(Sparse):
    """The entry at `(i·m + a, j·m + b)` is `left[i, j]·right[a, b]`, where `right` is m by m.

    Its entries are written out only if something asks for them.
    """

    size: int
    left: Array
    right: Array

    def __init__(self, left: Array, right: Array) -> None:
        self.__dict__.update(size=len(left) * len(right), left=left, right=right)

    def __repr__(self) -> str:
        return f"<Kronecker: {len(self.left)} by {len(self.right)}>"

    @cached_property
    def _entries(self) -> Sparse:
        count = np.count_nonzero(self.left) * np.count_nonzero(self.right)
        if count > MAX_EXPANDED:
            raise InputError(
                f"this needs the program's {count:,} products one by one, which is past the limit "
                f"of {MAX_EXPANDED:,}; method='auto' does not"
            )
        a, b, width = Dense(self.left).sparse(), Dense(self.right).sparse(), len(self.right)
        rows = np.add.outer(a.rows * width, b.rows).ravel()
        columns = np.add.outer(a.columns * width, b.columns).ravel()
        return Sparse(self.size, rows, columns, np.outer(a.values * 1.0, b.values).ravel())

    count = property(lambda self: self.left.size + self.right.size)
    rows = property(lambda self: self._entries.rows)
    columns = property(lambda self: self._entries.columns)
    values = property(lambda self: self._entries.values)

    def factors(self, first: Array, second: Array) -> tuple[Array, Array]:
        """The two factors of each entry between two lists of variables."""
        (i, a), (j, b) = (np.divmod(each, max(len(self.right), 1)) for each in (first, second))
        return self.left[np.ix_(i, j)].ravel(), self.right[np.ix_(a, b)].ravel()

    def product(self, left: Array, right: Array) -> float:
        first, second = left.nonzero()[0], right.nonzero()[0]
        if first.size * second.size <= 4 * self.size:
            weights = np.outer(left[first] * 1.0, right[second]).ravel()
            return float(np.einsum("k,k,k", weights, *self.factors(first, second)))
        grids = (each.reshape(len(self.left), -1) * 1.0 for each in (left, right))
        across = np.einsum("ij,ia->ja", self.left, next(grids))
        return float((across * np.einsum("jb,ab->ja", next(grids), self.right)).sum())

    def diagonal(self) -> Floats:
        return np.outer(self.left.diagonal() * 1.0, self.right.diagonal()).ravel()


@dataclass(frozen=True, eq=False)
class Dense:
    values: Array

    @property
    def stored(self) -> Array:
        """The values, in whatever type they are kept."""
        return self.values

    @property
    def size(self) -> int:
        return len(self.stored)

    @property
    def count(self) -> int:
        return self.stored.size

    @property
    def is_large(self) -> bool:
        return self.size >= LARGE_DENSE and self.stored.dtype.kind == "f"

    def product(self, left: Array, right: Array) -> float:
        right = right.astype(np.float64)
        if not self.is_large:
            return float((np.einsum("ij,j->i", self.values, right) * left).sum())
        used = left.nonzero()[0]
        strips = np.array_split(used, 1 + used.size * self.size // WIDENED)
        inner = [np.einsum("ij,j->i", self.stored[rows].astype(float), right) for rows in strips]
        return float((np.concatenate(inner) * left[used]).sum())

    def cut(self, x: Array) -> float:
        return self.product(x, 1 - x) + self.product(1 - x, x)

    def diagonal(self) -> Floats:
        return self.stored.diagonal().astype(np.float64)

    def margins(self) -> Floats:
        return self.stored.sum(0, np.float64) + self.stored.sum(1, np.float64)

    def total(self) -> float:
        return float(self.stored.sum(dtype=np.float64))

    def scaled(self, factor: float) -> Dense:
        return Dense(np.multiply(self.stored, float(factor), dtype=np.float64))

    def off_diagonal(self) -> Dense:
        values = self.values.copy()
        np.fill_diagonal(values, 0)
        return Dense(values)

    def sparse(self) -> Sparse:
        rows, columns = np.divmod(np.flatnonzero(self.stored != 0), max(self.size, 1))
        values = self.stored[rows, columns]
        wide = np.promote_types(values.dtype, np.int32)  # float32 becomes float64
        return Sparse(self.size, rows, columns, values.astype(wide, copy=False))

    def compressed(self) -> Compressed:
        return Compressed.from_dense(self.values.astype(np.float64, copy=False))


class Narrow(Dense):
    """A large matrix that float32 holds exactly. It is widened only if something asks for that."""

    def __init__(self, stored: Array) -> None:
        self.__dict__["_stored"] = stored

    @property
    def stored(self) -> Array:
        return self.__dict__["_stored"]

    @cached_property
    def values(self) -> Array:
        check_room("a float64 copy of the matrix", 8 * self.count)
        return self.stored.astype(np.float64)


Form = Sparse | Dense


def exact_product(form: Form, left: Array, right: Array) -> int:
    """left'·M·right in unbounded integers, for whole numbers."""
    if left.itemsize > 1:  # the values of integer variables, whose products may be large
        left = left.astype(object)
    if isinstance(form, Kronecker):
        return exact_dot(*form.factors(left.nonzero()[0], right.nonzero()[0]))
    if isinstance(form, Dense):
        return exact_dot(form.values.ravel(), np.outer(left, right).ravel())
    return exact_dot(form.values, left[form.rows] * right[form.columns])


def exact_dot(values: Array, factors: Array) -> int:
    """The sum of the products of whole numbers. It is quick where the factors are signs."""
    if factors.itemsize > 1 or np.abs(values).max(initial=0) >= 2**63:
        return sum(map(mul, map(int, values.tolist()), map(int, factors.tolist())))
    terms = values.astype(np.int64) * factors
    return (int((terms >> 32).sum()) << 32) + int((terms & 0xFFFFFFFF).sum())
