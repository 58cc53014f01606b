"""What `auto` does with the queens: it seats them greedily, and then trades columns."""

from __future__ import annotations

from functools import partial

import numpy as np

from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, Island, Plan, Steps, slowness
from hopsolve.kernels.timetables import calm_queens, seat_queens
from hopsolve.problems.queens import Queens

_IMPOSSIBLE = 3  # boards up to this size may have no answer, which the program proves
_MOST_LISTED = 9  # for several solutions to be enumerated from the program
_PASSES, _TRIES = 50, 200  # before starting again, and of an attacked queen in a pass


def plan_queens(problem: Queens, request: Request) -> Plan | None:
    is_listed = problem.size <= (_IMPOSSIBLE if request.solutions == 1 else _MOST_LISTED)
    return None if is_listed else partial(_plan, problem, request)


def _plan(problem: Queens, request: Request, island: Island) -> Steps[None]:
    size, each = problem.size, 40 * slowness(20 * problem.size)
    island.bound, island.patience = 0.0, 1e8 + 100 * each * size
    yield from island.count_sweeps(each * size)
    found: list[bytes] = []
    while island.remaining > 0:
        columns, lines = np.arange(size, dtype=np.int32), np.zeros((2, 2 * size - 1), np.int32)
        first = 0
        while first < size and island.remaining > 0:
            end = min(first + 1 + int(island.slice / each), size)
            seat_queens(columns, lines, first, end, island.seed())
            yield 3 * CALL + (end - first) * each
            first = end
        for _ in range(_PASSES * (first == size)):
            is_calm = calm_queens(columns, lines, _TRIES, island.seed())
            yield 2 * CALL + each * (size / 8 + _TRIES)
            if is_calm:
                island.announce(columns)
                yield 30 * CALL + 30 * size
                found.append(columns.tobytes())
                break
        if len(found) >= request.solutions and request.min_distance == 1:
            island.proved = len(set(found)) >= request.solutions
            if island.proved:
                return
