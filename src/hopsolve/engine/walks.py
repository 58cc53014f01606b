"""Walks of one replica through a dense network: annealing, tabu search and basin hopping."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats, Words, aligned_zeros
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.rows import Rows
from hopsolve.kernels import walks
from hopsolve.kernels.noise import EXPONENTIAL
from hopsolve.linalg.network import Population, bits_of, words_of
from hopsolve.schedules.temperatures import USUAL, Heating, Temperatures

_STEPS_PER_TENURE = 20  # times the number of neurons
_HOP_STAGES = 12  # rates of acceptance in a run, at least
_HOP_RATES = 0.07, 0.002  # the share of uphill hops accepted, at first and at last
_NEVER = 2**31 - 1


class _Walk(NamedTuple):
    """One replica, as the kernels take it."""

    matrix: Array
    size: int
    spins: Array
    fields: Array
    best: Array
    energies: Floats


def _start(rows: Rows, island: Island, start: Words | None) -> _Walk:
    spins, fields = np.zeros(rows.padded, np.int8), aligned_zeros(rows.padded, rows.biases.dtype)
    if start is not None:
        spins[: rows.size] = 1 - 2 * bits_of(start)
    walk = _Walk(rows.matrix, rows.size, spins, fields, spins.copy(), np.empty(2))
    walks.start(*walk, rows.biases, island.seed() if start is None else -1)
    return walk


def _finish(rows: Rows, island: Island, walk: _Walk) -> Steps[Population]:
    words = words_of(walk.best[: rows.size] < 0)
    if rows.is_exact:
        return Population(walk.energies[1:] * rows.quantum + rows.zero, words)
    return Population.of((yield from rows.network.settle(island, words)))


def anneal(
    rows: Rows, island: Island, work: float, start: Words | None = None, heating: Heating = USUAL
) -> Steps[Population]:
    """Cool from a random state or from `start`, and give the best state met.

    The first anneal guesses its temperatures as for random weights, and measures them for the rest.
    """
    if rows.temperatures is None:
        schedule = np.array([0.35 * rows.spread * heating.warmth, 0.0])
    else:
        schedule = rows.temperatures.schedule(heating) / rows.quantum
    walk, noise = _start(rows, island, start), EXPONENTIAL.copy()
    yield 5 * CALL + rows.size * rows.flip_work / 2
    for first, last, ticks in island.stages(work, reserve=rows.closing_work):
        stage = schedule, first, last, ticks, rows.flip_work, island.seed()
        yield CALL + walks.anneal(*walk, noise, *stage)
    if rows.temperatures is None and island.remaining > 50 * CALL:
        losses = (walk.fields * -walk.spins)[: rows.size] * rows.quantum
        rows.temperatures = Temperatures.from_losses(losses, rows.network.sums)
    return (yield from _finish(rows, island, walk))


def _unheld(rows: Rows) -> tuple[Array, float]:
    """Releases that hold only the padding, and a number below every gain."""
    releases = np.full(rows.padded, _NEVER, np.int32)
    releases[: rows.size] = -1
    return releases, -(2.0 ** (8 * rows.biases.itemsize - 1)) if rows.is_whole else -np.inf


def tabu_step_work(rows: Rows) -> float:
    return 30 + rows.flip_work + rows.padded * (2 + rows.biases.itemsize) / 80


def tabu(rows: Rows, island: Island, work: float, least_work: float = 0.0) -> Steps[Population]:
    """Always take the best flip that is not a recent one. This crosses barriers of any height,
    such as penalties put between the good states. A long walk draws new tenures on the way."""
    size = rows.size
    walk = _start(rows, island, None)
    releases, worst = _unheld(rows)
    step_work = tabu_step_work(rows)
    stages = 1 + int(max(min(work, island.remaining), 0) / step_work / (_STEPS_PER_TENURE * size))
    least_steps = max(size // 2, int(least_work / step_work))  # to come down at all
    yield 6 * CALL + size * rows.flip_work / 2
    for _, _, ticks in island.stages(work, stages, rows.closing_work):
        shortest = island.random.randint(2, 4 + size // 100)
        tenures = min(shortest, size // 4), min(shortest + 9, size // 2)
        steps, least_steps = max(int(ticks / step_work), least_steps), 1
        releases[:size] = -1
        walks.tabu(*walk, releases, worst, tenures, steps, island.seed())
        yield 2 * CALL + steps * step_work
    return (yield from _finish(rows, island, walk))


def hop(rows: Rows, island: Island, work: float) -> Steps[Population]:
    """Anneal by hops between local minima. Where constraints were folded in as penalties, a hop
    is an exchange that keeps them, so this feels the objective and not the barriers."""
    walk = _start(rows, island, None)
    arguments = (*walk, *_unheld(rows), np.empty_like(walk.spins), np.empty_like(walk.fields))
    step_work = tabu_step_work(rows)
    temperature = 0.03 * rows.spread
    yield 6 * CALL + rows.size * rows.flip_work / 2
    for first, last, ticks in island.stages(work, _HOP_STAGES, rows.closing_work):
        rate = _HOP_RATES[0] * (_HOP_RATES[1] / _HOP_RATES[0]) ** ((first + last) / 2)
        steps = max(int(ticks / step_work), rows.size if first == 0 else 1)
        temperature = walks.hop(*arguments, temperature, rate, steps, island.seed())
        yield 2 * CALL + steps * step_work
    return (yield from _finish(rows, island, walk))
