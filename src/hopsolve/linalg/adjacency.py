"""A graph as each node's list of neighbours."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.compressed import Compressed, starts_of
from hopsolve.core.steps import slowness
from hopsolve.kernels import cores
from hopsolve.linalg.network import Network


def adjacency(size: int, tails: Array, heads: Array, weights: Array | None = None) -> Compressed:
    """Repeats add, and loops go. Without weights, repeats merge."""
    values = np.ones(tails.size) if weights is None else weights.astype(np.float64, copy=False)
    ends = (np.ascontiguousarray(end, np.uint32) for end in (tails, heads))
    network = Network.from_edges(size, next(ends), next(ends), values)
    assert network.indices is not None
    if weights is None:
        network.weights[:] = 1
    return Compressed(network.indptr, network.indices, network.weights)


def pass_work(graph: Compressed) -> float:
    """The ticks of one pass over the nodes and their neighbours."""
    return slowness(12.0 * graph.height) * (1.5 * graph.indices.size + 4 * graph.height) + 1000


def patience(graph: Compressed, passes: int) -> float:
    """The ticks without progress after which a search has stalled, at so many passes a node."""
    return max(passes * min(graph.height, 2000) * pass_work(graph), 3e7)


def induced(graph: Compressed, nodes: Array) -> Compressed:
    """Among these nodes, numbered in this order."""
    places = np.full(graph.height, -1, np.int32)
    places[nodes] = np.arange(nodes.size)
    rows = graph.take(nodes)
    return rows.keep(places.take(rows.indices) >= 0).renumbered(places)


def square(graph: Compressed, size: int) -> Bits:
    """As a matrix of zeros and ones, padded to `size`."""
    matrix = np.zeros((size, size), np.int8)
    cores.spread(graph, matrix)
    return matrix


def complement(graph: Compressed) -> Compressed:
    size = graph.height
    starts = starts_of(size - graph.lengths - 1)
    indices = np.empty(int(starts[-1]) + 1, np.uint32)
    cores.list_strangers(square(graph, size), indices)
    return Compressed(starts, indices[:-1], np.ones(indices.size - 1))


class Peeling(NamedTuple):
    """The nodes in an order in which each has the fewest neighbours among those that follow."""

    order: Array
    cores: Array  # for each place: the most such neighbours of any node up to there

    @classmethod
    def of(cls, graph: Compressed) -> Peeling:
        degrees = graph.lengths.astype(np.int64)
        order = degrees.argsort(kind="stable")
        places = np.empty_like(order)
        places[order] = np.arange(order.size)
        firsts = np.append(0, np.bincount(degrees).cumsum())
        cores.peel(graph, degrees, order, places, firsts)
        return cls(order, np.maximum.accumulate(degrees[order]))

    def core(self, least: float) -> Array:
        """The nodes that are left once all with fewer neighbours than this have gone."""
        return self.order[self.cores.searchsorted(least) :]
