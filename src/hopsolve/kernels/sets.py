"""Three local searches for a heavy independent set.

In annealing and tabu search a node that turns on turns its neighbours off, so its coupling to each
is that one's weight: just strong enough, and a swap on a plateau is a single move. The weighting
search instead keeps a set that would be a record, and weights the edges inside it until none is.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.lanes import load, lowest_bit, pack
from hopsolve.kernels.noise import below, next_random, window
from hopsolve.kernels.rows import BLOCK, add_row
from hopsolve.kernels.walks import best_flip

_RECOVERY = 0.004  # of the fatigue, in each period
_STRETCH = 2048  # nodes that the weighting search compares
EDGES, STEP, LAST, ADDED = range(4)


@helper
def _turn(graph: Compressed, weights: Array, costs: Array, chosen: Array, node: int) -> int:
    step = -weights[node] if chosen[node] else weights[node]
    chosen[node] ^= 1
    costs[node] += 2 * step
    for k in range(graph.starts[node], graph.starts[node + 1]):
        costs[graph.indices[k]] += step
    return signed(graph.starts[node + 1] - graph.starts[node])


@kernel
def anneal(
    graph: Compressed,
    weights: Array,
    costs: Array,
    chosen: Array,
    cursor: Array,
    temperature: float,
    work: float,
    noise: Array,
    seed: int,
) -> float:
    """Sweep on from block `cursor[0]` for about `work` ticks, and return them. `costs` is what
    turning each node would lose, padded with infinity."""
    random, spent, at = np.uint64(seed), 0.0, cursor[0]
    while spent < work:
        random = next_random(random)
        start = signed(window(random))
        wanted = pack(load(costs, at, BLOCK) < load(noise, start, BLOCK) * temperature)
        while wanted:
            lane = lowest_bit(wanted)
            node, wanted = at + lane, wanted & (wanted - np.uint64(1))
            if costs[node] < noise[start + lane] * temperature:
                for k in range(graph.starts[node], graph.starts[node + 1] * (1 - chosen[node])):
                    if chosen[graph.indices[k]]:
                        spent += 15 + _turn(graph, weights, costs, chosen, signed(graph.indices[k]))
                spent += 20 + 1.5 * _turn(graph, weights, costs, chosen, node)
        at, spent = at + BLOCK if at + BLOCK < costs.size else 0, spent + 5
    cursor[0] = at
    return spent


class Tabu(NamedTuple):
    matrix: Array  # the adjacency, padded
    weights: Array
    gains: Array  # each node's weight less that of its chosen neighbours
    signs: Array  # -1 where chosen
    releases: Array  # the step from which each may move
    fatigues: Array  # taken off a node's gain, for how often it has been chosen
    best: Array
    totals: Array  # the weights of the set and of `best`
    clock: Array


@kernel
def tabu(state: Tabu, size: int, steps: int, period: int, toll: float, seed: int) -> None:
    """Make the best move that is allowed, and force a few at random once in each period.

    With a `toll`, nodes tire of being chosen. That evens out the search, and so finds sets that
    are hidden among nodes with many neighbours.
    """
    matrix, weights, signs, releases = state.matrix, state.weights, state.signs, state.releases
    random, total = np.uint64(seed), state.totals[0]
    for _ in range(steps):
        random, now = next_random(random), state.clock[0] + 1
        if now > period:
            now = 1
            for node in range(size):
                rest = np.ceil(state.fatigues[node] * (_RECOVERY if toll else 1))
                state.gains[node] += rest
                releases[node], state.fatigues[node] = 0, state.fatigues[node] - rest
        state.clock[0] = now
        node = best_flip(signs, state.gains, releases, now, -np.inf, random)
        random = next_random(random)
        if now < 3 + period // 400 or node >= size or releases[node] >= now:
            node = below(random, size)
        for j in range(0, signs.size * (signs[node] > 0), BLOCK):
            rivals = pack(
                (load(signs, j, BLOCK) < 0) & (load(matrix, node * len(matrix) + j, BLOCK) > 0)
            )
            while rivals:
                rival, rivals = j + lowest_bit(rivals), rivals & (rivals - np.uint64(1))
                random = next_random(random)
                add_row(matrix, rival, weights[rival], state.gains, 0)
                signs[rival], releases[rival] = 1, now + 2 + below(random, 10)
                total -= weights[rival]
        add_row(matrix, node, -signs[node] * weights[node], state.gains, 0)
        total += signs[node] * weights[node]
        signs[node], releases[node] = -signs[node], now + 5
        state.fatigues[node] += toll
        state.gains[node] -= toll
        if total > state.totals[1]:
            state.totals[1] = total
            for node in range(size):
                state.best[node] = signs[node] < 0
    state.totals[0] = total


class Weighting(NamedTuple):
    edges: Array  # for each entry of the adjacency, its edge
    ends: Array  # each edge's two nodes
    burdens: Array  # and its weight
    clashes: Array  # the edges inside the set
    clash_places: Array
    chosen: Array
    may_leave: Array  # whether a neighbour has moved since it came
    inverses: Array  # of the nodes' own weights; this and the next two are padded
    barred: Array  # infinite where a node is in the set, or padding
    sums: Array  # for each node, the weight of its edges to the set
    ages: Array
    best: Array
    totals: Array  # the weights of the set and of `best`
    counts: Array  # of clashes; the step; the last node to leave; the burden added


@helper
def _move(graph: Compressed, weights: Array, state: Weighting, node: int) -> int:
    counts, is_entering = state.counts, not state.chosen[node]
    step = 1 if is_entering else -1
    state.totals[0] += step * weights[node]
    state.chosen[node], state.ages[node] = is_entering, counts[STEP]
    state.barred[node], state.may_leave[node] = np.inf if is_entering else 0.0, False
    for k in range(graph.starts[node], graph.starts[node + 1]):
        other, edge = graph.indices[k], state.edges[k]
        state.sums[other] += step * state.burdens[edge]
        state.may_leave[other] = True
        if not state.chosen[other]:
            continue
        if is_entering:
            state.clashes[counts[EDGES]], state.clash_places[edge] = edge, counts[EDGES]
        else:
            last = state.clashes[counts[EDGES] - 1]
            state.clashes[state.clash_places[edge]], state.clash_places[last] = (
                last,
                state.clash_places[edge],
            )
        counts[EDGES] += step
    return 30 + signed(graph.starts[node + 1] - graph.starts[node])


@helper
def _is_before(state: Weighting, cost: float, node: int, least: float, other: int) -> bool:
    return cost < least or (cost == least and state.ages[node] < state.ages[other])


@helper
def _cheapest(state: Weighting, random: np.uint64) -> int:
    """The node outside the set with the least burden for its weight, and the oldest of those. In
    a large graph, only a stretch of the nodes is compared."""
    sums, stretch = state.sums, min(state.sums.size, _STRETCH)
    first = below(random, (sums.size - stretch) // BLOCK + 1) * BLOCK
    least, best = np.float32(3e38), -1
    for j in range(first, first + stretch, BLOCK):
        costs = load(sums, j, BLOCK) * load(state.inverses, j, BLOCK) + load(state.barred, j, BLOCK)
        near = ~pack(costs > least) & np.uint64(2**BLOCK - 1)
        while near:
            node, near = j + lowest_bit(near), near & (near - np.uint64(1))
            cost = sums[node] * state.inverses[node]
            if node != state.counts[LAST] and _is_before(state, cost, node, least, best):
                least, best = cost, node
    return best


@helper
def _forget(graph: Compressed, state: Weighting) -> None:
    for edge in range(state.burdens.size):
        state.burdens[edge] = np.floor(0.3 * state.burdens[edge]) + 1
    for node in range(state.chosen.size):
        state.sums[node] = 0
        for k in range(graph.starts[node], graph.starts[node + 1]):
            state.sums[node] += state.burdens[state.edges[k]] * state.chosen[graph.indices[k]]
    state.counts[ADDED] = 0


@kernel
def weigh(graph: Compressed, weights: Array, state: Weighting, work: float, seed: int) -> float:
    """For about `work` ticks, which it returns."""
    counts, totals, size = state.counts, state.totals, state.chosen.size
    random, spent, is_saved = np.uint64(seed), 0.0, True
    while spent < work or not is_saved:
        random = next_random(random)
        counts[STEP] += 1
        node = _cheapest(state, random)
        spent += 30 + min(size, _STRETCH) / 8
        if counts[EDGES] == 0 and totals[0] > totals[1]:
            totals[1], is_saved = totals[0], False
        if not is_saved and (node < 0 or state.sums[node] > 0 or spent >= work):
            for other in range(size):
                state.best[other] = state.chosen[other]
            is_saved, spent = True, spent + size / 16
        if node >= 0:
            spent += _move(graph, weights, state, node)
        counts[LAST] = -1
        while counts[EDGES]:
            random = next_random(random)
            edge = state.clashes[below(random, counts[EDGES])]
            a, b = signed(state.ends[edge, 0]), signed(state.ends[edge, 1])
            is_first = _is_before(
                state, -state.sums[a] * state.inverses[a], a, -state.sums[b] * state.inverses[b], b
            )
            node = a if state.may_leave[a] and (is_first or not state.may_leave[b]) else b
            if totals[0] - weights[node] <= totals[1] * (1 + 1e-12):
                break
            spent, counts[LAST] = spent + _move(graph, weights, state, node), node
        for place in range(counts[EDGES]):
            edge = state.clashes[place]
            state.burdens[edge] += 1
            state.sums[state.ends[edge, 0]] += 1
            state.sums[state.ends[edge, 1]] += 1
        counts[ADDED] += counts[EDGES]
        spent += 3 * counts[EDGES]
        if counts[ADDED] > min(size // 3, 1000) * state.burdens.size:
            _forget(graph, state)
    return spent


@kernel
def enter(graph: Compressed, weights: Array, state: Weighting, chosen: Array) -> None:
    """Move to this set, keeping the edges' weights."""
    for value in (0, 1):
        for node in range(chosen.size):
            if chosen[node] == value != state.chosen[node]:
                _move(graph, weights, state, node)


@kernel
def merge(graph: Compressed, weights: Array, ours: Array, theirs: Array, stack: Array) -> None:
    """Give our set each connected piece of the difference in which theirs is no lighter.
    Theirs is changed too, so that the two end up the same."""
    for root in range(ours.size):
        if ours[root] == theirs[root]:
            continue
        count, head, gain = 1, 0, 0.0
        stack[0], theirs[root] = root, ours[root]
        while head < count:
            node, head = stack[head], head + 1
            gain += -weights[node] if ours[node] else weights[node]
            for k in range(graph.starts[node], graph.starts[node + 1]):
                other = graph.indices[k]
                if ours[other] != theirs[other]:
                    stack[count], theirs[other], count = other, ours[other], count + 1
        for place in range(count if gain >= 0 else 0):
            ours[stack[place]] ^= 1
            theirs[stack[place]] ^= 1
