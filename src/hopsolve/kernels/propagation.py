"""Fixing variables, and whatever the hard rows then force. Presolve and tree search share it."""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed

FIXED, QUEUED, WORK = range(3)


class Domains(NamedTuple):
    """Some variables fixed, with what each row can still sum to."""

    rows: Compressed
    columns: Compressed
    sides: Array  # each row's lower bound, upper bound and cost
    values: Array  # 0, 1, or -1 where free
    reach: Array  # each row's least sum, its greatest, and its largest term if it is hard
    trail: Array  # the fixed variables, in order
    queue: Array  # the rows to look at
    is_queued: Array
    counts: Array  # the lengths of the trail and the queue, and the entries read


@helper
def _enqueue(domains: Domains, r: int) -> None:
    if not domains.is_queued[r]:
        domains.is_queued[r] = True
        domains.queue[domains.counts[QUEUED]] = r
        domains.counts[QUEUED] += 1


@kernel
def begin(domains: Domains) -> None:
    """With every variable free. `reach` comes zeroed."""
    rows, reach = domains.rows, domains.reach
    for r in range(len(reach)):
        is_hard = domains.sides[2, r] == np.inf
        for k in range(rows.starts[r], rows.starts[r + 1]):
            reach[r, int(rows.values[k] > 0)] += rows.values[k]
            reach[r, 2] = max(reach[r, 2], abs(rows.values[k])) if is_hard else -np.inf
        if is_hard:
            _enqueue(domains, r)


@kernel
def assign(domains: Domains, j: int, value: int) -> None:
    columns, reach, sides = domains.columns, domains.reach, domains.sides
    domains.values[j] = value
    domains.trail[domains.counts[FIXED]] = j
    domains.counts[FIXED] += 1
    domains.counts[WORK] += columns.starts[j + 1] - columns.starts[j] + 2
    for k in range(columns.starts[j], columns.starts[j + 1]):
        r, term = columns.indices[k], columns.values[k]
        if (term > 0) == (value == 1):
            reach[r, 0] += abs(term)
            slack = sides[1, r] - reach[r, 0]
        else:
            reach[r, 1] -= abs(term)
            slack = reach[r, 1] - sides[0, r]
        if slack < reach[r, 2]:
            _enqueue(domains, r)


@kernel
def release(domains: Domains, count: int) -> None:
    """Free all but the first `count` variables of the trail."""
    columns, reach = domains.columns, domains.reach
    for place in range(count, domains.counts[FIXED]):
        j = domains.trail[place]
        for k in range(columns.starts[j], columns.starts[j + 1]):
            r, term = columns.indices[k], columns.values[k]
            if (term > 0) == (domains.values[j] == 1):
                reach[r, 0] -= abs(term)
            else:
                reach[r, 1] += abs(term)
        domains.values[j] = -1
    domains.counts[FIXED] = count


@kernel
def propagate(domains: Domains) -> bool:
    """Returns whether every hard row can still hold."""
    rows, reach, sides, counts = domains.rows, domains.reach, domains.sides, domains.counts
    holds = True
    while counts[QUEUED]:
        counts[QUEUED] -= 1
        r = domains.queue[counts[QUEUED]]
        domains.is_queued[r] = False
        slack = min(sides[1, r] - reach[r, 0], reach[r, 1] - sides[0, r])
        holds &= slack >= 0
        if not holds or slack >= reach[r, 2] or reach[r, 0] == reach[r, 1]:
            continue
        counts[WORK] += (rows.starts[r + 1] - rows.starts[r]) // 2
        for k in range(rows.starts[r], rows.starts[r + 1]):
            j, term = signed(rows.indices[k]), rows.values[k]
            if domains.values[j] < 0 and abs(term) > slack:
                is_too_much = abs(term) > sides[1, r] - reach[r, 0]
                assign(domains, j, signed((term > 0) != is_too_much))
    return holds


@kernel
def impose(domains: Domains, variables: Array, values: Array) -> bool:
    """Fix variables, and return whether the rows allow it."""
    agrees = True
    for k in range(variables.size):
        if domains.values[variables[k]] < 0:
            assign(domains, variables[k], signed(values[k]))
        agrees &= domains.values[variables[k]] == values[k]
    return propagate(domains) and agrees
