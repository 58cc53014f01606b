"""Simulated bifurcation of a dense network, with selection among its replicas."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import aligned_zeros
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

_SELECTIONS = 30
_STEPS_PER_SELECTION = 12  # at least
_STEPS_PER_REPLICA = 300  # a run this long is worth another replica, from 4 up to 16
_FINISH = Heating(warmth=0.4)


def bifurcate(rows: Rows, island: Island, work: float, controls: Controls) -> Steps[Population]:
    """Run on the coarse rows, and finish the best replica on the true weights."""
    coarse, size, padded = rows.coarse, rows.size, rows.padded
    planned = min(work, island.remaining)
    steps = planned / coarse.replica_work
    width = min(16, max(4, int(steps / _STEPS_PER_REPLICA)))
    scales = np.zeros(padded, np.float32)
    _, reach, power, _ = rows.network.sums[:, :-1] / coarse.quantum
    scales[:size] = push_scales(reach, power / coarse.quantum)
    motion = aligned_zeros(width * 2 * padded, np.float32).reshape(width, 2, padded)
    draws = np.frombuffer(island.random.randbytes(width * size), np.int8)
    motion[:, 1, :size] = draws.reshape(width, size) / np.float32(256)
    fields = aligned_zeros(width * padded, coarse.biases.dtype).reshape(width, padded)
    outputs, spare = np.zeros((width, padded), np.int8), np.empty_like(fields[0])
    energies, amplitudes = np.empty((2, width))
    shared = (
        *(coarse.matrix, coarse.biases, motion, outputs, fields),
        *(np.empty(BATCH, np.int64), np.empty(BATCH + BLOCK, np.int16)),
    )
    plan = Selections(steps / width / _STEPS_PER_SELECTION, _SELECTIONS)
    step_work, finish = width * coarse.replica_work, 0.03 * planned
    row_work = 0.7 * coarse.flip_work  # rows are added several at a time
    yield 20 * CALL + 3 * width * size
    reserve = 2 * rows.closing_work + finish + size * rows.flip_work
    for first, last, ticks in island.stages(work, plan.count, reserve):
        count = max(1, round(ticks / step_work))
        stage = controls.between(first, last)
        changes = bifurcation.bifurcate(*shared, scales, amplitudes, *stage, count)
        used = count * width * coarse.scan_work + changes * row_work
        step_work = used / count
        yield 3 * CALL + used
        if plan.is_due(last):
            yield CALL + row_work * bifurcation.round_off(*shared, spare, energies)
            parents, children = select(energies, 0.25)
            for array in (motion, outputs, fields):
                array[children] = array[parents]
            motion[children, 1] *= 0.5  # so that a child soon leaves its parent's path
            yield 6 * CALL
    yield CALL + row_work * bifurcation.round_off(*shared, spare, energies)
    best = words_of(motion[energies.argmin(), 0, :size] < 0)
    return (yield from walks.anneal(rows, island, finish, best, _FINISH))
