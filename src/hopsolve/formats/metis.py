"""METIS: `n m` and any code, then a line of neighbours for each node; an empty one has none.

The code's digits, from the last, say that each neighbour is followed by the edge's weight, that a
line starts with the node's weight, and that before that comes a size, which cuts do not use.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from hopsolve.core.compressed import Compressed
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Sparse
from hopsolve.formats.listing import Draft, Listing, number_texts
from hopsolve.formats.notes import note_line
from hopsolve.formats.table import Table
from hopsolve.linalg.adjacency import adjacency

_CELL = re.compile(r'[^\s,;"]+')


def _node_lines(table: Table, header: int, size: int) -> Table:
    """Empty lines count, unless the file has just enough lines without them."""
    if len(table) - header - 1 == size:
        return table.part(list(range(header + 1, len(table))), table.rows[header + 1 :])
    lines = table.with_empty_rows(header + 1)
    while len(lines) > size and not lines.rows[-1]:
        lines.rows.pop()
    if len(lines) != size:
        cause = f"the header promises {size:,} nodes, but {len(lines):,} lines follow"
        raise table.error(header, cause + "; is it truncated?" * (len(lines) < size))
    return lines


def read(table: Table) -> Listing:
    header = table.first_numeric_row() % len(table)
    cells = _CELL.findall(table.rows[header])
    if not 2 <= len(cells) <= 4 or not re.fullmatch("[01]{0,3}", "".join(cells[2:3])):
        raise table.error(
            header, f"expected the header 'n m' or 'n m code', but found {show(table.rows[header])}"
        )
    if cells[3:] not in ([], ["1"]):
        raise table.error(header, f"nodes with {show(cells[3])} weights each are not supported")
    size, count = (table.whole(header, cell, "each count") for cell in cells[:2])
    table.check_size(header, size, count)
    has_sizes, has_weights, is_weighted = map(int, "".join(cells[2:3]).zfill(3))
    lines, lead, stride = _node_lines(table, header, size), has_sizes + has_weights, 1 + is_weighted
    rows = list(map(_CELL.findall, lines.rows))
    lengths = np.array(list(map(len, rows)), np.intp)
    if (is_odd := (lengths < lead) | ((lengths - lead) % stride != 0)).any():
        raise lines.error(int(is_odd.argmax()), "a weight or a neighbour is missing")
    numbers, owners = lines.parse_rows(rows, 0), np.arange(size).repeat(lengths)
    places = np.arange(numbers.size) - (lengths.cumsum() - lengths)[owners] - lead
    entries = np.flatnonzero((places >= 0) & (places % stride == 0))
    tails, heads = owners[entries], numbers[entries] - 1
    if (is_odd := (heads < 0) | (heads >= size) | (heads % 1 != 0)).any():
        k = int(is_odd.argmax())
        raise lines.error(
            int(tails[k]), f"the neighbour {heads[k] + 1:g} is not one of 1 to {size}"
        )
    heads, values = (
        heads.astype(np.intp),
        numbers[entries + 1] if is_weighted else np.ones(tails.size),
    )
    is_first = tails < heads
    signs = np.where(is_first, values, -values) * (tails != heads)
    unmatched = Compressed.of(
        size, np.minimum(tails, heads), np.maximum(tails, heads), signs
    ).tidied()
    if unmatched.values.size:
        node, other = unmatched.owner(0), unmatched.indices[0] + 1
        raise lines.error(
            node,
            f"nodes {node + 1} and {other} do not list their edge alike; it must be undirected",
        )
    if (found := np.count_nonzero(is_first)) != count != np.count_nonzero(tails <= heads):
        raise table.error(header, f"the header promises {count:,} edges, but {found:,} follow")
    kept = np.flatnonzero(tails <= heads)
    form = Sparse(size, tails[kept], heads[kept], values[kept])
    weights = numbers[places == -1] if has_weights else None
    return Listing(
        form,
        range(1, size + 1),
        "terms",
        lambda k: lines.line(form.rows[k]),
        bool(is_weighted),
        weights,
    )


def write(draft: Draft) -> Iterator[str]:
    terms, facts = draft.terms, draft.numbered_facts()
    if draft.kind in ("independent-set", "vertex-cover") and (terms.rows == terms.columns).any():
        raise InputError("METIS files have no place for loops; write a DIMACS file")
    weights, graph = (
        facts.pop("weights", None),
        adjacency(terms.size, terms.rows, terms.columns, terms.values),
    )
    is_weighted = bool((graph.values != 1).any())
    cells = list(map(str, (graph.indices + 1).tolist()))
    if is_weighted:
        cells = list(map("{} {}".format, cells, number_texts(graph.values)))
    leads = [[text] for text in number_texts(np.array(weights))] if weights else [[]] * terms.size
    code = f" {int(bool(weights))}{int(is_weighted)}" * (bool(weights) or is_weighted)
    rows = (" ".join([*lead, *cells[graph.span(node)]]) for node, lead in enumerate(leads))
    return chain(note_line("%", facts), [f"{terms.size} {graph.values.size // 2}{code}"], rows)
