"""Recognising what a system's rows say: groups of options, conflicts, and grids."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed, starts_of
from hopsolve.kernels import patterns
from hopsolve.kernels.moves import Grid
from hopsolve.linalg.system import System, transposed

_MOST_CLIQUES = 3.0  # at-most-one rows for each variable, beyond which they are a conflict graph
_MOST_RIVALS = 12  # for each entry of the rows
_MOST_CELLS = 8  # of a grid, for each variable


def _pick(rows: Compressed, order: Array, groups: Array) -> tuple[int, Array]:
    seen, picks = np.full((2, groups.size), -1)
    return patterns.pick_disjoint(rows, order, groups, seen, picks), picks


def _numbered(keys: Array) -> tuple[Array, Array]:
    """The distinct keys that are not negative, and each key's place among them, or -1."""
    is_used = np.bincount(keys + 1, minlength=1)[1:] > 0
    return np.flatnonzero(is_used), np.append(is_used.cumsum() - 1, -1)[keys]


def _ranks(keys: Array) -> Array:
    """How many equal keys come before each."""
    order, ranks = keys.argsort(kind="stable"), np.empty_like(keys)
    ranks[order] = np.arange(keys.size) - starts_of(np.bincount(keys))[keys[order]]
    return ranks


class Columns(NamedTuple):
    """Disjoint rows that cross the groups, each meeting a group at most once."""

    rows: Array
    of: Array  # each variable's place among them, or -1


@dataclass(frozen=True, eq=False)
class Structure:
    """Every variable belongs to one *neuron*, of whose options exactly one is on.

    The first neurons are *groups*: the variables of a one-hot or at-most-one row. Each other
    variable is a neuron by itself. Where none need be on, the *null* option, numbered `size`, is.
    """

    system: System
    group_rows: Array
    groups: Array  # each variable's group, or -1
    is_packing: Array  # whether each row says that at most one of its variables is on

    @classmethod
    def of(cls, system: System) -> Structure:
        rows, lengths = system.rows, system.rows.lengths.astype(np.intp)
        is_packing = ~rows.reduce(rows.values != 1, np.logical_or) & (system.upper == 1)
        is_packing &= system.costs == np.inf
        is_exact = system.lower == 1
        is_graph = lengths[is_packing & ~is_exact].sum() > _MOST_CLIQUES * system.size
        able = np.flatnonzero(is_packing & (is_exact | (lengths > (np.inf if is_graph else 2))))
        everyone = np.arange(system.size)
        covered, picks = _pick(rows, able[np.lexsort((-lengths[able], ~is_exact[able]))], everyone)
        if 0 < covered < system.size:  # long rows may have crossed a family of short ones
            more, others = _pick(rows, able[lengths[able].argsort(kind="stable")], everyone)
            picks = others if more > covered else picks
        return cls(system, *_numbered(picks), is_packing)

    @cached_property
    def singles(self) -> Array:
        return np.flatnonzero(self.groups < 0)

    @cached_property
    def owners(self) -> Array:
        """Each variable's neuron."""
        owners = self.groups.astype(np.uint32)
        owners[self.singles] = self.group_rows.size + np.arange(self.singles.size)
        return owners

    @cached_property
    def options(self) -> Compressed:
        """Each neuron's options, the null one last."""
        size, count = self.system.size, self.group_rows.size + self.singles.size
        is_optional = np.ones(count, bool)
        is_optional[: self.group_rows.size] = self.system.lower[self.group_rows] < 1
        optional = np.flatnonzero(is_optional)
        members = np.append(np.arange(size), np.full(optional.size, size))
        return Compressed.of(count, np.append(self.owners, optional), members, members)

    @property
    def entropy(self) -> float:
        """The number of states that the neurons have, in bits."""
        return float(np.log2(self.options.lengths).sum())

    def floor(self) -> float:
        """What no point costs less than: each neuron at its cheapest, whatever the rows say."""
        cheapest = self.by_neuron(self.system.extremes(0.5)[0], np.minimum)
        return self.system.offset + float(cheapest.sum())

    def by_neuron(self, values: Array, function: np.ufunc) -> Array:
        """A value for each variable, combined over each neuron's options. The null's is zero."""
        return self.options.reduce(
            np.append(values, values.dtype.type(0))[self.options.indices], function
        )

    @cached_property
    def is_loose(self) -> Array:
        """Whether each row is left to the search, and not kept by a group."""
        is_loose = np.ones(self.is_packing.size, bool)
        is_loose[self.group_rows] = False
        return is_loose

    @cached_property
    def is_conflict(self) -> Array:
        """Whether each row only keeps single variables from being on together."""
        system, rows = self.system, self.system.rows
        is_conflict = self.is_packing & (system.lower < 1)
        if self.group_rows.size:
            is_conflict &= ~rows.reduce(self.groups.take(rows.indices) >= 0, np.logical_or)
        if (rows.lengths[is_conflict] ** 2.0).sum() > _MOST_RIVALS * rows.values.size:
            is_conflict &= rows.lengths <= _MOST_RIVALS
        return is_conflict

    @cached_property
    def rivals(self) -> Compressed:
        """For each variable, those that the conflict rows keep off while it is on."""
        size, rows = self.system.size, self.system.rows.take(np.flatnonzero(self.is_conflict))
        rivals = Compressed.blank(size, int((rows.lengths.astype(np.intp) ** 2).sum()))
        if rows.height:
            patterns.list_rivals(rows, transposed(rows, size), np.full(size, -1), rivals)
        return rivals.trimmed(size)

    @cached_property
    def columns(self) -> Columns:
        system = self.system
        loose = np.flatnonzero(self.is_loose & (self.group_rows.size > 1))
        is_range = system.lower[loose] < system.upper[loose]
        order = loose[np.lexsort((-system.rows.lengths[loose].astype(np.intp), is_range))]
        return Columns(*_numbered(_pick(system.rows, order, self.groups)[1]))

    def _pieces(self, rows: Array) -> Array:
        """Each group's number, where those that meet in these rows get the same."""
        parents = np.arange(self.group_rows.size)
        patterns.connect(self.system.rows, rows, self.groups, parents)
        return _numbered(parents)[1]

    @cached_property
    def grid(self) -> Grid:
        """The groups as tables whose columns are shared options, or an empty grid."""
        size, count, columns = self.system.size, self.group_rows.size, self.columns
        crossed = np.flatnonzero(columns.of >= 0)
        if crossed.size == 0:
            return Grid.empty()
        tables, crossed_groups = self._pieces(columns.rows), self.groups[crossed]
        column_tables = np.empty(columns.rows.size, np.intp)
        column_tables[columns.of[crossed]] = tables[crossed_groups]
        cell_starts = starts_of(np.bincount(column_tables, minlength=count)[tables] + 1)
        if cell_starts[-1] > _MOST_CELLS * size:
            return Grid.empty()
        labels = np.full(size + 1, -1)
        labels[crossed] = _ranks(column_tables)[columns.of[crossed]] + 1
        labels[size] = 0
        cells = np.full(cell_starts[-1], -1)
        cells[cell_starts[crossed_groups] + labels[crossed]] = crossed
        cells[cell_starts[:-1][self.system.lower[self.group_rows] < 1]] = size
        is_across = self.is_loose.copy()
        is_across[columns.rows] = False
        lines = self._pieces(np.flatnonzero(is_across))
        by_table = np.lexsort((lines, tables))
        table_starts = starts_of(np.bincount(tables))
        return Grid(tables, table_starts, by_table, lines, labels, cell_starts, cells)
