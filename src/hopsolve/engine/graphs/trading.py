"""Annealing a small partition. Passes move one node at a time, which serves badly where the parts
are many and full."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.graphs.multilevel import Cut, Level
from hopsolve.kernels.noise import EXPONENTIAL
from hopsolve.kernels.trading import Trading, trade
from hopsolve.linalg.adjacency import pass_work

_MOST_NODES, _MOST_TIES = 2000, 500_000  # nodes, and nodes times parts, that annealing suits
_STAGES = 16  # temperatures of an anneal, at least


def suits(top: Level, parts: int) -> bool:
    size = top.weights.size
    return top.graph.values.size > 0 and size <= _MOST_NODES and size * parts <= _MOST_TIES


def anneal(island: Island, top: Level, limits: Floats, start: Array, work: float) -> Steps[Cut]:
    """The temperatures and the price of excess weight are drawn afresh, as graphs differ widely."""
    (graph, weights), labels, uniform = top, start.copy(), island.random.uniform
    size, parts, values = labels.size, limits.size, graph.values
    cells = graph.owners().astype(np.intp) * parts + labels[graph.indices]
    ties = np.bincount(cells, values, size * parts).reshape(size, parts)
    state = Trading(labels, weights, limits - np.bincount(labels, weights, parts), ties)
    unit = max(np.abs(values).mean(), np.sqrt(values @ values / size / parts))
    hot = unit * 10 ** uniform(-0.6, 0)
    cooling = unit * 0.08 / hot
    price = unit / (weights.mean() or 1) * 10 ** uniform(0, 1)
    yield 15 * CALL + 3 * pass_work(graph) + ties.size
    for _, share, ticks in island.stages(work, _STAGES, 6 * pass_work(graph)):
        heat = hot * cooling**share, price * 10**share**2
        trade(graph, state, *heat, ticks, EXPONENTIAL, island.seed())
        yield 2 * CALL + ticks
    return (yield from top.refined(island, labels, limits, 40))
