"""Annealing many replicas of a sparse network side by side."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from hopsolve.core.arrays import Array, Floats, Words, aligned_zeros
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.layout import Layout
from hopsolve.kernels import annealing, replicas
from hopsolve.kernels.jit import has_mask_registers
from hopsolve.kernels.noise import COINS, EXPONENTIAL
from hopsolve.linalg.network import Population
from hopsolve.schedules.selection import Selections, select
from hopsolve.schedules.temperatures import USUAL, Heating

CLOSING_PASSES = 40  # kept in hand to quench, merge, lift and recheck the last generation
SWEEPS_PER_SELECTION = 16  # at least
SELECTIONS = 100  # in an anneal, at most
QUENCH_SWEEPS = 2  # at zero temperature; a cooled state has hardly a flip left
_REPLACED = 0.22  # the share of the replicas, at each selection
_MOST_UNPACKED = 200_000  # neurons whose bytes, one for each replica, stay in the cache
_QUENCH, _UNIT = np.zeros(2), np.ones(2)


class Replicas(Protocol):
    """The replicas of one anneal, wherever they are stored. Methods return their ticks."""

    sweep_work: float
    selection_work: float  # the least work that is worth a selection

    def sweep(self, first: float, last: float, sweeps: int, seed: int) -> float:
        """Run the part of the schedule between two shares of it."""

    def select(self, share: float) -> float: ...

    def quench(self, island: Island) -> Steps[Population]:
        """End at zero temperature, and give up to 64 replicas with their true energies."""


# It gets the work ahead, a state to start from, the schedule in quanta and `Heating.hubs`.
MakeReplicas = Callable[[Layout, Island, float, Words | None, Floats, float], Replicas]


class Lanes:
    """64 replicas in the lanes of the processor's vectors."""

    def __init__(
        self,
        layout: Layout,
        island: Island,
        work: float,
        start: Words | None,
        schedule: Floats,
        hubs: float,
        noise: Array = EXPONENTIAL,
    ) -> None:
        self.network = network = layout.network
        self.sweep_work = layout.anneal_work
        self.selection_work = SWEEPS_PER_SELECTION * self.sweep_work
        self.words = words = network.zeros() if start is None else start.copy()
        is_packed = has_mask_registers() or words.size > _MOST_UNPACKED
        states = words if is_packed else aligned_zeros(annealing.WIDTH * words.size, np.int8)
        self.energies, self.scores = np.zeros((2, annealing.WIDTH))
        self._run = partial(
            annealing.anneal,
            *(network.indptr, network.indices, layout.tiers(), layout.bands, layout.heats**hubs),
            *(words, states, self.energies, self.scores),
        )
        if start is None:  # by a sweep of coin tosses, so that `energies` follows
            self._run(COINS.copy(), _UNIT, 0.0, 1.0, 1, island.seed())
        self._noise, self._schedule = noise.copy(), schedule
        is_exact = start is None and layout.quantum == network.grain and not network.rounding
        self._unit = layout.quantum if is_exact else None  # of `energies`, where they are true

    def sweep(self, first: float, last: float, sweeps: int, seed: int) -> float:
        self._run(self._noise, self._schedule, first, last, sweeps, seed)
        return 3 * CALL + sweeps * self.sweep_work

    def select(self, share: float) -> float:
        parents, children = select(self.scores, share)
        replicas.copy_replicas(self.words, parents, children)
        self.energies[children], self.scores[:] = self.energies[parents], 0
        return 3 * CALL + 1.5 * self.words.size

    def quench(self, island: Island) -> Steps[Population]:
        self._schedule = _QUENCH
        yield self.sweep(0.0, 1.0, QUENCH_SWEEPS, island.seed())
        if self._unit is not None:
            return Population(self.energies * self._unit, self.words)
        return (yield from self.network.measure(self.words, annealing.WIDTH))


def anneal(
    layout: Layout,
    island: Island,
    work: float,
    *,
    start: Words | None = None,
    heating: Heating = USUAL,
    selections: int = SELECTIONS,
    make: MakeReplicas = Lanes,
) -> Steps[Population]:
    """Cool replicas, from random states or from the single state `start`.

    Up to `selections` times on the way, the worst replicas are replaced by the best, which
    deepens the search and narrows it. They are ranked by their mean energy since the last
    selection, which is far less noisy than the energy of the moment.
    """
    schedule = layout.temperatures.schedule(heating) / layout.quantum
    planned, reserve = min(work, island.remaining), CLOSING_PASSES * layout.network.pass_work
    lanes = make(layout, island, planned, start, schedule, heating.hubs)
    plan = Selections(planned / lanes.selection_work, selections)
    yield 10 * CALL + lanes.sweep_work
    for first, last, ticks in island.stages(work, plan.count, reserve):
        yield lanes.sweep(first, last, max(1, round(ticks / lanes.sweep_work)), island.seed())
        if plan.is_due(last):
            yield lanes.select(_REPLACED)
    return (yield from lanes.quench(island))
