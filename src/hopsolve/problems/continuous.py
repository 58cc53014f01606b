"""Linear and quadratic programs over bounded real variables."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.constraints import Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Dense, Sparse
from hopsolve.core.limits import MAX_MAGNITUDE
from hopsolve.core.protocols import Sense
from hopsolve.inputs.labels import Labels
from hopsolve.inputs.matrices import is_keyed
from hopsolve.inputs.numbers import Scale, as_numbers, as_scalar, check_numbers
from hopsolve.problems.integer import expanded_at
from hopsolve.problems.program import Program
from hopsolve.problems.stated import Stated

TOLERANCE = 1e-6
_PASSES = 50  # of working out bounds from the rows


def _implied(stated: Constraints, lower: Floats, upper: Floats) -> None:
    """Replace infinite bounds by those that the rows imply, where they do."""
    rows = stated.rows
    owners, columns = rows.owners(), rows.indices
    for _ in range(_PASSES):
        is_open = np.isinf([lower, upper])
        for sign, limits in ((1, stated.upper), (-1, -stated.lower)):
            values = sign * rows.values
            least = values * np.where(values > 0, lower[columns], upper[columns])
            is_endless = np.isinf(least)
            least[is_endless] = 0
            is_held = rows.reduce(is_endless * 1)[owners] == is_endless  # by all the others
            reach = (limits[owners] - rows.reduce(least)[owners] + least) / values
            for side, bounds, tighten in ((0, lower, np.maximum), (1, upper, np.minimum)):
                found = is_held & ((values > 0) == side) & is_open[side, columns]
                tighten.at(bounds, columns[found], reach[found])
        if np.array_equal(is_open, np.isinf([lower, upper])):
            return


class ContinuousProgram(Stated):
    """Minimise or maximise `x'Qx + c'x + offset` over real x within `bounds` and the constraints.

    The arguments are `Program`'s. `bounds` is (lower, upper), each a number, a vector or a dict, or
    a SciPy `Bounds`. One may be infinite only where the constraints imply a finite one. With
    `entropy`, that weight times the entropy `-Σ v·ln(v) + (1-v)·ln(1-v)` is a gain, where v is x
    rescaled to run from 0 to 1. An answer maps names to numbers.

    >>> ContinuousProgram([[1.0]], [-3], bounds=(0, 5)).objective([1.5])
    -2.25
    """

    kind = "continuous"
    stated: Program  # the same terms and rows, which here are over reals
    lower: Floats
    upper: Floats
    entropy: float

    def __init__(
        self,
        quadratic: Any = None,
        linear: Any = None,
        offset: float = 0.0,
        *,
        constraints: Any = (),
        sense: Sense = "min",
        names: Any = None,
        bounds: Any = (0.0, 1.0),
        entropy: float = 0.0,
    ) -> None:
        stated = Program(
            quadratic, linear, offset, constraints=constraints, sense=sense, names=names
        )
        weight = float(as_scalar(entropy, "entropy"))
        if weight < 0:
            raise InputError(f"entropy={show(entropy)} must be 0 or more")
        self.__dict__.update(
            stated=stated, sense=stated.sense, offset=stated.offset, entropy=weight
        )
        bounds = (bounds.lb, bounds.ub) if hasattr(bounds, "lb") else bounds
        if not isinstance(bounds, tuple | list | np.ndarray) or len(bounds) != 2:
            raise InputError(f"bounds must be a pair (lower, upper), not {show(bounds)}")
        lower, upper = self._side(bounds[0], -np.inf), self._side(bounds[1], np.inf)
        self._refuse(~(lower <= upper), lower, upper, "so it has no value")
        if not weight:  # which depends on the bounds
            _implied(stated.rows, lower, upper)
        is_wide = ~(np.maximum(np.abs(lower), np.abs(upper)) <= MAX_MAGNITUDE)
        self._refuse(is_wide, lower, upper, "and no constraint bounds it; give it finite bounds")
        self.__dict__.update(lower=lower, upper=np.maximum(lower, upper))

    def _side(self, given: Any, free: float) -> Floats:
        if is_keyed(given):
            return self._listed(given, "bounds").astype(float)
        side = as_numbers(free if given is None else given, "bounds")
        if side.shape not in ((), (1,), (self.size,)):
            raise InputError(
                f"bounds has the shape {side.shape}, but there are {self.size} variables"
            )
        return np.full(self.size, side, float)

    def _refuse(self, is_wrong: Array, lower: Floats, upper: Floats, cause: str) -> None:
        if is_wrong.any():
            j = int(is_wrong.argmax())
            name = show(self.names[j])
            raise InputError(
                f"the continuous variable {name} runs from {lower[j]:g} to {upper[j]:g}, {cause}"
            )

    def __repr__(self) -> str:
        return f"<ContinuousProgram: {self.summary}, {self.sense}>"

    @property
    def summary(self) -> str:
        return f"{self.size:,} variables, {len(self.stated.rows):,} constraints"

    @property
    def names(self) -> Labels:
        return self.stated.names

    @property
    def scale(self) -> Scale:
        return self.stated.scale

    @cached_property
    def _rows(self) -> Constraints:
        is_real = np.ones(self.size, np.bool_)
        return replace(
            self.stated.rows, tolerance=TOLERANCE, is_real=is_real, absorbed=self._floors
        )

    @property
    def _floors(self) -> Floats:
        """A row whose terms are all near 0 may still miss by the tolerance of one of them."""
        rows = self.stated.rows.rows
        sizes = np.maximum(np.abs(self.lower), np.abs(self.upper)).clip(max=1)
        return rows.reduce(np.abs(rows.values) * sizes[rows.indices], np.maximum)

    def encoded(self, state: Floats) -> Floats:
        """As a point of the cube."""
        spans = self.upper - self.lower
        return ((state - self.lower) / np.where(spans, spans, 1)).clip(0, 1)

    def decoded(self, bits: Floats) -> Floats:
        return (self.lower + (self.upper - self.lower) * bits).clip(self.lower, self.upper)

    def on_cube(self) -> Program:
        """The same objective, entropy apart, and rows over v from 0 to 1."""
        stated, spans = self.stated, self.upper - self.lower
        form, rows = stated.form, stated.rows.rows
        linear, constant = expanded_at(form.compressed(), stated.linear, self.lower)
        if isinstance(form, Dense):
            form = Dense(form.values * spans * spans[:, None])
        else:
            values = form.values * spans[form.rows] * spans[form.columns]
            form = Sparse(form.size, form.rows, form.columns, values)
        shifts, scaled = rows.times(self.lower), rows.values * spans[rows.indices]
        moved = replace(
            self._rows,
            rows=rows.with_values(scaled).tidied(),
            lower=stated.rows.lower - shifts,
            upper=stated.rows.upper - shifts,
            absorbed=self._floors + rows.reduce(np.abs(rows.values * self.lower[rows.indices])),
        )
        terms = form, linear * spans, self.offset + constant
        return Program(*terms, constraints=moved, sense=self.sense, names=self.names)

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        stated, violations = self.stated, self._rows.judge(state)[1]
        objective = stated.form.product(state, state) + float((stated.linear * state).sum())
        if self.entropy:
            shares = np.array([v := self.encoded(state), 1 - v])
            objective += (
                self.sign * self.entropy * float((shares * np.log(shares + (shares == 0))).sum())
            )
        gaps = np.abs(state - state.clip(self.lower, self.upper))
        for j in np.flatnonzero(gaps > TOLERANCE * np.abs(state).clip(min=1)).tolist():
            violations[f"bounds[{self.names[j]}]"] = gaps.item(j)
        return objective + self.offset, violations

    def state(self, given: Any, argument: str = "x") -> Floats:
        values = self._listed(given, argument).astype(float)
        check_numbers(values, lambda j: f"{argument}[{show(self.names[j])}]")
        return values

    def blank(self) -> Floats:
        return np.zeros(self.size).clip(self.lower, self.upper)

    def bits(self, state: Array) -> Array:
        return state.copy()

    def answer(self, state: Array) -> dict[Hashable, float]:
        return dict(zip(self.names, state.tolist(), strict=True))

    def identity(self, state: Array) -> bytes:
        return state.tobytes()

    def distances(self, state: Array, others: Array) -> Array:
        """How many variables differ by more than a thousandth of their range."""
        return np.count_nonzero(abs(others - state) > 1e-3 * (self.upper - self.lower), axis=1)

    def program(self) -> NoReturn:
        raise InputError(
            "a continuous program has no 0-1 form; a .lp, .mps or .qplib file holds it"
        )

    def vouches_for(self, objective: float) -> bool:
        return False

    def round_bound(self, bound: float) -> float:
        return bound
