"""Undirected graphs: from networkx, adjacency matrices and lists of edges."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Dense, Form, Sparse
from hopsolve.core.limits import check_size
from hopsolve.inputs.labels import Labels, Numbering
from hopsolve.inputs.matrices import as_matrix, check_matrix, is_keyed, keyed_values, pairs_of
from hopsolve.inputs.numbers import Namer, Scale, as_numbers, as_scalar, check_numbers
from hopsolve.kernels.scanning import fold_symmetric, triangles_used

_ASYMMETRY = 1e-12  # rounding, as in a computed correlation matrix


class Graph(NamedTuple):
    """Each edge stands once in `edges`, in either direction. Loops may be among them."""

    edges: Form
    labels: Labels
    scale: Scale
    is_matrix: bool = False  # in which a zero is no edge

    def links(self) -> Sparse:
        edges = self.edges.sparse()
        if not self.is_matrix or edges.values.all():
            return edges
        is_edge = edges.values != 0
        return Sparse(
            edges.size, edges.rows[is_edge], edges.columns[is_edge], edges.values[is_edge]
        )


def with_node_weights(given: Any, weights: Any) -> tuple[Graph, Array, Scale]:
    """A graph and a weight for each node: from a sequence, a dict, or an attribute of networkx's
    nodes. A dict may add nodes that a list of edges has no way to name."""
    graph = as_graph(given)
    if isinstance(weights, str):
        if not hasattr(given, "nodes"):
            raise InputError(
                f"weights={show(weights)} names an attribute, but graph is not from networkx"
            )
        weights = {node: data[weights] for node, data in given.nodes(data=True) if weights in data}
    if weights is None:
        values = np.ones(len(graph.labels))
    elif is_keyed(weights):
        is_open = (
            isinstance(given, list | tuple | set | frozenset | Mapping) and not graph.is_matrix
        )
        numbering = Numbering(graph.labels)
        numbering.is_open = is_open
        places, stated = (
            numbering.positions(weights.keys(), "weights"),
            keyed_values(weights, "weights"),
        )
        if (size := len(numbering.labels)) > len(graph.labels):
            graph = graph._replace(
                edges=replace(graph.edges.sparse(), size=size), labels=numbering.labels
            )
        if (missing := np.setdiff1d(np.arange(size), places)).size:
            raise InputError(f"weights has no value for the node {show(graph.labels[missing[0]])}")
        values = stated[places.argsort()]
    elif (values := as_numbers(weights, "weights")).shape != (len(graph.labels),):
        raise InputError(
            f"weights has the shape {values.shape}, but there are {len(graph.labels)} nodes"
        )
    return graph, values, check_numbers(values, lambda k: f"weights[{show(graph.labels[k])}]")


def as_graph(given: Any) -> Graph:
    if isinstance(given, Graph):
        return given
    if hasattr(given, "is_directed"):
        return _from_networkx(given)
    if isinstance(given, Mapping):
        pairs_of(given, "graph")
        return _from_tuples([(*pair, weight) for pair, weight in given.items()])
    if not hasattr(given, "shape") and not isinstance(given, Sparse | Dense):
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise InputError(
                "graph must be a networkx graph, an adjacency matrix or a list of edges, "
                f"not {show(given)}; hopsolve.read opens files"
            )
        given = sorted(given, key=repr) if isinstance(given, set | frozenset) else list(given)
        if not given or any(isinstance(item, tuple) for item in given):
            return _from_tuples(given)
    return from_adjacency(*as_matrix(given, "graph"))


def _from_networkx(graph: Any) -> Graph:
    if graph.is_directed():
        raise InputError("graph is directed, but the problem needs an undirected one")
    edges, labels = networkx_edges(graph)
    return Graph(edges, labels, check_matrix(edges, labels, "the weight of edge "))


def networkx_edges(graph: Any) -> tuple[Sparse, Labels]:
    labels = tuple(graph)
    listed = list(iter(graph.edges(data="weight", default=1)))  # the view's len() is a whole pass
    return _entries(listed, Numbering(labels))[0], labels


def _entries(edges: list[Any], numbering: Numbering) -> tuple[Sparse, Array]:
    """The edges, and which of them state a weight."""
    for k, edge in enumerate(edges):
        if not isinstance(edge, tuple) or not 2 <= len(edge) <= 3:
            raise InputError(f"graph[{k}] is {show(edge)}, not a tuple (u, v) or (u, v, weight)")
    ends = numbering.positions([end for edge in edges for end in edge[:2]], "graph")
    stated = [edge[2] if len(edge) == 3 else 1 for edge in edges]
    stated = [item.get("weight", 1) if isinstance(item, dict) else item for item in stated]
    try:
        weights = as_numbers(stated, "graph").reshape(len(edges))
    except ValueError:
        for edge, weight in zip(edges, stated, strict=True):
            as_scalar(weight, f"the weight of edge {show(edge[:2])}")
        raise
    size = len(numbering.labels)
    check_size("graph", size, len(edges))
    is_weighted = np.array([len(edge) == 3 for edge in edges], np.bool_)
    return Sparse(size, ends[::2].copy(), ends[1::2].copy(), weights), is_weighted


def _from_tuples(edges: list[Any]) -> Graph:
    numbering = Numbering()
    entries, is_weighted = _entries(edges, numbering)
    return from_edges(entries, numbering.labels, is_weighted, lambda k: f"graph[{k}]")


def from_edges(entries: Sparse, labels: Labels, is_weighted: Array | bool, name_of: Namer) -> Graph:
    scale = check_matrix(entries, labels, "the weight of edge ")
    proper = entries.rows != entries.columns
    is_weighted = np.broadcast_to(is_weighted, proper.shape) & proper
    return Graph(without_repeats(entries, labels, is_weighted, name_of), labels, scale)


def without_repeats(
    entries: Sparse, labels: Labels, is_weighted: Array, name_of: Namer, ordered: bool = False
) -> Sparse:
    """Each pair once. It may be listed both ways with one weight, or often with none.

    If pairs are `ordered`, the two ways are different pairs.
    """
    rows, columns, values = entries.rows, entries.columns, entries.values
    low, high = (
        (rows, columns) if ordered else (np.minimum(rows, columns), np.maximum(rows, columns))
    )
    keys = low * np.int64(entries.size) + high
    if np.diff(np.sort(keys)).all():
        return entries
    order = (2 * keys + (rows > columns)).argsort(kind="stable")
    repeats = np.flatnonzero(np.diff(keys[order]) == 0)
    first, second = order[repeats], order[repeats + 1]
    clashes = (values[first] != values[second]) | (rows[first] == rows[second])
    clashes &= is_weighted[first] | is_weighted[second]
    if clashes.any():
        k = int(np.where(clashes, np.maximum(first, second), keys.size).argmin())
        a, b = sorted((int(first[k]), int(second[k])))
        raise InputError(
            f"{name_of(b)}: the pair {show(labels[rows[b]])}, {show(labels[columns[b]])} is "
            f"already listed, with the weight {values[a]:g} ({name_of(a)}); keep one or add them"
        )
    keep = np.ones(keys.size, np.bool_)
    keep[second] = False
    return Sparse(entries.size, rows[keep], columns[keep], values[keep])


def from_adjacency(form: Form, labels: Labels | None) -> Graph:
    """A symmetric or a triangular matrix. A dense one is changed in place."""
    labels = range(form.size) if labels is None else labels
    scale = check_matrix(form, labels, "graph")
    if isinstance(form, Dense) and form.stored.dtype.kind == "f":
        i, j = (
            fold_symmetric(form.stored, _ASYMMETRY)
            if all(triangles_used(form.stored))
            else (-1, -1)
        )
    else:
        form, (i, j) = _fold_sparse(form.sparse())
    if i >= 0:
        a, b = show(labels[i]), show(labels[j])
        raise InputError(
            f"graph[{a}, {b}] differs from graph[{b}, {a}]: the problem needs an undirected "
            "graph, whose matrix is symmetric or triangular"
        )
    return Graph(form, labels, scale, is_matrix=True)


def _fold_sparse(form: Sparse) -> tuple[Sparse, tuple[int, int]]:
    rows, columns, values = form.rows, form.columns, form.values
    below = rows > columns
    if not (values[below].any() and values[rows < columns].any()):
        return form, (-1, -1)
    from scipy.sparse import csr_array

    matrix = csr_array((values, (rows, columns)), shape=(form.size, form.size))
    i, j = (abs(matrix - matrix.T) > _ASYMMETRY * abs(matrix)).nonzero()
    upper = Sparse(form.size, rows[~below], columns[~below], values[~below])
    return upper, (int(i[0]), int(j[0])) if i.size else (-1, -1)
