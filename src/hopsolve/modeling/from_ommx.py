"""An OMMX instance as a problem, over the ids of the variables that it uses."""

from __future__ import annotations

from math import inf
from typing import Any

import numpy as np

from hopsolve.core.compressed import Compressed, starts_of
from hopsolve.core.constraints import Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.inputs.matrices import as_terms
from hopsolve.modeling.flat import Flat, FlatProblem
from hopsolve.problems.integer import implied_bounds, whole_bounds


def _name(item: Any) -> str:
    """Of a variable or a constraint, as its author knows it."""
    subscripts = ",".join(map(str, item.subscripts))
    return f"{item.name}[{subscripts}]" if item.name and subscripts else item.name or f"#{item.id}"


def _rows(instance: Any, ids: Any) -> Constraints:
    columns, values, facts, names = [], [], [], []
    for constraint in instance.constraints:
        function = constraint.function
        names.append(_name(constraint))
        if function.degree() > 1:
            raise InputError(
                f"the constraint {show(names[-1])} has degree {function.degree()}, and constraints "
                "must be linear"
            )
        terms, side = function.linear_terms, -function.constant_term
        columns.extend(terms)
        values.extend(terms.values())
        is_equation = constraint.equality == constraint.EQUAL_TO_ZERO
        facts.append((side if is_equation else -inf, side, inf, len(terms)))
    lower, upper, costs, lengths = np.array(facts, float).reshape(-1, 4).T.copy()
    places = ids.searchsorted(np.array(columns, np.uint64)).astype(np.uint32)
    matrix = Compressed(starts_of(lengths), places, np.array(values, float))
    return Constraints(matrix.tidied(), lower, upper, costs, names)


def from_instance(instance: Any) -> FlatProblem:
    variables = sorted(instance.used_decision_variables, key=lambda variable: variable.id)
    for variable in variables:
        if variable.kind not in (variable.BINARY, variable.INTEGER):
            kinds = ("CONTINUOUS", "SEMI_INTEGER", "SEMI_CONTINUOUS")
            kind = next(kind for kind in kinds if variable.kind == getattr(variable, kind))
            raise InputError(
                f"the variable {show(_name(variable))} is {kind}; only BINARY and bounded INTEGER "
                "variables are supported"
            )
    objective, ids = instance.objective, [variable.id for variable in variables]
    if objective.degree() > 2:
        raise InputError(f"the objective has degree {objective.degree()}, and may have 2 at most")
    arguments = "the objective's product", "the objective's term"
    terms = as_terms(objective.quadratic_terms, objective.linear_terms, ids, arguments)
    rows = _rows(instance, np.array(ids, np.uint64))
    bounds = np.array([(each.lower, each.upper) for each in variables], float).reshape(-1, 2).T
    lower, upper = implied_bounds(rows, *bounds)
    whole_bounds(lower, upper, list(map(_name, variables)))  # so that an error has their names
    sense: Any = "max" if instance.sense == instance.MAXIMIZE else "min"
    no_spins, no_squares = np.zeros(len(ids), bool), np.zeros(len(rows), bool)
    return FlatProblem(
        Flat(terms, objective.constant_term, sense, lower, upper, no_spins, rows, no_squares)
    )
