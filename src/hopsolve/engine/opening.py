"""A few walks before presolve. On a small problem they often find the optimum in less time than
presolve takes."""

from __future__ import annotations

from itertools import count
from math import inf

from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine import walks
from hopsolve.engine.rows import WALK_DENSITY, Rows
from hopsolve.linalg.network import Network, bits_of

BRIEF = 40  # variables, up to which these walks nearly always find the optimum
_BRIEF_CALLS = 30  # of work, instead of 100, for one of many problems
_SMALL, _MEDIUM = 260, 1100  # neurons
_UNHURRIED = 1e5  # ticks: a first walk this short takes less time than the rest of the call


def suits(network: Network) -> bool:
    """Whether it is small, or of medium size, fairly dense and held by linear terms."""
    if network.size > _MEDIUM or network.degree == 0:
        return False
    if network.size <= _SMALL:
        return True
    return network.degree > WALK_DENSITY * network.size and network.sums[1, -1] > 0


def walk(island: Island, rows: Rows, is_brief: bool) -> Steps[float]:
    """Take turns at tabu search and annealing. Returns the best objective offered."""
    best, budget = inf, (_BRIEF_CALLS if is_brief else 100) * CALL + 40 * rows.network.pass_work
    work = 2.5 * rows.size * walks.tabu_step_work(rows)
    for turn in count():
        if turn % 2:
            found = yield from walks.anneal(rows, island, work)
        else:
            found = yield from walks.tabu(rows, island, work, 0 if turn else min(work, _UNHURRIED))
        state = found.best()
        if state.energy < best:
            best = state.energy
            island.offer(bits_of(state.words))
            if not is_brief and island.remaining > 5 * budget:  # it may have met a target
                island.pause()
                yield 0.0
        budget, work = budget - work, 1.5 * work
        if budget <= 0 or island.remaining <= 0:
            break
    return rows.network.offset + best
