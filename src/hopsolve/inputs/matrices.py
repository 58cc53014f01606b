"""A matrix and a vector in any of the shapes that users hold them in."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import (
    LARGE_DENSE,
    ByRows,
    Dense,
    Form,
    Narrow,
    Sparse,
    exact_dot,
    exact_product,
)
from hopsolve.core.limits import check_size
from hopsolve.core.memory import check_room
from hopsolve.inputs.labels import Labels, Numbering, as_labels
from hopsolve.inputs.numbers import Scale, as_numbers, check_numbers


class Terms(NamedTuple):
    form: Form
    linear: Array | None
    labels: Labels
    scale: Scale

    def value(self, v: Array) -> float:
        """v'Mv + linear·v, for a vector of integers."""
        value = self.form.product(v, v)
        return value if self.linear is None else value + float((self.linear * v).sum(dtype=float))

    def whole_value(self, v: Array) -> int:
        value = exact_product(self.form, v, v)
        return value if self.linear is None else value + exact_dot(self.linear, v)


def is_frame(given: Any) -> bool:
    return hasattr(given, "columns") and hasattr(given, "to_numpy")


def is_keyed(given: Any) -> bool:
    """A dict or a pandas series."""
    return isinstance(given, Mapping) or (hasattr(given, "to_numpy") and hasattr(given, "items"))


def _check_square(shape: tuple[int, ...], argument: str) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"{argument} must be a square matrix, but its shape is {shape}")


def compressed_rows(matrix: Any, argument: str) -> Compressed:
    """A checked copy of a SciPy matrix."""
    matrix = matrix.tocsr()
    starts, used = matrix.indptr.astype(np.uint32), slice(matrix.indptr[-1])
    indices = matrix.indices[used].astype(np.uint32)
    is_ordered = starts[0] == 0 and starts[-1] == indices.size and (starts[1:] >= starts[:-1]).all()
    if not is_ordered or (indices.size and indices.max() >= matrix.shape[1]):
        raise InputError(f"{argument} has an index outside its shape {matrix.shape}")
    return Compressed(starts, indices, as_numbers(matrix.data[used], argument))


def _from_scipy(matrix: Any, argument: str, by_rows: bool) -> Sparse:
    _check_square(matrix.shape, argument)
    size = matrix.shape[0]
    check_size(argument, size, matrix.nnz)
    check_room(f"a copy of {argument}", 24 * matrix.nnz)
    if by_rows and matrix.format == "csr" and matrix.dtype.kind == "f":
        return ByRows(compressed_rows(matrix, argument))
    if matrix.format == "csr":  # tocoo() costs more than solving a small problem
        rows = np.arange(size).repeat(matrix.indptr[1:] - matrix.indptr[:-1])
        columns, values = matrix.indices[: rows.size], matrix.data[: rows.size]
    else:
        matrix = matrix.tocoo()
        rows, columns, values = matrix.row.astype(np.intp), matrix.col, matrix.data
    columns = columns.astype(np.intp)
    if values.size and max(rows.view(np.uintp).max(), columns.view(np.uintp).max()) >= size:
        raise InputError(f"{argument} has an index outside its shape {matrix.shape}")
    return Sparse(size, rows, columns, as_numbers(values, argument))


def as_matrix(given: Any, argument: str, by_rows: bool = False) -> tuple[Form, Labels | None]:
    """An array, a SciPy matrix or a data frame, and the frame's labels."""
    if isinstance(given, Sparse | Dense):
        return given, None
    if hasattr(given, "tocoo"):
        return _from_scipy(given, argument, by_rows), None
    labels = None
    if is_frame(given):
        _check_square(given.shape, argument)
        labels = as_labels(given.index, f"the index of {argument}")
        columns = as_labels(given.columns, f"the columns of {argument}")
        if set(columns) == set(labels):
            given = given.loc[:, given.index]
        elif list(labels) == list(range(len(labels))):  # as read from a file with only a header
            labels = columns
        elif list(map(str, labels)) != list(map(str, columns)):
            raise InputError(f"the rows and the columns of {argument} have different labels")
    shape: Any = getattr(given, "shape", ())
    if len(shape) == 2:
        _check_square(shape, argument)
        check_size(argument, shape[0], shape[0] ** 2)
        dtype = getattr(given, "dtype", None) if type(given) in (np.ndarray, np.memmap) else None
        is_narrow = shape[0] >= LARGE_DENSE and dtype is not None and np.can_cast(dtype, np.float32)
        check_room(f"a copy of {argument}", shape[0] ** 2 * (4 if is_narrow else 8))
        if is_narrow:
            return Narrow(np.array(given, np.float32, order="C")), labels
    values = as_numbers(given, argument)
    if values.shape == (0,):
        values = values.reshape(0, 0)
    _check_square(values.shape, argument)
    return Dense(values), labels


def check_matrix(form: Form, labels: Labels, argument: str) -> Scale:
    def name_of(k: int) -> str:
        i, j = divmod(k, form.size) if isinstance(form, Dense) else (form.rows[k], form.columns[k])
        return f"{argument}[{show(labels[i])}, {show(labels[j])}]"

    return check_numbers(form.stored if isinstance(form, Dense) else form.values, name_of)


def keyed_values(given: Any, argument: str) -> Array:
    """The values of a dict or a series. A fault is named by its key."""
    keys, items = list(given.keys()), [value for _, value in given.items()]
    try:
        values = as_numbers(items, argument)
        if values.ndim == 1:
            return values
    except InputError:
        pass
    for key, item in zip(keys, items, strict=True):
        if as_numbers(item, f"{argument}[{show(key)}]").ndim:
            raise InputError(f"{argument}[{show(key)}] must be one number, not {show(item)}")
    raise InputError(f"{argument} must hold numbers")


def pairs_of(given: Any, argument: str) -> Any:
    """The labels of a dict's keys, two by two."""
    for key in given.keys():  # noqa: SIM118 (a series iterates over its values)
        if not isinstance(key, tuple) or len(key) != 2:
            raise InputError(f"{argument} has the key {show(key)}, which is not a pair of labels")
    return chain.from_iterable(given.keys())


def check_sizes(sizes: dict[str, int]) -> None:
    """Each argument's number of variables must be the same."""
    if len(set(sizes.values())) > 1:
        counts = ", ".join(f"{name} has {size}" for name, size in sizes.items())
        raise InputError(f"the numbers of variables disagree: {counts}")


def as_terms(
    quadratic: Any,
    linear: Any,
    names: Any,
    arguments: tuple[str, str],
    linear_first: bool = False,
    width: int | None = None,
    by_rows: bool = False,
) -> Terms:
    """Check a quadratic and a linear part, and line them up.

    Variables follow `names`, or else the arrays, or else the order in which dicts name them.
    `width` is how many columns the constraints have.
    """
    q_name, c_name = arguments
    labels = None if names is None else as_labels(names, "names")
    form: Form | None = None
    vector: Array | None = None
    if quadratic is not None and (is_frame(quadratic) or not is_keyed(quadratic)):
        form, own = as_matrix(quadratic, q_name, by_rows)
        if own is not None and labels is not None and set(own) == set(labels):
            order = Numbering(own).positions(labels, "names")
            form = Dense(form.values[np.ix_(order, order)])
        labels = labels if labels is not None else own
    if linear is not None and not is_keyed(linear):
        vector = as_numbers(linear, c_name)
        if vector.ndim != 1:
            raise InputError(f"{c_name} must be a vector, but its shape is {vector.shape}")
    sizes = {
        name: size
        for name, size in (
            (q_name, None if form is None else form.size),
            (c_name, None if vector is None else vector.size),
            ("names", None if labels is None else len(labels)),
        )
        if size is not None
    }
    if width is not None and (sizes or (quadratic is None and linear is None)):
        sizes["constraints"] = width
    check_sizes(sizes)
    if labels is None and sizes:
        labels = range(max(sizes.values()))
    if form is None or (linear is not None and vector is None):
        keyed = (quadratic if form is None else None), (linear if vector is None else None)
        if labels is None and width is not None:
            labels = _column_order(*keyed, width, arguments)
        entries, by_name, labels = _from_dicts(*keyed, labels, arguments, linear_first)
        form, vector = form or entries, by_name if vector is None else vector
    assert labels is not None
    check_size(q_name, len(labels))
    scale = check_matrix(form, labels, q_name)
    if vector is not None:
        scale = scale.joined(check_numbers(vector, lambda k: f"{c_name}[{show(labels[k])}]"))
    return Terms(form, vector, labels, scale)


def _column_order(quadratic: Any, linear: Any, width: int, arguments: tuple[str, str]) -> Labels:
    """Which label each column of the constraints belongs to, where only dicts name them."""
    labels = _from_dicts(quadratic, linear, None, arguments, False)[2]
    if all(isinstance(label, int | np.integer) and 0 <= label < width for label in labels):
        return range(width)
    own = labels if linear is None or len(linear) < width else tuple(linear.keys())
    if len(labels) != width or own != labels:
        raise InputError(
            f"the dicts do not say which variable each of the {width} columns of constraints "
            "stands for; list them in names"
        )
    return labels


def _from_dicts(
    quadratic: Any,
    linear: Any,
    labels: Labels | None,
    arguments: tuple[str, str],
    linear_first: bool,
) -> tuple[Sparse, Array | None, Labels]:
    q_name, c_name = arguments
    quadratic = {} if quadratic is None else quadratic
    numbering = Numbering(labels if len(quadratic) or linear is not None else ())
    if linear is not None and linear_first:
        numbering.positions(linear.keys(), c_name)
    ends = numbering.positions(pairs_of(quadratic, q_name), q_name)
    vector = None
    if linear is not None:
        places = numbering.positions(as_labels(list(linear.keys()), c_name), c_name)
        values = keyed_values(linear, c_name)
        vector = np.zeros(len(numbering.labels), values.dtype)
        vector[places] = values
    labels = numbering.labels if labels is None else labels
    entries = Sparse(
        len(labels), ends[::2].copy(), ends[1::2].copy(), keyed_values(quadratic, q_name)
    )
    return entries, vector, labels
