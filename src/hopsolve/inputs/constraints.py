"""SciPy's `LinearConstraint`, or several, as checked rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hopsolve.core.arrays import Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Block, BlockNames, Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.core.limits import MAX_MAGNITUDE, check_size
from hopsolve.inputs.labels import Labels
from hopsolve.inputs.matrices import check_sizes, compressed_rows
from hopsolve.inputs.numbers import as_numbers, check_numbers


def _is_constraint(given: Any) -> bool:
    return all(hasattr(given, part) for part in ("A", "lb", "ub"))


def _listed(given: Any) -> dict[str, Any]:
    """Each constraint, under the name that messages give it."""
    if _is_constraint(given):
        return {"constraints": given}
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(
            f"constraints must be a scipy.optimize.LinearConstraint or several, not {show(given)}"
        )
    items = given.items() if isinstance(given, Mapping) else enumerate(given)
    listed = {f"constraints[{key!r}]": item for key, item in items}
    for argument, item in listed.items():
        if not _is_constraint(item):
            raise InputError(
                f"{argument} must be a scipy.optimize.LinearConstraint, not {show(item)}"
            )
    return listed


def _rows(matrix: Any, argument: str) -> tuple[Compressed, int]:
    is_sparse = hasattr(matrix, "tocsr")
    if not is_sparse:
        matrix = np.atleast_2d(as_numbers(matrix, argument))
    if matrix.ndim != 2:
        raise InputError(f"{argument} must be a matrix, but its shape is {matrix.shape}")
    check_size(argument, max(matrix.shape), matrix.size)
    rows = compressed_rows(matrix, argument) if is_sparse else Compressed.from_dense(matrix)
    if rows.values.dtype != np.float64:
        values = rows.values.astype(np.float64)
        if any(map(float.__ne__, values.tolist(), rows.values.tolist())):
            raise InputError(f"{argument} has an integer with more digits than float64 holds")
        rows = rows.with_values(values)
    return rows, matrix.shape[1]


def _bounds(given: Any, height: int, argument: str) -> Floats:
    bounds = as_numbers(given, argument).astype(np.float64, copy=False)
    if bounds.shape not in ((), (1,), (height,)):
        raise InputError(f"{argument} has the shape {bounds.shape}, but there are {height} rows")
    return bounds if bounds.shape == (height,) else np.full(height, bounds)


def as_constraints(given: Any) -> tuple[Constraints, int | None]:
    """The rows, not yet checked, and their number of columns."""
    if isinstance(given, Constraints):
        return given, None
    listed = {} if given is None else _listed(given)
    if not listed:
        return Constraints.none(), None
    parts, lower, upper = [], [], []
    widths: dict[int, str] = {}
    for argument, item in listed.items():
        rows, width = _rows(item.A, f"{argument}.A")
        widths.setdefault(width, argument)
        parts.append(rows)
        lower.append(_bounds(item.lb, rows.height, f"{argument}.lb"))
        upper.append(_bounds(item.ub, rows.height, f"{argument}.ub"))
    check_sizes({argument: width for width, argument in widths.items()})
    rows = Compressed.stacked(parts).tidied()
    blocks = [Block("row", (range(rows.height),))]
    if isinstance(given, Mapping):
        axes = [() if part.height == 1 else (range(part.height),) for part in parts]
        blocks = list(map(Block, map(str, given), axes))
    bounds = np.concatenate(lower), np.concatenate(upper)
    return Constraints(rows, *bounds, np.full(rows.height, np.inf), BlockNames(blocks)), width


def check_constraints(constraints: Constraints, labels: Labels) -> None:
    rows, names = constraints.rows, constraints.names

    def entry_name(k: int) -> str:
        variable = labels[rows.indices[k]]
        return f"in constraint {show(names[rows.owner(k)])}, the coefficient of {show(variable)}"

    check_numbers(rows.values, entry_name)
    check_bounds(constraints.lower, constraints.upper, names)


def check_bounds(lower: Floats, upper: Floats, names: Sequence[str]) -> None:
    for side, bounds, free in (("lower", lower, -np.inf), ("upper", upper, np.inf)):
        is_wrong = ~(np.abs(bounds) <= MAX_MAGNITUDE) & (bounds != free)
        if is_wrong.any():
            row = int(is_wrong.argmax())
            raise InputError(
                f"the {side} bound of constraint {show(names[row])} is {bounds[row]}; it must be "
                f"{free} or a number of at most {MAX_MAGNITUDE:g}"
            )
    if (lower > upper).any():
        row = int((lower > upper).argmax())
        raise InputError(
            f"constraint {show(names[row])} has the lower bound {lower[row]:.15g} "
            f"above its upper bound {upper[row]:.15g}"
        )
