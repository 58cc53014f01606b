"""One tour under local search."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.routes.atlas import Atlas
from hopsolve.kernels import chains, maps
from hopsolve.kernels.chains import DEPTH, LOG, Chain


class Chained:
    """`length` is in the map's terms, which rank tours as the problem does."""

    def __init__(self, atlas: Atlas) -> None:
        self._atlas, size = atlas, atlas.size
        self.order, self.length = np.empty(size, np.uint32), np.inf
        self._chain = Chain(
            self.order,
            places=np.empty(size, np.uint32),
            queue=np.empty(size, np.uint32),
            is_queued=np.empty(size, np.bool_),
            log=np.empty((LOG, 2), np.int64),
            steps=np.empty((DEPTH, 6), np.int64),
            counts=np.zeros(3, np.int64),
        )

    def load(self, order: Array) -> None:
        """Take up a tour, with every node waiting to be searched from."""
        chain = self._chain
        chain.order[:] = chain.queue[:] = order
        chain.places[order], chain.is_queued[:] = self._atlas.nodes, True
        chain.counts[:] = 0, order.size, 0
        self.length = maps.tour_length(self._atlas.map, self.order)

    @property
    def is_settled(self) -> bool:
        return not self._chain.counts[1]

    def advance(self, island: Island, work: float, depth: int = DEPTH) -> Steps[None]:
        """Descend for up to `work` ticks of this slice, or kick if that is finished."""
        m, work = self._atlas.map, min(work, island.slice)
        if self.is_settled:
            gain, ticks = chains.kick(m, self._chain, depth, work, island.seed())
        else:
            gain, ticks = chains.descend(m, self._chain, depth, work, False)
        self.length -= gain
        yield 3 * CALL + ticks
