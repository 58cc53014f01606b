"""Branch and bound for the heaviest clique, with bit sets and bounds from colouring.

The graph comes numbered in peeling order. Each node in turn is the *root* of a search among its
later neighbours, which are few in a sparse graph, so no matrix of the whole graph is ever built.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.lanes import lowest_bit

ROOT, DEPTH, WORDS, FOUND = range(4)
_ONE = np.uint64(1)


class Search(NamedTuple):
    later: Compressed  # each node's later neighbours, descending
    weights: Array
    places: Array  # each node's place among the root's neighbours, or -1
    links: Array  # their adjacency, as bit sets
    pools: Array  # for each depth, the candidates as a bit set; the last two are for colouring
    listed: Array  # for each depth, the candidates to branch on
    bounds: Array  # and what those up to each can add
    tops: Array  # for each depth, how many are left
    totals: Array  # and the weight of the clique so far
    best: Array  # the nodes of the best clique
    state: Array  # the root, the depth or -1, the words of a set, and the size of `best`
    record: Array  # the weight to beat, and by how much


@helper
def _list_candidates(search: Search, depth: int, first: int) -> int:
    """Colour greedily: a clique has at most the heaviest of each colour. Returns the ticks."""
    pools, words, left, free = search.pools, search.state[WORDS], -1, -2
    needed = search.record[0] + search.record[1] - search.totals[depth]
    count, work, bound = 0, 10, 0.0
    for w in range(words):
        pools[left, w] = pools[depth, w]
    for start in range(words):
        while pools[left, start]:
            begun, heaviest = count, 0.0
            for w in range(start, words):
                pools[free, w] = pools[left, w]
            for w in range(start, words):
                while pools[free, w]:
                    bit = lowest_bit(pools[free, w])
                    place = 64 * w + bit
                    pools[left, w] ^= _ONE << np.uint64(bit)
                    pools[free, w] ^= _ONE << np.uint64(bit)
                    for later in range(w, words):
                        pools[free, later] &= ~search.links[place, later]
                    heaviest = max(heaviest, search.weights[search.later.indices[first + place]])
                    search.listed[depth, count], search.bounds[depth, count] = (
                        place,
                        bound + heaviest,
                    )
                    count, work = count + 1, work + 5 + words - w
            bound += heaviest
            count = count if bound > needed else begun
    search.tops[depth] = count
    return work


@helper
def _open_root(search: Search, root: int) -> int:
    """Lay out a root's neighbours, unless they weigh too little. Returns the ticks."""
    later, places = search.later, search.places
    first, count = signed(later.starts[root]), signed(later.starts[root + 1] - later.starts[root])
    total, work, words = search.weights[root], 10 + count, (count + 63) // 64
    for k in range(count):
        total += search.weights[later.indices[first + k]]
    if total <= search.record[0] + search.record[1]:
        return work
    for w in range(words):
        search.pools[0, w] = 0
    for k in range(count):
        places[later.indices[first + k]] = k
        search.pools[0, k // 64] |= _ONE << np.uint64(k % 64)
        for w in range(words):
            search.links[k, w] = 0
        node = later.indices[first + k]
        work += 2 * signed(later.starts[node + 1] - later.starts[node])
        for entry in range(later.starts[node], later.starts[node + 1]):
            other = places[later.indices[entry]]
            if other >= 0:
                search.links[k, other // 64] |= _ONE << np.uint64(other % 64)
                search.links[other, k // 64] |= _ONE << np.uint64(k % 64)
    for k in range(count):
        places[later.indices[first + k]] = -1
    search.state[DEPTH], search.state[WORDS], search.totals[0] = 0, words, search.weights[root]
    return work


@kernel
def search_on(search: Search, work: float) -> float:
    """For about `work` ticks, or until the root is -1. Returns the ticks."""
    state, later, tops, spent = search.state, search.later, search.tops, 0
    while spent < work and state[ROOT] >= 0:
        depth, first = state[DEPTH], signed(later.starts[state[ROOT]])
        if depth < 0:
            spent += _open_root(search, state[ROOT])
            state[ROOT] -= state[DEPTH] < 0
        elif tops[depth] and (
            search.totals[depth] + search.bounds[depth, tops[depth] - 1]
            > search.record[0] + search.record[1]
        ):
            tops[depth] -= 1
            place = search.listed[depth, tops[depth]]
            search.pools[depth, place // 64] ^= _ONE << np.uint64(place % 64)
            for w in range(state[WORDS]):
                search.pools[depth + 1, w] = search.pools[depth, w] & search.links[place, w]
            search.totals[depth + 1] = (
                search.totals[depth] + search.weights[later.indices[first + place]]
            )
            state[DEPTH] += 1
        else:
            state[DEPTH] -= 1
            state[ROOT] -= depth == 0
        if state[DEPTH] > depth:
            depth = state[DEPTH]
            if search.totals[depth] > search.record[0]:
                search.record[0], search.best[depth], state[FOUND] = (
                    search.totals[depth],
                    state[ROOT],
                    depth + 1,
                )
                for level in range(depth):
                    search.best[level] = later.indices[first + search.listed[level, tops[level]]]
            spent += _list_candidates(search, depth, first)
    return spent
