"""Linear rows as the user stated them, for judging answers."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from math import prod
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.forms import exact_dot

TOLERANCE = 1e-12  # of a real row, relative to its bound or to the terms that it sums
FILE_TOLERANCE = 1e-9  # a model file's decimals are cut short
_FEW = 20  # names that are quicker to spell one by one


def _is_whole(values: Floats) -> Array:
    """Past 2**53 every float is an integer, rounded or not."""
    return ((values == np.rint(values)) & (np.abs(values) <= 2**53)) | np.isinf(values)


class Block(NamedTuple):
    """An array of rows or variables under one name. Each axis has a label for each position."""

    name: str
    axes: tuple[Sequence[Hashable], ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes))

    def member(self, place: int) -> str:
        labels = []
        for axis in reversed(self.axes):
            place, k = divmod(place, len(axis))
            labels.append(str(axis[k]))
        return f"{self.name}[{','.join(reversed(labels))}]" if labels else self.name


class BlockNames(Sequence[str]):
    """Names such as `cover[3,1]`, which are spelled out only when they are asked for."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = tuple(blocks)
        self.starts = [0, *accumulate(prod(block.shape) for block in blocks)]

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, place: int) -> str:  # type: ignore[override]
        place = range(len(self))[place]
        k = bisect_right(self.starts, place) - 1
        return self.blocks[k].member(place - self.starts[k])

    def take(self, places: Array) -> list[str]:
        """Many at once, for places that rise."""
        if places.size < _FEW:
            return [self[place] for place in places.tolist()]
        names, ends = list[str](), places.searchsorted(self.starts).tolist()
        for k, (name, axes) in enumerate(self.blocks):
            own = places[ends[k] : ends[k + 1]] - self.starts[k]
            if not (axes and own.size):
                names += [name] * own.size
                continue
            indices = zip(axes, np.unravel_index(own, self.blocks[k].shape), strict=True)
            labels = (map(str, map(axis.__getitem__, index.tolist())) for axis, index in indices)
            names += [f"{name}[{text}]" for text in map(",".join, zip(*labels, strict=True))]
        return names

    def __repr__(self) -> str:
        return f"<{len(self):,} names>"


@dataclass(frozen=True, eq=False)
class Constraints:
    """`lower <= rows·x <= upper`. A row of finite cost is *soft*: it may be broken, and each unit
    by which it is makes the objective worse by that cost. The rows are tidied."""

    rows: Compressed
    lower: Floats
    upper: Floats
    costs: Floats
    names: Sequence[str]
    tolerance: float = TOLERANCE
    is_real: Array | None = None  # whether each column can take values that are not whole
    absorbed: Floats | float = 0.0  # the size of the constants that went into each row's bounds

    @classmethod
    def none(cls) -> Constraints:
        return cls(Compressed.blank(0), np.empty(0), np.empty(0), np.empty(0), ())

    def __len__(self) -> int:
        return self.lower.size

    @cached_property
    def is_soft(self) -> Array:
        return self.costs < np.inf

    @cached_property
    def is_whole(self) -> Array:
        """Whether each row's coefficients and bounds are all integers that float64 holds."""
        is_whole = _is_whole(self.rows.values)
        if self.is_real is not None:
            is_whole &= ~self.is_real[self.rows.indices]
        has_fraction = self.rows.reduce(~is_whole, np.logical_or)
        return ~has_fraction & _is_whole(self.lower) & _is_whole(self.upper)

    @cached_property
    def tolerances(self) -> Floats:
        return self.tolerance * ~self.is_whole

    def _amounts(self, x: Array) -> tuple[Floats, Floats]:
        """By how much each row misses its bounds, if at all, and how much of that is rounding."""
        rows = self.rows
        terms = rows.values * x.take(rows.indices)
        sums, sizes = rows.reduce(terms), rows.reduce(np.abs(terms))
        nearest = np.minimum(np.maximum(sums, self.lower), self.upper)
        amounts = np.abs(sums - nearest)
        for r in np.flatnonzero(self.is_whole & (sizes >= 2**53)).tolist():
            span = rows.span(r)
            total = exact_dot(rows.values[span], x[rows.indices[span]])
            bound = min(max(total, float(self.lower[r])), float(self.upper[r]))
            amounts[r] = abs(total - Fraction(bound))
        return amounts, self.tolerances * (np.maximum(sizes, np.abs(nearest)) + self.absorbed)

    def judge(self, x: Array) -> tuple[float, dict[str, float]]:
        """What the soft rows cost, and by how much each hard row is broken."""
        amounts, room = self._amounts(x)
        broken, known = np.flatnonzero((amounts > room) & ~self.is_soft), self.names
        if isinstance(known, BlockNames):
            names = known.take(broken)
        else:
            names = [known[row] for row in broken.tolist()]
        violations = dict(zip(names, amounts[broken].tolist(), strict=True))
        if len(violations) < len(names):  # rows that stand for one constraint share a name
            for name, amount in zip(names, amounts[broken].tolist(), strict=True):
                violations[name] = max(amount, violations[name])
        return float((amounts[self.is_soft] * self.costs[self.is_soft]).sum()), violations

    def holds(self, x: Array) -> bool:
        amounts, room = self._amounts(x)
        return not ((amounts > room) & ~self.is_soft).any()
