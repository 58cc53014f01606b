"""Colouring a graph."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Block, BlockNames, Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.inputs.graphs import as_graph
from hopsolve.inputs.labels import Numbering
from hopsolve.inputs.matrices import is_keyed
from hopsolve.inputs.numbers import Scale, as_count
from hopsolve.linalg.adjacency import adjacency
from hopsolve.problems.edges import EdgeNames, Joined, broken_edges
from hopsolve.problems.labelled import Labelling, LabelProgram, in_order_of_appearance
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
        one_hot, nodes = self._one_hot()
        size, width, lone = self.size, self.width, np.flatnonzero(self.adjacency.lengths == 0)
        tails, heads = np.append(self.edges.rows, lone), np.append(self.edges.columns, lone)
        ends = np.column_stack([tails, heads, np.full(tails.size, size)])
        columns = (ends[:, None] * width + np.arange(width)[:, None]).ravel()
        terms = np.column_stack([np.ones(tails.size), tails != heads, -np.ones(tails.size)]).repeat(
            width, axis=0
        )
        count = len(terms)
        apart = Compressed.of(count, np.arange(3 * count) // 3, columns, terms.ravel()).tidied()
        rows = Constraints(
            Compressed.stacked([one_hot, apart]),
            lower=np.repeat([1, -np.inf], [size, count]),
            upper=np.repeat([1.0, 0.0], [size, count]),
            costs=np.full(size + count, np.inf),
            names=Joined(BlockNames([nodes]), EdgeNames("edge", self.names, tails, heads, width)),
        )
        names = BlockNames([Block("x", (self.names, range(width))), Block("used", (range(width),))])
        return LabelProgram(
            self, None, np.repeat([0, 1], [size * width, width]), constraints=rows, names=names
        )
