"""Simulated bifurcation of a dense network, with selection among its replicas."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from hopsolve.core.arrays import Array, Floats, aligned_zeros
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine import walks
from hopsolve.engine.rows import Rows
from hopsolve.kernels import bifurcation
from hopsolve.kernels.bifurcation import BATCH
from hopsolve.kernels.rows import BLOCK
from hopsolve.linalg.network import Population, words_of
from hopsolve.schedules.bifurcation import Controls, push_scales
from hopsolve.schedules.selection import Selections, select
from hopsolve.schedules.temperatures import Heating

_SELECTIONS = 60  # in a run; ten end clearly worse, and more gain little
STEPS_PER_SELECTION = 12  # at least
_STEPS_PER_REPLICA = 300  # a run this long is worth another replica, from 4 up to 16
FIRST_SPEED = 0.5  # at most
CHILD_SPEED = 0.5  # of its parent's, so that it soon leaves its parent's path
_FINISH = Heating(warmth=0.4)


class Swarm(Protocol):
    """The replicas of one run, wherever they are stored."""

    step_work: float
    selection_work: float  # the least work that is worth a selection

    def move(self, controls: Controls, steps: int) -> float:
        """Returns its ticks."""

    def measure(self) -> Steps[Floats]:
        """The energy of the signs of each replica's positions, up to a shift and a scale."""

    def copy(self, parents: Array, children: Array) -> float:
        """Returns its ticks."""

    def positions(self, replica: int) -> Array: ...


MakeSwarm = Callable[[Rows, Island, float], Swarm]  # it gets the work ahead


def scales_of(rows: Rows, padded: int) -> Array:
    """What multiplies each field on the coarse rows. It is 0 for the padding."""
    scales, quantum = np.zeros(padded, np.float32), rows.coarse.quantum
    _, reach, power, _ = rows.network.sums[:, :-1] / quantum
    scales[: rows.size] = push_scales(reach, power / quantum)
    return scales


class Particles:
    """Up to 16 replicas that keep their fields, and add a row when an output changes."""

    def __init__(self, rows: Rows, island: Island, work: float) -> None:
        self._coarse = coarse = rows.coarse
        size, padded = rows.size, rows.padded
        self._row_work, planes = 0.7 * coarse.flip_work, None  # rows are added several at a time
        if (bits := coarse.bit_planes) is not None:
            planes = *bits, aligned_zeros(64 * bits[0].shape[2], np.int8)
            self._row_work = 8 + len(bits[0]) * padded / 200
        each = coarse.replica_work * (1 if planes is None else 0.25)
        self.width = width = min(16, max(4, int(work / each / _STEPS_PER_REPLICA)))
        self.step_work = width * each
        self.selection_work = STEPS_PER_SELECTION * self.step_work
        self._scales = scales_of(rows, padded)
        self.motion = aligned_zeros(width * 2 * padded, np.float32).reshape(width, 2, padded)
        draws = np.frombuffer(island.random.randbytes(width * size), np.int8)
        self.motion[:, 1, :size] = draws.reshape(width, size) * np.float32(FIRST_SPEED / 128)
        self.fields = aligned_zeros(width * padded, coarse.biases.dtype).reshape(width, padded)
        self.outputs = np.zeros((width, padded), np.int8)
        self._shared = (
            *(coarse.matrix, planes, coarse.biases, self.motion, self.outputs, self.fields),
            *(np.empty(BATCH, np.int64), np.empty(BATCH + BLOCK, np.int16)),
        )

    def move(self, controls: Controls, steps: int) -> float:
        amplitudes = np.empty(self.width)
        changes = bifurcation.bifurcate(*self._shared, self._scales, amplitudes, *controls, steps)
        used: float = steps * self.width * self._coarse.scan_work + changes * self._row_work
        self.step_work = used / steps
        return 3 * CALL + used

    def measure(self) -> Steps[Floats]:
        energies, spare = np.empty(self.width), np.empty_like(self.fields[0])
        yield CALL + self._row_work * bifurcation.round_off(*self._shared, spare, energies)
        return energies

    def copy(self, parents: Array, children: Array) -> float:
        for array in (self.motion, self.outputs, self.fields):
            array[children] = array[parents]
        self.motion[children, 1] *= CHILD_SPEED
        return 6 * CALL

    def positions(self, replica: int) -> Array:
        return self.motion[replica, 0]


def bifurcate(
    rows: Rows,
    island: Island,
    work: float,
    controls: Controls,
    make: MakeSwarm = Particles,
) -> Steps[Population]:
    """Run on the coarse rows, and finish the best replica on the true weights."""
    planned = min(work, island.remaining)
    swarm = make(rows, island, planned)
    plan, finish = Selections(planned / swarm.selection_work, _SELECTIONS), 0.03 * planned
    yield 20 * CALL + 20 * rows.size
    reserve = 2 * rows.closing_work + finish + rows.size * rows.flip_work
    for first, last, ticks in island.stages(work, plan.count, reserve):
        yield swarm.move(controls.between(first, last), max(1, round(ticks / swarm.step_work)))
        if plan.is_due(last):
            yield swarm.copy(*select((yield from swarm.measure()), 0.25))
    energies = yield from swarm.measure()
    best = words_of(swarm.positions(int(energies.argmin()))[: rows.size] < 0)
    return (yield from walks.anneal(rows, island, finish, best, _FINISH))
