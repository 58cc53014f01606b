"""What every network does after a step: move, anneal, round, and see which starts have ended."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.analog.algebra import (
    WIDTH,
    Energy,
    Room,
    Subspace,
    alternate,
    at,
    between,
    magnitude,
    project,
    pull,
    put,
    row_times,
    zero,
)
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import larger, load, pack, where
from hopsolve.kernels.noise import EXPONENTIAL, next_random, window

# The rows of `Batch.dials`, each with a number for every start.
GAMMA, TEMPERATURE, PENALTY, TIME, FATE, HELD, SWINGS, MOTION, SIZE, DOUBT, TURN = range(11)
SHARE, VIOLATION, BEST_VIOLATION, BEST_ENERGY, DIALS = range(11, 16)
RUNNING, ENDED, STALLED, DIVERGED, EMPTIED = range(5)  # fates
_NORMAL = np.array([NormalDist().inv_cdf(share) for share in np.exp(-EXPONENTIAL.astype(float))])
_MOST_SWINGS = 150  # steps in a row that undo each other
_MOST_PASSES, _MOST_PROJECTING = 200, 1.5e7  # over the rows, and ticks, for one step


class Limits(NamedTuple):
    """The rows as they were stated, without slacks, scaled to a largest entry of 1."""

    rows: Compressed
    columns: Compressed
    sides: Array  # three rows: the lower bounds, the upper bounds, and the costs of soft rows


class Batch(NamedTuple):
    v: Array
    ahead: Array  # the state that a step proposes
    aim: Array  # where a step would go but for the polytope; or the neurons' inputs
    force: Array
    last: Array  # the step before
    best: Array  # the best rounded state
    dials: Array
    steps: Array  # one number


class Pace(NamedTuple):
    dt: float
    motion: float  # a step that is shorter counts as rest
    stride: float  # the longest step, beside the length of v
    patience: int  # steps after which annealing goes on even without rest
    dial: int  # that annealing turns
    rate: float  # by how much at each step of rest
    end: float
    margin: float  # from 0 or 1, within which a variable counts as decided
    passes: int  # of the alternating projection, or 0 for the exact one


@helper
def gaussian(random: np.uint64) -> Any:
    return load(_NORMAL, window(random), WIDTH)


@helper
def annealed(b: Batch, size: int, j: int) -> Any:
    """The force on a neuron, with the hysteretic term unless it is a slack."""
    force = at(b.force, j)
    return force + at(b.dials, GAMMA) * (at(b.v, j) - 0.5) if j < size else force


@helper
def is_running(b: Batch) -> bool:
    return bool(pack(at(b.dials, FATE) == RUNNING))


@kernel
def confine(p: Subspace, b: Batch, room: Room, s: Pace) -> float:
    """Bring `aim` into the polytope, as `ahead`, and return the ticks. Where that converges slowly,
    as at a degenerate vertex, it stops short, and the next step's projection goes on from there."""
    if s.passes:
        for j in range(len(b.v)):
            put(b.ahead, j, at(b.aim, j))
        return alternate(p, b.ahead, room, s.motion / 10, s.passes)
    work = min(_MOST_PASSES * (p.rows.values.size + len(b.v) + 50.0), _MOST_PROJECTING)
    return project(p, b.aim, b.ahead, room, s.motion / 20, work)[1]


@kernel
def harvest(e: Energy, c: Limits, b: Batch, room: Room, cut: float, margin: float) -> float:
    """Round each start's variables up from `cut`, and keep the result if it is its best so far and
    none was further than `margin` from 0 or 1. Returns the ticks."""
    x, force, doubt = b.ahead, b.force, zero(b.v)
    for j in range(len(x)):
        put(x, j, where(at(b.v, j) > cut, zero(x) + (1.0 if j < e.size else 0.0), 0))
        doubt = larger(0.5 - magnitude(at(b.v, j) - 0.5), doubt) if j < e.size else doubt
    if pack(doubt > margin) == 2**WIDTH - 1:
        return 2.0 * len(x)
    violation = energy = zero(x)
    for r in range(c.sides.shape[1]):
        total = row_times(c.rows, r, x)
        excess = magnitude(total - between(total, c.sides[0, r], c.sides[1, r]))
        if c.sides[2, r] < math.inf:
            energy = energy + excess * c.sides[2, r]
        else:
            violation = violation + where(excess > magnitude(total) * 1e-13 + 1e-13, excess, 0)
    pull(e, x, force, room.shifted)
    for j in range(e.size):
        energy = energy - at(x, j) * (at(force, j) + e.linear[j]) * 0.5
    least = at(b.dials, BEST_VIOLATION)
    is_lower = (violation == least) & (energy < at(b.dials, BEST_ENERGY))
    is_kept = ((violation < least) ^ is_lower) & (where(doubt > margin, zero(x), 1) > 0)
    put(b.dials, VIOLATION, violation)
    put(b.dials, BEST_VIOLATION, where(is_kept, violation, least))
    put(b.dials, BEST_ENERGY, where(is_kept, energy, at(b.dials, BEST_ENERGY)))
    for j in range(e.size if pack(is_kept) else 0):
        put(b.best, j, where(is_kept, at(x, j), at(b.best, j)))
    return 50 + e.work + c.rows.values.size + 4 * len(x)


@helper
def measure_step(b: Batch, size: int) -> None:
    """How long the step is, and v; how it lies to the last one; and the most doubtful variable."""
    motion = length = turn = doubt = zero(b.v)
    for j in range(len(b.v)):
        step = at(b.ahead, j) - at(b.v, j)
        motion, turn = motion + step * step, turn + step * at(b.last, j)
        length = length + at(b.v, j) * at(b.v, j)
        doubt = larger(0.5 - magnitude(at(b.ahead, j) - 0.5), doubt) if j < size else doubt
        put(b.last, j, step)
    put(b.dials, MOTION, motion)
    put(b.dials, SIZE, length)
    put(b.dials, TURN, turn)
    put(b.dials, DOUBT, doubt)


@helper
def move(b: Batch) -> None:
    """Each start takes its `SHARE` of the step."""
    share = at(b.dials, SHARE)
    for j in range(len(b.v)):
        put(b.v, j, where(share > 0, at(b.v, j) + share * at(b.last, j), at(b.v, j)))
    b.steps[0] += 1


@kernel
def conclude(e: Energy, c: Limits, b: Batch, room: Room, s: Pace, unrest: float) -> float:
    """Take the step to `ahead`, and anneal the starts that are at rest. One ends when it rests
    near a feasible corner, or when annealing has no more to give. Returns the ticks."""
    d, ticks, is_due = b.dials, 100 + 3.0 * len(b.v), False
    measure_step(b, e.size)
    for w in range(WIDTH):
        motion = math.sqrt(d[MOTION, w])
        is_swinging = d[TURN, w] < -0.5 * d[MOTION, w] and motion > 10 * s.motion
        d[SWINGS, w] = d[SWINGS, w] + 1 if is_swinging else 0
        if d[FATE, w] == RUNNING and (d[SWINGS, w] > _MOST_SWINGS or not motion < math.inf):
            d[FATE, w] = DIVERGED
        longest = s.stride * math.sqrt(max(d[SIZE, w], 1.0))
        d[SHARE, w] = 0.0 if d[FATE, w] != RUNNING else longest / motion if motion > longest else 1
        d[TIME, w] += d[SHARE, w] * s.dt
        is_resting = motion < s.motion and not (unrest and d[VIOLATION, w] > unrest)
        d[HELD, w] = 0 if is_resting or d[HELD, w] >= s.patience else d[HELD, w] + 1
        is_due |= d[SHARE, w] > 0 and d[HELD, w] == 0 and d[DOUBT, w] < s.margin
    move(b)
    if is_due:
        ticks += harvest(e, c, b, room, 0.5, s.margin)
    for w in range(WIDTH):
        if d[FATE, w] == RUNNING and d[HELD, w] == 0:
            if d[DOUBT, w] < s.margin and d[VIOLATION, w] == 0:
                d[FATE, w] = ENDED
            elif (s.end - d[s.dial, w] - s.rate) * s.rate <= 0:
                d[FATE, w] = STALLED
            else:
                d[s.dial, w] += s.rate
    return ticks


@helper
def jitter(b: Batch, s: Pace, random: np.uint64) -> np.uint64:
    """Add to `aim` a noise that is well below what counts as motion, to break exact ties."""
    for j in range(len(b.v)):
        random = next_random(random)
        put(b.aim, j, at(b.aim, j) + gaussian(random) * (0.05 * s.motion / math.sqrt(len(b.v))))
    return random
