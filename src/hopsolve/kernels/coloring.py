"""Colouring a graph: greedily, by two local searches, by crossing two colourings, and exactly."""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.lanes import lanes_like, largest, load, lowest_bit, pack, where
from hopsolve.kernels.noise import below, next_random

BLOCK = 16  # colours are padded to a multiple of this
BARRED = 2**30
STEP, LISTED, CLASHES, FEWEST = range(4)


@kernel
def first_fit(graph: Compressed, order: Array, colors: Array, seen: Array) -> None:
    """Give each of these nodes the first colour that no neighbour has. Those without one have -1.
    `seen` comes filled with -1, and longer than any degree or colour."""
    for node in order:
        for k in range(graph.starts[node], graph.starts[node + 1]):
            seen[colors[graph.indices[k]] + 1] = node
        color = 0
        while seen[color + 1] == node:
            color += 1
        colors[node] = color


class Walk(NamedTuple):
    colors: Array  # or -1
    costs: Array  # for each node and colour, the neighbours that have it, or their weight
    releases: Array  # the step from which it may take that colour; `BARRED` in the padding
    listed: Array  # the nodes that clash, or that have no colour
    places: Array  # in that list, or -1
    weights: Array
    best: Array
    counts: Array  # the step, the length of the list, the clashes, and those of `best`


@helper
def _list(walk: Walk, node: int, is_listed: bool) -> None:
    counts, places = walk.counts, walk.places
    if is_listed and places[node] < 0:
        walk.listed[counts[LISTED]], places[node] = node, counts[LISTED]
        counts[LISTED] += 1
    elif not is_listed and places[node] >= 0:
        counts[LISTED] -= 1
        last = walk.listed[counts[LISTED]]
        walk.listed[places[node]], places[last] = last, places[node]
        places[node] = -1


@helper
def _spread(graph: Compressed, walk: Walk, node: int, step: int) -> int:
    color = walk.colors[node]
    for k in range(graph.starts[node], graph.starts[node + 1]):
        walk.costs[graph.indices[k], np.uint32(color)] += step
    return signed(graph.starts[node + 1] - graph.starts[node])


@helper
def _cheapest(walk: Walk, node: int, now: int, random: np.uint64) -> tuple[int, int]:
    """A node's cheapest colour that is released, and its cost."""
    width, least, color = walk.costs.shape[1], BARRED, 0
    turn = np.uint64(below(random, BLOCK))
    for j in range(0, width, BLOCK):
        is_free = load(walk.releases, node * width + j, BLOCK) < now
        gains = where(is_free, 0 - load(walk.costs, node * width + j, BLOCK), -BARRED)
        cost = -largest(gains)
        if cost < least or (
            cost == least and random >> np.uint64(40 + j // BLOCK % 16) & np.uint64(1)
        ):
            tied = pack(gains == lanes_like(walk.costs, -cost, BLOCK))
            lane = lowest_bit((tied << np.uint64(BLOCK) | tied) >> turn) + signed(turn)
            least, color = cost, j + lane % BLOCK
    return color, least


@kernel
def begin(graph: Compressed, walk: Walk, count: int, is_partial: bool, seed: int) -> None:
    """Start from `walk.best` with `count` colours; nodes with others get their cheapest. In a
    partial colouring they get none instead, and nor do those that would clash."""
    random, counts = np.uint64(seed), walk.counts
    counts[STEP], counts[LISTED], counts[CLASHES] = 1, 0, 0
    for node in range(walk.colors.size):
        walk.places[node], walk.colors[node] = -1, -1
        for color in range(walk.costs.shape[1]):
            walk.costs[node, color], walk.releases[node, color] = 0, BARRED * (color >= count)
    for is_late in (False, True):
        for node in range(walk.colors.size):
            color, random = signed(walk.best[node]), next_random(random)
            if (not 0 <= color < count) != is_late:
                continue
            color = _cheapest(walk, node, 1, random)[0] if is_late else color
            if is_partial and walk.costs[node, color]:
                _list(walk, node, True)
                continue
            walk.colors[node] = color
            counts[CLASHES] += walk.costs[node, color]
            _spread(graph, walk, node, walk.weights[node])
    for node in range(walk.colors.size):
        walk.best[node] = walk.colors[node]
        if not is_partial:
            walk.releases[node, walk.colors[node]] = BARRED
            _list(walk, node, walk.costs[node, walk.colors[node]] > 0)
    counts[FEWEST] = counts[CLASHES]


@kernel
def tabu(graph: Compressed, walk: Walk, work: float, seed: int) -> float:
    """Recolour a clashing node as well as is allowed, until none clashes. Returns the ticks."""
    random, counts, colors, costs, spent = (
        np.uint64(seed),
        walk.counts,
        walk.colors,
        walk.costs,
        0.0,
    )
    is_saved = True
    while counts[CLASHES] and spent < work:
        now = counts[STEP] = counts[STEP] + 1
        node, color, least, ties = -1, 0, BARRED // 2, 0
        compared = min(counts[LISTED], 200)
        first = below(random, counts[LISTED] - compared + 1)
        for place in range(first, first + compared):
            random, other = next_random(random), signed(walk.listed[place])
            own, cost = _cheapest(walk, other, now, random)
            cost -= costs[other, colors[other]]
            ties = 1 if cost < least else ties + (cost == least)
            if cost <= least and below(next_random(random), ties) == 0:
                node, color, least = other, own, cost
        spent += 40 + compared * (3 + costs.shape[1] / 6)
        if node < 0:
            continue
        if least >= 0 and not is_saved:
            is_saved, spent = True, spent + colors.size / 8
            for other in range(colors.size):
                walk.best[other] = colors[other]
        old, random = colors[node], next_random(random)
        colors[node] = color
        for k in range(graph.starts[node], graph.starts[node + 1]):
            other = signed(graph.indices[k])
            costs[other, np.uint32(old)] -= 1
            costs[other, np.uint32(color)] += 1
            if colors[other] == old or colors[other] == color:
                _list(walk, other, costs[other, colors[other]] > 0)
        _list(walk, node, costs[node, color] > 0)
        spent += 60 + 1.6 * signed(graph.starts[node + 1] - graph.starts[node])
        walk.releases[node, old] = now + below(random, 10) + int(0.6 * counts[LISTED])
        walk.releases[node, color] = BARRED
        counts[CLASHES] += least
        if counts[CLASHES] <= counts[FEWEST] - (colors.size > 2000):
            counts[FEWEST], is_saved = counts[CLASHES], False
    for other in range(0 if is_saved else colors.size):
        walk.best[other] = colors[other]
    return spent


@kernel
def weigh(graph: Compressed, walk: Walk, work: float, seed: int) -> float:
    """Give a node without a colour the one that takes least weight away from its neighbours. They
    lose theirs, and a node grows heavier each time that it does. Returns the ticks."""
    random, counts, colors, spent = np.uint64(seed), walk.counts, walk.colors, 0.0
    while counts[LISTED] and spent < work:
        random = next_random(random)
        node = signed(walk.listed[below(random, counts[LISTED])])
        color, cost = _cheapest(walk, node, 1, next_random(random))
        for k in range(graph.starts[node], graph.starts[node + 1] * (cost > 0)):
            other = signed(graph.indices[k])
            if colors[other] == color:
                spent += 30 + _spread(graph, walk, other, -walk.weights[other])
                colors[other] = -1
                walk.weights[other] = min(walk.weights[other] + 1, 2**19)
                _list(walk, other, True)
        colors[node] = color
        _list(walk, node, False)
        spent += 50 + 1.5 * _spread(graph, walk, node, walk.weights[node])
    return spent


@kernel
def cross(parents: Array, first: int, sizes: Array, child: Array, seed: int) -> None:
    """Take the largest class of each of two colourings in turn. `sizes` has those of their
    classes. The child comes filled with -1, and the nodes that are left over keep that."""
    random, count = np.uint64(seed), sizes.shape[1]
    for color in range(count):
        random, parent = next_random(random), (first + color) % 2
        largest_class = offset = below(random, count)
        for k in range(count):
            if sizes[parent, (k + offset) % count] > sizes[parent, largest_class]:
                largest_class = (k + offset) % count
        for node in range(child.size):
            if child[node] < 0 and parents[parent, node] == largest_class:
                child[node] = color
                sizes[0, parents[0, node]] -= 1
                sizes[1, parents[1, node]] -= 1


class Proof(NamedTuple):
    colors: Array
    seen: Array  # for each node and colour, the neighbours that have it
    saturations: Array
    path: Array  # for each depth: the node, its colour or -1, and the colours used before it
    depth: Array  # -1 once no colouring is left; the number of nodes once one is whole


@helper
def _paint(graph: Compressed, proof: Proof, node: int, color: int, step: int) -> int:
    proof.colors[node] = color if step > 0 else -1
    for k in range(graph.starts[node], graph.starts[node + 1]):
        other = graph.indices[k]
        proof.saturations[other] += step * (proof.seen[other, color] == (step < 0))
        proof.seen[other, color] += step
    return 2 * signed(graph.starts[node + 1] - graph.starts[node])


@kernel
def prove(graph: Compressed, proof: Proof, work: float) -> float:
    """Backtrack, always on the node whose neighbours have most colours. Returns the ticks."""
    size, count, path, spent = proof.colors.size, proof.seen.shape[1], proof.path, 0.0
    while 0 <= proof.depth[0] < size and spent < work:
        depth = proof.depth[0]
        if path[depth, 1] < 0:
            most = -1
            for other in range(size):  # later nodes lie deeper in the graph's core
                if proof.colors[other] < 0 and proof.saturations[other] >= most:
                    path[depth, 0], most = other, proof.saturations[other]
            spent += 20 + size
        else:
            spent += _paint(graph, proof, path[depth, 0], path[depth, 1], -1)
        node, color, end = path[depth, 0], path[depth, 1] + 1, min(path[depth, 2] + 1, count)
        while color < end and proof.seen[node, color]:
            color += 1
        if color < end:
            spent += 10 + _paint(graph, proof, node, color, 1)
            path[depth, 1], path[depth + 1, 1] = color, -1
            path[depth + 1, 2] = max(path[depth, 2], color + 1)
        # A node with no coloured neighbour began a new component, whose failure is final.
        proof.depth[0] = depth + 1 if color < end else depth - 1 if proof.saturations[node] else -1
    return spent
