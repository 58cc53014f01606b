"""Merging tours by edge assembly, after Nagata and Kobayashi.

Where two tours differ falls into *cycles* whose edges belong to one and the other in turn. Taking
a cycle's edges from the second tour may split the first into loops, which the cheapest exchanges
then join. Of several such children, the one is kept that gains most for the variety that it costs
the herd.
"""

import math
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.maps import Map, distance, is_pinned, walk
from hopsolve.kernels.noise import below, next_random

CHILDREN = 24  # that are tried for each pair of parents


class Herd(NamedTuple):
    orders: Array  # [tour, place]
    lengths: Array
    links: Array  # [node, 2·tour + side], so that counting an edge's tours reads one row


class Bench(NamedTuple):
    """Room to make children. All are integers, and n is the number of nodes."""

    links: Array  # [n, 2]: the first parent, or the child being made
    places: Array  # [n], in the first parent
    unshared: Array  # [parent, n, 3]: how many edges only that parent still has there, and those
    path: Array  # [2n + 1]
    seen: Array  # [parity, n]: each node's last place on the path
    cycles: Array  # [2n], each starting with an edge of the first parent
    starts: Array  # [CHILDREN + 1], in `cycles`
    cuts: Array  # [3, n + 1]: where each stretch starts, its loop, and that loop's size
    changes: Array  # [child or best, 6n, 3]: a node, and its old and its new neighbour


@kernel
def enrol(herd: Herd, tour: int) -> None:
    order = herd.orders[tour]
    for k in range(order.size):
        herd.links[order[k], 2 * tour], herd.links[order[k - 1], 2 * tour + 1] = (
            order[k - 1],
            order[k],
        )


@helper
def _compare(b: Bench, first: Array, second: Array) -> int:
    """Lay out the first parent and the edges that the two do not share, and count those."""
    size, total = first.size, 0
    for k in range(size):
        node = first[k]
        b.links[node, 0], b.links[first[k - 1], 1], b.places[node] = first[k - 1], node, k
    for k in range(size):
        before, node, after = second[k - 2], second[k - 1], second[k]
        left, right, count, own = b.links[node, 0], b.links[node, 1], 0, 0
        if not ((left == before and right == after) or (left == after and right == before)):
            for other in (before, after):
                b.unshared[1, node, 1 + count] = other
                count += other != left and other != right
            for other in (left, right):
                b.unshared[0, node, 1 + own] = other
                own += other != before and other != after
        b.unshared[0, node, 0] = b.unshared[1, node, 0] = count
        total += count
    return total // 2


@helper
def _use_up(b: Bench, parent: int, node: int, other: int) -> None:
    if b.unshared[parent, node, 1] == other:
        b.unshared[parent, node, 1] = b.unshared[parent, node, 2]
    b.unshared[parent, node, 0] -= 1


@helper
def _find_cycles(b: Bench, random: np.uint64) -> tuple[int, np.uint64]:
    """Walk at random along edges of each parent in turn, and cut off each cycle that closes."""
    size, count, top = b.places.size, 0, 0
    while count < CHILDREN:
        random = next_random(random)
        if top == 0:
            node, left = below(random, size), size
            while left and b.unshared[0, node, 0] == 0:
                node, left = node + 1 if node + 1 < size else 0, left - 1
            if left == 0:
                break
            b.path[0], b.seen[0, node], random = node, 0, next_random(random)
        node, parent = b.path[top], top & 1
        other = b.unshared[parent, node, 1 + below(random, b.unshared[parent, node, 0])]
        _use_up(b, parent, node, other)
        _use_up(b, parent, other, node)
        top += 1
        earlier = b.seen[top & 1, other]
        if earlier < top and (top - earlier) & 1 == 0 and b.path[earlier] == other:
            at, b.path[top] = b.starts[count], other
            for k in range(top - earlier):
                b.cycles[at + k] = b.path[earlier + k + (earlier & 1)]
            b.starts[count + 1] = at + top - earlier
            count, top = count + 1, earlier
        else:
            b.path[top], b.seen[top & 1, other] = other, top
    return count, random


@helper
def _relink(links: Array, node: int, old: int, new: int) -> None:
    links[node, signed(links[node, 0] != old)] = new


@helper
def _change(b: Bench, count: int, node: int, old: int, new: int) -> int:
    _relink(b.links, node, old, new)
    b.changes[0, count, 0], b.changes[0, count, 1], b.changes[0, count, 2] = node, old, new
    return count + 1


@helper
def _loop_of(b: Bench, stretch: int) -> int:
    while b.cuts[1, stretch] != stretch:
        b.cuts[1, stretch] = b.cuts[1, b.cuts[1, stretch]]
        stretch = b.cuts[1, stretch]
    return stretch


@helper
def _loop_at(b: Bench, stretches: int, node: int) -> int:
    low, count, place = 0, stretches, b.places[node]
    while count > 1:
        low, count = low + count // 2 * (b.cuts[0, low + count // 2] <= place), count - count // 2
    return _loop_of(b, low if place >= b.cuts[0, 0] else stretches - 1)


@helper
def _unite(b: Bench, one: int, other: int) -> int:
    if one != other:
        b.cuts[1, one], b.cuts[2, other] = other, b.cuts[2, other] + b.cuts[2, one]
    return one != other


@helper
def _take_cycle(m: Map, b: Bench, cycle: int, count: int) -> tuple[int, float]:
    """Returns the number of changes, and the growth in length."""
    first, length, growth = b.starts[cycle], b.starts[cycle + 1] - b.starts[cycle], 0.0
    for k in range(0, length, 2):
        before, u = b.cycles[first + (k - 1 if k else length - 1)], b.cycles[first + k]
        v, after = b.cycles[first + k + 1], b.cycles[first + (k + 2 if k + 2 < length else 0)]
        count = _change(b, _change(b, count, u, v, before), v, u, after)
        growth += distance(m, v, after) - distance(m, u, v)
    return count, growth


@helper
def _split(b: Bench, count: int) -> int:
    """Cut the first parent where the changes do, and return how many loops the stretches form."""
    size, stretches = b.places.size, count // 2
    for k in range(stretches):
        here, there = b.places[b.changes[0, 2 * k, 0]], b.places[b.changes[0, 2 * k, 1]]
        cut, at = max(here, there) if abs(here - there) == 1 else 0, k
        while at > 0 and b.cuts[0, at - 1] > cut:
            b.cuts[0, at], at = b.cuts[0, at - 1], at - 1
        b.cuts[0, at] = cut
    b.cuts[0, stretches] = b.cuts[0, 0] + size
    for k in range(stretches):
        b.cuts[1, k], b.cuts[2, k] = k, b.cuts[0, k + 1] - b.cuts[0, k]
    loops = stretches
    for k in range(0, count, 2):
        ends = (
            _loop_at(b, stretches, b.changes[0, k, 0]),
            _loop_at(b, stretches, b.changes[0, k, 2]),
        )
        loops -= _unite(b, *ends)
    return loops


@helper
def _join_smallest(
    m: Map, b: Bench, order: Array, stretches: int, count: int
) -> tuple[int, float, int]:
    """Join the smallest loop to another. Returns the number of changes, the growth, which is
    infinite if no candidate leads out of it, and the trials."""
    loop, trials = -1, stretches
    for k in range(stretches):
        if b.cuts[1, k] == k and (loop < 0 or b.cuts[2, k] < b.cuts[2, loop]):
            loop = k
    best, chosen = math.inf, (0, 0, 0, 0)
    for k in range(stretches):
        for place in range(b.cuts[0, k], b.cuts[0, k + 1] if _loop_of(b, k) == loop else 0):
            u = signed(order[place if place < order.size else place - order.size])
            own = distance(m, u, b.links[u, 0]), distance(m, u, b.links[u, 1])
            for j in range(m.near.shape[1]):
                w, trials = signed(m.near[u, j]), trials + 1
                if (
                    m.gaps[u, j] - max(own) >= best / 2
                ):  # a better exchange shows from its other end
                    break
                if _loop_at(b, stretches, w) == loop:
                    continue
                for sides in range(4):
                    v, x = signed(b.links[u, sides & 1]), signed(b.links[w, sides >> 1])
                    growth = m.gaps[u, j] - own[sides & 1] + distance(m, v, x) - distance(m, w, x)
                    if growth < best and not (is_pinned(m, u, v) or is_pinned(m, w, x)):
                        best, chosen = growth, (u, v, w, x)
                trials += 4
    if best < math.inf:
        u, v, w, x = chosen
        count = _change(b, _change(b, count, u, v, w), v, u, x)
        count = _change(b, _change(b, count, w, x, u), x, w, v)
        _unite(b, loop, _loop_at(b, stretches, w))
    return count, best, trials


@helper
def _lost_variety(herd: Herd, b: Bench, count: int, entropies: Array) -> float:
    """By how much the changes would lower the entropy of the herd's edges."""
    loss = 0.0
    for k in range(count):
        node = b.changes[0, k, 0]
        for side in (1, 2):
            other, tours = b.changes[0, k, side], 0
            if node < other:
                for j in range(herd.links.shape[1]):
                    tours += herd.links[node, j] == other
                loss += entropies[tours] - entropies[abs(tours + 2 * side - 3)]
    return loss


@helper
def _mate(
    m: Map,
    herd: Herd,
    b: Bench,
    one: int,
    other: int,
    most: int,
    entropies: Array,
    random: np.uint64,
) -> float:
    """Improve tour `one` with up to `most` cycles at a time from `other`. `entropies[k]` is the
    term of an edge that k tours have. Returns the ticks."""
    order = herd.orders[one]
    ticks = 200 + 5.0 * order.size + 8 * _compare(b, order, herd.orders[other])
    cycles, random = _find_cycles(b, random)
    top, kept, gain = 0.0, 0, 0.0
    for child in range(cycles if cycles > 1 else 0):
        count, growth, random = 0, 0.0, next_random(random)
        for k in range(1 + below(random, min(most, cycles - 1))):
            count, more = _take_cycle(m, b, (child + k) % cycles, count)
            growth += more
        stretches, loops = count // 2, _split(b, count)
        ticks += 100 + 40 * count + count * count / 40
        while loops > 1 and growth < math.inf:
            count, more, trials = _join_smallest(m, b, order, stretches, count)
            loops, growth, ticks = loops - 1, growth + more, ticks + 8 * trials
        if growth < -1e-14 * abs(herd.lengths[one]):
            score = -growth / max(_lost_variety(herd, b, count, entropies), 1e-9)
            ticks += count * (10 + herd.lengths.size / 4)
            if score > top:
                top, kept, gain = score, count, -growth
                for k in range(count):
                    for j in range(3):
                        b.changes[1, k, j] = b.changes[0, k, j]
        for k in range(count - 1, -1, -1):
            _relink(b.links, b.changes[0, k, 0], b.changes[0, k, 2], b.changes[0, k, 1])
    for k in range(kept):
        node = b.changes[1, k, 0]
        _relink(b.links, node, b.changes[1, k, 1], b.changes[1, k, 2])
        herd.links[node, 2 * one], herd.links[node, 2 * one + 1] = (
            b.links[node, 0],
            b.links[node, 1],
        )
    if kept:
        walk(b.links, 0, order)
        herd.lengths[one] -= gain
    return ticks + 3.0 * order.size * (kept > 0)


@kernel
def mate_round(
    m: Map,
    herd: Herd,
    b: Bench,
    turns: Array,
    done: int,
    work: float,
    most: int,
    entropies: Array,
    seed: int,
) -> tuple[int, float]:
    """Mate each tour in `turns` with the one before, from turn `done` on, until the work is done.
    Returns the turns that are then done, and the ticks."""
    random, ticks = np.uint64(seed), 0.0
    while done < turns.size and ticks < work:
        random = next_random(random) ^ (random >> np.uint64(29))
        ticks += _mate(m, herd, b, turns[done], turns[done - 1], most, entropies, random)
        done += 1
    return done, ticks
