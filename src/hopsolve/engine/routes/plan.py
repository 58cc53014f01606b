"""What `auto` does with a tour or a path: a greedy tour, local search with kicks, and then ever
larger herds."""

from __future__ import annotations

from functools import partial
from math import inf

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, GRACE, Island, Plan, Steps, slowness
from hopsolve.engine.routes.atlas import Atlas
from hopsolve.engine.routes.chained import Chained
from hopsolve.engine.routes.herds import breed
from hopsolve.exact import routes
from hopsolve.kernels.assembly import Herd
from hopsolve.problems.tours import Route

_MOST_LISTED = 8  # cities, for several solutions to be enumerated from the program
_AT_ONCE, _QUICK_PROOF = 3e5, 1.5e8  # ticks of a proof: before any search, and with no time limit
_NODE_WORK = 3000  # a sweep is a search from each node
_FIRST_KICKS = 10  # sweeps, before the first herd
_LEAST_HERD, _LARGEST_HERD, _GROWTH = 10, 400, 3  # tours, and from one herd to the next
_HERD_WORK = 800  # times the tours and the nodes to the power of 1.4: a guess, until one has run
_HERD_NODES = 3e7  # of all its tours
_POINT_WORK, _ENTRY_WORK = 1000, 6  # of the steps of the set-up that cannot be cut short
_SKETCHED = 3000  # points, from which a tour along strips comes first


def plan_route(problem: Route, request: Request) -> Plan | None:
    if request.solutions > 1 and problem.size <= _MOST_LISTED:
        return None
    return partial(_plan, problem, request)


def _along_strips(problem: Route) -> Array:
    """A tour in the time of one sort, for limits that are too short for any other."""
    across, along = problem.lengths.values[:, 0], problem.lengths.values[:, -1]
    across, along = ((axis - axis.min()) / (np.ptp(axis) or 1) for axis in (across, along))
    strips = (across * (problem.size / 3) ** 0.5).astype(np.int32)
    return (2 * strips + np.where(strips & 1, 1 - along, along)).argsort().astype(np.int32)


def _plan(problem: Route, request: Request, island: Island) -> Steps[None]:
    proof = routes.proof_work(problem) if request.solutions == 1 else inf
    if proof < _AT_ONCE:
        yield from routes.prove(problem, island)
        return
    is_points = problem.lengths.metric is not None
    if is_points and problem.size > _SKETCHED and not problem.pins.size:
        island.announce(_along_strips(problem))
        yield 100 * problem.size
    set_up = _POINT_WORK * problem.size if is_points else _ENTRY_WORK * problem.size**2
    if set_up > island.remaining + 2 * GRACE:
        return
    atlas = Atlas(problem)
    yield atlas.set_up_work
    yield from atlas.find_candidates(island)
    search = _Search(atlas, request, island)
    yield from search.take((yield from atlas.greedy(island)))
    island.patience = max(1000 * _NODE_WORK * atlas.size, 1e8)
    yield from island.count_sweeps(_NODE_WORK * atlas.size)
    if request.start is not None and not problem.judge(request.start)[1]:
        yield from search.take(atlas.to_order(request.start))
    yield from search.kick(_FIRST_KICKS * island.sweep_work)
    if proof < (island.remaining / 2 if request.is_timed else _QUICK_PROOF):
        yield from routes.prove(problem, island)
        return
    if (arcs := (yield from routes.raise_bound(problem, island))) is not None:
        yield from search.try_out((yield from atlas.greedy(island, arcs=arcs)))
    if island.conflict is not None:
        return
    island.shared_plan = partial(_join, atlas, request, search.chained.order.copy())
    yield from search.run()


def _join(atlas: Atlas, request: Request, order: Array, island: Island) -> Steps[None]:
    search = _Search(atlas, request, island)
    yield from search.take(order)
    yield from search.run()


class _Search:
    """One island's best tour, and its ways to improve on it."""

    def __init__(self, atlas: Atlas, request: Request, island: Island) -> None:
        self.atlas, self.request, self.island = atlas, request, island
        self.chained, self._judging = Chained(atlas), 40 * CALL + 60 * atlas.size
        self._offered, self._due, self._herd_length = inf, 0.0, inf
        self._seen: set[float] = set()

    def _offer(self, is_forced: bool = False) -> Steps[None]:
        """Long tours improve in every slice, and take long to recheck."""
        island, length = self.island, self.chained.length
        is_due = is_forced or island.spent >= self._due or island.remaining < 20 * self._judging
        if is_due and length < self._offered:
            self._offered, self._due = length, island.spent + 10 * self._judging
            island.announce(self.atlas.to_state(self.chained.order))
            yield self._judging

    def take(self, order: Array) -> Steps[None]:
        """Go on from this tour, if it is better."""
        other = Chained(self.atlas)
        other.load(order)
        yield 10 * CALL + 20 * order.size
        if other.length < self.chained.length:
            self.chained = other
            yield from self._offer()

    def kick(self, work: float) -> Steps[None]:
        island, end = self.island, self.island.spent + work
        while island.remaining > 0 and (island.spent < end or not self.chained.is_settled):
            yield from self.chained.advance(island, island.remaining)
            yield from self._offer()
            if island.inbox and not self.atlas.problem.judge(state := island.inbox.pop())[1]:
                yield from self.take(self.atlas.to_order(state))
        yield from self._offer(is_forced=True)

    def try_out(self, order: Array) -> Steps[None]:
        """Give another tour as many kicks as the first had."""
        rival = _Search(self.atlas, self.request, self.island)
        yield from rival.take(order)
        yield from rival.kick(_FIRST_KICKS * self.island.sweep_work)
        yield from self.take(rival.chained.order)

    def _report(self, herd: Herd) -> Steps[None]:
        ranking = herd.lengths.argsort()
        self._herd_length = float(np.median(herd.lengths))
        if herd.lengths[ranking[0]] < self.chained.length - 1e-12 * abs(self.chained.length):
            yield from self.take(herd.orders[ranking[0]])
        for tour in ranking[: self.request.solutions * (self.request.solutions > 1)]:
            if herd.lengths[tour] not in self._seen:
                self._seen.add(herd.lengths[tour])
                self.island.offer(self.atlas.to_state(herd.orders[tour]))
                yield self._judging

    def _offer_neighbours(self) -> Steps[None]:
        """The best tour with two short stretches traded."""
        random, best = self.island.random, self.atlas.to_state(self.chained.order)
        for _ in range(min(4 * self.request.solutions, 4 * best.size)):
            state, first = best.copy(), random.randrange(best.size - 1)
            span = slice(first, first + 2 + random.randrange(2 + self.request.min_distance))
            state[span] = np.roll(state[span], random.choice((-1, 1)))
            self.island.offer(state)
            yield self._judging

    def run(self) -> Steps[None]:
        """A herd that the limit cuts short is wasted, so the last one is sized to end in time."""
        island, size = self.island, self.atlas.size
        most = min(_LARGEST_HERD, int(_HERD_NODES / size))
        count, each = (
            _LEAST_HERD,
            _HERD_WORK * size**1.4 * slowness(self.atlas.map.values.nbytes / 8),
        )
        while island.remaining > 0:
            affordable = island.remaining / each
            if affordable < (1 + _GROWTH) * 1.3 * count:
                count = int(min(affordable / 1.25, most))
            if not _LEAST_HERD <= count <= most:
                yield from self.kick(max(island.spent, _FIRST_KICKS * island.sweep_work))
                continue
            before, length = island.spent, self.chained.length
            yield from breed(self.atlas, island, count, self.chained.order, self._report)
            each = 1.15 * (island.spent - before) / count
            is_behind = self._herd_length > length + 1e-3 * abs(length)  # as on random matrices
            yield from self.kick((2.0 if is_behind else 0.05) * (island.spent - before))
            if self.request.solutions > 1:
                yield from self._offer_neighbours()
            count = min(_GROWTH * count, most)
