"""Peeling a graph, its complement, and the exact reductions of a weighted independent set."""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed

_MOST_NEIGHBOURS = 48  # of a node whose neighbourhood is examined
_LONGEST_SCAN = 2000  # a hub's list is not read for the sake of a leaf


@kernel
def peel(graph: Compressed, degrees: Array, order: Array, places: Array, firsts: Array) -> None:
    """Remove a node of least degree again and again. `order` comes sorted by degree, and `firsts`
    says where each degree begins in it. Each node is left with its degree when it went."""
    for place in range(order.size):
        node = order[place]
        for k in range(graph.starts[node], graph.starts[node + 1]):
            other = signed(graph.indices[k])
            if places[other] > place:
                first = max(firsts[degrees[other]], place + 1)
                order[places[other]], places[order[first]] = order[first], places[other]
                order[first], places[other] = other, first
                firsts[degrees[other]] = first + 1
                degrees[other] -= 1
                firsts[degrees[other]] = min(firsts[degrees[other]], first)


class Shrinking(NamedTuple):
    weights: Array  # what is left of each node's
    is_live: Array
    degrees: Array  # among the live
    marks: Array
    queue: Array
    is_queued: Array
    deferred: Array  # nodes that join the set in the end, last first, unless a neighbour has
    counts: Array  # the lengths of those two, the last mark, and the entries read
    gained: Array  # the weight that the deferred nodes are sure to bring


@helper
def _wake(state: Shrinking, node: int) -> None:
    if state.is_live[node] and not state.is_queued[node]:
        state.is_queued[node], state.queue[state.counts[0]] = True, node
        state.counts[0] += 1


@helper
def _remove(graph: Compressed, state: Shrinking, node: int) -> None:
    state.is_live[node] = False
    state.counts[3] += graph.starts[node + 1] - graph.starts[node]
    for k in range(graph.starts[node], graph.starts[node + 1]):
        state.degrees[graph.indices[k]] -= 1
        _wake(state, signed(graph.indices[k]))


@helper
def _is_next_to_all(graph: Compressed, state: Shrinking, other: int, count: int) -> bool:
    """Whether a marked node is next to all the `count` other marked ones."""
    first, end = graph.starts[other], graph.starts[other + 1]
    if count == 0 or state.degrees[other] <= count or end - first > _LONGEST_SCAN:
        return count == 0
    state.counts[3] += end - first
    for k in range(first, end):
        count -= state.marks[graph.indices[k]] == state.counts[2]
    return count == 0


@helper
def _examine(graph: Compressed, state: Shrinking, node: int) -> None:
    """A node is taken if it outweighs its neighbours. It displaces a lighter one that is next to
    all its others. If they are all next to each other, it lends them its weight."""
    weights, first, end = state.weights, graph.starts[node], graph.starts[node + 1]
    state.counts[2] += 1
    state.counts[3] += end - first
    total = 0.0
    for k in range(first, end):
        if state.is_live[graph.indices[k]]:
            state.marks[graph.indices[k]] = state.counts[2]
            total += weights[graph.indices[k]]
    is_settled = weights[node] >= total
    if not is_settled and state.degrees[node] <= _MOST_NEIGHBOURS:
        is_settled = True
        for k in range(first, end):
            other = signed(graph.indices[k])
            if not state.is_live[other] or not (is_settled or weights[other] <= weights[node]):
                continue
            if not _is_next_to_all(graph, state, other, state.degrees[node] - 1):
                is_settled = False
            elif weights[other] <= weights[node]:
                _remove(graph, state, other)
                return
    if is_settled:
        state.deferred[state.counts[1]] = node
        state.counts[1] += 1
        state.gained[0] += weights[node]
        for k in range(first, end):
            weights[graph.indices[k]] -= weights[node]
        _remove(graph, state, node)


@kernel
def shrink(graph: Compressed, state: Shrinking, work: int) -> int:
    """Reduce until nothing changes or about `work` entries are read, and return how many were.
    Nodes that weigh nothing go at once, so that none is ever a live neighbour."""
    counts = state.counts
    counts[3] = 0
    while counts[0] and counts[3] < work:
        counts[0] -= 1
        node = signed(state.queue[counts[0]])
        state.is_queued[node] = False
        counts[3] += 2
        if not state.is_live[node]:
            continue
        _examine(graph, state, node)
        for k in range(graph.starts[node], graph.starts[node + 1] * (not state.is_live[node])):
            other = signed(graph.indices[k])
            if state.is_live[other] and state.weights[other] <= 0:
                _remove(graph, state, other)
    return counts[3]


@kernel
def fill(graph: Compressed, order: Array, chosen: Array) -> None:
    """Add each of these nodes that no chosen one is next to."""
    for node in order:
        is_free = True
        for k in range(graph.starts[node], graph.starts[node + 1]):
            if chosen[graph.indices[k]]:
                is_free = False
                break
        chosen[node] |= np.int8(is_free)


@kernel
def spread(graph: Compressed, matrix: Array) -> None:
    for node in range(graph.starts.size - 1):
        for k in range(graph.starts[node], graph.starts[node + 1]):
            matrix[node, graph.indices[k]] = 1


@kernel
def list_strangers(matrix: Array, indices: Array) -> None:
    """The columns of the zeros off the diagonal, row by row. `indices` has one place to spare."""
    count = np.uint64(0)
    for node in range(len(matrix)):
        for other in range(len(matrix)):
            indices[count] = other
            count += np.uint64((matrix[node, other] == 0) & (node != other))
