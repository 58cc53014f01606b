"""Guessing the constraints that were folded into a network as penalties.

A penalty on `Σx = k` couples all its variables, strongly and alike, so it shows as a clique of the
strongest couplings. Local minima then tell k. Nothing rests on the guess being right: it only gives
a rival search better moves, and each of that one's answers is judged on the true objective.
"""

from __future__ import annotations

from math import inf
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Block, BlockNames, Constraints
from hopsolve.core.forms import ByRows
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels import covering
from hopsolve.linalg.network import Network
from hopsolve.problems.program import Program

# A strong coupling, beside its neurons' strongest. Rows may overlap, or have unequal weights.
_STRONG = 0.9, 0.45, 0.2
_WORTH_MORE = 1.1  # times as many couplings that weaker ones must explain, to be preferred
_MOST_ROWS = 4.5  # for each variable; a sudoku has four
_FULL = 0.75  # the share of their k that one-hot rows hold at a local minimum, at least
_ALIKE = 0.01  # rows that are this much less full than others are only capped
_STEADY = 0.02  # how far the count of a cardinality row may stray, beside k


class _Rows(NamedTuple):
    members: Compressed
    totals: Floats
    is_exact: Array

    @property
    def held(self) -> int:
        """How many variables the equalities hold, with repeats."""
        return int(self.members.lengths[self.is_exact].sum())

    @property
    def pairs(self) -> float:
        """How many couplings the equalities explain."""
        lengths = self.members.lengths[self.is_exact] * 1.0
        return float((lengths * (lengths - 1)).sum())


def _couplings(network: Network) -> Compressed:
    """Q, with each product in both of its places, and no linear terms."""
    size, (indptr, indices, weights) = network.size - 1, network.arrays
    assert indices is not None
    rows = Compressed(indptr, indices, weights).trimmed(size)
    return rows.keep(rows.indices < size)


def _strong(matrix: Compressed, peaks: Floats, share: float) -> Compressed:
    floors = share * np.where(peaks > 0, peaks, inf)
    is_strong = matrix.values >= floors.repeat(matrix.lengths)
    return matrix.keep(is_strong & (matrix.values >= floors.take(matrix.indices)))


def _cliques(graph: Compressed) -> Compressed | None:
    room = int(_MOST_ROWS * graph.height)
    cliques, is_covered = Compressed.blank(room, room), np.zeros(graph.indices.size, np.bool_)
    cliques.values[:] = 1
    count = covering.cover_with_cliques(
        graph, is_covered, np.zeros(graph.height, int), *cliques[:2]
    )
    return cliques.trimmed(count) if count > 0 else None


def _rows(cliques: Compressed, minima: Array) -> _Rows:
    """The cliques that the minima, best first, treat as rows. Those of one length go together."""
    counts = np.add.reduceat(minima[cliques.indices], cliques.starts[:-1].astype(int), dtype=float)
    kinds = np.unique(cliques.lengths, return_inverse=True)[1]

    def alike(values: Array) -> Floats:
        return (np.bincount(kinds, values.mean(axis=1)) / np.bincount(kinds))[kinds]

    is_single = alike(counts <= 1) >= _FULL
    totals = np.where(is_single, 1, counts[:, 0])
    is_steady = abs(counts - totals[:, None]).mean(axis=1) <= 0.5 + _STEADY * totals
    is_counted = is_steady & (totals > 1) & (cliques.lengths > totals + 4)
    is_single &= cliques.lengths > 2
    fill = alike(counts).clip(max=1) * is_single
    is_exact = is_counted | (fill >= max(_FULL, fill.max() - _ALIKE))
    kept = np.flatnonzero(is_single | is_counted)
    return _Rows(cliques.take(kept), totals[kept], is_exact[kept])


def _conflicts(matrix: Compressed, minima: Array) -> _Rows | None:
    """Where every coupling keeps two variables apart, as in an independent set."""
    if (matrix.values < 0).any():
        return None
    owners = matrix.owners()
    ends = np.column_stack([owners, matrix.indices])[owners < matrix.indices].astype(np.uint32)
    if minima[ends, 0].all(axis=1).any():
        return None
    pairs = Compressed(
        np.arange(0, ends.size + 1, 2, dtype=np.uint32), ends.ravel(), np.ones(ends.size)
    )
    return _Rows(pairs, np.ones(len(ends)), np.zeros(len(ends), np.bool_))


def minima_of(island: Island, network: Network) -> Steps[Array]:
    """A column for each of a few local minima, best first."""
    words = network.random(island)
    yield from network.descend(island, words)
    ranking = np.array((yield from network.measure(words)).ranking(), np.uint64)
    return ((words[:-1] ^ words[-1])[:, None] >> ranking & np.uint64(1)).astype(np.int8)


def recover(network: Network, minima: Array) -> Steps[Program | None]:
    """A program that differs from the network's energy by a constant wherever its rows hold."""
    matrix = _couplings(network)
    peaks, work = matrix.reduce(matrix.values, np.maximum), 30 * CALL + 8 * matrix.values.size
    yield work
    best = None
    for share in _STRONG:
        strong = _strong(matrix, peaks, share)
        cliques = _cliques(strong)
        yield work
        rows = None if cliques is None else _rows(cliques, minima)
        if rows is not None and rows.pairs > _WORTH_MORE * (best.pairs if best else 0):
            best = rows
        if (best and best.held >= 2 * peaks.size) or strong.values.size == matrix.values.size:
            break
    if best is None or best.held < peaks.size / 2:
        if (best := _conflicts(matrix, minima)) is None:
            return None
        matrix = Compressed.blank(matrix.height)
    else:
        matrix = _without(matrix, best)
    yield 3 * work
    count = best.totals.size
    bounds = np.where(best.is_exact, best.totals, -inf), best.totals, np.full(count, inf)
    stated = Constraints(
        best.members.tidied(), *bounds, BlockNames([Block("row", (range(count),))])
    )
    return Program(ByRows(matrix), -network.sums[0, :-1], constraints=stated)


def _without(matrix: Compressed, rows: _Rows) -> Compressed:
    """A cardinality row's usual coupling adds a constant, and a one-hot row's add nothing."""
    levels, matrix = np.full(rows.totals.size, inf), matrix.with_values(matrix.values.copy())
    for row in np.flatnonzero(rows.totals > 1).tolist():
        members = rows.members.indices[rows.members.span(row)]
        some = matrix.take(members[:9])
        levels[row] = np.median(some.values[np.isin(some.indices, members)])
    covering.lower_cliques(matrix, rows.members, levels, np.zeros(matrix.height, int))
    return matrix.keep(matrix.values != 0)
