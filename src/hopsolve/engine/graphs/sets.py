"""The search for a heavy independent set, which cliques, covers and conflict rows all come to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from math import inf

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.graphs.walkers import Annealer, TabuWalker, Walker, WeightingWalker
from hopsolve.exact.cliques import WIDEST, CliqueSearch
from hopsolve.inputs.numbers import scale_of
from hopsolve.kernels import cores, graphs, sets
from hopsolve.linalg.adjacency import Peeling, complement, induced, pass_work, patience
from hopsolve.presolve.sets import Kernel, shrink

_SMALL_PART = 60  # nodes of a component that is solved exactly at once
_DENSE = 0.04  # from which tabu search may look at every node in each step
_MOST_WEIGHTED = 2_000_000  # entries of the adjacency, for the weighting search
_PATIENCE = 60  # passes for each node

# It is given an island, a set and whether that is proved the best, and reports them.
Report = Callable[[Island, Bits, bool], Steps[None]]


def _proof(graph: Compressed, weights: Floats, margin: float) -> CliqueSearch:
    apart = complement(graph)
    return CliqueSearch(apart, Peeling.of(apart), weights, margin)


def _solve_small_parts(island: Island, kernel: Kernel, margin: float) -> Steps[Kernel]:
    graph, size = kernel.graph, kernel.graph.height
    members, starts = np.empty((2, size + 1), np.uint32)
    count = graphs.components(
        graph.padded(size + 1).starts, graph.indices, members, starts, np.zeros(size + 1, np.uint8)
    )
    yield 5 * CALL + 2 * pass_work(graph)
    sizes, is_left = np.diff(starts[: count + 1]), np.ones(size, bool)
    taken, end = [kernel.nodes[:0]], island.spent + island.remaining / 4
    gained = 0.0
    for part in np.flatnonzero(sizes <= _SMALL_PART).tolist() if count > 1 else ():
        nodes = np.sort(members[starts[part] : starts[part + 1]])
        rows = graph.take(nodes)
        own = rows._replace(indices=nodes.searchsorted(rows.indices).astype(np.uint32))
        search = _proof(own, kernel.weights[nodes], margin / count)
        yield search.set_up_work
        best = yield from search.run(island, 1e6)
        if search.is_done and best is not None:
            is_left[nodes], gained = False, gained + kernel.weights[nodes[best]].sum()
            taken.append(kernel.nodes[nodes[best]])
        if island.spent > end:
            break
    if is_left.all():
        return kernel
    left, deferred = np.flatnonzero(is_left), np.concatenate([*taken, kernel.deferred])
    rest = induced(graph, left), kernel.weights[left], kernel.nodes[left]
    return Kernel(*rest, kernel.whole, deferred, kernel.gained + gained)


def search_sets(
    island: Island,
    graph: Compressed,
    weights: Floats,
    report: Report,
    start: Bits | None = None,
    is_varied: bool = False,
    prove: Callable[[Island, float, float], Steps[bool]] | None = None,
) -> Steps[None]:
    """If `is_varied`, every set that a turn ends with is reported. `prove` takes some work and the
    best weight, and returns whether the search may end; by default it is branch and bound here."""
    margin = scale_of(weights).margin()
    kernel = yield from shrink(island, graph, weights)
    if kernel.nodes.size:
        kernel = yield from _solve_small_parts(island, kernel, margin)
    island.facts["left"] = kernel.nodes.size, kernel.graph.indices.size // 2
    if kernel.nodes.size == 0:
        yield from report(island, kernel.lift(np.zeros(0, np.int8)), True)
        return
    search = _Search(kernel, margin, report, start, is_varied)
    island.patience = patience(kernel.graph, _PATIENCE)
    island.shared_plan = search
    yield from island.count_sweeps(pass_work(kernel.graph))
    yield from search(island, prove, leads=True)


@dataclass(eq=False)
class _Turns:
    make: Callable[[], Walker]
    due: float
    weight: float = 0.0  # of its own best set


@dataclass(frozen=True, eq=False)
class _Search:
    """What all the islands share. Calling it runs one."""

    kernel: Kernel
    margin: float
    report: Report
    start: Bits | None
    is_varied: bool

    def _greedy(self, given: Array | None) -> Bits:
        """As much of a set of the whole graph as is independent, and then whatever fits."""
        graph, weights = self.kernel.graph, self.kernel.weights
        merits = weights / (graph.lengths + 1)
        order = np.argsort(
            -merits - (0 if given is None else given[self.kernel.nodes] * 2 * merits.max()),
            kind="stable",
        )
        chosen = np.zeros(graph.height, np.int8)
        cores.fill(graph, order, chosen)
        return chosen

    def _walkers(self) -> list[_Turns]:
        graph, weights = self.kernel.graph, self.kernel.weights
        size, entries, sweep = graph.height, graph.indices.size, pass_work(graph)
        kinds: list[tuple[Callable[..., Walker], float]] = [(Annealer, 0.0)]
        if size <= 300 or entries > _DENSE * size**2:
            kinds = [(TabuWalker, 0.0), *kinds, (partial(TabuWalker, tires=True), 30 * sweep)]
        if entries <= _MOST_WEIGHTED:
            kinds.append((WeightingWalker, 30 * sweep))
        return [_Turns(cache(partial(kind, graph, weights)), due) for kind, due in kinds]

    def __call__(
        self,
        island: Island,
        prove: Callable[[Island, float, float], Steps[bool]] | None = None,
        leads: bool = False,
    ) -> Steps[None]:
        kernel, (graph, weights), begun = self.kernel, self.kernel[:2], island.spent
        sweep, stack = pass_work(graph), np.empty(graph.height, np.uint32)
        best, walkers = self._greedy(self.start), self._walkers()
        record = float(weights[best == 1].sum())
        yield from self.report(island, kernel.lift(best), False)
        proof = cache(partial(_proof, graph, weights, self.margin))
        proof_due = 0.0 if prove else inf
        if prove is None and leads and graph.height <= WIDEST:
            proof_due = 0.0 if graph.height < 100 else 2e6 + 60 * graph.height**2
        while island.remaining > 10 * sweep:
            work = max((island.spent - begun) / 6, 12 * sweep, 100 * CALL)
            work, before = min(work, island.remaining, max(4e8, 400 * sweep)), island.spent
            turns, is_proved = min(walkers, key=lambda turns: turns.due), False
            found = best
            if island.inbox:
                found = self._greedy(island.inbox.pop())
            elif proof_due > turns.due:
                found = yield from turns.make().run(island, work, best)
                turns.weight = float(weights[found == 1].sum())
                turns.due += (island.spent - before) * (1 if turns.weight >= record else 3)
            elif prove is not None:
                if (yield from prove(island, work, kernel.gained + record)):
                    return
                proof_due += 3 * (island.spent - before)
            else:
                nodes = yield from proof().run(island, work, record)
                found = (
                    best
                    if nodes is None
                    else np.bincount(nodes, minlength=best.size).astype(np.int8)
                )
                is_proved = proof().is_done
                proof_due += (island.spent - before) * (1.5 if proof().progress > 0.6 else 12)
            if self.is_varied:
                yield from self.report(island, kernel.lift(found), False)
            sets.merge(graph, weights, best, found.copy(), stack)
            total = float(weights[best == 1].sum())
            yield 15 * CALL + sweep
            if total > record + self.margin / 2 or is_proved:
                record = total
                yield from self.report(island, kernel.lift(best), is_proved)
            if is_proved:
                return
