"""Shortest tours and paths through every city."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError
from hopsolve.core.forms import Kronecker
from hopsolve.core.limits import check_size
from hopsolve.inputs.distances import Distances, as_distances
from hopsolve.inputs.labels import Labels, as_pairs
from hopsolve.problems.chains import chains_of
from hopsolve.problems.derived import Derived, Rows
from hopsolve.problems.edges import EdgeNames
from hopsolve.problems.placement import Placement
from hopsolve.problems.program import Program


class Route(Placement):
    """A state is the cities in order: the items are the positions, and the places the cities."""

    axes = "position", "city"
    is_closed: ClassVar[bool]
    lengths: Distances
    fixed: Array  # pairs of cities
    ends: tuple[int | None, int | None] = None, None

    def __init__(self, lengths: Distances, fixed: Any, start: Any = None, end: Any = None) -> None:
        cities = lengths.labels
        super().__init__(range(len(cities)), cities, lengths.scale, lengths=lengths)
        pairs = np.empty((0, 2), np.int32)
        if fixed is not None and (listed := as_pairs(fixed, "fixed")):
            pairs = self._find(1, chain.from_iterable(listed), "fixed").reshape(-1, 2)
            pairs = np.unique(np.sort(pairs) if lengths.is_symmetric else pairs, axis=0)
        named = ("start", start), ("end", end)
        ends = tuple(None if c is None else int(self._find(1, [c], name)[0]) for name, c in named)
        self.__dict__.update(fixed=pairs, ends=ends)
        if pairs.size or ends != (None, None):
            self.blank()  # which finds any that contradict each other

    @property
    def names(self) -> Labels:
        """The cities."""
        return self.places

    @property
    def summary(self) -> str:
        return f"{self.size:,} cities" + ("" if self.lengths.is_symmetric else ", asymmetric")

    @property
    def points(self) -> Array | None:
        """A copy of the cities' coordinates, if it was made from them."""
        return None if self.lengths.metric is None else self.lengths.values.copy()

    def matrix(self) -> Array:
        """A copy of all the distances, with infinity where there is no edge."""
        matrix, missing = self.lengths.matrix(), self.lengths.is_missing
        return matrix.copy() if missing is None else np.where(missing, np.inf, matrix)

    @cached_property
    def pins(self) -> Array:
        """The fixed edges of a closed tour. A path is closed through one more city, the *depot*."""
        (start, end), depot = self.ends, self.size
        more = [(depot, start)] * (start is not None) + [(end, depot)] * (end is not None)
        return np.concatenate([self.fixed, np.array(more, np.int32).reshape(-1, 2)])

    def blank(self) -> Array:
        if self.size > 1 and None is not self.ends[0] == self.ends[1]:
            raise InputError("start and end are the same city; a Tour returns to its start")
        names = [*self.names, "the path's ends"] if self.pins.size else ()
        size = self.size + (not self.is_closed)
        return self.from_cycle(chains_of(size, self.pins, self.lengths.is_symmetric, names))

    def from_cycle(self, cycle: Array) -> Array:
        """The state of a closed tour, which for a path takes in the depot."""
        if cycle.size == 0:
            return cycle.astype(np.int32)
        first = int(cycle.argmin() if self.is_closed else cycle.argmax())
        cycle, (start, end) = np.concatenate([cycle[first:], cycle[:first]]), self.ends
        if self.lengths.is_symmetric and cycle.size > 2:
            is_backwards = cycle[1] > cycle[-1]
            if start is not None or end is not None:
                is_backwards = cycle[-1] == start or cycle[1] == end
            cycle[1:] = cycle[:0:-1] if is_backwards else cycle[1:]
        return cycle[not self.is_closed :].astype(np.int32)

    def to_cycle(self, state: Array) -> Array:
        return state if self.is_closed else np.append(state, self.size)

    def _steps(self, state: Array) -> tuple[Array, Array]:
        tails, heads = state, np.concatenate([state[1:], state[:1]])
        is_step = (tails >= 0) & (heads >= 0)
        is_step[-1:] &= self.is_closed
        return tails[is_step], heads[is_step]

    def _keys(self, tails: Array, heads: Array) -> Array:
        if self.lengths.is_symmetric:
            tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        return tails.astype(np.int64) * self.size + heads

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        (tails, heads), violations, cities = self._steps(state), self._broken(state), self.names
        broken: list[tuple[Any, ...]] = []
        if self.fixed.size:
            is_kept = np.isin(self._keys(*self.fixed.T), self._keys(tails, heads))
            broken += [("fixed", *pair) for pair in self.fixed[~is_kept]]
        if (missing := self.lengths.is_missing) is not None:
            broken += [("edge", tails[k], heads[k]) for k in missing[tails, heads].nonzero()[0]]
        violations |= {f"{name}[{cities[a]},{cities[b]}]": 1.0 for name, a, b in broken}
        for name, city, position in zip(("start", "end"), self.ends, (0, -1), strict=True):
            if city is not None and state[position] != city:
                violations[name] = 1.0
        return self._sum(self.lengths.between(tails, heads)), violations

    def _from_list(self, given: Any, argument: str) -> Array:
        if (
            self.is_closed
            and len(given) == self.size + 1 > 1
            and np.array_equal(given[0], given[-1])
        ):
            given = given[:-1]
        return super()._from_list(given, argument)

    def answer(self, state: Array) -> list[Hashable]:
        cities = self.names
        return [cities[city] for city in state.tolist() if city >= 0]

    def identity(self, state: Array) -> bytes:
        is_valid = np.bincount(state + 1, minlength=2)[1:].all() and state.min(initial=0) >= 0
        is_open = self.ends == (None, None)
        return (self.from_cycle(self.to_cycle(state)) if is_valid and is_open else state).tobytes()

    def distances(self, state: Array, others: Array) -> Array:
        """How many of its edges each other route lacks."""
        own = self._keys(*self._steps(state))
        counts = [np.isin(own, self._keys(*self._steps(other)), invert=True) for other in others]
        return np.array([count.sum() for count in counts], np.intp)

    def program(self) -> Program:
        """Over `x[position, city]`, with the product of a shift and the distances as its Q."""
        size, rows = self.size, self._matching_rows()
        shift = np.roll(np.eye(size), 1, axis=1) if self.is_closed else np.eye(size, k=1)
        form = Kronecker(shift, self.lengths.matrix())
        for name, city, position in zip(("start", "end"), self.ends, (0, size - 1), strict=True):
            if city is not None:
                rows.append(Rows([name], np.zeros(1, int), np.array(position * size + city), 1, 1))
        if self.fixed.size:
            rows.append(self._fixed_rows())
        if self.lengths.is_missing is not None:
            rows.append(self._missing_rows(self.lengths.is_missing))
        return Derived(self, self._bit_names(), rows, form)

    def _neighbours(self, step: int) -> tuple[Array, Array]:
        """Each position's neighbour that way, and whether it has one."""
        positions = np.arange(self.size) + step
        inside = (positions >= 0) & (positions < self.size)
        return positions % max(self.size, 1), inside | self.is_closed

    def _fixed_rows(self) -> Rows:
        """Wherever the tail stands, the head stands next to it."""
        size, (tails, heads) = self.size, self.fixed.T.astype(np.intp)
        steps = (0, 1, -1) if self.lengths.is_symmetric else (0, 1)
        positions, exists = np.array([self._neighbours(step) for step in steps]).swapaxes(0, 1)
        cities = np.array([tails, heads, heads])[: len(steps), :, None]
        values = (exists * np.array([[1], [-1], [-1]])[: len(steps)])[:, None]
        owners = np.arange(tails.size * size).reshape(tails.size, size)
        names = EdgeNames("fixed", self.names, tails, heads, size)
        return Rows(names, owners, positions[:, None] * size + cities, -np.inf, 0, values)

    def _missing_rows(self, is_missing: Array) -> Rows:
        size, (tails, heads) = self.size, is_missing.nonzero()
        following, exists = self._neighbours(1)
        here, count = np.flatnonzero(exists), int(exists.sum())
        check_size(f"this {self.kind} as a program", size, 2 * tails.size * count)
        variables = [here * size + tails[:, None], following[here] * size + heads[:, None]]
        owners = np.arange(tails.size * count).reshape(tails.size, count)
        names = EdgeNames("edge", self.names, tails, heads, count)
        return Rows(names, owners, np.array(variables), -np.inf, 1)


class Tour(Route):
    """Visit every city once and return to the first, as shortly as possible.

    `distances[i, j]` is the cost from i to j: an array, a data frame, a dict by pairs of cities, a
    SciPy matrix or a networkx graph. Its diagonal is ignored; infinity, or a pair that is not
    listed, means that there is no edge. Or give `points`, as an array, a frame or a dict, and
    a `metric`. `fixed` lists pairs of cities that must follow each other, in either order if the
    distances are symmetric. An answer lists the cities in order.

    >>> Tour(points={"a": (0, 0), "b": (3, 0), "c": (3, 4)}).objective(["a", "c", "b"])
    12.0
    """

    kind = "tour"
    is_closed = True

    def __init__(
        self,
        distances: Any = None,
        *,
        points: Any = None,
        metric: str | None = None,
        fixed: Any = None,
        names: Any = None,
    ) -> None:
        super().__init__(as_distances(distances, points, metric, names), fixed)


class HamiltonPath(Route):
    """Visit every city once, as shortly as possible, from `start` and to `end` if they are given.

    The other arguments are those of `Tour`.

    >>> HamiltonPath(points=[(0, 0), (3, 0), (3, 4)], start=1).violations([0, 1, 2])
    {'start': 1.0}
    """

    kind = "path"
    is_closed = False

    def __init__(
        self,
        distances: Any = None,
        *,
        points: Any = None,
        metric: str | None = None,
        start: Hashable | None = None,
        end: Hashable | None = None,
        fixed: Any = None,
        names: Any = None,
    ) -> None:
        super().__init__(as_distances(distances, points, metric, names), fixed, start, end)
