"""Annealing a partition by moving nodes and by trading them between parts."""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.noise import below, next_random, window


class Trading(NamedTuple):
    labels: Array
    weights: Array
    rooms: Array  # each part's limit less its load
    ties: Array  # the weight of each node's edges into each part


@helper
def _move(graph: Compressed, state: Trading, node: int, part: int) -> int:
    old, state.labels[node] = state.labels[node], part
    state.rooms[old] += state.weights[node]
    state.rooms[part] -= state.weights[node]
    for k in range(graph.starts[node], graph.starts[node + 1]):
        state.ties[graph.indices[k], old] -= graph.values[k]
        state.ties[graph.indices[k], part] += graph.values[k]
    return 10 + 2 * signed(graph.starts[node + 1] - graph.starts[node])


@kernel
def trade(
    graph: Compressed,
    state: Trading,
    temperature: float,
    price: float,
    work: float,
    noise: Array,
    seed: int,
) -> None:
    """For about `work` ticks. Each unit of weight over a part's limit costs `price`."""
    labels, weights, rooms, ties = state
    random, spent = np.uint64(seed), 0
    while spent < work:
        first = next_random(random)
        second = next_random(first)
        random, spent = next_random(second), spent + 9
        node, other = below(first, labels.size), below(second, labels.size + labels.size // 4 + 1)
        is_swap, own = other < labels.size, signed(labels[node])
        part = signed(labels[other]) if is_swap else below(second << np.uint64(20), rooms.size)
        cost, shift = ties[node, own] - ties[node, part], weights[node]
        if is_swap:
            cost, shift = cost + ties[other, part] - ties[other, own], shift - weights[other]
        before = min(rooms[own], 0.0) + min(rooms[part], 0.0)
        cost += price * (before - min(rooms[own] + shift, 0.0) - min(rooms[part] - shift, 0.0))
        allowed = temperature * noise[window(random)]
        if cost >= allowed or part == own:
            continue
        if is_swap:  # an edge between the two stays cut
            for k in range(graph.starts[node], graph.starts[node + 1]):
                cost += 2 * graph.values[k] * (graph.indices[k] == other)
            spent += 10 + signed(graph.starts[node + 1] - graph.starts[node])
            if cost >= allowed:
                continue
            spent += _move(graph, state, other, own)
        spent += _move(graph, state, node, part)
