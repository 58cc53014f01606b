"""A program's objective as Gee's energy, and matrices that are only ever multiplied by."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from hopsolve.core.arrays import Floats, aligned_zeros
from hopsolve.core.compressed import Compressed
from hopsolve.core.errors import InputError
from hopsolve.core.forms import Dense, Form, Kronecker
from hopsolve.core.steps import slowness
from hopsolve.kernels.analog.algebra import WIDTH, Energy
from hopsolve.linalg.system import full_rows

_DENSE = 0.3  # the density from which full rows multiply sooner


def sheet(rows: int) -> Floats:
    """Zeros for the kernels of `kernels.analog`."""
    return aligned_zeros(rows * WIDTH, np.float64).reshape(rows, WIDTH)


def energy_of(form: Form, sign: float, linear: Floats) -> Energy:
    """With `T = -sign·(M + M')`. `linear` is i, with any slacks."""
    size, rights = form.size, np.empty((0, 1, 1))
    if isinstance(form, Kronecker) and size:
        left, right = form.left * -float(sign), form.right.astype(np.float64)
        terms = [(left, right), (left.T, right.T)]
        if np.array_equal(right, right.T):
            terms = [(left + left.T, right)]
        elif np.array_equal(left, left.T):
            terms = [(left, right + right.T)]
        matrix = Compressed.from_dense(np.concatenate([term[0] for term in terms]))
        rights = np.array([term[1] for term in terms])
        work = 0.5 * len(right) * (matrix.values.size + len(terms) * size)
        return Energy(matrix, rights, linear, size, work + 2 * size)
    if isinstance(form, Dense) and np.count_nonzero(form.values) > _DENSE * size**2:
        matrix = full_rows((form.values + form.values.T) * -float(sign))
    else:
        entries = form.sparse()
        ends = np.append(entries.rows, entries.columns), np.append(entries.columns, entries.rows)
        matrix = Compressed.of(size, *ends, np.tile(entries.values * -float(sign), 2)).tidied()
    return Energy(matrix, rights, linear, size, matrix.values.size * slowness(64 * size) + 2 * size)


class Operator:
    """A symmetric matrix that takes `@` with vectors and matrices, and is written out only by
    `toarray`. SciPy's iterative solvers accept it."""

    dtype = np.dtype(np.float64)
    __array_ufunc__ = None  # so that an array on the left leaves `@` to it

    def __init__(self, size: int, on_sheet: Callable[[Floats], Floats]) -> None:
        self.shape, self._on_sheet = (size, size), on_sheet

    def __repr__(self) -> str:
        return f"<Operator: {self.shape[0]:,} by {self.shape[0]:,}>"

    def __matmul__(self, given: Any) -> Floats:
        given, size = np.asarray(given, float), self.shape[0]
        if given.shape[:1] != (size,) or given.ndim > 2:
            raise InputError(f"{self!r} cannot be multiplied by an array of shape {given.shape}")
        columns = given[:, None] if given.ndim == 1 else given
        out = np.empty_like(columns)
        for first in range(0, columns.shape[1], WIDTH):
            part, room = columns[:, first : first + WIDTH], sheet(size)
            room[:, : part.shape[1]] = part
            out[:, first : first + WIDTH] = self._on_sheet(room)[:, : part.shape[1]]
        return out.reshape(given.shape)

    matvec = rmatvec = __matmul__

    def __rmatmul__(self, given: Any) -> Floats:
        return (self @ np.asarray(given).T).T

    def toarray(self) -> Floats:
        return self @ np.eye(self.shape[0])
