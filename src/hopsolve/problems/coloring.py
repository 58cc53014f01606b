"""Colouring a graph."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Block, BlockNames
from hopsolve.core.errors import InputError, show
from hopsolve.inputs.graphs import as_graph
from hopsolve.inputs.labels import Numbering
from hopsolve.inputs.matrices import is_keyed
from hopsolve.inputs.numbers import Scale, as_count
from hopsolve.linalg.adjacency import adjacency
from hopsolve.problems.derived import Derived, Rows
from hopsolve.problems.edges import EdgeNames, broken_edges
from hopsolve.problems.labelled import Labelling, in_order_of_appearance
from hopsolve.problems.program import Program


class Coloring(Labelling):
    """Give joined nodes different colours: as few as possible, or any number up to `colors`.

    `graph` is as for `MaxCut`; loops mean nothing. An answer maps each node to a colour from 0,
    and the objective is the number of colours used.

    >>> Coloring([(1, 2), (2, 3)]).objective({1: "red", 2: "blue", 3: "red"})
    2.0
    """

    kind = "coloring"
    colors: int | None

    def __init__(self, graph: Any, colors: int | None = None) -> None:
        stated = as_graph(graph)
        super().__init__(stated.links(), stated.labels)
        count = None if colors is None else as_count(colors, "colors", 1)
        self.__dict__.update(colors=count, goal=count)

    @cached_property
    def adjacency(self) -> Compressed:
        return adjacency(self.size, self.edges.rows, self.edges.columns)

    @cached_property
    def width(self) -> int:
        enough = int(self.adjacency.lengths.max(initial=0)) + 1 if self.size else 0
        return enough if self.colors is None else min(self.colors, self.size)

    @property
    def bit_count(self) -> int:
        """After the nodes' rows, a bit for each colour says whether it is used."""
        return (self.size + 1) * self.width

    @property
    def scale(self) -> Scale:
        return Scale(self.size, 1, 1, 1)

    def _from_labels(self, given: Any, argument: str) -> Array:
        if is_keyed(given):
            given = dict(
                zip(
                    given.keys(),
                    Numbering().positions((c for _, c in given.items()), argument),
                    strict=True,
                )
            )
        elif np.iterable(given) and not isinstance(given, set | frozenset | str):
            given = Numbering().positions(given, argument)
        else:
            raise InputError(f"{argument} must give each node a colour, not {show(given)}")
        return in_order_of_appearance(self._listed(given, argument))

    def decoded(self, bits: Array) -> Array:
        return in_order_of_appearance(super().decoded(bits))

    def encoded(self, state: Array) -> Array:
        bits = super().encoded(state)
        bits[self.size * self.width + np.minimum(state, self.width - 1)] = 1
        return bits

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        tails, heads, used = (
            self.edges.rows,
            self.edges.columns,
            np.count_nonzero(np.bincount(state)),
        )
        violations = broken_edges(self.names, tails, heads, state.take(tails) == state.take(heads))
        if self.colors is not None and used > self.colors:
            violations["colors"] = float(used - self.colors)
        return float(used), violations

    def program(self) -> Program:
        """Two joined nodes, or one without neighbours, have a colour at most as often as it is
        used."""
        one_hot = self._one_hot()
        size, width, lone = self.size, self.width, np.flatnonzero(self.adjacency.lengths == 0)
        tails, heads = np.append(self.edges.rows, lone), np.append(self.edges.columns, lone)
        ends = np.column_stack([tails, heads, np.full(tails.size, size)])
        terms = np.column_stack([np.ones(tails.size), tails != heads, -np.ones(tails.size)])
        owners = np.arange(tails.size * width).reshape(tails.size, width, 1)
        columns = ends[:, None] * width + np.arange(width)[:, None]
        row_names = EdgeNames("edge", self.names, tails, heads, width)
        apart = Rows(row_names, owners, columns, -np.inf, 0, terms[:, None])
        names = BlockNames([Block("x", (self.names, range(width))), Block("used", (range(width),))])
        linear = np.repeat([0.0, 1.0], [size * width, width])
        return Derived(self, names, [one_hot, apart], None, linear)
