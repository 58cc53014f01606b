"""What problems share whose answer gives each item a place of its own."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.constraints import Block, BlockNames
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import exact_dot
from hopsolve.core.limits import check_size
from hopsolve.inputs.labels import Labels, Numbering
from hopsolve.inputs.matrices import is_keyed
from hopsolve.inputs.numbers import Scale
from hopsolve.problems.derived import Rows
from hopsolve.problems.stated import Stated

NOWHERE = -1


class Placement(Stated):
    """A state is each item's place, or `NOWHERE`. `x` has a bit for each item and place, item by
    item; or, given `keys`, only for the pairs `item·width + place` that it lists in rising order.
    """

    axes: ClassVar[tuple[str, str]]  # what an item and a place are called
    is_full: ClassVar[bool] = True  # whether all the items, or all the places, must be matched
    items: Labels
    places: Labels
    keys: Array | None = None
    _scale: Scale

    def __init__(self, items: Labels, places: Labels, scale: Scale, **more: Any) -> None:
        self.__dict__.update({"sense": "min", **more}, items=items, places=places, _scale=scale)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary}>"

    @property
    def summary(self) -> str:
        return f"{self.size:,} by {self.width:,}"

    @property
    def names(self) -> Labels:
        return self.items

    @property
    def width(self) -> int:
        return len(self.places)

    @property
    def scale(self) -> Scale:
        return self._scale

    @property
    def bit_count(self) -> int:
        return self.size * self.width if self.keys is None else self.keys.size

    def pairs(self) -> tuple[Array, Array]:
        """The item and the place of each bit."""
        check_size(f"this {self.kind} as a program", self.bit_count)
        keys = np.arange(self.bit_count) if self.keys is None else self.keys
        return np.divmod(keys, max(self.width, 1))

    def variables(self, state: Array) -> tuple[Array, Array]:
        """The items that have a place, and the bit of each, or -1 where there is none."""
        items = np.flatnonzero(state >= 0)
        wanted = items * self.width + state[items]
        if self.keys is None:
            return items, wanted
        found = self.keys.searchsorted(wanted)
        is_listed = found < self.keys.size
        is_listed[is_listed] = self.keys[found[is_listed]] == wanted[is_listed]
        return items, np.where(is_listed, found, -1)

    def _sum(self, values: Array, factors: Array | None = None) -> float:
        """Of the values or their products, exactly for whole numbers."""
        values, scale = values.ravel(), self.scale
        factors = np.ones(values.size, np.int8) if factors is None else factors.ravel()
        is_large = scale.grain >= 1 and scale.total >= 2**53
        if is_large and not ((values % 1).any() or (factors % 1).any()):
            exact = exact_dot(values, factors)
            return float(exact) if float(exact) == exact else exact
        return float(np.einsum("k,k", values.astype(float, copy=False), factors.astype(float)))

    def _broken(self, state: Array) -> dict[str, float]:
        """The items that lack a place, and the places that are shared or lack an item."""
        is_placed = state >= 0
        excess = np.bincount(state[is_placed], minlength=self.width) - 1
        if not (self.is_full and self.width <= self.size):
            excess = excess.clip(min=0)
        lacking = np.flatnonzero(~is_placed & (self.is_full and self.size <= self.width))
        item, place = self.axes
        return {f"{item}[{self.items[k]}]": 1.0 for k in lacking.tolist()} | {
            f"{place}[{self.places[k]}]": abs(float(excess[k]))
            for k in excess.nonzero()[0].tolist()
        }

    def _matching_rows(self) -> list[Rows]:
        (items, places), size, width = self.pairs(), self.size, self.width
        names = [BlockNames([block]) for block in map(Block, self.axes, self._axes)]
        variables, free = np.arange(items.size), -np.inf
        return [
            Rows(names[0], items, variables, 1 if self.is_full and size <= width else free, 1),
            Rows(names[1], places, variables, 1 if self.is_full and width <= size else free, 1),
        ]

    @property
    def _axes(self) -> tuple[tuple[Labels], tuple[Labels]]:
        return (self.items,), (self.places,)

    def _bit_names(self) -> Labels:
        if self.keys is None:
            return BlockNames([Block("x", (self.items, self.places))])
        pairs = zip(*(part.tolist() for part in self.pairs()), strict=True)
        return tuple((self.items[item], self.places[place]) for item, place in pairs)

    def state(self, given: Any, argument: str = "x") -> Array:
        if is_keyed(given):
            state = np.full(self.size, NOWHERE, np.int32)
            items = self._find(0, given.keys(), argument)
            state[items] = self._find(1, (place for _, place in given.items()), argument)
            return state
        if not np.iterable(given) or isinstance(given, str | set | frozenset):
            raise InputError(f"{argument} must be an answer or a 0-1 vector, not {show(given)}")
        given = given if isinstance(given, np.ndarray) else list(given)
        if len(given) == self.bit_count == self.size and self.is_listed:  # it could be either
            with suppress(InputError):
                return self._from_list(given, argument)
        if len(given) != self.bit_count or not _is_binary(given):
            return self._from_list(given, argument)
        state, bits = self.decoded(np.asarray(given)), np.count_nonzero(given)
        if np.count_nonzero(state >= 0) < bits:
            raise InputError(f"{argument} has several ones for one {self.axes[0]}")
        return state

    @property
    def is_listed(self) -> bool:
        """Whether an answer is a list of places, and not a dict."""
        return True

    def _from_list(self, given: Any, argument: str) -> Array:
        if len(given) != self.size:
            raise InputError(
                f"{argument} has {len(given):,} entries, but needs {self.size:,} (a {self.axes[1]} "
                f"for each {self.axes[0]}) or {self.bit_count:,} bits"
            )
        return self._find(1, given.tolist() if isinstance(given, np.ndarray) else given, argument)

    def _find(self, axis: int, labels: Any, argument: str) -> Array:
        numbering = Numbering((self.items, self.places)[axis], f"a {self.axes[axis]}")
        return numbering.positions(labels, argument).astype(np.int32)

    def blank(self) -> Array:
        order = np.arange(self.size, dtype=np.int32)
        order[self.width if self.is_full else 0 :] = NOWHERE
        return order

    def decoded(self, bits: Array) -> Array:
        on, state = np.flatnonzero(bits), np.full(self.size, NOWHERE, np.int32)
        items, places = np.divmod(on if self.keys is None else self.keys[on], max(self.width, 1))
        state[items] = places
        return state

    def encoded(self, state: Array) -> Array:
        check_size("x", self.bit_count)
        bits, (_, variables) = np.zeros(self.bit_count, np.int8), self.variables(state)
        bits[variables[variables >= 0]] = 1
        return bits

    def bits(self, state: Array) -> Array:
        return self.encoded(state).astype(np.int64)

    def answer(self, state: Array) -> Any:
        pairs = zip(self.items, state.tolist(), strict=True)
        named: dict[Hashable, Hashable] = {i: self.places[p] for i, p in pairs if p >= 0}
        return list(map(named.get, self.items)) if self.is_listed else named

    def identity(self, state: Array) -> bytes:
        return state.astype(np.int32, copy=False).tobytes()

    def distances(self, state: Array, others: Array) -> Array:
        """How many items have another place."""
        return np.count_nonzero(others != state, axis=1)


def _is_binary(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.ndim == 1 and bool(((values == 0) | (values == 1)).all())
    return all(np.isscalar(value) and value in (0, 1) for value in values)
