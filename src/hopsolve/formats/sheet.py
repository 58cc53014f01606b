"""What a model file states, before it is taken as a problem, and the way back."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import FILE_TOLERANCE, Block, BlockNames, Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Sparse
from hopsolve.core.protocols import Sense
from hopsolve.formats.slacks import absorb_slacks, check_brackets
from hopsolve.inputs.constraints import check_constraints
from hopsolve.inputs.labels import Labels
from hopsolve.inputs.matrices import check_matrix
from hopsolve.inputs.numbers import check_numbers
from hopsolve.problems.continuous import ContinuousProgram
from hopsolve.problems.integer import IntegerProgram, expanded_at, implied_bounds, whole_bounds
from hopsolve.problems.program import Program
from hopsolve.problems.stated import Stated

_NO_BOUND = 1e20  # from which on a variable's bound stands for infinity


def hard_rows(rows: Compressed, lower: Any, upper: Any, names: Sequence[str]) -> Constraints:
    lower, upper, costs = (np.full(rows.height, side, float) for side in (lower, upper, inf))
    return Constraints(rows.tidied(), lower, upper, costs, names, FILE_TOLERANCE)


def counted(**counts: int) -> BlockNames:
    """Names such as `job[1]`, counted from 1 as the files count."""
    return BlockNames([Block(name, (range(1, count + 1),)) for name, count in counts.items()])


class Sheet(NamedTuple):
    """`x'·quadratic·x + linear·x + offset` over columns of any kind, under hard rows."""

    quadratic: Sparse
    linear: Floats
    offset: float
    sense: Sense
    rows: Constraints
    names: Labels
    lower: Floats
    upper: Floats
    is_integer: Array

    @classmethod
    def binary(
        cls, linear: Floats, sense: Sense, rows: Constraints, names: Labels | None = None
    ) -> Sheet:
        size, none = linear.size, np.empty(0, np.intp)
        kinds = np.zeros(size), np.ones(size), np.ones(size, bool)
        products = Sparse(size, none, none, np.empty(0))
        return cls(products, linear, 0.0, sense, rows, names or range(1, size + 1), *kinds)

    def problem(self) -> Program | ContinuousProgram:
        """Fixed columns become constants, and slacks become bounds or costs of their rows."""
        check_constraints(self.rows, self.names)
        check_matrix(self.quadratic, self.names, "the objective's products")
        check_numbers(self.linear, lambda j: f"the cost of {show(self.names[j])}")
        if (self.is_integer & (self.lower == 0) & (self.upper == 1)).all():
            terms = self.quadratic, self.linear, self.offset
            return Program(*terms, constraints=self.rows, sense=self.sense, names=self.names)
        lower = np.where(self.lower <= -_NO_BOUND, -inf, self.lower)
        upper = np.where(self.upper >= _NO_BOUND, inf, self.upper)
        if not self.is_integer.any():
            return self._continuous(lower, upper)
        integers = np.flatnonzero(self.is_integer)
        names = [self.names[j] for j in integers.tolist()]
        low, high = implied_bounds(self.rows, lower, upper)
        lower[integers], upper[integers] = whole_bounds(low[integers], high[integers], names)
        if (lower > upper).any():
            name = show(self.names[int((lower > upper).argmax())])
            raise InputError(f"the variable {name} has a lower bound above its upper bound")
        is_fixed = lower == upper
        sheet = self._replace(lower=lower, upper=upper)._with_constants(is_fixed)
        is_kept, is_slack = self.is_integer & ~is_fixed, ~self.is_integer & ~is_fixed
        rows, linear, offset = sheet.rows, sheet.linear, sheet.offset
        if is_slack.any():
            rows, linear, offset = absorb_slacks(sheet, is_slack)
        constants: dict[Hashable, float | None] = {}
        for j in np.flatnonzero(~is_kept).tolist():
            value = lower.item(j)
            constants[self.names[j]] = None if is_slack[j] else value if value % 1 else int(value)
        kept, places = np.flatnonzero(is_kept), is_kept.cumsum() - 1
        return IntegerProgram(
            sheet.quadratic.renumbered(places, kept.size),
            linear[kept],
            offset,
            constraints=replace(rows, rows=rows.rows.renumbered(places)),
            sense=self.sense,
            names=[self.names[j] for j in kept.tolist()],
            bounds=(lower[kept].astype(np.int64), upper[kept].astype(np.int64)),
            constants=constants,
        )

    def _continuous(self, lower: Floats, upper: Floats) -> ContinuousProgram:
        check_brackets(self.names)
        terms, bounds = (self.quadratic, self.linear, self.offset), (lower, upper)
        try:
            return ContinuousProgram(
                *terms, constraints=self.rows, sense=self.sense, names=self.names, bounds=bounds
            )
        except InputError as error:
            raise InputError(
                f"{error}. All are continuous: is the list of binaries missing?"
            ) from None

    def _with_constants(self, is_fixed: Array) -> Sheet:
        """With the fixed columns' terms moved into the offset, the costs and the rows' bounds."""
        values, products, rows = np.where(is_fixed, self.lower, 0), self.quadratic, self.rows.rows
        linear, offset = expanded_at(products.compressed(), self.linear, values)
        left = ~(is_fixed[products.rows] | is_fixed[products.columns])
        shifts = rows.times(values)
        return self._replace(
            quadratic=Sparse(
                values.size, products.rows[left], products.columns[left], products.values[left]
            ),
            linear=linear,
            offset=self.offset + offset,
            rows=replace(
                self.rows,
                rows=rows.keep(~is_fixed[rows.indices]),
                lower=self.rows.lower - shifts,
                upper=self.rows.upper - shifts,
                absorbed=rows.reduce(np.abs(rows.values * values[rows.indices])),
            ),
        )

    @classmethod
    def of(cls, given: Stated) -> Sheet:
        """With each product once, below the diagonal, and a slack column for each soft side."""
        if isinstance(given, ContinuousProgram):
            if given.entropy:
                raise InputError("a file has no place for the entropy of a continuous program")
            sheet, is_integer = cls.of(given.stated), np.zeros(given.size, bool)
            return sheet._replace(lower=given.lower, upper=given.upper, is_integer=is_integer)
        problem = given if isinstance(given, Program) else given.program()
        if not problem.fits_float64:
            raise InputError("the problem has integers beyond 2**53, which a file would round")
        if not problem.is_exact:
            raise InputError(
                "a maximum of numbers that share no round unit cannot be written exactly"
            )
        size, stated, entries = problem.size, problem.rows, problem.form.sparse()
        names, fixed = list(problem.names), np.empty(0)
        lower, upper = np.zeros(size), np.ones(size)
        if isinstance(problem, IntegerProgram):
            constants = {
                key: value for key, value in problem.constants.items() if value is not None
            }
            names, fixed = [*names, *constants], np.array(list(constants.values()), float)
            lower, upper = problem.lower, problem.upper
        under, over = (
            np.flatnonzero(stated.is_soft & np.isfinite(s)) for s in (stated.lower, stated.upper)
        )
        soft, first = np.append(under, over), len(names)
        rows = Compressed.of(
            len(stated),
            np.append(stated.rows.owners(), soft),
            np.append(stated.rows.indices, first + np.arange(soft.size)),
            np.concatenate([stated.rows.values, np.ones(under.size), -np.ones(over.size)]),
        )
        taken = set(names)
        slacks = (f"slack{k}" for k in range(first + soft.size + 1) if f"slack{k}" not in taken)
        names += [next(slacks) for _ in soft]
        ends = np.maximum(entries.rows, entries.columns), np.minimum(entries.rows, entries.columns)
        triangle = Compressed.of(len(names), *ends, entries.values).tidied()
        return cls(
            quadratic=Sparse(
                len(names), triangle.owners(), triangle.indices.astype(np.intp), triangle.values
            ),
            linear=np.concatenate([problem.linear, 0 * fixed, problem.sign * stated.costs[soft]]),
            offset=problem.offset,
            sense=problem.sense,
            rows=hard_rows(rows, stated.lower, stated.upper, stated.names),
            names=names,
            lower=np.concatenate([lower, fixed, np.zeros(soft.size)]),
            upper=np.concatenate([upper, fixed, np.full(soft.size, inf)]),
            is_integer=np.arange(len(names)) < size,
        )
