"""The general quadratic 0-1 program."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError, show
from hopsolve.core.protocols import Sense
from hopsolve.inputs.constraints import as_constraints, check_constraints
from hopsolve.inputs.matrices import as_terms
from hopsolve.inputs.numbers import Scale, as_scalar, scale_of
from hopsolve.linalg.folded import network_of
from hopsolve.linalg.network import Network
from hopsolve.problems.binary import BinaryProblem


def as_sense(given: Any) -> Sense:
    if not isinstance(given, str) or given not in ("min", "max"):
        raise InputError(f"sense={show(given)} must be 'min' or 'max'")
    return "min" if given == "min" else "max"


class Program(BinaryProblem):
    """Minimise or maximise `x'Qx + c'x + offset` over the 0-1 vectors that meet the constraints.

    `quadratic` is Q, used as written: an array, a SciPy matrix, a data frame or a dict
    `{(label, label): value}`. `linear` is c: a vector or a dict. `constraints` is a SciPy
    `LinearConstraint`, a list of them, or a dict that names them. `names` labels the variables
    and fixes their order.

    >>> from scipy.optimize import LinearConstraint
    >>> one = LinearConstraint([[1, 1]], ub=1)
    >>> program = Program([[-2, 4], [-3, -2]], constraints={"one": one})
    >>> program.objective([1, 1]), program.violations([1, 1])
    (-3.0, {'one': 1.0})
    """

    is_binary = True
    is_exact = True  # whether `program()` is the very same problem, as proofs need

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
        stated, width = as_constraints(constraints)
        terms = as_terms(
            quadratic, linear, names, ("quadratic", "linear"), width=width, by_rows=bool(stated)
        )
        super().__init__(terms, as_scalar(offset, "offset"), as_sense(sense))
        if stated:
            check_constraints(stated, terms.labels)
            self.__dict__["rows"] = stated

    @property
    def kind(self) -> str:  # type: ignore[override]
        return "program" if self.rows else "qubo"

    @property
    def quadratic(self) -> Any:
        """Q: a read-only array if it was given as one, otherwise a CSR array."""
        return self._matrix()

    @property
    def linear(self) -> Array:
        return self._vector()

    @property
    def constraints(self) -> Any:
        """A copy of all the hard rows, as one `LinearConstraint`."""
        from scipy.optimize import LinearConstraint

        hard = np.flatnonzero(~self.rows.is_soft)
        matrix = self.rows.rows.take(hard).to_scipy(self.size)
        return LinearConstraint(matrix, self.rows.lower[hard], self.rows.upper[hard])

    @cached_property
    def scale(self) -> Scale:
        stated = self.rows
        if not stated or not stated.is_soft.any():
            return self._terms.scale
        soft = np.flatnonzero(stated.is_soft)
        rows, costs = stated.rows.take(soft), stated.costs[soft]
        bounds = np.nan_to_num([stated.lower[soft], stated.upper[soft]], posinf=0, neginf=0)
        prices = np.append(rows.values * costs.repeat(rows.lengths), bounds * costs)
        return self._terms.scale.joined(scale_of(prices))

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        objective = self._total(state)
        if not self.rows:
            return objective, {}
        cost, violations = self.rows.judge(state)
        return (objective + self.sign * cost if cost else objective), violations

    def holds(self, state: Array) -> bool:
        """Whether a state meets every constraint."""
        return self.rows.holds(state)

    def answer(self, state: Array) -> dict[Hashable, int]:
        return self._named(state)

    def network(self) -> Network:
        if self.program() is not self:
            return super().network()
        # x·y = (x + y - [x ≠ y]) / 2, and x = [x ≠ the bias neuron].
        form, linear, *_ = self._terms
        own = form.diagonal() if linear is None else form.diagonal() + linear
        return network_of(form, self.sign / 2, own * -self.sign, True, self.sign * self.offset)

    def program(self) -> Program:
        return self
