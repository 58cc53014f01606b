"""First guesses at a layout or at a matching of two graphs.

Swaps seldom stumble on a hidden correspondence, since nothing points to it from afar. But nodes
that correspond have like weights around them, and a roughly right matching draws the rest after it.
"""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.placements.swaps import Swaps, Walker
from hopsolve.exact.pairings import cheapest_pairs, dense_work

_QUANTILES = 24  # of a node's weights, in its profile
_ROUNDS = 12  # of pairing, which mostly settles sooner
_LEAST_RELAXED = 40  # items, below which swaps are as quick
_DESCENTS = 3  # enough to point at a hidden optimum; more gain nothing that swaps would not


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


def _costs_at(swaps: Swaps, walker: Walker, places: Array) -> Steps[Array]:
    yield from walker.begin(np.append(places, np.setdiff1d(np.arange(swaps.places), places)))
    return walker.costs


def relaxed_seeds(swaps: Swaps, island: Island) -> Steps[list[Array]]:
    """Descend from the middle of the polytope, as Gee's networks do, by Frank and Wolfe's steps
    towards its best vertex. The forces are linear in the state, so a vertex's give them all."""
    items, places, layout = swaps.items, swaps.places, swaps.layout
    work = 3 * dense_work(items, places) + 10 * items * places
    if items < _LEAST_RELAXED or island.remaining < 20 * _DESCENTS * (
        work + places * swaps.row_work
    ):
        return []
    size = len(layout.linear)
    flows, distances = (part.reshape(-1, size, size).sum(axis=2) for part in layout[2:4])
    linear = layout.linear[:items, :places]
    forces = linear + np.einsum("ti,ta->ia", flows[:, :items], distances[:, :places]) / places
    state, walker, rows = np.full(forces.shape, 1 / places), Walker(swaps, island), np.arange(items)
    for _ in range(_DESCENTS):
        pairs = cheapest_pairs(forces)
        assert pairs is not None
        yield work
        change, step = (yield from _costs_at(swaps, walker, pairs[1])) - forces, -state
        step[rows, pairs[1]] += 1
        slope, bend = (forces * step).sum(), (change * step).sum()
        share = min(-slope / bend, 1.0) if bend > 0 else 1.0
        state, forces = state + share * step, forces + share * change
        if share == 1 and slope >= 0:
            break
    pairs = cheapest_pairs(-state)
    assert pairs is not None
    return [pairs[1]]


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
        costs = yield from _costs_at(swaps, walker, pairs[1])
    return seeds[:1] + seeds[1:][-1:]
