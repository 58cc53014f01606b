"""Annealing a permutation by swaps, where the objective is `Σ flow[i,j]·distance[p[i],p[j]] / 2`.

`fields[i, j]` is what item i would cost in the place that item j has. With it and its transpose,
all the swaps of one item are priced in a few vector instructions, and an accepted one changes
both by a matrix of rank one. Matrices are symmetric, zero on the diagonal, and padded to `BLOCK`.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import lanes_like, largest, load, lowest_bit, pack, store, where
from hopsolve.kernels.matrices import column_at
from hopsolve.kernels.multipliers import cooling
from hopsolve.kernels.noise import next_random, window

BLOCK = 16


class Layout(NamedTuple):
    items: int  # the rest are blanks that fill the spare places
    places: int
    flow: Array
    distance: Array
    linear: Array  # for each item and place


class Arrangement(NamedTuple):
    order: Array  # each item's place
    best: Array
    energies: Array  # of those two
    fields: Array
    turned: Array
    apart: Array  # the distances between the items
    vectors: Array  # the diagonal of `fields`, room for two more, and 0, 1, 2 and so on


@kernel
def slice_factors(
    matrix: Compressed, items: Array, places: Array, pivot: Array, probe: Array, out: Array
) -> float:
    """Of `M + M'`, fill in the entries between the pivot's two places and those between its two
    items, and then the diagonal of M. Returns `probe'·M·probe` over the pairs that can be on."""
    total = 0.0
    for u in range(items.size):
        i, a, first, inner = items[u], places[u], matrix.starts[u], 0.0
        is_sliced = i in (pivot[0], pivot[1]) or a in (pivot[2], pivot[3])
        for k in range(first, matrix.starts[u + 1]):
            v, value = column_at(matrix, first, k), matrix.values[k]
            j, b = items[v], places[v]
            if i == j or a == b:
                out[2, i, a] += value if u == v else 0.0
                continue
            inner += value * probe[v]
            if is_sliced:
                out[0, i, j] += value * (a == pivot[2] and b == pivot[3])
                out[0, j, i] += value * (b == pivot[2] and a == pivot[3])
                out[1, a, b] += value * (i == pivot[0] and j == pivot[1])
                out[1, b, a] += value * (j == pivot[0] and i == pivot[1])
        total += inner * probe[u]
    return total


@helper
def _add_outer(matrix: Array, count: int, vectors: Array, left: int, right: int) -> None:
    size = len(matrix)
    for j in range(0, size, BLOCK):
        part = load(vectors, right * size + j, BLOCK)
        for i in range(count):
            store(matrix, i * size + j, load(matrix, i * size + j, BLOCK) + part * vectors[left, i])


@helper
def _swap_rows(matrix: Array, r: int, s: int) -> None:
    size = len(matrix)
    for j in range(0, size, BLOCK):
        row = load(matrix, r * size + j, BLOCK)
        store(matrix, r * size + j, load(matrix, s * size + j, BLOCK))
        store(matrix, s * size + j, row)


@kernel
def refresh(layout: Layout, state: Arrangement) -> None:
    """Work everything out afresh from the order."""
    count, size, order, fields = layout.places, len(layout.flow), state.order, state.fields
    for i in range(count):
        for j in range(count):
            state.apart[i, j] = layout.distance[order[i], order[j]]
            fields[i, j] = layout.linear[i, order[j]]
    energy = 0.0
    for i in range(count):
        for j in range(0, size, BLOCK):
            total = load(fields, i * size + j, BLOCK)
            for k in range(count):
                total = total + load(state.apart, k * size + j, BLOCK) * layout.flow[i, k]
            store(fields, i * size + j, total)
        for j in range(count):
            state.turned[j, i] = fields[i, j]
        state.vectors[0, i] = fields[i, i]
        energy += (np.float64(fields[i, i]) + layout.linear[i, order[i]]) / 2
    state.energies[0] = energy


@helper
def _swap(layout: Layout, state: Arrangement, r: int, s: int) -> None:
    count, size = layout.places, len(layout.flow)
    fields, apart, vectors = state.fields, state.apart, state.vectors
    for j in range(0, size, BLOCK):
        flows = load(layout.flow, r * size + j, BLOCK) - load(layout.flow, s * size + j, BLOCK)
        store(vectors, size + j, flows)
        store(
            vectors,
            2 * size + j,
            load(apart, s * size + j, BLOCK) - load(apart, r * size + j, BLOCK),
        )
    _add_outer(fields, count, vectors, 1, 2)
    _add_outer(state.turned, count, vectors, 2, 1)
    _swap_rows(state.turned, r, s)
    _swap_rows(apart, r, s)
    for i in range(count):
        fields[i, r], fields[i, s] = fields[i, s], fields[i, r]
        apart[i, r], apart[i, s] = apart[i, s], apart[i, r]
        vectors[0, i] = fields[i, i]
    state.order[r], state.order[s] = state.order[s], state.order[r]


@kernel
def anneal(
    layout: Layout,
    state: Arrangement,
    temperature: float,
    span: float,
    first: float,
    last: float,
    work: float,
    noise: Array,
    seed: int,
) -> tuple[float, int, int]:
    """Go from one share of a run to another in about `work` ticks. Each item in turn makes the
    swap that clears its noisy threshold by most. Returns the ticks, the sweeps, and the swaps
    that went uphill."""
    size, random, energies, own = len(layout.flow), np.uint64(seed), state.energies, state.vectors
    spent, sweeps, climbs = 0.0, 0, 0
    while spent < work:
        heat = temperature * cooling(first + (last - first) * spent / work, span)
        for i in range(layout.items):
            top, partner = 0.0, -1
            for j in range(0, size, BLOCK):
                at, random = i * size + j, next_random(random)
                costs = load(state.fields, at, BLOCK) + load(state.turned, at, BLOCK) - own[0, i]
                costs = costs + load(layout.flow, at, BLOCK) * load(state.apart, at, BLOCK) * 2
                margins = load(noise, window(random), BLOCK) * heat + load(own, j, BLOCK) - costs
                margins = where(
                    load(own, 3 * size + j, BLOCK) == i, lanes_like(own, 0, BLOCK), margins
                )
                if pack(margins > top):
                    top = largest(margins)
                    partner = j + lowest_bit(pack(margins == top))
            if partner >= 0:
                cost = state.fields[i, partner] + state.turned[i, partner] - own[0, i]
                cost += 2 * layout.flow[i, partner] * state.apart[i, partner] - own[0, partner]
                _swap(layout, state, i, partner)
                energies[0] += cost
                spent, climbs = spent + 40 + layout.places * (2 + size / 24), climbs + (cost > 0)
                if energies[0] < energies[1]:
                    energies[1] = energies[0]
                    for k in range(layout.places):
                        state.best[k] = state.order[k]
        spent, sweeps = spent + 30 + layout.items * (1 + size / 8), sweeps + 1
    return spent, sweeps, climbs
