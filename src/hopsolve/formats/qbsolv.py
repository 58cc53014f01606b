"""qbsolv: `p qubo 0 n diagonals couplers`, then rows `i j q`, counted from 0 and each once."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from hopsolve.core.errors import InputError, show
from hopsolve.formats.listing import Draft, Listing, coordinates, entry_lines
from hopsolve.formats.notes import note_line
from hopsolve.formats.table import MOST_TITLES, Table

COMMENT = "cC#%"
HEADER = re.compile(r'^[ \t,;"]*p[ \t,;"]+qubo\b', re.IGNORECASE | re.MULTILINE)


def read(table: Table) -> Listing:
    header = next((k for k, row in enumerate(table.rows[:MOST_TITLES]) if HEADER.match(row)), None)
    if header is None:
        raise InputError(f"{table.path}: the header 'p qubo 0 n diagonals couplers' is missing")
    if (stray := table.first_numeric_row()) < header:
        raise table.error(stray, "an entry stands above the header")
    cells = table.values(header)
    if len(cells) != 6:
        found = show(table.rows[header])
        raise table.error(header, f"expected 'p qubo 0 n diagonals couplers', but found {found}")
    size, diagonals, couplers = (table.whole(header, cell, "each count") for cell in cells[3:])
    return coordinates(table, header, size, diagonals + couplers, 0, "terms")


def write(draft: Draft) -> Iterator[str]:
    terms = draft.terms
    is_coupler = terms.rows != terms.columns
    couplers = np.count_nonzero(is_coupler)
    order = is_coupler.argsort(kind="stable")
    yield from note_line("c", draft.numbered_facts("qubo"))
    yield f"p qubo 0 {terms.size} {order.size - couplers} {couplers}"
    yield from entry_lines(terms.rows[order], terms.columns[order], terms.values[order], 0)
