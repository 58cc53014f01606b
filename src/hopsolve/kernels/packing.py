"""Laying a sparse network out for the GPU's annealing kernel.

Neurons of one colour do not touch, and are updated together, in *blocks* of `THREADS` threads. A
thread reads `depth` couplings. A neuron with more is spread over 2, 4 and up to 32 threads, so
hubs and small colour classes keep a block as busy as a mesh does.

A row of `blocks` is where its entries start, its depth, log2 of its widest spread, and the bits
that its sums need. `seats[block]` gives each thread's neuron, Σw, spread (0 if it has no neuron),
and log2 of its heat and of its scale. Entries come in rows of `THREADS`: a neighbour and a weight
share one row in a narrow block, and take two in a wide one.
"""

import math

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel, signed

THREADS = 512
UNROLL = 4  # depths are multiples of this
NARROW = 8  # bits
WARP = 32
_DEEPEST = 32  # unless a hub needs more: a class is cut into blocks for a team to share
_MOST_REACH = 2.0**28  # quanta, so that sums fit in 32 bits


@helper
def _spread(degree: int, depth: int) -> int:
    spread = 1
    while spread * depth < degree:
        spread *= 2
    return spread


@helper
def _seat(degrees: Array, first: int, end: int, depth: int) -> int:
    """The end of the neurons from `first` that fit in a block of this depth."""
    threads = 0
    for row in range(first, end):
        threads += _spread(degrees[row], depth)
        if threads > THREADS:
            return row
    return end


@kernel
def round_rows(
    indptr: Array, weights: Array, reach: Array, quantum: float, out: Array, facts: Array
) -> None:
    """Round each row to quanta, or to a larger unit of its own where its sum would overflow.

    `facts` gets each row's Σw, the bits that its sums need, and log2 of its unit in quanta.
    """
    for i in range(reach.size):
        octaves = max(0, math.ceil(math.log2(max(reach[i], quantum) / _MOST_REACH / quantum)))
        unit, total, span = quantum * 2.0**octaves, 0, 0
        for k in range(indptr[i], indptr[i + 1]):
            out[k] = np.rint(weights[k] / unit)
            total += out[k]
            span += abs(out[k])
        bits = 4 if reach.size < 1 << 31 - NARROW else 2 * NARROW
        while span >= 1 << bits - 1:
            bits *= 2
        facts[0, i], facts[1, i], facts[2, i] = total, bits, octaves


@kernel
def cut_blocks(
    degrees: Array, bits: Array, ends: Array, blocks: Array, firsts: Array, classes: Array
) -> int:
    """Cut classes of neurons, each sorted by falling degree, into blocks. `firsts` gets the first
    neuron of each block, and `classes` the first block of each class. Returns the entries' rows.
    """
    first = count = rows = signed(0)
    for colour in range(ends.size):
        while first < ends[colour]:
            depth = UNROLL * max(1, -(-degrees[first] // (WARP * UNROLL)))
            usual = degrees[(first + min(first + THREADS, ends[colour])) // 2]
            end = _seat(degrees, first, ends[colour], depth)
            while end < ends[colour] and depth < min(degrees[first], 1.5 * usual, _DEEPEST):
                depth += UNROLL
                end = _seat(degrees, first, ends[colour], depth)
            width = 0
            for row in range(first, end):
                width = max(width, bits[row])
            blocks[count, 0], blocks[count, 1], blocks[count, 3] = rows, depth, width
            blocks[count, 2] = round(math.log2(_spread(degrees[first], depth)))
            rows += depth if width <= NARROW else 2 * depth
            first, count = end, count + 1
            firsts[count] = first
        classes[colour + 1] = count
    return rows


@kernel
def fill_blocks(
    indptr: Array,
    indices: Array,
    weights: Array,
    order: Array,
    facts: Array,
    heats: Array,
    blocks: Array,
    firsts: Array,
    seats: Array,
    reals: Array,
    entries: Array,
) -> None:
    """Fill `seats`, which `reals` views as float32, and `entries`. Both arrive zeroed."""
    for b in range(len(blocks)):
        start, depth, thread = blocks[b, 0], blocks[b, 1], 0
        for i in order[firsts[b] : firsts[b + 1]]:
            first, degree = signed(indptr[i]), signed(indptr[i + 1]) - signed(indptr[i])
            spread = _spread(degree, depth)
            for t in range(thread, thread + spread):
                seats[b, 0, t], seats[b, 1, t], seats[b, 2, t] = i, facts[0, i], spread
                reals[b, 3, t], reals[b, 4, t] = heats[i], -facts[2, i]
                for row, k in enumerate(range(first + t - thread, first + degree, spread)):
                    if blocks[b, 3] <= NARROW:
                        packed = signed(indices[k]) << NARROW | weights[k] & (1 << NARROW) - 1
                        entries[start + row, t] = packed
                    else:
                        entries[start + 2 * row, t] = indices[k]
                        entries[start + 2 * row + 1, t] = weights[k]
            thread += spread


@kernel
def list_edges(
    indptr: Array, indices: Array, weights: Array, unit: float, edges: Array, reals: Array
) -> None:
    """Each coupling once, in blocks of `THREADS` tails, heads and float32 weights in this unit."""
    count = 0
    for i in range(indptr.size - 1):
        for k in range(indptr[i], indptr[i + 1]):
            if indices[k] > i:
                b, t = count // THREADS, count % THREADS
                edges[b, 0, t], edges[b, 1, t], reals[b, 2, t] = i, indices[k], weights[k] / unit
                count += 1
