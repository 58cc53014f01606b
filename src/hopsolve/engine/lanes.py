"""Generations of a sparse network: annealing in 64 lanes, and bifurcation in 16."""

from __future__ import annotations

from functools import cache

import numpy as np

from hopsolve.core.arrays import Words, aligned_zeros
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.layout import TIER_TYPES, Layout
from hopsolve.kernels import annealing, bifurcation, replicas
from hopsolve.kernels.bifurcation import PARTICLES
from hopsolve.kernels.jit import has_mask_registers
from hopsolve.kernels.noise import EXPONENTIAL, NOISE_SIZE
from hopsolve.linalg.network import Population
from hopsolve.schedules.bifurcation import SELECTIONS, STEPS_PER_SELECTION, Controls, select

CLOSING_PASSES = 40  # kept in hand to quench, merge, lift and recheck the last generation
_SWEEPS_PER_SELECTION = 100
_QUENCH = np.zeros(2)

_reads_bits = cache(has_mask_registers)


def anneal(
    layout: Layout,
    island: Island,
    work: float,
    *,
    start: Words | None = None,
    warmth: float = 1.0,
    selects: bool = True,
) -> Steps[Population]:
    """Cool 64 replicas, from random states or from `start`. If it `selects`, the worst replicas
    are replaced by the best on the way, which deepens the search and narrows it."""
    network, sweep_work = layout.network, layout.anneal_work
    words = network.random(island) if start is None else start.copy()
    states = words if _reads_bits() else aligned_zeros(annealing.WIDTH * words.size, np.int8)
    thresholds = tuple(np.empty(NOISE_SIZE, dtype) for dtype in TIER_TYPES)
    arguments = (*network.arrays[:2], layout.tiers, thresholds, words, states, EXPONENTIAL.copy())
    schedule = layout.temperatures.schedule(warmth) / layout.quantum
    sweeps = min(work, island.remaining) / sweep_work
    count = max(1, min(SELECTIONS, int(sweeps / _SWEEPS_PER_SELECTION))) if selects else 1
    due = 1 / count
    yield 8 * CALL
    for first, last, ticks in island.stages(work, count, CLOSING_PASSES * network.pass_work):
        sweeps = max(1, round(ticks / sweep_work))
        annealing.anneal(*arguments, schedule, first, last, sweeps, island.seed())
        yield 2 * CALL + sweeps * sweep_work
        if due - 0.2 / count <= last < 1 - 0.5 / count:
            due = last + 1 / count
            population = yield from network.measure(words, annealing.WIDTH)
            replicas.copy_replicas(words, *select(population.energies))
            yield 2 * CALL + 3 * words.size
    annealing.anneal(*arguments, _QUENCH, 0.0, 1.0, 2, island.seed())
    yield 2 * CALL + 2 * sweep_work
    return (yield from network.measure(words, annealing.WIDTH))


def bifurcate(layout: Layout, island: Island, work: float, controls: Controls) -> Steps[Population]:
    """Run 16 replicas through their bifurcation, replacing the worst by the best on the way."""
    network, step_work = layout.network, layout.network.pass_work
    outputs = aligned_zeros(PARTICLES * network.size, np.float32)
    motion = aligned_zeros(2 * outputs.size, np.float32)
    words = network.zeros()
    bifurcation.scatter(motion, 2 * PARTICLES, EXPONENTIAL, 0.05, island.seed())
    arguments = (network.indptr, *layout.pushes, outputs, motion, words)
    steps = min(work, island.remaining) / step_work
    count = max(1, min(SELECTIONS, int(steps / STEPS_PER_SELECTION)))
    due = 1 / count
    yield 6 * CALL + 25 * network.size
    for first, last, ticks in island.stages(work, count, CLOSING_PASSES * step_work):
        steps = max(1, round(ticks / step_work))
        bifurcation.bifurcate(*arguments, *controls.between(first, last), steps)
        yield 2 * CALL + steps * step_work
        if due - 0.2 / count <= last < 1 - 0.5 / count:
            due = last + 1 / count
            population = yield from network.measure(words)
            bifurcation.copy_particles(outputs, motion, *select(population.energies))
            yield 2 * CALL + 6 * network.size
    yield from network.descend(island, words)
    return (yield from network.measure(words))
