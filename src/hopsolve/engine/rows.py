"""Generations of a dense network, whose kernels keep the fields and work along the rows."""

from __future__ import annotations

from functools import cached_property
from math import sqrt

import numpy as np

from hopsolve.core.arrays import Array, Floats, Words, aligned_zeros
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels import bifurcation, rows
from hopsolve.kernels.noise import EXPONENTIAL
from hopsolve.kernels.rows import BATCH, BLOCK
from hopsolve.linalg.network import Network, Population, words_of
from hopsolve.schedules.bifurcation import (
    SELECTIONS,
    STEPS_PER_SELECTION,
    Controls,
    push_scales,
    select,
)
from hopsolve.schedules.temperatures import Temperatures

_NEIGHBOURS_PER_ROW = 25  # rows beat lanes once each neuron touches one in this many others
_SMALL = 200  # below this size they always do
_MOVING = 0.12  # the share of the neurons that change in a typical step


def suits(network: Network) -> bool:
    return network.size <= max(_SMALL, _NEIGHBOURS_PER_ROW * network.degree)


class Rows:
    """A network as a padded matrix of the narrowest type that holds it.

    With no `quantum` the weights are kept exactly: as integers where they have a grain that
    allows it, and otherwise as float64. With one, they are rounded to multiples of it.
    """

    def __init__(self, network: Network, quantum: float | None = None) -> None:
        self.network, self.size = network, network.size - 1
        self.padded = -(-self.size // BLOCK) * BLOCK
        self.quantum = quantum or network.grain
        self.reach = float(network.sums[1, :-1].max())
        span = self.reach / self.quantum + (self.size if quantum else 0) if self.quantum else np.inf
        self.is_whole = span < 2**31 - 1
        if self.is_whole and (peak := self._fill(np.int8, 0.5)) > 127:
            self.is_whole = peak <= 32767 and self._fill(np.int16, 0.5) > 0
        field_type: type = np.int16 if span <= 32767 else np.int32
        if not self.is_whole:
            self.quantum, field_type = max(self.reach * 1e-12, 1e-300), np.float64
            self._fill(np.float64, 0.0)
        biases = network.biases[:-1] / self.quantum
        self.biases = np.zeros(self.padded, field_type)
        self.biases[: self.size] = np.rint(biases) if self.is_whole else biases
        self.flip_work = 7 + self.padded * (self.matrix.itemsize + self.biases.itemsize) / 200
        self.replica_work = 20 + self.padded / 5 + _MOVING * self.size * self.flip_work
        self.temperatures: Temperatures | None = None

    def _fill(self, dtype: type, half: float) -> float:
        self.matrix = aligned_zeros(self.padded**2, dtype).reshape(self.padded, -1)
        return rows.fill_rows(*self.network.arrays, 1 / self.quantum, half, self.matrix)

    @cached_property
    def coarse(self) -> Rows:
        """Rows of integers: these, or a rounded copy that serves while the network is hot."""
        if self.is_whole:
            return self
        peak = max(self.matrix.max(), -self.matrix.min()) * self.quantum or self.reach
        typical = self.network.sums[1, :-1].mean() / max(self.network.degree, 1)
        levels = 126 if peak < 8 * typical else 32000
        return Rows(self.network, max(peak / levels, self.reach / 2**30))

    @cached_property
    def scales(self) -> Array:
        scales = np.zeros(self.padded, np.float32)
        scales[: self.size] = push_scales(*self.network.sums[1:3, :-1]) * self.quantum
        return scales

    def guess_schedule(self) -> Floats:
        """Temperatures in quanta before any are measured, right for random weights."""
        spread = sqrt(self.network.sums[2, :-1].sum() / self.size) / self.quantum
        return np.array([0.45 * spread, 0.08 * spread])

    def anneal(
        self, island: Island, work: float, start: Words | None = None, warmth: float = 1.0
    ) -> Steps[Population]:
        """Cool one replica, from a random state or from `start`, and give the best state met."""
        if self.temperatures is None:
            schedule = self.guess_schedule() * warmth
        else:
            schedule = self.temperatures.schedule(warmth) / self.quantum
        spins, best = np.ones(self.padded, np.int8), np.ones(self.padded, np.int8)
        if start is not None:
            spins[: self.size] -= 2 * (start[:-1] != start[-1]).view(np.int8)
        fields, energies = aligned_zeros(self.padded, self.biases.dtype), np.empty(2)
        arguments = (self.matrix, self.biases, self.size, spins, fields, best, energies)
        noise = EXPONENTIAL.copy()
        for first, last, ticks in island.stages(work, reserve=self.closing_work):
            yield 5 * CALL + rows.anneal_rows(
                *arguments,
                noise,
                schedule,
                first,
                last,
                ticks,
                self.flip_work,
                start is None,
                island.seed(),
            )
        words = words_of(best[: self.size] < 0)
        if self.temperatures is None and island.remaining > 50 * CALL:
            losses = (fields * -spins)[: self.size] * self.quantum
            self.temperatures = Temperatures.from_losses(losses, self.network.sums[1, :-1])
        if self.is_whole:
            return Population(energies[1:] * self.quantum - self.half_total, words)
        state = yield from self.network.settle(island, words)
        return Population(np.array([state.energy]), state.words)

    @cached_property
    def half_total(self) -> float:
        return float(self.network.sums[0].sum()) / 4

    @property
    def closing_work(self) -> float:
        """The ticks kept in hand to finish and recheck the last generation."""
        return 5 * CALL + (1.5 if self.is_whole else 7) * self.network.pass_work

    def bifurcate(self, island: Island, work: float, controls: Controls) -> Steps[Population]:
        """Run replicas through their bifurcation on the coarse rows, replacing the worst by the
        best on the way, and finish the best one on the true weights."""
        coarse, padded = self.coarse, self.padded
        steps = min(work, island.remaining) / coarse.replica_work
        width = min(16, max(4, int(steps / 300)))
        motion = aligned_zeros(width * 2 * padded, np.float32).reshape(width, 2, padded)
        speeds = np.empty(width * padded, np.float32)
        bifurcation.scatter(speeds, bifurcation.PARTICLES, EXPONENTIAL, 0.25, island.seed())
        motion[:, 1, : self.size] = speeds.reshape(width, padded)[:, : self.size]
        fields = aligned_zeros((width + 1) * padded, coarse.biases.dtype).reshape(-1, padded)
        outputs, spins = np.zeros((2, width, padded), np.int8)
        energies = np.empty(width)
        arguments = (
            *(
                coarse.matrix,
                coarse.biases,
                coarse.scales,
                motion,
                outputs,
                fields,
                spins,
                energies,
            ),
            *(np.empty(BATCH, np.int64), np.empty(BATCH + BLOCK, np.int16)),
        )
        step_work = width * coarse.replica_work
        count = max(1, min(SELECTIONS, int(steps / width / STEPS_PER_SELECTION)))
        due, finish = 1 / count, 0.03 * min(work, island.remaining)
        yield 10 * CALL
        reserve = 2 * self.closing_work + finish + self.size * self.flip_work
        for first, last, ticks in island.stages(work, count, reserve):
            steps = max(1, round(ticks / step_work))
            changes = rows.bifurcate_rows(*arguments, *controls.between(first, last), steps)
            used = (steps + 1) * width * (20 + padded / 5) + 0.7 * changes * coarse.flip_work
            step_work = used / (steps + 1)
            yield 3 * CALL + used
            if due - 0.2 / count <= last < 1 - 0.5 / count:
                due = last + 1 / count
                parents, children = select(energies)
                for array in (motion, outputs, fields):
                    array[children] = array[parents]
                motion[children, 1] *= 0.5
                yield 6 * CALL
        words = words_of(spins[energies.argmin(), : self.size] < 0)
        return (yield from self.anneal(island, finish, words, warmth=0.4))
