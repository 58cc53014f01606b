"""Many affine functions at once: a sparse row of terms and a constant for each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed, starts_of
from hopsolve.core.limits import check_size


class Affine(NamedTuple):
    """A row's terms may repeat a column until it is tidied."""

    terms: Compressed
    constants: Floats

    @classmethod
    def constant(cls, values: Floats) -> Affine:
        return cls(Compressed.blank(values.size), values.ravel())

    @classmethod
    def columns(cls, first: int, count: int) -> Affine:
        """The next so many columns, one in each row."""
        starts = np.arange(count + 1, dtype=np.uint32)
        return cls(Compressed(starts, starts[:-1] + first, np.ones(count)), np.zeros(count))

    @classmethod
    def stacked(cls, parts: list[Affine]) -> Affine:
        constants = np.concatenate([np.empty(0), *(part.constants for part in parts)])
        return cls(Compressed.stacked([part.terms for part in parts]), constants)

    @classmethod
    def total(cls, parts: list[Affine]) -> Affine:
        """The row-by-row sum of parts of equal size."""
        used = [part for part in parts if part.terms.values.size] or parts[:1]
        constants = np.sum([part.constants for part in parts], axis=0)
        if len(used) == 1:
            return cls(used[0].terms, constants)
        order = np.arange(len(used) * constants.size).reshape(len(used), -1).T.ravel()
        terms = Compressed.stacked([part.terms for part in used]).take(order)
        return cls(terms._replace(starts=terms.starts[:: len(used)].copy()), constants)

    @property
    def size(self) -> int:
        return self.constants.size

    def take(self, rows: Array) -> Affine:
        if rows.size > self.size:
            check_size("the expression", 0, int(self.terms.lengths[rows].sum()))
        return Affine(self.terms.take(rows), self.constants[rows])

    def scaled(self, factors: Floats | float) -> Affine:
        terms = self.terms
        each = factors.repeat(terms.lengths) if isinstance(factors, np.ndarray) else factors
        return Affine(terms.with_values(terms.values * each), self.constants * factors)

    def summed(self, count: int) -> Affine:
        """In `count` rows, each the sum of a run of consecutive ones."""
        if self.size == 0:
            return Affine.constant(np.zeros(count))
        starts = self.terms.starts[:: self.size // count].copy()
        return Affine(self.terms._replace(starts=starts), self.constants.reshape(count, -1).sum(1))

    def mixed(self, weights: Compressed) -> Affine:
        """The product `weights @ self`."""
        terms, constants = self.terms, weights.times(self.constants)
        if terms.values.size <= 2 * self.size:
            picked = terms.take(weights.indices)
            values = picked.values * weights.values.repeat(picked.lengths)
            return Affine(
                Compressed(picked.starts[weights.starts], picked.indices, values), constants
            )
        used, places = np.unique(terms.indices, return_inverse=True)
        reach = weights.reduce(terms.lengths[weights.indices].astype(np.int64))
        check_size("the expression", 0, int(np.minimum(reach, used.size).sum()))
        compact = terms._replace(indices=places.astype(np.uint32)).to_scipy(used.size)
        product = Compressed.from_scipy(weights.to_scipy(self.size) @ compact)
        return Affine(product._replace(indices=used[product.indices]), constants)

    def keep(self, is_kept: Array) -> Affine:
        return Affine(self.terms.keep(is_kept), self.constants)

    def renumbered(self, columns: Array) -> Affine:
        """With these columns in place of those of its terms."""
        return Affine(self.terms._replace(indices=columns.astype(np.uint32)), self.constants)

    def tidied(self) -> Affine:
        return Affine(self.terms.tidied(), self.constants)

    def at(self, values: Array) -> Floats:
        return self.terms.times(values) + self.constants

    def extremes(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """The least and the most of each row, given the bounds of each of its terms' columns."""
        ends = self.terms.values * lower, self.terms.values * upper
        least, most = self.terms.reduce(np.minimum(*ends)), self.terms.reduce(np.maximum(*ends))
        return least + self.constants, most + self.constants


def runs(lengths: Array) -> Compressed:
    """Weights of 1 that sum consecutive runs of rows of these lengths."""
    starts = starts_of(lengths)
    return Compressed(starts, np.arange(starts[-1], dtype=np.uint32), np.ones(starts[-1]))
