"""The distances of a tour problem, each node's near ones, and greedy tours.

Every route is searched as a symmetric closed tour. A path gains a *depot* at no distance from any
city. With one-way distances, city c becomes a node 2c to arrive at, pinned to a node 2c + 1 to
leave from. A *pin* is an edge that no move removes.
"""

import math
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel, signed

MATRIX, ONE_WAY, PLANE, SPACE = range(4)
_PLAINLY_NEAR = 5  # candidates, before each quadrant gets one


class Map(NamedTuple):
    kind: int
    values: Array  # a matrix, or points
    depot: int  # among points; otherwise the number of nodes, which stands for none
    shape: tuple[float, float, float, float]  # a metric's norm, shift, period and radius
    pins: Array  # each node's two partners, or none
    near: Array  # each node's candidates, the nearest first
    gaps: Array  # and their distances, or infinity where there are no more


@kernel
def _in_space(points: Array, a: int, b: int, norm: float, period: float, radius: float) -> float:
    total = 0.0
    for axis in range(points.shape[1]):
        gap = abs(points[a, axis] - points[b, axis])
        gap = min(gap, abs(gap - period)) if axis == 0 else gap
        total = total + gap * gap if norm == 2 else total + gap if norm == 1 else max(total, gap)
    total = math.sqrt(total) if norm == 2 else total
    return 2 * radius * math.asin(min(total / 2, 1.0)) if radius else total


@helper
def distance(m: Map, a: int, b: int) -> float:
    a, b, values = np.uint32(a), np.uint32(b), m.values  # type: ignore[assignment]
    if m.kind == MATRIX:
        return values[a, b]
    if m.kind == ONE_WAY:
        tail, head = (a, b) if a & 1 else (b, a)
        return values[tail >> 1, head >> 1] if (a ^ b) & 1 else math.inf
    if a == m.depot or b == m.depot:
        return 0.0
    norm, shift, period, radius = m.shape
    if m.kind == PLANE:
        length = math.sqrt((values[a, 0] - values[b, 0]) ** 2 + (values[a, 1] - values[b, 1]) ** 2)
    else:
        length = _in_space(values, a, b, norm, period, radius)
    return np.floor(length + shift) if shift else length


@helper
def is_pinned(m: Map, a: int, b: int) -> bool:
    return m.pins[a, 0] == b or m.pins[a, 1] == b


@kernel
def tour_length(m: Map, order: Array) -> float:
    total = 0.0
    for k in range(order.size):
        total += distance(m, order[k - 1], order[k])
    return total


@helper
def _insert(nodes: Array, gaps: Array, row: int, node: int, gap: float) -> None:
    """Into a sorted row, whose last entry drops out."""
    k = gaps.shape[1] - 1
    while k > 0 and gaps[row, k - 1] > gap:
        nodes[row, k], gaps[row, k] = nodes[row, k - 1], gaps[row, k - 1]
        k -= 1
    nodes[row, k], gaps[row, k] = node, gap


@kernel
def scan_nearest(m: Map, nodes: Array, first: int, end: int, found: Array, gaps: Array) -> None:
    """For some of the nodes, the nearest of the others. Ties go to those that follow it in turn,
    so that not all choose the same. `gaps` arrives as infinity."""
    for row in range(first, end):
        a = nodes[row]
        for k in range(row + 1, row + nodes.size):
            b = nodes[k if k < nodes.size else k - nodes.size]
            gap = distance(m, a, b)
            if gap < gaps[row, -1] and not is_pinned(m, a, b):
                _insert(found, gaps, row, b, gap)


@kernel
def measure_rows(m: Map, nodes: Array, found: Array, gaps: Array) -> None:
    for row in range(nodes.size):
        for k in range(found.shape[1]):
            a, b = nodes[row], found[row, k]
            gaps[row, k] = math.inf if a == b or is_pinned(m, a, b) else distance(m, a, b)


@kernel
def add_candidates(m: Map, nodes: Array, found: Array, gaps: Array, most: int) -> None:
    """Take up to `most` from each row while the node has room. In the plane, those after the
    nearest few must each lie in a new quadrant."""
    for row in range(nodes.size):
        a, taken, quadrants = nodes[row], 0, 0
        for k in range(found.shape[1]):
            b, is_new = found[row, k], gaps[row, k] < math.inf
            if taken == most or m.gaps[a, -1] < math.inf:
                break
            for other in m.near[a]:
                is_new &= other != b
            if is_new and m.kind >= PLANE and m.values.shape[1] == 2 and m.depot not in (a, b):
                is_right, is_up = m.values[b, 0] > m.values[a, 0], m.values[b, 1] > m.values[a, 1]
                quadrant = 1 << (is_right + 2 * is_up)
                is_new, quadrants = (
                    taken < _PLAINLY_NEAR or not quadrants & quadrant,
                    quadrants | quadrant,
                )
            if is_new:
                _insert(m.near, m.gaps, a, b, gaps[row, k])
                taken += 1


@kernel
def link(tails: Array, heads: Array, links: Array, ends: Array) -> int:
    """Add each edge that joins the ends of two paths, and return how many did. `ends` gives each
    end the other end of its path."""
    none, count = len(links), 0
    for k in range(tails.size):
        a, b = signed(tails[k]), signed(heads[k])
        if links[a, 1] == none and links[b, 1] == none and ends[a] != b and a != b:
            links[a, signed(links[a, 0] != none)], links[b, signed(links[b, 0] != none)] = b, a
            far_a, far_b = ends[a], ends[b]
            ends[far_a], ends[far_b] = far_b, far_a
            count += 1
    return count


@kernel
def walk(links: Array, first: int, order: Array) -> None:
    """The nodes of a tour in order, or those of a path from one of its ends."""
    before, node = signed(links[first, 1]), signed(first)
    for k in range(order.size):
        order[k] = node
        before, node = node, signed(links[node, signed(links[node, 0] == before)])
