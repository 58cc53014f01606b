"""Quadratic assignment, and matching two graphs."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Dense, Form, Kronecker
from hopsolve.core.limits import check_size
from hopsolve.inputs.distances import from_points
from hopsolve.inputs.graphs import as_graph
from hopsolve.inputs.labels import Labels, Numbering
from hopsolve.inputs.matrices import as_matrix, check_matrix, is_frame, is_keyed
from hopsolve.inputs.numbers import Scale, as_numbers, check_numbers, scale_of
from hopsolve.problems.derived import Derived, Rows
from hopsolve.problems.placement import Placement
from hopsolve.problems.program import Program


class Products(NamedTuple):
    """`Σ flow[i,j]·distance[p[i],p[j]] + Σ linear[i,p[i]] + offset`, as it was stated."""

    flow: Array
    distance: Array
    linear: Array | None = None
    offset: float = 0.0


def _square(form: Form, argument: str) -> Array:
    if isinstance(form, Dense):
        return form.values
    check_size(argument, form.size, form.size**2)
    matrix = np.zeros((form.size, form.size), form.values.dtype)
    np.add.at(matrix, (form.rows, form.columns), form.values)
    return matrix


def _factor(given: Any, argument: str) -> tuple[Array, Labels, Scale]:
    form, labels = as_matrix(given, argument)
    labels = range(form.size) if labels is None else labels
    scale, matrix = check_matrix(form, labels, argument), _square(form, argument)
    matrix.flags.writeable = False
    return matrix, labels, scale


def _product_scale(a: Scale, b: Scale) -> Scale:
    """Its peak is that of the factors, which are what exact sums take in."""
    total = min(a.total * b.peak, b.total * a.peak)
    return Scale(total, max(a.peak, b.peak), a.least * b.least, a.grain * b.grain)


class Layout(Placement):
    """A placement whose objective is a Kronecker product."""

    products: Products
    fixed: Array = np.empty((0, 2), np.int32)  # pairs of an item and its place

    def program(self) -> Program:
        flow, distance, linear, offset = self.products
        items, places = self.fixed.T.astype(np.intp)
        names = [f"fixed[{self.items[item]}]" for item in items]
        pins = Rows(names, np.arange(items.size), items * self.width + places, 1, 1)
        rows, costs = [*self._matching_rows(), pins], None if linear is None else linear.ravel()
        return Derived(self, self._bit_names(), rows, Kronecker(flow, distance), costs, offset)


class QuadraticAssignment(Layout):
    """Give each facility a place, to minimise `Σ flow[i,j]·distance[p[i],p[j]] + Σ linear[i,p[i]]`.

    Neither matrix need be symmetric, diagonals count, and there may be more places than facilities.
    `fixed` is a dict from facilities to their places. An answer is the array `p`, which counts
    from 0 in the order of the matrices.

    >>> QuadraticAssignment([[0, 2], [1, 0]], [[0, 5], [3, 0]]).objective([1, 0])
    11.0
    """

    kind = "quadratic-assignment"
    axes = "facility", "place"

    def __init__(self, flow: Any, distance: Any, *, linear: Any = None, fixed: Any = None) -> None:
        flow, items, flow_scale = _factor(flow, "flow")
        distance, places, distance_scale = _factor(distance, "distance")
        if len(items) > len(places):
            raise InputError(
                f"flow has {len(items)} facilities, but distance has only {len(places)} places"
            )
        scale = _product_scale(flow_scale, distance_scale)
        if linear is not None:
            if is_frame(linear) and (set(linear.index), set(linear)) == (set(items), set(places)):
                linear = linear.loc[list(items), list(places)]
            linear = as_numbers(linear.toarray() if hasattr(linear, "tocoo") else linear, "linear")
            if linear.shape != (shape := (len(items), len(places))):
                raise InputError(f"linear must have the shape {shape}, not {linear.shape}")
            own = check_numbers(linear, lambda k: f"linear{list(divmod(k, len(places)))}")
            scale = scale.joined(own._replace(total=own.peak * len(items)))
            linear.flags.writeable = False
        super().__init__(items, places, scale, products=Products(flow, distance, linear))
        if fixed is not None:
            self.__dict__["fixed"] = self._pins(fixed)

    def _pins(self, fixed: Any) -> Array:
        if not is_keyed(fixed):
            raise InputError(f"fixed must be a dict from facilities to places, not {show(fixed)}")
        state = self.state(fixed, "fixed")
        items = np.flatnonzero(state >= 0)
        if (counts := np.bincount(state[items])).max(initial=0) > 1:
            a, b = (show(self.items[k]) for k in np.flatnonzero(state == counts.argmax())[:2])
            place = show(self.places[int(counts.argmax())])
            raise InputError(f"fixed puts the facilities {a} and {b} both in the place {place}")
        return np.column_stack([items, state[items]])

    @property
    def summary(self) -> str:
        return f"{self.size:,} facilities, {self.width:,} places"

    @property
    def flow(self) -> Array:
        return self.products.flow

    @property
    def distance(self) -> Array:
        return self.products.distance

    def _from_list(self, given: Any, argument: str) -> Array:
        if len(given) == self.size and not all(isinstance(place, str) for place in given):
            numbers = Numbering(range(self.width), f"a place from 0 to {self.width - 1}")
            return numbers.positions(np.array(given, object).tolist(), argument).astype(np.int32)
        return super()._from_list(given, argument)

    def blank(self) -> Array:
        state, (items, places) = np.full(self.size, -1, np.int32), self.fixed.T
        state[items] = places
        state[state < 0] = np.setdiff1d(np.arange(self.width), places)[: self.size - items.size]
        return state

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        flow, distance, linear, _ = self.products
        items, violations = np.flatnonzero(state >= 0), self._broken(state)
        places = state[items]
        if items.size < self.size:
            flow = flow[np.ix_(items, items)]
        terms = [flow.ravel()], [distance.take(places, axis=0).take(places, axis=1).ravel()]
        if linear is not None:
            terms[0].append(linear[items, places])
            terms[1].append(np.ones(items.size, distance.dtype))
        for item, place in self.fixed.tolist():
            if state[item] != place:
                violations[f"fixed[{self.items[item]}]"] = 1.0
        return self._sum(*map(_joined, terms)), violations

    def answer(self, state: Array) -> Array:
        return state.astype(np.intp)


def _joined(parts: list[Array]) -> Array:
    """Without rounding integers that are beyond float64."""
    if len(parts) == 1:
        return parts[0]
    is_mixed = parts[0].dtype != parts[1].dtype
    return np.concatenate([part.astype(object) for part in parts] if is_mixed else parts)


class GraphMatching(Layout):
    """Match the nodes of two weighted graphs so that their adjacency matrices differ least.

    The objective is the sum of the squared differences, over ordered pairs of nodes. Graphs are as
    for `MaxCut`; the smaller one is thought of as filled up with nodes that have no edges. An
    answer maps nodes of `a` to nodes of `b`.

    >>> GraphMatching([(1, 2, 5.0)], [("x", "y", 4.0)]).objective({1: "y", 2: "x"})
    2.0
    """

    kind = "graph-matching"
    axes = "node", "match"
    is_listed = False
    matrices: tuple[Floats, Floats]
    points: tuple[Floats, Floats] | None = None

    def __init__(self, a: Any, b: Any) -> None:
        graphs = as_graph(a), as_graph(b)
        halves = [_square(graph.edges, "a graph").astype(float) for graph in graphs]
        matrices = [half + half.T - np.diag(half.diagonal()) for half in halves]
        self._join(matrices, [graph.labels for graph in graphs])

    def _join(self, matrices: list[Floats], labels: list[Labels]) -> None:
        both = scale_of(matrices[0]).joined(scale_of(matrices[1]))
        scale = _product_scale(both, both._replace(total=2 * both.total, peak=2 * both.peak))
        Placement.__init__(self, labels[0], labels[1], scale, matrices=tuple(matrices))

    @classmethod
    def from_points(cls, a: Any, b: Any) -> GraphMatching:
        """Match two patterns of as many dots, whatever their shift, rotation, mirroring and scale.

        The weights are the distances between the dots, divided by their root mean square.
        """
        patterns = from_points(a, None, "a"), from_points(b, None, "b")
        if len({len(pattern.labels) for pattern in patterns}) > 1:
            counts = " and ".join(str(len(pattern.labels)) for pattern in patterns)
            raise InputError(f"the patterns must have as many dots, but a and b have {counts}")
        matrices = [pattern.matrix() for pattern in patterns]
        pairs = max(matrices[0].size - len(matrices[0]), 1)
        matrices = [matrix / (np.sqrt((matrix**2).sum() / pairs) or 1) for matrix in matrices]
        problem = cls.__new__(cls)
        problem._join(matrices, [pattern.labels for pattern in patterns])
        problem.__dict__["points"] = tuple(pattern.values for pattern in patterns)
        return problem

    @cached_property
    def products(self) -> Products:  # type: ignore[override]
        a, b = self.matrices
        return Products(-2 * a, b, None, float((a**2).sum() + (b**2).sum()))

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        (a, b), items = self.matrices, np.flatnonzero(state >= 0)
        here, there = np.ix_(items, items), np.ix_(state[items], state[items])
        gaps, rest = a.copy(), b.copy()
        gaps[here] -= b[there]
        rest[there] = 0
        terms = np.append(gaps, rest)
        return self._sum(terms, terms), self._broken(state)
