"""Making a network smaller by tying neurons together and eliminating stars.

A *link* is `2·neuron + 1` for the opposite of that neuron, or `2·neuron` for a copy of it.
`ties[i]` links neuron i towards the root of its cluster, always the highest member, so the
last neuron stays last.
"""

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel

FREE, NEEDED, STAR = 0, 1, 2


@helper
def _root(ties: Array, link: int) -> int:
    while True:
        i = link >> 1
        up = np.int64(ties[i])
        if up >> 1 == i:
            return link
        ties[i] = ties[up >> 1] ^ (up & 1)
        link = ties[i] ^ (link & 1)


@helper
def _tie(ties: Array, left: int, right: int) -> None:
    """Make two links equal, unless their neurons already share a cluster."""
    left, right = _root(ties, left), _root(ties, right)
    if left > right:
        left, right = right, left
    if left >> 1 != right >> 1:
        ties[left >> 1] = right ^ (left & 1)


@kernel
def tie_agreeing(
    indptr: Array, indices: Array, best: Array, words: Array, donors: np.uint64, ties: Array
) -> None:
    """Tie the ends of each coupling on which the `donors`, a mask, all agree with `best`."""
    for i in range(words.size):
        for k in range(indptr[i], indptr[i + 1]):
            j = indices[k]
            cut = best[i] ^ best[j]
            if (j > i) & ((words[i] ^ words[j] ^ cut) & donors == 0):
                _tie(ties, 2 * i, 2 * j + (cut != 0))


@kernel
def tie_dominated(indptr: Array, indices: Array, weights: Array, ties: Array, roles: Array) -> int:
    """Find reductions that keep an optimum, and count them.

    A neuron with one coupling as strong as all its others together can always follow that
    neighbour. This covers forced variables (the neighbour is the bias neuron) and degrees 1
    and 2; neurons with no coupling follow the bias neuron. Of the other neurons of degree 3,
    some that do not touch are marked as stars.
    """
    last = roles.size - 1
    count = 0
    for i in range(last):
        rest = strongest = 0.0
        link = 2 * last
        for k in range(indptr[i], indptr[i + 1]):
            weight = abs(weights[k])
            if weight > strongest:
                weight, strongest = strongest, weight
                link = 2 * indices[k] + (weights[k] > 0)
            rest += weight
        if strongest >= rest:
            _tie(ties, 2 * i, link)
            roles[i] = roles[link >> 1] = NEEDED
            count += 1
    for i in range(last):
        if roles[i] == FREE and indptr[i + 1] - indptr[i] == 3:
            roles[i] = STAR
            count += 1
            for k in range(indptr[i], indptr[i + 1]):
                roles[indices[k]] = NEEDED
    return count


@kernel
def shrink(
    indptr: Array,
    indices: Array,
    weights: Array,
    ties: Array,
    roles: Array,
    votes: Array,
    roots: Array,
    tails: Array,
    heads: Array,
    values: Array,
) -> tuple[int, int, float]:
    """List the edges between clusters, with each star replaced by a triangle.

    Neuron i is afterwards the majority of the three links `votes[i]`, and cluster c is rooted
    at `roots[c]`. Returns the counts of clusters and edges, and the energy left behind.
    """
    size = count = 0
    for i in range(roles.size):
        if roles[i] != STAR and ties[i] >> 1 == i:
            votes[i, 0], roots[size] = 2 * size, i
            size += 1
    for i in range(roles.size - 1, -1, -1):
        if roles[i] != STAR:
            link = votes[ties[i] >> 1, 0] ^ (ties[i] & 1)
            votes[i, 0] = votes[i, 1] = votes[i, 2] = link
    energy = 0.0
    for i in range(roles.size):
        first = indptr[i]
        is_star = roles[i] == STAR
        if is_star:
            for k in range(3):
                votes[i, k] = votes[indices[first + k], 0] ^ (weights[first + k] > 0)
                if weights[first + k] > 0:
                    energy -= weights[first + k]
        for k in range(first, indptr[i + 1]):
            j = indices[k]
            if is_star:
                # An outvoted neighbour costs its |w|: half of that and more on each of its sides.
                a, b = (k - first + 1) % 3, (k - first + 2) % 3
                left, right = votes[i, a], votes[i, b]
                weight = (abs(weights[k]) - abs(weights[first + a]) - abs(weights[first + b])) / 2
            elif j > i and roles[j] != STAR:
                left, right, weight = votes[i, 0], votes[j, 0], weights[k]
            else:
                continue
            opposite = (left ^ right) & 1
            energy -= weight * opposite
            tails[count], heads[count] = left >> 1, right >> 1
            values[count] = weight * (1 - 2 * opposite)
            count += left >> 1 != right >> 1
    return size, count, energy


@helper
def _follow(words: Array, link: int) -> np.uint64:
    return words[link >> 1] ^ np.uint64(-(link & 1))


@kernel
def lift(votes: Array, coarse: Array, words: Array) -> None:
    """Turn the states of a shrunken network into states of the network that it came from."""
    for i in range(words.size):
        a, b = _follow(coarse, votes[i, 0]), _follow(coarse, votes[i, 1])
        words[i] = (a & b) | ((a | b) & _follow(coarse, votes[i, 2]))
