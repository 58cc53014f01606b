"""The methods for tours that Gee compares his networks with, on a symmetric matrix."""

import math

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.noise import below, next_random


@helper
def _reverse(order: Array, first: int, last: int) -> None:
    for k in range((last - first + 1) // 2):
        i, j = (first + k) % order.size, (last - k) % order.size
        order[i], order[j] = order[j], order[i]


@helper
def _reconnect(d: Array, order: Array, i: int, j: int, k: int, way: int, limit: float) -> bool:
    """Cut after the rising places i, j and k, and join the two stretches between in one of eight
    ways, if that adds less than `limit`. The bits of `way` reverse the first, reverse the second,
    and trade them."""
    size = order.size
    a, b, c = order[i % size], order[(i + 1) % size], order[j % size]
    e, f, g = order[(j + 1) % size], order[k % size], order[(k + 1) % size]
    one, two = (c, b) if way & 1 else (b, c), (f, e) if way & 2 else (e, f)
    one, two = (two, one) if way & 4 else (one, two)
    if d[a, one[0]] + d[one[1], two[0]] + d[two[1], g] - d[a, b] - d[c, e] - d[f, g] >= limit:
        return False
    trades = way >> 2
    if (way & 1) != trades:
        _reverse(order, i + 1, j)
    if (way >> 1 & 1) != trades:
        _reverse(order, j + 1, k)
    if trades:
        _reverse(order, i + 1, k)
    return True


@kernel
def anneal_tour(
    d: Array, order: Array, temperature: float, trials: int, most: int, seed: int
) -> tuple[int, int]:
    """Reverse a random stretch or move it elsewhere, until there have been so many trials or `most`
    are accepted. Returns the numbers of both."""
    random, size, accepted = np.uint64(seed), order.size, 0
    for trial in range(trials):
        random = next_random(random)
        i, random = below(random, size), next_random(random)
        j, random = i + 1 + below(random, size - 2), next_random(random)
        k, random = j + 1 + below(random, i + size - 1 - j), next_random(random)
        way, random = 1 + 3 * below(random, 2), next_random(random)
        limit = -temperature * math.log((below(random, 2**30) + 0.5) / 2**30)
        accepted += (way == 4 or j > i + 1) and _reconnect(d, order, i, j, k, way, limit)
        if accepted == most:
            return trial + 1, accepted
    return trials, accepted


@kernel
def three_opt(d: Array, order: Array, i: int, noise: float) -> int:
    """Make every shortening change of up to three edges whose first cut is after place i. Returns
    how many there were."""
    count = 0
    for j in range(i + 1, order.size - 1):
        for k in range(j + 1, order.size):
            for way in range(1, 8):
                count += _reconnect(d, order, i, j, k, way, -noise)
    return count
