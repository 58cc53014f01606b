"""The knapsack, with one capacity or several."""

from __future__ import annotations

from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Block, BlockNames, Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.inputs.constraints import check_constraints
from hopsolve.inputs.labels import Labels, Numbering
from hopsolve.inputs.matrices import compressed_rows, is_frame, is_keyed, keyed_values
from hopsolve.inputs.numbers import as_numbers
from hopsolve.problems.binary import NodeSet
from hopsolve.problems.program import Program


class Knapsack(NodeSet, Program):  # type: ignore[misc]
    """Choose the most valuable items whose weights stay within the capacity.

    `values` is a vector, a dict or a series. `weights` is the same, or a matrix with a row for each
    entry of `capacity`, or a data frame with a column for each. An answer is the set of items.

    >>> Knapsack({"tent": 5, "stove": 4}, {"tent": 3, "stove": 2}, 4).violations({"tent", "stove"})
    {'capacity': 1.0}
    """

    def __init__(self, values: Any, weights: Any, capacity: Any, *, names: Any = None) -> None:
        if names is None and not is_keyed(values) and is_keyed(weights) and not is_frame(weights):
            names = list(weights.keys())
        Program.__init__(self, None, values, sense="max", names=names)
        rows, axis = _rows(weights, self.names)
        if is_keyed(capacity):
            order = _order(capacity.keys(), axis, "capacity", "a column of weights")
            capacity = keyed_values(capacity, "capacity")[order]
        limits = as_numbers(capacity, "capacity")
        if limits.ndim > 1 or limits.size != rows.height:
            raise InputError(f"capacity has {limits.size} values for {rows.height} rows of weights")
        free = np.full(rows.height, np.inf)
        row_names = BlockNames([Block("capacity", (axis,) if rows.height != 1 else ())])
        upper = _as_reals(limits, "capacity").ravel()
        self.__dict__["rows"] = Constraints(rows.tidied(), -free, upper, free, row_names)
        check_constraints(self.rows, self.names)

    @property
    def kind(self) -> str:  # type: ignore[override]
        return "knapsack"


def _as_reals(numbers: Array, argument: str) -> Array:
    if numbers.dtype != np.float64:
        raise InputError(f"{argument} has integers beyond 2**53, which float64 would round")
    return numbers


def _order(given: Any, labels: Labels, argument: str, what: str) -> Array:
    """Where each of the labels stands among those that are given."""
    places = Numbering(labels, what).positions(given, argument)
    if (missing := np.setdiff1d(np.arange(len(labels)), places)).size:
        raise InputError(f"{argument} has no value for {show(labels[missing[0]])}")
    if places.size > len(labels):
        raise InputError(f"{argument} lists {what} twice")
    return places.argsort()


def _rows(weights: Any, items: Labels) -> tuple[Compressed, Labels]:
    axis: Labels | None = None
    if hasattr(weights, "tocoo") and len(weights.shape) == 2:
        rows, width = compressed_rows(weights, "weights"), weights.shape[1]
    else:
        if is_frame(weights) and set(weights.columns) == set(items) != set(weights.index):
            weights = weights.T
        if is_frame(weights):
            order, axis = _order(weights.index, items, "weights", "an item"), tuple(weights.columns)
            matrix = as_numbers(weights, "weights")[order].T
        elif is_keyed(weights):
            order = _order(weights.keys(), items, "weights", "an item")
            matrix = as_numbers([weight for _, weight in weights.items()], "weights")[order].T
        else:
            matrix = as_numbers(weights, "weights")
        if matrix.ndim not in (1, 2):
            raise InputError(f"weights must be a vector or a matrix, not of shape {matrix.shape}")
        rows, width = Compressed.from_dense(np.atleast_2d(matrix)), matrix.shape[-1]
    if width != len(items):
        raise InputError(f"weights has {width} columns, but there are {len(items)} values")
    _as_reals(rows.values, "weights")
    return rows, axis or range(rows.height)
