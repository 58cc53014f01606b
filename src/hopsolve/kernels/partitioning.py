"""Clustering a graph to coarsen it, and refining a partition by Fiduccia and Mattheyses' passes."""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.noise import next_random

_OUT, _LOCKED = -1, -2


@kernel
def cluster(
    graph: Compressed,
    weights: Array,
    colors: Array,
    order: Array,
    heaviest: float,
    joins: int,
    clusters: Array,
    loads: Array,
    ties: Array,
) -> None:
    """Let each node that is still alone join the cluster of its own colour that holds it most
    strongly for its weight, up to `joins` times in all. Nodes without neighbours join each other.
    `clusters` comes as 0, 1, 2 and so on, `loads` as the weights, and `ties` zeroed."""
    lone = -1
    for node in order:
        if joins == 0 or clusters[node] != node or loads[node] != weights[node]:
            continue
        first, end, best, most = graph.starts[node], graph.starts[node + 1], -1, 0.0
        for k in range(first, end):
            ties[clusters[graph.indices[k]]] += graph.values[k]
        for k in range(first, end):
            other = clusters[graph.indices[k]]
            pull, ties[other] = ties[other], 0.0
            if (
                pull > 0
                and colors[other] == colors[node]
                and loads[other] + weights[node] <= heaviest
            ):
                pull *= (1 + 1e-3 * ((node * 7919 + other * 104729 + joins) % 101)) / loads[
                    other
                ] ** 0.7
                if pull > most:
                    best, most = other, pull
        if first == end:
            fits = (
                lone >= 0
                and colors[lone] == colors[node]
                and loads[lone] + weights[node] <= heaviest
            )
            best, lone = (lone, -1) if fits else (-1, node)
        if best >= 0:
            clusters[node], joins = best, joins - 1
            loads[best] += weights[node]


@kernel
def contract(
    graph: Compressed, members: Compressed, clusters: Array, slots: Array, out: Compressed
) -> None:
    """The graph of the clusters, whose `members` are listed. `slots` comes filled with -1."""
    end = 0
    for own in range(slots.size):
        begun = end
        for place in range(members.starts[own], members.starts[own + 1]):
            node = members.indices[place]
            for k in range(graph.starts[node], graph.starts[node + 1]):
                other = clusters[graph.indices[k]]
                if other == own:
                    continue
                if slots[other] < begun:
                    slots[other], out.indices[end], out.values[end] = end, other, 0.0
                    end += 1
                out.values[slots[other]] += graph.values[k]
        out.starts[own + 1] = end


class Refining(NamedTuple):
    labels: Array
    loads: Array
    limits: Array
    gains: Array  # each node's edges to other parts less those to its own
    keys: Array  # at most that: what its best move is thought to gain
    places: Array  # in `heaps`
    heaps: Array  # a stretch for each part, with the largest key first
    spans: Array  # where each stretch begins and ends
    ties: Array  # zeroed room for a number for each part
    moved: Array  # nodes, with the parts that they came from


@helper
def _sift(state: Refining, node: int, first: int, end: int) -> None:
    heaps, keys, place = state.heaps, state.keys, state.places[node] - first
    while place and keys[heaps[first + (place - 1) // 2]] <= keys[node]:
        heaps[first + place] = heaps[first + (place - 1) // 2]
        state.places[heaps[first + place]], place = first + place, (place - 1) // 2
    while 2 * place + 1 < end - first:
        child = first + 2 * place + 1
        child += child + 1 < end and keys[heaps[child + 1]] > keys[heaps[child]]
        if keys[heaps[child]] <= keys[node]:
            break
        heaps[first + place], state.places[heaps[child]] = heaps[child], first + place
        place = child - first
    heaps[first + place], state.places[node] = node, first + place


@helper
def _rank(state: Refining, node: int, key: float) -> None:
    part = state.labels[node]
    if state.places[node] == _OUT:
        state.places[node] = state.spans[part, 1]
        state.spans[part, 1] += 1
    state.keys[node] = key
    _sift(state, node, state.spans[part, 0], state.spans[part, 1])


@helper
def _lock_top(state: Refining, part: int) -> None:
    first, end = state.spans[part, 0], state.spans[part, 1] - 1
    top, last = state.heaps[first], state.heaps[end]
    state.spans[part, 1], state.places[last] = end, first
    if first < end:
        _sift(state, signed(last), first, end)
    state.places[top] = _LOCKED


@helper
def _excess(state: Refining, part: int) -> float:
    return max(state.loads[part] - state.limits[part], 0.0)


@helper
def _destination(graph: Compressed, state: Refining, node: int, roomiest: int) -> tuple[int, float]:
    """The part that is not over its limit to which a node is most tied, and what moving gains."""
    own, ties = state.labels[node], state.ties
    if ties.size == 2:
        return 1 - own, state.gains[node]
    for k in range(graph.starts[node], graph.starts[node + 1]):
        ties[state.labels[graph.indices[k]]] += graph.values[k]
    best = roomiest if roomiest != own else (own + 1) % ties.size
    for k in range(graph.starts[node], graph.starts[node + 1]):
        part = signed(state.labels[graph.indices[k]])
        is_open = state.loads[part] + (_excess(state, own) > 0) * 1e-9 <= state.limits[part]
        if part != own and is_open and ties[part] > ties[best]:
            best = part
    gain = ties[best] - ties[own]
    for k in range(graph.starts[node], graph.starts[node + 1]):
        ties[state.labels[graph.indices[k]]] = 0.0
    return best, gain


@helper
def _move(
    graph: Compressed, weights: Array, state: Refining, node: int, part: int, ranks: bool
) -> int:
    old, gain = state.labels[node], 0.0
    state.labels[node] = part
    state.loads[old] -= weights[node]
    state.loads[part] += weights[node]
    for k in range(graph.starts[node], graph.starts[node + 1]):
        other, weight = signed(graph.indices[k]), graph.values[k]
        label = state.labels[other]
        gain += -weight if label == part else weight
        state.gains[other] += 2 * weight * (signed(label == old) - signed(label == part))
        if ranks and state.places[other] != _LOCKED:
            _rank(state, other, state.gains[other])
    state.gains[node] = gain
    return 20 + 12 * signed(graph.starts[node + 1] - graph.starts[node])


@kernel
def measure(graph: Compressed, weights: Array, state: Refining, inner: Array) -> float:
    """Work out the loads and the gains, and each node's gain were it inside its part. Returns the
    cut."""
    cut = 0.0
    for part in range(state.loads.size):
        state.loads[part] = 0
    for node in range(weights.size):
        state.loads[state.labels[node]] += weights[node]
        total = outer = 0.0
        for k in range(graph.starts[node], graph.starts[node + 1]):
            total += graph.values[k]
            outer += graph.values[k] * (state.labels[graph.indices[k]] != state.labels[node])
        state.gains[node], inner[node], cut = 2 * outer - total, min(-total, 0.0), cut + outer / 2
    return cut


@helper
def _open_pass(state: Refining, inner: Array, random: np.uint64) -> None:
    """Rank the nodes on the boundary, and all those of a part that is over its limit."""
    size, spans = inner.size, state.spans
    for part in range(len(spans)):
        spans[part, 1] = 0
    for node in range(size):
        spans[state.labels[node], 1] += 1
    first = 0
    for part in range(len(spans)):
        spans[part, 0], first = first, first + spans[part, 1]
        spans[part, 1] = spans[part, 0]
    for node in range(size):
        state.places[node] = _OUT
        if (
            state.gains[node] != inner[node]
            or inner[node] == 0
            or _excess(state, state.labels[node])
        ):
            random = next_random(random)
            _rank(
                state,
                node,
                state.gains[node] * (1 + 1e-12) - 1e-20 * (random >> np.uint64(34)) * inner[node],
            )


@kernel
def refine(
    graph: Compressed, weights: Array, state: Refining, inner: Array, patience: int, seed: int
) -> tuple[float, float, int]:
    """One pass: move the best node that has not moved, out of a part that is over its limit if
    there is one, and go back to the best point. Returns by how much that lessened the excess and
    the cut, and the ticks."""
    _open_pass(state, inner, np.uint64(seed))
    spans, keys, parts = state.spans, state.keys, state.loads.size
    count = kept = 0
    work, relief, gain, best = 3 * inner.size, 0.0, 0.0, (0.0, 0.0)
    while count - kept < patience:
        source, roomiest, top = -1, 0, (False, -np.inf)
        for part in range(parts):
            if (
                state.limits[part] - state.loads[part]
                > state.limits[roomiest] - state.loads[roomiest]
            ):
                roomiest = part
            if spans[part, 0] < spans[part, 1]:
                rank = (_excess(state, part) > 0, keys[state.heaps[spans[part, 0]]])
                if rank > top:
                    source, top = part, rank
        if source < 0:
            break
        node, work = signed(state.heaps[spans[source, 0]]), work + 30 + 3 * parts
        part, own_gain = _destination(graph, state, node, roomiest)
        if own_gain < keys[node] - 1e-9 * (abs(keys[node]) - inner[node]):
            _rank(state, node, own_gain)
            continue
        _lock_top(state, source)
        before = _excess(state, source) + _excess(state, part)
        state.moved[count, 0], state.moved[count, 1] = node, source
        work += _move(graph, weights, state, node, part, True)
        relief += before - _excess(state, source) - _excess(state, part)
        count, gain = count + 1, gain + own_gain
        if (relief, gain) >= best:
            kept, best = count, (relief, gain)
    for place in range(count - 1, kept - 1, -1):
        work += (
            _move(
                graph, weights, state, signed(state.moved[place, 0]), state.moved[place, 1], False
            )
            // 4
        )
    return best[0], best[1], work
