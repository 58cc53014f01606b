"""DIMACS: `p edge n m`, then rows `e u v`, with any weight last, and `n v weight` for nodes."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Sparse
from hopsolve.formats.listing import Draft, Listing, entry_lines, number_texts
from hopsolve.formats.notes import note_line
from hopsolve.formats.table import MOST_TITLES, Table

COMMENT = "cC#%"
HEADER = re.compile(r'^[ \t,;"]*p[ \t,;"]+(?:edges?|col|clq)\b', re.IGNORECASE | re.MULTILINE)


def _section(table: Table, rows: list[int], width: int, layout: str) -> tuple[Table, np.ndarray]:
    """Some rows without their letters, as a table whose messages name the same lines."""
    part = table.part(rows, [table.rows[row].lstrip(' \t,;"')[1:].lstrip(' \t,;"') for row in rows])
    return part, part.numbers(0, width, layout)


def read(table: Table) -> Listing:
    header = next((k for k, row in enumerate(table.rows[:MOST_TITLES]) if HEADER.match(row)), None)
    if header is None:
        raise InputError(f"{table.path}: the header 'p edge n m' is missing")
    cells = re.findall(r'[^\s,;"]+', table.rows[header])
    if len(cells) != 4:
        raise table.error(header, f"expected 'p edge n m', but found {show(table.rows[header])}")
    size, promised = (table.whole(header, cell, "each count") for cell in cells[2:])
    table.check_size(header, size, promised)
    letters = np.array([row.lstrip(' \t,;"')[:1].lower() for row in table.rows])
    if (is_odd := ~np.isin(letters, ["e", "n"]) & (np.arange(len(table)) > header)).any():
        row = int(is_odd.argmax())
        raise table.error(
            row, f"expected 'e u v' or 'n v weight', but found {show(table.rows[row])}"
        )
    edge_rows, node_rows = ((np.flatnonzero(letters[header:] == c) + header).tolist() for c in "en")
    if len(edge_rows) not in (promised, promised / 2, 2 * promised):  # some count both ways
        cause = f"the header promises {promised:,} edges, but {len(edge_rows):,} follow"
        raise table.error(header, cause + "; is it truncated?" * (len(edge_rows) < promised))
    width = 3 if edge_rows and len(table.values(edge_rows[0])) == 4 else 2
    edges, block = _section(table, edge_rows, width, "'e u v'" if width == 2 else "'e u v weight'")
    tails, heads = edges.indices(block[:, :2], 0, 1, size)
    form = Sparse(size, tails, heads, block[:, 2].copy() if width == 3 else np.ones(tails.size))
    weights = None
    if node_rows:
        nodes, block = _section(table, node_rows, 2, "'n v weight'")
        (places,), weights = nodes.indices(block[:, :1], 0, 1, size), np.ones(size)
        weights[places] = block[:, 1]
        if (is_other := weights[places] != block[:, 1]).any():
            raise nodes.error(int(is_other.argmax()), "this node is given another weight below")
    return Listing(form, range(1, size + 1), "terms", edges.line, width == 3, weights)


def write(draft: Draft) -> Iterator[str]:
    terms, facts = draft.terms, draft.numbered_facts()
    weights = facts.pop("weights", ())
    yield from note_line("c", facts)
    yield f"p edge {terms.size} {terms.values.size}"
    yield from (f"n {k} {text}" for k, text in enumerate(number_texts(np.array(weights)), 1))
    if (terms.values == 1).all():
        yield from map("e {} {}".format, (terms.rows + 1).tolist(), (terms.columns + 1).tolist())
    else:
        yield from map("e {}".format, entry_lines(terms.rows, terms.columns, terms.values, 1))
