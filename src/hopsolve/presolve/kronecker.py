"""Recognising a quadratic assignment: a permutation whose objective is a Kronecker product."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import CALL, Steps
from hopsolve.kernels.permutations import slice_factors
from hopsolve.presolve.structure import Structure


class Assignment(NamedTuple):
    """The objective is `Σ flow[i,j]·distance[p[i],p[j]] / 2 + Σ linear[i,p[i]]`, with the
    variable `variables[i, p[i]]` on for each item i. There may be spare places."""

    variables: Array
    flow: Floats
    distance: Floats
    linear: Floats


def _is_permutation(structure: Structure) -> bool:
    system, columns, items = structure.system, structure.columns, structure.group_rows.size
    places = columns.rows.size
    return bool(
        1 < items <= places
        and items * places == system.size
        and items + places == system.rows.height
        and (columns.of >= 0).all()
        and (system.lower[structure.group_rows] == 1).all()
        and structure.is_packing.all()
        and (items == places or (system.lower[columns.rows] < 1).all())
    )


def _pivot(structure: Structure) -> Array | None:
    """The two items and the two places of a large entry, from among the longest rows."""
    matrix, items, places = structure.system.matrix, structure.groups, structure.columns.of
    for u in np.argsort(matrix.lengths, kind="stable")[:-9:-1]:
        values = matrix.values[matrix.span(u)]
        others = matrix.indices[matrix.span(u)] if matrix.indices.size else np.arange(values.size)
        sizes = np.abs(values) * ((items[others] != items[u]) & (places[others] != places[u]))
        if sizes.any():
            v = others[sizes.argmax()]
            return np.array([items[u], items[v], places[u], places[v]])
    return None


def find_assignment(structure: Structure) -> Steps[Assignment | None]:
    """Two slices of the matrix give the factors, and a random probe of all of it checks them."""
    system = structure.system
    if system.is_linear or not _is_permutation(structure) or (pivot := _pivot(structure)) is None:
        return None
    count, size = structure.group_rows.size, structure.columns.rows.size
    items, places = structure.groups, structure.columns.of
    variables = np.empty((count, size), np.intp)
    variables[items, places] = np.arange(system.size)
    probe, slices = np.sin(np.arange(1.0, system.size + 1) ** 2), np.zeros((3, size, size))
    total = slice_factors(system.matrix, items, places, pivot, probe, slices)
    yield 40 * CALL + 1.5 * system.matrix.values.size + 2 * size**3
    flow, distance, squares = slices[0, :count, :count], slices[1], slices[2, :count]
    if not flow[pivot[0], pivot[1]]:
        return None
    distance, grid = distance / flow[pivot[0], pivot[1]], probe[variables]
    terms = np.einsum("ij,ja->ia", flow, grid) * np.einsum("ib,ab->ia", grid, distance) / 2
    mismatch = max(np.abs(m - m.T).max() / np.abs(m).max() for m in (flow, distance))
    if mismatch > 1e-7 or abs(terms.sum() - total) > 1e-7 * np.sqrt((terms**2).sum()):
        return None
    linear = system.linear[variables] + system.sign * squares
    return Assignment(variables, system.sign * flow, distance, linear)
