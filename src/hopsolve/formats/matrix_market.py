"""Matrix Market: coordinate or array; real, integer or pattern; general or symmetric."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Dense
from hopsolve.formats.listing import Draft, Listing, coordinates, entry_lines
from hopsolve.formats.notes import note_line
from hopsolve.formats.table import Table

BANNER = re.compile(r"^\s*%%?MatrixMarket\b", re.IGNORECASE | re.MULTILINE)
_CHOICES = (
    ("matrix",),
    ("coordinate", "array"),
    ("real", "integer", "pattern"),
    ("general", "symmetric"),
)


def _banner(table: Table) -> list[str]:
    line = next(filter(BANNER.match, table.comments), None)
    words = re.findall(r"[\w-]+", line or "")[1:]
    if len(words) != len(_CHOICES):
        example = "%%MatrixMarket matrix coordinate real general"
        raise InputError(f"{table.path}, line 1: expected a banner such as '{example}'")
    for word, choices in zip(words, _CHOICES, strict=True):
        if word.lower() not in choices:
            raise InputError(
                f"{table.path}, line 1: the banner says {show(word)}, where only "
                f"{' or '.join(choices)} can be used"
            )
    return [word.lower() for word in words[1:]]


def read(table: Table) -> Listing:
    storage, field, symmetry = _banner(table)
    is_symmetric = symmetry == "symmetric"
    header = table.first_numeric_row() % len(table)
    counts = [table.whole(header, cell, "each size") for cell in table.values(header)]
    if len(counts) != (3 if storage == "coordinate" else 2):
        expected = "rows columns entries" if storage == "coordinate" else "rows columns"
        raise table.error(header, f"expected '{expected}', but found {show(table.rows[header])}")
    size = counts[0]
    if counts[1] != size:
        raise table.error(header, f"the matrix must be square, not {size} by {counts[1]}")
    if storage == "coordinate":
        width = 2 if field == "pattern" else 3
        return coordinates(
            table, header, size, counts[2], 1, "triangle" if is_symmetric else "matrix", width
        )
    table.check_size(header, size, size * size)
    values = table.numbers(header + 1, 1, "one number")[:, 0]
    table.check_count(header, size * (size + 1) // 2 if is_symmetric else size * size, "entries")
    matrix = np.empty((size, size))
    if is_symmetric:  # the lower triangle by columns is the upper one by rows
        upper = np.triu_indices(size)
        matrix[upper] = matrix.T[upper] = values
    else:
        matrix.T[:] = values.reshape(size, size)
    return Listing(Dense(matrix), range(1, size + 1), "matrix", table.line)


def write(draft: Draft) -> Iterator[str]:
    terms, is_graph = draft.terms, draft.kind == "max-cut"
    yield f"%%MatrixMarket matrix coordinate real {'symmetric' if is_graph else 'general'}"
    yield from note_line("%", draft.numbered_facts())
    yield f"{terms.size} {terms.size} {terms.values.size}"
    ends = (terms.columns, terms.rows) if is_graph else (terms.rows, terms.columns)
    yield from entry_lines(*ends, terms.values, 1)
