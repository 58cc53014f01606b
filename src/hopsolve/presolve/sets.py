"""Shrinking a weighted independent set problem without losing its optimum."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.steps import CALL, Island, Steps, slowness
from hopsolve.kernels import cores
from hopsolve.linalg.adjacency import induced, pass_work

_MOST_PASSES = 60  # over the graph, which the reductions may cost


class Kernel(NamedTuple):
    """What is left, with positive weights."""

    graph: Compressed
    weights: Floats
    nodes: Array  # in the whole graph
    whole: Compressed
    deferred: Array  # the nodes that join a set of the kernel, in order, where they can
    gained: float  # the least that they add

    def lift(self, bits: Bits) -> Bits:
        chosen = np.zeros(self.whole.height, np.int8)
        chosen[self.nodes] = bits
        cores.fill(self.whole, self.deferred, chosen)
        return chosen


def shrink(island: Island, graph: Compressed, weights: Floats) -> Steps[Kernel]:
    """It stops early, with what it has, when that takes too much of the work."""
    is_live, slow = weights > 0, 3 * slowness(30.0 * graph.height)
    live = np.flatnonzero(is_live)
    degrees = (
        graph.lengths if is_live.all() else graph.reduce(is_live[graph.indices] * np.uint32(1))
    )
    state = cores.Shrinking(
        weights=weights.astype(np.float64),
        is_live=is_live,
        degrees=degrees.astype(np.int64),
        marks=np.zeros(graph.height, np.int64),
        queue=np.resize(live[degrees[live].argsort(kind="stable")[::-1]], graph.height),
        is_queued=is_live.copy(),
        deferred=np.empty(graph.height, np.int64),
        counts=np.array([live.size, 0, 0, 0]),
        gained=np.zeros(1),
    )
    yield 15 * CALL + 60 * graph.height
    end = island.spent + min(1e6 + _MOST_PASSES * pass_work(graph), island.remaining / 4 + 1e5)
    while state.counts[0] and island.spent < end:
        yield 3 * CALL + slow * cores.shrink(graph, state, int(island.slice / slow))
    nodes, deferred = np.flatnonzero(state.is_live), state.deferred[: state.counts[1]][::-1].copy()
    rest = graph if nodes.size == graph.height else induced(graph, nodes)
    yield 10 * CALL + 6 * pass_work(graph) * (rest is not graph)
    return Kernel(rest, state.weights[nodes], nodes, graph, deferred, float(state.gained[0]))
