"""Simulated bifurcation of a dense network, laid out as in `rows`.

Each neuron is a particle between two walls that stop it dead. A spring that weakens pulls it to
the middle, and its neighbours' outputs push it. Outputs are rounded to -1, 0 or 1, so few change
in a step. Neurons move batch by batch, which is stable at a longer time step than all at once.
"""

from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import (
    add_up,
    clip,
    lanes_like,
    load,
    lowest_bit,
    pack,
    store,
    where,
)
from hopsolve.kernels.rows import BLOCK, Planes, add_bit_rows, add_rows

BATCH = 8 * BLOCK  # neurons that move at once, at most


@helper
def _list_changes(
    old: Any, new: Any, first: int, changed: Array, changes: Array, count: int
) -> int:
    """Add the neurons of a block whose outputs differ to a list, and return its new length."""
    store(changes, BATCH, new - old)
    moved = pack((new > old) ^ (new < old))
    while moved:
        lane = lowest_bit(moved)
        moved &= moved - np.uint64(1)
        changed[count], changes[count] = first + lane, changes[BATCH + lane]
        count += 1
    return count


@helper
def _add(
    matrix: Array, planes: Planes | None, rows: Array, steps: Array, count: int, out: Array, at: int
) -> None:
    if planes is None:
        add_rows(matrix, rows, steps, count, out, at)
    else:
        add_bit_rows(planes, rows, steps, count, out, at)


@kernel
def bifurcate(
    matrix: Array,
    planes: Planes | None,
    biases: Array,
    motion: Array,
    outputs: Array,
    fields: Array,
    changed: Array,
    changes: Array,
    scales: Array,
    amplitudes: Array,
    springs: tuple[float, float],
    gains: tuple[float, float],
    steps: int,
) -> int:
    """Move the spring and the outputs' gain from their first to their second values, and return
    how many outputs changed.

    `motion[r]` is replica r's positions, then its velocities. `fields` leaves out the biases,
    which grow with the mean output, or they would decide everything at the start. All replicas
    take a batch in turn, so that its rows are fetched from memory once.
    """
    padded, total = len(matrix), 0
    batch = min(max(padded // (8 * BLOCK), 1) * BLOCK, BATCH)
    for step in range(steps):
        spring = springs[0] + (springs[1] - springs[0]) * (step + 1) / steps
        gain = gains[0] + (gains[1] - gains[0]) * (step + 1) / steps
        for r in range(amplitudes.size):
            awake = lanes_like(motion, 0, BLOCK)
            for j in range(0, padded, BLOCK):
                output = lanes_like(motion, load(outputs, r * padded + j, BLOCK), BLOCK)
                awake = awake + output * output
            amplitudes[r] = max(add_up(awake) / padded, 0.1)
        for first in range(0, padded, batch):
            for r in range(amplitudes.size):
                at, count = r * padded, 0
                for j in range(first, min(first + batch, padded), BLOCK):
                    push = lanes_like(motion, load(biases, j, BLOCK), BLOCK) * amplitudes[r]
                    push = (push + load(fields, at + j, BLOCK)) * load(scales, j, BLOCK)
                    position = load(motion, 2 * at + j, BLOCK)
                    velocity = load(motion, 2 * at + padded + j, BLOCK) - position * spring - push
                    position = position + velocity
                    store(motion, 2 * at + j, clip(position, 1))
                    store(motion, 2 * at + padded + j, where(position * position > 1, 0, velocity))
                    new = lanes_like(outputs, clip(position * (2 * gain), 1), BLOCK)
                    count = _list_changes(
                        load(outputs, at + j, BLOCK), new, j, changed, changes, count
                    )
                    store(outputs, at + j, new)
                _add(matrix, planes, changed, changes, count, fields, at)
                total += count
    return total


@kernel
def round_off(
    matrix: Array,
    planes: Planes | None,
    biases: Array,
    motion: Array,
    outputs: Array,
    fields: Array,
    changed: Array,
    changes: Array,
    spare: Array,
    energies: Array,
) -> int:
    """The energy of the signs of each replica's positions. Returns how many rows that took."""
    padded, total = len(matrix), 0
    for r in range(energies.size):
        at = r * padded
        for j in range(0, padded, BLOCK):
            store(spare, j, load(fields, at + j, BLOCK))
        for j in range(0, padded, BLOCK):
            signs = where(load(motion, 2 * at + j, BLOCK) < 0, lanes_like(outputs, -1, BLOCK), 1)
            count = _list_changes(
                load(outputs, at + j, BLOCK), signs, j, changed, changes, np.int64(0)
            )
            _add(matrix, planes, changed, changes, count, spare, np.int64(0))
            total += count
        energy = lanes_like(energies, 0, BLOCK)
        for j in range(0, padded, BLOCK):
            field = lanes_like(energies, load(biases, j, BLOCK), BLOCK) * 2 + load(spare, j, BLOCK)
            energy = where(load(motion, 2 * at + j, BLOCK) < 0, energy - field, energy + field)
        energies[r] = add_up(energy) / 4
    return total
