"""What the linear relaxation gives the search: a bound, prices, cores and dives."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.constrained.searcher import Searcher
from hopsolve.exact.relaxation import Pricing, Relaxation
from hopsolve.kernels import propagation

_WHOLE = 1e-6  # how near to 0 or 1 a relaxed value counts as decided
_LEAST_WORK = 1e8  # ticks that must be left for HiGHS to be worth loading
_MOST_FAILURES = 12  # in one dive


class Guide:
    """With a quadratic objective, the relaxation serves only to find a feasible point."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self._system, self._random = searcher, searcher.system, searcher.random
        self._relaxation: Relaxation | None = None
        self._values: Floats = np.empty(0)
        self._has_failed = False
        self.pricing: Pricing | None = None
        self.is_refuted = False

    def _is_wanted(self) -> bool:
        return self._system.is_linear or not self._searcher.findings.has_feasible

    def is_unsolved(self) -> bool:
        """Whether to work on the root. With little time left, loading HiGHS would take it all."""
        is_affordable = self._relaxation is not None or self._searcher.island.remaining > max(
            _LEAST_WORK, 600 * self._system.row_work
        )
        return self._is_wanted() and is_affordable and self.pricing is None and not self._has_failed

    def is_solved(self) -> bool:
        return self._is_wanted() and self.pricing is not None

    @property
    def _cutoff(self) -> float:
        return self._searcher.findings.cutoff if self._system.is_linear else np.inf

    def solve_root(self, work: float) -> Steps[None]:
        searcher = self._searcher
        if self._relaxation is None:
            self._relaxation = Relaxation(self._system)
            yield 100 * CALL + 3 * self._relaxation.call_work
        relaxation = self._relaxation
        if not (yield from relaxation.solve(searcher.island, work)):
            return
        yield 30 * CALL + relaxation.call_work
        if relaxation.status != "Optimal":
            self._has_failed, self.is_refuted = True, relaxation.is_refuted()
            return
        self.pricing, self._values = relaxation.pricing(), relaxation.values()
        if self._system.is_linear:
            searcher.findings.raise_bound(self.pricing.bound)
            searcher.lanes.take_prices(self.pricing.prices)
        yield from searcher.take([(self._values > 0.5).view(np.int8)])

    def _fixings(self, room: float) -> Bits:
        """Each variable on its cheaper side, if the other would cost this much or more."""
        assert self.pricing is not None
        costs = self.pricing.costs
        return np.where(np.abs(costs) >= room, costs < 0, -1).astype(np.int8)

    def search_core(self, work: float) -> Steps[None]:
        """Search some of the variables that the prices leave most in doubt."""
        assert self.pricing is not None
        doubts, random = np.sort(np.abs(self.pricing.costs)), self._random
        least = min(int(doubts.searchsorted(1e-9 * doubts[-1], "right") * 1.2) + 20, doubts.size)
        most = max(
            min(int(doubts.searchsorted(self._cutoff - self.pricing.bound)), 8 * least), least
        )
        count = int(least * (most / least) ** random.random())
        fixed = self._fixings(doubts[count] + 1e-9 * doubts[-1] if count < doubts.size else np.inf)
        if random.random() < 0.5:
            fixed[fixed != self._searcher.best.bits] = -1
        yield 20 * CALL + 30 * doubts.size
        yield from self._searcher.search_part(fixed, work)

    def search_dive(self, work: float) -> Steps[None]:
        """Dive, and search what the dive leaves open, or where it differs from the best point."""
        searcher, structure = self._searcher, self._searcher.structure
        values, fixed = yield from self._dive(searcher.island, 2 * work)
        rounded = (values > 0.5).view(np.int8)
        is_free = np.abs(values - rounded) > _WHOLE
        if not is_free.any():
            yield from searcher.take([rounded])
        elif self._random.random() < 0.5:
            is_free = structure.by_neuron(is_free | (rounded != searcher.best.bits), np.logical_or)
            yield from searcher.search_around(rounded, is_free[structure.owners], work / 2)
        else:
            yield from searcher.search_part(fixed, work / 2)

    def _pick(self, values: Floats, doubtful: Array, style: float) -> tuple[int, int]:
        """A variable to fix and its value: the nearest to 1, or one of those with the most sway."""
        near, random = values[doubtful], self._random
        if style < 0.5:
            return doubtful[(near + 0.4 * style * random.random(near.size)).argmax()], 1
        sways = self._system.columns.lengths[doubtful] * (
            np.abs(near - 0.5) + random.random(near.size)
        )
        j = doubtful[sways.argmax()]
        return j, int(random.random() < 1.6 * values[j] - 0.2)

    def _dive(self, island: Island, work: float) -> Steps[tuple[Floats, Bits]]:
        """Fix variables one by one and solve again, until the relaxation's answer is whole or the
        work is spent. Returns its last answer, and what had been fixed for it."""
        assert self.pricing is not None
        assert self._relaxation is not None
        cutoff = self._cutoff
        relaxation, domains, end = self._relaxation, self._system.domains(), island.spent + work
        fixings = self._fixings(cutoff - self.pricing.bound)
        fixed = np.flatnonzero(fixings >= 0)
        holds = propagation.propagate(domains)
        holds = holds and propagation.impose(domains, fixed, fixings[fixed])
        yield 20 * CALL + 5 * self._system.row_work
        last, style, failures = (self._values, fixings), self._random.random(), 0
        untried: list[tuple[int, int, int]] = []
        while True:
            if holds:
                relaxation.fix(domains.values)
                if not (yield from relaxation.solve(island, end - island.spent)):
                    return last
                holds = relaxation.status == "Optimal" and relaxation.objective() < cutoff
            if holds:
                last = values, _ = relaxation.values(), domains.values.copy()
                doubtful = np.flatnonzero(np.abs(values - 0.5) < 0.5 - _WHOLE)
                if doubtful.size == 0:
                    return last
                j, value = self._pick(values, doubtful, style)
                untried.append((int(domains.counts[propagation.FIXED]), j, 1 - value))
            elif untried and (failures := failures + 1) < _MOST_FAILURES:
                kept, j, value = untried.pop()
                propagation.release(domains, kept)
            else:
                return last
            holds = propagation.impose(domains, np.array([j]), np.array([value], np.int8))
            yield 25 * CALL + 50 * self._system.size
