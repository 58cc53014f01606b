"""Discrete Hopfield networks of ±1 neurons, one epoch in each lane.

The energy is `-x'Wx/2 - b'x`, plus penalties on rows: the square of an equality's error, and the
hinge of an inequality's. W is `couplings`, plus `uniform` everywhere off the diagonal.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.lanes import lanes_like, load, pack, store, unpack, where
from hopsolve.kernels.multipliers import WIDTH, shift, violation_of
from hopsolve.kernels.noise import below, next_random, window


class Weights(NamedTuple):
    couplings: Compressed
    uniform: float
    biases: Array


class Penalties(NamedTuple):
    columns: Compressed  # half of each term, as a flip moves a neuron by 2
    sides: Array  # for each row: its bounds, its weight if it is soft, and whether it is squared
    weights: Array  # each lane's, for the hard rows


class Epochs(NamedTuple):
    states: Array  # for each neuron, a bit for each lane in which it is +1
    fields: Array  # without the uniform part
    sums: Array  # of each row, and last of all the neurons
    order: Array
    flips: Array  # for each neuron of a batch
    earlier: Array  # the states two sweeps ago and one sweep ago


@helper
def _spins(epochs: Epochs, word: int) -> Array:
    return where(unpack(word, WIDTH), lanes_like(epochs.fields, 1, WIDTH), -1)


@helper
def _penalty(penalties: Penalties, r: int, sums: Array) -> Array:
    sides = penalties.sides
    amount = violation_of(sums, sides[r, 0], sides[r, 1])
    if sides[r, 2] < np.inf:
        return amount * sides[r, 2]
    return load(penalties.weights, 0, WIDTH) * (amount * amount if sides[r, 3] else amount)


@helper
def _cost(weights: Weights, penalties: Penalties, epochs: Epochs, j: int) -> Array:
    """What flipping neuron j does to each lane's energy."""
    spins, columns = _spins(epochs, epochs.states[j]), penalties.columns
    others = load(epochs.sums, len(penalties.sides) * WIDTH, WIDTH) - spins
    cost = 2 * spins * (load(epochs.fields, j * WIDTH, WIDTH) + others * weights.uniform)
    for k in range(columns.starts[j], columns.starts[j + 1]):
        r = signed(columns.indices[k])
        sums = load(epochs.sums, r * WIDTH, WIDTH)
        moved = sums - 2 * spins * columns.values[k]
        cost = cost + (_penalty(penalties, r, moved) - _penalty(penalties, r, sums))
    return cost


@helper
def _add(weights: Weights, penalties: Penalties, epochs: Epochs, j: int, steps: Array) -> int:
    at = len(penalties.sides) * WIDTH
    store(epochs.sums, at, load(epochs.sums, at, WIDTH) + steps)
    work = shift(weights.couplings, j, steps, epochs.fields, WIDTH)
    return work + shift(penalties.columns, j, steps, epochs.sums, WIDTH)


@kernel
def begin(weights: Weights, penalties: Penalties, epochs: Epochs) -> None:
    """Work out the fields and the sums from the states."""
    for k in range(epochs.sums.size):
        epochs.sums[k] = 0
    for j in range(epochs.states.size):
        store(epochs.fields, j * WIDTH, lanes_like(epochs.fields, weights.biases[j], WIDTH))
    for j in range(epochs.states.size):
        _add(weights, penalties, epochs, j, _spins(epochs, epochs.states[j]))


@kernel
def measure(weights: Weights, penalties: Penalties, epochs: Epochs, energies: Array) -> None:
    """Each lane's energy, and then the part of it that the hard rows' penalties make up."""
    total = broken = lanes_like(energies, 0, WIDTH)
    for j in range(epochs.states.size):
        field = lanes_like(energies, load(epochs.fields, j * WIDTH, WIDTH), WIDTH)
        spins = lanes_like(energies, _spins(epochs, epochs.states[j]), WIDTH)
        total = total - spins * (field + weights.biases[j]) * 0.5
    for r in range(len(penalties.sides)):
        part = lanes_like(
            energies, _penalty(penalties, r, load(epochs.sums, r * WIDTH, WIDTH)), WIDTH
        )
        total, broken = total + part, broken if penalties.sides[r, 2] < np.inf else broken + part
    store(energies, 0, total)
    store(energies, WIDTH, broken)


@kernel
def sweep(
    weights: Weights,
    penalties: Penalties,
    epochs: Epochs,
    batch: int,
    temperature: float,
    allowance: float,
    work: float,
    most: int,
    noise: Array,
    seed: int,
) -> tuple[float, int, bool]:
    """Sweep in a fresh random order each time, `batch` neurons at once from the old state. One
    flips if that costs less than `allowance` plus the temperature times a logistic variate.

    Stops after about `work` ticks or `most` sweeps, or when there is no noise and every lane is at
    a fixed point or, with all neurons at once, in a cycle of two. Returns the ticks, the sweeps,
    and whether it has settled so.
    """
    states, order, size = epochs.states, epochs.order, epochs.states.size
    random, spent, count = np.uint64(seed), 0.0, 0
    while spent < work and count < most:
        for place in range(size - 1, 0, -1):
            random = next_random(random)
            other = below(random, place + 1)
            order[place], order[other] = order[other], order[place]
        changed = 0
        for first in range(0, size, batch):
            end = min(first + batch, size)
            for place in range(first, end):
                random = next_random(random)
                limits = lanes_like(epochs.fields, load(noise, window(random), WIDTH), WIDTH)
                cost = _cost(weights, penalties, epochs, signed(order[place]))
                epochs.flips[place - first] = pack(cost < limits * temperature + allowance)
            for place in range(first, end):
                j, flips = signed(order[place]), epochs.flips[place - first]
                if flips:
                    steps = _spins(epochs, states[j] ^ flips) - _spins(epochs, states[j])
                    changed += 6 + _add(weights, penalties, epochs, j, steps)
                    states[j] ^= flips
        spent, count = (
            spent + 30 + 6 * size + 2 * penalties.columns.values.size + changed / 2,
            count + 1,
        )
        is_cycle = batch >= size
        for j in range(size if is_cycle else 0):
            is_cycle &= epochs.earlier[0, j] == states[j]
            epochs.earlier[0, j], epochs.earlier[1, j] = epochs.earlier[1, j], states[j]
        if temperature == 0 and (changed == 0 or is_cycle):
            return spent, count, True
    return spent, count, False
