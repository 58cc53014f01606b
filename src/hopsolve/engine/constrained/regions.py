"""Choosing which variables to search again, while the rest stay as the best point has them."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.presolve.structure import Structure


def choose(structure: Structure, bits: Bits, share: float, random: np.random.Generator) -> Array:
    """About this share of the variables, which bear on one another: some lines of a grid, or some
    of its columns with the groups that are in them, or else a neighbourhood along the rows."""
    grid, columns = structure.grid, structure.columns
    if grid.cells.size and not structure.singles.size:
        if grid.table_starts.size > 2 and grid.lines.max() > 3 and random.random() < 0.7:
            return _some(grid.lines, share, random)[structure.groups]
        if grid.table_starts.size == 2 and columns.rows.size > 3:
            is_chosen = _some(columns.of, share**0.5, random)
            is_inside = np.zeros(structure.group_rows.size, bool)
            is_inside[structure.groups[is_chosen & (bits == 1)]] = True
            return is_chosen & is_inside[structure.groups]
    return _neighbourhood(structure, bits, share, random)


def _neighbourhood(
    structure: Structure, bits: Bits, share: float, random: np.random.Generator
) -> Array:
    """Let warmth spread from a few variables that are on, and take the warmest neurons."""
    rows, size = structure.system.rows, bits.size
    pattern, warmth = rows.with_values(random.exponential(size=rows.values.size)), np.zeros(size)
    warmth[np.argsort(random.random(size) - bits)[: random.integers(1, 4)]] = 1
    for _ in range(6):
        warmth += pattern.weighted(pattern.times(warmth) / pattern.lengths**2.0, size)
        if np.count_nonzero(warmth) > 2 * share * size:
            break
    warmth = structure.by_neuron(warmth, np.maximum) + 1e-300
    warmth = (warmth * random.uniform(0.5, 1, warmth.size))[structure.owners]
    return warmth >= np.quantile(warmth, 1 - share)


def _some(labels: Array, share: float, random: np.random.Generator) -> Array:
    count = labels.max() + 1
    return (random.permutation(count) < max(round(share * count), 2))[labels]
