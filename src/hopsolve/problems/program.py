"""The general quadratic 0-1 program."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.errors import InputError, show
from hopsolve.core.protocols import Sense
from hopsolve.inputs.matrices import as_terms
from hopsolve.inputs.numbers import as_scalar
from hopsolve.linalg.network import Network
from hopsolve.problems.binary import BinaryProblem


def as_sense(given: Any) -> Sense:
    if not isinstance(given, str) or given not in ("min", "max"):
        raise InputError(f"sense={show(given)} must be 'min' or 'max'")
    return "min" if given == "min" else "max"


class Program(BinaryProblem):
    """Minimise or maximise `x'Qx + c'x + offset` over 0-1 vectors.

    `quadratic` is Q, used as written: an array, a SciPy matrix, a data frame or a dict
    `{(label, label): value}`. `linear` is c: a vector or a dict. `names` labels the variables
    and fixes their order.

    >>> Program([[-2, 4], [-3, -2]]).objective([1, 1])
    -3.0
    """

    kind = "qubo"

    def __init__(
        self,
        quadratic: Any = None,
        linear: Any = None,
        offset: float = 0.0,
        *,
        constraints: Any = (),
        sense: Sense = "min",
        names: Any = None,
    ) -> None:
        if not isinstance(constraints, tuple | list | dict | None) or constraints:
            raise InputError("constraints are not supported by this version of hopsolve")
        terms = as_terms(quadratic, linear, names, ("quadratic", "linear"))
        super().__init__(terms, as_scalar(offset, "offset"), as_sense(sense))

    @property
    def quadratic(self) -> Any:
        """Q: a read-only array if it was given as one, otherwise a CSR array."""
        return self._matrix()

    @property
    def linear(self) -> Array:
        return self._vector()

    def _value(self, x: Bits) -> float:
        return self._terms.value(x)

    def _whole_value(self, x: Bits) -> int:
        return self._terms.whole_value(x)

    def answer(self, state: Array) -> dict[Hashable, int]:
        return self._named(state)

    def network(self) -> Network:
        # x·y = (x + y - [x ≠ y]) / 2, and x = [x ≠ the bias neuron].
        sign = 1 if self.sense == "min" else -1
        form, linear, *_ = self._terms
        own = form.diagonal() if linear is None else form.diagonal() + linear
        return Network.from_form(form, sign / 2, own * -sign, True, sign * self.offset)

    def program(self) -> Program:
        return self
