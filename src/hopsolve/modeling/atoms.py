"""The columns that a model's expressions are affine in.

They are of three kinds, each with its own range of numbers: variables; *peaks*, each the largest of
some affine functions of variables and earlier peaks; and products of two such functions.
"""

from __future__ import annotations

import os
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Block, BlockNames
from hopsolve.core.errors import InputError
from hopsolve.core.limits import check_size
from hopsolve.modeling.affine import Affine, runs

PEAKS, PRODUCTS = 2**29, 2**30  # the first number of each
LOWER, UPPER, UNIT, DEPTH = range(4)  # what is known of a variable or a peak
_UNITS = (1.0, 0.5, 0.25, 0.1, 0.125, 0.05, 0.01, 1e-3, 1e-4, 1e-5, 1e-6)


class _Table:
    """Rows of facts, to which appending is cheap."""

    def __init__(self) -> None:
        self._room, self.count = np.empty((16, 4)), 0

    @property
    def rows(self) -> Floats:
        return self._room[: self.count]

    def append(self, *facts: Array | float, count: int) -> int:
        first, self.count = self.count, self.count + count
        if self.count > len(self._room):
            self._room = np.concatenate([self._room[:first], np.empty((first + count, 4))])
        for k, fact in enumerate(facts):
            self._room[first : self.count, k] = fact
        return first


class Atoms:
    def __init__(self) -> None:
        self.identity = os.urandom(8)  # which copies in other processes share
        self.variables, self.peaks, self.products = _Table(), _Table(), 0
        self._blocks: list[Block] = []
        self._arguments: list[Affine] = []
        self._arities: list[Array] = []
        self._factors: tuple[list[Affine], list[Affine]] = [], []

    @property
    def names(self) -> BlockNames:
        return BlockNames(self._blocks)

    def describe(self, body: Affine) -> str:
        """An expression for a message, by the variables of one of its terms."""
        column = int(body.terms.indices.max(initial=0))
        if column < PRODUCTS:
            return repr(self.names[column]) if column < PEAKS else "a maximum"
        factors = (_compacted(parts, np.array([column - PRODUCTS])) for parts in self._factors)
        return " * ".join(map(self.describe, factors))

    def add_variables(self, block: Block, lower: Array, upper: Array) -> Affine:
        check_size("the model", self.variables.count + lower.size)
        self._blocks.append(block)
        return Affine.columns(
            self.variables.append(lower, upper, 1, 0, count=lower.size), lower.size
        )

    def add_products(self, left: Affine, right: Affine) -> Affine:
        check_size("the model", 0, self.products + left.size)
        self._factors[0].append(left)
        self._factors[1].append(right)
        self.products += left.size
        return Affine.columns(PRODUCTS + self.products - left.size, left.size)

    def add_peaks(self, arguments: Affine, arity: int) -> Affine:
        """One for each run of `arity` rows."""
        arguments, count = arguments.tidied(), arguments.size // arity
        facts = self._facts(arguments.terms.indices)
        lower, upper = arguments.extremes(facts[:, LOWER], facts[:, UPPER])
        depth = facts[:, DEPTH].max(initial=0) + 1
        bounds = (bound.reshape(count, arity).max(axis=1) for bound in (lower, upper))
        first = self.peaks.append(*bounds, self.unit_of(arguments), depth, count=count)
        self._arguments.append(arguments)
        self._arities.append(np.full(count, arity))
        return Affine.columns(PEAKS + first, count)

    def _facts(self, columns: Array) -> Floats:
        facts, is_peak = np.empty((columns.size, 4)), columns >= PEAKS
        facts[~is_peak] = self.variables.rows[columns[~is_peak]]
        facts[is_peak] = self.peaks.rows[columns[is_peak] - PEAKS]
        return facts

    def extremes(self, linear: Affine) -> tuple[Floats, Floats]:
        linear = linear.tidied()
        facts = self._facts(linear.terms.indices)
        return linear.extremes(facts[:, LOWER], facts[:, UPPER])

    def unit_of(self, linear: Affine) -> float:
        """A round number of which all its values are multiples, or 0 if there is none."""
        units = self._facts(linear.terms.indices)[:, UNIT]
        steps = np.append(linear.terms.values * units, linear.constants)
        for unit in _UNITS if units.all() else ():
            ratios = steps / unit
            if (np.abs(ratios - np.rint(ratios)) <= 1e-15 * np.abs(ratios) * (unit < 1)).all():
                return unit
        return 0.0

    def frozen(self, roots: list[Affine]) -> tuple[Frozen, list[Affine]]:
        """The atoms that some expressions need, and those expressions over them."""
        columns = np.concatenate([np.empty(0, np.uint32), *(r.terms.indices for r in roots)])
        products = _used(columns, PRODUCTS, self.products)
        left, right = (_compacted(parts, products) for parts in self._factors)
        columns = np.concatenate(
            [columns[columns >= PEAKS], left.terms.indices, right.terms.indices]
        )
        peaks = _used(columns, PEAKS, self.peaks.count)
        groups = runs(
            np.concatenate([np.empty(0, np.intp), *self._arities]) if peaks.size else peaks
        )
        while True:
            chosen = groups.take(peaks)
            arguments = _compacted(self._arguments, chosen.indices)
            needed = np.union1d(peaks, _used(arguments.terms.indices, PEAKS, self.peaks.count))
            if needed.size == peaks.size:
                break
            peaks = needed
        count = self.variables.count

        def local(linear: Affine) -> Affine:
            numbers = linear.terms.indices.copy()
            is_product, is_peak = numbers >= PRODUCTS, numbers // PEAKS == 1
            numbers[is_product] = (
                count + peaks.size + products.searchsorted(numbers[is_product] - PRODUCTS)
            )
            numbers[is_peak] = count + peaks.searchsorted(numbers[is_peak] - PEAKS)
            return linear.renumbered(numbers)

        facts = np.concatenate([self.variables.rows, self.peaks.rows[peaks]])
        parts = map(local, (arguments, left, right))
        return Frozen(count, facts, runs(chosen.lengths), *parts), list(map(local, roots))


def _used(columns: Array, first: int, count: int) -> Array:
    """Which of `count` atoms, numbered from `first`, are among the columns."""
    own = columns[(columns >= first) & (columns < first + count)] - first
    return np.flatnonzero(np.bincount(own)) if own.size else np.empty(0, np.intp)


def _compacted(parts: list[Affine], rows: Array) -> Affine:
    """Some rows of a list's parts, which it then holds as one."""
    if rows.size == 0:
        return Affine.stacked([])
    parts[:] = [Affine.stacked(parts)]
    return parts[0] if rows.size == parts[0].size else parts[0].take(rows)


class Frozen(NamedTuple):
    """Atoms numbered without gaps: the variables, then the peaks, then the products."""

    variables: int
    facts: Floats  # of the variables and the peaks
    groups: Compressed  # each peak's rows of `arguments`
    arguments: Affine
    left: Affine
    right: Affine

    def values(self, variables: Array) -> Floats:
        """Of all the atoms, from those of the variables."""
        count, end = self.variables, len(self.facts)
        if variables.size < count:  # the model has grown since it was solved
            variables = np.append(variables, np.full(count - variables.size, np.nan))
        values = np.zeros(end + self.left.size)
        values[:count] = variables[:count]
        for _ in range(int(self.facts[count:, DEPTH].max(initial=0))):
            values[count:end] = self.groups.reduce(self.arguments.at(values), np.maximum)
        values[end:] = self.left.at(values) * self.right.at(values)
        return values


def check_same_model(atoms: Atoms, identity: bytes) -> None:
    if atoms.identity != identity:
        raise InputError("the variables belong to different models")
