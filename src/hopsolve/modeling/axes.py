"""The labels along the axes of an expression: indexing by them, and lining data up with them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np

from hopsolve.core.errors import InputError, show
from hopsolve.inputs.labels import as_labels
from hopsolve.inputs.matrices import is_frame, is_keyed, keyed_values
from hopsolve.inputs.numbers import as_count


class Axis:
    def __init__(self, labels: Iterable[Hashable]) -> None:
        self.labels = tuple(labels)
        self.places = {label: k for k, label in enumerate(self.labels)}
        self.has_numbers = any(isinstance(label, int | np.integer) for label in self.labels)

    def part(self, index: Any) -> Axis:
        if isinstance(index, slice):
            return self if index == slice(None) else Axis(self.labels[index])
        return Axis(self.labels[k] for k in np.arange(len(self.labels))[index])

    def place(self, item: Any) -> Any:
        """A number is a position, unless some labels are numbers."""
        if isinstance(item, Hashable) and item in self.places:
            return self.places[item]
        if isinstance(item, int | np.integer) and not self.has_numbers:
            return item
        raise InputError(f"{show(item)} is not one of the labels {show(list(self.labels))}")


Axes = tuple[Axis | None, ...]


def declared(shape: Any, name: str) -> tuple[tuple[int, ...], Axes]:
    """A length or a list of labels for each axis, or one of those alone."""

    def is_axis(item: Any) -> bool:
        return isinstance(item, int | np.integer) or (
            np.iterable(item) and not isinstance(item, str)
        )

    is_several = isinstance(shape, tuple) and all(map(is_axis, shape))
    lengths, axes = [], []
    for item in shape if is_several else (shape,):
        is_labelled = np.iterable(item)
        axis = Axis(as_labels(item, f"the shape of {name!r}")) if is_labelled else None
        lengths.append(len(axis.labels) if axis else as_count(item, f"the shape of {name!r}", 0))
        axes.append(axis)
    return tuple(lengths), tuple(axes)


def _is_label(key: Any, axes: Axes) -> bool:
    """Whether a tuple is one label of a lone axis, and not an index for each of several."""
    if len(axes) > 1 or len(key) < 2:
        return False
    return not any(item is None or item is ... or isinstance(item, slice) for item in key)


def _positions(item: Any, axis: Axis | None) -> Any:
    if axis is None or isinstance(item, slice):
        return item
    if isinstance(item, str | tuple) or not np.iterable(item):
        return axis.place(item)
    item = list(item)
    if item and all(isinstance(each, bool | np.bool_) for each in item):
        return np.asarray(item)
    return np.array([_positions(each, axis) for each in item], np.intp)


def translated(key: Any, axes: Axes) -> tuple[Any, Axes | None]:
    """An index with positions for its labels, and the axes that it leaves, where that is plain."""
    if not any(axes) or (isinstance(key, np.ndarray) and key.dtype == bool and key.ndim > 1):
        return key, None
    items = list(key) if isinstance(key, tuple) and not _is_label(key, axes) else [key]
    skipped = len(axes) - sum(item is not None and item is not ... for item in items)
    at = next((k for k, item in enumerate(items) if item is ...), len(items))
    items[at : at + 1] = [slice(None)] * skipped
    remaining = iter(axes)
    own = [None if item is None else next(remaining, None) for item in items]
    items = list(map(_positions, items, own))
    arrays = [item for item in items if item is not None and not isinstance(item, slice)]
    if sum(map(np.ndim, arrays)) > (len(arrays) == 1):
        return tuple(items), None
    kept = ((i, a) for i, a in zip(items, own, strict=True) if not isinstance(i, int | np.integer))
    return tuple(items), tuple(axis and axis.part(item) for item, axis in kept)


def broadcast(ours: Axes, theirs: Axes, shape: tuple[int, ...]) -> Axes:
    """Labelled axes that meet must agree, or unlike things would be paired by position."""
    if not any(ours) and not any(theirs):
        return (None,) * len(shape)
    padded = ((None,) * (len(shape) - len(axes)) + axes for axes in (ours, theirs))
    result = []
    for length, *pair in zip(shape, *padded, strict=True):
        full = [axis for axis in pair if axis and len(axis.labels) == length]
        if len(full) == 2 and full[0].labels != full[1].labels:
            if full[0].places.keys() == full[1].places.keys() and length > 1:
                raise InputError(
                    f"two axes have the same labels in another order: {show(full[0].labels)} "
                    f"and {show(full[1].labels)}"
                )
            full = full[:1]  # as in x[1:] - x[:-1]
        result.append(full[0] if full else None)
    return tuple(result)


def aligned(data: Any, axes: Axes) -> Any:
    """A dict, series or data frame in the order of the last axes' labels. Other data as it is."""
    if is_frame(data):
        rows, columns = (None, None, *axes)[-2:]
        return data.to_numpy()[_order(data.index, rows)][:, _order(data.columns, columns)]
    if not is_keyed(data):
        return data
    keys, last = list(data.keys()), axes[-1] if axes else None
    values = keyed_values(data, "the data")
    if keys and isinstance(keys[0], tuple) and last and keys[0] not in last.places:
        spanned = [axis.labels for axis in axes[-len(keys[0]) :] if axis]
        return values[_order(keys, Axis(product(*spanned)))].reshape(list(map(len, spanned)))
    if last is None and isinstance(data, Mapping):
        raise InputError("a dict of numbers needs an expression whose last axis has labels")
    return values[_order(getattr(data, "index", keys), last)]


def _order(index: Any, axis: Axis | None) -> Any:
    """Where each of an axis's labels stands in an index. One that only counts goes by position."""
    places = Axis(index).places
    if axis is None:
        return slice(None)
    missing = [label for label in axis.labels if label not in places]
    if missing and type(index).__name__ == "RangeIndex":
        return slice(None)
    if missing:
        raise InputError(f"the data have no value for the label {show(missing[0])}")
    return [places[label] for label in axis.labels]
