"""A system's objective and loose rows in the form that searches keep sums of.

Everything is rounded to a multiple of a power of two, so that those sums are exact and never
drift, in float64 or, more coarsely, in float32.
"""

from __future__ import annotations

from math import ceil, log2
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.steps import CALL, Steps
from hopsolve.kernels import matrices
from hopsolve.kernels.scanning import scan_numbers
from hopsolve.linalg.system import full_rows, transposed
from hopsolve.presolve.structure import Structure


class Couplings(NamedTuple):
    """The objective as `unit·(linear·x + x'·matrix·x / 2)` in whole numbers. The matrix is
    symmetric, and leaves out pairs that are never both on. Its last row, for the null option, is
    empty."""

    linear: Floats
    matrix: Compressed
    unit: float
    error: float  # the most by which rounding to the unit can move a value, in units


def couple(structure: Structure) -> Steps[Couplings]:
    system, size = structure.system, structure.system.size
    sums = [scan_numbers(values) for values in (system.linear, system.matrix.values)]
    total, count, grain = sums[0][0] + sums[1][0], sums[0][3] + sums[1][3], min(s[4] for s in sums)
    finest = 2.0 ** max(ceil(log2(total)) - 50, -1000) if total else 1.0
    unit = max(grain, finest) if total else 1.0
    linear, scale = system.linear / unit, system.sign / unit
    matrix, never = Compressed.blank(size), (structure.owners, structure.rivals)
    if system.is_dense:
        square = np.zeros((size, size))
        matrices.couple_densely(system.matrix, scale, *never, linear, square)
        matrix = full_rows(square)
    elif not system.is_linear:
        matrix = Compressed.blank(size, 2 * system.matrix.values.size)
        turned = transposed(system.matrix, size)
        matrices.couple_sparsely(
            system.matrix, turned, scale, *never, linear, np.zeros(size), matrix
        )
        matrix = matrix.trimmed(size)
    yield 15 * CALL + system.row_work + (3 * size**2 if system.is_dense else 10 * count)
    return Couplings(
        np.rint(linear), matrix.padded(size + 1), unit, 0 if grain >= finest else count / 2
    )


class Loose(NamedTuple):
    """Some of a system's rows, each scaled by a power of two so that its terms are about 1."""

    numbers: Array  # in the system
    rows: Compressed
    sides: Floats  # as the system's, with the costs in the couplings' unit
    factors: Floats  # what each row was multiplied by

    @classmethod
    def of(cls, structure: Structure, is_chosen: Array, unit: float) -> Loose:
        system, numbers = structure.system, np.flatnonzero(is_chosen)
        rows, sides = system.rows.take(numbers), system.sides.take(numbers, axis=1)
        factors = 2.0 ** -np.rint(rows.reduce(np.log2(np.abs(rows.values))) / rows.lengths)
        sides[:2] *= factors
        sides[2] /= factors * unit
        return cls(
            numbers, rows.with_values(rows.values * factors.repeat(rows.lengths)), sides, factors
        )
