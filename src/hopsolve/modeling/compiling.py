"""Turning a model's atoms into a program over integers.

Products are multiplied out. A peak takes the cheapest form that is exact for how it is used:

- alone in a row that it must not exceed, a copy of the row for each of its arguments;
- of two arguments and only to be minimised, a soft row;
- otherwise an integer variable that is no less than any argument, where a small value could pay,
  and no more than a selected one, where a large value could.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Block, Constraints
from hopsolve.core.forms import ByRows
from hopsolve.core.limits import MAX_INTEGER, check_size
from hopsolve.modeling.affine import Affine, runs
from hopsolve.modeling.atoms import DEPTH, LOWER, UNIT, UPPER, Frozen
from hopsolve.modeling.comparison import Ranged

_STEPS = 2**20  # across the range of a peak whose values share no round unit


class Statement(NamedTuple):
    block: Block
    parts: tuple[Ranged, ...]
    costs: Floats


class Rows(NamedTuple):
    body: Affine
    lower: Floats
    upper: Floats
    costs: Floats
    origins: Array  # each row's place among the model's constraints, or -1

    @classmethod
    def own(
        cls, body: Affine, lower: Array | float, upper: Array | float, costs: Array | float = inf
    ) -> Rows:
        sides = (np.broadcast_to(side, body.size).astype(float) for side in (lower, upper, costs))
        return cls(body, *sides, np.full(body.size, -1))  # type: ignore[call-arg]

    @classmethod
    def stacked(cls, parts: list[Rows]) -> Rows:
        parts = parts or [cls.own(Affine.stacked([]), 0, 0)]
        columns = list(zip(*parts, strict=True))
        return cls(Affine.stacked(list(columns[0])), *map(np.concatenate, columns[1:]))

    def take(self, rows: Array) -> Rows:
        return Rows(self.body.take(rows), *(column[rows] for column in self[1:]))

    def stated(self, names: Sequence[str], is_real: Array | None = None) -> Constraints:
        terms, constants = self.body.tidied()
        bounds = self.lower - constants, self.upper - constants
        # Constants that came from terms, as those of spins do, may have cancelled but for rounding.
        absorbed = np.abs(constants) + terms.reduce(np.abs(terms.values)) * 2**-10
        names = _Names(names, self.origins)
        return Constraints(terms, *bounds, self.costs, names, is_real=is_real, absorbed=absorbed)


class _Names(Sequence[str]):
    def __init__(self, names: Sequence[str], origins: Array) -> None:
        self._names, self._origins = names, origins

    def __len__(self) -> int:
        return self._origins.size

    def __getitem__(self, row: int) -> str:  # type: ignore[override]
        origin = int(self._origins[row])
        return self._names[origin] if origin >= 0 else "abs, maximum or minimum"


def rows_of(statements: list[Statement]) -> Rows:
    parts, first = [], 0
    for _, ranged, costs in statements:
        parts += [Rows(*part, costs, np.arange(first, first + costs.size)) for part in ranged]
        first += costs.size
    rows = Rows.stacked(parts)
    return rows if rows.costs.all() else rows.take(np.flatnonzero(rows.costs))


def _copy_rows(atoms: Frozen, rows: Rows) -> Rows:
    """Replace each hard row that caps a single peak, while there are any."""
    while len(atoms.facts) > atoms.variables:
        terms = rows.body.terms
        is_peak = terms.indices >= atoms.variables
        weights = terms.reduce(terms.values * is_peak)
        is_capped = np.where(weights > 0, rows.lower == -inf, rows.upper == inf) & (
            rows.costs == inf
        )
        is_chosen = is_capped & (terms.reduce(is_peak.astype(np.intp)) == 1)
        if not is_chosen.any():
            break
        chosen = np.flatnonzero(is_chosen)
        peaks = terms.indices[is_peak & is_chosen.repeat(terms.lengths)] - atoms.variables
        arguments = atoms.groups.take(peaks)
        sources = chosen.repeat(arguments.lengths)
        copies = rows._replace(body=rows.body.keep(~is_peak)).take(sources)
        body = Affine.total(
            [copies.body, atoms.arguments.take(arguments.indices).scaled(weights[sources])]
        )
        kept = rows.take(np.flatnonzero(~is_chosen))
        rows = Rows.stacked([kept, copies._replace(body=body.tidied())])
    return rows


def _pressures(
    atoms: Frozen, rows: Rows, gains: Floats, factors: Array
) -> tuple[Array, Array, Array]:
    """For each peak: whether a smaller value could pay, whether a larger could, and whether
    anything but the objective's linear part uses it."""
    count, width = atoms.variables, len(atoms.facts)
    wants = np.zeros((2, width), bool)
    wants[:, factors] = True

    def press(terms: Compressed, down: Array, up: Array) -> None:
        down, up, is_positive = (
            down.repeat(terms.lengths),
            up.repeat(terms.lengths),
            terms.values > 0,
        )
        wants[0, terms.indices[np.where(is_positive, down, up)]] = True
        wants[1, terms.indices[np.where(is_positive, up, down)]] = True

    press(rows.body.terms, rows.upper < inf, rows.lower > -inf)
    own = np.array([gains > 0, gains < 0])
    for _ in range(int(atoms.facts[:, DEPTH].max(initial=0))):
        press(atoms.arguments.terms, *(wants | own)[:, count:].repeat(atoms.groups.lengths, axis=1))
    return *(wants | own)[:, count:], wants[:, count:].any(axis=0)  # type: ignore[return-value]


def _soften(atoms: Frozen, peaks: Array, gains: Floats) -> tuple[Affine, Rows]:
    """max(a, b) is b plus the excess of a over b, or their mean plus half their distance. Returns
    the linear part for the objective, and the soft rows."""
    firsts = atoms.groups.starts[peaks].astype(np.intp)
    is_fixed = atoms.arguments.terms.lengths == 0
    left = atoms.arguments.take(firsts + is_fixed[firsts])
    right = atoms.arguments.take(firsts + ~is_fixed[firsts])
    is_even = right.terms.lengths > 0
    shares = gains * is_even / 2
    linear = Affine.total([left.scaled(shares), right.scaled(gains - shares)]).summed(1)
    body = Affine.total([left, right.scaled(-1.0)])
    return linear, Rows.own(body, np.where(is_even, 0, -inf), 0, gains - shares)


def _multiply_out(
    left: Affine, right: Affine, weights: Floats, width: int
) -> tuple[Compressed, Floats, float]:
    left, right = left.tidied().scaled(weights), right.tidied()
    linear = left.terms.weighted(right.constants, width) + right.terms.weighted(
        left.constants, width
    )
    offset = float((left.constants * right.constants).sum())
    if not left.terms.values.size:
        return Compressed.blank(width), linear, offset
    entries = (left.terms.lengths.astype(float) * right.terms.lengths).sum()
    spans = (np.count_nonzero(np.bincount(side.terms.indices)) for side in (left, right))
    check_size(
        "the objective, with its products multiplied out",
        0,
        int(min(entries, np.prod(list(spans), dtype=float))),
    )
    product = left.terms.to_scipy(width).T.tocsr() @ right.terms.to_scipy(width)
    return Compressed.from_scipy(product), linear, offset


class Held(NamedTuple):
    """The peaks that are integer variables. Those follow the model's own, and are followed by a
    binary variable for each argument that can be selected."""

    peaks: Array
    units: Floats  # what each counts in
    selectors: Compressed  # for each, those arguments
    is_exact: bool


def _hold(atoms: Frozen, peaks: Array, wants_small: Array, wants_large: Array) -> tuple[Held, Rows]:
    """The rows are over the atoms' columns, with the selectors after them."""
    count, width, facts = atoms.variables, len(atoms.facts), atoms.facts
    least, most, units = (facts[count + peaks, fact] for fact in (LOWER, UPPER, UNIT))
    sizes = np.maximum(np.abs(least), np.abs(most))
    is_rough = sizes >= MAX_INTEGER * units
    steps = np.maximum((most - least) / _STEPS, 2 * sizes / MAX_INTEGER)
    units = np.where(is_rough, np.maximum(steps, 1e-300), units)
    groups = atoms.groups.take(peaks)
    owners = groups.owners()
    tops = Affine.columns(count, width - count).take(peaks[owners])
    gaps = Affine.total([tops, atoms.arguments.take(groups.indices).scaled(-1.0)]).tidied()
    room = (units * is_rough * 0.5001)[owners]
    floored = np.flatnonzero(wants_small[peaks][owners])
    selectors = groups.keep(is_selected := wants_large[peaks][owners])
    capped = gaps.take(np.flatnonzero(is_selected))
    choices, bounds = Affine.columns(width, capped.size), facts[capped.terms.indices]
    widest = capped.extremes(bounds[:, LOWER], bounds[:, UPPER])[1] + room[is_selected]
    rows = [
        Rows.own(gaps.take(floored), -room[floored], inf),
        Rows.own(Affine.total([capped, choices.scaled(widest)]), -inf, widest + room[is_selected]),
        Rows.own(choices.mixed(runs(selectors.lengths[selectors.lengths > 0])), 1, 1),
    ]
    return Held(peaks, units, selectors, not is_rough.any()), Rows.stacked(rows)


class Compiled(NamedTuple):
    quadratic: ByRows
    linear: Floats
    offset: float
    rows: Rows
    bounds: tuple[Array, Array]
    held: Held


def compile_model(atoms: Frozen, objective: Affine, sign: int, rows: Rows) -> Compiled:
    count, width = atoms.variables, len(atoms.facts)
    totals = objective.terms.weighted(np.ones(1), width + atoms.left.size)
    gains, weights = sign * totals[:width], totals[width:]
    rows = _copy_rows(atoms, rows)
    multiplied = np.append(atoms.left.terms.indices, atoms.right.terms.indices)
    wants_small, wants_large, is_shared = _pressures(atoms, rows, gains, multiplied)
    is_soft = wants_small & ~wants_large & ~is_shared & (atoms.groups.lengths == 2)
    extra, soft_rows = _soften(atoms, np.flatnonzero(is_soft), gains[count:][is_soft])
    peaks = np.flatnonzero((wants_small | wants_large) & ~is_soft)
    held, held_rows = _hold(atoms, peaks, wants_small, wants_large)
    rows, selectors = Rows.stacked([rows, soft_rows, held_rows]), held.selectors.indices.size

    columns = np.concatenate([np.arange(count), count + peaks, width + np.arange(selectors)])
    places, units = np.zeros(width + selectors, np.uint32), np.zeros(width + selectors)
    places[columns], units[columns] = np.arange(columns.size), 1
    units[count + peaks] = held.units

    def final(linear: Affine) -> Affine:
        """Over the program's variables. Peaks that have become soft rows drop out."""
        terms = linear.terms
        if width > count:
            terms = terms.with_values(terms.values * units[terms.indices]).renumbered(places)
        return Affine(terms, linear.constants)

    left, right = final(atoms.left), final(atoms.right)
    quadratic, linear, offset = _multiply_out(left, right, weights, columns.size)
    plain = objective.keep(objective.terms.indices < width)
    plain = final(Affine.total([plain, extra.scaled(float(sign))]))
    ends = np.concatenate([atoms.facts[:, [LOWER, UPPER]], np.tile([0, 1], (selectors, 1))])
    lower, upper = np.rint(ends[columns].T / units[columns]).astype(np.int64)
    return Compiled(
        quadratic=ByRows(quadratic),
        linear=linear + plain.terms.weighted(np.ones(1), columns.size),
        offset=offset + float(plain.constants[0]),
        rows=rows._replace(body=final(rows.body)),
        bounds=(lower, upper),
        held=held,
    )
