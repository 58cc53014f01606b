"""Spin glasses."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.inputs.matrices import as_terms
from hopsolve.inputs.numbers import as_scalar
from hopsolve.linalg.folded import network_of
from hopsolve.linalg.network import Network
from hopsolve.problems.binary import BinaryProblem
from hopsolve.problems.program import Program


class Ising(BinaryProblem):
    """Minimise `h's + s'Js + offset` over spins of ±1. Spin +1 is bit 1 of `x`.

    `h` and `J` take the same shapes as the parts of a `Program`, and J is used as written.

    >>> Ising({"a": 3}, {("a", "b"): -1}).objective({"a": -1, "b": -1})
    -4.0
    """

    kind = "ising"
    _off = -1

    def __init__(
        self, h: Any = None, J: Any = None, offset: float = 0, *, names: Any = None
    ) -> None:
        terms = as_terms(J, h, names, ("J", "h"), linear_first=True)
        super().__init__(terms, as_scalar(offset, "offset"), "min")

    @property
    def h(self) -> Array:
        return self._vector()

    @property
    def J(self) -> Any:
        """A read-only array if it was given as one, otherwise a CSR array."""
        return self._matrix()

    def _value(self, x: Bits) -> float:
        return self._terms.value(2 * x - 1)

    def _whole_value(self, x: Bits) -> int:
        return self._terms.whole_value(2 * x - 1)

    def answer(self, state: Array) -> dict[Hashable, int]:
        return self._named(2 * state - 1)

    def _all_down(self) -> float:
        return self.form.total() - float(self.h.sum(dtype=np.float64)) + self.offset

    def network(self) -> Network:
        h = self._terms.linear
        return network_of(self.form, 2.0, None if h is None else h * -2.0, False, self._all_down())

    def program(self) -> Program:
        linear = 2 * (self.h - self.form.margins())
        return Program(self.form.scaled(4), linear, self._all_down(), names=self.names)
