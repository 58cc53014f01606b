"""dimod's models as problems. Nothing here imports dimod: a model brings its own methods."""

from __future__ import annotations

from math import inf
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed, starts_of
from hopsolve.core.constraints import Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Sparse
from hopsolve.inputs.labels import Labels
from hopsolve.inputs.matrices import as_terms
from hopsolve.inputs.numbers import as_numbers, as_scalar
from hopsolve.problems.ising import Ising
from hopsolve.problems.program import Program
from hopsolve.problems.stated import Stated

_SPIN, _REAL = 1, 3  # the codes of dimod's C++ `Vartype`


def _labels(model: Any) -> Labels:
    variables = model.variables
    return range(len(variables)) if getattr(variables, "is_range", False) else tuple(variables)


def _entries(size: int, rows: Array, columns: Array, biases: Array) -> Sparse:
    values = as_numbers(biases, "the quadratic biases")
    return Sparse(size, rows.astype(np.intp), columns.astype(np.intp), values)


def from_bqm(bqm: Any) -> Program | Ising:
    linear, quadratic, offset = bqm.to_numpy_vectors(sort_labels=False)
    form, names = _entries(len(linear), *quadratic), _labels(bqm)
    if bqm.vartype.name == "SPIN":
        return Ising(linear, form, offset, names=names)
    return Program(form, linear, offset, names=names)


def from_dqm(dqm: Any) -> Program:
    """A bit for each case, variable by variable, under a one-hot row for each variable."""
    firsts, linear, quadratic, labels, offset = dqm.to_numpy_vectors(return_offset=True)
    size, ones = len(linear), np.ones(len(firsts))
    starts = np.append(firsts, size).astype(np.uint32)
    groups = Compressed(starts, np.arange(size, dtype=np.uint32), np.ones(size))
    rows = Constraints(groups, ones, ones, ones * inf, list(map(str, labels)))
    return Program(_entries(size, *quadratic), linear, offset, constraints=rows)


def _rows(cqm: Any) -> tuple[Constraints, Array]:
    """The constraints, and which of them have a quadratic penalty. The methods whose names start
    with `_i` give whole arrays, as dimod's own files use them."""
    indices, values, facts = [np.empty(0, np.int32)], [np.empty(0)], []
    for label, comparison in cqm.constraints.items():
        lhs, sense = comparison.lhs, comparison.sense.value
        if not lhs.is_linear() and lhs._iquadratic()["bias"].any():
            raise InputError(
                f"the constraint {show(label)} is quadratic, and constraints must be linear; for "
                "binary variables, x*y <= z is x + y - 1 <= z"
            )
        indices.append(lhs._iindices())
        values.append(lhs._ilinear())
        side, is_soft = comparison.rhs - lhs.offset, lhs.is_soft()
        sides = -inf if sense == "<=" else side, inf if sense == ">=" else side
        is_squared = is_soft and lhs.penalty() == "quadratic"
        facts.append((*sides, lhs.weight() if is_soft else inf, is_squared, indices[-1].size))
    lower, upper, costs, is_squared, lengths = np.array(facts, float).reshape(-1, 5).T.copy()
    matrix = Compressed(
        starts_of(lengths), np.concatenate(indices).astype(np.uint32), np.concatenate(values)
    )
    names = list(map(str, cqm.constraint_labels))
    return Constraints(matrix.tidied(), lower, upper, costs, names), is_squared == 1


def from_cqm(cqm: Any) -> Stated:
    from hopsolve.modeling.flat import Flat, FlatProblem

    kinds, labels, objective = cqm._ivarinfo(), _labels(cqm), cqm.objective
    if (is_real := kinds["vartype"] == _REAL).any():
        raise InputError(
            f"the variable {show(labels[is_real.argmax()])} is REAL; only BINARY, SPIN and bounded "
            "INTEGER variables are supported"
        )
    places, products, linear = objective._iindices(), objective._iquadratic(), np.zeros(len(labels))
    linear[places] = objective._ilinear()
    form = _entries(len(labels), places[products["u"]], places[products["v"]], products["bias"])
    terms = as_terms(form, linear, labels, ("the quadratic bias", "the linear bias"))
    offset, is_spin = as_scalar(objective.offset, "the offset"), kinds["vartype"] == _SPIN
    return FlatProblem(Flat(terms, offset, "min", kinds["lb"], kinds["ub"], is_spin, *_rows(cqm)))
