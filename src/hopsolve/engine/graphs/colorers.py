"""Ways to colour a graph with a given number of colours. Each keeps its state between turns."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.core.steps import CALL, Island, Steps, slowness
from hopsolve.kernels import coloring
from hopsolve.kernels.coloring import BLOCK, FEWEST, LISTED, STEP, Proof, Walk
from hopsolve.linalg.adjacency import pass_work

_TABU_PASSES = 25  # of work for each node of a child, over the number of colours
_CYCLE = 10  # generations after which an earlier elite comes back as a parent


class _Walker:
    def __init__(self, graph: Compressed, count: int, start: Array) -> None:
        self._graph, self._count, self._start, size = graph, count, start, graph.height
        shape = size, -(-count // BLOCK) * BLOCK
        self._walk = Walk(
            colors=np.empty(size, np.int32),
            costs=np.empty(shape, np.int32),
            releases=np.empty(shape, np.int32),
            listed=np.empty(size, np.int32),
            places=np.empty(size, np.int32),
            weights=np.ones(size, np.int32),
            best=start.astype(np.int32),
            counts=np.zeros(4, np.int64),
        )
        self._slow = slowness(4.0 * self._walk.costs.size)

    def _begin(self, island: Island, is_partial: bool) -> Steps[None]:
        coloring.begin(self._graph, self._walk, self._count, is_partial, island.seed())
        yield 5 * CALL + pass_work(self._graph) + self._walk.costs.size


class Weighting(_Walker):
    def run(self, island: Island, work: float) -> Steps[Array | None]:
        """Returns a colouring without clashes, once it has one."""
        walk = self._walk
        if walk.counts[STEP] == 0:
            yield from self._begin(island, True)
        for _, _, ticks in island.stages(work):
            yield 3 * CALL + self._slow * coloring.weigh(
                self._graph, walk, ticks / self._slow, island.seed()
            )
            if walk.counts[LISTED] == 0:
                return walk.colors
        return None


class Duet(_Walker):
    """Two colourings are crossed both ways, and tabu search improves the children."""

    def __init__(self, graph: Compressed, count: int, start: Array) -> None:
        super().__init__(graph, count, start)
        self.best: tuple[float, Array] = np.inf, start  # the fewest clashes, and who has them
        self._life = self._live()
        self._island: Island

    def _improve(self, colors: Array) -> Steps[tuple[int, Array]]:
        walk, island, graph = self._walk, self._island, self._graph
        walk.best[:] = colors
        yield from self._begin(island, False)
        left = _TABU_PASSES * min(graph.height, 1000) * pass_work(graph) / self._count
        while left > 0:
            ticks = self._slow * coloring.tabu(
                graph, walk, min(left, island.slice) / self._slow, island.seed()
            )
            if walk.counts[FEWEST] < self.best[0]:
                self.best = int(walk.counts[FEWEST]), walk.best.copy()
            yield 3 * CALL + ticks
            left -= ticks + CALL
        return int(walk.counts[FEWEST]), walk.best.copy()

    def _child(self, parents: Array, first: int) -> Array:
        sizes = np.array([np.bincount(colors, minlength=self._count) for colors in parents])
        child = np.full(self._graph.height, -1, np.int32)
        coloring.cross(parents, first, sizes, child, self._island.seed())
        return child

    def _live(self) -> Steps[None]:
        blank, count = np.full(self._graph.height, -1), self._count
        older = yield from self._improve(self._start)
        while True:
            pair = [older, (yield from self._improve(blank))]
            older = yield from self._improve(blank)
            while np.unique(pair[0][1] * count + pair[1][1]).size > count:  # they differ
                elite = min(pair, key=lambda scored: scored[0])
                for _ in range(_CYCLE):
                    parents = np.array([colors for _, colors in pair])
                    for first in (0, 1):
                        pair[first] = yield from self._improve(self._child(parents, first))
                    elite = min(*pair, elite, key=lambda scored: scored[0])
                pair[0], older = older, elite

    def run(self, island: Island, work: float) -> Steps[Array | None]:
        self._island, end = island, island.spent + work
        while self.best[0] and (
            self.best[0] == np.inf or (island.spent < end and island.remaining > 0)
        ):
            yield next(self._life)
        return None if self.best[0] else self.best[1]


class Backtracking:
    def __init__(self, graph: Compressed, count: int) -> None:
        self._graph, size = graph, graph.height
        path = np.zeros((size + 1, 3), np.int64)
        path[0, 1] = -1
        seen, colors = np.zeros((size, count), np.int32), np.full(size, -1, np.int32)
        self._proof = Proof(colors, seen, np.zeros(size, np.int32), path, np.zeros(1, np.int64))

    @property
    def has_refuted(self) -> bool:
        return bool(self._proof.depth[0] < 0)

    def run(self, island: Island, work: float) -> Steps[Array | None]:
        for _, _, ticks in island.stages(work):
            yield 3 * CALL + coloring.prove(self._graph, self._proof, ticks)
            if not 0 <= self._proof.depth[0] < self._graph.height:
                break
        return self._proof.colors if self._proof.depth[0] == self._graph.height else None
