"""Mean field annealing, one group of neurons at a time."""

import math
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.analog.algebra import (
    Energy,
    Room,
    at,
    between,
    decay,
    magnitude,
    pull_block,
    put,
    row_times,
    zero,
)
from hopsolve.kernels.analog.batch import (
    GAMMA,
    PENALTY,
    TEMPERATURE,
    Batch,
    Limits,
    Pace,
    conclude,
    gaussian,
    is_running,
)
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.lanes import larger
from hopsolve.kernels.noise import below, next_random


class Groups(NamedTuple):
    """Each neuron is in one group. Under a Kronecker product, group g is row g of its grid."""

    members: Compressed
    may_rest: Array  # whether all may be off; a single neuron of that kind is a sigmoid
    turns: Array
    diagonal: Array  # T's, which a mean field leaves out
    rest: Limits  # the rows that the groups do not keep
    sums: Array  # a sheet of those
    is_hinged: bool  # whether an inequality costs its excess, and not half its square


@helper
def _cost(g: Groups, r: int, total: Any, penalty: Any) -> Any:
    lower, upper, cost = g.rest.sides[0, r], g.rest.sides[1, r], g.rest.sides[2, r]
    excess = magnitude(total - between(total, lower, upper))
    if cost < math.inf:
        return excess * cost
    return excess * penalty if g.is_hinged and lower < upper else excess * excess * penalty * 0.5


@helper
def _update(
    e: Energy, g: Groups, b: Batch, room: Room, group: int, noise: float, random: np.uint64
) -> np.uint64:
    """A neuron's input is its force, less what the penalties rise by when it turns on."""
    v, u, columns, penalty = b.ahead, b.force, g.rest.columns, at(b.dials, PENALTY)
    members, gain = (
        g.members.indices[g.members.starts[group] : g.members.starts[group + 1]],
        1 / at(b.dials, TEMPERATURE),
    )
    if len(e.rights):
        pull_block(e, v, u, room.shifted, group)
    top = zero(v) - (0.0 if g.may_rest[group] else math.inf)
    for member in members:
        j, random = signed(member), next_random(random)
        force = at(u, j) if len(e.rights) else row_times(e.matrix, j, v) + e.linear[j]
        force = force + (at(b.dials, GAMMA) - g.diagonal[j]) * (at(v, j) - 0.5)
        for k in range(columns.starts[j], columns.starts[j + 1]):
            r, value = signed(columns.indices[k]), columns.values[k]
            without = at(g.sums, r) - at(v, j) * value
            force = force - _cost(g, r, without + value, penalty) + _cost(g, r, without, penalty)
        put(u, j, force * gain + gaussian(random) * noise)
        top = larger(at(u, j), top)
    total = decay(0 - top) if g.may_rest[group] else zero(v)
    for member in members:
        put(u, signed(member), decay(at(u, signed(member)) - top))
        total = total + at(u, signed(member))
    total = 1 / total
    for member in members:
        j = signed(member)
        change = at(u, j) * total - at(v, j)
        put(v, j, at(u, j) * total)
        for k in range(columns.starts[j], columns.starts[j + 1]):
            r = signed(columns.indices[k])
            put(g.sums, r, at(g.sums, r) + change * columns.values[k])
    return random


@kernel
def settle(
    e: Energy,
    g: Groups,
    c: Limits,
    b: Batch,
    room: Room,
    s: Pace,
    steps: int,
    work: float,
    seed: int,
) -> float:
    """A step is a sweep of the groups in a fresh order. Returns the ticks."""
    random, ticks, last = np.uint64(seed), 0.0, b.steps[0] + steps
    while b.steps[0] < last and ticks < work and is_running(b):
        for j in range(len(b.v)):
            put(b.ahead, j, at(b.v, j))
        for r in range(len(g.sums)):
            put(g.sums, r, row_times(g.rest.rows, r, b.v))
        for k in range(g.turns.size):
            random = next_random(random)
            other = k + below(random, g.turns.size - k)
            g.turns[k], g.turns[other] = g.turns[other], g.turns[k]
            random = _update(
                e, g, b, room, g.turns[k], 0.1 * s.motion / math.sqrt(len(b.v)), random
            )
        ticks += e.work + 15 * len(b.v) + 6 * g.rest.rows.values.size + 15 * g.turns.size
        ticks += conclude(e, c, b, room, s, 0.0)
    return ticks
