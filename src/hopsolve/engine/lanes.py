"""Annealing a sparse network in 64 lanes."""

from __future__ import annotations

from functools import cache, partial

import numpy as np

from hopsolve.core.arrays import Words, aligned_zeros
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.layout import Layout
from hopsolve.kernels import annealing, replicas
from hopsolve.kernels.jit import has_mask_registers
from hopsolve.kernels.noise import COINS, EXPONENTIAL
from hopsolve.linalg.network import Population
from hopsolve.schedules.selection import Selections, select
from hopsolve.schedules.temperatures import USUAL, Heating

CLOSING_PASSES = 40  # kept in hand to quench, merge, lift and recheck the last generation
_SWEEPS_PER_SELECTION = 16  # at least
SELECTIONS = 100
_QUENCH, _UNIT = np.zeros(2), np.ones(2)

_reads_bits = cache(has_mask_registers)


def anneal(
    layout: Layout,
    island: Island,
    work: float,
    *,
    start: Words | None = None,
    heating: Heating = USUAL,
    selections: int = SELECTIONS,
) -> Steps[Population]:
    """Cool 64 replicas, from random states or from the single state `start`.

    Up to `selections` times on the way, the worst replicas are replaced by the best, which
    deepens the search and narrows it. They are ranked by their mean energy since the last
    selection, which is far less noisy than the energy of the moment.
    """
    network, sweep_work = layout.network, layout.anneal_work
    words = network.zeros() if start is None else start.copy()
    states = words if _reads_bits() else aligned_zeros(annealing.WIDTH * words.size, np.int8)
    energies, scores = np.zeros((2, annealing.WIDTH))
    sweep = partial(
        annealing.anneal,
        *(
            network.indptr,
            network.indices,
            layout.tiers(),
            layout.bands,
            layout.heats**heating.hubs,
        ),
        *(words, states, energies, scores),
    )
    if start is None:  # by a sweep of coin tosses, so that `energies` follows
        sweep(COINS.copy(), _UNIT, 0.0, 1.0, 1, island.seed())
    noise, schedule = EXPONENTIAL.copy(), layout.temperatures.schedule(heating) / layout.quantum
    affordable = min(work, island.remaining) / sweep_work / _SWEEPS_PER_SELECTION
    plan = Selections(affordable, selections)
    yield 10 * CALL + sweep_work
    for first, last, ticks in island.stages(work, plan.count, CLOSING_PASSES * network.pass_work):
        sweeps = max(1, round(ticks / sweep_work))
        sweep(noise, schedule, first, last, sweeps, island.seed())
        yield 3 * CALL + sweeps * sweep_work
        if plan.is_due(last):
            parents, children = select(scores, 0.22)
            replicas.copy_replicas(words, parents, children)
            energies[children], scores[:] = energies[parents], 0
            yield 3 * CALL + 1.5 * words.size
    sweep(noise, _QUENCH, 0.0, 1.0, 2, island.seed())
    yield 3 * CALL + 2 * sweep_work
    return (yield from network.measure(words, annealing.WIDTH))
