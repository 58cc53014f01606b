"""Taking continuous slack columns out of a model file's rows, exactly."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.constraints import Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.inputs.labels import Labels

if TYPE_CHECKING:
    from hopsolve.formats.sheet import Sheet


def _refuse(sheet: Sheet, column: int, cause: str) -> NoReturn:
    raise InputError(
        f"the variable {show(sheet.names[int(column)])} is continuous and {cause}; hopsolve takes "
        "binary and bounded integer variables, and continuous slacks that appear in one row each, "
        "or continuous variables alone"
    )


def check_brackets(names: Labels) -> None:
    for name in map(str, names):
        if name.count("(") != name.count(")"):
            raise InputError(f"{show(name)} is read as a variable; multiply the brackets out")


def _check(sheet: Sheet, is_slack: Array) -> None:
    counts = np.bincount(sheet.rows.rows.indices, minlength=is_slack.size)
    is_multiplied = np.zeros(is_slack.size, bool)
    is_multiplied[sheet.quadratic.rows] = is_multiplied[sheet.quadratic.columns] = True
    for j in np.flatnonzero(is_slack).tolist():
        check_brackets([sheet.names[j]])
        if is_multiplied[j]:
            _refuse(sheet, j, "is part of a product")
        if counts[j] != 1:
            _refuse(sheet, j, f"appears in {counts[j]} rows")


def absorb_slacks(sheet: Sheet, is_slack: Array) -> tuple[Constraints, Floats, float]:
    """The rows, the costs and the offset without those columns.

    A slack that costs nothing widens its row. One that has a cost rests at its cheap end, and the
    side that it can relieve becomes soft. If its cheap end is infinite, the row is what stops it,
    and so defines it.
    """
    _check(sheet, is_slack)
    stated, sign = sheet.rows, 1 if sheet.sense == "min" else -1
    is_entry = is_slack[stated.rows.indices]
    owners, columns = stated.rows.owners()[is_entry], stated.rows.indices[is_entry]
    terms, rows = stated.rows.values[is_entry], stated.rows.keep(~is_entry)
    least, most = np.sort([terms * sheet.lower[columns], terms * sheet.upper[columns]], axis=0)
    prices, height = sheet.linear[columns] / terms, len(stated)

    def by_row(values: Array, is_chosen: Array) -> Floats:
        return np.bincount(owners[is_chosen], values[is_chosen], height).astype(float)

    rises, falls = sign * prices > 0, sign * prices < 0  # from its cheap end, at a cost
    rests = np.where(rises, least, most)
    is_defined = (rises | falls) & np.isinf(rests)
    stops = np.where(rises, stated.lower[owners], stated.upper[owners])
    for is_wrong, cause in (
        (is_defined & np.isinf(stops), "makes the objective unbounded"),
        (is_defined & (np.bincount(owners)[owners] > 1), "shares its row with others"),
        (rises & (by_row(rises, rises)[owners] > 1), "shares its row with others"),
        (falls & (by_row(falls, falls)[owners] > 1), "shares its row with others"),
    ):
        if is_wrong.any():
            _refuse(sheet, columns[is_wrong.argmax()], cause)

    every, rises, falls = np.ones(terms.size, bool), rises & ~is_defined, falls & ~is_defined
    linear = sheet.linear - rows.weighted(by_row(prices, is_defined), is_slack.size)
    offset = (prices[is_defined] * stops[is_defined]).sum() + (
        prices[rises | falls] * rests[rises | falls]
    ).sum()
    hard = (
        stated.lower - by_row(most, every),
        stated.upper - by_row(least, every),
        np.full(height, inf),
    )
    free_lower = stated.lower - by_row(np.where(rises, least, most), every)
    free_upper = stated.upper - by_row(np.where(falls, most, least), every)
    under, over = owners[rises], owners[falls]
    sides = np.concatenate(
        [
            hard,
            [free_lower[under], np.full(under.size, inf), np.abs(prices[rises])],
            [np.full(over.size, -inf), free_upper[over], np.abs(prices[falls])],
        ],
        axis=1,
    )
    is_bounded = np.isfinite(sides[:2]).any(axis=0)
    sources = np.concatenate([np.arange(height), under, over])[is_bounded]
    names = [stated.names[row] for row in sources.tolist()]
    lower, upper, costs = sides[:, is_bounded]
    absorbed = (stated.absorbed + by_row(np.abs(rests), rises | falls))[sources]
    taken = Constraints(
        rows.take(sources), lower, upper, costs, names, stated.tolerance, None, absorbed
    )
    return taken, linear, sheet.offset + float(offset)
