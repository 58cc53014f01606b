"""A cycle of multilevel partitioning: coarsen, cut the coarsest graph, refine on the way up."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.steps import CALL, Island, Steps, slowness
from hopsolve.kernels import partitioning
from hopsolve.kernels.matrices import transpose
from hopsolve.kernels.partitioning import Refining
from hopsolve.linalg.adjacency import induced, pass_work

_COARSEST = 15  # nodes for each part
_FIRST_CUTS = 4  # of the coarsest graph, of which the best is refined


class Cut(NamedTuple):
    rank: tuple[float, float]  # the weight by which parts are over their limits, then the cut
    labels: Array


class Level(NamedTuple):
    graph: Compressed
    weights: Floats

    def coarser(
        self, colors: Array, heaviest: float, random: np.random.Generator
    ) -> tuple[Level, Array]:
        """With about half the nodes, and each node's cluster. A cluster is of one colour."""
        graph, size = self.graph, self.weights.size
        # A tiny weight for each node tells a cluster from a node, whatever they weigh.
        sizes = self.weights + heaviest * 1e-9
        clusters, order = np.arange(size), random.permutation(size)
        if size > 50_000:  # stay in the cache
            order = order[np.argsort(order >> 12, kind="stable")]
        partitioning.cluster(
            graph,
            sizes,
            colors,
            order,
            heaviest,
            int(size * 0.6),
            clusters,
            sizes.copy(),
            np.zeros(size),
        )
        is_head = clusters == np.arange(size)
        clusters, count = (is_head.cumsum() - 1)[clusters], int(is_head.sum())
        members = Compressed.blank(count, size)
        transpose(
            Compressed(np.arange(size + 1, dtype=np.uint32), clusters.astype(np.uint32), sizes),
            members,
        )
        out = Compressed.blank(count, graph.indices.size)
        partitioning.contract(graph, members, clusters, np.full(count, -1), out)
        return Level(
            out.trimmed(count), np.bincount(clusters, self.weights, count).astype(float)
        ), clusters

    def refined(self, island: Island, labels: Array, limits: Floats, patience: int) -> Steps[Cut]:
        graph, weights, size, parts = *self, labels.size, limits.size
        state = Refining(
            labels=labels,
            loads=np.empty(parts),
            limits=limits,
            gains=np.empty(size),
            keys=np.empty(size),
            places=np.empty(size, np.int64),
            heaps=np.empty(size, np.int64),
            spans=np.empty((parts, 2), np.int64),
            ties=np.zeros(parts),
            moved=np.empty((size, 2), np.int32),
        )
        inner, slow, idle = np.empty(size), slowness(40.0 * size), 0
        cut = partitioning.measure(graph, weights, state, inner)
        yield 8 * CALL + pass_work(graph)
        for _ in range(40):
            relief, gain, work = partitioning.refine(
                graph, weights, state, inner, patience, island.seed()
            )
            cut, idle = cut - gain, 0 if relief > 0 or gain > 1e-4 * abs(cut) else idle + 1
            yield 3 * CALL + slow * work
            if idle == 2 or (island.remaining <= 0 and relief <= 0):
                break
        return Cut((float(np.maximum(state.loads - limits, 0).sum()), cut), labels)


def _first_cut(
    island: Island, level: Level, limits: Floats, random: np.random.Generator
) -> Steps[Array]:
    """Two parts grow from a random node. More are found by halving the list of parts."""
    size, half = level.weights.size, limits.size // 2
    if limits.size == 1 or size == 0:
        return np.zeros(size, np.int32)
    if limits.size == 2:
        cuts = []
        for _ in range(_FIRST_CUTS):
            labels = np.full(size, side := random.integers(2), np.int32)
            labels[random.integers(size)] = 1 - side
            cuts.append((yield from level.refined(island, labels, limits, 30)))
        return min(cuts, key=lambda cut: cut.rank).labels
    shares = np.array([limits[:half].sum(), limits[half:].sum()])
    shares *= min(1.01 * level.weights.sum() / max(shares.sum(), 1e-300), 1)
    labels = (yield from cycle(island, level, shares + level.weights.max() / 2, [], random)).labels
    for nodes, first, own in [
        (np.flatnonzero(labels == side), side * half, own)
        for side, own in enumerate((limits[:half], limits[half:]))
    ]:
        part = Level(induced(level.graph, nodes), level.weights[nodes])
        labels[nodes] = first + (yield from _first_cut(island, part, own, random))
    return labels


def cycle(
    island: Island, top: Level, limits: Floats, parents: list[Array], random: np.random.Generator
) -> Steps[Cut]:
    """Nodes stay apart if any parent parts them, and the first parent is where it starts."""
    colors = np.zeros(top.weights.size, np.int64)
    for labels in parents:
        colors = (
            np.unique(colors * limits.size + labels, return_inverse=True)[1]
            if colors.max() > 2**40
            else colors * limits.size + labels
        )
    levels, maps, start = [top], [], parents[0].copy() if parents else None
    coarsest = _COARSEST * limits.size * 2 ** random.uniform(0, 2)
    heaviest = max(2 * top.weights.sum() / coarsest, 1e-300)
    while (size := levels[-1].weights.size) > coarsest:
        level, clusters = levels[-1].coarser(colors, heaviest, random)
        yield 25 * CALL + 8 * pass_work(levels[-1].graph) + 30 * size
        if level.weights.size > 0.93 * size:
            break
        heads = np.empty(level.weights.size, np.intp)
        heads[clusters] = np.arange(size)
        colors, start = colors[heads], None if start is None else start[heads]
        levels.append(level)
        maps.append(clusters)
    # Coarse nodes cannot balance finely, and some slack lets the cut slide to where it is short.
    slack = random.uniform(0, 1.5) * (random.random() < 0.8)
    patience = int(40 * 10 ** random.random())
    for depth, level in reversed(list(enumerate(levels))):
        own = limits + (depth > 0) * slack * (level.weights.max() - top.weights.min())
        if start is None:
            start = yield from _first_cut(island, level, own, random)
        cut = yield from level.refined(island, start, own, patience)
        start = cut.labels[maps[depth - 1]] if depth else cut.labels
    return cut
