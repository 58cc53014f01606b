"""The `Program` of a problem whose own states are not bits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Constraints
from hopsolve.core.forms import Form, Sparse
from hopsolve.inputs.labels import Labels
from hopsolve.inputs.matrices import Terms
from hopsolve.problems.binary import BinaryProblem
from hopsolve.problems.program import Program
from hopsolve.problems.stated import Stated


class Rows(NamedTuple):
    """Some constraints: entry k is `values[k]` in row `owners[k]` and column `variables[k]`."""

    names: Sequence[str]
    owners: Array
    variables: Array
    lower: Any
    upper: Any
    values: Any = 1.0

    def constraints(self) -> tuple[Compressed, Array]:
        height, shape = len(self.names), np.broadcast(self.owners, self.variables).shape
        owners, variables, values = (
            np.broadcast_to(part, shape).ravel()
            for part in (self.owners, self.variables, self.values)
        )
        sides = [np.full(height, side, float) for side in (self.lower, self.upper, np.inf)]
        return Compressed.of(height, owners, variables, values), np.array(sides)


class Joined(Sequence[str]):
    """Several lists of names, one after another."""

    def __init__(self, *parts: Sequence[str]) -> None:
        self._parts = parts

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def __getitem__(self, place: int) -> str:  # type: ignore[override]
        place = range(len(self))[place]
        for part in self._parts:
            if place < len(part):
                break
            place -= len(part)
        return part[place]


class Derived(Program):
    """Feasible points that stand for one answer of `source` are one solution."""

    source: Stated

    def __init__(
        self,
        source: Stated,
        names: Labels,
        rows: Sequence[Rows],
        form: Form | None = None,
        linear: Array | None = None,
        offset: float = 0.0,
    ) -> None:
        if form is None:
            form = Sparse(len(names), np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))
        # The source's scale bounds the sums at feasible points, which is where proofs are made.
        BinaryProblem.__init__(self, Terms(form, linear, names, source.scale), offset, source.sense)
        parts, sides = zip(*(each.constraints() for each in rows), strict=True)
        matrix, joined = Compressed.stacked(list(parts)), Joined(*(each.names for each in rows))
        lower, upper, costs = np.concatenate(sides, axis=1)
        stated = Constraints(matrix.tidied(), lower, upper, costs, joined)
        self.__dict__.update(source=source, rows=stated, goal=source.goal)

    def identity(self, state: Array) -> bytes:
        if not self.holds(state):
            return b"broken" + state.tobytes()
        return self.source.identity(self.source.decoded(state))

    def distances(self, state: Array, others: Array) -> Array:
        own = self.source.decoded(state)
        theirs = np.array(list(map(self.source.decoded, others)), own.dtype)
        return self.source.distances(own, theirs.reshape(len(others), own.size))
