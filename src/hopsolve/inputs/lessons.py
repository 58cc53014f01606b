"""The lessons, rooms and periods of a timetable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np

from hopsolve.core.errors import InputError, show
from hopsolve.core.limits import MAX_VARIABLES
from hopsolve.inputs.labels import Labels, as_labels
from hopsolve.inputs.matrices import is_frame, is_keyed
from hopsolve.inputs.numbers import as_count, as_numbers

_MOST_LABELS = 100_000  # rooms, or periods


def as_axis(given: Any, argument: str) -> Labels:
    """A count, or labels."""
    if not np.iterable(given):
        return range(as_count(given, argument, 1, _MOST_LABELS))
    labels = as_labels(given, argument)
    as_count(len(labels), f"the number of {argument}", 1, _MOST_LABELS)
    return labels


def as_lessons(given: Any) -> dict[tuple[Hashable, ...], int]:
    """How many lessons each (teacher, class) or (teacher, class, room) has, if it has any."""
    if is_keyed(given) and not is_frame(given):
        pairs = list(given.items())
    elif isinstance(given, list | tuple) and any(isinstance(item, tuple) for item in given):
        pairs = [(item, 1) for item in given]
    else:
        counts = as_numbers(given.toarray() if hasattr(given, "tocoo") else given, "lessons")
        if counts.ndim not in (2, 3) and counts.size:
            raise InputError(f"lessons must have 2 or 3 axes, but its shape is {counts.shape}")
        axes = [a.tolist() for a in given.axes] if is_frame(given) else [*map(range, counts.shape)]
        pairs = [
            (tuple(axis[k] for axis, k in zip(axes, at, strict=True)), counts.item(*at))
            for at in np.argwhere(counts).tolist()
        ]
    lessons: Counter[tuple[Hashable, ...]] = Counter()
    for key, count in pairs:
        is_usable = isinstance(key, tuple) and all(isinstance(label, Hashable) for label in key)
        if not is_usable or len(key) not in (2, 3):
            raise InputError(
                f"lessons has {show(key)}, not a tuple (teacher, class) or (teacher, class, room)"
            )
        own = key[:2] if key[2:] == (None,) else key
        lessons[own] += as_count(count, f"lessons[{show(key)}]", 0, MAX_VARIABLES)
    return dict(+lessons)
