"""Recognising a quadratic assignment: a permutation whose objective is a Kronecker product."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.steps import CALL, Steps
from hopsolve.kernels.permutations import slice_factors
from hopsolve.linalg.factors import Factors
from hopsolve.linalg.spectra import probe_of
from hopsolve.presolve.structure import Structure

_PIVOTS = 5  # that are tried, in search of one that shows both terms


class Assignment(NamedTuple):
    """The variable `variables[i, p[i]]` is on for each item i. There may be spare places."""

    variables: Array
    factors: Factors

    def bits(self, places: Array) -> Array:
        bits = np.zeros(self.variables.size, np.int8)
        bits[self.variables[np.arange(places.size), places]] = 1
        return bits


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
    probe = probe_of(system.size)
    for attempt in range(_PIVOTS):
        slices = np.zeros((3, size, size))
        total = slice_factors(system.matrix, items, places, pivot, probe, slices)
        yield 40 * CALL + 1.5 * system.matrix.values.size + 4 * size**3
        flows, distances = _halves(slices[0, :count, :count]), _halves(slices[1])
        weights = flows[:, pivot[0], pivot[1]]
        is_shown = np.abs(weights) > 1e-9 * np.abs(weights).max()
        flow, distance = flows[is_shown], distances[is_shown] / weights[is_shown, None, None]
        grid = probe[variables]
        terms = np.einsum("tij,ja->tia", flow, grid) * np.einsum("ib,tba->tia", grid, distance) / 2
        if is_shown[0] and abs(terms.sum() - total) <= 1e-7 * np.sqrt((terms**2).sum()):
            linear = system.linear[variables] + system.sign * slices[2, :count]
            return Assignment(variables, Factors(system.sign * flow, distance, linear))
        if is_shown.all():
            break
        for k, halves in (
            (0, flows),
            (2, distances),
        ):  # to where both halves are large, or elsewhere
            sizes = np.abs(halves[0] * halves[1])
            ranked = (sizes if sizes.any() else np.abs(halves[0])).argsort(axis=None)
            rank = -1 if sizes.any() else -(3 + 2 * attempt) % ranked.size
            pivot[k : k + 2] = divmod(ranked[rank], len(sizes))
    return None


def _halves(matrix: Array) -> Array:
    """The symmetric part and the antisymmetric one."""
    return np.array([matrix + matrix.T, matrix - matrix.T]) / 2
