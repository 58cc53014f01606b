"""Searching permutations by swaps, for the objective `Σ flow[i,j]·distance[p[i],p[j]] / 2`.

`fields[i, j]` is what item i would cost in the place that item j has. With it and its transpose,
all the swaps of one item are priced in a few vector instructions, and an accepted one changes
both by a matrix of rank one. Matrices are symmetric, zero on the diagonal, and padded to `BLOCK`.
Below each of `flow`, `distance` and `apart` may stand an antisymmetric one, for a second term.
"""

from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import lanes_like, largest, load, lowest_bit, pack, store, unpack, where
from hopsolve.kernels.matrices import column_at
from hopsolve.kernels.multipliers import cooling
from hopsolve.kernels.noise import below, next_random, window

BLOCK = 16
CACHED = 208  # places
_OVERRUN = 1e6  # ticks, after which a sweep of a large layout is left for the next call


class Layout(NamedTuple):
    items: int  # the rest are blanks that fill the spare places
    places: int
    flow: Array
    distance: Array
    linear: Array  # for each item and place
    swap_work: float
    noise: float  # what rounding may add to an energy


class Arrangement(NamedTuple):
    order: Array  # each item's place
    best: Array
    energies: Array  # of those two
    fields: Array
    turned: Array
    apart: Array  # the distances between the items
    vectors: Array  # the diagonal of `fields`, room for two more, and 0, 1, 2 and so on
    turn: Array  # the item that is next in a sweep
    blocks: Array  # room to list some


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
def _add_outer(matrix: Array, count: int, state: Arrangement, left: int, right: int) -> None:
    """A matrix that fits in the cache goes by columns, which keeps a block in a register. A larger
    one goes by rows, and skips what sparse flows leave alone."""
    size, vectors, used = len(matrix), state.vectors, 0
    for j in range(0, size, BLOCK):
        part = load(vectors, right * size + j, BLOCK)
        state.blocks[used], used = j, used + (pack(part == 0) != 2**BLOCK - 1)
        for i in range(count if size <= CACHED else 0):
            store(matrix, i * size + j, load(matrix, i * size + j, BLOCK) + part * vectors[left, i])
    for i in range(0 if size <= CACHED else count):
        factor = vectors[left, i]
        for k in range(used if factor else 0):
            j = state.blocks[k]
            part = load(vectors, right * size + j, BLOCK)
            store(matrix, i * size + j, load(matrix, i * size + j, BLOCK) + part * factor)


@helper
def _swap_rows(matrix: Array, r: int, s: int) -> None:
    size = matrix.shape[1]
    for j in range(0, size, BLOCK):
        row = load(matrix, r * size + j, BLOCK)
        store(matrix, r * size + j, load(matrix, s * size + j, BLOCK))
        store(matrix, s * size + j, row)


@kernel
def space_out(layout: Layout, state: Arrangement) -> None:
    """Work out the distances between the items from their order."""
    count, size, order = layout.places, len(layout.linear), state.order
    for term in range(0, len(layout.flow), size):
        for i in range(count):
            for j in range(count):
                state.apart[term + i, j] = layout.distance[term + order[i], order[j]]


@kernel
def refresh(layout: Layout, state: Arrangement, first: int, end: int) -> float:
    """Work out the fields of some items from `apart`. Returns their share of the energy."""
    count, size, order, fields = layout.places, len(layout.linear), state.order, state.fields
    energy = 0.0
    for i in range(first, end):
        for j in range(count):
            fields[i, j] = layout.linear[i, order[j]]
        for term in range(0, len(layout.flow), size):
            for k in range(layout.items):
                if layout.flow[term + k, i]:
                    for j in range(0, size, BLOCK):
                        part = load(state.apart, (term + k) * size + j, BLOCK)
                        part = part * layout.flow[term + k, i] + load(fields, i * size + j, BLOCK)
                        store(fields, i * size + j, part)
        for j in range(count):
            state.turned[j, i] = fields[i, j]
        state.vectors[0, i] = fields[i, i]
        energy += (np.float64(fields[i, i]) + layout.linear[i, order[i]]) / 2
    return energy


@kernel
def energy_of(flow: Array, distance: Array, linear: Array, order: Array) -> float:
    """In float64, from factors that are not padded: `flow[term, i, j]` and the like."""
    energy = 0.0
    for i in range(len(linear)):
        energy += linear[i, order[i]]
        for term in range(len(flow)):
            row = 0.0
            for j in range(i):
                row += flow[term, i, j] * distance[term, order[i], order[j]]
            energy += row
    return energy


@helper
def _cost(layout: Layout, state: Arrangement, r: int, s: int) -> float:
    cost = state.fields[r, s] + state.turned[r, s] - state.vectors[0, r] - state.vectors[0, s]
    return cost + 2 * layout.flow[r, s] * state.apart[r, s]


@helper
def _costs(layout: Layout, state: Arrangement, i: int, j: int) -> Any:
    """Of the swaps of item i with a block of others."""
    at, own = i * len(layout.linear) + j, state.vectors
    costs = load(state.fields, at, BLOCK) + load(state.turned, at, BLOCK) - own[0, i]
    return (
        costs
        + load(layout.flow, at, BLOCK) * load(state.apart, at, BLOCK) * 2
        - load(own, j, BLOCK)
    )


@helper
def _swap(layout: Layout, state: Arrangement, r: int, s: int) -> None:
    count, size = layout.places, len(layout.linear)
    fields, apart, vectors, energies = state.fields, state.apart, state.vectors, state.energies
    energies[0] += _cost(layout, state, r, s)
    for term in range(0, len(layout.flow), size):
        here, there = (term + r) * size, (term + s) * size
        for j in range(0, size, BLOCK):
            flows = load(layout.flow, here + j, BLOCK) - load(layout.flow, there + j, BLOCK)
            gaps = load(apart, there + j, BLOCK) - load(apart, here + j, BLOCK)
            store(vectors, size + j, flows)
            store(vectors, 2 * size + j, gaps)
        _add_outer(fields, count, state, 1, 2)
        _add_outer(state.turned, count, state, 2, 1)
        _swap_rows(apart, term + r, term + s)
        for i in range(term, term + count):
            apart[i, r], apart[i, s] = apart[i, s], apart[i, r]
    _swap_rows(state.turned, r, s)
    for i in range(count):
        fields[i, r], fields[i, s] = fields[i, s], fields[i, r]
        vectors[0, i] = fields[i, i]
    state.order[r], state.order[s] = state.order[s], state.order[r]
    if energies[0] < energies[1]:
        energies[1] = energies[0]
        for k in range(count):
            state.best[k] = state.order[k]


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
    size, random, own = len(layout.linear), np.uint64(seed), state.vectors
    spent, sweeps, climbs = 0.0, 0, 0
    while spent < work:
        heat = temperature * cooling(first + (last - first) * spent / work, span)
        for _ in range(layout.items):
            i, top, partner = state.turn[0], 0.0, -1
            state.turn[0] = i + 1 if i + 1 < layout.items else 0
            for j in range(0, size, BLOCK):
                random = next_random(random)
                margins = lanes_like(own, load(noise, window(random), BLOCK), BLOCK) * heat
                margins = margins - _costs(layout, state, i, j)
                is_own = load(own, 3 * size + j, BLOCK) == i
                margins = where(is_own, lanes_like(own, 0, BLOCK), margins)
                if pack(margins > top):
                    top = largest(margins)
                    partner = j + lowest_bit(pack(margins == top))
            if partner >= 0:
                climbs += _cost(layout, state, i, partner) > layout.noise
                spent += layout.swap_work
                _swap(layout, state, i, partner)
                if spent > work + _OVERRUN:
                    break
        spent, sweeps = spent + 30 + layout.items * (1 + size / 8), sweeps + 1
    return spent, sweeps, climbs


@kernel
def tabu(
    layout: Layout, state: Arrangement, releases: Array, tenure: int, steps: int, seed: int
) -> None:
    """Always make the best swap of two items that have not traded lately, or that sets a record.

    `releases[i, j]` is the step from which that swap is free again. It arrives as 0, and as
    infinity for swaps that are never to be made, such as those with j up to i.
    """
    size, random = len(layout.linear), np.uint64(seed)
    for step in range(steps):
        record, top, r, s = state.energies[0] - state.energies[1] + layout.noise, -np.inf, -1, -1
        for i in range(layout.items):
            for j in range((i + 1) // BLOCK * BLOCK, size, BLOCK):
                gains = 0 - _costs(layout, state, i, j)
                if pack(gains > top):
                    due = load(releases, i * size + j, BLOCK)
                    is_free = pack(due < step + 1) | (pack(gains > record) & pack(due < np.inf))
                    gains = where(unpack(is_free, BLOCK), gains, -np.inf)
                    if pack(gains > top):
                        top = largest(gains)
                        r, s = i, j + lowest_bit(pack(gains == top))
        if r >= 0:
            _swap(layout, state, r, s)
            random = next_random(random)
            releases[r, s] = step + 2 + tenure // 2 + below(random, tenure + 1)
