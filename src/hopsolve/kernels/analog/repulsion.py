"""Gee's tabu network: steepest descent with a fading repulsion from where it has been."""

import math
from typing import NamedTuple

from hopsolve.core.arrays import Array
from hopsolve.kernels.analog.algebra import WIDTH, Energy, Room, Subspace, at, pull, put
from hopsolve.kernels.analog.batch import (
    FATE,
    MOTION,
    RUNNING,
    SHARE,
    STALLED,
    TIME,
    Batch,
    Limits,
    Pace,
    confine,
    harvest,
    is_running,
    measure_step,
    move,
)
from hopsolve.kernels.jit import helper, kernel

# The rows of `Memory.clocks`: θ; the rest that is being tried, and those found too short and long
# enough; and the share of θ and h that a rest replaces.
THETA, REST, TOO_SHORT, LONG_ENOUGH, RENEWAL, CLOCKS = range(6)
_FORGOTTEN = 40.0  # times 1/α: a longer rest changes nothing more
_NEARLY = 1e-4  # a variable this near to 0 or 1 is not rounded away from it


class Memory(NamedTuple):
    alpha: float
    beta: float
    epsilon: float
    is_coupled: bool
    rounds_all: bool  # down, to the nearest and up; otherwise only states within the margin
    centre: Array
    pushes: Array  # the sheet h
    clocks: Array


@helper
def _rested(m: Memory, b: Batch, j: int) -> tuple[Array, Array]:
    """θ and h after the rest."""
    renewal, v, ceiling = at(m.clocks, RENEWAL), at(b.v, j), 2 * m.beta / m.alpha
    theta, away = at(m.clocks, THETA), v + (v - m.centre[j]) * m.epsilon
    push = at(m.pushes, j)
    return theta + renewal * (ceiling - theta), push - renewal * (away * ceiling + push)


@helper
def _search_rest(m: Memory, b: Batch, s: Pace, w: int) -> bool:
    """Whether this start takes the step. If not, it tries a rest that is nearer to the least one
    after which it moves."""
    clocks, rest, moves = m.clocks, m.clocks[REST, w], b.dials[MOTION, w] >= s.motion**2
    clocks[LONG_ENOUGH if moves else TOO_SHORT, w] = rest
    low, high = clocks[TOO_SHORT, w], clocks[LONG_ENOUGH, w]
    is_close = high - low <= s.dt
    if moves and (is_close or rest == 0):
        return True
    clocks[REST, w] = (
        max(3 * rest, s.dt) if high == math.inf else high if is_close else (low + high) / 2
    )
    if m.alpha * low > _FORGOTTEN:
        b.dials[FATE, w] = STALLED
    return False


@kernel
def wander(
    e: Energy,
    p: Subspace,
    c: Limits,
    b: Batch,
    room: Room,
    s: Pace,
    m: Memory,
    steps: int,
    work: float,
) -> float:
    """A step here is a trial: of a move, or of the length of a rest. Returns the ticks."""
    ticks, last, clocks = 0.0, b.steps[0] + steps, m.clocks
    while b.steps[0] < last and ticks < work and is_running(b):
        for w in range(WIDTH):
            clocks[RENEWAL, w] = -math.expm1(-m.alpha * (clocks[REST, w] + s.dt * m.is_coupled))
        pull(e, b.v, b.force, room.shifted)
        for j in range(len(b.v)):
            theta, push = _rested(m, b, j)
            put(b.aim, j, at(b.v, j) + (at(b.force, j) + theta * at(b.v, j) + push) * s.dt)
        ticks += 200 + e.work + 8 * len(b.v) + confine(p, b, room, s)
        measure_step(b, e.size)
        for w in range(WIDTH):
            takes = b.dials[FATE, w] == RUNNING and _search_rest(m, b, s, w)
            b.dials[SHARE, w], clocks[RENEWAL, w] = takes, clocks[RENEWAL, w] * takes
            if takes:
                b.dials[TIME, w] += clocks[REST, w] + s.dt
                clocks[REST, w], clocks[TOO_SHORT, w], clocks[LONG_ENOUGH, w] = 0, 0, math.inf
        for j in range(len(b.v)):
            put(m.pushes, j, _rested(m, b, j)[1])
        put(clocks, THETA, _rested(m, b, 0)[0])
        move(b)
        ticks += harvest(e, c, b, room, 0.5, 1.0 if m.rounds_all else s.margin)
        if m.rounds_all:
            ticks += harvest(e, c, b, room, 1 - _NEARLY, 1.0) + harvest(e, c, b, room, _NEARLY, 1.0)
    return ticks
