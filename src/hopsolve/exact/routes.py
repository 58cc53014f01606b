"""Held and Karp's recursion for small tours and paths, and a bound for larger ones."""

from __future__ import annotations

from math import inf

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.exact.pairings import cheapest_pairs, dense_work
from hopsolve.kernels.recursions import extend_paths
from hopsolve.problems.tours import Route

LARGEST = 22  # cities of a tour, whose table takes 350 MB
_MOST_BOUNDING = 3e8  # ticks


def proof_work(problem: Route) -> float:
    size = problem.size + (not problem.is_closed)
    return 0.3 * size**2 * 2.0**size if size <= LARGEST else inf


def _closed_matrix(problem: Route) -> Floats:
    """With a path's depot, and infinity for the arcs that no tour may use."""
    matrix = np.pad(problem.matrix().astype(float), (0, int(not problem.is_closed)))
    np.fill_diagonal(matrix, inf)
    if not problem.lengths.is_symmetric:
        tails, heads = problem.pins.T
        kept = matrix[tails, heads]
        matrix[tails], matrix[:, heads] = inf, inf
        matrix[tails, heads] = kept
    return matrix


def prove(problem: Route, island: Island) -> Steps[None]:
    if problem.size <= 1:
        island.offer(problem.blank())
        island.proved = True
        return
    arrivals = np.ascontiguousarray(_closed_matrix(problem).T)
    home, pins = len(arrivals) - 1, np.zeros(len(arrivals), np.int64)
    if problem.lengths.is_symmetric:
        np.bitwise_or.at(pins, problem.pins, 1 << problem.pins[:, ::-1].astype(np.int64))
    costs, first, each = np.empty((1 << home, home)), 0, 0.6 * (home + 1) ** 2
    while first < len(costs):
        if island.remaining <= 0 < first:
            return
        end = min(first + 1 + int(island.slice / each), len(costs))
        extend_paths(arrivals, pins, costs, first, end)
        yield 10 * CALL + (end - first) * each
        first = end
    cycle, visited = [home], len(costs) - 1
    while visited:  # back from home; a pinned city that is still to come must come now
        totals, due = costs[visited] + arrivals[cycle[-1], :home], int(pins[cycle[-1]]) & visited
        cycle.append(due.bit_length() - 1 if due and len(cycle) > 1 else int(totals.argmin()))
        if totals[cycle[-1]] == inf:
            island.conflict = _conflict(problem)
            return
        visited &= ~(1 << cycle[-1])
    island.offer(problem.from_cycle(np.array(cycle[::-1])))
    island.proved = True


def raise_bound(problem: Route, island: Island) -> Steps[tuple[Array, Array] | None]:
    """Each city is left once and reached once. With one-way distances that is often nearly all
    there is to a tour, so the cheapest such arcs are returned too."""
    lengths, work = problem.lengths, dense_work(problem.size, problem.size)
    if lengths.scale.peak == 0:
        island.bound = 0.0
    if lengths.is_symmetric or work > min(island.remaining / 3, _MOST_BOUNDING):
        return None
    matrix = _closed_matrix(problem)
    if (arcs := cheapest_pairs(matrix)) is None:
        island.conflict = _conflict(problem)
    else:
        island.bound = float(matrix[arcs].sum())
    yield work
    return arcs


def _conflict(problem: Route) -> list[str]:
    ends = [
        name for name, city in zip(("start", "end"), problem.ends, strict=True) if city is not None
    ]
    return ["city", "edge", *["fixed"] * bool(problem.fixed.size), *ends]
