"""What `auto` does with the queens: it seats them greedily, and then trades columns."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from zlib import crc32

import numpy as np

from hopsolve.core.arrays import Array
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


def _parts(island: Island, size: int, each: float) -> Iterator[tuple[int, int]]:
    """Ranges of rows that each fill a slice."""
    first = 0
    while first < size:
        end = min(first + 1 + int(island.slice / each), size)
        yield first, end
        first = end


def _attempt(island: Island, size: int, each: float) -> Steps[Array | None]:
    columns, lines = np.arange(size, dtype=np.int32), np.zeros((2, 2 * size - 1), np.int32)
    for first, end in _parts(island, size, each):
        seat_queens(columns, lines, first, end, island.seed())
        yield 3 * CALL + (end - first) * each
    for _ in range(_PASSES):
        is_calm = True
        for first, end in _parts(island, size, each / 8):
            is_calm &= calm_queens(columns, lines, first, end, _TRIES, island.seed())
            yield 2 * CALL + each * ((end - first) / 8 + _TRIES)
        if is_calm:
            return columns
    return None


def _plan(problem: Queens, request: Request, island: Island) -> Steps[None]:
    size, each = problem.size, 40 * slowness(20 * problem.size)
    island.bound, island.patience = 0.0, 1e8 + 100 * each * size
    yield from island.count_sweeps(each * size)
    found: set[int] = set()
    while island.remaining > 0 and not island.proved:
        if (columns := (yield from _attempt(island, size, each))) is not None:
            found.add(crc32(columns.data))
            island.announce(columns)
            island.proved = len(found) >= request.solutions and request.min_distance == 1
            yield 30 * CALL + 30 * size
