"""Stochastic Hopfield sweeps of a sparse network, 64 replicas at a time.

Neurons are sorted into three tiers by the narrowest type that holds their fields: int8, int16
and float64. Each tier has twice the weights of its own rows, and each of its neurons' Σw.
The last neuron is in no tier, and never moves.
"""

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import clip, lanes_like, load, load_neuron, store, store_neuron, where
from hopsolve.kernels.noise import interpolate, next_random, redraw_tail, window

WIDTH = 64


@helper
def _sweep(
    indptr: Array,
    indices: Array,
    states: Array,
    first: int,
    weights: Array,
    totals: Array,
    thresholds: Array,
    noise: Array,
    temperature: float,
    shift: float,
    ceiling: float,
    random: np.uint64,
) -> np.uint64:
    """Metropolis: a neuron flips if its loss is below the temperature times an exponential draw.

    `shift` makes up for truncation, so that a loss of 0 is always accepted.
    """
    if totals.size:
        for k in range(0, noise.size, 16):
            level = load(noise, k, 16) * temperature + shift
            store(thresholds, k, clip(level, ceiling))
    base = np.uint64(indptr[first])
    for row in range(totals.size):
        i = np.uint64(first + row)
        gain = lanes_like(weights, totals[row], WIDTH)  # the cut gained by turning i on
        for k in range(np.uint64(indptr[i]), np.uint64(indptr[i + np.uint64(1)])):
            # Integer sums may wrap on the way; the total fits.
            gain = where(load_neuron(states, indices[k]), gain - weights[k - base], gain)
        on = load_neuron(states, i)
        random = next_random(random)
        threshold = load(thresholds, window(random), WIDTH)
        store_neuron(states, i, on ^ (where(on, gain, 0 - gain) < threshold))
    return random


@kernel
def anneal(
    indptr: Array,
    indices: Array,
    tiers: tuple[Array, Array, Array, Array, Array, Array],
    thresholds: tuple[Array, Array, Array],
    words: Array,
    states: Array,
    noise: Array,
    temperatures: Array,
    start: float,
    stop: float,
    sweeps: int,
    seed: int,
) -> None:
    """Run the part of a schedule from `start` to `stop`.

    `states` is `words` itself, or room for a byte per replica where that is quicker to read.
    """
    weights8, totals8, weights16, totals16, weights64, totals64 = tiers
    thresholds8, thresholds16, thresholds64 = thresholds
    random = np.uint64(seed)
    for i in range(words.size):
        store_neuron(states, i, load_neuron(words, i))
    for sweep in range(sweeps):
        t = interpolate(temperatures, start + (stop - start) * (sweep + 1) / sweeps)
        random = next_random(random)
        redraw_tail(noise, random)
        first = np.int64(0)
        random = _sweep(
            indptr,
            indices,
            states,
            first,
            weights8,
            totals8,
            thresholds8,
            noise,
            t,
            1.0,
            127.0,
            random,
        )
        first += totals8.size
        random = _sweep(
            indptr,
            indices,
            states,
            first,
            weights16,
            totals16,
            thresholds16,
            noise,
            t,
            1.0,
            32767.0,
            random,
        )
        first += totals16.size
        random = _sweep(
            indptr,
            indices,
            states,
            first,
            weights64,
            totals64,
            thresholds64,
            noise,
            t,
            0.5,
            3e38,
            random,
        )
    for i in range(words.size):
        store_neuron(words, i, load_neuron(states, i))
