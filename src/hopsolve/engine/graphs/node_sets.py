"""What `auto` does with independent sets, vertex covers and cliques."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.compressed import Compressed
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.graphs.sets import search_sets
from hopsolve.exact.cliques import WIDEST, CliqueSearch
from hopsolve.inputs.numbers import scale_of
from hopsolve.linalg.adjacency import Peeling, adjacency, complement, induced, pass_work
from hopsolve.presolve.fixing import Part
from hopsolve.problems.sets import Clique, IndependentSet, VertexCover

_MOST_SEARCHED = 4000  # nodes of a graph's densest core, whose complement is built


class _View(NamedTuple):
    """Some of the problem's nodes as those of an independent set, or of its complement."""

    nodes: Array
    others: Bits  # the rest of that set
    flips: int = 0
    is_sound: bool = True

    def lift(self, bits: Array) -> Bits:
        state = self.others.copy()
        state[self.nodes] = bits
        return state ^ np.int8(self.flips)

    def restrict(self, bits: Array) -> Array:
        return bits[self.nodes] ^ np.int8(self.flips)


def _report(work: float, proves: bool, island: Island, bits: Bits, is_proved: bool) -> Steps[None]:
    island.announce(bits)
    island.proved = is_proved and proves
    yield 20 * CALL + work


def _search(
    island: Island, graph: Compressed, weights: Array, view: _View, request: Request
) -> Steps[None]:
    island.view = view
    start = None if request.start is None else view.restrict(request.start)
    report = partial(_report, 3 * pass_work(graph), request.solutions == 1)
    yield 10 * CALL + 6 * pass_work(graph)
    yield from search_sets(
        island, graph, weights.astype(np.float64), report, start, request.solutions > 1
    )


def plan_independent(
    problem: IndependentSet | VertexCover, request: Request, island: Island
) -> Steps[None]:
    view = _View(
        np.arange(problem.size), np.zeros(problem.size, np.int8), isinstance(problem, VertexCover)
    )
    yield from _search(
        island, problem.adjacency, problem.weights * ~problem.is_looped, view, request
    )


def plan_pairs(part: Part, request: Request, island: Island) -> Steps[None] | None:
    """For a presolved program that is an independent set or a cover, and otherwise None."""
    system, rows = part.system, part.system.rows
    if not (system.is_linear and (rows.lengths == 2).all() and (rows.values == 1).all()):
        return None
    for flips, sides in enumerate(([-np.inf, 1, np.inf], [1, np.inf, np.inf])):
        if np.equal(system.sides.T, sides).all():
            graph = adjacency(system.size, rows.indices[::2], rows.indices[1::2])
            view = _View(np.flatnonzero(part.fixed < 0), part.fixed ^ np.int8(flips), flips)
            return _search(island, graph, system.linear * (2 * flips - 1), view, request)
    return None


def plan_clique(problem: Clique, request: Request, island: Island) -> Steps[None]:
    """Branch and bound settles most sparse graphs at once. Local search has the densest core."""
    size, useful = problem.size, np.flatnonzero(problem.weights > 0)
    graph = problem.adjacency if useful.size == size else induced(problem.adjacency, useful)
    weights, sweep = problem.weights[useful].astype(np.float64), pass_work(graph)
    yield 10 * CALL + 6 * sweep
    is_sparse = graph.indices.size < 0.2 * useful.size**2 or useful.size > _MOST_SEARCHED
    core, prove, record = np.arange(useful.size), None, 0.0
    if useful.size == 0:
        yield from _report(0, request.solutions == 1, island, problem.blank(), True)
        return
    if is_sparse:
        peeling = Peeling.of(graph)
        yield 10 * CALL + 4 * sweep
    if is_sparse and peeling.cores[-1] <= WIDEST:
        search = CliqueSearch(graph, peeling, weights, scale_of(weights).margin())

        def prove(island: Island, work: float, known: float) -> Steps[bool]:
            nonlocal record
            nodes, view = (yield from search.run(island, work, known)), island.view
            if nodes is not None:
                record, island.view = float(weights[nodes].sum()), None
                island.offer(np.bincount(useful[nodes], minlength=size).astype(np.int8))
                island.view = view
            island.proved = search.is_done and request.solutions == 1
            yield 10 * CALL + sweep
            return island.proved

        yield search.set_up_work
        if (yield from prove(island, 2e6 + 30 * sweep, 0.0)):
            return
    if is_sparse:
        core = peeling.core(record / weights.max() - 1)[-_MOST_SEARCHED:]
        graph = induced(graph, core)
    if island.remaining < 10 * core.size**2 and record:
        return
    island.view = view = _View(useful[core], problem.blank())
    start = None if request.start is None else view.restrict(request.start)
    apart = complement(graph)
    yield 10 * CALL + 8 * core.size**2
    report = partial(_report, sweep, request.solutions == 1 and core.size == useful.size)
    yield from search_sets(
        island, apart, weights[core], report, start, request.solutions > 1, prove
    )
    while prove is not None and not island.proved and island.remaining > 0 and not search.is_done:
        yield from prove(island, 1e7, record)
