"""A tree search that can be paused, with a cutoff that may fall while it runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from hopsolve.core.arrays import Bits, Floats
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels import branching
from hopsolve.presolve.couplings import Couplings
from hopsolve.presolve.structure import Structure

LARGEST = 30_000  # variables: each node looks at them all


class Collector(Protocol):
    @property
    def cutoff(self) -> float:
        """Only points whose objective is below this are of interest."""

    def take(self, bits: Bits) -> Steps[object]: ...


class Tree:
    def __init__(self, structure: Structure, couplings: Couplings, prices: Floats | None = None):
        system, size, rows = structure.system, structure.system.size, structure.system.rows
        self._offset, self._unit = system.offset, couplings.unit
        self.size, self.is_done, self.spent = size, False, 0.0
        costs = np.where(system.costs < np.inf, system.costs / couplings.unit, 0)
        prices = np.zeros(rows.height) if prices is None else prices / couplings.unit
        prices = np.where(costs > 0, prices.clip(-costs, costs), prices * structure.is_loose)
        sizes, matrix = np.abs(rows.values), couplings.matrix
        peaks = rows.reduce(sizes, np.maximum)
        sways = rows.with_values(sizes).weighted(1 / peaks, size)
        is_needy = ~rows.reduce(rows.values != 1, np.logical_or) & (system.lower > 0) & (costs == 0)
        priced = np.flatnonzero((prices != 0) | (costs > 0))
        # Sums of priced terms are the only ones that round.
        reach = ((np.abs(prices) + costs) * rows.reduce(sizes)).sum()
        total = 2 * reach + np.abs(couplings.linear).sum() + np.abs(matrix.values).sum()
        self._error = couplings.error + (total * 2.0**-52 * np.sqrt(size + 9) if priced.size else 0)
        self._domains = system.domains()
        self._tree = branching.Tree(
            *(structure.options, matrix, prices, rows.weighted(prices, size), costs, priced),
            needy=np.flatnonzero(is_needy),
            sways=sways / (4 * sways.max(initial=1)),
            fields=couplings.linear.copy(),
            reliefs=matrix.reduce(np.minimum(matrix.values, 0))[:size] / 2,
            energy=np.zeros(1),
            path=np.zeros((size + 1, 2), np.int64),
            state=np.zeros(3, np.int64),
        )
        self.set_up_work = 40 * CALL + 6 * system.row_work + 3 * matrix.values.size

    @property
    def progress(self) -> float:
        """The share of the tree that is behind it, if every branch were half of its parent."""
        seconds = self._tree.path[: min(self._tree.state[branching.DEPTH], 60), 1]
        return float((seconds * 0.5 ** np.arange(1, seconds.size + 1)).sum())

    def search(
        self,
        island: Island,
        work: float,
        collector: Collector,
        lift: Callable[[Bits], Bits] = np.copy,
    ) -> Steps[bool]:
        """Hand the collector every point under its cutoff. Returns whether there are no more."""
        end = island.spent + work
        while not self.is_done and (left := min(end - island.spent, island.remaining)) > 0:
            cutoff = (collector.cutoff - self._offset) / self._unit + self._error
            ticks = min(left, island.slice)
            outcome, ticks = branching.descend(self._tree, self._domains, cutoff, ticks)
            self.is_done, self.spent = outcome == branching.DONE, self.spent + ticks
            yield 3 * CALL + ticks
            if outcome == branching.AT_LEAF:
                yield from collector.take(lift(self._domains.values))
        return self.is_done
