"""Annealing, tabu search and basin hopping of one replica of a network laid out as `rows`."""

import math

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
from hopsolve.kernels.noise import below, interpolate, next_random, redraw_tail, window
from hopsolve.kernels.rows import BLOCK, add_row

_QUENCHES = 200  # sweeps, at most
_MARGIN = 1e-3  # quanta; keeps rounding errors from cycling in a descent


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


@helper
def best_flip(
    spins: Array, fields: Array, releases: Array, now: int, worst: float, random: np.uint64
) -> int:
    """The neuron that gains most, of those released before `now`. No gain is as low as `worst`.

    Each lane keeps its own best block; a random first block and first lane break ties.
    """
    j = below(random, spins.size // BLOCK) * BLOCK
    tops, places = lanes_like(fields, worst, BLOCK), lanes_like(releases, 0, BLOCK)
    for _ in range(0, spins.size, BLOCK):
        gains = load(fields, j, BLOCK) * lanes_like(fields, load(spins, j, BLOCK), BLOCK)
        is_better = (gains > tops) & (load(releases, j, BLOCK) < now)
        tops, places = where(is_better, gains, tops), where(is_better, j, places)
        j = j + BLOCK if j + BLOCK < spins.size else 0
    tied = ~pack(tops < largest(tops)) & np.uint64(2**BLOCK - 1)
    turn = random >> np.uint64(32) & np.uint64(BLOCK - 1)
    lane = (lowest_bit((tied << np.uint64(BLOCK) | tied) >> turn) + np.int64(turn)) & (BLOCK - 1)
    return lane_at(places, lane) + lane


@helper
def _flip(matrix: Array, spins: Array, fields: Array, i: int) -> float:
    """Returns the change of energy."""
    loss = -spins[i] * np.float64(fields[i])
    add_row(matrix, i, -2 * spins[i], fields, 0)
    spins[i] = -spins[i]
    return loss


@helper
def _keep_if_best(spins: Array, best: Array, energies: Array, energy: float) -> None:
    energies[0] = energy
    if energy < energies[1]:
        energies[1] = energy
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

    Neuron i is held until step `releases[i]`, between the two `tenures` after its flip.
    """
    random, energy = np.uint64(seed), energies[0]
    for now in range(steps):
        random = next_random(random)
        i = best_flip(spins, fields, releases, now, worst, random)
        if spins[i] * fields[i] <= 0:
            _keep_if_best(spins, best, energies, energy)
        energy += _flip(matrix, spins, fields, i)
        random = next_random(random)
        releases[i] = now + tenures[0] + below(random, tenures[1] - tenures[0] + 1)
    _keep_if_best(spins, best, energies, energy)


@kernel
def hop(
    matrix: Array,
    size: int,
    spins: Array,
    fields: Array,
    best: Array,
    energies: Array,
    releases: Array,
    worst: float,
    kept_spins: Array,
    kept_fields: Array,
    temperature: float,
    rate: float,
    steps: int,
    seed: int,
) -> float:
    """Anneal from one local minimum to the next, for about `steps` flips.

    A hop forces a random flip, holds it, descends, and is then accepted or undone as a whole.
    The temperature steers towards accepting a share `rate` of the uphill hops, and is returned.
    """
    random, energy = np.uint64(seed), energies[0]
    _copy(spins, kept_spins)
    _copy(fields, kept_fields)
    while steps > 0:
        random = next_random(random)
        i = held = below(random, size)
        releases[held] = 0
        change, flips = 0.0, 0
        while flips == 0 or (spins[i] * fields[i] > _MARGIN and flips < size):
            change += _flip(matrix, spins, fields, i)
            flips += 1
            random = next_random(random)
            i = best_flip(spins, fields, releases, np.int64(0), worst, random)
        releases[held] = -1
        steps -= flips + 1
        random = next_random(random)
        is_accepted = change <= -temperature * math.log((below(random, 2**30) + 0.5) / 2**30)
        if change > 0:
            temperature *= 1 + 0.02 * (rate - is_accepted)
        if is_accepted:
            energy += change
            _keep_if_best(spins, best, energies, energy)
            _copy(spins, kept_spins)
            _copy(fields, kept_fields)
        else:
            _copy(kept_spins, spins)
            _copy(kept_fields, fields)
    return temperature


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
                accepted = pack(lanes_like(noise, gains, BLOCK) + threshold > _MARGIN) & ahead
                if not accepted:
                    break
                lane = lowest_bit(accepted)
                ahead &= np.uint64(-2) << np.uint64(lane)
                energy += _flip(matrix, spins, fields, j + lane)
                flips += 1
        used += 12 + padded / 20 + flips * flip_work
        flips += temperature > 0  # a quiet warm sweep is no quench
        _keep_if_best(spins, best, energies, energy)
    return used
