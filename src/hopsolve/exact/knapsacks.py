"""Dynamic programming for a linear objective under one inequality.

Starting from the greedy packing, items are taken up from the doubtful ones outwards, as in
Pisinger's minimal algorithm. Only states that no other dominates, and that could still win, are
kept, so the work does not depend on the size of the numbers.
"""

from __future__ import annotations

from math import inf

import numpy as np

from hopsolve.core.steps import CALL, Steps
from hopsolve.exact.findings import Findings
from hopsolve.kernels.recursions import branch_states
from hopsolve.linalg.system import System

_MOST_ENTRIES, _MOST_STATES = 20_000_000, 2_000_000  # in all and at once, to bound the memory
_STATE_WORK = 10  # ticks


def is_knapsack(system: System) -> bool:
    if not (system.is_linear and system.rows.height == 1 and system.costs[0] == inf):
        return False
    weights = system.rows.values
    return bool(
        system.lower[0] <= weights.clip(max=0).sum() or system.upper[0] >= weights.clip(min=0).sum()
    )


def pack(findings: Findings, work: float) -> Steps[bool]:
    """Returns whether the best point was proved within the work and the memory."""
    system, island = findings.part.system, findings.island
    weights, capacity = system.rows.weighted(np.ones(1), system.size), float(system.upper[0])
    if system.lower[0] > weights.clip(max=0).sum():
        weights, capacity = -weights, -float(system.lower[0])
    lightest = ((weights < 0) | ((weights == 0) & (system.linear < 0))).view(np.int8)
    profits, capacity = system.linear * (2 * lightest - 1), capacity - weights.clip(max=0).sum()
    items = np.flatnonzero((profits > 0) & (weights != 0))
    items = items[(-profits[items] / np.abs(weights[items])).argsort(kind="stable")]
    weights, profits = np.abs(weights[items]), profits[items]
    split = int(weights.cumsum().searchsorted(capacity, "right"))
    greedy, base = lightest.copy(), system.point(lightest)[0].objective
    greedy[items[:split]] ^= 1
    rates = np.concatenate([[1e200], profits / weights, [0.0]])  # with one to spare at each end
    states = np.array([[weights[:split].sum() - capacity, profits[:split].sum(), -1.0]])
    history, used, best = np.empty((1024, 2), np.int32), 0, -inf
    low, high, end = split, split, island.spent + work  # the items taken up are from low to high
    relaxed = states[0, 1] - states[0, 0] * rates[split + 1]  # with a part of the next item
    findings.raise_bound(base - relaxed - 1e-12 * (abs(base) + relaxed))
    yield 30 * CALL + 60 * system.size
    while len(states):
        fitting = int(states[:, 0].searchsorted(0, "right")) - 1
        if fitting >= 0 and states[fitting, 1] > best:
            (_, best, entry), bits = states[fitting].tolist(), greedy.copy()
            while entry >= 0:
                item, entry = history[int(entry)].tolist()
                bits[items[item]] ^= 1
            if not (yield from findings.take(bits)).is_feasible:
                return False  # the row is finer than its integers
        if low == 0 and high == items.size:
            break
        is_spent = island.spent > end or island.remaining <= 0
        if is_spent or used > _MOST_ENTRIES or len(states) > _MOST_STATES:
            return False
        adds = low == 0 or (high < items.size and high - split <= split - low)
        item, sign, low, high = (high, 1, low, high + 1) if adds else (low - 1, -1, low - 1, high)
        if used + len(states) > len(history):
            history = np.concatenate(
                [history, np.empty_like(history, shape=(used + len(states), 2))]
            )
        change = item, sign * weights[item], sign * profits[item], (rates[high + 1], rates[low])
        new = np.empty((2 * len(states), 3))
        count, used = branch_states(states, new, *change, base - findings.cutoff, history, used)
        yield 4 * CALL + _STATE_WORK * len(states)
        states = new[:count]
    return True
