"""Sweeps of a dense network, vectorised along its rows.

Each replica keeps its fields, `Σ w·s`, and adds a row to them when a neuron changes; quiet
neurons cost next to nothing. `matrix` leaves out the bias neuron, whose couplings are `biases`,
and is padded to a multiple of `BLOCK`. Spins are +1 for bit 0 and -1 for bit 1, so flipping
neuron i costs `-spins[i]·fields[i]`.
"""

import math

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.bifurcation import move
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import (
    add_up,
    clip,
    lanes_like,
    largest,
    load,
    load_first,
    lowest_bit,
    pack,
    store,
    where,
)
from hopsolve.kernels.noise import interpolate, next_random, redraw_tail, window

BLOCK = 32
BATCH = 8 * BLOCK
_QUENCHES = 200


@kernel
def fill_rows(
    indptr: Array, indices: Array | None, weights: Array, scale: float, half: float, matrix: Array
) -> float:
    """Copy scaled weights into a zeroed matrix, and return the largest, which may not have
    fitted. `half` is 0.5 to round them, or else 0."""
    size = indptr.size - 2
    peaks, peak = lanes_like(weights, 0, BLOCK), 0.0
    for i in range(size):
        first = np.int64(indptr[i])
        if indices is None:
            for j in range(0, size, BLOCK):
                scaled = load_first(weights, first + j, size - j, BLOCK) * scale
                store(matrix, i * len(matrix) + j, where(scaled < 0, scaled - half, scaled + half))
                scaled = where(scaled < 0, 0 - scaled, scaled)
                peaks = where(scaled > peaks, scaled, peaks)
        else:
            for k in range(first, indptr[i + 1]):
                if indices[k] < size:
                    value = weights[k] * scale
                    matrix[i, indices[k]] = value + math.copysign(half, value)
                    peak = max(peak, abs(value))
    return max(peak, largest(peaks))


@helper
def _add_row(matrix: Array, i: int, step: int, fields: Array, at: int) -> None:
    size = len(matrix)
    for j in range(0, size, BLOCK):
        row = lanes_like(fields, load(matrix, i * size + j, BLOCK), BLOCK)
        store(fields, at + j, load(fields, at + j, BLOCK) + row * step)


@helper
def _add_rows(matrix: Array, rows: Array, steps: Array, count: int, fields: Array, at: int) -> None:
    """Four rows at a time: that overlaps their cache misses and stores the fields less often."""
    size = len(matrix)
    for k in range(0, count - 3, 4):
        a, b, c, d = rows[k] * size, rows[k + 1] * size, rows[k + 2] * size, rows[k + 3] * size
        sa, sb, sc, sd = steps[k], steps[k + 1], steps[k + 2], steps[k + 3]
        for j in range(0, size, BLOCK):
            total = load(fields, at + j, BLOCK)
            total = total + lanes_like(fields, load(matrix, a + j, BLOCK), BLOCK) * sa
            total = total + lanes_like(fields, load(matrix, b + j, BLOCK), BLOCK) * sb
            total = total + lanes_like(fields, load(matrix, c + j, BLOCK), BLOCK) * sc
            total = total + lanes_like(fields, load(matrix, d + j, BLOCK), BLOCK) * sd
            store(fields, at + j, total)
    for k in range(count & -4, count):
        _add_row(matrix, rows[k], steps[k], fields, at)


@kernel
def anneal_rows(
    matrix: Array,
    biases: Array,
    size: int,
    spins: Array,
    fields: Array,
    best: Array,
    energies: Array,
    noise: Array,
    temperatures: Array,
    start: float,
    stop: float,
    work: float,
    flip_work: float,
    shuffles: bool,
    seed: int,
) -> float:
    """Run one replica through a schedule from `start` to `stop`, and return the ticks used.

    The schedule advances with the work done, so cold sweeps, which flip little, are many. At
    `start = 0` the fields are set up, for random spins if it `shuffles`; at `stop = 1` the
    replica is quenched. `best` keeps the best spins seen, and `energies` the current and the
    best energy, up to a constant.
    """
    padded = len(matrix)
    used, random = 0.0, np.uint64(seed)
    if start == 0:
        for i in range(size if shuffles else 0):
            random = next_random(random)
            spins[i] = 1 - 2 * np.int64(random >> np.uint64(63))
        for j in range(0, padded, BLOCK):
            store(fields, j, load(biases, j, BLOCK))
        for i in range(size):
            _add_row(matrix, i, spins[i], fields, 0)
        energy = 0.0
        for i in range(size):
            energy += spins[i] * (np.float64(fields[i]) + biases[i]) / 4
        energies[0] = energies[1] = energy
        for j in range(0, padded, BLOCK):
            store(best, j, load(spins, j, BLOCK))
        used += size * flip_work / 2
    energy, flips, end = energies[0], 1, used + work
    quenches = _QUENCHES if stop == 1 else 0
    while used < end or (quenches and flips):
        temperature = 0.0
        if used < end:
            temperature = interpolate(temperatures, stop - (stop - start) * (end - used) / work)
        else:
            quenches -= 1
        random = next_random(random)
        redraw_tail(noise, random)
        flips = 0
        for j in range(0, size, BLOCK):
            random = next_random(random)
            threshold = load(noise, window(random), BLOCK) * temperature
            ahead = (np.uint64(1) << np.uint64(min(size - j, BLOCK))) - np.uint64(1)
            while True:
                gains = load(fields, j, BLOCK) * lanes_like(fields, load(spins, j, BLOCK), BLOCK)
                # The margin keeps rounding errors from cycling in the quench.
                accepted = pack(lanes_like(noise, gains, BLOCK) + threshold > 1e-3) & ahead
                if not accepted:
                    break
                lane = lowest_bit(accepted)
                ahead &= np.uint64(-2) << np.uint64(lane)
                i = j + lane
                energy -= spins[i] * np.float64(fields[i])
                _add_row(matrix, i, -2 * spins[i], fields, 0)
                spins[i] = -spins[i]
                flips += 1
        used += 12 + padded / 20 + flips * flip_work
        flips += temperature > 0  # a quiet warm sweep is no quench
        if energy < energies[1]:
            energies[1] = energy
            for j in range(0, padded, BLOCK):
                store(best, j, load(spins, j, BLOCK))
    energies[0] = energy
    return used


@kernel
def bifurcate_rows(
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
    """Simulated bifurcation of several replicas, each a row of the arrays, with outputs rounded
    to -1, 0 or 1 so that few change in a step. Returns how many changes there were.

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
                    position, velocity = move(
                        position,
                        load(motion, 2 * at + padded + j, BLOCK),
                        push * load(scales, j, BLOCK),
                        spring,
                    )
                    store(motion, 2 * at + j, position)
                    store(motion, 2 * at + padded + j, velocity)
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
                    _add_rows(matrix, changed, changes, count, fields, target)
                    total += count
                    count = 0
        energy = lanes_like(energies, 0, BLOCK)
        for j in range(0, padded, BLOCK):
            field = lanes_like(energies, load(fields, spare * padded + j, BLOCK), BLOCK)
            field = field + lanes_like(energies, load(biases, j, BLOCK), BLOCK) * 2
            energy = energy + field * lanes_like(energies, load(spins, at + j, BLOCK), BLOCK)
        energies[r] = add_up(energy) / 4
    return total
