"""Lin and Kernighan's search with steps of three edges, chained by double bridges.

A step takes out and puts in three edges, which covers 2-opt, Or-opt and both kinds of segment
insertion. If none closes with a gain, the most promising one is made and the search goes on from
there. A tour is an array, and every change is a reversal of a stretch, which a log can undo.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.maps import Map, distance, is_pinned
from hopsolve.kernels.noise import below, next_random

DEPTH = 6  # steps
LOG = 4096  # reversals
_NEARBY = 3000  # positions: a kick or a step that does not gain reverses no more than this
_WALK = 25  # hops between the corners of a kick, at most
_TRIAL = 7.0  # ticks
_NOISE = 1e-13  # of the lengths removed: a gain must be more than their rounding
_TWO, _THREE, _INSERT, _TURN = range(4)


class Chain(NamedTuple):
    order: Array
    places: Array  # each node's in `order`
    queue: Array  # a ring of the nodes to search from
    is_queued: Array
    log: Array  # the first place and the length of each reversal
    steps: Array  # the six nodes of each step in hand
    counts: Array  # the queue's head and length, and the log's length


@helper
def _beside(t: Chain, node: int, way: int) -> int:
    place = signed(t.places[node]) + way
    return signed(
        t.order[
            np.uint32(0 if place == t.order.size else place if place >= 0 else t.order.size - 1)
        ]
    )


@helper
def _ahead_by(t: Chain, first: int, node: int, way: int) -> int:
    offset = (signed(t.places[node]) - signed(t.places[first])) * way
    return offset + t.order.size if offset < 0 else offset


@kernel
def _reverse(order: Array, places: Array, first: int, count: int) -> None:
    size, left = order.size, count // 2
    low, high = first, (first + count - 1) % size
    while left:
        run = min(left, size - low, high + 1)
        for k in range(run):
            i, j = np.uint32(low + k), np.uint32(high - k)
            a, b = order[i], order[j]
            order[i], order[j], places[a], places[b] = b, a, j, i
        low, high, left = (low + run) % size, (high - run + size) % size, left - run


@kernel
def _flip(order: Array, places: Array, log: Array, counts: Array, a: int, b: int, c: int) -> float:
    """Reverse from b, which is beside a, on to c; or else all the rest. Returns the ticks."""
    size, first, last = order.size, signed(places[b]), signed(places[c])
    if order[first - 1] != a:
        first, last = last, first
    count = last - first + 1 + size * (last < first)
    if 2 * count > size:
        first, count = (last + 1) % size, size - count
    _reverse(order, places, first, count)
    log[counts[2], 0], log[counts[2], 1] = first, count
    counts[2] += 1
    return 25 + 0.6 * count


@helper
def _undo(t: Chain, mark: int) -> float:
    ticks = 0.0
    while t.counts[2] > mark:
        t.counts[2] -= 1
        first, count = t.log[t.counts[2], 0], t.log[t.counts[2], 1]
        _reverse(t.order, t.places, first, count)
        ticks += 20 + 0.6 * count
    return ticks


@helper
def _push(t: Chain, node: int) -> None:
    if not t.is_queued[node]:
        t.queue[(t.counts[0] + t.counts[1]) % t.queue.size], t.is_queued[node] = node, True
        t.counts[1] += 1


@helper
def _is_nearby(t: Chain, a: int, b: int) -> bool:
    apart = abs(signed(t.places[a]) - signed(t.places[b]))
    return min(apart, t.order.size - apart) <= _NEARBY


@helper
def _was_added(t: Chain, depth: int, a: int, b: int) -> bool:
    found = False
    for step in range(depth):
        for k in (1, 3):
            c, d = t.steps[step, k], t.steps[step, k + 1]
            found |= (a == c and b == d) or (a == d and b == c)
    return found


@helper
def _best_step(
    m: Map, t: Chain, depth: int, t1: int, t2: int, gain: float, noise: float
) -> tuple[int, float, bool, int]:
    """Fill in `steps[depth]`, given the gain with the edge t1-t2 taken out. Returns the kind of
    step or -1, the gain after it, whether it closes with that gain, and the trials."""
    way = 1 if _beside(t, t1, 1) == t2 else -1
    kind, best, trials, beyond = -1, 0.0, 1, _beside(t, t2, way)
    for i in range(m.near.shape[1]):
        t3, g1 = signed(m.near[t2, i]), gain - m.gaps[t2, i]
        if g1 <= noise:
            break
        if t3 in (t1, beyond):
            continue
        reach = _ahead_by(t, t2, t3, way)
        for side in (-way, way):
            t4 = _beside(t, t3, side)
            if is_pinned(m, t3, t4):
                continue
            g2, trials = g1 + distance(m, t3, t4), trials + 2
            if side != way and g2 - distance(m, t4, t1) > noise + _NOISE * g2:
                t.steps[depth, 0], t.steps[depth, 1], t.steps[depth, 2] = t1, t2, t3
                t.steps[depth, 3], t.steps[depth, 4], t.steps[depth, 5] = t4, t4, t4
                return _TWO, g2 - distance(m, t4, t1), True, trials
            other = _beside(t, t4, side)
            for j in range(m.near.shape[1]):
                t5, g3 = signed(m.near[t4, j]), g2 - m.gaps[t4, j]
                if g3 <= noise:
                    break
                is_inside = _ahead_by(t, t2, t5, way) <= reach
                if t5 in (t3, other, t1) or (side == way and not is_inside):
                    continue
                for turn in range(1 + (side == way and t5 != t2)):
                    t6 = _beside(t, t5, way if is_inside and turn == 0 else -way)
                    if is_pinned(m, t5, t6):
                        continue
                    g4, trials = g3 + distance(m, t5, t6), trials + 2
                    closed = g4 - distance(m, t6, t1)
                    closes = closed > noise + _NOISE * (g2 + g4)
                    if closes or (
                        g4 > best
                        and g4 > m.gaps[t6, 0]
                        and _is_nearby(t, t1, t3)
                        and _is_nearby(t, t1, t5)
                        and not _was_added(t, depth, t5, t6)
                        and not _was_added(t, depth, t3, t4)
                    ):
                        kind, best = _THREE if side != way else _INSERT + turn, g4
                        t.steps[depth, 0], t.steps[depth, 1], t.steps[depth, 2] = t1, t2, t3
                        t.steps[depth, 3], t.steps[depth, 4], t.steps[depth, 5] = t4, t5, t6
                        if closes:
                            return kind, closed, True, trials
    return kind, best, False, trials


@helper
def _make(t: Chain, depth: int, kind: int) -> float:
    t1, t2, t3 = t.steps[depth, 0], t.steps[depth, 1], t.steps[depth, 2]
    t4, t5, t6 = t.steps[depth, 3], t.steps[depth, 4], t.steps[depth, 5]
    tour = t.order, t.places, t.log, t.counts
    if kind == _INSERT:
        return _flip(*tour, t1, t2, t3) + _flip(*tour, t1, t3, t6) + _flip(*tour, t3, t5, t2)
    if kind == _TURN:
        return _flip(*tour, t1, t2, t6) + _flip(*tour, t2, t5, t3)
    ticks = _flip(*tour, t1, t2, t4)
    return ticks + _flip(*tour, t1, t4, t6) if kind == _THREE else ticks


@kernel
def descend(m: Map, t: Chain, most: int, work: float, keeps_log: bool) -> tuple[float, float]:
    """Search up to `most` steps deep from the queued nodes, until there are none or the work is
    done. Returns the gain and the ticks."""
    total = ticks = 0.0
    while t.counts[1] and ticks < work and t.counts[2] < LOG - 3 * DEPTH:
        t1 = signed(t.queue[t.counts[0]])
        t.is_queued[t1], t.counts[0] = False, (t.counts[0] + 1) % t.queue.size
        t.counts[1] -= 1
        for way in (1, -1):
            t2, mark, closes = _beside(t, t1, way), t.counts[2], False
            if is_pinned(m, t1, t2):
                continue
            gain = distance(m, t1, t2)
            noise, depth = _NOISE * abs(gain), 0
            while not closes and depth < most:
                kind, gain, closes, trials = _best_step(m, t, depth, t1, t2, gain, noise)
                ticks += 15 + _TRIAL * trials
                if kind < 0 or (depth + 1 == most and not closes):
                    break
                ticks += _make(t, depth, kind)
                t2, depth, noise = t.steps[depth, 5], depth + 1, noise + _NOISE * gain
            if closes:
                total, t.counts[2] = total + gain, t.counts[2] * keeps_log
                for step in range(depth):
                    for k in range(6):
                        _push(t, t.steps[step, k])
                break
            ticks += _undo(t, mark)
    return total, ticks


@helper
def _choose_cuts(m: Map, t: Chain, random: np.uint64) -> tuple[int, np.uint64]:
    """Four edges that lie close together, by a walk among the candidates. `steps[0]` gets their
    rising offsets from the node that is returned, or that is -1 if the walk failed."""
    size, random = t.order.size, next_random(random)
    first = node = below(random, size)
    back = min(size // 2, _NEARBY // 2)
    first = signed(t.order[signed(t.places[first]) - back])
    for corner in range(4):
        random = next_random(random)
        for _ in range(1 + below(random, _WALK)):
            random = next_random(random)
            other = signed(m.near[node, below(random, m.near.shape[1])])
            other = other if other != node else _beside(t, node, 1)
            node = other if _ahead_by(t, first, other, 1) <= 2 * back else node
        if is_pinned(m, node, _beside(t, node, 1)):
            node = _beside(t, node, 1)
        offset, k = _ahead_by(t, first, node, 1), corner
        while k > 0 and t.steps[0, k - 1] > offset:
            t.steps[0, k], k = t.steps[0, k - 1], k - 1
        t.steps[0, k] = offset
        if (k > 0 and t.steps[0, k - 1] == offset) or is_pinned(m, node, _beside(t, node, 1)):
            return -1, random
    return first, random


@kernel
def kick(m: Map, t: Chain, most: int, work: float, seed: int) -> tuple[float, float]:
    """Make double bridges and search from their ends, and keep those that lose nothing. The queue
    must be empty. Returns the gain and the ticks."""
    random, size, total, ticks = np.uint64(seed), t.order.size, 0.0, 0.0
    tour = t.order, t.places, t.log, t.counts
    while ticks < work:
        first, random = _choose_cuts(m, t, random)
        ticks += 300
        if first < 0:
            continue
        for k in range(4):
            t.steps[1, k] = t.order[(t.places[first] + t.steps[0, k]) % size]
            t.steps[2, k] = _beside(t, t.steps[1, k], 1)
        a, b, c, d = t.steps[1, 0], t.steps[1, 1], t.steps[1, 2], t.steps[1, 3]
        e, f, g = t.steps[2, 0], t.steps[2, 1], t.steps[2, 2]
        old = new = 0.0
        for k in range(4):  # a e..b f..c g..d h becomes a g..d f..c e..b h
            old += distance(m, t.steps[1, k], t.steps[2, k])
            new += distance(m, t.steps[1, k], t.steps[2, k ^ 2])
            _push(t, t.steps[1, k])
            _push(t, t.steps[2, k])
        t.counts[2] = 0
        ticks += _flip(*tour, a, e, d) + _flip(*tour, a, d, g)
        ticks += _flip(*tour, d, c, f) + _flip(*tour, c, b, e)
        gain, spent = descend(m, t, most, np.inf, True)
        gain, ticks = gain + old - new, ticks + spent
        if gain >= 0:
            total += gain
        else:
            ticks += _undo(t, 0)
        t.counts[2] = 0
    return total, ticks
