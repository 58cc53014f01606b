"""Cliques, independent sets and vertex covers."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Constraints
from hopsolve.core.errors import InputError
from hopsolve.core.forms import Sparse
from hopsolve.core.protocols import Sense
from hopsolve.inputs.graphs import with_node_weights
from hopsolve.inputs.matrices import Terms
from hopsolve.linalg.adjacency import adjacency, complement
from hopsolve.problems.binary import NodeSet
from hopsolve.problems.edges import EdgeNames, broken_edges
from hopsolve.problems.program import Program

_MOST_PAIRS = 50_000_000  # that a clique's program keeps apart


class _WeightedSet(NodeSet):
    _sense: ClassVar[Sense] = "max"
    edges: Sparse

    def __init__(self, graph: Any, weights: Any = None) -> None:
        stated, values, scale = with_node_weights(graph, weights)
        none = np.empty(0, np.intp)
        products = Sparse(values.size, none, none, np.empty(0))
        super().__init__(Terms(products, values, stated.labels, scale), 0.0, self._sense)
        self.__dict__["edges"] = stated.links()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.size:,} nodes, {self.edges.values.size:,} edges>"

    @property
    def weights(self) -> Array:
        """Of the nodes."""
        return self._vector()

    @cached_property
    def adjacency(self) -> Compressed:
        return adjacency(self.size, self.edges.rows, self.edges.columns)

    @cached_property
    def is_looped(self) -> Array:
        loops = self.edges.rows[self.edges.rows == self.edges.columns]
        return np.bincount(loops, minlength=self.size) > 0

    def _pair_program(
        self, tails: Array, heads: Array, word: str, lower: float, upper: float
    ) -> Program:
        ends, count = np.column_stack([tails, heads]).ravel(), tails.size
        rows = Compressed.of(count, np.arange(2 * count) // 2, ends, np.ones(2 * count)).tidied()
        sides = np.full(count, lower), np.full(count, upper), np.full(count, np.inf)
        stated = Constraints(rows, *sides, EdgeNames(word, self.names, tails, heads))
        return Program(None, self.weights, constraints=stated, sense=self.sense, names=self.names)

    @abstractmethod
    def _violations(self, state: Array) -> dict[str, float]: ...

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        return self._total(state), self._violations(state)


class IndependentSet(_WeightedSet):
    """The heaviest set of nodes of which no two are joined. A node with a loop is never in it.

    `graph` is as for `MaxCut`. `weights` has one for each node: a sequence, a dict, or the name of
    an attribute of a networkx graph's nodes. By default all are 1.

    >>> IndependentSet([("a", "b"), ("b", "c")]).violations({"a", "b"})
    {'edge[a,b]': 1.0}
    """

    kind = "independent-set"

    def _violations(self, state: Array) -> dict[str, float]:
        tails, heads = self.edges.rows, self.edges.columns
        return broken_edges(self.names, tails, heads, state.take(tails) & state.take(heads))

    def program(self) -> Program:
        return self._pair_program(self.edges.rows, self.edges.columns, "edge", -np.inf, 1)


class VertexCover(_WeightedSet):
    """The lightest set of nodes that touches every edge. A node with a loop is always in it.

    The arguments are as for `IndependentSet`.
    """

    kind = "vertex-cover"
    _sense = "min"

    def blank(self) -> Bits:
        return np.ones(self.size, np.int8)

    def _violations(self, state: Array) -> dict[str, float]:
        tails, heads = self.edges.rows, self.edges.columns
        return broken_edges(self.names, tails, heads, (state.take(tails) | state.take(heads)) ^ 1)

    def program(self) -> Program:
        return self._pair_program(self.edges.rows, self.edges.columns, "edge", 1, np.inf)


class Clique(_WeightedSet):
    """The heaviest set of nodes of which every two are joined. Loops mean nothing.

    The arguments are as for `IndependentSet`. A violation says how many of the other nodes of the
    set a node is not joined to.
    """

    kind = "clique"

    def _violations(self, state: Array) -> dict[str, float]:
        nodes = np.flatnonzero(state)
        missing = nodes.size - 1 - self.adjacency.take(nodes).times(state)
        pairs = zip(nodes[missing > 0].tolist(), missing[missing > 0].tolist(), strict=True)
        return {f"node[{self.names[node]}]": count for node, count in pairs}

    def program(self) -> Program:
        pairs = (self.size * (self.size - 1) - self.adjacency.indices.size) // 2
        if pairs > _MOST_PAIRS:
            raise InputError(
                f"as a program this clique needs {pairs:,} rows, past the limit of "
                f"{_MOST_PAIRS:,}; method='auto' does without one"
            )
        apart = complement(self.adjacency)
        apart = apart.keep(apart.owners() < apart.indices)
        return self._pair_program(apart.owners(), apart.indices, "pair", -np.inf, 1)
