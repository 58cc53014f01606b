"""A sparse network as the GPU's annealing kernel reads it. This needs no GPU."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.engine.layout import Layout, colours_of
from hopsolve.kernels import packing
from hopsolve.kernels.packing import THREADS

# The ticks of a block, measured on an H100: in all, for each coupling of a thread, and for each
# bit of the sums at each coupling and each round of adding up.
_BLOCK, _COUPLING, _BIT = 450.0, 6.0, 3.5
PACKING_PASSES = 30


class Blocks:
    """See `kernels.packing`. The bias neuron is in no block."""

    def __init__(self, layout: Layout) -> None:
        network, indptr = layout.network, layout.network.indptr
        self.size, free = network.size, network.size - 1
        weights, facts = np.empty(network.weights.size, np.int32), np.empty((3, free), np.int32)
        reach = network.sums[1, :-1]
        packing.round_rows(indptr, network.weights, reach, layout.quantum, weights, facts)
        self.is_rounded = layout.quantum != network.grain or bool(facts[2].any())

        colours, degrees = colours_of(network)[:-1], network.degrees[:-1].astype(np.int64)
        order = (colours.astype(np.int64) << 32 | degrees.max() - degrees).argsort(kind="stable")
        ends = np.bincount(colours)[1:].cumsum()
        room = ends.size + 32 * free // THREADS
        blocks, firsts = np.empty((room, 4), np.int32), np.zeros(room + 1, np.int64)
        classes = np.zeros(ends.size + 1, np.int32)
        rows = packing.cut_blocks(degrees[order], facts[1, order], ends, blocks, firsts, classes)
        blocks = blocks[: classes[-1]]

        seats = np.zeros((len(blocks), 5, THREADS), np.int32)
        entries = np.zeros((rows, THREADS), np.int32)
        heats = np.log2(layout.heats).repeat(layout.bands[:, 3] - layout.bands[:, 2])
        packing.fill_blocks(
            *(indptr, network.indices, weights, order, facts, heats, blocks, firsts),
            *(seats, seats.view(np.float32), entries),
        )
        edges = np.zeros((network.weights.size // (2 * THREADS) + 1, 3, THREADS), np.int32)
        unit = 2.0 ** np.frexp(reach.max())[1]
        packing.list_edges(*network.arrays, unit, edges, edges.view(np.float32))
        self.tables = blocks, seats, entries, classes, edges
        self.colours, self.edge_blocks = ends.size, len(edges)

    @property
    def phases(self) -> tuple[Array, Floats]:
        """How many blocks each colour class has, and their mean ticks."""
        blocks, _, _, classes, _ = self.tables
        _, depth, rounds, bits = blocks.T
        costs = _BLOCK + _COUPLING * depth + _BIT * bits * (depth + rounds)
        counts = np.diff(classes)
        return counts, np.add.reduceat(costs, classes[:-1]) / counts
