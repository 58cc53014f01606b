"""Programs over bounded integers, which the search sees as bits."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats
from hopsolve.core.compressed import Compressed, starts_of
from hopsolve.core.constraints import Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.core.limits import MAX_INTEGER, check_size
from hopsolve.inputs.labels import Labels
from hopsolve.inputs.matrices import is_keyed
from hopsolve.problems.program import Program

_IMPLYING_ROUNDS = 20  # of passing bounds along the rows


def implied_bounds(stated: Constraints, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Replace the bounds that were left open by any that the hard rows imply."""
    bounds, signs = np.array([-lower, upper], float), np.array([[-1.0], [1.0]])
    is_open = bounds > MAX_INTEGER
    bounds[is_open] = np.inf
    rows = stated.rows
    for _ in range(_IMPLYING_ROUNDS if is_open.any() else 0):
        before, owners = np.isinf(bounds).sum(), rows.owners()
        for sign, sides in ((1, stated.upper), (-1, -stated.lower)):
            factors = np.abs(rows.values)
            pushed = (sign * rows.values > 0).astype(np.intp)  # the end that the row caps
            least = -factors * bounds[1 - pushed, rows.indices]
            is_endless = np.isinf(least)
            least[is_endless] = 0
            room = (np.where(stated.is_soft, np.inf, sides) - rows.reduce(least))[owners] + least
            is_told = rows.reduce(is_endless.astype(np.intp))[owners] == is_endless
            is_told &= is_open[pushed, rows.indices]
            caps = (room + 1e-9 * rows.reduce(np.abs(least))[owners]) / factors
            np.minimum.at(bounds, (pushed[is_told], rows.indices[is_told]), caps[is_told])
        if np.isinf(bounds).sum() in (0, before):
            break
    # Bounds that cross mean that nothing is feasible, which is for the search to prove.
    bounds = np.where(is_open, np.floor(bounds + 1e-6), bounds)
    bounds[1] = np.where(is_open[1], np.maximum(bounds[1], np.ceil(-bounds[0])), bounds[1])
    bounds[0] = np.where(is_open[0], np.maximum(bounds[0], np.ceil(-bounds[1])), bounds[0])
    low, high = np.where(np.isinf(bounds), [lower, upper], bounds * signs)
    return low, high


def whole_bounds(lower: Floats, upper: Floats, names: Labels) -> tuple[Array, Array]:
    """The bounds of integer variables, checked and rounded inwards."""
    is_wrong = ~(np.maximum(np.abs(lower), np.abs(upper)) <= MAX_INTEGER)
    if is_wrong.any():
        j = int(is_wrong.argmax())
        raise InputError(
            f"the integer variable {show(names[j])} runs from {lower[j]:g} to {upper[j]:g}; "
            f"give it a lower and an upper bound within ±{MAX_INTEGER:g}"
        )
    low, high = np.ceil(lower - 1e-9).astype(np.int64), np.floor(upper + 1e-9).astype(np.int64)
    if (low > high).any():
        j = int((low > high).argmax())
        raise InputError(
            f"the variable {show(names[j])} has no whole value between its lower bound "
            f"{lower[j]:.15g} and its upper bound {upper[j]:.15g}"
        )
    return low, high


def expanded_at(matrix: Compressed, linear: Array, point: Floats) -> tuple[Floats, float]:
    """The linear and the constant part of `x'·matrix·x + linear·x`, in terms of `x - point`."""
    pulls = linear + matrix.times(point)
    return pulls + matrix.weighted(point, point.size), float((pulls * point).sum())


def _binary_digits(spans: Array) -> Compressed:
    """For each variable, its bits' weights: 1, 2, 4 and so on, and last what makes up its span."""
    counts = np.frexp(spans)[1]
    starts = starts_of(counts)
    weights = np.ldexp(1.0, np.arange(starts[-1]) - starts[:-1].repeat(counts))
    lasts = starts[1:][counts > 0] - 1
    weights[lasts] = spans[counts > 0] + 1 - weights[lasts]
    return Compressed(starts, np.arange(starts[-1], dtype=np.uint32), weights)


class IntegerProgram(Program):
    """A `Program` whose variables are integers between `lower` and `upper`.

    `constants` are variables that a file fixes: they are in the answer but not in `x`. Those whose
    value there is None are slacks, which a given answer may name.
    """

    lower: Array
    upper: Array
    constants: Mapping[Hashable, float | None]

    def __init__(
        self,
        *terms: Any,
        bounds: tuple[Array, Array],
        constants: Mapping[Hashable, float | None] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(*terms, **options)
        self.__dict__.update(lower=bounds[0], upper=bounds[1], constants=constants or {})
        if not self.is_binary:
            self.program()  # so that one too large to encode is refused now

    @cached_property
    def is_binary(self) -> bool:  # type: ignore[override]
        return bool(((self.lower == 0) & (self.upper == 1)).all())

    @property
    def kind(self) -> str:  # type: ignore[override]
        return super().kind if self.is_binary else "program"

    @cached_property
    def digits(self) -> Compressed:
        """For each variable, its bits and their weights."""
        return _binary_digits(self.upper - self.lower)

    def values(self, state: Array) -> Array:
        return state if self.is_binary else self.lower + self.digits.times(state).astype(np.int64)

    def in_digits(self, values: Array) -> Bits:
        if self.is_binary:
            return values.astype(np.int8)
        digits, rest = self.digits, values.astype(np.int64) - self.lower
        counts = digits.lengths.astype(np.int64)
        lasts = digits.starts[1:][counts > 0] - 1
        is_high = rest[counts > 0] >> (counts[counts > 0] - 1) > 0
        rest[counts > 0] -= is_high * digits.values[lasts].astype(np.int64)
        places = np.arange(digits.values.size) - digits.starts[:-1].repeat(counts)
        bits = (rest.repeat(counts) >> places & 1).astype(np.int8)
        bits[lasts] = is_high
        return bits

    def _checked(self, values: Array, argument: str) -> Array:
        count = values.size
        lower, upper = self.lower[:count], self.upper[:count]
        is_wrong = ~((values >= lower) & (values <= upper) & (values == np.rint(values)))
        if is_wrong.any():
            j = int(is_wrong.argmax())
            raise InputError(
                f"{argument} gives {show(self.names[j])} the value {values[j]:.15g}, "
                f"not a whole number from {lower[j]} to {upper[j]}"
            )
        return values

    def state(self, given: Any, argument: str = "x") -> Bits:
        if is_keyed(given):
            for name, fixed in self.constants.items():
                if fixed is not None and given.get(name, fixed) != fixed:
                    raise InputError(f"{argument} changes {show(name)}, which is fixed at {fixed}")
            given = {name: value for name, value in given.items() if name not in self.constants}
        return self.in_digits(self._checked(self._listed(given, argument), argument))

    def blank(self) -> Bits:
        return np.zeros(self.program().size, np.int8)

    def bits(self, state: Array) -> Array:
        return self.values(state).astype(np.int64)

    def answer(self, state: Array) -> dict[Hashable, Any]:
        fixed = {name: value for name, value in self.constants.items() if value is not None}
        return {**self._named(self.values(state)), **fixed}

    def identity(self, state: Array) -> bytes:
        return self.bits(state).tobytes()

    def distances(self, state: Array, others: Array) -> Array:
        ours = self.bits(state)
        return np.array([np.count_nonzero(self.bits(other) != ours) for other in others], np.intp)

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        return super().judge(self.values(state))

    def holds(self, state: Array) -> bool:
        return super().holds(self.values(state))

    def vouches_for(self, objective: float) -> bool:
        return self.is_exact and self.program().vouches_for(objective)

    def round_bound(self, bound: float) -> float:
        return self.program().round_bound(bound)

    def program(self) -> Program:
        return self._program

    @cached_property
    def _program(self) -> Program:
        if self.is_binary:
            terms = self.form, self._terms.linear, self.offset
            return Program(*terms, constraints=self.rows, sense=self.sense, names=self.names)
        digits, base, form = self.digits, self.lower.astype(float), self.form.compressed()
        counts = digits.lengths.astype(float)
        entries = form.with_values(np.ones(form.values.size)).times(counts) * counts
        check_size("the program in bits", digits.values.size, int(entries.sum()))
        basis = digits.to_scipy(digits.values.size)
        quadratic = (basis.T @ form.to_scipy(self.size) @ basis).tocsr()
        linear, constant = expanded_at(form, self.linear, base)
        terms = quadratic, basis.T @ linear, self.offset + constant
        return Program(*terms, constraints=self._rows_in_bits(), sense=self.sense)

    def _rows_in_bits(self) -> Constraints:
        stated, rows = self.rows, self.rows.rows
        terms = self.digits.take(rows.indices)
        values = terms.values * rows.values.repeat(terms.lengths)
        shifts = rows.times(self.lower)
        sizes = rows.reduce(np.abs(rows.values * self.lower[rows.indices]))
        error = sizes * 2.0**-48 * (sizes >= 2**52)  # which even integers are shifted with
        return replace(
            stated,
            rows=Compressed(terms.starts[rows.starts], terms.indices, values),
            lower=stated.lower - shifts - error,
            upper=stated.upper - shifts + error,
            is_real=None,
            absorbed=stated.absorbed + 2 * sizes,
        )
