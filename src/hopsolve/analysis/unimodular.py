"""A sufficient test that a polytope has only 0-1 vertices."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Constraints

_MOST_ROUNDS = 30  # of stripping rows and columns in turn


def _signs(stated: Constraints, size: int) -> Any:
    """The hard rows that can bind, if each can be scaled to entries of ±1 and whole bounds."""
    rows = stated.rows
    least, most = rows.reduce(rows.values.clip(max=0)), rows.reduce(rows.values.clip(min=0))
    binds = np.array([stated.lower > least, stated.upper < most])
    kept = np.flatnonzero(binds.any(axis=0) & ~stated.is_soft & (rows.lengths > 0))
    rows = rows.take(kept)
    units = rows.reduce(np.abs(rows.values), np.maximum)
    bounds = np.where(binds, [stated.lower, stated.upper], 0)[:, kept]
    if np.fmod(bounds, units).any() or (np.abs(rows.values) != units.repeat(rows.lengths)).any():
        return None
    return rows.with_values(np.sign(rows.values)).to_scipy(size)


def _stripped(matrix: Any) -> Any:
    """Without the rows of one entry, or that repeat another or its negative."""
    rows = Compressed.from_scipy(matrix.tocsr().sorted_indices())
    rows = rows.take(np.flatnonzero(rows.lengths > 1))
    rows = rows.with_values(rows.values * rows.values[rows.starts[:-1]].repeat(rows.lengths))
    matrix = rows.to_scipy(matrix.shape[1])
    keys = rows.times(np.random.default_rng(0).random(matrix.shape[1]))
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    is_repeat = abs(matrix - matrix[firsts[kinds]]).sum(axis=1) == 0
    is_repeat[firsts] = False
    return matrix[np.flatnonzero(~is_repeat)]


def _is_two_coloured(matrix: Any) -> bool:
    """Whether each row has two entries, and the columns take two colours that differ just where a
    row's signs agree. Column j in the second colour is the node `j + width`."""
    if (np.diff(matrix.indptr) != 2).any():
        return False
    width, (tails, heads) = matrix.shape[1], matrix.indices.astype(np.intp).reshape(-1, 2).T
    crossing = width * (matrix.data[::2] == matrix.data[1::2])
    ends = np.append(tails, tails + width), np.append(heads + crossing, heads + width - crossing)
    graph = sparse.coo_array((np.ones(2 * tails.size), ends), shape=(2 * width, 2 * width))
    pieces = connected_components(graph, directed=False)[1]
    return bool((pieces[:width] != pieces[width:]).all())


def _is_intervals(matrix: Any) -> bool:
    """Whether each row is a run of ones."""
    firsts, ends = matrix.indptr[:-1], matrix.indptr[1:]
    spans = matrix.indices[ends - 1] - matrix.indices[firsts]
    return bool((matrix.data == 1).all() and (spans == ends - firsts - 1).all())


def is_proved_integral(stated: Constraints, size: int) -> bool:
    """Whether the bounds are whole and the rows totally unimodular. That survives transposing, and
    the stripping of rows, so the tests take turns on the rows and the columns."""
    if (matrix := _signs(stated, size)) is None:
        return False
    for turn in range(_MOST_ROUNDS):
        count, matrix = matrix.nnz, _stripped(matrix)
        if not matrix.nnz or _is_intervals(matrix) or _is_two_coloured(matrix):
            return True
        if turn and matrix.nnz == count:
            break
        matrix = matrix.T
    return False
