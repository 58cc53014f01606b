"""What problems share whose answer gives each node one of several labels."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.constraints import Block, BlockNames
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Sparse
from hopsolve.core.limits import check_size
from hopsolve.core.memory import Footprint
from hopsolve.inputs.labels import Labels
from hopsolve.problems.derived import Rows
from hopsolve.problems.stated import Stated


def in_order_of_appearance(labels: Array) -> Array:
    _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[places].astype(np.int32)


class Labelling(Stated):
    """A state is each node's label, from 0. `x` starts with a one-hot row for each node."""

    edges: Sparse  # without loops
    _labels: Labels

    def __init__(self, edges: Sparse, labels: Labels) -> None:
        self.__dict__.update(edges=edges.off_diagonal(), _labels=labels, sense="min")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.size:,} nodes, {self.edges.values.size:,} edges>"

    @property
    def footprint(self) -> Footprint:
        return Footprint.of_sparse(self.size, self.edges.count)

    @property
    def names(self) -> Labels:
        """The nodes."""
        return self._labels

    @property
    @abstractmethod
    def width(self) -> int:
        """How many labels `x` has room for."""

    @property
    def bit_count(self) -> int:
        return self.size * self.width

    @property
    def is_symmetric(self) -> bool:
        """Whether renaming the labels gives the same solution."""
        return True

    @abstractmethod
    def _from_labels(self, given: Any, argument: str) -> Array: ...

    def state(self, given: Any, argument: str = "x") -> Array:
        is_bits = not hasattr(given, "keys") and np.shape(given) == (self.bit_count,) != (
            self.size,
        )
        if not is_bits:
            return self._from_labels(given, argument).astype(np.int32)
        rows = np.reshape(given[: self.size * self.width], (self.size, self.width))
        is_wrong = ((rows == 1).sum(axis=1) != 1) | ((rows != 0).sum(axis=1) != 1)
        if is_wrong.any():
            node = show(self.names[int(is_wrong.argmax())])
            raise InputError(f"{argument} does not give the node {node} exactly one 1")
        return self.decoded(rows.ravel())

    def blank(self) -> Array:
        return (np.arange(self.size) % max(self.width, 1)).astype(np.int32)

    def decoded(self, bits: Array) -> Array:
        rows = bits[: self.size * self.width].reshape(self.size, max(self.width, 1))
        return rows.argmax(axis=1).astype(np.int32)

    def encoded(self, state: Array) -> Array:
        check_size("x", self.bit_count)
        bits = np.zeros(self.bit_count, np.int8)
        bits[np.arange(self.size) * self.width + np.minimum(state, self.width - 1)] = 1
        return bits

    def bits(self, state: Array) -> Array:
        return self.encoded(state).astype(np.int64)

    def answer(self, state: Array) -> dict[Hashable, int]:
        return dict(zip(self.names, state.tolist(), strict=True))

    def _plain(self, state: Array) -> Array:
        return in_order_of_appearance(state) if self.is_symmetric else state

    def identity(self, state: Array) -> bytes:
        return self._plain(state).tobytes()

    def distances(self, state: Array, others: Array) -> Array:
        """The nodes that differ once the labels are matched up as well as they can be."""
        if not self.is_symmetric:
            return np.count_nonzero(others != state, axis=1)
        from scipy.optimize import linear_sum_assignment

        count, distances = int(max(state.max(initial=0), others.max(initial=0))) + 1, []
        for other in others:
            shared = np.bincount(state * count + other, minlength=count**2).reshape(count, count)
            distances.append(self.size - shared[linear_sum_assignment(shared, True)].sum())
        return np.array(distances, np.intp)

    def _one_hot(self) -> Rows:
        check_size(
            f"this {self.kind} as a program",
            self.bit_count,
            3 * self.edges.values.size * self.width,
        )
        variables, names = (
            np.arange(self.size * self.width),
            BlockNames([Block("node", (self.names,))]),
        )
        return Rows(names, variables // max(self.width, 1), variables, 1, 1)
