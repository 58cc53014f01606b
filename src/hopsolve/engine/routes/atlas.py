"""A route as the kernels see it: nodes, pins and candidates. See `kernels.maps`."""

from __future__ import annotations

from typing import Any

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.metrics import METRICS
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels import maps
from hopsolve.kernels.compiling import off_the_clock
from hopsolve.kernels.maps import MATRIX, ONE_WAY, PLANE, SPACE, Map
from hopsolve.problems.tours import Route

_CANDIDATES, _BRIDGES = 8, 2  # of a node: near ones, and links between clusters
_POOL = 20  # the nearest nodes among which each quadrant's is sought
_GREEDY = 5  # candidates that a greedy tour considers
_BATCH = 20_000  # nodes
_MOST_SCANNED = 1100  # points; more are worth a k-d tree


def _matrix(problem: Route) -> Floats:
    """Shifting a row or a column changes all tours alike, and brings the useful arcs nearest."""
    lengths = problem.lengths
    matrix = lengths.values.astype(np.float64, copy=False)
    if lengths.is_missing is not None:
        matrix = np.where(lengths.is_missing, 2 * lengths.scale.total + 1, matrix)
    if (least := matrix.min()) < 0:
        matrix = matrix - least
    if not problem.is_closed:
        return np.pad(matrix, (0, 1))
    if not lengths.is_symmetric:
        matrix = matrix.copy()
        np.fill_diagonal(matrix, np.inf)
        matrix -= matrix.min(axis=1, keepdims=True)
        matrix -= matrix.min(axis=0)
        np.fill_diagonal(matrix, 0)
    return matrix


def _twins(points: Floats, pinned: Array) -> Array:
    """Pins that chain points that coincide, or they would be each other's only candidates."""
    keys = np.einsum("ij,j->i", points, np.sqrt(np.arange(2.0, points.shape[1] + 2)))
    keys[pinned[pinned < keys.size]] = np.nan
    order = keys.argsort()
    at = np.flatnonzero(np.diff(keys[order]) == 0)
    pairs = np.column_stack([order[at], order[at + 1]])
    return pairs[(points[pairs[:, 0]] == points[pairs[:, 1]]).all(axis=1)]


class Atlas:
    def __init__(self, problem: Route) -> None:
        self.problem, lengths, pins = problem, problem.lengths, problem.pins
        size, shape = problem.size + (not problem.is_closed), (2.0, 0.0, 0.0, 0.0)
        if lengths.metric is None:
            kind, values = MATRIX if lengths.is_symmetric else ONE_WAY, _matrix(problem)
        else:
            metric = METRICS[lengths.metric]
            values = np.ascontiguousarray(metric.embed(lengths.values))
            kind = PLANE if values.shape[1] == metric.norm == 2 else SPACE
            shape = metric.norm, metric.shift, metric.period, metric.radius
            pins = np.concatenate([pins, _twins(values, pins.ravel())])
        if kind == ONE_WAY:
            size *= 2
            pins = np.concatenate([np.arange(size).reshape(-1, 2), 2 * pins + [1, 0]])
        self.size, self.nodes = size, np.arange(size, dtype=np.uint32)
        links, self._ends = np.full((size, 2), size, np.uint32), self.nodes.copy()
        self._joined = maps.link(*pins.T.astype(np.uint32, order="C"), links, self._ends)
        near = self.nodes[:, None].repeat(_CANDIDATES + _BRIDGES, axis=1)
        depot = problem.size if kind >= PLANE else size
        self.map = Map(kind, values, depot, shape, links, near, np.full(near.shape, np.inf))
        self.set_up_work = 30 * CALL + 100 * size + (5 * values.size if kind < PLANE else 0)
        self._bridges = _BRIDGES

    def to_state(self, order: Array) -> Array:
        if self.map.kind == ONE_WAY:
            order = order if order[(order.argmin() + 1) % order.size] == 1 else order[::-1]
            order = order[order % 2 == 0] // 2
        return self.problem.from_cycle(order)

    def to_order(self, state: Array) -> Array:
        cycle = self.problem.to_cycle(state).astype(np.uint32)
        if self.map.kind == ONE_WAY:
            return np.column_stack([2 * cycle, 2 * cycle + 1]).ravel()
        return cycle

    def _nearest(self, island: Island, nodes: Array, count: int) -> Steps[tuple[Array, Floats]]:
        found = nodes[:, None].repeat(max(min(count, nodes.size - 1), 1), axis=1)
        gaps, m, first = np.full(found.shape, np.inf), self.map, 0
        is_scanned = m.kind < PLANE or nodes.size <= _MOST_SCANNED
        row_work = 25 * count + nodes.size * (
            2.0 if m.kind < PLANE else 3.5 if m.kind == PLANE else 9
        )
        if not is_scanned:
            with off_the_clock():
                from scipy.spatial import KDTree
            cities = nodes[nodes != m.depot]
            tree, row_work = KDTree(m.values[cities], balanced_tree=False), 110.0 * count
            row_work *= 1.5 ** min(m.values.shape[1] - 2, 12)
            found[cities.size :], gaps[cities.size :] = cities[:count], 0.0
            yield 200 * nodes.size
        while first < (rows := nodes.size if is_scanned else cities.size):
            end = min(first + 1 + int(island.slice / row_work), rows)
            if is_scanned:
                maps.scan_nearest(m, nodes, first, end, found, gaps)
            else:  # each point's nearest is itself, which gives way to any depot
                found[first:end] = cities[tree.query(tree.data[first:end], count, p=m.shape[0])[1]]
                if cities.size < nodes.size:
                    found[first:end, 0] = m.depot
                maps.measure_rows(m, nodes[first:end], found[first:end], gaps[first:end])
            yield 2 * CALL + (end - first) * row_work
            first = end
        return found, gaps

    def find_candidates(self, island: Island) -> Steps[None]:
        nodes = self.nodes[self.map.pins[:, 1] == self.size]
        count = _POOL if self.map.kind == PLANE else _CANDIDATES + 1
        found, gaps = yield from self._nearest(island, nodes, count)
        for first in range(0, nodes.size, _BATCH):
            rows = slice(first, first + _BATCH)
            maps.add_candidates(self.map, nodes[rows], found[rows], gaps[rows], _CANDIDATES)
            yield 3 * CALL + 12 * found[rows].size

    def _join(self, tails: Array, heads: Array, lengths: Floats, *paths: Array) -> Steps[int]:
        """Add what edges fit, the shortest first, and return how many did."""
        yield 10 * CALL + 15 * lengths.size
        order = lengths.argsort()[: np.count_nonzero(lengths < np.inf)]
        yield 5 * CALL + 15 * lengths.size
        joined: int = maps.link(tails[order], heads[order], *paths)
        yield 5 * CALL + 20 * lengths.size
        return joined

    def greedy(self, island: Island, noise: float = 0.0, arcs: Any = None) -> Steps[Array]:
        """Join the shortest edges first, each made longer by up to `noise` times its node's usual
        length, but before them any one-way `arcs`. In the first tour, the edges between the last
        few paths become candidates too."""
        m, links, ends = self.map, self.map.pins.copy(), self._ends.copy()
        nodes, found, gaps = self.nodes, m.near[:, :_GREEDY], m.gaps[:, :_GREEDY]
        left = self.size - 1 - self._joined
        if arcs is not None:
            tails, heads = 2 * np.array(arcs, np.uint32)
            left -= maps.link(tails + 1, heads, links, ends)
        while left:
            if noise:
                usual = np.where(gaps < np.inf, gaps, 0).mean(axis=1, keepdims=True)
                draws = np.random.default_rng(island.seed()).random(gaps.shape)
                gaps = gaps + noise * draws * (usual + 1e-3 * usual.mean() + 1e-300)
            tails = nodes.repeat(found.shape[1])
            joined = yield from self._join(tails, found.ravel(), gaps.ravel(), links, ends)
            is_slow, left = joined < left // 8, left - joined
            nodes = self.nodes[links[:, 1] == self.size]
            if is_slow and left > _MOST_SCANNED // 10:  # all want the same few: go by numbers
                found = np.column_stack([np.roll(nodes, k) for k in range(1, _GREEDY)])
                gaps = np.empty(found.shape)
                maps.measure_rows(m, nodes, found, gaps)
            elif left:
                found, gaps = yield from self._nearest(island, nodes, _GREEDY)
                maps.add_candidates(m, nodes, found, gaps, self._bridges * (left < self.size / 40))
        order, self._bridges = np.empty(self.size, np.uint32), 0
        maps.walk(links, int(links[:, 1].argmax()), order)
        yield 3 * CALL + 10 * self.size
        return order
