"""Trying every state of small parts of a network.

A state is split into a *block* number, its high bits, and `LOW` low bits whose energies come
from a table. Every energy is a fresh sum, so rounding errors never build up.
"""

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import load, lowest_bit, pack, store

LOW = 12  # bits whose states are tabled, within the first cache
MOST = 48  # the rows and columns of `couplings`


@helper
def _subset_sums(terms: Array, first: int, count: int, sums: Array, at: int) -> None:
    """Extend `sums[at]` to the sums over all subsets of `count` terms."""
    for bit in range(count):
        for k in range(1 << bit):
            sums[at + (1 << bit) + k] = sums[at + k] + terms[first + bit]


@helper
def _keep(energies: Array, states: Array, part: int, energy: float, state: int) -> None:
    """Replace the worst state of a part's heap."""
    k, size = 0, energies.shape[1]
    while 2 * k + 1 < size:
        child = 2 * k + 1
        if child + 1 < size and energies[part, child + 1] > energies[part, child]:
            child += 1
        if energies[part, child] <= energy:
            break
        energies[part, k], states[part, k] = energies[part, child], states[part, child]
        k = child
    energies[part, k], states[part, k] = energy, state


@helper
def _is_apart(state: int, avoided: Array, nearest: int, farthest: int) -> bool:
    for k in range(avoided.size):
        differs, distance = state ^ avoided[k], 0
        while differs:
            differs &= differs - 1
            distance += 1
        if distance < nearest or distance > farthest:
            return False
    return True


@kernel
def enumerate_parts(
    indptr: Array,
    indices: Array,
    weights: Array,
    members: Array,
    starts: Array,
    counts: Array,
    place: Array,
    first_block: int,
    last_block: int,
    avoided: Array,
    nearest: int,
    farthest: int,
    energies: Array,
    states: Array,
    couplings: Array,
    table: Array,
    fields: Array,
    sums: Array,
) -> None:
    """Keep the best states of each part in its row of `energies` and `states`, a heap.

    Part p is the `counts[p]` neurons from `members[starts[p]]` on, and all others are held at 0.
    `place` is the inverse of `members`. Only states between `nearest` and `farthest` bits from
    each `avoided` state count.
    """
    for part in range(counts.size):
        size, first = counts[part], starts[part]
        for a in range(size):
            for b in range(size):
                couplings[a * MOST + b] = 0
            i = members[first + a]
            for k in range(indptr[i], indptr[i + 1]):
                couplings[a * MOST + a] -= weights[k]
                if 0 <= place[indices[k]] - first < size:
                    couplings[a * MOST + place[indices[k]] - first] = 2 * weights[k]
        low = min(size, LOW)
        for k in range(64):
            table[k] = np.inf
        table[0] = 0
        for a in range(low):
            table[1 << a] = couplings[a * MOST + a]
            _subset_sums(couplings, a * MOST, a, table, 1 << a)
            for k in range(1 << a):
                table[(1 << a) + k] += table[k]
        for block in range(first_block, min(last_block, 1 << (size - low))):
            field, energy = load(fields, MOST, MOST), 0.0  # the second half stays zero
            store(fields, 0, field)
            for a in range(low, size):
                if block >> (a - low) & 1:
                    energy += fields[a] + couplings[a * MOST + a]
                    field = field + load(couplings, a * MOST, MOST)
                    store(fields, 0, field)
            sums[0], sums[64] = 0, energy
            _subset_sums(fields, 0, min(low, 6), sums, 0)
            _subset_sums(fields, 6, low - 6, sums, 64)
            inner = load(sums, 0, 64)
            for middle in range(1 << max(low - 6, 0)):
                outer = sums[64 + middle]
                hits = pack(load(table, 64 * middle, 64) + inner + outer < energies[part, 0])
                while hits:
                    lane = lowest_bit(hits)
                    hits &= hits - np.uint64(1)
                    value = table[64 * middle + lane] + sums[lane] + outer
                    state = block << low | middle << 6 | lane
                    if value < energies[part, 0] and _is_apart(state, avoided, nearest, farthest):
                        _keep(energies, states, part, value, state)
