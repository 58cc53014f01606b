"""The size of a program, the range of its numbers, and what its rows say."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.forms import Dense, Form, Kronecker, Sparse
from hopsolve.linalg.system import System
from hopsolve.presolve.structure import Structure
from hopsolve.problems.program import Program

Range = tuple[float, float] | None


@dataclass(frozen=True)
class Outline:
    """Of the problem's `program()`. A range is the least and the largest size of its nonzeros."""

    variables: int
    rows: int
    equalities: int
    soft_rows: int
    row_entries: int
    products: int  # pairs of variables that the objective multiplies
    density: float  # their share of all pairs
    product_range: Range
    linear_range: Range
    row_range: Range

    @classmethod
    def of(cls, program: Program) -> Outline:
        size, stated, (count, extent) = program.size, program.rows, _products(program.form)
        return cls(
            variables=size,
            rows=len(stated),
            equalities=int(np.count_nonzero(stated.lower == stated.upper)),
            soft_rows=int(stated.is_soft.sum()),
            row_entries=stated.rows.values.size,
            products=count,
            density=2 * count / max(size * (size - 1), 1),
            product_range=extent,
            linear_range=_range(program.linear + program.form.diagonal()),
            row_range=_range(stated.rows.values),
        )


def _range(values: Array) -> Range:
    sizes = np.abs(values[values != 0].astype(float))
    return (float(sizes.min()), float(sizes.max())) if sizes.size else None


def _products(form: Form) -> tuple[int, Range]:
    """A Kronecker product is not written out, so its range is that of its terms as stated."""
    if isinstance(form, Kronecker):
        (a, b), ranges = (form.left != 0, form.right != 0), (_range(form.left), _range(form.right))
        both = int((a & a.T).sum()) * int((b & b.T).sum())
        count = (2 * int(a.sum()) * int(b.sum()) - both - int(a.trace()) * int(b.trace())) // 2
        if ranges[0] is None or ranges[1] is None:
            return 0, None
        return count, (ranges[0][0] * ranges[1][0], ranges[0][1] * ranges[1][1])
    if isinstance(form, Dense):
        values = np.triu(np.add(form.values, form.values.T, dtype=float), 1)
    else:
        pairs = form.off_diagonal()
        ends = np.minimum(pairs.rows, pairs.columns), np.maximum(pairs.rows, pairs.columns)
        values = Sparse(form.size, *ends, pairs.values).compressed().tidied().values
    return int(np.count_nonzero(values)), _range(values)


def entries_of(problem: Any) -> float:
    """About how many numbers its `program()` holds, without making that."""
    bits, edges = getattr(problem, "bit_count", problem.size), getattr(problem, "edges", None)
    if problem.kind == "clique":
        return float(bits) ** 2
    if edges is not None:
        return 3.0 * bits + 2.0 * edges.values.size * bits / max(problem.size, 1)
    if not hasattr(problem, "form"):
        missing = getattr(getattr(problem, "lengths", None), "is_missing", None)
        return 5.0 * bits + (0 if missing is None else 2.0 * problem.size * missing.sum())
    form = problem.form
    count = 0 if isinstance(form, Kronecker) else form.values.size
    count /= 4 if isinstance(form, Dense) else 1  # which has no indices
    return 3.0 * bits + count + problem.rows.rows.values.size


def structure_of(program: Program) -> list[str]:
    """In words."""
    found, size, stated = [], program.size, program.rows
    if isinstance(form := program.form, Kronecker):
        found.append(f"a Kronecker product of {len(form.left):,} by {len(form.right):,}")
    if not stated:
        return found
    none = np.empty(0, np.intp)
    structure = Structure.of(System.of(Sparse(size, none, none, none), np.zeros(size), 1, stated))
    groups, crossing = structure.group_rows.size, structure.columns.rows.size
    is_other = structure.is_loose & ~structure.is_conflict
    is_other[structure.columns.rows] = False
    grouped = size - structure.singles.size
    counts = {
        f"disjoint groups with at most one variable on, over {grouped:,} variables": groups,
        "disjoint rows across them, as in a grid": crossing,
        "rows that only keep variables from being on together": int(structure.is_conflict.sum()),
        "other rows" if groups else "general rows": int(is_other.sum()),
    }
    return found + [f"{words}: {count:,}" for words, count in counts.items() if count]
