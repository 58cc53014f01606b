"""The search of a quadratic assignment: pools of orders, each with longer walks than the last.

A child keeps what two parents agree on, and is improved by annealing or by tabu search. Which of
them suits, and with what tenure, differs widely between problems, so each is chosen as often as
its children have lately entered the pool.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, log10
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.placements.swaps import Swaps, Walker

Report = Callable[[Array], Steps[bool]]  # of the items' places; True if nothing is left to find

_POOL = 20  # orders
_TENURES = 1.0, 0.35, 0.12, 2.5  # times the number of items
_REHEATS = 0.35, 0.6  # the share of the schedule from which a child is annealed
_FIRST_STEPS, _MOST_STEPS, _GROWTH = 3, 400, 2  # of a walk, for each item
_LEAST_WALK = 30 * CALL  # so that it outweighs the Python around it
_STALE = 2  # times the size of the pool: children without a new best, after which it ends
_WALKS = 400  # that a pool usually takes
_HURRY = 1.1, 0.5  # where a lone anneal starts, and less for each tenfold of swaps for an item
_LONE = 40  # walks: with time for fewer, one anneal does better than a pool
_ALIKE = 0.22  # the share of the items in which two orders must differ to both be kept


class _Member(NamedTuple):
    energy: float
    order: Array


class _Evolution:
    def __init__(self, swaps: Swaps, request: Request, report: Report, island: Island) -> None:
        self.swaps, self.request, self._report, self.island = swaps, request, report, island
        self.walker, self.random = Walker(swaps, island), np.random.default_rng(island.seed())
        self.best: _Member | None = None
        self.is_done = False
        self._luck = [1.0] * (len(_TENURES) + len(_REHEATS))
        self._offered: list[float] = []

    def note(self, order: Array) -> Steps[_Member]:
        member, offered = _Member((yield from self.swaps.energy(order)), order), self._offered
        if is_best := self.best is None or member.energy < self.best.energy:
            self.best = member
        wanted = self.request.solutions * self.request.min_distance
        if is_best or (wanted > 1 and (len(offered) < wanted or member.energy <= offered[-1])):
            self._offered = sorted({*offered, member.energy})[:wanted]
            self.is_done = yield from self._report(order[: self.swaps.items])
        return member

    def anneal(self, order: Array, work: float, start: float) -> Steps[_Member]:
        yield from self.walker.begin(order)
        yield from self.walker.anneal(work, start)
        return (yield from self.note(self.walker.best))

    def walk(self, order: Array, work: float, way: int, is_random: bool = False) -> Steps[_Member]:
        if way >= len(_TENURES):
            start = 0.0 if is_random else _REHEATS[way - len(_TENURES)]
            return (yield from self.anneal(order, work, start))
        yield from self.walker.begin(order)
        yield from self.walker.tabu(work, int(_TENURES[way] * self.swaps.items))
        return (yield from self.note(self.walker.best))

    def shaken(self, order: Array, share: float) -> Array:
        order, count = order.copy(), max(2, int(share * self.swaps.items))
        moved = self.random.permutation(order.size)[:count]
        order[moved] = order[np.roll(moved, 1)]
        return order

    def _crossed(self, one: Array, other: Array) -> Array:
        """Items near a random place in one parent stay there. The rest follow the other parent
        where they can, and take what is left where they cannot."""
        random, nearness = (
            self.random,
            self.swaps.factors.distance[0, self.island.random.randrange(one.size)],
        )
        keys = nearness[one] if self.island.random.random() < 0.5 else random.random(one.size)
        child, is_taken = other.copy(), np.zeros(one.size, np.bool_)
        kept = keys.argsort()[: one.size // 2]
        is_taken[one[kept]] = True
        is_lost = is_taken[other]
        child[kept], is_lost[kept] = one[kept], False
        is_taken[child[~is_lost]] = True
        child[is_lost] = random.permutation(np.flatnonzero(~is_taken))
        return child

    def _admit(self, pool: list[_Member], member: _Member) -> bool:
        """In place of those that are like it, or else of the worst."""
        if len(pool) == _POOL and member.energy >= pool[-1].energy:
            return False
        items = self.swaps.items
        apart = [np.count_nonzero(member.order[:items] != each.order[:items]) for each in pool]
        is_far = [
            count > _ALIKE * items and each.energy != member.energy
            for count, each in zip(apart, pool, strict=True)
        ]
        if any(
            not far and each.energy <= member.energy for far, each in zip(is_far, pool, strict=True)
        ):
            return False
        kept = [each for far, each in zip(is_far, pool, strict=True) if far]
        pool[:] = sorted([member, *kept], key=lambda each: each.energy)[:_POOL]
        return True

    def run_pool(self, work: float, end: float, arrivals: Callable[[], list[Array]]) -> Steps[None]:
        """The best order so far joins once the pool has gone stale without it."""
        island, luck, pool, stale = self.island, self._luck, list[_Member](), 0.0
        elder, born = self.best, 0
        while not self.is_done and island.remaining > 0 and island.spent < end:
            for order in arrivals():
                elder = yield from self.note(order)
            if stale > _STALE * _POOL or island.remaining < 2 * _POOL * work:
                if elder is not None:
                    self._admit(pool, elder)
                elif stale > _STALE * _POOL:
                    return
                elder, stale = None, stale // 2
            way = island.random.choices(
                range(len(luck)), [0.04 * max(luck) + each for each in luck]
            )[0]
            if born < _POOL:
                order = self.random.permutation(self.swaps.places)
            elif len(pool) > 1 and island.random.random() < 0.8:
                order = self._crossed(*(each.order for each in island.random.sample(pool, 2)))
            else:
                order = self.shaken(
                    island.random.choice(pool).order, island.random.uniform(0.1, 0.5)
                )
            top = pool[0].energy if pool else inf
            member = yield from self.walk(order, work, way, born < _POOL)
            is_admitted = self._admit(pool, member)
            reward = is_admitted * sum(each.energy >= member.energy for each in pool) / len(pool)
            luck[way] += 0.15 * (reward + 1e-3 - luck[way])
            born, stale = born + 1, 0 if member.energy < top else stale + 1 - 0.7 * is_admitted
            yield 21 * CALL
            if self.request.solutions > 1:
                yield from self.note(self.shaken(pool[0].order, 0))


def _completed(places: Array, count: int) -> list[Array]:
    """An order that starts with these places, if they are distinct."""
    order = np.append(places, np.setdiff1d(np.arange(count), places))
    return [order.astype(np.intp)] if order.size == count and order.min() >= 0 else []


def evolve(
    swaps: Swaps,
    request: Request,
    report: Report,
    places_of: Callable[[Array], Array],
    island: Island,
    work: float = inf,
    seeds: Sequence[Array] = (),
) -> Steps[bool]:
    """Returns whether `report` ended it. `places_of` reads a state of the driver's, and `seeds`
    are places to search from first."""
    evolution, end = _Evolution(swaps, request, report, island), island.spent + work
    unit = swaps.items * swaps.step_work

    def arrivals() -> list[Array]:
        states, island.inbox = island.inbox, []
        return [order for state in states for order in _completed(places_of(state), swaps.places)]

    island.patience = max(3000 * unit, 2e7)
    yield from island.count_sweeps(swaps.sweep_work)
    island.inbox += [] if request.start is None else [request.start]
    starts = [*arrivals(), *(order for each in seeds for order in _completed(each, swaps.places))]
    each = max(_FIRST_STEPS * unit, _LEAST_WALK)
    for order in starts:
        yield from evolution.note(order)
        if not evolution.is_done:
            yield from evolution.walk(order, min(each, island.remaining / 4), 0)
    if island.remaining < _LONE * each:
        order = evolution.random.permutation(swaps.places)
        swaps_each = max(island.remaining / (swaps.items * swaps.layout.swap_work), 1)
        start = min(max(_HURRY[0] - _HURRY[1] * log10(swaps_each), 0.0), 0.9)
        yield from evolution.anneal(order, 1.5 * max(island.remaining, 0), start)
    while not evolution.is_done and island.remaining > 0 and island.spent < end:
        yield from evolution.run_pool(each, end, arrivals)
        longest = max(min(_MOST_STEPS * unit, island.remaining / _WALKS), _FIRST_STEPS * unit)
        each = max(min(_GROWTH * each, longest), _LEAST_WALK)
    return evolution.is_done
