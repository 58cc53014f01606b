"""A sparse network as the GPU's annealing kernel reads it. This needs no GPU."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import CALL, Steps
from hopsolve.engine.layout import Layout, colours_of
from hopsolve.kernels import packing
from hopsolve.kernels.packing import THREADS, WARP
from hopsolve.linalg.network import Network

# Ticks, fitted on an H200: of a block, of each bit of its sums for each coupling and round of
# adding up, and of a block of edges for scoring, as a share of every sweep.
_BLOCK, _BIT, _SCORING = 590.0, 9.5, 128.0
_FINISH = 4  # the couplings that the rest of an update is worth


class Blocks(NamedTuple):
    """See `kernels.packing`. The bias neuron is in no block."""

    headers: Array
    seats: Array
    entries: Array
    classes: Array
    edges: Array
    size: int
    is_rounded: bool

    @property
    def phases(self) -> tuple[Array, Floats]:
        """How many blocks each colour class has, and then the edges, and their mean ticks."""
        _, depth, rounds, bits = self.headers.T
        costs, counts = _BLOCK + _BIT * bits * (depth + rounds + _FINISH), np.diff(self.classes)
        means = np.add.reduceat(costs, self.classes[:-1]) / counts
        return np.append(counts, len(self.edges)), np.append(means, _SCORING)


def _classes(network: Network, degrees: Array) -> Steps[tuple[Array, Array]]:
    """The neurons by class and by falling degree, and where each class ends. Each class ends in a
    wait; colouring hubs first, and then again from the last class, makes them few."""
    order = np.arange(degrees.size)[::-1]
    for _ in range(2):
        colours = colours_of(network, order)[:-1].astype(np.int64)
        order = (-colours << 32 | degrees.max() - degrees).argsort(kind="stable")
        yield 10 * CALL + 6 * network.pass_work
    return order, np.bincount(colours)[:0:-1].cumsum()


def pack(layout: Layout) -> Steps[Blocks]:
    network, free = layout.network, layout.network.size - 1
    weights, facts = np.empty(network.weights.size, np.int32), np.empty((3, free), np.int32)
    reach, degrees = network.sums[1, :-1], network.degrees[:-1].astype(np.int64)
    packing.round_rows(network.indptr, network.weights, reach, layout.quantum, weights, facts)
    yield 5 * CALL + 5 * network.pass_work

    order, ends = yield from _classes(network, degrees)
    room = ends.size + WARP * free // THREADS
    headers, firsts = np.empty((room, 4), np.int32), np.zeros(room + 1, np.int64)
    classes = np.zeros(ends.size + 1, np.int32)
    rows = packing.cut_blocks(degrees[order], facts[1, order], ends, headers, firsts, classes)
    headers = headers[: classes[-1]]
    yield 5 * CALL + 2 * network.pass_work

    seats, entries = (
        np.zeros((len(headers), 5, THREADS), np.int32),
        np.zeros((rows, THREADS), np.int32),
    )
    heats = np.log2(layout.heats).repeat(layout.bands[:, 3] - layout.bands[:, 2])
    packing.fill_blocks(
        *(network.indptr, network.indices, weights, order, facts, heats, headers, firsts),
        *(seats, seats.view(np.float32), entries),
    )
    yield 5 * CALL + 5 * network.pass_work

    edges = np.zeros((network.weights.size // (2 * THREADS) + 1, 3, THREADS), np.int32)
    unit = 2.0 ** np.frexp(reach.max())[1]
    packing.list_edges(*network.arrays, unit, edges, edges.view(np.float32))
    yield 5 * CALL + 3 * network.pass_work
    is_rounded = layout.quantum != network.grain or bool(facts[2].any())
    return Blocks(headers, seats, entries, classes, edges, network.size, is_rounded)
