"""Simulated bifurcation of a dense network, laid out as in `rows`.

Each neuron is a particle between two walls that stop it dead. A spring that weakens pulls it to
the middle, and its neighbours' outputs push it. Outputs are rounded to -1, 0 or 1, so few change
in a step. Neurons move batch by batch, which is stable at a longer time step than all at once.
"""

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import kernel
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
from hopsolve.kernels.rows import BLOCK, add_rows

BATCH = 8 * BLOCK


@kernel
def bifurcate(
    matrix: Array,
    biases: Array,
    scales: Array,
    motion: Array,
    outputs: Array,
    fields: Array,
    spins: Array,
    energies: Array,
    changed: Array,
    changes: Array,
    springs: tuple[float, float],
    gains: tuple[float, float],
    steps: int,
) -> int:
    """Move the spring and the outputs' gain from their first to their second values, for each
    replica in turn. Returns how many outputs changed.

    `motion[r]` is the positions, then the velocities. `fields` leaves out the biases, which
    grow with the mean output, or they would decide everything at the start. One last pass takes
    signs as outputs, in the spare last row of `fields`, to give `spins` and their `energies`.
    """
    padded, spare = len(matrix), len(fields) - 1
    batch = min(max(padded // (8 * BLOCK), 1) * BLOCK, BATCH)  # neurons that move at once
    total = 0
    for r in range(spare):
        at = r * padded
        for step in range(steps + 1):
            is_last = step == steps
            spring = springs[0] + (springs[1] - springs[0]) * (step + 1) / steps
            gain = gains[0] + (gains[1] - gains[0]) * (step + 1) / steps
            awake = lanes_like(motion, 0, BLOCK)
            for j in range(0, padded, BLOCK):
                output = lanes_like(motion, load(outputs, at + j, BLOCK), BLOCK)
                awake = awake + output * output
                if is_last:
                    store(fields, spare * padded + j, load(fields, at + j, BLOCK))
            amplitude = max(add_up(awake) / padded, 0.1)
            count = 0
            for j in range(0, padded, BLOCK):
                position = load(motion, 2 * at + j, BLOCK)
                old = load(outputs, at + j, BLOCK)
                if is_last:
                    new = where(position < 0, lanes_like(outputs, -1, BLOCK), 1)
                    store(spins, at + j, new)
                else:
                    push = lanes_like(motion, load(fields, at + j, BLOCK), BLOCK)
                    push = push + lanes_like(motion, load(biases, j, BLOCK), BLOCK) * amplitude
                    velocity = load(motion, 2 * at + padded + j, BLOCK)
                    velocity = velocity - position * spring - push * load(scales, j, BLOCK)
                    position = position + velocity
                    store(motion, 2 * at + j, clip(position, 1))
                    store(motion, 2 * at + padded + j, where(position * position > 1, 0, velocity))
                    new = lanes_like(outputs, clip(position * (2 * gain), 1), BLOCK)
                    store(outputs, at + j, new)
                store(changes, BATCH, new - old)
                moved = pack((new > old) ^ (new < old))
                while moved:
                    lane = lowest_bit(moved)
                    moved &= moved - np.uint64(1)
                    changed[count], changes[count] = j + lane, changes[BATCH + lane]
                    count += 1
                if (j + BLOCK) % batch == 0 or j + BLOCK == padded:
                    target = spare * padded if is_last else at
                    add_rows(matrix, changed, changes, count, fields, target)
                    total += count
                    count = 0
        energy = lanes_like(energies, 0, BLOCK)
        for j in range(0, padded, BLOCK):
            field = lanes_like(energies, load(fields, spare * padded + j, BLOCK), BLOCK)
            field = field + lanes_like(energies, load(biases, j, BLOCK), BLOCK) * 2
            energy = energy + field * lanes_like(energies, load(spins, at + j, BLOCK), BLOCK)
        energies[r] = add_up(energy) / 4
    return total
