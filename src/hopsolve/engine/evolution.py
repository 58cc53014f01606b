"""The loop of one island: run a generation, merge it with the best, offer what improves."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import dataclass
from math import inf
from zlib import crc32

import numpy as np

from hopsolve.core.arrays import Bits, Words
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, GRACE, Island, Steps
from hopsolve.engine.portfolio import Portfolio
from hopsolve.engine.race import Race
from hopsolve.engine.recovered import Recovered
from hopsolve.linalg.network import Population, State, bits_of, single, words_of
from hopsolve.presolve.reduction import Reduction

_FIXED_PASSES = 15  # what a generation costs beside its sweeps
_SHORTEST = 32  # sweeps
_LONGEST = 10  # sweeps per neuron: beyond that, more generations do better than longer ones
_REHEAT_SWEEPS = 200  # of the search near the user's start


@dataclass(frozen=True, eq=False)
class Evolution:
    """What all the islands share. Calling it runs one."""

    reduction: Reduction
    make_portfolio: Callable[[], Portfolio]
    request: Request
    known: float = inf  # an objective, as one to minimise, that has been offered already
    make_rival: Callable[[Reduction], Recovered] | None = None

    def __call__(self, island: Island, portfolio: Portfolio | None = None) -> Steps[None]:
        rival = None if self.make_rival is None else self.make_rival(self.reduction)
        with nullcontext() if rival is None else closing(rival):
            yield from self._run(island, portfolio or self.make_portfolio(), rival)

    def _run(self, island: Island, portfolio: Portfolio, rival: Recovered | None) -> Steps[None]:
        network, reporter = self.reduction.network, _Reporter(self, island)
        generations, best = yield from portfolio.open(island)
        entrants = list(generations)
        if rival is not None:
            entrants.insert(0 if rival.is_favourite else 1, rival)
        sweeps = _LONGEST * network.size if self.request.solutions == 1 else 10 * _SHORTEST
        shortest = max(_SHORTEST * portfolio.sweep_work, portfolio.least_work)
        longest = sweeps * portfolio.sweep_work
        race = Race(entrants, shortest, longest)
        start = self.request.start
        # On a large network, even the shortest generation would overrun a time limit.
        least = max(_FIXED_PASSES * network.pass_work - GRACE, 0) if self.request.is_timed else 0
        while True:
            if best is not None and (yield from reporter.report(best)):
                return
            if island.remaining <= least and (best is not None or self.known < inf):
                return
            before = island.spent
            if start is not None:
                state = yield from self._take_up(island, start)
                best = yield from portfolio.absorb(island, best, Population.of(state), 0.0)
                work = min(_REHEAT_SWEEPS * portfolio.sweep_work, island.remaining / 2)
                population, start = (yield from portfolio.reheat(island, work, state.words)), None
            elif island.inbox:
                population = Population.of((yield from self._take_up(island, island.inbox.pop())))
            else:
                population = yield from race.run_next(island)
                if rival is not None and rival.is_over:
                    race, rival = Race(generations, shortest, longest), None
            if self.request.solutions > 1:
                yield from reporter.report_several(population)
            best = yield from portfolio.absorb(island, best, population, island.spent - before)

    def _take_up(self, island: Island, bits: Bits) -> Steps[State]:
        """A state of the whole problem as a local minimum of the reduced network."""
        return self.reduction.network.settle(island, self.reduction.restrict(words_of(bits)))


class _Reporter:
    """Passes an island's findings to the driver, sparing it those that it has had."""

    def __init__(self, evolution: Evolution, island: Island) -> None:
        self.reduction, self.request, self.island = evolution.reduction, evolution.request, island
        self.network = evolution.reduction.network
        self.reported = evolution.known - self.network.offset
        self.seen: set[int] = set()

    def _offer(self, words: Words) -> Steps[None]:
        bits = bits_of(self.reduction.lift(words))
        self.island.offer(bits)
        yield 5 * CALL + 3 * bits.size + self.network.pass_work

    def report(self, best: State) -> Steps[bool]:
        """Offer the state if it is better than the last. Returns whether it is proved the best."""
        network = self.network
        if best.energy < self.reported - network.rounding / 64:
            self.reported = best.energy
            yield from self._offer(best.words)
        if self.request.solutions == 1 and best.energy <= network.floor + network.rounding:
            yield from self._offer(best.words)
            self.island.proved = network.is_satisfied_by(best.words)
        return self.island.proved

    def report_several(self, population: Population) -> Steps[None]:
        """Offer a generation's best replicas, and the cheapest steps away from the best one."""
        count, distance = self.request.solutions, self.request.min_distance
        for replica in population.ranking()[:count]:
            yield from self._offer_new(single(population.words, replica))
        words = population.best().words.copy()
        losses = yield from self.network.descend(self.island, words)
        cheapest = losses[:-1].argsort(kind="stable")
        for first in range(0, min(count * distance, cheapest.size - distance + 1), distance):
            if self.island.remaining <= 0:
                break
            near = words.copy()
            near[cheapest[first : first + distance]] ^= ~np.uint64(0)
            yield from self._offer_new(near)

    def _offer_new(self, words: Words) -> Steps[None]:
        key = crc32(bits_of(words).tobytes())
        yield CALL + words.size
        if key not in self.seen:
            self.seen.add(key)
            yield from self._offer(words)
