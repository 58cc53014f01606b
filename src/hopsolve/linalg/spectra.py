"""The extreme eigenvalues of symmetric operators."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hopsolve.core.arrays import Floats

Apply = Callable[[Floats], Floats]

LANCZOS_STEPS = 60
_SMALL = 64  # rows, up to which LAPACK starts no threads


def extremes(apply: Apply, size: int, confine: Apply = lambda v: v) -> tuple[float, float]:
    """The least and the largest, by Lanczos' method, within the subspace that `confine` projects
    onto. Zeros outside it do not count."""
    vector, previous = confine(np.sin(np.arange(1.0, size + 1) ** 2)), np.zeros(size)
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


def centred_extremes(matrix: Floats) -> tuple[float, float]:
    """Those of a symmetric matrix, among vectors that sum to zero."""
    size = len(matrix)
    if not 1 < size <= _SMALL:
        return extremes(lambda v: np.einsum("ij,j", matrix, v), size, lambda v: v - v.mean())
    rows, columns = np.indices((size, size - 1))  # Helmert's basis of them
    basis = ((rows <= columns) - rows * (rows == columns + 1)) / np.sqrt(
        (columns + 1) * (columns + 2)
    )
    values = np.linalg.eigvalsh(np.einsum("ia,ib", basis, np.einsum("ij,jb->ib", matrix, basis)))
    return float(values[0]), float(values[-1])
