"""The n queens."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.constraints import Block, BlockNames
from hopsolve.core.limits import MAX_VARIABLES
from hopsolve.inputs.numbers import Scale, as_count
from hopsolve.problems.derived import Derived, Rows
from hopsolve.problems.placement import Placement
from hopsolve.problems.program import Program


class Queens(Placement):
    """Put n queens on a board of n by n so that none attacks another.

    An answer lists the column of the queen in each row, from 0. The objective is always 0.

    >>> Queens(4).violations([1, 3, 0, 2]), Queens(2).violations([0, 1])
    ({}, {'diagonal[0]': 1.0})
    """

    kind = "queens"
    axes = "row", "column"

    def __init__(self, n: int) -> None:
        size = as_count(n, "n", 0, MAX_VARIABLES)
        super().__init__(range(size), range(size), Scale())

    def _diagonals(self, rows: Array, columns: Array) -> list[tuple[BlockNames, Array]]:
        """For each of the two directions, the lines' names, and which line each square is on."""
        last = self.size - 1
        lines = {
            Block("diagonal", (range(-last, last + 1),)): columns - rows + last,
            Block("antidiagonal", (range(2 * last + 1),)): columns + rows,
        }
        return [(BlockNames([block]), owners) for block, owners in lines.items()]

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        rows, violations = np.flatnonzero(state >= 0), self._broken(state)
        for names, owners in self._diagonals(rows, state[rows]):
            counts = np.bincount(owners)
            crowded = np.flatnonzero(counts > 1).tolist()
            violations |= {names[k]: counts.item(k) - 1.0 for k in crowded}
        return 0.0, violations

    def answer(self, state: Array) -> list[int | None]:
        return [column if column >= 0 else None for column in state.tolist()]

    def program(self) -> Program:
        rows, variables = self._matching_rows(), np.arange(self.bit_count)
        for names, owners in self._diagonals(*self.pairs()):
            rows.append(Rows(names, owners, variables, -np.inf, 1))
        return Derived(self, self._bit_names(), rows)
