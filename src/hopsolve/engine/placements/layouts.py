"""What `auto` does with a quadratic assignment or a matching of graphs."""

from __future__ import annotations

from functools import partial
from math import perm

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, GRACE, Island, Plan, Steps
from hopsolve.engine.placements.evolution import evolve
from hopsolve.engine.placements.seeding import relaxed_seeds, seeds_for
from hopsolve.engine.placements.swaps import Swaps
from hopsolve.linalg.factors import Factors
from hopsolve.problems.layouts import GraphMatching, Layout
from hopsolve.problems.placement import NOWHERE

_MOST_LISTED, _MOST_BITS = 50_000, 400  # answers, and bits: so small a program is searched whole
_SET_UP = 40  # ticks for each entry of the matrices


def plan_layout(problem: Layout, request: Request) -> Plan | None:
    fewer, more = sorted((problem.size, problem.width))
    pinned = len(problem.fixed)
    is_small = (
        problem.bit_count <= _MOST_BITS and perm(more - pinned, fewer - pinned) <= _MOST_LISTED
    )
    return None if is_small else partial(_plan, problem, request)


class _Free:
    """The items and places that are not pinned, with the two sides traded if places are fewer."""

    def __init__(self, problem: Layout) -> None:
        self._problem, self._is_turned = problem, problem.size > problem.width
        flow, distance, stated, _ = problem.products
        flow, distance = (np.asarray(each, float) for each in (flow, distance))
        linear = np.zeros((problem.size, problem.width)) if stated is None else stated * 1.0
        held, taken = problem.fixed.T
        self._items, self._places = np.arange(problem.size), np.arange(problem.width)
        if held.size:
            items, places = np.delete(self._items, held), np.delete(self._places, taken)
            linear = linear[np.ix_(items, places)]
            for a, b in ((flow, distance), (flow.T, distance.T)):
                linear += np.einsum("ik,ak->ia", a[np.ix_(items, held)], b[np.ix_(places, taken)])
            flow, distance = flow[np.ix_(items, items)], distance[np.ix_(places, places)]
            self._items, self._places = items, places
        self.terms: tuple[Floats, Floats, Floats] = flow, distance, linear
        if self._is_turned:
            self.terms = distance, flow, linear.T

    def state(self, places: Array) -> Array:
        state, (held, taken) = np.full(self._problem.size, NOWHERE, np.int32), self._problem.fixed.T
        if self._is_turned:
            state[places] = self._places
        else:
            state[self._items], state[held] = self._places[places], taken
        return state

    def places_of(self, state: Array) -> Array:
        if self._is_turned:
            places = np.full(self._places.size, NOWHERE)
            places[state[state >= 0]] = np.flatnonzero(state >= 0)
            return places
        ranks = np.full(self._problem.width + 1, NOWHERE)
        ranks[self._places] = np.arange(self._places.size)
        return ranks[state[self._items]]


def _plan(problem: Layout, request: Request, island: Island) -> Steps[None]:
    set_up = _SET_UP * (problem.size**2 + problem.width**2)
    if set_up > island.remaining + 2 * GRACE:
        return
    free, is_matching = _Free(problem), isinstance(problem, GraphMatching)
    factors = Factors.of(*free.terms)
    if is_matching or min(float(part.min(initial=0)) for part in free.terms) == 0 == len(
        problem.fixed
    ):
        island.bound = 0.0
    is_flat = not any(part.any() for part in factors[::2]) or not any(
        part.any() for part in factors[1:]
    )
    if is_flat or factors.linear.size <= 1:
        island.offer(problem.blank())
        island.proved = request.solutions == 1 or factors.linear.size <= 1
        if island.proved:
            return
    swaps = Swaps(factors)
    yield 60 * CALL + set_up
    seeds = yield from (seeds_for if is_matching else relaxed_seeds)(swaps, island)
    island.shared_plan = partial(_search, free, swaps, request._replace(start=None), [])
    yield from _search(free, swaps, request, seeds, island)


def _search(
    free: _Free, swaps: Swaps, request: Request, seeds: list[Array], island: Island
) -> Steps[None]:
    def report(places: Array) -> Steps[bool]:
        island.announce(free.state(places))
        yield 20 * CALL + 6 * swaps.items**2
        return False

    yield from evolve(swaps, request, report, free.places_of, island, seeds=seeds)
