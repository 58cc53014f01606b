"""Searching integer variables by steps from a state.

In binary digits, going from 7 to 8 takes four flips through far-off values. Here each integer is
instead a group whose options are a few steps up or down, or to stay.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.compressed import Compressed
from hopsolve.linalg.system import System
from hopsolve.presolve.fixing import Part
from hopsolve.problems.integer import IntegerProgram


class Strides(NamedTuple):
    """Each option is a row of changes to the bits of one integer."""

    bits: Bits
    changes: Compressed
    integers: Array  # that each option changes

    @classmethod
    def of(cls, problem: IntegerProgram, part: Part, bits: Bits, steps: list[int]) -> Strides:
        state, is_free = part.lift(bits), part.fixed < 0
        values, digits, places = problem.values(state), problem.digits, is_free.cumsum() - 1
        options, integers, last = [], [], values
        for step in [*steps, *(-step for step in steps)]:
            last = values if step == -steps[0] else last
            moved = np.clip(values + step, problem.lower, problem.upper)
            changes = digits.with_values(problem.in_digits(moved) - state.astype(float))
            is_held = changes.reduce((changes.values != 0) & ~is_free, np.logical_or)
            chosen, last = np.flatnonzero((moved != last) & ~is_held), moved
            options.append(changes.keep(changes.values != 0).take(chosen).renumbered(places))
            integers.append(chosen)
        return cls(bits, Compressed.stacked(options), np.concatenate(integers))

    def lift(self, chosen: Bits) -> Bits:
        return (self.bits + self.changes.weighted(chosen, self.bits.size) > 0.5).view(np.int8)

    def system(self, whole: System) -> System:
        size, count = whole.size, self.integers.size
        basis, matrix = self.changes.to_scipy(size), whole.matrix
        if matrix.values.size > matrix.indices.size:
            matrix = Compressed.from_dense(matrix.values.reshape(size, size))
        pulls = matrix.times(self.bits) + matrix.weighted(self.bits, size)
        products = Compressed.from_scipy(basis @ matrix.to_scipy(size) @ basis.T)
        rows = Compressed.from_scipy(whole.rows.to_scipy(size) @ basis.T).tidied()
        groups = Compressed.of(
            self.integers.max() + 1, self.integers, np.arange(count), np.ones(count)
        )
        sides = whole.sides - np.outer([1, 1, 0], whole.rows.times(self.bits))
        sides = np.hstack([sides, np.tile([[0], [1], [np.inf]], groups.height)])
        linear = self.changes.times(whole.linear + whole.sign * pulls)
        return System(products, whole.sign, linear, 0.0, Compressed.stacked([rows, groups]), sides)
