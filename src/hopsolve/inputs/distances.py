"""The distances between cities: from a matrix, a graph, or points and a metric."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Dense, Sparse
from hopsolve.core.limits import check_size
from hopsolve.core.metrics import METRICS
from hopsolve.inputs.graphs import networkx_edges
from hopsolve.inputs.labels import Labels, Numbering, as_labels
from hopsolve.inputs.matrices import as_matrix, check_matrix, is_frame, keyed_values, pairs_of
from hopsolve.inputs.numbers import Scale, as_numbers, check_numbers

_ROWS = 1 << 20  # entries of a matrix that are worked out at a time


class Distances(NamedTuple):
    """`values` is the points, or with no `metric` a matrix. That has zeros on its diagonal, and
    zeros where `is_missing` marks that there is no edge."""

    values: Array
    metric: str | None
    labels: Labels
    scale: Scale  # of single distances; its total is that of as many as there are cities
    is_symmetric: bool = True
    is_missing: Array | None = None

    def between(self, tails: Array, heads: Array) -> Array:
        if self.metric is None:
            return self.values[tails, heads]
        formula = METRICS[self.metric].formula
        lengths = formula(self.values.take(tails, axis=0), self.values.take(heads, axis=0))
        return lengths * (tails != heads)

    def matrix(self) -> Array:
        if self.metric is None:
            return self.values
        size = len(self.values)
        check_size("the matrix of distances", size, size * size)
        cities, matrix, step = np.arange(size), np.empty((size, size)), 1 + _ROWS // (size or 1)
        for first in range(0, size, step):
            matrix[first : first + step] = self.between(cities[first : first + step, None], cities)
        return matrix


def as_distances(distances: Any, points: Any, metric: Any, names: Any) -> Distances:
    if (distances is None) == (points is None):
        raise InputError("give either distances or points")
    if points is None and metric is not None:
        raise InputError("metric says how to measure points, but distances were given")
    stated = _from_matrix(distances) if points is None else from_points(points, metric, "points")
    if names is None:
        return stated
    labels = as_labels(names, "names")
    if len(labels) != len(stated.labels):
        raise InputError(f"names has {len(labels)} labels for {len(stated.labels)} cities")
    return stated._replace(labels=labels)


def from_points(given: Any, metric: Any, argument: str) -> Distances:
    names = {name.lower(): name for name in METRICS}
    name = "euclidean" if metric is None else names.get(str(metric).lower())
    if name is None:
        raise InputError(f"metric={show(metric)} is unknown; choose from {', '.join(METRICS)}")
    labels: Labels | None = None
    if is_frame(given):
        labels = as_labels(given.index, f"the index of {argument}")
    elif isinstance(given, Mapping):
        labels, given = tuple(given), list(given.values())
    points, rule = as_numbers(given, argument).astype(np.float64, copy=False), METRICS[name]
    if points.shape == (0,):
        points = points.reshape(0, rule.axes or 2)
    if points.ndim != 2 or points.shape[1] != (rule.axes or max(points.shape[1], 1)):
        raise InputError(
            f"{argument} must have a row of {rule.axes or 'its'} coordinates for each point, "
            f"but its shape is {points.shape}"
        )
    check_size(argument, len(points))
    cities: Labels = range(len(points)) if labels is None else labels
    check_numbers(points, lambda k: f"a coordinate of {show(cities[k // points.shape[1]])}")
    if name == "great-circle" and (is_wrong := np.abs(points[:, 0]) > 90).any():
        k = int(is_wrong.argmax())
        raise InputError(
            f"{show(cities[k])} has the latitude {points[k, 0]:g}, which is not between -90 and "
            "90; give the latitude first, and then the longitude"
        )
    peak = 4 * rule.radius or float(np.ptp(rule.embed(points), axis=0).sum() if points.size else 0)
    grain = float(rule.shift > 0)
    return Distances(points, name, cities, Scale(len(points) * (peak + grain), peak, grain, grain))


def _listed_edges(given: Any) -> tuple[Sparse, Labels, bool] | None:
    """The edges of a graph, a dict or a sparse matrix, and whether each is two-way."""
    if hasattr(given, "is_directed"):
        return *networkx_edges(given), not given.is_directed()
    if isinstance(given, Mapping):
        numbering = Numbering()
        ends = numbering.positions(pairs_of(given, "distances"), "distances")
        size, values = len(numbering.labels), keyed_values(given, "distances")
        return Sparse(size, ends[::2], ends[1::2], values), numbering.labels, True
    return None


def _from_matrix(given: Any) -> Distances:
    if (listed := _listed_edges(given)) is not None:
        edges, labels, is_two_way = listed
        matrix = _filled(edges, is_two_way)
    else:
        form, own = as_matrix(given, "distances")
        labels = range(form.size) if own is None else own
        if isinstance(form, Dense):
            matrix = form.values
        else:
            is_triangle = (form.rows <= form.columns).all() or (form.rows >= form.columns).all()
            matrix = _filled(form, bool(is_triangle) or form is given)  # a file's list of edges
    np.fill_diagonal(matrix, 0)
    is_missing = matrix == np.inf
    if has_gaps := is_missing.any():
        matrix[is_missing] = 0
    scale = check_matrix(Dense(matrix), labels, "distances")
    is_symmetric = np.array_equal(matrix, matrix.T) and np.array_equal(is_missing, is_missing.T)
    scale = scale._replace(total=len(matrix) * scale.peak)
    return Distances(matrix, None, labels, scale, is_symmetric, is_missing if has_gaps else None)


def _filled(edges: Sparse, is_two_way: bool) -> Floats:
    """With the shortest of parallel edges. A two-way edge stands in for a missing reverse."""
    check_size("distances", edges.size, edges.size**2)
    matrix = np.full((edges.size, edges.size), np.inf)
    with np.errstate(invalid="ignore"):  # a NaN is reported later, by name
        np.minimum.at(matrix, (edges.rows, edges.columns), edges.values)
    if not is_two_way:
        return matrix
    is_listed = np.zeros(matrix.shape, np.bool_)
    is_listed[edges.rows, edges.columns] = True
    return np.where(is_listed, matrix, matrix.T)
