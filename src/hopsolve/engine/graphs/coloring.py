"""What `auto` does with a colouring: a greedy one, a clique for a bound, then one colour fewer at
a time, on the core that has too many neighbours to be coloured last."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.graphs.colorers import Backtracking, Duet, Weighting
from hopsolve.exact.cliques import WIDEST, CliqueSearch
from hopsolve.kernels.coloring import first_fit
from hopsolve.linalg.adjacency import Peeling, induced, pass_work, patience
from hopsolve.problems.coloring import Coloring
from hopsolve.problems.edges import broken_edges
from hopsolve.problems.labelled import in_order_of_appearance

_MOST_CELLS = 2e8  # nodes times colours, for the local searches' tables
_MOST_PROVED = 20_000  # nodes, for backtracking
_PATIENCE = 100  # passes for each node


def _completed(graph: Compressed, order: Array, colors: Array) -> Array:
    first_fit(graph, order, colors, np.full(max(graph.height, colors.max(initial=0)) + 2, -1))
    return in_order_of_appearance(colors)


def plan_coloring(problem: Coloring, request: Request, island: Island) -> Steps[None]:
    graph = problem.adjacency
    peeling, sweep = Peeling.of(graph), pass_work(graph)
    colors = _completed(graph, peeling.order[::-1].copy(), np.full(graph.height, -1, np.int32))
    if request.start is not None and not problem.judge(request.start)[1]:
        colors = min(request.start, colors, key=lambda state: state.max(initial=-1))
    used = int(colors.max(initial=-1)) + 1
    if used <= (problem.colors or used):
        island.offer(colors)
    yield 30 * CALL + 15 * sweep
    clique = peeling.order[-1:]
    if used > 1 and peeling.cores[-1] <= WIDEST:
        search = CliqueSearch(graph, peeling, np.ones(graph.height), 0.5)
        yield search.set_up_work
        found = yield from search.run(island, 3e5 + 20 * sweep)
        clique = clique if found is None else found
    descent = _Descent(problem, request, peeling, colors, clique)
    island.patience = patience(graph, _PATIENCE)
    island.shared_plan = descent
    yield from island.count_sweeps(sweep)
    yield from descent(island)


@dataclass(frozen=True, eq=False)
class _Descent:
    """What all the islands share. Calling it runs one."""

    problem: Coloring
    request: Request
    peeling: Peeling
    colors: Array
    clique: Array

    def _try(
        self, island: Island, colors: Array, target: int, is_hopeless: bool
    ) -> Steps[Array | bool]:
        """A colouring with at most `target` colours, or whether it is proved that there is none."""
        whole, core, is_capped = (
            self.problem.adjacency,
            self.peeling.core(target),
            target == self.problem.colors,
        )
        graph, rest = (
            induced(whole, core),
            self.peeling.order[: whole.height - core.size][::-1].copy(),
        )

        def lifted(own: Array) -> Array:
            state = np.full(whole.height, -1, np.int32)
            state[core] = own
            return _completed(whole, rest, state)

        if core.size == 0:
            return lifted(core)
        if core.size * target > _MOST_CELLS:
            return is_hopeless
        # The smallest classes are the ones to give up.
        ranks = np.argsort(-np.bincount(colors[core]), kind="stable").argsort()
        start, sweep, begun = ranks[colors[core]], pass_work(graph), island.spent
        duet, weighting, fewest = (
            Duet(graph, target, start),
            Weighting(graph, target, start),
            np.inf,
        )
        proof = Backtracking(graph, target) if core.size <= _MOST_PROVED else None
        yield 40 * CALL + 8 * pass_work(whole)
        for turn in count():
            work = min(max((island.spent - begun) / 10, 10 * sweep, 50 * CALL), 3e7)
            for colorer, share in (
                (weighting, 0.6),
                (duet, 1.0),
                (proof, 1 / (1 + turn / 3) ** 0.8),
            ):
                found = None if colorer is None else (yield from colorer.run(island, share * work))
                if found is not None:
                    return lifted(found)
            if is_capped and duet.best[0] < fewest:
                fewest = duet.best[0]
                island.offer(lifted(duet.best[1]))
                yield 20 * CALL + 5 * pass_work(whole)
            is_hopeless = is_hopeless or (proof is not None and proof.has_refuted)
            if (is_hopeless and (turn > 5 or not is_capped)) or island.remaining <= 0:
                break
            if (
                island.inbox
                and not self.problem.judge(state := island.inbox.pop())[1]
                and state.max() < target
            ):
                return state
        return is_hopeless

    def _conflict(self, target: int) -> list[str]:
        """The edges of a clique that is too large, or else those of the core."""
        edges, is_inside = self.problem.edges, np.zeros(self.problem.size, bool)
        is_inside[
            self.clique[: target + 1] if self.clique.size > target else self.peeling.core(target)
        ] = True
        inside = is_inside[edges.rows] & is_inside[edges.columns]
        return ["colors", *broken_edges(self.problem.names, edges.rows, edges.columns, inside)]

    def __call__(self, island: Island) -> Steps[None]:
        colors, least, most = self.colors, self.clique.size, self.problem.colors
        island.bound = least
        while (used := int(colors.max(initial=-1)) + 1) > least or used > (most or used):
            target = min(used - 1, most or used)
            outcome = yield from self._try(island, colors, target, target < least)
            if outcome is False:
                return
            if outcome is True:
                if target == most:
                    island.conflict = self._conflict(target)
                    return
                island.bound = used
                break
            assert isinstance(outcome, np.ndarray)
            colors = outcome
            island.offer(colors)
            yield 20 * CALL + 5 * pass_work(self.problem.adjacency)
        if self.request.solutions > 1:
            yield from self._vary(island, used)
        island.proved = self.request.solutions == 1

    def _vary(self, island: Island, used: int) -> Steps[None]:
        """Offer other colourings with as many colours."""
        graph = self.problem.adjacency
        while island.remaining > 0 and graph.height * used <= _MOST_CELLS:
            start = np.random.default_rng(island.seed()).integers(used, size=graph.height)
            found = yield from Weighting(graph, used, start).run(
                island, 1e7 + 1000 * pass_work(graph)
            )
            if found is not None:
                island.offer(in_order_of_appearance(found))
            yield 30 * CALL + 5 * pass_work(graph)
