"""The names of variables, and states given by name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.constraints import BlockNames
from hopsolve.core.errors import InputError, show

Labels = Sequence[Hashable]


def as_labels(given: Any, argument: str) -> Labels:
    if isinstance(given, range | BlockNames):
        return given
    if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
        raise InputError(f"{argument} must be a sequence of labels, not {show(given)}")
    labels = tuple(given.tolist() if hasattr(given, "tolist") else given)
    try:
        repeats = len(set(labels)) < len(labels)
    except TypeError as error:
        raise InputError(f"{argument} holds a label that cannot be a dict key: {error}") from None
    if repeats:
        raise InputError(f"{argument} holds {show(Counter(labels).most_common(1)[0][0])} twice")
    return labels


class Numbering:
    """Gives each label its position: among fixed labels, or else in order of appearance."""

    def __init__(self, labels: Labels | None = None, what: str = "a variable") -> None:
        self.is_open, self._what = labels is None, what
        self._positions: dict[Hashable, int] = {label: k for k, label in enumerate(labels or ())}

    @property
    def labels(self) -> Labels:
        return tuple(self._positions)

    def positions(self, labels: Iterable[Hashable], argument: str) -> Array:
        known = self._positions
        try:
            if self.is_open:
                return np.array([known.setdefault(label, len(known)) for label in labels], np.intp)
            return np.array([known[label] for label in labels], np.intp)
        except KeyError as error:
            raise InputError(
                f"{argument} names {show(error.args[0])}, which is not {self._what}"
            ) from None
        except TypeError as error:
            raise InputError(
                f"{argument} holds a label that cannot be a dict key: {error}"
            ) from None


def as_pairs(given: Any, argument: str) -> list[tuple[Any, ...]]:
    pairs = [tuple(p) if np.iterable(p) else () for p in given] if np.iterable(given) else [()]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(f"{argument} must list pairs of labels, not {show(given)}")
    return pairs
