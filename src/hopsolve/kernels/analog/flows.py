"""The networks that follow a gradient: steepest descent, Hopfield's, and the Lagrangian one.

Each takes up to `steps` steps within about `work` ticks, and returns its ticks.
"""

import math
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.analog.algebra import (
    Energy,
    Room,
    Subspace,
    at,
    between,
    decay,
    flatten,
    magnitude,
    pull,
    put,
    row_times,
    zero,
)
from hopsolve.kernels.analog.batch import (
    TEMPERATURE,
    VIOLATION,
    Batch,
    Limits,
    Pace,
    annealed,
    conclude,
    confine,
    gaussian,
    harvest,
    is_running,
    jitter,
)
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import larger, where
from hopsolve.kernels.noise import next_random

_HARVEST_STEPS = 8  # between two looks for lanes near a vertex
_DEEPEST = 30.0  # temperatures: an input beyond that has no more effect, and would only wind up


@helper
def _add_penalty(p: Subspace, b: Batch, room: Room, penalty: float) -> float:
    """Make the force `Tn·v + bn`, and leave in `ahead` the nearest point of the subspace."""
    for j in range(len(b.v)):
        put(b.ahead, j, at(b.v, j))
    ticks = abs(flatten(p, b.ahead, room, 1.0))
    for j in range(len(b.v)):
        put(b.force, j, at(b.force, j) + (at(b.ahead, j) - at(b.v, j)) * penalty)
    return ticks + 2 * len(b.v)


@kernel
def descend(
    e: Energy,
    p: Subspace,
    c: Limits,
    b: Batch,
    room: Room,
    s: Pace,
    penalty: float,
    steps: int,
    work: float,
    seed: int,
) -> float:
    """Projected steepest descent, or with a `penalty` the penalty form."""
    random, ticks, last = np.uint64(seed), 0.0, b.steps[0] + steps
    while b.steps[0] < last and ticks < work and is_running(b):
        pull(e, b.v, b.force, room.shifted)
        ticks += e.work + 3 * len(b.v) + (_add_penalty(p, b, room, penalty) if penalty else 0)
        for j in range(len(b.v)):
            put(b.aim, j, at(b.v, j) + annealed(b, e.size, j) * s.dt)
        random = jitter(b, s, random) if s.rate else random
        for j in range(len(b.v) if penalty else 0):
            put(b.ahead, j, between(at(b.aim, j), 0.0, 1.0))
        ticks += (0 if penalty else confine(p, b, room, s)) + conclude(e, c, b, room, s, 0.0)
    return ticks


@helper
def sigmoid(x: Any) -> Any:
    small = decay(0 - magnitude(x))
    return where(x > 0, 1, small) / (small + 1)


@kernel
def relax(
    e: Energy,
    p: Subspace,
    c: Limits,
    b: Batch,
    room: Room,
    s: Pace,
    circuit: tuple[float, float, float, float, float],
    offsets: Array,
    steps: int,
    work: float,
    seed: int,
) -> float:
    """Euler steps of Hopfield's equation, whose inputs u are `aim`. A step lasts `dt·Tp`, since
    the stiffness grows as Tp falls, but never more than 1/η.

    `circuit` is the penalty, η, the noise, its decay at each step, and the rate at which `offsets`
    add up the penalty's force, so that it can vanish.
    """
    penalty, leak, noise, fading, learning = circuit
    random, ticks, last = np.uint64(seed), 0.0, b.steps[0] + steps
    while b.steps[0] < last and ticks < work and is_running(b):
        pull(e, b.v, b.force, room.shifted)
        ticks += e.work + 12 * len(b.v) + _add_penalty(p, b, room, penalty)
        temperature, loudness = at(b.dials, TEMPERATURE), noise * fading ** b.steps[0]
        dt = between(temperature * s.dt, 0.0, 1 / leak if leak else math.inf)
        gain, deepest, waking = 1 / temperature, temperature * _DEEPEST, zero(b.v)
        for j in range(len(b.v)):
            force, u, random = annealed(b, e.size, j), at(b.aim, j), next_random(random)
            if learning:
                gap = at(b.ahead, j) - at(b.v, j)
                put(offsets, j, at(offsets, j) + gap * learning)
                force, waking = force + at(offsets, j), larger(magnitude(gap), waking)
            change = dt * (force - u * (leak if j < e.size else 0.0))
            u, waking = u + change, larger(where(u > 0, 0 - change, change) * gain, waking)
            u = u + gaussian(random) * temperature * (
                loudness + 0.2 * s.motion * (s.rate != 0) / math.sqrt(len(b.v))
            )
            put(b.aim, j, 0 - larger(0 - larger(u, 0 - deepest), 0 - deepest))
            put(b.ahead, j, sigmoid(at(b.aim, j) * gain))
        put(b.dials, VIOLATION, waking)  # saturated neurons hide what inputs and offsets still do
        ticks += conclude(e, c, b, room, s, 10 * s.motion if learning else 0.0)
    return ticks


@helper
def _beyond(c: Limits, r: int, total: Any, weight: float) -> Any:
    """A row's excess over its bounds times the weight, up to the cost of a soft row."""
    excess = (total - between(total, c.sides[0, r], c.sides[1, r])) * weight
    return between(excess, -c.sides[2, r], c.sides[2, r])


@kernel
def saddle(
    e: Energy,
    c: Limits,
    b: Batch,
    room: Room,
    s: Pace,
    rho: float,
    duals: tuple[Array, Array, Array],
    steps: int,
    work: float,
    seed: int,
) -> float:
    """Descent in v and ascent in the multipliers. `duals` is those, each row's sum, and room."""
    multipliers, sums, pushes = duals
    random, ticks, last = np.uint64(seed), 0.0, b.steps[0] + steps
    while b.steps[0] < last and ticks < work and is_running(b):
        pull(e, b.v, b.force, room.shifted)
        for r in range(len(sums)):
            put(pushes, r, _beyond(c, r, at(sums, r) + at(multipliers, r) * (1 / rho), rho))
        for j in range(e.size):
            force = annealed(b, e.size, j) - row_times(c.columns, j, pushes)
            put(b.aim, j, at(b.v, j) + force * s.dt)
        random, worst = jitter(b, s, random) if s.rate else random, zero(b.v)
        for j in range(e.size):
            put(b.ahead, j, between(at(b.aim, j), 0.0, 1.0))
        for r in range(len(sums)):
            put(sums, r, row_times(c.rows, r, b.ahead))
            multiplier = _beyond(c, r, at(sums, r) + at(multipliers, r) * (1 / s.dt), s.dt)
            worst = larger(magnitude(multiplier - at(multipliers, r)), worst)
            put(multipliers, r, multiplier)
        put(b.dials, VIOLATION, worst)
        ticks += e.work + 2 * c.rows.values.size + 4 * len(b.v) + 5 * len(sums)
        ticks += conclude(e, c, b, room, s, s.motion)
        if s.margin and b.steps[0] % _HARVEST_STEPS == 0:
            ticks += harvest(e, c, b, room, 0.5, 1.0)
    return ticks
