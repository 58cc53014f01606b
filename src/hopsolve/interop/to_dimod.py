"""Problems as dimod's models. Those always minimise, so a maximised objective is negated."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from math import inf
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError
from hopsolve.core.extras import needing
from hopsolve.core.forms import Sparse
from hopsolve.problems.integer import IntegerProgram
from hopsolve.problems.ising import Ising
from hopsolve.problems.maxcut import MaxCut
from hopsolve.problems.program import Program
from hopsolve.problems.stated import as_problem

with needing("dimod", "hopsolve.interop.dimod"):
    import dimod


def _bqm(linear: Array, pairs: Sparse, offset: float, vartype: str, names: Any) -> Any:
    quadratic = pairs.rows, pairs.columns, pairs.values.astype(float, copy=False)
    order = None if names == range(len(names)) else list(names)
    return dimod.BQM.from_numpy_vectors(linear, quadratic, offset, vartype, variable_order=order)


def _objective(program: Program) -> Any:
    form, sign = program.form.sparse(), program.sign
    linear, pairs = sign * (program.linear + form.diagonal()), form.off_diagonal().scaled(sign)
    return _bqm(linear, pairs, sign * program.offset, "BINARY", program.names)


def to_bqm(problem: Any) -> Any:
    """A problem without constraints as a `dimod.BinaryQuadraticModel` over the same labels.

    An `Ising` problem or a `MaxCut` is over spins, and any other over bits. The energy is the
    objective, negated if that is maximised.
    """
    problem = as_problem(problem)
    if isinstance(problem, Ising | MaxCut):
        form = problem.form.sparse()
        pairs = form.off_diagonal()
        if isinstance(problem, Ising):
            offset = problem.offset + form.diagonal().sum()
            return _bqm(problem.h.astype(float), pairs, offset, "SPIN", problem.names)
        pairs = pairs.scaled(0.5)
        return _bqm(np.zeros(problem.size), pairs, -pairs.values.sum(), "SPIN", problem.names)
    program = problem if isinstance(problem, Program) else problem.program()
    if program.rows or not program.is_binary:
        raise InputError("a BQM has no place for constraints or integers; use to_cqm")
    return _objective(program)


def _with_integers(program: IntegerProgram, names: list[Hashable]) -> Any:
    model, form, sign = dimod.QuadraticModel(), program.form.sparse(), program.sign
    is_bit = (program.lower == 0) & (program.upper == 1)
    for name, is_binary, low, high in zip(names, is_bit, program.lower, program.upper, strict=True):
        kind = "BINARY" if is_binary else "INTEGER"
        model.add_variable(kind, name, lower_bound=low, upper_bound=high)
    model.add_linear_from(
        zip(names, sign * (program.linear + is_bit * form.diagonal()), strict=True)
    )
    kept = (form.rows != form.columns) | ~is_bit[form.rows]
    ends = (map(names.__getitem__, end[kept].tolist()) for end in (form.rows, form.columns))
    model.add_quadratic_from(zip(*ends, (sign * form.values[kept]).tolist(), strict=True))
    model.offset = sign * program.offset
    return model


def _sides(name: str, lower: float, upper: float) -> Iterator[tuple[str, str, float]]:
    if lower == upper:
        yield name, "==", upper
        return
    is_range = lower > -inf and upper < inf
    if lower > -inf:
        yield name + " (lower)" * is_range, ">=", lower
    if upper < inf:
        yield name + " (upper)" * is_range, "<=", upper


def to_cqm(problem: Any) -> Any:
    """Any problem as a `dimod.ConstrainedQuadraticModel`, over its `program()` unless it has
    integers. A row with two bounds becomes two constraints, and a soft row keeps its cost."""
    problem = as_problem(problem)
    if isinstance(problem, Ising | MaxCut):
        return dimod.CQM.from_bqm(to_bqm(problem))
    program = problem if isinstance(problem, Program) else problem.program()
    if not program.is_exact:
        raise InputError("a maximum of numbers that share no round unit cannot be stated exactly")
    cqm, names, stated = dimod.CQM(), list(program.names), program.rows
    if isinstance(program, IntegerProgram) and not program.is_binary:
        cqm.set_objective(_with_integers(program, names))
    else:
        cqm.set_objective(_objective(program))
    terms = list(
        zip(
            map(names.__getitem__, stated.rows.indices.tolist()),
            stated.rows.values.tolist(),
            strict=True,
        )
    )
    for row, name in enumerate(stated.names):
        cost = stated.costs.item(row)
        for label, sense, side in _sides(name, stated.lower.item(row), stated.upper.item(row)):
            label += f" (row {row})" * (label in cqm.constraint_labels)
            weight = cost if cost < inf else None
            cqm.add_constraint_from_iterable(
                terms[stated.rows.span(row)], sense, side, label, weight
            )
    return cqm
