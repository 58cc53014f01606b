"""Stochastic Hopfield sweeps of a sparse network, 64 replicas at a time.

Neurons are sorted into three tiers by the narrowest type that holds their fields: int8, int16
and float64. A tier is twice the weights of its own rows, each row's Σw, room for thresholds,
and room for 64 sums of a wider type. Within a tier, a *band* of neurons shares a temperature.
The last neuron is in no tier, and never moves.
"""

import math

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import (
    clip,
    lanes_like,
    load,
    load_neuron,
    prefetch,
    store,
    store_neuron,
    where,
)
from hopsolve.kernels.noise import interpolate, next_random, redraw_tail, window

WIDTH = 64
_CACHED = 1_000_000  # words
_RUN = 256  # neurons whose losses are sure to fit in the wider type

Tier = tuple[Array, Array, Array, Array]


@kernel
def fill_tier(
    indptr: Array, weights: Array, first: int, scale: float, rounds: bool, out: Array, totals: Array
) -> None:
    """Fill a tier from the rows that start at `first`."""
    for row in range(totals.size):
        total = 0.0
        for k in range(indptr[first + row], indptr[first + row + 1]):
            weight = weights[k] * scale
            if rounds:
                whole = np.int64(weight + math.copysign(0.5, weight))
                out[k - indptr[first]] = 2 * whole  # it may wrap
                total += whole
            else:
                out[k - indptr[first]] = 2 * weight
                total += weight
        totals[row] = total


@helper
def _sweep(
    indptr: Array,
    indices: Array,
    states: Array,
    energies: Array,
    noise: Array,
    band: tuple[int, int, int],
    tier: Tier,
    temperature: float,
    ceiling: float,
    random: np.uint64,
) -> np.uint64:
    """Metropolis: a neuron flips if its loss is below the temperature times an exponential draw.

    `band` is its tier's first neuron, and its own first and last.
    """
    weights, totals, thresholds, wide = tier
    origin, base = np.uint64(band[0]), np.uint64(indptr[band[0]])
    for k in range(0, noise.size, 16):
        # Adding 1 makes up for truncation, and has a loss of 0 always accepted.
        store(thresholds, k, clip(load(noise, k, 16) * temperature + 1, ceiling))
    for first in range(band[1], band[2], _RUN):
        change = lanes_like(wide, 0, WIDTH)
        if states.size == indptr.size - 1 > _CACHED:  # misses overlap far better in a bare loop
            for k in range(indptr[first], indptr[min(first + _RUN, band[2])]):
                prefetch(states, indices[k])
        for i in range(np.uint64(first), np.uint64(min(first + _RUN, band[2]))):
            gain = lanes_like(weights, totals[i - origin], WIDTH)  # the cut gained by turning i on
            for k in range(np.uint64(indptr[i]), np.uint64(indptr[i + np.uint64(1)])):
                # Integer sums may wrap on the way; the total fits.
                gain = where(load_neuron(states, indices[k]), gain - weights[k - base], gain)
            on = load_neuron(states, i)
            loss = where(on, gain, 0 - gain)
            random = next_random(random)
            flips = loss < load(thresholds, window(random), WIDTH)
            store_neuron(states, i, on ^ flips)
            change = change + lanes_like(wide, where(flips, loss, 0), WIDTH)
        store(energies, 0, load(energies, 0, WIDTH) + change)
    return random


@kernel
def anneal(
    indptr: Array,
    indices: Array,
    tiers: tuple[Tier, Tier, Tier],
    bands: Array,
    heats: Array,
    words: Array,
    states: Array,
    energies: Array,
    scores: Array,
    noise: Array,
    temperatures: Array,
    start: float,
    stop: float,
    sweeps: int,
    seed: int,
) -> None:
    """Run the part of a schedule from `start` to `stop`.

    A row of `bands` is a tier, its first neuron, and the band's first and last. A band starts
    `heats` times as hot as the schedule, and comes into line by the end. `energies` follows each
    replica's changes, and `scores` adds them up after every sweep. `states` is `words` itself,
    or room for a byte per replica where that is quicker to read.
    """
    random = np.uint64(seed)
    for i in range(words.size):
        store_neuron(states, i, load_neuron(words, i))
    for sweep in range(sweeps):
        progress = start + (stop - start) * (sweep + 1) / sweeps
        random = next_random(random)
        redraw_tail(noise, random)
        for b in range(heats.size):
            t = interpolate(temperatures, progress) * heats[b] ** (1 - progress)
            shared = indptr, indices, states, energies, noise
            band = bands[b, 1], bands[b, 2], bands[b, 3]
            if bands[b, 0] == 0:
                random = _sweep(*shared, band, tiers[0], t, 127.0, random)
            elif bands[b, 0] == 1:
                random = _sweep(*shared, band, tiers[1], t, 32767.0, random)
            else:
                random = _sweep(*shared, band, tiers[2], t, 3e38, random)
        store(scores, 0, load(scores, 0, WIDTH) + load(energies, 0, WIDTH))
    for i in range(words.size):
        store_neuron(words, i, load_neuron(states, i))
