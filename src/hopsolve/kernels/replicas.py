"""Judging, copying and merging the replicas of a network, on its true weights."""

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import lanes_like, largest, pack, store, unpack, where

GROUP = 16


@helper
def column(indices: Array | None, first: int, k: int) -> int:
    """The neuron at entry k of the row that starts at `first`. Dense rows have no indices."""
    if indices is None:
        return np.uint32(k - first)  # type: ignore[return-value]
    return indices[k]


@kernel
def measure(
    indptr: Array, indices: Array | None, weights: Array, words: Array, energies: Array
) -> None:
    """The energies of the first replicas, a multiple of `GROUP` of them."""
    for first in range(0, energies.size, GROUP):
        total = lanes_like(weights, 0, GROUP)
        for i in range(words.size):
            row = lanes_like(weights, 0, GROUP)
            for k in range(indptr[i], indptr[i + 1]):
                differs = words[i] ^ words[column(indices, indptr[i], k)]
                row = where(unpack(differs >> np.uint64(first), GROUP), row - weights[k], row)
            total = total + row
        store(energies, first, total * 0.5)


@kernel
def descend(
    indptr: Array,
    indices: Array | None,
    weights: Array,
    sums: Array,
    words: Array,
    stale: Array,
    losses: Array,
    budget: float,
) -> int:
    """Flip neurons of the first `GROUP` replicas while that lowers the energy.

    Neurons marked `stale` are looked at, and none is left so unless `budget` couplings have
    been read. `losses[i]` gets the most that flipping neuron i would cost any of the replicas.
    Returns the number of couplings read.
    """
    visits = 0
    moved = True
    while moved and visits < budget:
        moved = False
        for i in range(words.size):
            if not stale[i]:
                continue
            stale[i] = 0
            cut = lanes_like(weights, 0, GROUP)
            for k in range(indptr[i], indptr[i + 1]):
                differs = words[i] ^ words[column(indices, indptr[i], k)]
                cut = where(unpack(differs, GROUP), cut + weights[k], cut)
            visits += indptr[i + 1] - indptr[i]
            loss = cut + cut - sums[0, i]
            flips = loss < -2e-15 * sums[1, i]  # a gain within rounding could cycle
            losses[i] = largest(where(flips, 0 - loss, loss))
            if pack(flips):
                words[i] ^= pack(flips)
                moved = True
                for k in range(indptr[i], indptr[i + 1]):
                    stale[column(indices, indptr[i], k)] = 1
    return visits


@kernel
def merge_pieces(
    indptr: Array,
    indices: Array,
    weights: Array,
    words: Array,
    donors: Array,
    best: Array,
    marks: Array,
    piece: Array,
) -> tuple[float, int]:
    """Improve `best`, one state in all its replicas, with each donor replica in turn.

    Where two states differ falls into pieces that do not touch, so each can be taken from the
    better state. Ties go to the donor, which lets `best` drift along plateaus. A cut equals its
    mirror image, so a donor is mirrored if that brings it nearer. Returns the change of energy
    and the number of couplings read.
    """
    change, visits = 0.0, 0
    for donor in donors:
        distance = 0
        for i in range(words.size):
            marks[i] = ((words[i] >> np.uint64(donor)) ^ best[i]) & np.uint64(1)
            distance += marks[i]
        differs = 1 if 2 * distance <= words.size else 0
        for root in range(words.size):
            if marks[root] != differs:
                continue
            piece[0], marks[root] = root, 2
            head, end, loss = 0, 1, 0.0
            while head < end:
                i = piece[head]
                head += 1
                for k in range(indptr[i], indptr[i + 1]):
                    j = indices[k]
                    mark = marks[j]
                    sign = 2 * np.int64((best[i] ^ best[j]) & np.uint64(1)) - 1
                    loss += weights[k] * (sign * (mark == 1 - differs))
                    piece[end] = j
                    end += mark == differs
                    marks[j] = 2 if mark == differs else mark
                visits += indptr[i + 1] - indptr[i]
            if loss <= 0:
                change += loss
                for k in range(end):
                    best[piece[k]] = ~best[piece[k]]
    return change, visits


@kernel
def copy_replicas(words: Array, parents: Array, children: Array) -> None:
    """Copy replica `parents[c]` over replica `children[c]`."""
    for c in range(parents.size):
        parent, child = np.uint64(parents[c]), np.uint64(children[c])
        for i in range(words.size):
            words[i] ^= (((words[i] >> parent) ^ (words[i] >> child)) & np.uint64(1)) << child
