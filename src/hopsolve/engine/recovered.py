"""An entrant for networks with penalties in them: the engine for constraints, on those it finds."""

from __future__ import annotations

from functools import partial

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Request, Search
from hopsolve.core.steps import CALL, Island, Steps, relay
from hopsolve.core.translation import Start
from hopsolve.engine.portfolio import is_penalised
from hopsolve.linalg.network import Network, Population, words_of
from hopsolve.presolve.reduction import Reduction

_PASSES = 150  # that recovering the rows and setting them up takes, with as much again to use them
_LEAST_SIZE, _MOST_ENTRIES = 64, 2e7  # below that, walks do as well; above, memory counts
_SPARSE = 24  # neighbours; with fewer, annealing has a good answer before the rows are set up
_SHARE = 0.8  # of the work that is left, which it may count on while it leads


def is_worth_recovering(island: Island, network: Network) -> bool:
    """A row that asks for half of its variables, as a bisection does, leaves no bias."""
    if network.size < _LEAST_SIZE or network.degree * network.size > _MOST_ENTRIES:
        return False
    is_full = network.degree > 0.9 * network.size
    is_balanced = is_full and network.sums[0, :-1].sum() > 0.9 * network.sums[1, :-1].sum()
    return island.remaining > _PASSES * network.pass_work and (is_balanced or is_penalised(network))


class Recovered:
    """One island's search of the program. Each generation goes on from where the last one was."""

    def __init__(
        self, start: Start, whole: Network, request: Request, reduction: Reduction
    ) -> None:
        self._start, self._whole, self._reduction = start, whole, reduction
        self._request = request._replace(start=None)
        self._search: Search | None = None
        self._latest: Array = np.zeros(whole.size - 1, np.int8)
        self.is_over = False
        self.is_favourite = whole.degree > _SPARSE

    def close(self) -> None:
        if self._search is not None:
            self._search.close()

    def _report(self, island: Island, bits: Array) -> Steps[None]:
        island.announce(bits)
        self._latest = bits
        yield 10 * CALL + self._whole.pass_work

    def __call__(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        report, earlier = partial(self._report, island), None
        if self._search is None:
            from hopsolve.presolve.penalties import minima_of, recover

            minima = yield from minima_of(island, network := self._whole.sparse())
            yield from report(earlier := minima[:, 0].copy())
            if (program := (yield from recover(network, minima))) is not None:
                self._search = self._start(program, self._request._replace(seed=island.seed()))
                island.facts["engine"] = "recovered"
            self.is_over = program is None
        while self._search is not None and not self.is_over:
            share = 1.0 if work > island.remaining else _SHARE
            self.is_over = yield from relay(island, self._search, work, report, share)
            if self._latest is not earlier:  # a first turn goes on until it has an answer
                break
        words = self._reduction.restrict(words_of(self._latest))
        return Population.of((yield from self._reduction.network.settle(island, words)))
