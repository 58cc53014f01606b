"""Annealing and tabu search of one replica of a dense network, laid out as in `rows`."""

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import (
    lane_at,
    lanes_like,
    largest,
    load,
    lowest_bit,
    pack,
    store,
    where,
)
from hopsolve.kernels.noise import interpolate, next_random, redraw_tail, window
from hopsolve.kernels.rows import BLOCK, add_row

_QUENCHES = 200


@helper
def _copy(source: Array, target: Array) -> None:
    for j in range(0, source.size, BLOCK):
        store(target, j, load(source, j, BLOCK))


@kernel
def start(
    matrix: Array,
    size: int,
    spins: Array,
    fields: Array,
    best: Array,
    energies: Array,
    biases: Array,
    seed: int,
) -> None:
    """Set up one replica, on random spins unless `seed` is negative.

    As it walks, `best` keeps the best spins met, and `energies` the current and the best
    energy, up to a constant.
    """
    random = np.uint64(seed)
    _copy(biases, fields)
    for i in range(size):
        if seed >= 0:
            random = next_random(random)
            spins[i] = 1 - 2 * np.int64(random >> np.uint64(63))
        add_row(matrix, i, spins[i], fields, 0)
    energy = 0.0
    for i in range(size):
        energy += spins[i] * (np.float64(fields[i]) + biases[i]) / 4
    energies[0] = energies[1] = energy
    _copy(spins, best)


@kernel
def tabu(
    matrix: Array,
    size: int,
    spins: Array,
    fields: Array,
    best: Array,
    energies: Array,
    releases: Array,
    worst: float,
    tenures: tuple[int, int],
    steps: int,
    seed: int,
) -> None:
    """Flip the best neuron that has not flipped lately, uphill or not, `steps` times.

    Neuron i is held until step `releases[i]`, between the two `tenures` after its flip. No gain
    is as low as `worst`.
    """
    padded = len(matrix)
    random, energy = np.uint64(seed), energies[0]
    for now in range(steps):
        random = next_random(random)
        # Each lane keeps its own best block; a random first block and lane break ties.
        j = (
            np.int64((random >> np.uint64(40)) * np.uint64(padded // BLOCK) >> np.uint64(24))
            * BLOCK
        )
        tops, places = lanes_like(fields, worst, BLOCK), lanes_like(releases, 0, BLOCK)
        for _ in range(0, padded, BLOCK):
            gains = load(fields, j, BLOCK) * lanes_like(fields, load(spins, j, BLOCK), BLOCK)
            is_better = (gains > tops) & (load(releases, j, BLOCK) < now)
            tops, places = where(is_better, gains, tops), where(is_better, j, places)
            j = j + BLOCK if j + BLOCK < padded else 0
        tied = ~pack(tops < largest(tops)) & np.uint64(2**BLOCK - 1)
        turn = random >> np.uint64(32) & np.uint64(BLOCK - 1)
        lane = (lowest_bit((tied << np.uint64(BLOCK) | tied) >> turn) + np.int64(turn)) % BLOCK
        i = lane_at(places, lane) + lane
        gain = spins[i] * np.float64(fields[i])
        if gain <= 0 and energy < energies[1]:
            energies[1] = energy
            _copy(spins, best)
        energy -= gain
        add_row(matrix, i, -2 * spins[i], fields, 0)
        spins[i] = -spins[i]
        random = next_random(random)
        extra = (random >> np.uint64(40)) * np.uint64(tenures[1] - tenures[0] + 1) >> np.uint64(24)
        releases[i] = now + tenures[0] + np.int64(extra)
    if energy < energies[1]:
        energies[1] = energy
        _copy(spins, best)
    energies[0] = energy


@kernel
def anneal(
    matrix: Array,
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
    seed: int,
) -> float:
    """Run one replica through a schedule from `start` to `stop`, and return the ticks used.

    The schedule advances with the work done, so cold sweeps, which flip little, are many. At
    `stop = 1` the replica is quenched.
    """
    padded = len(matrix)
    used, random = 0.0, np.uint64(seed)
    energy, flips = energies[0], 1
    quenches = _QUENCHES if stop == 1 else 0
    while used < work or (quenches and flips):
        temperature = 0.0
        if used < work:
            temperature = interpolate(temperatures, start + (stop - start) * used / work)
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
                add_row(matrix, i, -2 * spins[i], fields, 0)
                spins[i] = -spins[i]
                flips += 1
        used += 12 + padded / 20 + flips * flip_work
        flips += temperature > 0  # a quiet warm sweep is no quench
        if energy < energies[1]:
            energies[1] = energy
            _copy(spins, best)
    energies[0] = energy
    return used
