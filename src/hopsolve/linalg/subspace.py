"""A program's rows as equalities with slacks, and the subspace that they leave."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Constraints
from hopsolve.kernels.analog.algebra import Room, Subspace
from hopsolve.kernels.compiling import off_the_clock
from hopsolve.linalg.operators import sheet
from hopsolve.linalg.system import transposed

_MOST_PRODUCTS = 5e7  # for the rows' Gram matrix to be formed
_MOST_FILL = 2e9  # operations, for it to be factorised
_FEW_ROWS = 3  # conjugate gradients need no more passes than there are rows
_RIDGE = 1e-7  # added to its diagonal, for rows that depend on each other


class Equalities(NamedTuple):
    """`rows·v = targets`, over the variables and then the slacks, whose `costs` are those of soft
    rows."""

    rows: Compressed
    targets: Floats
    costs: Floats
    has_slack: Array  # for each row

    @classmethod
    def of(cls, stated: Constraints, size: int) -> Equalities:
        """An inequality becomes `a·v + k·w = b` with w from 0 to 1. One with only a lower bound is
        negated first. A soft row gets another slack for each side that it can pass."""
        signs = np.where(np.isinf(stated.upper) & np.isfinite(stated.lower), -1.0, 1.0)
        rows = stated.rows.with_values(stated.rows.values * signs.repeat(stated.rows.lengths))
        lower, upper = np.sort([stated.lower * signs, stated.upper * signs], axis=0)
        least, most = rows.reduce(rows.values.clip(max=0)), rows.reduce(rows.values.clip(min=0))
        targets = np.where(np.isinf(upper), most, upper)
        spans = np.where(lower < upper, targets - np.maximum(lower, least), 0)
        over, under = (
            (most - targets) * stated.is_soft,
            (lower - least).clip(min=0) * stated.is_soft,
        )
        kinds, owners = np.nonzero(np.array([spans, over, under]) > 0)
        values = np.array([spans, -over, under])[kinds, owners]
        costs = np.abs(values) * np.where(kinds > 0, stated.costs[owners], 0)
        columns = np.append(rows.indices, size + np.arange(owners.size))
        entries = np.append(rows.owners(), owners), columns, np.append(rows.values, values)
        has_slack = np.bincount(owners, minlength=len(stated)) > 0
        return cls(Compressed.of(len(stated), *entries), targets, costs, has_slack)


def _factorised(rows: Compressed, size: int) -> tuple[Compressed, Floats, Array] | None:
    """`rows·rows'` as `L·D·L'` in an order of the rows, unless that would fill in too far."""
    with off_the_clock():
        from scipy import sparse
        from scipy.sparse.csgraph import reverse_cuthill_mckee
        from scipy.sparse.linalg import splu
    matrix = rows.to_scipy(size)
    gram = sparse.csr_array(matrix @ matrix.T + _RIDGE * sparse.eye_array(rows.height))
    places = reverse_cuthill_mckee(gram, symmetric_mode=True).argsort()
    reaches = places - np.minimum.reduceat(places[gram.indices], gram.indptr[:-1])
    if (reaches.astype(float) ** 2).sum() > _MOST_FILL:
        return None
    factor = splu(
        gram.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True}
    )
    order = factor.perm_c.argsort()
    lower = Compressed.from_scipy(sparse.tril(factor.L, -1)).renumbered(order)
    return lower, factor.U.diagonal(), order


def subspace_of(rows: Compressed, targets: Floats, size: int, is_grid: bool = False) -> Subspace:
    """Disjoint rows need no factors, nor those of a permutation, which `is_grid` announces."""
    lengths = np.sqrt(rows.reduce(rows.values**2))
    rows, targets = rows.with_values(rows.values / lengths.repeat(rows.lengths)), targets / lengths
    columns, height = transposed(rows, size), rows.height
    is_exact = bool(is_grid or columns.lengths.max(initial=0) <= 1)
    factors = Compressed.blank(height), np.ones(height), np.arange(height)
    is_cheap = (columns.lengths.astype(float) ** 2).sum() < _MOST_PRODUCTS
    if not is_exact and height > _FEW_ROWS and is_cheap:
        factors = _factorised(rows, size) or factors
    shift = 0.5 / height if is_grid else 0.0
    return Subspace(rows, columns, targets, *factors, shift, is_exact)


def room_for(size: int, height: int) -> Room:
    return Room(sheet(size), sheet(size), *(sheet(height) for _ in range(4)))


def contradiction(rows: Compressed, targets: Floats, size: int, slack: Floats) -> Array | None:
    """Rows that are proved unable to hold together, each to within its `slack`, anywhere in the
    cube: what least squares leave of their targets weighs them into `0 = 1`."""
    with off_the_clock():
        from scipy.sparse.linalg import lsqr
    lengths = np.sqrt(rows.reduce(rows.values**2))
    lengths[lengths == 0] = 1
    rows, targets = rows.with_values(rows.values / lengths.repeat(rows.lengths)), targets / lengths
    weights = targets - rows.times(lsqr(rows.to_scipy(size), targets, atol=1e-14, btol=1e-14)[0])
    weights[np.abs(weights) < 1e-9 * np.abs(weights).max()] = 0
    errors = slack / lengths + 1e-14 * (rows.reduce(np.abs(rows.values)) + np.abs(targets))
    gap = (weights * targets).sum() - rows.weighted(weights, size).clip(min=0).sum()
    return np.flatnonzero(weights) if gap > (np.abs(weights) * errors).sum() else None
