"""An entrant for networks with penalties in them: the engine for constraints, on those it finds."""

from __future__ import annotations

from collections.abc import Callable

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Request, Search
from hopsolve.core.steps import CALL, Island, Steps, relay
from hopsolve.engine.portfolio import is_penalised
from hopsolve.linalg.network import Network, Population, words_of
from hopsolve.presolve.reduction import Reduction

_PASSES = 250  # that recovering the rows and setting them up takes, with as much again to use them
_LEAST_SIZE, _MOST_ENTRIES = 64, 3e7  # below that, walks do as well; above, memory counts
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
        self, start: Callable[[Request], Search], request: Request, reduction: Reduction
    ) -> None:
        self._start, self._request, self._reduction = start, request._replace(start=None), reduction
        self._search: Search | None = None
        self._latest: Array | None = None
        self._best: Population | None = None
        self.is_over = False

    def __call__(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        def report(bits: Array) -> Steps[None]:
            island.announce(bits)
            self._latest = bits
            yield 10 * CALL + network.pass_work

        network = self._reduction.network
        self._search = self._search or self._start(self._request._replace(seed=island.seed()))
        while not self.is_over:
            share = 1.0 if work > island.remaining else _SHARE
            self.is_over = yield from relay(island, self._search, work, report, share)
            if self._latest is not None or self._best is not None:
                break
        if self._latest is not None or self._best is None:
            words = network.zeros()
            if self._latest is not None:
                words = self._reduction.restrict(words_of(self._latest))
            self._latest, self._best = (
                None,
                Population.of((yield from network.settle(island, words))),
            )
        return self._best
