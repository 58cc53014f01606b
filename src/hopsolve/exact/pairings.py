"""Linear assignments and crossbars, by SciPy's exact routines."""

from __future__ import annotations

from typing import Any

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import CALL, GRACE, Island, Steps
from hopsolve.kernels.compiling import off_the_clock
from hopsolve.problems.pairings import Pairing
from hopsolve.problems.placement import NOWHERE

_DENSE = 10  # a table with this many cells to each listed pair is filled in, which is quicker
_BLOCK = 250  # rows that are solved together when there is no time for all


def dense_work(rows: int, columns: int) -> float:
    """On random costs; structured ones may take several times as long."""
    return 20 * CALL + 1.0 * rows * columns * min(rows, columns) ** 0.5


def cheapest_pairs(costs: Floats) -> tuple[Array, Array] | None:
    """None if infinite costs leave no full matching."""
    with off_the_clock():
        from scipy.optimize import linear_sum_assignment
    try:
        return linear_sum_assignment(costs)
    except ValueError:
        return None


def _allowed(problem: Pairing) -> tuple[Any, Any]:
    """The pairs as a SciPy matrix of their costs to minimise, and SciPy's routines for graphs."""
    with off_the_clock():
        from scipy.sparse import csgraph, csr_array
    is_allowed = slice(None) if problem.is_forbidden is None else ~problem.is_forbidden
    rows, columns = (part[is_allowed].astype(np.int32) for part in problem.pairs())
    costs = problem.costs[is_allowed] * float(problem.sign)
    costs += (np.ptp(costs) or 1) - costs.min() if costs.size else 0  # as zeros would be no edges
    return csr_array((costs, (rows, columns)), shape=(problem.size, problem.width)), csgraph


def _crowded(problem: Pairing, graph: Any, csgraph: Any, state: Array) -> list[str]:
    """Rows that have too few columns between them, or the other way round: all that alternating
    paths reach from one that a largest matching leaves out."""
    sides = list(zip(problem.axes, (problem.items, problem.places), strict=True))
    if problem.size > problem.width:
        graph, sides, partners = graph.T.tocsr(), sides[::-1], state
    else:
        partners = np.full(problem.width, NOWHERE)
        partners[state[state >= 0]] = np.flatnonzero(state >= 0)
    first = int(np.setdiff1d(np.arange(graph.shape[0]), partners)[0])
    steps = graph[:, partners >= 0].tocoo()
    ends = steps.row, partners[partners >= 0][steps.col]
    onwards = type(graph)((steps.data, ends), shape=(graph.shape[0],) * 2)
    reached = np.sort(csgraph.breadth_first_order(onwards, first, return_predecessors=False))
    members = reached, np.unique(graph[reached].indices)
    return [
        f"{word}[{labels[k]}]"
        for (word, labels), places in zip(sides, members, strict=True)
        for k in places.tolist()
    ]


def _state(problem: Pairing, pairs: tuple[Array, Array]) -> Array:
    state = np.full(problem.size, NOWHERE, np.int32)
    state[pairs[0]] = pairs[1]
    return state


def solve_pairing(problem: Pairing, island: Island) -> Steps[None]:
    """SciPy cannot be interrupted, so a table too large for the time left is solved in blocks."""
    size, width, state = problem.size, problem.width, problem.blank()
    if problem.keys is not None or problem.is_forbidden is not None:
        graph, csgraph = _allowed(problem)
        state = csgraph.maximum_bipartite_matching(graph, "column").astype(np.int32)
        island.offer(state)
        yield 100 * CALL + 100 * graph.nnz
        if not problem.is_full:
            island.proved = True
            return
        if np.count_nonzero(state >= 0) < min(size, width):
            island.conflict = _crowded(problem, graph, csgraph, state)
            return
        if size * width > max(_DENSE * graph.nnz, 1e6):
            island.offer(_state(problem, csgraph.min_weight_full_bipartite_matching(graph)))
            island.proved = True
            return
    costs = np.full(size * width, np.inf)
    costs[slice(None) if problem.keys is None else problem.keys] = problem.costs * problem.sign
    if problem.is_forbidden is not None:
        costs[
            problem.is_forbidden if problem.keys is None else problem.keys[problem.is_forbidden]
        ] = np.inf
    table = costs.reshape(size, width)
    yield 3 * CALL + 4 * table.size
    if dense_work(size, width) > island.remaining + GRACE:
        yield from _improve_blocks(table, state, island)
    elif (pairs := cheapest_pairs(table)) is not None:
        island.offer(_state(problem, pairs))
        island.proved = True


def _improve_blocks(table: Floats, state: Array, island: Island) -> Steps[None]:
    """Solve for some rows at a time, among their own columns and some free ones."""
    random, (size, width) = np.random.default_rng(island.seed()), table.shape
    if size <= width and table.max() < np.inf:  # each row in turn takes the best that is left
        state, taken = state.copy(), np.zeros(width)
        for row in range(size):
            state[row] = (table[row] + taken).argmin()
            taken[state[row]] = np.inf
            yield 2 * CALL + width
        island.offer(state)
    while island.remaining > 0:
        rows, state = random.permutation(size)[:_BLOCK], state.copy()
        free = random.permutation(np.setdiff1d(np.arange(width), state))[:_BLOCK]
        columns = np.append(state[rows][state[rows] >= 0], free)
        pairs = cheapest_pairs(table[np.ix_(rows, columns)])
        assert pairs is not None
        state[rows] = NOWHERE
        state[rows[pairs[0]]] = columns[pairs[1]]
        island.offer(state)
        yield dense_work(rows.size, columns.size) + 100 * (size + width)
