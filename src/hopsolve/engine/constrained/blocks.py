"""Tying groups that keep together in several good states into blocks, which then move as one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.compressed import Compressed
from hopsolve.kernels import patterns
from hopsolve.linalg.system import System
from hopsolve.presolve.couplings import Couplings
from hopsolve.presolve.structure import Structure


def has_blocks(structure: Structure, couplings: Couplings) -> bool:
    """Whether groups share all their options, and some attract each other."""
    grid, matrix = structure.grid, couplings.matrix
    is_table = grid.table_starts.size == 2 and (grid.labels >= 0).all()
    is_roomy = structure.group_rows.size > structure.columns.rows.size
    return bool(is_table and is_roomy and matrix.indices.size and matrix.values.min() < 0)


def ties(structure: Structure, couplings: Couplings, states: list[Bits]) -> Array:
    """For each variable, the number of the one that stands for it. A block is a connected set of
    groups that attract each other and that share a label in every state."""
    grid, groups, count = structure.grid, structure.groups, structure.group_rows.size
    labels = np.zeros((len(states), count), np.intp)
    for own, bits in zip(labels, states, strict=True):
        own[groups[bits == 1]] = grid.labels[:-1][bits == 1]
    on = np.flatnonzero(states[0])
    near = couplings.matrix.take(on)
    ends = np.array([on[near.owners()], near.indices])
    is_tied = (near.values < 0) & (states[0][near.indices] == 1)
    is_tied &= (labels[:, groups[ends[0]]] == labels[:, groups[ends[1]]]).all(axis=0)
    pairs, parents = ends[:, is_tied].T.ravel(), np.arange(count)
    links = Compressed.of(pairs.size // 2, np.arange(pairs.size) // 2, pairs, pairs)
    patterns.connect(links, np.arange(links.height), groups, parents)
    return np.unique(parents[groups] * grid.cells.size + grid.labels[:-1], return_inverse=True)[1]


def tied(system: System, places: Array) -> System:
    """The system over the variables that stand for the others. A block with a label that one of
    its groups lacks breaks that group's row, and so is ruled out."""
    size, matrix = int(places.max()) + 1, system.matrix
    products = Compressed.of(size, places[matrix.owners()], places[matrix.indices], matrix.values)
    linear, rows = np.bincount(places, system.linear, size), system.rows.renumbered(places)
    return replace(
        system, matrix=products.tidied(), linear=linear.astype(float), rows=rows.tidied()
    )
