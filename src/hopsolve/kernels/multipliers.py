"""A network of Potts, binary and multiplier neurons, with one replica in each of 16 lanes.

A replica's energy is its objective plus, for each loose row, `price·sum + weight·violation`.
Prices follow the subgradient, and so come to stand for the dual values: they take the objective's
own pull off the rows, which lets weights, and with them the barriers between feasible states, stay
low. A weight grows while its row is violated, and all decay while few rows are.

All the data are multiples of powers of two that the lanes hold exactly, so nothing drifts.
"""

import math
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.lanes import (
    clip,
    lanes_like,
    larger,
    load,
    pack,
    store,
    unpack,
    where,
)
from hopsolve.kernels.noise import next_random, window

WIDTH = 16
SUM, PRICE, WEIGHT, ROW = 0, WIDTH, 2 * WIDTH, 3 * WIDTH  # a row's lanes lie together
INFEASIBLE = 1e200  # times its violation, the score of a state that breaks a row
HEAVIEST = 1e18  # a row's weight, so that float32 products stay finite
CLOSING = 0.9  # the share of a run after which weights only grow, until the rows hold

# What each lane has for itself: the temperature half-way through; the growth of a violated row's
# weight in a sweep, and the decay of all; a price's step as a share of its row's weight; the least
# weight in temperatures; and a factor on the number of violated rows that stops the decay.
SETTINGS = TEMPERATURE, GROWTH, DECAY, DRIFT, FLOOR, TOLERATED = tuple(range(6))


class Wiring(NamedTuple):
    """Each matrix but `options` has a row for each variable and for each group's null option."""

    options: Compressed
    groups: int  # how many of the neurons are groups
    linear: Array
    couplings: Compressed
    columns: Compressed
    rivals: Compressed
    sides: Array  # of shape (rows, 3)


class Replicas(NamedTuple):
    states: Array  # for each variable, a bit for each lane
    best: Array  # the same, for the best state that each lane has met
    fields: Array
    worths: Array  # what turning each single variable off cost at its last visit, if any has rivals
    rows: Array
    energies: Array  # the lanes' objectives without the soft rows, then the scores of `best`
    settings: Array
    cursor: Array  # the next neuron to visit


@helper
def violation_of(sums: Array, lower: float, upper: float) -> Array:
    return larger(larger(sums - upper, lower - sums), 0)


@helper
def _cost(net: Wiring, lanes: Replicas, j: int, steps: Array) -> Array:
    """What it costs each lane to change variable j by its step."""
    columns, rows = net.columns, lanes.rows
    slope, hinges = load(lanes.fields, j * WIDTH, WIDTH), lanes_like(rows, 0, WIDTH)
    for k in range(columns.starts[j], columns.starts[j + 1]):
        r, term = columns.indices[k], columns.values[k]
        lower, upper, sums = net.sides[r, 0], net.sides[r, 1], load(rows, r * ROW, WIDTH)
        change = violation_of(sums + steps * term, lower, upper) - violation_of(sums, lower, upper)
        slope = slope + load(rows, r * ROW + PRICE, WIDTH) * term
        hinges = hinges + load(rows, r * ROW + WEIGHT, WIDTH) * change
    return slope * steps + hinges


@helper
def shift(matrix: Compressed, j: int, steps: Array, target: Array, stride: int) -> int:
    """Add row j, times each lane's step, to lanes that lie `stride` apart. Returns its length."""
    first, end = matrix.starts[j], matrix.starts[j + 1]
    if matrix.indices.size:
        for k in range(first, end):
            at = matrix.indices[k] * stride
            store(target, at, load(target, at, WIDTH) + steps * matrix.values[k])
    else:
        for k in range(first, end):
            at = signed(k - first) * stride
            store(target, at, load(target, at, WIDTH) + steps * matrix.values[k])
    return signed(end - first)


@helper
def _ones(lanes: Replicas, word: int) -> Array:
    return where(unpack(word, WIDTH), lanes_like(lanes.rows, 1, WIDTH), 0)


@helper
def _become(net: Wiring, lanes: Replicas, j: int, word: int) -> int:
    """Give variable j a new state, in all but the rows. Returns the couplings that it took."""
    steps = _ones(lanes, word) - _ones(lanes, lanes.states[j])
    lanes.states[j] = word
    gains = lanes_like(lanes.energies, load(lanes.fields, j * WIDTH, WIDTH) * steps, WIDTH)
    store(lanes.energies, 0, load(lanes.energies, 0, WIDTH) + gains)
    return shift(net.couplings, j, steps, lanes.fields, WIDTH)


@helper
def _set(net: Wiring, lanes: Replicas, j: int, word: int) -> int:
    steps = _ones(lanes, word) - _ones(lanes, lanes.states[j])
    return shift(net.columns, j, steps, lanes.rows, ROW) + _become(net, lanes, j, word)


@helper
def _visit_single(net: Wiring, lanes: Replicas, j: int, limits: Array) -> int:
    """Flip a variable where that costs under the limit. Turning on turns its rivals off, at what
    they are worth. Returns the entries changed."""
    word, rivals = np.uint64(lanes.states[j]), net.rivals
    first, end = rivals.starts[j], rivals.starts[j + 1]
    own = cost = _cost(net, lanes, j, 1 - 2 * _ones(lanes, word))
    for k in range(first, end):
        cost = cost + load(lanes.worths, rivals.indices[k] * WIDTH, WIDTH)
    flips = pack(cost < limits)
    if first < end:
        worth = where(unpack(word, WIDTH), own, 0 - own)
        store(lanes.worths, j * WIDTH, where(unpack(word ^ flips, WIDTH), worth, 0))
    if not flips:
        return 0
    changed, entering = 0, flips & ~word
    for k in range(first, end if entering else first):
        rival = rivals.indices[k]
        if lanes.states[rival] & entering:
            changed += 4 + _set(net, lanes, rival, lanes.states[rival] & ~entering)
            worth = load(lanes.worths, rival * WIDTH, WIDTH)
            store(lanes.worths, rival * WIDTH, where(unpack(entering, WIDTH), 0, worth))
    return changed + 4 + _set(net, lanes, j, word ^ flips)


@helper
def _visit_group(
    net: Wiring, lanes: Replicas, group: int, temperature: Array, noise: Array, random: np.uint64
) -> int:
    """Draw a group's option from its Boltzmann distribution, as the least of noisy costs."""
    options, states = net.options, lanes.states
    first, end = options.starts[group], options.starts[group + 1]
    changed = 0
    for k in range(first, end):
        j = options.indices[k]
        if states[j]:
            changed += 2 + shift(net.columns, j, 0 - _ones(lanes, states[j]), lanes.rows, ROW)
    least, places = lanes_like(lanes.rows, np.inf, WIDTH), lanes_like(options.starts, 0, WIDTH)
    for k in range(first, end):
        random = next_random(random)
        cost = _cost(net, lanes, options.indices[k], lanes_like(lanes.rows, 1, WIDTH))
        cost = (
            cost - lanes_like(lanes.rows, load(noise, window(random), WIDTH), WIDTH) * temperature
        )
        least, places = where(cost < least, cost, least), where(cost < least, k, places)
    for k in range(first, end):
        j, word = options.indices[k], pack(places == k)
        if word:
            changed += 2 + shift(net.columns, j, _ones(lanes, word), lanes.rows, ROW)
        if word != states[j]:
            changed += 4 + _become(net, lanes, j, word)
    return changed


@helper
def _review(net: Wiring, lanes: Replicas) -> Array:
    """Keep each lane's best state. Returns how many hard rows each lane violates."""
    rows, energies = lanes.rows, lanes.energies
    counts = total = charges = lanes_like(rows, 0, WIDTH)
    for r in range(len(net.sides)):
        violation = violation_of(load(rows, r * ROW, WIDTH), net.sides[r, 0], net.sides[r, 1])
        if net.sides[r, 2] < np.inf:
            charges = charges + violation * net.sides[r, 2]
        else:
            counts, total = where(violation > 0, counts + 1, counts), total + violation
    scores = load(energies, 0, WIDTH) + lanes_like(energies, charges, WIDTH)
    scores = where(total > 0, lanes_like(energies, total, WIDTH) * INFEASIBLE, scores)
    is_better = scores < load(energies, WIDTH, WIDTH)
    better = np.uint16(pack(is_better))
    if better:
        store(energies, WIDTH, where(is_better, scores, load(energies, WIDTH, WIDTH)))
        for j in range(lanes.best.size):
            lanes.best[j] ^= (lanes.best[j] ^ lanes.states[j]) & better
    return counts


@helper
def _setting(lanes: Replicas, which: int) -> Array:
    return load(lanes.settings, which * WIDTH, WIDTH)


@helper
def _adapt(net: Wiring, lanes: Replicas, progress: float, heat: Array, counts: Array) -> None:
    """One step of the multiplier neurons. In closing, an inequality's price becomes weight, so
    that slack earns nothing."""
    rows, is_closing = lanes.rows, progress > CLOSING
    growth, drift = _setting(lanes, GROWTH), _setting(lanes, DRIFT)
    tolerated = (0.3 * len(net.sides) + 1) ** (1 - progress / CLOSING) - 1
    calm = where(counts > _setting(lanes, TOLERATED) * tolerated, 1, 1 - _setting(lanes, DECAY))
    if is_closing:
        growth = larger(growth, 0.5 * (progress - CLOSING) / (1 - CLOSING))
        calm, drift = where(counts > 0, 1, 1 - _setting(lanes, DECAY)), drift * 0
    floor = heat * _setting(lanes, FLOOR)
    for r in range(len(net.sides)):
        lower, upper, cost = net.sides[r, 0], net.sides[r, 1], net.sides[r, 2]
        sums, price = load(rows, r * ROW, WIDTH), load(rows, r * ROW + PRICE, WIDTH)
        weight = larger(load(rows, r * ROW + WEIGHT, WIDTH), floor)
        above = larger(larger(price, 0) + weight * drift * clip(sums - upper, 1), 0)
        price = above - larger(larger(0 - price, 0) + weight * drift * clip(lower - sums, 1), 0)
        if is_closing and (lower < upper or cost < np.inf):
            weight, price = weight + larger(price, 0 - price), price * 0
        weight = weight * where(violation_of(sums, lower, upper) > 0, calm + growth, calm)
        weight = clip(weight, HEAVIEST)
        if cost < np.inf:  # no slope may be steeper than the row's true one
            price = clip(price, cost)
            weight = lanes_like(rows, cost, WIDTH) if is_closing else weight
            weight = 0 - larger(0 - weight, larger(price, 0 - price) - cost)
        store(rows, r * ROW + PRICE, price)
        store(rows, r * ROW + WEIGHT, weight)


@helper
def cooling(progress: float, span: float) -> float:
    """The temperature over its value half-way. It falls from `span` to its inverse, and to
    nearly nothing in closing."""
    quench = min(max((1 - progress) / (1 - CLOSING), 0.02), 1.0)
    return math.exp(math.log(span) * (1 - 2 * progress)) * quench


@kernel
def begin(net: Wiring, lanes: Replicas, words: Array) -> int:
    """Take on these states. The multipliers stay as they are. Returns the entries changed."""
    changed = lanes.cursor[0] = 0
    for j in range(net.linear.size):
        store(lanes.fields, j * WIDTH, lanes_like(lanes.fields, net.linear[j], WIDTH))
        if lanes.worths.size:
            store(lanes.worths, j * WIDTH, lanes_like(lanes.worths, 0, WIDTH))
        lanes.states[j] = lanes.best[j] = 0
    for r in range(len(net.sides)):
        store(lanes.rows, r * ROW, lanes_like(lanes.rows, 0, WIDTH))
    store(lanes.energies, 0, lanes_like(lanes.energies, 0, WIDTH))
    store(lanes.energies, WIDTH, lanes_like(lanes.energies, np.inf, WIDTH))
    for j in range(net.linear.size):
        if words[j]:
            changed += _set(net, lanes, j, words[j])
    _review(net, lanes)
    return changed


@kernel
def sweep(
    net: Wiring,
    lanes: Replicas,
    first: float,
    last: float,
    span: float,
    work: float,
    noises: Array,
    seed: int,
) -> tuple[float, int]:
    """Go from one share of a run to another in about `work` ticks. Returns the ticks, and the
    sweeps finished. `noises` is a table of exponential variates and one of Gumbel variates."""
    options, starts, height = net.options, net.columns.starts, len(net.sides)
    random, neuron, neurons = np.uint64(seed), lanes.cursor[0], options.starts.size - 1
    pace = lanes.rows.itemsize / 4  # ticks for each entry
    between = 2 * height + net.linear.size // 16 + 8  # changes that pay for a review
    spent = sweeps = unreviewed = 0
    heat = _setting(lanes, TEMPERATURE) * cooling(first, span)
    while spent * pace < work:
        random = next_random(random)
        start, end = options.starts[neuron], options.starts[neuron + 1]
        j = options.indices[start]
        if neuron < net.groups:
            changed = _visit_group(net, lanes, neuron, heat, noises[1], random)
            random ^= random >> np.uint64(31)
            spent += 12 + signed(end - start) * (2 + signed(starts[j + 1] - starts[j]))
        else:
            limits = lanes_like(lanes.rows, load(noises[0], window(random), WIDTH), WIDTH)
            changed = _visit_single(net, lanes, j, limits * heat)
            spent += 4 + signed(starts[j + 1] - starts[j])
            spent += signed(net.rivals.starts[j + 1] - net.rivals.starts[j]) // 2
        neuron, spent, unreviewed = neuron + 1, spent + changed // 2, unreviewed + changed
        if neuron == neurons or unreviewed > between:
            counts = _review(net, lanes)
            spent, unreviewed = spent + height + 5, 0
            if neuron == neurons:
                progress = first + (last - first) * min(spent * pace / work, 1.0)
                heat = _setting(lanes, TEMPERATURE) * cooling(progress, span)
                _adapt(net, lanes, progress, heat, counts)
                neuron, spent, sweeps = 0, spent + 3 * height + 40, sweeps + 1
    lanes.cursor[0] = neuron
    return spent * pace, sweeps
