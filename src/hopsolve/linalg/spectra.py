"""The eigenvalues of symmetric operators, within a subspace."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from hopsolve.core.arrays import Floats

Apply = Callable[[Floats], Floats]

LANCZOS_STEPS = 60  # enough for the extreme eigenvalues
_SMALL = 64  # rows, up to which BLAS and LAPACK start no threads


def probe_of(size: int) -> Floats:
    """A fixed vector that is as good as random."""
    return np.sin(np.arange(1.0, size + 1) ** 2)


def extremes(apply: Apply, size: int, confine: Apply = lambda v: v) -> tuple[float, float]:
    """The least and the largest, by Lanczos' method, within the subspace that `confine` projects
    onto. Zeros outside it do not count."""
    vector, previous = confine(probe_of(size)), np.zeros(size)
    diagonal: list[float] = []
    beside, noise = [float(np.sqrt((vector**2).sum()))], 1e-9
    while len(diagonal) < min(size, LANCZOS_STEPS) and beside[-1] > noise:
        vector = vector / beside[-1]
        image = apply(vector)
        diagonal.append(float((image * vector).sum()))
        noise = max(noise * (len(diagonal) > 1), 1e-7 * float(np.sqrt((image**2).sum())))
        vector, previous = confine(image - diagonal[-1] * vector - beside[-1] * previous), vector
        beside.append(float(np.sqrt((vector**2).sum())))
    if not diagonal:
        return 0.0, 0.0
    values = np.linalg.eigvalsh(np.diag(diagonal) + np.diag(beside[1:-1], -1))
    return float(values[0]), float(values[-1])


def modes(
    apply: Apply, size: int, confine: Apply, count: int | None = None
) -> tuple[Floats, Floats]:
    """The eigenvalues within the subspace, largest first, and their vectors as columns: all of
    them, or the first `count` by ARPACK's Lanczos method."""
    if count is None:
        shares, basis = np.linalg.eigh(confine(np.eye(size)))
        return _within(basis[:, shares > 0.5], apply)
    from scipy.sparse.linalg import LinearOperator, eigsh

    low, high = extremes(apply, size, confine)
    shift = (high - low or abs(low) or 1) - low  # which lifts them all above the zeros outside

    def lifted(v: Floats) -> Floats:
        return confine(apply(v := confine(v)) + shift * v)

    operator = LinearOperator((size, size), lifted, dtype=np.float64)
    values, vectors = eigsh(operator, count, which="LA", v0=confine(probe_of(size)), tol=1e-9)
    order = (-values).argsort()[: np.count_nonzero(values > (low + shift) / 2)]
    return values[order] - shift, vectors[:, order]


def _within(basis: Floats, apply: Apply) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(basis.T @ apply(basis))
    return values[::-1], basis @ vectors[:, ::-1]


@lru_cache(4)
def _centred_basis(size: int) -> Floats:
    """Helmert's, of the vectors that sum to zero."""
    rows, columns = np.indices((size, max(size - 1, 0)))
    steps = (rows <= columns) - rows * (rows == columns + 1)
    return steps / np.sqrt((columns + 1) * (columns + 2))


def centred_modes(matrix: Floats) -> tuple[Floats, Floats]:
    """Those of a symmetric matrix, among vectors that sum to zero."""
    return _within(_centred_basis(len(matrix)), matrix.__matmul__)


def centred_extremes(matrix: Floats) -> tuple[float, float]:
    size = len(matrix)
    if not 1 < size <= _SMALL:
        return extremes(lambda v: np.einsum("ij,j", matrix, v), size, lambda v: v - v.mean())
    basis = _centred_basis(size)
    values = np.linalg.eigvalsh(np.einsum("ia,ib", basis, np.einsum("ij,jb->ib", matrix, basis)))
    return float(values[0]), float(values[-1])
