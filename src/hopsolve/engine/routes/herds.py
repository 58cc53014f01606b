"""A herd of tours that take edges from each other until they are all alike."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.routes.atlas import Atlas
from hopsolve.engine.routes.chained import Chained
from hopsolve.kernels import assembly
from hopsolve.kernels.assembly import CHILDREN, Bench, Herd

_NOISE = 1.5  # of the greedy tours that a herd starts from
_DEPTH = 1  # of their descent: a deeper one costs more and leaves less variety
_IDLE = 6  # rounds in which the herd hardly gains, before it takes larger steps and then ends
_CYCLES = 1, 6  # in a child, at first and then


def _bench(size: int) -> Bench:
    shapes = (size, 2), size, (2, size, 3), 2 * size + 1, (2, size), 2 * size, CHILDREN + 1
    return Bench(*(np.zeros(s, np.int32) for s in (*shapes, (3, size + 1), (2, 6 * size, 3))))


def breed(
    atlas: Atlas, island: Island, count: int, best: Array, report: Callable[[Herd], Steps[None]]
) -> Steps[None]:
    """Run a herd of `count` tours to its end. `best` joins once the others have had their say."""
    size, chained = atlas.size, Chained(atlas)
    herd = Herd(
        np.empty((count, size), np.uint32), np.empty(count), np.empty((size, 2 * count), np.uint32)
    )

    def enrol(tour: int) -> None:
        herd.orders[tour], herd.lengths[tour] = chained.order, chained.length
        assembly.enrol(herd, tour)

    for tour in range(count):
        chained.load((yield from atlas.greedy(island, _NOISE)))
        while not chained.is_settled and island.remaining > 0:
            yield from chained.advance(island, np.inf, _DEPTH)
        enrol(tour)
        yield 8 * CALL + 30 * size
        if island.remaining <= 0:
            return
    shares = np.arange(count + 2) / count
    entropies, bench = -shares * np.log(shares.clip(min=1e-300)), _bench(size)
    for cycles in _CYCLES:
        idle = 0
        while idle < _IDLE and island.remaining > 0:
            before, turns = herd.lengths.sum(), np.array(island.random.sample(range(count), count))
            done = 0
            while done < count and island.remaining > 0:
                arguments = turns, done, island.slice, cycles, entropies, island.seed()
                done, ticks = assembly.mate_round(atlas.map, herd, bench, *arguments)
                yield 4 * CALL + ticks
            spread = herd.lengths.sum() - count * herd.lengths.min()
            idle = idle + 1 if before - herd.lengths.sum() <= 0.003 * spread else 0
            yield 8 * CALL
            yield from report(herd)
        chained.load(best)
        enrol(int(herd.lengths.argmax()))
