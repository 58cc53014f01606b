"""The maximum cut of a graph."""

from __future__ import annotations

from typing import Any

from hopsolve.core.arrays import Bits
from hopsolve.core.forms import Sparse, exact_product
from hopsolve.inputs.graphs import as_graph
from hopsolve.inputs.matrices import Terms
from hopsolve.linalg.folded import network_of
from hopsolve.linalg.network import Network
from hopsolve.problems.binary import NodeSet
from hopsolve.problems.program import Program


class MaxCut(NodeSet):
    """Split the nodes in two so that the edges between the sides weigh as much as possible.

    `graph` is a networkx graph, a symmetric or triangular adjacency matrix, or a list of tuples
    `(u, v)` or `(u, v, weight)`. An answer is the set of nodes on one side.

    >>> MaxCut([("a", "b", 2), ("b", "c", 3), ("a", "c", 1)]).objective({"b"})
    5.0
    """

    kind = "max-cut"
    mirrored = True

    def __init__(self, graph: Any) -> None:
        edges, labels, scale, _ = as_graph(graph)
        super().__init__(Terms(edges, None, labels, scale), 0.0, "max")

    @property
    def weights(self) -> Any:
        """A matrix with each edge once: a read-only array or a CSR array."""
        return self._matrix()

    @property
    def edges(self) -> Sparse:
        return self.form.sparse()

    def _value(self, x: Bits) -> float:
        return self.form.cut(x)

    def _whole_value(self, x: Bits) -> int:
        return exact_product(self.form, x, 1 - x) + exact_product(self.form, 1 - x, x)

    def network(self) -> Network:
        return network_of(self.form, 1.0, None, False, 0.0)

    def program(self) -> Program:
        return Program(self.form.scaled(-2), self.form.margins(), sense="max", names=self.names)
