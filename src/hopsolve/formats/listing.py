"""What a matrix or graph file lists, before it is taken as a problem, and the way back."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.core.errors import InputError
from hopsolve.core.forms import Form, Sparse
from hopsolve.formats.notes import unless_counted
from hopsolve.formats.table import Table
from hopsolve.inputs.graphs import Graph, from_adjacency, from_edges, without_repeats
from hopsolve.inputs.labels import Labels
from hopsolve.inputs.numbers import Namer
from hopsolve.problems.coloring import Coloring
from hopsolve.problems.ising import Ising
from hopsolve.problems.maxcut import MaxCut
from hopsolve.problems.partition import Partition
from hopsolve.problems.program import Program
from hopsolve.problems.stated import Stated

# Terms count once each; a triangle stands for a symmetric matrix; a matrix is whole.
Layout = Literal["terms", "triangle", "matrix"]


class Listing(NamedTuple):
    form: Form
    labels: Labels
    layout: Layout
    line_of: Namer
    is_weighted: bool = True
    weights: Array | None = None  # of the nodes

    def _graph(self) -> Graph:
        if self.layout == "matrix":
            return from_adjacency(self._as_written(), self.labels)
        graph = from_edges(self.form.sparse(), self.labels, self.is_weighted, self.line_of)
        return graph._replace(is_matrix=self.layout == "triangle")

    def as_max_cut(self) -> MaxCut:
        return MaxCut(self._graph())

    def as_coloring(self, **options: Any) -> Coloring:
        return Coloring(self._graph(), **options)

    def as_weighted(self, kind: Callable[..., Stated], **options: Any) -> Stated:
        """A problem on a graph that takes the nodes' weights."""
        return kind(self._graph(), **{"weights": self.weights, **options})

    def as_route(self, kind: Callable[..., Stated], **options: Any) -> Stated:
        """A pair that an edge list has one way only is a two-way edge."""
        form = self.form if self.layout == "triangle" else self._as_written()
        return kind(form, **{"names": self.labels, **options})

    def as_qubo(self, **options: Any) -> Program:
        return Program(self._as_written(), **{"names": self.labels, **options})

    def as_ising(self, **options: Any) -> Ising:
        """The diagonal holds the fields."""
        form = self._as_written()
        return Ising(form.diagonal(), form.off_diagonal(), **{"names": self.labels, **options})

    def _as_written(self) -> Form:
        form = self.form
        if not isinstance(form, Sparse):
            return form
        is_weighted = np.full(form.values.size, self.is_weighted)
        is_triangle = self.layout == "triangle"
        form = without_repeats(
            form, self.labels, is_weighted, self.line_of, ordered=not is_triangle
        )
        if not is_triangle:
            return form
        values = np.where(form.rows == form.columns, form.values, 2 * form.values)
        return Sparse(form.size, form.rows, form.columns, values)


def coordinates(
    table: Table, header: int, size: int, count: int, base: int, layout: Layout, width: int = 3
) -> Listing:
    """The `count` rows of `i j value`, or of `i j` alone, that follow a header."""
    table.check_size(header, size, count)
    first = header + 1
    block = table.numbers(first, width, "'i j value'" if width == 3 else "'i j'")
    table.check_count(header, count, "entries")
    rows, columns = table.indices(block[:, :2], first, base, size)
    values = block[:, 2].copy() if width == 3 else np.ones(count)
    form = Sparse(size, rows, columns, values)
    return Listing(
        form, range(base, base + size), layout, lambda k: table.line(first + k), width == 3
    )


class Draft(NamedTuple):
    """A problem as an upper triangle of terms, its linear part on the diagonal, to be written."""

    kind: str
    terms: Sparse
    labels: Labels
    facts: dict[str, Any]  # what else its class takes, where that is not the default

    @classmethod
    def of_graph(cls, problem: Any) -> Draft:
        """Of a clique, a set, a cover, a colouring or a partition."""
        edges, is_cut = problem.edges, isinstance(problem, Partition)
        ends = np.minimum(edges.rows, edges.columns), np.maximum(edges.rows, edges.columns)
        upper = Compressed.of(
            edges.size, *ends, edges.values if is_cut else np.ones(ends[0].size)
        ).tidied()
        values = upper.values if is_cut else np.ones(upper.values.size)
        facts: dict[str, Any] = {}
        if isinstance(problem, Coloring):
            facts = {} if problem.colors is None else {"colors": problem.colors}
        elif (problem.weights != 1).any():
            facts["weights"] = problem.weights.tolist()
        if is_cut:
            shares = (
                {"parts": problem.parts}
                if (problem.sizes == 1).all()
                else {"sizes": problem.sizes.tolist()}
            )
            facts |= {**shares, "imbalance": problem.imbalance}
        terms = Sparse(edges.size, upper.owners(), upper.indices.astype(np.intp), values)
        return cls(problem.kind, terms, problem.names, facts)

    @classmethod
    def of(cls, problem: Stated) -> Draft:
        from scipy.sparse import coo_array

        if not isinstance(problem, Program | Ising | MaxCut):
            return cls.of_graph(problem)
        entries, offset = problem.form.off_diagonal().sparse(), problem.offset
        diagonal = np.zeros(problem.size)
        if isinstance(problem, Program):
            diagonal = problem.form.diagonal() + problem.linear
        elif isinstance(problem, Ising):
            diagonal, offset = problem.h, offset + float(problem.form.diagonal().sum())
        if not problem.fits_float64:
            raise InputError("the problem has integers beyond 2**53, which a file would round")
        places = np.arange(problem.size)
        rows = np.concatenate([np.minimum(entries.rows, entries.columns), places])
        columns = np.concatenate([np.maximum(entries.rows, entries.columns), places])
        values = np.concatenate([entries.values, diagonal])
        upper = coo_array((values, (rows, columns)), shape=(problem.size,) * 2).tocsr()
        upper.eliminate_zeros()
        terms = upper.tocoo()
        facts: dict[str, Any] = {"offset": offset} if offset else {}
        if isinstance(problem, Program) and problem.sense == "max":
            facts["sense"] = "max"
        return cls(
            problem.kind,
            Sparse(problem.size, terms.row, terms.col, terms.data),
            problem.names,
            facts,
        )

    def numbered_facts(self, implied_kind: str | None = None) -> dict[str, Any]:
        """What the note of a format that numbers its variables must say."""
        facts = (
            dict(self.facts) if self.kind == implied_kind else {"problem": self.kind, **self.facts}
        )
        return facts | unless_counted("names", self.labels, 0, 1)


def number_texts(values: Array) -> list[str]:
    """The shortest text that reads back as each number."""
    if (np.abs(values) < 1e15).all() and (values == np.rint(values)).all():
        return list(map(str, values.astype(np.int64).tolist()))
    return [repr(value).removesuffix(".0") for value in values.tolist()]


def entry_lines(rows: Array, columns: Array, values: Array, base: int) -> Iterator[str]:
    line: Callable[..., str] = "{} {} {}".format
    return map(line, (rows + base).tolist(), (columns + base).tolist(), number_texts(values))
