"""Another library's model: a flat list of labelled variables, and rows that have labels too."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Block, BlockNames, Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.core.protocols import Sense
from hopsolve.inputs.constraints import check_constraints
from hopsolve.inputs.matrices import Terms, is_keyed
from hopsolve.modeling.atoms import Atoms
from hopsolve.modeling.comparison import Ranged
from hopsolve.modeling.compiling import Statement
from hopsolve.modeling.expression import Expression
from hopsolve.modeling.functions import maximum
from hopsolve.modeling.problem import ModelProblem
from hopsolve.problems.integer import implied_bounds, whole_bounds


class _Bare(Block):
    """Its members go by their labels alone."""

    def member(self, place: int) -> Any:
        return self.axes[0][place]


class Flat(NamedTuple):
    """`terms` and `rows` are in the variables' own values, which for a spin are -1 and +1."""

    terms: Terms
    offset: float
    sense: Sense
    lower: Floats
    upper: Floats
    is_spin: Array
    rows: Constraints
    is_squared: Array  # whether a soft row's cost multiplies the square of what it is broken by


def _squares(sums: Expression, rows: Constraints, chosen: Array) -> Expression:
    """What the chosen rows cost."""
    total = sums[:0].sum()
    for sign, side in ((-1, rows.lower), (1, rows.upper)):
        hinged = np.flatnonzero(chosen & np.isfinite(side) & (rows.lower < rows.upper))
        total += maximum(sign * (sums[hinged] - side[hinged]), 0) ** 2 @ rows.costs[hinged]
    even = np.flatnonzero(chosen & (rows.lower == rows.upper))
    return total + (sums[even] - rows.upper[even]) ** 2 @ rows.costs[even]


class FlatProblem(ModelProblem):
    """Its answer is a dict from the other library's labels to values."""

    def __init__(self, flat: Flat) -> None:
        (form, linear, labels, _), rows, is_spin = flat.terms, flat.rows, flat.is_spin
        check_constraints(rows, labels)
        lower, upper = implied_bounds(rows, flat.lower, flat.upper)
        atoms, block = Atoms(), _Bare("", (labels,))
        bounds = whole_bounds(np.where(is_spin, 0, lower), upper, BlockNames([block]))
        body = atoms.add_variables(block, *bounds).scaled(1.0 + is_spin)
        values = Expression(atoms, body, is_spin.shape) - is_spin

        def times(matrix: Compressed) -> Expression:
            return Expression(atoms, values.body.mixed(matrix), (matrix.height,))

        objective, sums = (values * linear).sum() + flat.offset, times(rows.rows)
        if form.values.size:
            objective += (values * times(form.compressed())).sum()
        if flat.is_squared.any():
            objective += _squares(sums, rows, flat.is_squared) * (1 if flat.sense == "min" else -1)
        statement = Statement(
            _Bare("", (rows.names,)),
            (Ranged(sums.body, rows.lower, rows.upper),),
            np.where(flat.is_squared, 0, rows.costs),
        )
        super().__init__(atoms, {"": values}, objective.body, flat.sense, [statement])

    @property
    def labels(self) -> Any:
        """Those of the model's own variables."""
        return self.names.blocks[0].axes[0]  # type: ignore[attr-defined]

    def answer(self, state: Array) -> dict[Hashable, Any]:
        return dict(zip(self.labels, self.own_values(state).tolist(), strict=True))

    def state(self, given: Any, argument: str = "x") -> Bits:
        if not is_keyed(given):
            return super().state(given, argument)
        terms, constants = self._variables[""].body
        values = self._listed(given, argument, self.labels)
        if (is_wrong := (constants < 0) & (np.abs(values) != 1)).any():
            k = int(is_wrong.argmax())
            raise InputError(
                f"{argument} gives {show(self.labels[k])} the value {values[k]:g}, not -1 or 1"
            )
        return super().state((values - constants) / terms.values, argument)
