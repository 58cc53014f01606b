"""A number for each row and column, or for some of the pairs."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError
from hopsolve.core.limits import check_size
from hopsolve.inputs.labels import Labels, Numbering, as_labels
from hopsolve.inputs.matrices import is_frame, is_keyed, keyed_values, pairs_of
from hopsolve.inputs.numbers import as_numbers


class Entries(NamedTuple):
    rows: Labels
    columns: Labels
    keys: Array | None  # `row·len(columns) + column` in rising order, unless every pair is there
    values: Array


def as_table(given: Any, argument: str) -> Entries:
    """An array, a data frame, a SciPy matrix or a dict by pairs. The values are a fresh copy."""
    if hasattr(given, "tocoo") and len(given.shape) == 2:
        check_size(argument, max(given.shape), given.nnz)
        matrix = given.tocoo(copy=True)
        matrix.sum_duplicates()
        axes: list[Labels] = list(map(range, matrix.shape))
        ends, values = [matrix.row, matrix.col], as_numbers(matrix.data, argument)
    elif is_keyed(given) and not is_frame(given):
        cells, numberings = list(pairs_of(given, argument)), (Numbering(), Numbering())
        ends = [numberings[k].positions(cells[k::2], argument) for k in (0, 1)]
        axes, values = [each.labels for each in numberings], keyed_values(given, argument)
    else:
        values = as_numbers(given, argument)
        values = values.reshape(0, 0) if values.shape == (0,) else values
        if values.ndim != 2:
            raise InputError(f"{argument} must be a matrix, but its shape is {values.shape}")
        axes = list(map(range, values.shape))
        if is_frame(given):
            axes = [as_labels(axis, f"an axis of {argument}") for axis in given.axes]
        return Entries(axes[0], axes[1], None, values.ravel())
    keys = ends[0].astype(np.int64) * len(axes[1]) + ends[1]
    order = keys.argsort(kind="stable")
    if not np.diff(keys[order]).all():
        raise InputError(f"{argument} lists a pair twice")
    return Entries(axes[0], axes[1], keys[order], values[order])
