"""First guesses at a matching of two graphs.

Swaps seldom stumble on a hidden correspondence, since nothing points to it from afar. But nodes
that correspond have like weights around them, and a roughly right matching draws the rest after it.
"""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.placements.swaps import Swaps, Walker
from hopsolve.exact.pairings import cheapest_pairs, dense_work

_QUANTILES = 24
_ROUNDS = 12


def _profiles(weights: Floats) -> Floats:
    """Each node's sorted weights, and the sums over its walks of up to four steps."""
    size, weights = len(weights), weights / (np.sqrt((weights**2).mean()) or 1)
    ranks = np.linspace(0, size - 1, _QUANTILES).round().astype(int)
    columns, sums = [np.sort(weights, axis=1)[:, ranks] / _QUANTILES**0.5], np.ones(size)
    for _ in range(4):
        sums = np.einsum("ij,j->i", weights, sums)
        sums = (sums - sums.mean()) / (sums.std() or 1)
        columns.append(sums[:, None] * min(weights.sum(axis=1).std() / size**0.5, 1))
    return np.hstack(columns)


def seeds_for(swaps: Swaps, island: Island) -> Steps[list[Array]]:
    """Pair nodes by their profiles, and then again and again by what each pair would cost with all
    the others where they are."""
    work = dense_work(swaps.items, swaps.places)
    if 10 * work > island.remaining:
        return []
    ours, theirs = _profiles(-swaps.factors.flow[0]), _profiles(swaps.factors.distance[0])
    costs = (theirs**2).sum(axis=1) - 2 * np.einsum("ik,ak->ia", ours, theirs)
    walker, seeds = Walker(swaps, island), list[Array]()
    yield 60 * CALL + 60 * swaps.places**2
    while len(seeds) < _ROUNDS and 4 * (work + swaps.places * swaps.row_work) < island.remaining:
        pairs = cheapest_pairs(costs)
        assert pairs is not None
        if any(np.array_equal(pairs[1], seed) for seed in seeds[-2:]):
            break
        seeds.append(pairs[1])
        yield work
        yield from walker.begin(
            np.append(pairs[1], np.setdiff1d(np.arange(swaps.places), pairs[1]))
        )
        costs = walker.costs
    return seeds[:1] + seeds[1:][-1:]
