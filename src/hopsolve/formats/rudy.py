"""rudy (Gset) and biqmac-sparse: a row `n m`, then m rows `i j value`, counted from 1.

In rudy each row is an edge. In biqmac-sparse it is an entry of a symmetric Q, so it counts twice
off the diagonal. A note goes last, where a reader that takes m rows will not meet it.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import show
from hopsolve.formats.listing import Draft, Layout, Listing, coordinates, entry_lines
from hopsolve.formats.notes import note_line
from hopsolve.formats.table import Table


def _read(table: Table, layout: Layout) -> Listing:
    header = table.first_numeric_row() % len(table)
    cells = table.values(header)
    if len(cells) != 2:
        raise table.error(
            header, f"expected the header 'n m', but found {show(table.rows[header])}"
        )
    size = table.whole(header, cells[0], "the number of nodes")
    count = table.whole(header, cells[1], "the number of entries")
    rows = range(header + 1, len(table))
    is_bare = layout == "terms" and len(rows) > 1 and len(table.values(rows[0])) == 2
    is_bare = is_bare and len(table.values(rows[-1])) == 2
    return coordinates(table, header, size, count, 1, layout, 2 if is_bare else 3)


def read_rudy(table: Table) -> Listing:
    return _read(table, "terms")


def read_biqmac(table: Table) -> Listing:
    return _read(table, "triangle")


def _write(draft: Draft, values: Array, implied_kind: str) -> Iterator[str]:
    terms = draft.terms
    yield f"{terms.size} {values.size}"
    yield from entry_lines(terms.rows, terms.columns, values, 1)
    yield from note_line("#", draft.numbered_facts(implied_kind))


def write_rudy(draft: Draft) -> Iterator[str]:
    return _write(draft, draft.terms.values, "max-cut")


def write_biqmac(draft: Draft) -> Iterator[str]:
    terms = draft.terms
    return _write(draft, np.where(terms.rows == terms.columns, 1, 0.5) * terms.values, "qubo")
