"""Answers as pandas data frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hopsolve.core.errors import InputError, show
from hopsolve.core.extras import needing
from hopsolve.formats.placements import columns_of
from hopsolve.modeling.expression import Expression
from hopsolve.modeling.problem import ModelProblem
from hopsolve.problems.placement import Placement
from hopsolve.problems.timetable import Schedule

with needing("pandas", "to_frame"):
    import pandas as pd


def _index(labels: Any, name: str | None = None) -> Any:
    return pd.Index(labels, name=name, tupleize_cols=False)


def _series(solution: Any) -> Any:
    problem = solution.problem
    if isinstance(problem, ModelProblem):
        values = problem.own_values(solution.state)
        return pd.Series(values, _index(list(problem.names)[: values.size], "variable"))
    answer = solution.answer
    if isinstance(answer, set):
        answer = dict(zip(problem.names, solution.x.tolist(), strict=True))
    elif not isinstance(answer, Mapping):
        answer = dict(zip(problem.items, list(answer), strict=False))
    heading = problem.axes[0] if isinstance(problem, Placement) else "variable"
    return pd.Series(list(answer.values()), _index(list(answer), heading))


def answer_frame(solutions: Sequence[Any]) -> Any:
    """A row for each variable, node, item or lesson. Solutions after the first add columns."""
    problem = solutions[0].problem
    if isinstance(problem, Schedule):
        return pd.DataFrame(solutions[0].answer, columns=list(columns_of(problem)))
    first = problem.axes[1] if isinstance(problem, Placement) else "value"
    headings = [first, *(f"solution {rank}" for rank in range(2, len(solutions) + 1))]
    return pd.concat(map(_series, solutions), axis=1, keys=headings, sort=False)


def expression_frame(solution: Any, expression: Any) -> Any:
    """The last of several axes makes the columns, and the others the index."""
    if not isinstance(expression, Expression):
        raise InputError(f"to_frame takes an expression of the model, not {show(expression)}")
    values = np.atleast_1d(solution[expression])
    axes = [
        _index(list(axis.labels) if axis else range(length))
        for axis, length in zip(expression.axes or (None,), values.shape, strict=True)
    ]
    if values.ndim == 1:
        return pd.DataFrame({"value": values}, axes[0])
    index = pd.MultiIndex.from_product(axes[:-1]) if values.ndim > 2 else axes[0]
    return pd.DataFrame(values.reshape(len(index), len(axes[-1])), index, axes[-1])
